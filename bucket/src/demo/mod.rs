//! A bucket of sample staff and departments, with some history and some drift.

use std::sync::Arc;

use docschema_core::json;
use docschema_core::version::Version;
use docschema_store::{Expect, IfMissing, Store, Write};
use serde_json::{Value, json};

use crate::{Bucket, Result};

pub const BUCKET: &str = "demo";

const PERSON: &str = "hr-person";
const DEPARTMENT: &str = "hr-department";
const STAFF: usize = 300;
const DEPARTMENTS: [&str; 6] = ["Design", "Engineering", "Finance", "Legal", "Sales", "Support"];

/// Fills the bucket [`BUCKET`] of a store made for the purpose.
pub async fn create(store: Arc<dyn Store>) -> Result<()> {
    let bucket = Bucket::open(store, BUCKET, IfMissing::Create).await?;
    let person: Value = json::parse(include_bytes!("hr-person.json"))?;
    let department: Value = json::parse(include_bytes!("hr-department.json"))?;
    let releases = [
        (DEPARTMENT, (1, 0, 0), without(&department, &["floor"]), "First version"),
        (PERSON, (1, 0, 0), without(&person, &["description", "examples"]), "First version"),
        (PERSON, (1, 0, 1), without(&person, &["examples"]), "Describe the fields"),
        (DEPARTMENT, (1, 1, 0), department, "Add the floor"),
        (PERSON, (1, 0, 2), person, "Give examples"),
    ];
    for (name, (major, minor, patch), mut schema, message) in releases {
        let version = Version::new(major, minor, patch);
        schema["title"] = version.title(name).into();
        bucket.commit(&*bucket.snapshot().await?, vec![(name.to_owned(), schema)]).await?;
        bucket.note(vec![(name.to_owned(), version)], Some(message)).await?;
    }

    // Straight into the store, as drifted documents get there.
    let documents = (0..DEPARTMENTS.len()).map(department_at).chain((1..=STAFF).map(person_at));
    let write = |(key, document): (_, Value)| Write::put(key, document.to_string(), Expect::Absent);
    bucket.store.write(BUCKET, documents.map(write).collect()).await?;
    Ok(())
}

/// An earlier form of a schema, which lacks the members named, at any depth.
fn without(schema: &Value, names: &[&str]) -> Value {
    let Value::Object(members) = schema else { return schema.clone() };
    let kept = members.iter().filter(|(name, _)| !names.contains(&name.as_str()));
    kept.map(|(name, member)| (name.clone(), without(member, names))).collect()
}

fn pick<'a>(choices: &[&'a str], number: usize) -> &'a str {
    choices[number % choices.len()]
}

fn department_key(number: usize) -> String {
    format!("department-{}", pick(&DEPARTMENTS, number).to_lowercase())
}

fn department_at(number: usize) -> (String, Value) {
    let mut department = json!({
        "docType": "department",
        "docSchema": DEPARTMENT,
        "docSchemaVersion": pick(&["1.0.0", "1.1.0"], number),
        "name": pick(&DEPARTMENTS, number),
        "budget": 250_000 + 75_000 * number,
    });
    if !number.is_multiple_of(2) {
        department["floor"] = number.into();
    }
    (department_key(number), department)
}

fn person_at(number: usize) -> (String, Value) {
    let (kind, role) =
        if number.is_multiple_of(13) { ("manager", "Manager") } else { ("worker", "Worker") };
    let mut person = json!({
        "docType": kind,
        "docSchema": PERSON,
        "docSchemaVersion": pick(&["1.0.0", "1.0.1", "1.0.2"], (number - 1) * 3 / STAFF),
        "name": format!("Sample {role} {number}"),
        "email": format!("{kind}{number}@example.com"),
        "department": department_key(number),
        "hired": format!("{}-{:02}-{:02}", 2012 + number / 25, 1 + number % 12, 1 + number % 28),
        "contract": pick(&["full-time", "full-time", "part-time", "full-time", "temporary"], number),
    });
    if !number.is_multiple_of(7) {
        person["grade"] = (1 + number * 5 % 9).into();
    }
    if number.is_multiple_of(3) {
        let skills = ["planning", "writing", "first aid", "statistics", "welding"];
        person["skills"] = json!([pick(&skills, number), pick(&skills, number + 2)]);
    }
    if !number.is_multiple_of(4) {
        let city = pick(&["Berlin", "Lyon", "Madrid", "Turin", "Tampere"], number / 2);
        person["address"] = json!({"city": city, "postcode": (10_000 + number * 131).to_string()});
    }
    // A field that no version declares, so declaring it as anything but text collides.
    if number.is_multiple_of(60) {
        person["legacyBadge"] = format!("B-{number}").into();
    }
    match number {
        17 | 142 => person["grade"] = "senior".into(),
        58 => person["email"] = "worker58 at example.com".into(),
        99 | 203 => person["hired"] = "15/03/2019".into(),
        251 => person["address"] = json!({"postcode": 4021}),
        77 | 188 => person["department"] = "department-marketing".into(),
        _ => {}
    }
    (format!("person-{number:03}"), person)
}

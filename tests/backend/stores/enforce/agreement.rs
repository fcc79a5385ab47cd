//! A database's validator gives our verdicts, but for the gaps that it lists.

use std::path::Path;

use docschema_api::{Database, Unenforced};
use docschema_core::compact::Encodings;
use docschema_core::json::Document;
use docschema_core::set::{Catalog, Finding, History, Settings};
use docschema_core::validate::Issue;
use docschema_store::validator::Generated;
use docschema_store::{Expect, Outcome, Write};
use serde_json::{Map, Value, json};

use super::{Subject, both};
use crate::support::tagged;

const DRAFT4: &str = "http://json-schema.org/draft-04/schema#";

/// A schema, and values to try on it.
type Case = (Value, Vec<Value>);

fn catalog_of(set: &Map<String, Value>) -> Catalog {
    let mut history = History::default();
    history.push(json!(set).to_string().as_bytes()).unwrap();
    Catalog::new(history, Settings::default())
}

fn has_large_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_none_or(|it| it.abs() >= 2_f64.powi(53)),
        Value::Array(items) => items.iter().any(has_large_number),
        Value::Object(members) => members.values().any(has_large_number),
        _ => false,
    }
}

/// Takes the keyword at `place` out of `schema`, with those that mean nothing without it.
fn strike_out(schema: &mut Value, place: &str) {
    let Some((parent, keyword)) = place.rsplit_once('/') else { return *schema = json!({}) };
    let Some(Value::Object(keywords)) = schema.pointer_mut(parent) else { return };
    match (keyword, keywords.remove(keyword)) {
        ("oneOf", Some(branches)) => drop(keywords.entry("anyOf").or_insert(branches)),
        ("patternProperties", _) => drop(keywords.remove("additionalProperties")),
        _ => {}
    }
}

/// Whether an invalid document fails only the keywords that are listed as gaps of its schema.
fn gaps_explain(document: &Value, set: &Map<String, Value>, gaps: &[Unenforced]) -> bool {
    let name = document["docSchema"].as_str().unwrap();
    let whole = name.replace("field", "whole");
    let mut lenient = Map::from_iter([name, &whole].map(|it| (it.to_owned(), set[it].clone())));
    for gap in gaps.iter().filter(|gap| gap.schema == name) {
        let (owner, place) = gap.place.split_once('#').unwrap_or((name, &gap.place));
        if gap.reason.contains("beyond 2^53 passes unchecked") {
            if has_large_number(document) {
                return true;
            }
        } else if let Some(schema) = lenient.get_mut(owner) {
            strike_out(schema, place);
        } else if lenient[&whole]["$ref"] == format!("{owner}#") || lenient[&whole]["$ref"] == owner
        {
            // The gap lies in a meta-schema, which cannot be edited.
            strike_out(&mut lenient[&whole], "/$ref");
        }
    }
    // The manual names this difference once, so it is not listed for each integer.
    let is_draft4_integer = |issue: &Issue| {
        let number = document.pointer(&issue.pointer()).and_then(Value::as_f64);
        set[&whole]["$schema"] == DRAFT4
            && set[&whole]["type"] == "integer"
            && issue.keyword == "type"
            && number.is_some_and(|it| it.fract() == 0.0)
    };
    let text = document.to_string();
    match catalog_of(&lenient).examine(&Document::parse(text.as_bytes()).unwrap()) {
        Finding::Valid(_) => true,
        Finding::Invalid(_, issues) => issues.iter().all(is_draft4_integer),
        _ => false,
    }
}

#[test]
fn a_gap_excuses_only_its_own_keyword() {
    let schema = json!({"properties": {"a": {"format": "ipv6"}, "b": {"format": "ipv6"}}, "required": ["a"]});
    let set = Map::from_iter([("whole".to_owned(), schema)]);
    let mut gaps =
        Generated::new(&catalog_of(&set), &Encodings::default(), Database::MongoDb).unenforced;
    gaps.retain(|gap| gap.place == "/properties/a/format");
    let explained = [json!({"a": "x"}), json!({"a": "x", "b": "x"}), json!({})]
        .map(|fields| gaps_explain(&tagged("whole", "1.0.0", fields), &set, &gaps));
    assert_eq!(explained, [true, false, false]);
}

/// No valid document is rejected, and an invalid one passes only if listed gaps explain all of its
/// faults. Each value is tried as a field, and each object also as a whole document.
async fn agree(cases: &[Case]) {
    let (mut set, mut documents) = (Map::new(), Vec::new());
    for (number, (schema, values)) in cases.iter().enumerate() {
        let (whole, field) = (format!("whole{number}"), format!("field{number}"));
        set.insert(field.clone(), json!({"properties": {"v": {"$ref": whole}}}));
        set.insert(whole.clone(), schema.clone());
        for value in values {
            documents.push(json!({"docSchema": field, "v": value}));
            documents.extend(value.is_object().then(|| tagged(&whole, "1.0.0", value.clone())));
        }
    }
    let catalog = catalog_of(&set);
    let mut wrong = Vec::new();
    for folder in both().await {
        let it = Subject::new(&folder).await;
        let write = async |prefix: &str, documents: &[Value]| {
            let put = |(n, it): (_, &Value)| {
                Write::put(format!("{prefix}{n}"), it.to_string(), Expect::Absent)
            };
            let outcomes = it.write_all(documents.iter().enumerate().map(put)).await;
            outcomes.into_iter().map(|it| matches!(it, Outcome::Created(_))).collect::<Vec<_>>()
        };
        let storable = write("before", &documents).await;
        let enforcer = it.store.enforcer().unwrap();
        let generated = Generated::new(&catalog, &Encodings::default(), enforcer.database());
        enforcer.install(&it.bucket, Some(&generated.validator)).await.unwrap();
        assert!(generated.matches(&enforcer.installed(&it.bucket).await.unwrap().ours.unwrap()));
        let taken = write("after", &documents).await;

        let (mut valid, mut invalid, mut caught) = (0, 0, 0);
        for (index, document) in documents.iter().enumerate().filter(|(index, _)| storable[*index])
        {
            let (name, text) = (document["docSchema"].as_str().unwrap(), document.to_string());
            let right = match catalog.examine(&Document::parse(text.as_bytes()).unwrap()) {
                Finding::Valid(_) => {
                    valid += 1;
                    taken[index]
                }
                Finding::Invalid(..) => {
                    (invalid, caught) = (invalid + 1, caught + usize::from(!taken[index]));
                    !taken[index] || gaps_explain(document, &set, &generated.unenforced)
                }
                _ => taken[index],
            };
            if !right {
                let schema = &set[&name.replace("field", "whole")];
                wrong.push(format!(
                    "{:?} took={} {text} under {schema}",
                    enforcer.database(),
                    taken[index]
                ));
            }
        }
        println!(
            "{:?}: {valid} valid; rejected {caught} of {invalid} invalid",
            enforcer.database()
        );
        assert!(valid > 0 && caught * 2 > invalid);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn validators_agree_with_ours_where_databases_differ_from_it() {
    let cases =
        include_str!("differences.jsonl").lines().map(|line| serde_json::from_str(line).unwrap());
    agree(&cases.collect::<Vec<_>>()).await;
}

#[tokio::test]
async fn validators_agree_with_ours_on_the_official_suite() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/json-schema-test-suite");
    if !suite.exists() {
        assert!(std::env::var_os("CI").is_none(), "{} is missing", suite.display());
        return eprintln!("skipped: {} is missing", suite.display());
    }
    for (draft, uri) in
        [("draft4", DRAFT4), ("draft2020-12", "https://json-schema.org/draft/2020-12/schema")]
    {
        let files = std::fs::read_dir(suite.join("tests").join(draft)).unwrap();
        let texts = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
        let groups = texts.flat_map(|text| serde_json::from_slice::<Vec<Value>>(&text).unwrap());
        let case = |mut group: Value| {
            group["schema"].as_object_mut()?.entry("$schema").or_insert(uri.into());
            let values = group["tests"].as_array()?.iter().map(|test| test["data"].clone());
            Some((group["schema"].clone(), values.collect()))
        };
        agree(&groups.filter_map(case).collect::<Vec<_>>()).await;
    }
}

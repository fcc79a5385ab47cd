//! Mending the documents that fail their schema.

use serde_json::{Value, json};

use crate::databases::on_every_store;
use crate::support::{Fixture, Folder, object, tagged};

on_every_store!(plain_faults_are_proposed_for_fixed_and_restored);

fn person(changes: Value) -> Value {
    let mut person = json!({"email": "a@example.com", "role": "staff"});
    for (name, value) in changes.as_object().unwrap() {
        person[name] = value.clone();
    }
    person.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    tagged("person", "1.0.0", person)
}

async fn staff(folder: Folder) -> Fixture {
    let fixture = Fixture::on(folder).await;
    let mut phone = object(json!({"number": {"type": "string"}, "line1": {}}));
    phone["additionalProperties"] = false.into();
    let mut schema = object(json!({
        "email": {"type": "string", "format": "email"},
        "role": {"enum": ["staff", "Admin"], "default": "staff"},
        "age": {"type": "integer"},
        "hired": {"type": "string", "format": "date"},
        "phones": {"type": "array", "items": phone},
    }));
    schema["required"] = json!(["email", "role"]);
    fixture.publish("person", schema).await;
    fixture
}

async fn data(fixture: &Fixture, key: &str) -> Value {
    let mut document = fixture.stored(key).await;
    document.as_object_mut().unwrap().retain(|name, _| !name.starts_with('_'));
    document
}

async fn plain_faults_are_proposed_for_fixed_and_restored(folder: Folder) {
    let fixture = staff(folder).await;
    let cured = [
        (json!({"age": "7"}), json!({"age": 7})),
        (json!({"role": "ADMIN "}), json!({"role": "Admin"})),
        (json!({"role": null}), json!({})),
        (json!({"role": null, "Role": "admin"}), json!({"role": "Admin"})),
        (json!({"email": null, "emial": " a@example.com"}), json!({})),
        (json!({"hired": "2024/03/05", "age": 7}), json!({"hired": "2024-03-05", "age": 7})),
        (
            json!({"phones": [{"numbre": 12}, {"number": "3"}]}),
            json!({"phones": [{"number": "12"}, {"number": "3"}]}),
        ),
    ];
    let stuck = [
        json!({"age": "007"}),
        json!({"age": "7", "role": "boss"}),
        json!({"hired": "03/05/2024"}),
        json!({"phones": [{"line2": 1}]}),
    ];
    let before = cured.iter().map(|(before, _)| before).chain(&stuck);
    let before =
        Vec::from_iter(before.enumerate().map(|(n, it)| (format!("k{n}"), person(it.clone()))));
    fixture.plant_all(before.clone()).await;
    fixture.plant("valid", person(json!({"emial": "left alone"}))).await;
    let revision = async || fixture.bucket.document("valid").await.unwrap().revision;
    let (folder, first) = (&fixture.folder, revision().await);
    let counts = |line: &str| {
        let ran = folder.run(&format!("{line} --json"));
        let documents = ran.json()["documents"].take();
        json!([ran.status, documents["changed"], documents["unchanged"], documents["failed"]])
    };

    assert_eq!(counts("fix person"), json!([1, 7, 1, 4]));
    assert_eq!(data(&fixture, "k0").await, before[0].1);
    folder.file("steps.json", folder.run("fix person --json").out);
    assert_eq!(counts("fix person steps.json --apply"), json!([1, 7, 1, 4]));
    let after = cured.iter().map(|(_, after)| after).chain(&stuck);
    for ((key, _), after) in before.iter().zip(after) {
        assert_eq!(data(&fixture, key).await, person(after.clone()), "{key}");
    }
    assert_eq!(counts("fix person --apply"), json!([1, 0, 8, 4]));
    assert_eq!(revision().await, first);

    fixture.plant("k0", person(json!({"age": 8}))).await;
    assert_eq!(counts("fix person --undo --apply"), json!([1, 6, 0, 1]));
    assert_eq!(data(&fixture, "k0").await["age"], 8);
    for (key, document) in &before[1..] {
        assert_eq!(&data(&fixture, key).await, document);
    }
    assert_eq!(counts("fix person --forget --apply"), json!([0, 7, 0, 0]));
    assert!(folder.run("fix person --undo").error.contains("no originals"));
}

#[tokio::test]
async fn given_steps_reach_only_the_documents_that_fail() {
    let fixture = staff(Folder::new()).await;
    let folder = &fixture.folder;
    assert!(folder.run("fix person").error.contains("no document has the schema"));
    fixture.plant("bad", person(json!({"age": 1.5}))).await;
    fixture.plant("good", person(json!({"age": 3}))).await;
    let steps = json!([{"op": "compute", "path": "/age", "expression": "age * 2"}]);
    let server = folder.serve("");
    let request = json!({"name": "person", "steps": steps, "apply": true});
    for changed in [1, 0] {
        let done = server.finish(server.send("POST fix", &request));
        assert_eq!(done["documents"]["changed"], changed);
        assert_eq!(
            [&fixture.stored("bad").await["age"], &fixture.stored("good").await["age"]],
            [3, 3]
        );
    }
    server.finish(
        server.send("POST fix", json!({"name": "person", "action": "undo", "apply": true})),
    );
    assert_eq!(fixture.stored("bad").await["age"], 1.5);

    for (input, line, cause) in [
        ("[]", "fix persno -", "no schema named"),
        ("{}", "fix person -", "not a list of steps"),
        (r#"[{"op": "remove", "path": "age"}]"#, "fix person -", "step 1 (remove age)"),
    ] {
        let ran = folder.pipe(input, line);
        assert!(ran.status == 2 && ran.error.contains(cause), "{line}: {}", ran.error);
    }
}

#[tokio::test]
async fn a_fix_does_not_make_an_old_document_pass_for_a_migrated_one() {
    let fixture = Fixture::new().await;
    let price = json!({"type": "integer"});
    fixture.publish("p", object(json!({"price": price}))).await;
    let cents = json!({"properties": {"price": price, "unit": {}}, "required": ["unit"]});
    fixture.attempt("p", cents, true).await.unwrap();
    fixture.plant("a", json!({"docSchema": "p", "price": "5"})).await;
    let convert = json!({"op": "convert", "path": "/price", "to": "integer"});
    let steps = json!([convert, {"op": "default", "path": "/unit", "value": "cent"}]);
    let ran = fixture.folder.pipe(&steps.to_string(), "fix p - --apply");
    assert!(ran.status == 1 && ran.out.contains("take it out of p 1.0.0"), "{}", ran.out);
    assert_eq!(fixture.folder.run("fix p --apply").status, 0);
    assert_eq!(fixture.stored("a").await, json!({"docSchema": "p", "price": 5}));
}

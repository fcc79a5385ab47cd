//! What stops a publish beyond the proof, and that `check` and `impact` say the same.

use serde_json::{Value, json};

use crate::support::{Fixture, object, tagged};

fn texts(names: &[&str]) -> Value {
    object(names.iter().map(|name| (*name, json!({"type": "string"}))).collect())
}

fn with(mut schema: Value, keyword: &str, value: Value) -> Value {
    schema[keyword] = value;
    schema
}

/// The status that every way of asking gives for `draft`, and what `publish` prints.
fn statuses(fixture: &Fixture, name: &str, draft: &Value) -> (i32, String) {
    let folder = &fixture.folder;
    folder.file("draft.json", draft);
    folder.file("set.json", json!({name: draft}));
    let one = folder.run(&format!("check {name} draft.json --bucket default"));
    let set = folder.run("check set.json --bucket default");
    let dry = folder.run(&format!("publish {name} draft.json --dry-run"));
    let real = folder.run(&format!("publish {name} draft.json"));
    for other in [one, set, dry] {
        assert_eq!(other.status, real.status, "{}{}\n{}", other.out, other.error, real.out);
    }
    (real.status, real.out)
}

#[tokio::test]
async fn a_set_is_judged_by_the_documents_the_history_and_the_policy() {
    let fixture = Fixture::new().await;
    fixture.publish("person", texts(&["name", "city"])).await;
    fixture.plant("odd", tagged("person", "1.0.0", json!({"age": 7}))).await;
    assert_eq!(statuses(&fixture, "person", &texts(&["name", "city", "age"])).0, 1);
    assert_eq!(statuses(&fixture, "person", &texts(&["name"])).0, 0);
    let reused = object(json!({"name": {"type": "string"}, "city": {"type": "integer"}}));
    assert_eq!(statuses(&fixture, "person", &reused).0, 1);
    assert_eq!(fixture.folder.run("settings --policy person=backward").status, 0);
    assert_eq!(statuses(&fixture, "person", &reused).0, 0);
    assert_eq!(fixture.folder.run("check set.json --bucket default --strict").status, 2);
}

#[tokio::test]
async fn advice_names_the_major_version_after_the_published_one() {
    let fixture = Fixture::new().await;
    fixture.publish("person", texts(&["name"])).await;
    let draft = object(json!({"name": {"type": "integer"}}));
    fixture.folder.file("draft.json", with(draft, "title", json!("person | 2.0.0")));
    let report = fixture.folder.run("check person draft.json --bucket default --json").out;
    assert!(report.contains("as 2.0.0") && !report.contains("3.0.0"), "{report}");
}

#[tokio::test]
async fn the_drafts_of_a_set_see_each_other() {
    let fixture = Fixture::new().await;
    let person = object(json!({"home": {"$ref": "address"}}));
    fixture.publish("address", texts(&["city"])).await;
    fixture.publish("person", person.clone()).await;
    let check = |address: Value| {
        let set = json!({"address": address, "person": person, "zip": {"type": "string"}});
        fixture.folder.file("set.json", set);
        fixture.folder.run("check set.json --bucket default --json")
    };
    let grown = object(json!({"city": {"type": "string"}, "zip": {"$ref": "zip"}}));
    let ran = check(grown.clone());
    assert_eq!((ran.status, &ran.json()["schemas"]["person"]["version"]), (0, &json!("1.1.0")));

    fixture.plant("p", tagged("person", "1.0.0", json!({"home": {"zip": 1}}))).await;
    let ran = check(grown);
    assert_eq!(
        (ran.status, &ran.json()["schemas"]["person"]["impact"]["affected"]),
        (1, &json!(1))
    );
    assert_eq!(check(texts(&["city"])).json()["schemas"]["person"]["decision"], "unchanged");
}

#[tokio::test]
async fn a_scan_that_passed_over_every_document_settles_nothing() {
    let fixture = Fixture::new().await;
    fixture.publish("product", texts(&["sku"])).await;
    fixture.plant_all((0..300).map(|n| (format!("p{n}"), json!({"sku": "a", "size": 1})))).await;
    let barcode = with(texts(&["sku", "barcode"]), "required", json!(["barcode"]));
    let (status, out) = statuses(&fixture, "product", &barcode);
    assert!(status == 3 && out.contains("passed over 300 stored untagged documents"), "{out}");
    assert_eq!(fixture.folder.run("impact product draft.json").status, 3);
    assert_eq!(fixture.folder.run("impact product draft.json --csv").status, 3);
    assert_eq!(statuses(&fixture, "product", &texts(&["sku", "size"])).0, 3);
    assert_eq!(statuses(&fixture, "product", &texts(&["code"])).0, 3);
    // Whichever of them are products, none uses this name.
    assert_eq!(statuses(&fixture, "product", &texts(&["sku", "note"])).0, 0);
}

#[tokio::test]
async fn a_rename_needs_a_major_version_or_an_explicit_drop() {
    let fixture = Fixture::new().await;
    fixture.publish("person", texts(&["name", "email"])).await;
    let people = [json!({"email": "a"}), json!({"email": "b"}), json!({"name": "c"})];
    let keys = (0..).map(|n| format!("p{n}"));
    fixture.plant_all(keys.zip(people.map(|it| tagged("person", "1.0.0", it)))).await;

    let renamed = texts(&["name", "mail"]);
    let (status, out) = statuses(&fixture, "person", &renamed);
    assert!(status == 1 && out.contains("behind in 2 stored person documents"), "{out}");
    let impact = fixture.folder.run("impact person draft.json --json");
    let counted = json!([{"path": "/email", "to": "/mail", "holders": 2}]);
    assert_eq!((impact.status, &impact.json()["renamed"]), (1, &counted));
    let server = fixture.folder.serve("--bucket default");
    let refused = server.send("POST schemas/person", json!({"schema": renamed, "base": "1.0.0"}));
    assert_eq!((refused.status, &refused.body["report"]["impact"]["renamed"]), (422, &counted));

    // Nor does it pass in two steps.
    assert_eq!(fixture.publish("person", texts(&["name", "email", "mail"])).await, "1.1.0");
    assert_eq!(statuses(&fixture, "person", &renamed).0, 1);
    let major = fixture.folder.run("publish person draft.json --major --dry-run");
    assert!(major.status == 0 && major.out.contains("need a migration"), "{}", major.out);
    assert_eq!(statuses(&fixture, "person", &with(renamed, "x-dropped", json!(["email"]))).0, 0);
}

#[tokio::test]
async fn a_renamed_field_is_counted_wherever_its_definition_is_used() {
    let fixture = Fixture::new().await;
    let node =
        |name: &str| object(json!({name: {"type": "string"}, "parts": {"items": {"$ref": "#"}}}));
    fixture.publish("part", node("label")).await;
    fixture.publish("kit", object(json!({"by": {"additionalProperties": {"$ref": "part"}}}))).await;
    let deep = json!({"parts": [{}, {"parts": [{"parts": [{"label": "a"}, {"label": "b"}]}]}]});
    fixture.plant("k", tagged("kit", "1.0.0", json!({"by": {"x": deep}}))).await;
    fixture.plant("other", tagged("kit", "1.0.0", json!({"label": "a"}))).await;
    let review = fixture.refusal("part", node("name")).await;
    let holders = review.all().map(|each| each.impact.as_ref().unwrap().renamed[0].holders);
    assert_eq!(holders.collect::<Vec<_>>(), [0, 1]);

    fixture.bucket.force_delete("k", docschema_store::Expect::Anything).await.unwrap();
    assert_eq!(fixture.publish("part", node("name")).await, "1.1.0");
}

#[tokio::test]
async fn impact_refuses_a_name_that_the_bucket_lacks() {
    let fixture = Fixture::new().await;
    fixture.publish("order", texts(&["id"])).await;
    fixture.publish("person", texts(&["name"])).await;
    fixture.folder.file("draft.json", texts(&["name"]));
    for line in ["impact persno draft.json", "impact persno draft.json --csv"] {
        let ran = fixture.folder.run(line);
        assert!(
            ran.status == 2 && ran.error.contains("nearest name is \"person\""),
            "{}",
            ran.error
        );
    }
    let server = fixture.folder.serve("--bucket default");
    assert_eq!(server.send("POST schemas/persno/affected", json!({"schema": {}})).status, 404);
}

#[tokio::test]
async fn a_scan_does_not_settle_rules_that_json_cannot_show() {
    let fixture = Fixture::new().await;
    let ruled = |rule: &str| object(json!({"n": {"x-kubernetes-validations": [{"rule": rule}]}}));
    fixture.publish("a", ruled("self > 1")).await;
    assert_eq!(statuses(&fixture, "a", &ruled("self > 2")).0, 3);
}

#[tokio::test]
async fn a_folder_whose_files_refer_to_each_other_is_judged_as_publishing_them_is() {
    let fixture = Fixture::new().await;
    let folder = &fixture.folder;
    folder.file("address.json", texts(&["city"]));
    folder.file("person.json", object(json!({"home": {"$ref": "address.json"}})));
    for name in ["address", "person"] {
        assert_eq!(folder.run(&format!("publish {name} {name}.json")).status, 0);
    }
    let same = folder.run("check . --bucket default");
    assert!(same.status == 0 && same.out.contains("0 changed"), "{}{}", same.out, same.error);

    fixture.plant("p", tagged("person", "1.0.0", json!({"home": {"zip": 1}}))).await;
    folder.file("address.json", texts(&["city", "zip"]));
    assert_eq!(folder.run("check . --bucket default").status, 1);
    let published =
        ["address", "person"].map(|it| folder.run(&format!("publish {it} {it}.json")).status);
    assert!(published.contains(&1), "{published:?}");
}

//! No document is migrated twice, or left behind in silence.

use serde_json::{Value, json};

use super::{Shop, cents, euros, new, old, times_100, to_cents};
use crate::databases::on_every_store;
use crate::support::{Folder, object, tagged};

on_every_store!(a_document_that_the_steps_do_not_change_is_not_rewritten);

#[tokio::test]
async fn both_majors_are_accepted_and_told_apart_until_one_is_retired() {
    let shop = Shop::new().await;
    shop.0.plant("a", old(5)).await;
    shop.release(cents(), to_cents()).await;
    let server = shop.0.folder.serve("");
    let put = |key: &str, document: Value| server.send(&format!("PUT docs/{key}"), document);
    assert_eq!(put("b", new(700)).body["version"], "2.0.0");
    assert_eq!(put("c", old(0.5)).body["version"], "1.0.0");
    assert!(put("d", old("x")).text.contains("does not match p 1.0.0"));
    assert_eq!(shop.versions(), json!({"1.0.0": 2, "2.0.0": 1}));

    let upgraded = shop.run("export --upgrade", 0).out;
    let upgraded = Vec::from_iter(upgraded.lines().map(|it| it.parse::<Value>().unwrap()));
    assert_eq!(upgraded, [new(500), new(700), new(50)]);
    assert!(shop.run("retire p@1", 1).out.contains("2 documents (a, c) left"));
    let retire = || server.finish(server.send("POST retire", json!({"name": "p", "major": 1})));
    assert_eq!(retire()["status"], 422);

    for (line, changed) in [("--from 1.0.0", 2), ("--from 1.0.0", 0), ("--to 2.0.0", 0)] {
        let done = shop.run(&format!("migrate p --apply --json {line}"), 0).json();
        assert_eq!(done["documents"]["changed"], changed);
        assert_eq!([shop.get("a").await, shop.get("b").await], [new(500), new(700)]);
    }
    assert_eq!(shop.versions(), json!({"2.0.0": 3}));
    assert_eq!(shop.run("retire p@1 --dry-run --json", 0).json()["retired"], false);
    assert_eq!(retire()["retired"], true);
    for late in [old(5), tagged("p", "1.0.0", old(5))] {
        assert_eq!(put("late", late).status, 422);
    }
    assert!(shop.run("migrate p --undo", 2).error.contains("p@1 is retired"));
    assert!(shop.0.keys("docschema:original").await.is_empty());

    // Saving the other settings does not reopen it.
    let settings = json!({"kind_field": "type", "kinds": {"p": "p"}});
    assert_eq!(server.send("PUT settings", settings).status, 200);
    assert_eq!(put("late", old(5)).status, 422);
    assert_eq!(server.send("PUT settings", json!({"retired": {"p": 7}})).status, 422);

    // What an old program still writes past docschema is neither passed over nor guessed at.
    shop.0.plant("late", old(6)).await;
    shop.run("audit", 1);
    shop.run("migrate p --apply", 3);
    shop.run("migrate p --apply --from 1.0.0", 0);
    assert_eq!([shop.get("late").await, shop.get("a").await], [new(600), new(500)]);
    for (line, cause) in [("p@2", "only an earlier"), ("p@7", "no major"), ("p", "person@1")] {
        assert!(shop.run(&format!("retire {line}"), 2).error.contains(cause));
    }
}

#[tokio::test]
async fn a_run_stops_and_asks_where_only_the_meaning_has_changed() {
    let shop = Shop::new().await;
    shop.0.plant("a", old(5)).await;
    shop.0.plant("free", old(0)).await;
    shop.0.plant("named", tagged("p", "1.0.0", old(3))).await;
    let mut schema = euros();
    schema["description"] = "in cents".into();
    shop.release(schema, json!([times_100()])).await;
    assert_eq!(shop.run("audit --json", 0).json()["ambiguous"][0]["count"], 2);

    let asked = shop.run("migrate p --apply", 3).out;
    assert!(asked.contains("a: its version cannot be told") && asked.contains("--from"), "{asked}");
    let server = shop.0.folder.serve("");
    let refusal = server.finish(server.send("POST migrate", json!({"name": "p", "apply": true})));
    assert!(refusal["detail"].as_str().unwrap().contains("1 document cannot be told"));
    assert_eq!(shop.get("named").await["price"], 3);
    assert!(shop.run("export --upgrade", 2).error.contains("1.0.0 or 2.0.0"));

    // Its content would not tell that it has been migrated, so it is tagged.
    for _ in 0..2 {
        shop.run("migrate p --apply --from 1.0.0", 0);
        assert_eq!(shop.get("a").await, tagged("p", "2.0.0", old(500)));
    }
    shop.0.plant("b", old(700)).await;
    shop.run("retire p@1", 3);
    shop.run("retire p@1 --from 2.0.0", 0);
    shop.run("migrate p --apply --from 1.0.0", 0);
    assert_eq!([shop.get("b").await, shop.get("free").await], [old(700), old(0)]);
}

#[tokio::test]
async fn signs_that_could_mislead_are_not_trusted() {
    // Version 1 had prices without declaring them, as the steps show.
    let shop = Shop::on(Folder::new(), object(json!({"note": {}}))).await;
    shop.0.plant("a", old(5)).await;
    shop.release(euros(), json!([times_100()])).await;
    shop.run("migrate p", 3);

    // A faulty new document is valid under the open version 1 alone.
    let shop = Shop::new().await;
    shop.0.plant("a", json!({"type": "p", "price": 700, "unit": 1})).await;
    let unit = json!({"op": "compute", "path": "/unit", "expression": "'cent'"});
    shop.release(cents(), json!([times_100(), unit])).await;
    shop.run("migrate p", 3);

    // A field that version 2 drops, and the steps leave, says nothing.
    let shop = Shop::new().await;
    shop.0.plant("a", json!({"type": "p", "price": 5, "legacy": 1})).await;
    shop.release(object(json!({"price": {}})), json!([times_100()])).await;
    shop.run("migrate p", 3);

    // Steps that do not reach version 2 are a failure, not nothing to do.
    let shop = Shop::new().await;
    shop.0.plant("a", old(5)).await;
    shop.release(cents(), json!([times_100()])).await;
    assert!(shop.run("migrate p --apply", 1).out.contains("does not match p 2.0.0"));
}

#[tokio::test]
async fn two_migrations_from_one_version_do_not_both_run() {
    let shop = Shop::new().await;
    let mut minor = euros();
    minor["properties"]["extra"] = json!({"type": "string"});
    assert_eq!(shop.0.publish("p", minor).await, "1.1.0");
    shop.add(json!({"from": "1.0.0", "to": "1.1.0", "steps": [times_100()]}));
    shop.release(cents(), to_cents()).await;
    shop.0.plant("a", tagged("p", "1.0.0", old(5))).await;
    shop.0.plant("b", tagged("p", "1.1.0", old(600))).await;
    shop.0.plant("c", old(7)).await;
    let out = shop.run("migrate p --apply --from 1.0.0", 1).out;
    assert!(out.contains("b: the schema p has no migration from 1.1.0"), "{out}");
    for (key, price) in [("a", 500), ("b", 600), ("c", 700)] {
        assert_eq!(shop.get(key).await["price"], price);
    }
}

async fn a_document_that_the_steps_do_not_change_is_not_rewritten(folder: Folder) {
    let shop = Shop::on(folder, object(json!({"price": {}}))).await;
    let bare = json!({"type": "p"});
    shop.0.plant("bare", bare.clone()).await;
    shop.0.plant("named", tagged("p", "1.0.0", bare.clone())).await;
    shop.0.plant("priced", old(5)).await;
    let mut price = times_100();
    price["when"] = "has(self.price)".into();
    let unit =
        json!({"op": "default", "path": "/unit", "value": "cent", "when": "has(self.price)"});
    let mut schema = object(json!({"price": {}, "unit": {}}));
    schema["dependentRequired"] = json!({"price": ["unit"]});
    shop.release(schema, json!([price, unit])).await;
    let before = [shop.revision("bare").await, shop.revision("named").await];
    let done = shop.run("migrate p --apply --from 1.0.0 --json", 0).json();
    assert_eq!([&done["documents"]["changed"], &done["documents"]["unchanged"]], [1, 2]);
    assert_eq!([shop.revision("bare").await, shop.revision("named").await], before);

    // A program that knows nothing of tags gives it a new price, and keeps the old tag.
    shop.0.plant("edited", tagged("p", "1.0.0", new(700))).await;
    shop.run("migrate p --apply", 3);
    shop.run("retire p@1 --from 2.0.0", 0);
    shop.run("audit", 0);
    shop.run("migrate p --apply --retag", 0);
    assert_eq!(shop.get("edited").await, tagged("p", "2.0.0", new(700)));
    assert_eq!(
        [shop.get("named").await, shop.get("bare").await],
        [tagged("p", "2.0.0", bare.clone()), bare]
    );
}

#[tokio::test]
async fn a_dry_run_counts_and_shows_only_what_changes() {
    let shop = Shop::new().await;
    let document = |number: u64| {
        let note = match number {
            993.. => json!("hello"),
            0..4 => json!(number),
            _ => json!("text"),
        };
        (format!("k{number:03}"), json!({"type": "p", "price": 1, "note": note}))
    };
    shop.0.plant_all((0..1000).map(document)).await;
    let (expression, when) = ("note.replace('l', 'L', 1)", "size(note) > 0");
    let note = json!({"op": "compute", "path": "/note", "expression": expression, "when": when});
    shop.release(cents(), json!([to_cents()[1], note])).await;
    let done = shop.run("migrate p --json", 0).json();
    let step = &done["steps"][1];
    assert_eq!([&step["values"], &step["mismatched"]], [7, 4]);
    assert_eq!(step["examples"], json!(["k993", "k994", "k995"]));
    assert_eq!(done["examples"][3]["after"]["note"], "heLlo");
    assert_eq!(done["unversioned"], json!({"1.0.0": 1000}));
    assert!(shop.run("migrate p --apply", 0).out.contains("skipped 4 values of another type"));
}

#[tokio::test]
async fn stamping_gives_each_document_its_own_version() {
    let shop = Shop::new().await;
    shop.0.plant("a", old(5)).await;
    shop.0.plant("b", new(700)).await;
    shop.release(cents(), to_cents()).await;
    shop.run("adopt --stamp --yes", 0);
    assert_eq!(shop.get("a").await, tagged("p", "1.0.0", old(5)));
    assert_eq!(shop.get("b").await, tagged("p", "2.0.0", new(700)));
}

#[tokio::test]
async fn an_old_field_written_into_a_migrated_document_is_not_passed_over() {
    let shop = Shop::new().await;
    shop.0.plant("a", old(5)).await;
    let mut schema = object(json!({"cost": {}, "remark": {}}));
    schema["required"] = json!(["cost"]);
    let steps = json!([
        {"op": "compute", "path": "/cost", "expression": "price * 100"},
        {"op": "remove", "path": "/price"},
        {"op": "rename", "path": "/note", "to": "remark"},
    ]);
    shop.release(schema, steps).await;
    shop.run("migrate p --apply", 0);
    shop.edit("a", "note", "fragile").await;
    assert!(shop.run("migrate p --apply", 3).out.contains("a: its version cannot be told"));
    shop.run("retire p@1", 3);
    shop.run("migrate p --apply --from 1.0.0", 1);
    shop.run("retire p@1 --from 2.0.0", 0);
}

#[tokio::test]
async fn a_file_of_the_old_shape_is_imported_as_its_own_major() {
    let shop = Shop::new().await;
    shop.release(object(json!({"cost": {"type": "integer"}})), json!([])).await;
    let import = |schema: &str| {
        shop.0.folder.pipe("_id,price\na,5", &format!("import - --csv --schema {schema}")).error
    };
    assert_eq!(import("p@1"), "");
    assert_eq!(shop.get("a").await, tagged("p", "1.0.0", json!({"price": 5})));
    assert!(import("p@3").contains(r#"no major version "3" in use"#));
    assert!(import("q@1").contains(r#"no schema named "q""#));
}

//! Migrations on a bucket: on read, applied, and undone.

use serde_json::{Value, json};

use super::{documents, printed};
use crate::databases::on_every_store;
use crate::support::{Fixture, Folder, tagged};

on_every_store!(triangles_of_two_layouts_are_read_as_one_and_migrated);

async fn triangles_of_two_layouts_are_read_as_one_and_migrated(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    let folder = &fixture.folder;
    let [old, new] =
        [["opposite_mm", "adjacent_mm", "radians"], ["opposite_cm", "hypotenuse_cm", "degrees"]];
    fixture.plant("datatype/triangle/v1", json!({"fields": old})).await;
    fixture.plant("datatype/triangle/v2", json!({"fields": new})).await;
    fixture
        .plant("a", json!({"datatype": "triangle/v1", "data": [30, 40, 0.6435], "owner": "ops"}))
        .await;
    fixture.plant("b", json!({"datatype": "triangle/v2", "data": [5, 13, 22.62]})).await;
    assert!(folder.run("export --upgrade").error.contains("no migration from v1"));

    let expressions =
        ["opposite_mm / 10", "hypot(opposite_mm, adjacent_mm) / 10", "round(degrees(radians), 2)"];
    let compute =
        |(field, it)| json!({"op": "compute", "path": format!("/{field}"), "expression": it});
    let mut steps = Vec::from_iter(new.into_iter().zip(expressions).map(compute));
    let add = |steps: &[Value]| {
        folder.file(
            "steps.json",
            json!({"layout": "triangle", "from": "v1", "to": "v2", "steps": steps}),
        );
        folder.run("migrations add steps.json")
    };
    assert!(add(&steps[..2]).error.contains("no step gives /degrees"));
    assert!(add(&steps).error.contains("no slot for /opposite_mm"));
    steps.extend(old.map(|field| json!({"op": "remove", "path": format!("/{field}")})));
    assert_eq!(add(&steps).status, 0);
    assert!(folder.run("migrations lineage triangle").out.contains("computed /degrees = round"));

    let (stored, upgraded) = (printed(folder, "export --raw"), printed(folder, "export --upgrade"));
    assert_eq!(
        upgraded[0],
        json!({"opposite_cm": 3, "hypotenuse_cm": 5, "degrees": 36.87, "owner": "ops"})
    );
    assert_eq!(folder.run("migrate triangle --json").json()["documents"]["changed"], 1);
    assert_eq!(printed(folder, "export --raw"), stored);
    assert_eq!(folder.run("migrate triangle --apply").status, 0);
    assert_eq!(printed(folder, "export"), upgraded);
    assert_eq!(printed(folder, "export --raw")[0]["datatype"], "triangle/v2");
    assert_eq!(folder.run("migrate triangle --undo --apply").status, 0);
    assert!(docschema_core::json::equal(&json!(printed(folder, "export --raw")), &json!(stored)));
    assert!(fixture.keys("docschema:original").await.is_empty());
}

/// Three people of version 1.0.0, whose age is text, under a version 2.0.0 that wants a number.
pub async fn people() -> Fixture {
    let fixture = Fixture::new().await;
    let person = |age: Value| json!({"type": "object", "properties": {"age": age}});
    fixture.publish("person", person(json!({"type": "string"}))).await;
    for (key, age) in [("a", "30"), ("b", "41"), ("c", "-1")] {
        fixture.plant(key, tagged("person", "1.0.0", json!({"age": age}))).await;
    }
    fixture
        .attempt("person", person(json!({"type": "integer", "minimum": 0})), true)
        .await
        .unwrap();
    let proposed = fixture.bucket.propose_migration("person", Default::default()).await.unwrap();
    fixture.bucket.add_migration(&proposed.migration).await.unwrap();
    fixture
}

#[tokio::test]
async fn invalid_results_are_not_written_and_undoing_keeps_later_changes() {
    for encoding in ["plain", "bytes", "short-names"] {
        let fixture = people().await;
        let (folder, before) = (&fixture.folder, documents(&fixture.bucket).await);
        assert_eq!(folder.run(&format!("compact person --as {encoding}")).status, 0);
        let ran = folder.run("migrate person --apply --json");
        let done = ran.json()["documents"].take();
        assert_eq!(
            (ran.status, &done["changed"], &done["failures"][0]["key"]),
            (1, &json!(2), &json!("c"))
        );
        assert_eq!(fixture.stored("a").await, tagged("person", "2.0.0", json!({"age": 30})));
        assert_eq!(folder.run("export --raw").out.contains("age"), encoding == "plain");

        let later = tagged("person", "2.0.0", json!({"age": 42}));
        fixture.plant("b", later.clone()).await;
        assert_eq!(folder.run("compact person --as positional").status, 0);
        assert_eq!(folder.run("migrate person --undo --apply").status, 0);
        let (after, b) = (documents(&fixture.bucket).await, json!({"age": "42"}));
        let b = tagged("person", "1.0.0", b);
        assert_eq!([&after["a"], &after["b"], &after["c"]], [&before["a"], &b, &before["c"]]);
        assert!(folder.run("migrate person --forget").error.contains("no originals"));
    }
}

#[tokio::test]
async fn the_rest_api_previews_upgrades_and_migrates() {
    let fixture = people().await;
    let server = fixture.folder.serve("");
    assert_eq!(server.get("docs/a?upgrade=true").body["age"], 30);
    assert_eq!(server.get("docs/a").body["age"], "30");
    assert_eq!(server.get("docs/c?upgrade=true").status, 422);
    assert_eq!(server.get("lineage/person").body["fields"][0]["stages"][1]["event"], "converted");

    let steps = json!([{"op": "compute", "path": "/months", "expression": "age * 12"}]);
    let migration = json!({"schema": "person", "from": "2.0.0", "to": "3.0.0", "steps": steps});
    let draft = json!({"properties": {"months": {"maximum": 400}}});
    let preview = server.send(
        "POST migrations/preview",
        json!({"migration": migration, "schema": draft, "limit": 2}),
    );
    let [first, second] = [0, 1].map(|index| &preview.body["documents"][index]);
    assert_eq!(
        [&first["after"]["months"], &second["issues"][0]["keyword"]],
        [&json!(360), &json!("maximum")]
    );
    assert!(server.send("POST migrations", migration).text.contains("no version 3.0.0"));

    let migrate =
        |body| server.finish(server.send("POST migrate", body))["documents"]["changed"].take();
    assert_eq!(
        [migrate(json!({"name": "person"})), migrate(json!({"name": "person", "apply": true}))],
        [2, 2]
    );
    assert_eq!(migrate(json!({"name": "person"})), 0);
}

#[tokio::test]
async fn upgrading_one_schema_is_not_held_up_by_the_documents_of_others() {
    let fixture = people().await;
    fixture.plant("c", tagged("person", "1.0.0", json!({"age": "5"}))).await;
    fixture.plant("datatype/point/v1", json!({"fields": ["x"]})).await;
    fixture.plant("datatype/point/v2", json!({"fields": ["y"]})).await;
    fixture.plant("stuck", json!({"datatype": "point/v1", "data": [1]})).await;
    fixture.plant("too long", json!({"datatype": "point/v2", "data": [1, 2]})).await;
    assert_eq!(printed(&fixture.folder, "export --upgrade --schema person").len(), 3);
    assert_eq!(printed(&fixture.folder, "export --schema person").len(), 3);
    assert!(fixture.folder.run("export --upgrade").error.contains("stuck"));
}

#[tokio::test]
async fn a_dry_run_tells_what_each_step_would_do() {
    let fixture = people().await;
    let steps = json!([{"op": "remove", "path": "/aeg"}, {"op": "remove", "path": "/age"}]);
    let migration = json!({"schema": "person", "from": "1.0.0", "to": "2.0.0", "steps": steps});
    assert_eq!(fixture.folder.pipe(&migration.to_string(), "migrations add -").status, 0);
    let out = fixture.folder.run("migrate person").out;
    assert!(out.contains("/aeg): matches nothing") && out.contains("/age): 3 values"), "{out}");
}

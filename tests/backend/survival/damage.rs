//! Another program damages docschema's own documents.

use docschema_store::{Expect, Write};
use serde_json::json;

use super::{assert_failed, assert_problem, assert_whole, fill};
use crate::databases::on_every_store;
use crate::support::{Fixture, Folder};

on_every_store!(
    a_deleted_set_is_not_built_upon,
    a_lost_number_is_not_given_anew,
    a_repair_names_the_versions_that_it_alters,
    unreadable_settings_are_repaired
);

async fn overwrite(fixture: &Fixture, key: &str, text: &str) {
    let write = Write::put(key, text, Expect::Anything);
    fixture.store.write(fixture.folder.bucket(), vec![write]).await.unwrap();
}

#[tokio::test]
async fn unreadable_schemas_stop_all_changes_until_they_are_repaired() {
    for key in ["docSchemas", "docSchemas0001"] {
        let fixture = Fixture::new().await;
        let folder = &fixture.folder;
        fill(folder);
        let (mut server, repair) = (folder.serve("--log off"), format!("repair {key}"));
        assert_eq!(server.get("docs/k").status, 200);
        let sound = folder.run(&repair).out;
        assert_failed(folder.pipe("{}", &format!("{repair} -")), "is not a damaged document");

        let damaged = &sound[..sound.len() - 1];
        overwrite(&fixture, key, damaged).await;
        if key != "docSchemas" {
            // History never changes, so a running server goes on with what it has read.
            assert_eq!(server.get("schemas/a/1.0.0").body["description"], "first");
            server = folder.serve("--log off");
        }
        for line in ["audit", "publish b -", "import -", "history"] {
            assert_failed(folder.pipe("{}", line), &repair);
        }
        for route in ["PUT docs/k", "POST schemas/b", "POST import"] {
            assert_problem(server.send(route, r#"{"schema": {}}"#), 503, &repair);
        }
        assert_eq!(server.get(&format!("docs/{key}")).text, damaged);
        assert_eq!(folder.run(&repair).out, damaged);
        assert_failed(folder.pipe(damaged, &format!("{repair} -")), "line 1");

        let done = folder.pipe(&sound, &format!("{repair} - --json")).json();
        assert_eq!(done["lost"], json!([]));
        assert_eq!(fixture.stored(done["kept"].as_str().unwrap()).await["text"], damaged);
        assert_eq!(server.get("schemas/a").body["title"], "a | 1.0.1");
        assert_whole(folder);
    }
}

async fn a_deleted_set_is_not_built_upon(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    let folder = &fixture.folder;
    fill(folder);
    let deletion = Write::delete("docSchemas", Expect::Anything);
    fixture.store.write(folder.bucket(), vec![deletion]).await.unwrap();
    assert_failed(folder.pipe("{}", "publish b -"), "repair docSchemas");

    let repaired = folder.pipe(&folder.run("repair docSchemas0001").out, "repair docSchemas -");
    assert!(repaired.out.contains("Missing from history: a 1.0.1"), "{}", repaired.error);
    folder.pipe(r#"{"description": "second"}"#, "publish a -");
    assert_whole(folder);
}

async fn a_lost_number_is_not_given_anew(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    let folder = &fixture.folder;
    fill(folder);
    let sound = folder.run("repair docSchemas").out;
    overwrite(&fixture, "docSchemas", "{}").await;
    assert_failed(
        folder.pipe(r#"{"description": "third"}"#, "publish a -"),
        "a 1.0.1 was published",
    );

    assert_failed(folder.pipe(r#"{"properties": {}}"#, "repair docSchemas -"), "schemas by name");
    assert_eq!(folder.pipe(&sound, "repair docSchemas - --json").json()["lost"], json!([]));
    assert_whole(folder);
}

async fn a_repair_names_the_versions_that_it_alters(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    let folder = &fixture.folder;
    fill(folder);
    let sound = folder.run("repair docSchemas").out;
    for (mended, altered) in [
        (sound.clone(), json!([])),
        (sound.replace("second", "other"), json!([{"name": "a", "version": "1.0.1"}])),
    ] {
        overwrite(&fixture, "docSchemas", "{}").await;
        assert_eq!(folder.pipe(&mended, "repair docSchemas - --json").json()["altered"], altered);
    }
}

async fn unreadable_settings_are_repaired(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    let folder = &fixture.folder;
    fill(folder);
    overwrite(&fixture, "docschema:settings", r#"{"policies": 5}"#).await;
    assert_failed(folder.run("audit"), "repair docschema:settings");
    assert_eq!(folder.pipe("{}", "repair docschema:settings -").error, "");
    assert_whole(folder);
}

#[tokio::test]
async fn a_set_that_is_deleted_before_it_has_history_is_missed_too() {
    let fixture = Fixture::new().await;
    fixture.publish("a", json!({})).await;
    let deletion = Write::delete("docSchemas", Expect::Anything);
    fixture.store.write(fixture.folder.bucket(), vec![deletion]).await.unwrap();
    assert_failed(fixture.folder.pipe("{}", "publish a -"), "a 1.0.0 was published");
}

#[tokio::test]
async fn unreadable_data_fails_only_the_reads_that_meet_it() {
    let fixture = Fixture::new().await;
    fill(&fixture.folder);
    overwrite(&fixture, "torn", r#"{"name": "#).await;
    let server = fixture.folder.serve("--log off");
    assert_problem(server.get("docs"), 409, "torn");
    assert_problem(server.send("POST export", r#"{"schemas": ["a"]}"#), 409, "torn");
    assert_eq!(server.get("docs/k").status, 200);
    assert_eq!(server.send("PUT docs/torn", "{}").status, 200);
    assert_eq!(server.get("docs").status, 200);
}

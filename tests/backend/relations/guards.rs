//! The guard on deletions gives the same with and without an index, and loses no race.

use docschema_bucket::{Error, Progress};
use docschema_store::{Expect, Write};
use serde_json::json;

use super::{entry, library};
use crate::databases::on_every_store;
use crate::support::{BUCKET, Fixture, Folder, object, tagged};

on_every_store!(every_relation_is_named);

async fn holders(fixture: &Fixture, key: &str) -> Vec<String> {
    match fixture.bucket.delete(key, Expect::Anything, &Progress::default()).await {
        Err(Error::Referenced { holders, .. }) => holders,
        other => panic!("{key}: {other:?}"),
    }
}

async fn every_relation_is_named(folder: Folder) {
    let fixture = library(folder).await;
    let scanned = holders(&fixture, "b01").await;
    assert_eq!(scanned, ["c-b01-a1", "i-p1-b01", "p1"]);
    fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
    assert_eq!(holders(&fixture, "b01").await, scanned);
}

async fn boxes() -> Fixture {
    let fixture = Fixture::new().await;
    fixture.publish("box", object(json!({}))).await;
    let place = object(json!({"box": {"x-references": "box"}}));
    fixture.publish("item", object(json!({"it's": place}))).await;
    fixture
}

#[tokio::test]
async fn an_index_finds_a_key_however_it_is_written() {
    for (key, members) in [
        ("b", r#""it's":{"box":"a","box":"b"}"#),
        ("b", r#""it's":{"box":"a"},"it\u0027s":{"box":"b"}"#),
        ("7", r#""it's":{"box":1.0,"box":7.0}"#),
        ("9007199254740993", r#""it's":{"box":9.007199254740993e15}"#),
        ("-9007199254740993", r#""it's":{"box":-0.9007199254740993E+16}"#),
        ("1200000000000000000000000", r#""it's":{"box":12e23}"#),
        ("18446744073709551617", r#""it's":{"box":184467440737095516170e-1}"#),
    ] {
        let fixture = boxes().await;
        fixture.plant_all([entry("box", key, json!({}))]).await;
        for name in ["early", "late"] {
            let write =
                Write::put(name, format!(r#"{{"docSchema":"item",{members}}}"#), Expect::Absent);
            fixture.store.write(BUCKET, vec![write]).await.unwrap();
            assert_eq!(holders(&fixture, key).await.last().unwrap(), name, "{members}");
            fixture.bucket.install_join_indexes(&Progress::default()).await.unwrap();
        }
        assert_eq!(holders(&fixture, key).await, ["early", "late"], "{members}");
    }
}

#[tokio::test]
async fn of_a_deletion_and_a_write_that_refers_to_it_just_one_succeeds() {
    let fixture = boxes().await;
    fixture.plant_all((0..100).map(|it| entry("box", it, json!({})))).await;
    let [first, second] = [(); 2].map(|()| fixture.folder.serve("--log off"));
    for pair in 0..100 {
        let item = tagged("item", "1.0.0", json!({"it's": {"box": pair.to_string()}}));
        let statuses = std::thread::scope(|scope| {
            let deleted = scope.spawn(|| first.send(&format!("DELETE docs/{pair}"), "").status);
            // Some start later, so that each side comes first at times.
            std::thread::sleep(std::time::Duration::from_micros(pair * 100));
            let written = second.send(&format!("PUT docs/item-{pair}"), &item).status;
            [deleted.join().unwrap(), written]
        });
        assert!([[204, 422], [409, 201]].contains(&statuses), "{statuses:?}");
    }
}

//! Where the copies for undoing are kept, and for how long.

use docschema_store::{Expect, Scan, Write};
use serde_json::json;

use super::{Shop, cents, euros, old, to_cents};
use crate::databases::{couchdb, mongodb, on_every_store};
use crate::support::{Folder, tagged};

on_every_store!(a_deletion_reaches_them);

const SECRET: &str = "a private note";

/// More documents than a page of the annex holds.
async fn migrated(folder: Folder) -> Shop {
    let shop = Shop::on(folder, euros()).await;
    let private = json!({"type": "p", "price": 5, "legacy": SECRET});
    shop.0.plant_all(["a/é", "b"].map(|key| (key.to_owned(), private.clone()))).await;
    shop.0.plant_all((0..520).map(|number| (format!("k{number}"), old(1)))).await;
    shop.release(cents(), to_cents()).await;
    shop.run("migrate p --apply", 0);
    shop
}

async fn copies(shop: &Shop) -> usize {
    let annex = shop.0.store.annex(shop.0.folder.bucket());
    let (mut next, mut count) = (Some(Scan::prefix("docschema:original")), 0);
    while let Some(scan) = next {
        let batch = annex.scan(&scan).await.unwrap();
        count +=
            batch.iter().filter(|it| String::from_utf8_lossy(it.text).contains(SECRET)).count();
        next = scan.rest(&batch);
    }
    count
}

async fn a_deletion_reaches_them(folder: Folder) {
    let shop = migrated(folder).await;
    assert_eq!(copies(&shop).await, 2);
    shop.0.bucket.force_delete("a/é", Expect::Anything).await.unwrap();
    assert_eq!(copies(&shop).await, 1);

    let by_another_program = vec![Write::delete("b", Expect::Anything)];
    shop.0.store.write(shop.0.folder.bucket(), by_another_program).await.unwrap();
    shop.run("migrate p --apply", 0);
    assert_eq!(copies(&shop).await, 0);
    for line in ["migrate p --forget --json", "migrate p --forget --json --apply"] {
        assert_eq!(shop.run(line, 0).json()["documents"]["changed"], 520);
    }
    shop.run("migrate p --forget", 2);
}

#[tokio::test]
async fn couchdb_does_not_replicate_them() {
    let server = couchdb::shared().await;
    let shop = migrated(server.folder()).await;
    let route = format!("GET /{}/_changes?include_docs=true", shop.0.folder.bucket());
    let feed = server.ask(&route, "").1.to_string();
    assert!(feed.contains("cent") && !feed.contains(SECRET));
}

#[tokio::test]
async fn a_mere_member_of_a_couchdb_database_can_migrate_and_undo() {
    let server = couchdb::shared().await;
    let shop = migrated(server.folder()).await;
    let bucket = shop.0.folder.bucket();
    let user = json!({"name": "roller", "password": "pw", "roles": [], "type": "user"});
    assert_eq!(server.ask("PUT /_users/org.couchdb.user:roller", user).0, 201);
    server.ask(&format!("PUT /{bucket}/_security"), json!({"members": {"names": ["roller"]}}));
    let member =
        Folder::on(format!("couchdb://roller:pw@127.0.0.1:{}", server.port), bucket.into());
    for (line, price) in [("migrate p --undo --apply", 5), ("migrate p --apply", 500)] {
        assert_eq!(member.run(line).error, "");
        assert_eq!(shop.get("b").await["price"], price);
    }
    assert_eq!(copies(&shop).await, 2);
}

#[tokio::test]
async fn those_of_the_first_release_are_read_by_a_dry_run_and_moved_by_any_other() {
    let shop = Shop::new().await;
    shop.release(cents(), to_cents()).await;
    let before = tagged("p", "1.0.0", json!({"price": 5, "legacy": SECRET}));
    let after = tagged("p", "2.0.0", json!({"price": 500, "unit": "cent"}));
    let original = json!({"key": "a", "before": before.to_string(), "after": after.to_string()});
    shop.0.plant("docschema:originals:p@2.0.0@01", json!({"originals": [original]})).await;
    shop.0.plant("a", after).await;
    let keys = shop.0.keys("").await;
    for line in ["migrate p --forget --json", "migrate p --undo --last-run --json"] {
        assert_eq!(shop.run(line, 0).json()["documents"]["changed"], 1);
    }
    assert_eq!(shop.0.keys("").await, keys);
    shop.run("migrate p --apply", 0);
    assert_eq!(copies(&shop).await, 1);
    shop.0.bucket.force_delete("a", Expect::Anything).await.unwrap();
    assert_eq!(copies(&shop).await, 0);
}

#[tokio::test]
async fn mongodb_keeps_them_out_of_the_collection_and_the_list_of_buckets() {
    let shop = migrated(mongodb::shared().await.folder()).await;
    assert!(shop.0.keys("docschema:original").await.is_empty());
    assert!(shop.0.store.buckets().await.unwrap().iter().all(|name| !name.contains("annex")));
}

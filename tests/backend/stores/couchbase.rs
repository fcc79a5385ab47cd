//! What is particular to Couchbase, on the stand-in.

use docschema_store::{Outcome, Scan};
use serde_json::json;

use super::{Subject, fails, operations, succeeds};
use crate::databases::couchbase::{BUCKET, Couchbase, Item, JSON_FLAGS, PASSWORD, now, shared};
use crate::support::Folder;

/// A collection with two documents, one of which expires, among three values of other kinds.
pub async fn mixed() -> (Folder, Subject) {
    let folder = shared().folder();
    let it = Subject::new(&folder).await;
    let values: [(&str, &[u8], u32, u32); 5] = [
        ("a-counter", b"42", 0, 0),
        ("b", br#"{"type":"p","n":1}"#, JSON_FLAGS, now() + 100_000_000),
        ("c-image", b"{\x89PNG\xff", 3 << 24, 0),
        ("d", br#"{"type":"p","n":2}"#, JSON_FLAGS, 0),
        ("e-list", b"[1]", JSON_FLAGS, 0),
    ];
    let items = values.map(|(key, value, flags, expiry)| {
        (key.to_owned(), Item { value: value.into(), flags, expiry, cas: 1 })
    });
    shared().bucket().collection(&it.bucket).items.extend(items);
    (folder, it)
}

#[tokio::test]
async fn the_commands_work() {
    operations::audits_in_every_way(shared().folder()).await;
    operations::exports_what_imports_again(shared().folder()).await;
}

#[tokio::test]
async fn values_that_are_not_documents_are_counted_and_left_alone() {
    let (folder, it) = mixed().await;
    let before = shared().bucket().collection(&it.bucket).items.clone();
    for limit in 1..7 {
        let (mut next, mut skipped) = (Some(Scan { limit, ..Scan::ALL }), Vec::new());
        while let Some(scan) = next {
            let batch = it.store.scan(&it.bucket, &scan).await.unwrap();
            skipped.extend(batch.skipped.clone());
            next = scan.rest(&batch);
        }
        assert_eq!(skipped, ["a-counter", "c-image", "e-list"], "{limit}");
        assert_eq!(it.keys(Scan { limit, ..Scan::ALL }).await, ["b", "d"]);
    }
    assert_eq!(succeeds(&folder, "export").lines().count(), 2);
    assert!(succeeds(&folder, "infer").contains("integer"));
    succeeds(&folder, "adopt");
    for line in ["audit --json", "audit --json --sample 9"] {
        let report = folder.run(line).json();
        assert_eq!([&report["scanned"], &report["valid"], &report["skipped"]], [2, 2, 3], "{line}");
    }
    assert_eq!(folder.serve("").get("docs/c-image").status, 404);

    it.put("b", json!({"n": 3})).await;
    let after = shared().bucket().collection(&it.bucket).items.clone();
    assert_eq!(after["b"].expiry, before["b"].expiry);
    assert!(["a-counter", "c-image", "e-list"].iter().all(|key| after[*key] == before[*key]));
}

#[tokio::test]
async fn schemas_are_kept_where_they_do_not_expire() {
    for (of_bucket, of_collection, expires) in [(0, 60, true), (60, 0, true), (60, -1, false)] {
        let server = Couchbase::start();
        let folder = server.folder();
        let it = Subject::new(&folder).await;
        server.bucket().max_ttl = of_bucket;
        server.bucket().collection(&it.bucket).max_ttl = of_collection;
        assert!(matches!(it.put("data", "{}").await, Outcome::Created(_)));
        folder.file("a.json", "{}");
        succeeds(&folder, "publish a a.json");
        let home = folder.run("home --json").json()["home"].as_str().unwrap().to_owned();
        assert_eq!((home != it.bucket, it.keys(Scan::ALL).await == ["data"]), (expires, expires));
        assert_eq!(server.bucket().collection(&home).items["docSchemas"].expiry, 0);
        succeeds(&folder, "show a");
        succeeds(&folder, "uninstall --apply");
        assert!(!server.bucket().collections.iter().any(|it| it.name.contains("home")));
    }
}

#[tokio::test]
async fn nothing_is_scanned_without_a_primary_index() {
    let server = Couchbase::start();
    let folder = Folder::on(server.url(), BUCKET.to_owned());
    fails(&folder, "export", "CREATE PRIMARY INDEX IF NOT EXISTS ON `app`.`_default`.`_default`");
    server.bucket().collections[0].has_primary_index = true;
    succeeds(&folder, "export");
}

#[tokio::test]
async fn a_write_that_cannot_be_durable_says_what_to_change() {
    let server = Couchbase::start();
    server.bucket().replicas = 1;
    let folder = server.folder();
    let careless = Folder::on(server.url() + "?durability=none", folder.bucket().to_owned());
    for folder in [&folder, &careless] {
        folder.file("a.json", "{}");
    }
    fails(&folder, "publish a a.json", "On a single node, set the bucket's replicas to 0");
    succeeds(&careless, "publish a a.json");
}

#[tokio::test]
async fn a_key_that_is_too_long_holds_nothing() {
    let (it, key) = (Subject::new(&shared().folder()).await, "k".repeat(251));
    assert_eq!((it.text(&key).await, it.revision(&key).await), (None, None));
    it.refusal(&key, "{}").await;
}

#[test]
fn a_connection_that_fails_says_why() {
    let files = Folder::new();
    let (plain, secure) = (shared().url(), Couchbase::start_secure(files.0.path()).url());
    let with = |file| format!("{secure}?ca_file={}", files.0.path().join(file).display());
    for (url, cause) in [
        (plain.replace(PASSWORD, "mistaken"), "the user or the password is wrong"),
        (with("ca.pem").replace(PASSWORD, "mistaken"), "the user or the password is wrong"),
        (secure.clone(), "certificate authority with ca_file=PATH"),
        (with("node.key"), "holds no certificate"),
        (with("none.pem"), "ca_file that cannot be used"),
        (format!("{plain}?ca_file=ca.pem"), "needs couchbases://"),
        (format!("{plain}?durabilty=none"), "unknown option"),
    ] {
        fails(&Folder::on(url, BUCKET.to_owned()), "export", cause);
    }
    let trusting = Folder::on(with("ca.pem") + "&num_kv_connections=2", format!("{BUCKET}.s.c"));
    assert_eq!(trusting.pipe(r#"{"n":1}"#, "import -").error, "");
    assert_eq!(trusting.run("export").json(), json!({"n": 1}));
}

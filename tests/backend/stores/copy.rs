//! `docschema copy` keeps everything, or says first what it would not.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use docschema_bucket::{Bucket, Progress};
use docschema_store::{Batch, IfMissing, Outcome, Result, Scan, Store, Write, async_trait};
use futures_util::TryStreamExt;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::{Bson, DateTime, RawDocumentBuf, doc};
use serde_json::{Value, json};

use super::{Subject, couchdb::conflicted, fails, succeeds};
use crate::databases::{couchbase, couchdb, mongodb as mongo, on_every_store};
use crate::staged::{Script, Staged, crash};
use crate::support::Folder;

on_every_store!(an_unfinished_copy_is_marked_and_goes_on, a_field_named_rev_is_kept_or_counted);

fn copy(to: &Folder) -> String {
    format!("copy {} --to-bucket {} --json", to.location(), to.bucket())
}

/// The count of each loss. The copy is refused and makes no bucket, until they are accepted.
async fn losses(from: &Folder, to: &Folder) -> Value {
    let refused = from.run(&copy(to));
    assert!(refused.status == 2 && refused.error.contains("--accept-losses"), "{}", refused.error);
    assert!(!to.store().await.buckets().await.unwrap().iter().any(|it| it == to.bucket()));
    let accepted: Value = succeeds(from, &(copy(to) + " --accept-losses")).parse().unwrap();
    assert_eq!(accepted["losses"], refused.json()["losses"]);
    let each = accepted["losses"].as_object().unwrap().iter();
    each.map(|(loss, affected)| (loss.clone(), affected["count"].clone())).collect()
}

#[tokio::test]
async fn mongodb_keeps_every_type_or_counts_the_documents_that_lose_one() {
    let (server, from, to) =
        (mongo::shared().await, mongo::shared().await.folder(), mongo::shared().await.folder());
    let database = server.database().await;
    let price = Bson::Decimal128("19.90".parse().unwrap());
    let mut documents = vec![
        doc! {"_id": ObjectId::new(), "at": DateTime::now(), "by": ObjectId::new(), "price": price},
        doc! {"_id": "plain", "n": 1, "own": {"$date": "not one"}},
        doc! {"_id": 7_i64},
        doc! {"_id": 8},
        doc! {"_id": "8"},
        doc! {"_id": DateTime::from_millis(0)},
    ];
    database.collection(from.bucket()).insert_many(documents.clone()).await.unwrap();
    for other in [Folder::new(), couchdb::shared().await.folder()] {
        assert_eq!(losses(&from, &other).await, json!({"bson_types": 4}));
        let keys = Subject::new(&other).await.keys(Scan::ALL).await;
        assert!(
            keys.len() == 6
                && ["7", "8", "id(8)"].iter().all(|key| keys.iter().any(|it| it == key)),
            "{keys:?}"
        );
    }

    documents = super::mongodb::any_documents(100);
    database.collection(from.bucket()).insert_many(documents).await.unwrap();
    assert_eq!(from.run(&copy(&to)).json(), json!({"copied": 506, "losses": {}}));
    let all = async |folder: &Folder| {
        let collection = database.collection::<RawDocumentBuf>(folder.bucket());
        let found = collection.find(doc! {}).sort(doc! {"_id": 1}).await.unwrap();
        found.try_collect::<Vec<_>>().await.unwrap()
    };
    assert_eq!(all(&to).await, all(&from).await);
}

#[tokio::test]
async fn couchdb_keeps_attachments_and_conflicts_or_counts_them() {
    let (server, from, to) = (
        couchdb::shared().await,
        couchdb::shared().await.folder(),
        couchdb::shared().await.folder(),
    );
    let it = Subject::new(&from).await;
    let attached = json!({"n": 1, "_attachments": {"note": {"content_type": "application/json", "data": "NDI="}}});
    it.put("attached", attached).await;
    it.put("plain", "{}").await;
    conflicted(server, &it.bucket, "torn");

    assert_eq!(from.run(&copy(&to)).json(), json!({"copied": 3, "losses": {}}));
    let [original, copied] = [&from, &to].map(|folder| {
        server
            .ask(
                &format!(
                    "GET /{}/_all_docs?include_docs=true&conflicts=true&attachments=true",
                    folder.bucket()
                ),
                "",
            )
            .1
    });
    assert_eq!(copied, original);
    assert_eq!(server.ask(&format!("GET /{}/attached/note", to.bucket()), "").1, 42);

    let embedded = Folder::new();
    assert_eq!(losses(&from, &embedded).await, json!({"attachments": 1, "conflicts": 1}));
    assert_eq!(
        Subject::new(&embedded).await.text("attached").await.unwrap(),
        r#"{"_id":"attached","n":1}"#
    );
}

#[tokio::test]
async fn couchbase_keeps_other_values_and_expiry_or_counts_them() {
    let (server, to, (from, _)) =
        (couchbase::shared(), couchbase::shared().folder(), super::couchbase::mixed().await);
    assert_eq!(from.run(&copy(&to)).json(), json!({"copied": 5, "losses": {}}));
    let [original, copied] =
        [&from, &to].map(|it| server.bucket().collection(it.bucket()).items.clone());
    for (key, item) in original {
        assert_eq!((&copied[&key].value, copied[&key].flags), (&item.value, item.flags));
        assert!(copied[&key].expiry.abs_diff(item.expiry) < 1000);
    }
    assert_eq!(losses(&from, &Folder::new()).await, json!({"expiry": 1, "value": 3}));
}

async fn a_field_named_rev_is_kept_or_counted(to: Folder) {
    let (from, target) = (Folder::new(), to.store().await);
    Subject::new(&from).await.put("k", json!({"_rev": "mine"})).await;
    if target.revision_field().is_some() {
        return assert_eq!(losses(&from, &to).await, json!({"revision_field": 1}));
    }
    succeeds(&from, &copy(&to));
    assert!(Subject::new(&to).await.text("k").await.unwrap().contains(r#""_rev":"mine""#));
}

/// Gives small batches, and crashes after some.
struct Breaking(AtomicUsize);

#[async_trait]
impl Script for Breaking {
    async fn write(
        &self,
        store: &dyn Store,
        bucket: &str,
        writes: Vec<Write>,
    ) -> Result<Vec<Outcome>> {
        store.write(bucket, writes).await
    }

    async fn scan(&self, store: &dyn Store, bucket: &str, scan: &Scan) -> Result<Batch> {
        match self.0.fetch_sub(1, Ordering::Relaxed) {
            0 => Err(crash()),
            _ => store.scan(bucket, &Scan { limit: 10, ..scan.clone() }).await,
        }
    }
}

/// To the same kind of store, and to another.
async fn an_unfinished_copy_is_marked_and_goes_on(from: Folder) {
    from.file("a.json", json!({"required": ["n"]}));
    succeeds(&from, "publish a a.json");
    let source = Subject::new(&from).await;
    let document = |n: usize| json!({"docSchema": "a", "n": n});
    for n in 0..40 {
        source.put(&format!("k{n:02}"), document(n)).await;
    }
    let alike = Folder::on(from.location(), format!("{}-copy", from.bucket()));
    for (round, to) in [alike, Folder::new()].into_iter().enumerate() {
        let target = Subject::new(&to).await;
        let server = to.serve("");
        assert_eq!(server.get("schemas").status, 200);
        let staged = Arc::new(Staged { store: source.store.clone(), script: Breaking(6.into()) });
        let breaking = Bucket::open(staged, from.bucket(), IfMissing::Fail).await.unwrap();
        let part = Bucket::open(target.store.clone(), to.bucket(), IfMissing::Fail).await.unwrap();
        breaking.copy_to(&part, &Progress::default()).await.unwrap_err();
        assert!(target.text("k00").await.is_some() && target.text("k39").await.is_none());
        for line in ["audit", "export", &copy(&Folder::on(to.location(), "further".into()))] {
            fails(&to, line, "only part of a copy");
        }
        assert_eq!(server.get("schemas").status, 422);

        target.put("stranger", "{}").await;
        fails(&from, &copy(&to), r#""stranger", which the source lacks"#);
        target.write(Write::delete("stranger", docschema_store::Expect::Present)).await;
        let untouched = target.revision("k01").await;
        source.put("k00", document(100 + round)).await;
        succeeds(&from, &copy(&to));
        assert_eq!(to.run("audit --json").json()["valid"], 40);
        assert_eq!(target.content("k00").await, Some(document(100 + round)));
        assert_eq!(target.revision("k01").await, untouched);
        fails(&from, &copy(&to), "must be empty");
    }
}

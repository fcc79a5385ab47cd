//! What every store must do.

use std::ops::Bound;

use docschema_store::{Expect, Outcome, Scan, StoreError, Write};
use serde_json::{Value, json};

use super::Subject;
use crate::databases::on_every_store;
use crate::support::Folder;

macro_rules! contract {
    ($($rule:ident),+ $(,)?) => {
        on_every_store!($($rule),+);

        mod on_the_couchbase_stand_in {$(
            #[tokio::test]
            async fn $rule() {
                super::$rule(crate::databases::couchbase::shared().folder()).await;
            }
        )+}

        /// Each rule gets a new bucket from `folder`.
        pub async fn check(folder: impl AsyncFn() -> Folder) {
            $($rule(folder().await).await;)+
        }
    };
}

contract!(
    makes_buckets_only_when_asked,
    writes_conditionally,
    applies_a_batch_in_order,
    refuses_an_id_that_is_not_the_key,
    keeps_numbers_or_refuses_them,
    gives_our_own_documents_back_exactly,
    scans_in_key_order,
    scans_large_documents_in_small_batches,
    splits_into_ranges_that_cover_everything,
    lets_one_racer_win,
    lists_changes,
);

/// For a server that cannot be started here, such as a real Couchbase. Its buckets are left behind.
#[tokio::test]
#[ignore = "needs DOCSCHEMA_CONTRACT_STORE, a URL, and DOCSCHEMA_CONTRACT_BUCKET, a prefix"]
async fn a_store_of_your_own_keeps_the_contract() {
    let variable = |name| std::env::var(format!("DOCSCHEMA_CONTRACT_{name}")).expect(name);
    let bucket = || {
        format!("{}{}-{}", variable("BUCKET"), std::process::id(), crate::databases::fresh_name())
    };
    check(async || Folder::on(variable("STORE"), bucket())).await;
}

async fn refuses_an_id_that_is_not_the_key(folder: Folder) {
    let it = Subject::new(&folder).await;
    for id in [json!("other"), json!("77"), json!(8)] {
        assert!(it.refusal("7", json!({"_id": id})).await.contains("is not its key"));
    }
    let own = it.put("7", json!({"_id": "7", "inner": {"_id": "other"}})).await;
    assert!(matches!(own, Outcome::Created(_)));
}

async fn makes_buckets_only_when_asked(folder: Folder) {
    let store = folder.store().await;
    let bucket = &format!("{}-new", folder.bucket());
    for name in [bucket, "", "..", "_users", "system.users", "a$\0"] {
        let missing = Some(StoreError::NoBucket(name.to_owned()));
        assert_eq!(store.get(name, &["a"]).await.err(), missing);
        assert_eq!(store.revisions(name, &[]).await.err(), missing);
        assert_eq!(store.scan(name, &Scan::ALL).await.err(), missing);
        assert_eq!(store.count(name).await.err(), missing);
        let write = Write::put("a", "{}", Expect::Absent);
        assert_eq!(store.write(name, vec![write]).await.err(), missing);
    }
    assert!(!store.buckets().await.unwrap().contains(bucket));
    assert!(store.create_bucket(bucket).await.unwrap());
    assert!(!store.create_bucket(bucket).await.unwrap());
    assert!(store.buckets().await.unwrap().contains(bucket));
    assert!(matches!(store.create_bucket("..").await, Err(StoreError::Invalid(_))));
}

async fn writes_conditionally(folder: Folder) {
    let it = Subject::new(&folder).await;
    let text = r#"{"z":9223372036854775807,"$ref":{"a.b":1.0,"$date":"x"},"a":"é\n"}"#;
    let key = "a/b c+é?#%2F";
    for expect in [Expect::Present, Expect::Revision(format!("1-{:032}", 0))] {
        assert_eq!(it.write(Write::put(key, text, expect)).await, Outcome::Conflict);
    }
    let Outcome::Created(first) = it.write(Write::put(key, text, Expect::Absent)).await else {
        panic!("not created")
    };
    assert_eq!(it.content(key).await.unwrap().to_string(), text);
    let revisions = it.store.revisions(&it.bucket, &[key, "none", key]).await.unwrap();
    assert_eq!(revisions, [Some(first.clone()), None, Some(first.clone())]);

    let at_first = Expect::Revision(first);
    let batch = [
        Write::put(key, "{}", Expect::Absent),
        Write::put("other", "{}", Expect::Anything),
        Write::delete("none", Expect::Anything),
    ];
    let outcomes = it.write_all(batch).await;
    assert!(matches!(outcomes[..], [Outcome::Conflict, Outcome::Created(_), Outcome::Conflict]));

    let edited = it.text(key).await.unwrap().replace("1.0", "2.5");
    let outcome = it.write(Write::put(key, edited, at_first.clone())).await;
    assert_eq!(outcome, Outcome::Replaced(it.revision(key).await.unwrap()));
    assert_eq!(it.content(key).await.unwrap().to_string(), text.replace("1.0", "2.5"));
    assert_eq!(it.write(Write::delete(key, at_first.clone())).await, Outcome::Conflict);
    assert_eq!(it.write(Write::delete(key, Expect::Present)).await, Outcome::Deleted);
    assert_eq!(it.text(key).await, None);
    assert!(matches!(it.write(Write::put(key, "{}", Expect::Absent)).await, Outcome::Created(_)));
    assert_eq!(it.write(Write::put(key, "{}", at_first)).await, Outcome::Conflict);
    assert_eq!(it.store.count(&it.bucket).await.unwrap(), 2);
}

async fn applies_a_batch_in_order(folder: Folder) {
    use Outcome::*;
    let it = Subject::new(&folder).await;
    let put = |n: u8, expect| Write::put("k", json!({"n": n}).to_string(), expect);
    let batch = [
        put(1, Expect::Absent),
        put(2, Expect::Absent),
        Write::delete("k", Expect::Present),
        put(3, Expect::Anything),
        put(4, Expect::Present),
    ];
    let outcomes = it.write_all(batch).await;
    assert!(matches!(outcomes[..], [Created(_), Conflict, Deleted, Created(_), Replaced(_)]));
    assert_eq!(it.content("k").await, Some(json!({"n": 4})));
}

async fn keeps_numbers_or_refuses_them(folder: Folder) {
    let it = Subject::new(&folder).await;
    let common = ["-9223372036854775808", "18446744073709552001", "9007199254740993", "0.1", "1.0"];
    let rare = ["5e-324", "0.12345678901234567890", "1e+400", &"7".repeat(50)];
    for number in common.iter().chain(&rare) {
        let document: Value = serde_json::from_str(&format!(r#"{{"a":[{number}]}}"#)).unwrap();
        match it.put(number, &document).await {
            Outcome::Refused(_) if rare.contains(number) => assert_eq!(it.text(number).await, None),
            _ => assert_eq!(it.content(number).await, Some(document)),
        }
    }
}

async fn gives_our_own_documents_back_exactly(folder: Folder) {
    let it = Subject::new(&folder).await;
    let numbers =
        format!("[5e-324,1e+400,1.50,1e+2,0.1,-0.0,0.10000000000000000001,{}]", "7".repeat(50));
    let schema = format!(r##"{{"$schema":"s","$ref":"#/a.b","$id":"i","enum":{numbers}}}"##);
    for set in [format!(r#"{{"a":{schema}}}"#), format!(r#"{{"a":{schema},"$b":{schema}}}"#)] {
        let expect = Expect::unchanged(it.revision("docSchemas").await.as_ref());
        it.write(Write::put("docSchemas", set.clone(), expect)).await;
        assert_eq!(it.text("docSchemas").await.unwrap(), set);
        let batch = it.store.scan(&it.bucket, &Scan::prefix("docSchemas")).await.unwrap();
        assert_eq!(batch.iter().next().unwrap().text, set.as_bytes());
    }
}

async fn scans_in_key_order(folder: Folder) {
    let it = Subject::new(&folder).await;
    let sorted = ["B", "a", "a b", "a/1", "a/10", "a/2", "b", "é"];
    it.write_all(sorted.iter().rev().map(|key| Write::put(*key, "{}", Expect::Absent))).await;
    let pairs = Scan { limit: 2, ..Scan::ALL };
    assert_eq!(it.store.scan(&it.bucket, &pairs).await.unwrap().iter().len(), 2);
    assert_eq!(it.keys(pairs.clone()).await, sorted);
    assert_eq!(it.keys(Scan { keys_only: true, ..Scan::prefix("a/") }).await, sorted[3..6]);
    let between = |start: &str, end: &str| Scan {
        start: Bound::Excluded(start.into()),
        end: Some(end.into()),
        ..pairs.clone()
    };
    assert_eq!(it.keys(between("B", "b")).await, sorted[1..6]);
    assert_eq!(it.keys(between("a", "a")).await, [""; 0]);
    assert_eq!(it.keys(between("b", "a")).await, [""; 0]);
}

async fn scans_large_documents_in_small_batches(folder: Folder) {
    let it = Subject::new(&folder).await;
    let text = json!({"text": "x".repeat(1 << 20)}).to_string();
    it.write_all((0..7).map(|key| Write::put(format!("k{key}"), text.clone(), Expect::Absent)))
        .await;
    assert!(it.store.scan(&it.bucket, &Scan::ALL).await.unwrap().iter().len() < 7);
    assert_eq!(it.keys(Scan::ALL).await.len(), 7);
}

async fn splits_into_ranges_that_cover_everything(folder: Folder) {
    let it = Subject::new(&folder).await;
    assert_eq!(it.ranges(3).await, [[""; 0]]);
    let keys: Vec<String> = (10..40).map(|number| format!("k{number}")).collect();
    it.write_all(keys.iter().map(|key| Write::put(key, "{}", Expect::Absent))).await;
    assert_eq!(it.ranges(3).await, keys.chunks(10).collect::<Vec<_>>());
    assert_eq!(it.ranges(50).await.concat(), keys);
}

async fn lets_one_racer_win(folder: Folder) {
    let it = Subject::new(&folder).await;
    for (round, key) in ["data", "docSchemas"].repeat(3).into_iter().enumerate() {
        let expect = Expect::unchanged(it.revision(key).await.as_ref());
        let document = |racer| json!({"round": round, "racer": racer});
        let race = |racer| it.write(Write::put(key, document(racer).to_string(), expect.clone()));
        let outcomes = futures_util::future::join_all((0..10).map(race)).await;
        let winners: Vec<_> =
            (0..10).filter(|racer| outcomes[*racer] != Outcome::Conflict).collect();
        assert_eq!(winners.len(), 1, "{key}: {outcomes:?}");
        assert_eq!(it.content(key).await, Some(document(winners[0])));
    }
}

async fn lists_changes(folder: Folder) {
    let it = Subject::new(&folder).await;
    it.put("before", "{}").await;
    let Some(start) = it.store.changes(&it.bucket, None).await.unwrap() else { return };
    it.put("gone", "{}").await;
    it.write(Write::delete("gone", Expect::Anything)).await;
    it.put("after", "{}").await;
    let late = it.store.changes(&it.bucket, Some(&start.mark)).await.unwrap().unwrap();
    assert_eq!(late.batch.iter().map(|entry| entry.key).collect::<Vec<_>>(), ["after"]);
    let none = it.store.changes(&it.bucket, Some(&late.mark)).await.unwrap().unwrap();
    assert_eq!(none.batch.iter().len(), 0);
}

//! What is particular to MongoDB.

mod bson_types;

use docschema_bucket::Bucket;
use docschema_store::{Expect, IfMissing, Outcome, Scan, Write};
use futures_util::TryStreamExt;
use mongodb::Collection;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, Bson, DateTime, Document, Regex, Timestamp, Uuid, doc};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{Subject, fails};
use crate::databases::mongodb::{MongoDb, shared};
use crate::databases::relay::Relay;
use crate::support::Folder;

const HEX: &str = "65a1b2c3d4e5f60718293a4b";
const UUID: &str = "123e4567-e89b-12d3-a456-426614174000";

async fn subject() -> (Subject, Collection<Document>) {
    let it = Subject::new(&shared().await.folder()).await;
    let collection = shared().await.database().await.collection(&it.bucket);
    (it, collection)
}

fn object_id() -> ObjectId {
    HEX.parse().unwrap()
}

fn uuid() -> Binary {
    Binary::from_uuid(Uuid::parse_str(UUID).unwrap())
}

fn decimal(digits: &str) -> Bson {
    Bson::Decimal128(digits.parse().unwrap())
}

/// Writes plain JSON as the REST API does.
async fn put_json(it: &Subject, key: &str, document: Value) {
    let bucket = Bucket::open(it.store.clone(), &it.bucket, IfMissing::Fail).await.unwrap();
    bucket.put(key, document.to_string().into(), Expect::Anything).await.unwrap();
}

/// Byte for byte, so that types and order count.
async fn assert_stored(collection: &Collection<Document>, expected: &Document) {
    let stored = collection.find_one(doc! {"_id": expected.get("_id")}).await.unwrap().unwrap();
    assert!(stored.to_vec().unwrap() == expected.to_vec().unwrap(), "{stored:?}\n{expected:?}");
}

#[tokio::test]
async fn types_appear_as_documented_and_survive_being_written_back() {
    let (it, collection) = subject().await;
    let regex = Regex { pattern: "^a".try_into().unwrap(), options: "i".try_into().unwrap() };
    let values: [(Bson, Value); 13] = [
        (object_id().into(), json!(HEX)),
        (HEX.into(), json!(HEX)),
        (DateTime::from_millis(1500).into(), json!("1970-01-01T00:00:01.500Z")),
        (DateTime::MAX.into(), json!({"$date": {"$numberLong": i64::MAX.to_string()}})),
        (Bson::Int64(1), json!(1)),
        (Bson::Double(1.0), json!(1.0)),
        (decimal("19.90"), "19.90".parse().unwrap()),
        (f64::NAN.into(), json!({"$numberDouble": "NaN"})),
        (uuid().into(), json!(UUID)),
        (Binary { subtype: BinarySubtype::Md5, bytes: vec![255; 2] }.into(), json!("//8=")),
        (Timestamp { time: 1, increment: 2 }.into(), json!({"$timestamp": {"t": 1, "i": 2}})),
        (regex.into(), json!({"$regularExpression": {"pattern": "^a", "options": "i"}})),
        (Bson::MinKey, json!({"$minKey": 1})),
    ];
    let (bson, shown): (Vec<_>, Vec<_>) = values.into_iter().unzip();
    let mut document = doc! {"_id": object_id(), "all": bson, "n": 1};
    collection.insert_one(&document).await.unwrap();
    let mut json: Value = it.text(HEX).await.unwrap().parse().unwrap();
    assert_eq!(json, json!({"_id": HEX, "all": shown, "n": 1}));

    json["n"] = 2.into();
    document.insert("n", 2);
    put_json(&it, HEX, json).await;
    assert_stored(&collection, &document).await;
}

#[tokio::test]
async fn edited_and_moved_values_keep_their_types() {
    let (it, collection) = subject().await;
    let at = DateTime::from_millis;
    let before = doc! {
        "_id": "k", "at": at(0), "long": 1_i64, "double": 1.5, "price": decimal("1.10"),
        "old": object_id(), "times": [at(0)], "free": at(0),
    };
    collection.insert_one(before).await.unwrap();
    let edited = json!({
        "at": "1970-01-01T01:00:01+01:00", "long": 2, "double": 2, "price": 2.5, "new": {"id": HEX},
        "times": ["1970-01-01T00:00:00Z", "1970-01-01T00:00:02Z"], "free": "soon",
    });
    put_json(&it, "k", edited).await;
    put_json(&it, HEX, json!({"at": "1970-01-01T00:00:00Z"})).await;
    assert_stored(&collection, &doc! {"_id": object_id(), "at": "1970-01-01T00:00:00Z"}).await;
    let after = doc! {
        "_id": "k", "at": at(1000), "long": 2_i64, "double": 2.0, "price": decimal("2.5"),
        "new": {"id": object_id()}, "times": [at(0), at(2000)], "free": "soon",
    };
    assert_stored(&collection, &after).await;
}

#[tokio::test]
async fn moved_values_that_look_alike_get_no_type_by_guess() {
    let (it, collection) = subject().await;
    let before = doc! {
        "_id": "k", "price": decimal("1"), "count": 1, "long": 7_i64, "id": object_id(), "text": HEX,
    };
    collection.insert_one(before).await.unwrap();
    put_json(&it, "k", json!({"data": [1, 1, 7, HEX, HEX]})).await;
    assert_stored(&collection, &doc! {"_id": "k", "data": [1, 1, 7_i64, HEX, HEX]}).await;
}

#[tokio::test]
async fn the_items_of_a_list_keep_their_types_when_they_shift() {
    let (it, collection) = subject().await;
    let (first, second) = (doc! {"note": "a"}, doc! {"at": DateTime::from_millis(0), "n": 1_i64});
    collection.insert_one(doc! {"_id": "k", "all": [first, second.clone()]}).await.unwrap();
    let item = |at| json!({"at": at, "n": 1});
    let all =
        ["1970-01-01T00:00:00.000Z", "1970-01-01T00:00:01Z", "1970-01-01T00:00:02Z"].map(item);
    put_json(&it, "k", json!({"all": all})).await;
    let all = [0, 1000, 2000].map(|it| doc! {"at": DateTime::from_millis(it), "n": 1_i64});
    assert_stored(&collection, &doc! {"_id": "k", "all": all.to_vec()}).await;
}

fn any_bson() -> impl Strategy<Value = Bson> {
    let leaf = prop_oneof![
        any::<i32>().prop_map(Bson::from),
        any::<i64>().prop_map(Bson::from),
        (prop::num::f64::ANY).prop_map(Bson::from),
        (any::<i64>(), -40..40).prop_map(|(digits, power)| decimal(&format!("{digits}e{power}"))),
        "[a-f\"\\\\\n\0é😀]{0,5}".prop_map(Bson::from),
        any::<[u8; 12]>().prop_map(|bytes| ObjectId::from_bytes(bytes).into()),
        (any::<i64>(), 0..40)
            .prop_map(|(millis, shift)| DateTime::from_millis(millis >> shift).into()),
        any::<Vec<u8>>().prop_map(|bytes| Binary { subtype: BinarySubtype::Generic, bytes }.into()),
        prop::sample::select(vec![Bson::Null, Bson::MinKey, Bson::Undefined, true.into()]),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        let members = prop::collection::vec(("[$.a_é]{0,3}", inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Bson::Array),
            members.prop_map(|members| Bson::Document(members.into_iter().collect())),
        ]
    })
}

/// 500 of them, with ids that count from `first`.
pub fn any_documents(first: i32) -> Vec<Document> {
    let values = prop::collection::vec(any_bson(), 500).new_tree(&mut TestRunner::deterministic());
    let values = values.unwrap().current().into_iter().zip(first..);
    values.map(|(value, id)| doc! {"_id": id, "value": value}).collect()
}

#[tokio::test]
async fn any_document_written_back_is_unchanged() {
    let ((it, collection), documents) = (subject().await, any_documents(0));
    collection.insert_many(&documents).await.unwrap();
    let batch = it.store.scan(&it.bucket, &Scan::ALL).await.unwrap();
    assert_eq!(batch.iter().len(), documents.len());
    let writes =
        batch.iter().map(|it| Write::of(it.key, it.into(), Expect::Revision(it.revision.into())));
    for (outcome, entry) in it.write_all(writes).await.into_iter().zip(batch.iter()) {
        assert_eq!(
            outcome,
            Outcome::Replaced(entry.revision.into()),
            "{}",
            String::from_utf8_lossy(entry.text)
        );
    }
    let stored: Vec<_> = collection.find(doc! {}).await.unwrap().try_collect().await.unwrap();
    assert_eq!(format!("{stored:?}"), format!("{documents:?}"));
}

#[tokio::test]
async fn ids_of_every_type_are_scanned_split_and_addressed() {
    let (it, collection) = subject().await;
    let (hex, wrapped_uuid) = (format!("id(\"{HEX}\")"), format!("uuid({UUID})"));
    let ids: [(Bson, &str); 11] = [
        (Bson::Null, "id(null)"),
        (1.into(), "id(1)"),
        (2.5.into(), "id(2.5)"),
        ("1".into(), "1"),
        (HEX.into(), &hex),
        ("id(1)".into(), r#"id("id(1)")"#),
        (doc! {"a": 1}.into(), r#"id({"a":1})"#),
        (uuid().into(), &wrapped_uuid),
        (object_id().into(), HEX),
        (true.into(), "id(true)"),
        (DateTime::from_millis(0).into(), "bson(DwAAAAkAAAAAAAAAAAAA)"),
    ];
    collection.insert_many(ids.iter().map(|(id, key)| doc! {"_id": id, "key": key})).await.unwrap();
    let keys = ids.each_ref().map(|(_, key)| *key);
    assert_eq!(it.keys(Scan { limit: 1, ..Scan::ALL }).await, keys);
    assert_eq!(it.ranges(4).await.concat(), keys);
    for (id, key) in &ids {
        assert_eq!(it.content(key).await, Some(json!({"key": key})));
        it.put(key, "{}").await;
        assert_stored(&collection, &doc! {"_id": id}).await;
    }
    assert!(it.text(UUID).await.is_some());
    for key in ["id([1])", r#"id({"$gt":0})"#] {
        assert_eq!(it.text(key).await, None);
        it.refusal(key, "{}").await;
    }
}

#[tokio::test]
async fn a_new_document_keeps_the_id_it_shows() {
    let (it, collection) = subject().await;
    it.put("42", r#"{"n":1,"_id":42}"#).await;
    assert_stored(&collection, &doc! {"_id": 42, "n": 1}).await;
    assert_eq!(it.write(Write::put("42", "{}", Expect::Absent)).await, Outcome::Conflict);
    it.put(HEX, json!({"_id": HEX})).await;
    assert_stored(&collection, &doc! {"_id": object_id()}).await;
    assert!(it.refusal("k", r#"{"_id":"other"}"#).await.contains("is not its key"));
}

#[tokio::test]
async fn documents_it_cannot_hold_are_refused_one_by_one() {
    let (it, _) = subject().await;
    let index = doc! {"key": {"email": 1}, "name": "email", "unique": true};
    let command = doc! {"createIndexes": &it.bucket, "indexes": [index]};
    shared().await.database().await.run_command(command).await.unwrap();
    it.put("a", r#"{"email":"e"}"#).await;
    assert!(it.refusal("b", r#"{"email":"e"}"#).await.contains("duplicate key"));
    assert!(it.refusal("c", r#"{"a\u0000":1}"#).await.contains("NUL"));
    assert!(it.refusal("d", json!({"a": "x".repeat(16 << 20)})).await.contains("the limit is"));
}

#[tokio::test]
async fn a_rival_write_that_the_collection_finds_equal_is_a_conflict() {
    let (server, bucket) = (shared().await, shared().await.folder().bucket().to_owned());
    let database = server.database().await;
    let case_blind = doc! {"create": &bucket, "collation": {"locale": "en", "strength": 1}};
    database.run_command(case_blind).await.unwrap();
    let (relay, collection) = (Relay::to(server.port), database.collection::<Document>(&bucket));
    let it = Subject::new(&Folder::on(MongoDb::url(relay.port), bucket)).await;
    let rivals =
        [doc! {"name": "Smith"}, doc! {"all": [{"name": "smíth"}]}, doc! {"n": decimal("1")}];
    for (rival, deletes) in rivals.iter().flat_map(|rival| [(rival, false), (rival, true)]) {
        let mut document = doc! {"_id": "k", "name": "smith", "all": [{"name": "smith"}], "n": 1};
        collection.replace_one(doc! {"_id": "k"}, &document).upsert(true).await.unwrap();
        let expect = Expect::Revision(it.revision("k").await.unwrap());
        let ours = Write { text: (!deletes).then(|| "{}".into()), ..Write::delete("k", expect) };
        // The rival comes after the write has read the document.
        let held = relay.hold("writeConcern", 0);
        let change = async {
            let release = held.await.unwrap();
            collection.update_one(doc! {"_id": "k"}, doc! {"$set": rival}).await.unwrap();
            drop(release);
        };
        assert_eq!(tokio::join!(it.write(ours), change).0, Outcome::Conflict, "{rival}");
        document.extend(rival.clone());
        assert_stored(&collection, &document).await;
    }
    assert!(it.refusal("K", "{}").await.contains("collation"));
}

#[tokio::test]
async fn views_and_time_series_say_why_they_are_not_buckets() {
    let (it, _) = subject().await;
    it.put("k", "{}").await;
    let kinds = [
        (doc! {"viewOn": &it.bucket, "pipeline": []}, "it is a view"),
        (doc! {"timeseries": {"timeField": "at"}}, "it is a time series collection"),
    ];
    for (options, cause) in kinds {
        let folder = shared().await.folder();
        let mut create = doc! {"create": folder.bucket()};
        create.extend(options);
        shared().await.database().await.run_command(create).await.unwrap();
        fails(&folder, "audit", cause);
        assert!(folder.pipe("{}", "import -").error.contains(cause));
    }
}

#[tokio::test]
async fn a_replica_set_lists_changes() {
    let (it, _) = subject().await;
    assert!(it.store.changes(&it.bucket, None).await.unwrap().is_some());
}

#[tokio::test]
async fn a_lone_server_takes_its_password_from_the_environment() {
    let server = MongoDb::standalone(&["--auth"]).await;
    let roles = ["readWriteAnyDatabase"];
    server
        .admin(doc! {"createUser": "me", "pwd": "p@ss:w/rd", "roles": roles.to_vec()})
        .await
        .unwrap();
    let url = MongoDb::url(server.port).replace("://", "://me@") + "&authSource=admin";
    let folder = Folder::on(url, "people".into());
    let run = |line, password| folder.command(line).env("DOCSCHEMA_PASSWORD", password).output();

    folder.file("a.json", "{}");
    assert!(run("publish a a.json", "p@ss:w/rd").unwrap().status.success());
    // This publish scans, and finds that a lone server has no change stream.
    folder.file("a.json", r#"{"properties": {"n": {"type": "string"}}}"#);
    assert!(run("publish a a.json", "p@ss:w/rd").unwrap().status.success());
    let error = String::from_utf8(run("show a", "mistaken").unwrap().stderr).unwrap();
    assert!(error.contains("Authentication failed") && !error.contains("mistaken"), "{error}");
}

#[tokio::test]
async fn an_import_of_extended_json_keeps_the_types() {
    let folder = shared().await.folder();
    let collection = shared().await.database().await.collection(folder.bucket());
    let all: Vec<Bson> = vec![
        HEX.into(),
        object_id().into(),
        DateTime::from_millis(1500).into(),
        Bson::Int64(1),
        Bson::Double(1.0),
        decimal("19.90"),
        uuid().into(),
    ];
    let documents = [doc! {"_id": object_id(), "all": all}, doc! {"_id": "f".repeat(24)}];
    let written = json!({"_id": {"$oid": HEX}, "all": [
        HEX, {"$oid": HEX}, {"$date": {"$numberLong": "1500"}}, {"$numberLong": "1"}, {"$numberDouble": "1.0"},
        {"$numberDecimal": "19.90"}, {"$binary": {"base64": "Ej5FZ+ibEtOkVkJmFBdAAA==", "subType": "04"}},
    ]});
    let lines = format!("{written}\n{}", json!({"_id": "f".repeat(24)}));
    assert_eq!(folder.pipe(&lines, "import -").error, "");
    for document in &documents {
        assert_stored(&collection, document).await;
    }
}

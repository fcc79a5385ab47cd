//! On MongoDB, values keep their BSON types wherever an encoding or a migration puts them.

use docschema_core::compact::EncodingKind;
use mongodb::Collection;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, Bson, DateTime, Document, RawDocumentBuf, Timestamp, Uuid, bson, doc};
use serde_json::json;

use super::{add_steps, compact};
use crate::databases;
use crate::support::{Fixture, object};

async fn fixture() -> (Fixture, Collection<Document>) {
    let server = databases::mongodb::shared().await;
    let fixture = Fixture::on(server.folder()).await;
    let collection = server.database().await.collection(fixture.folder.bucket());
    (fixture, collection)
}

/// Read raw, as the driver would take a member called `$date` for a date.
async fn stored(collection: &Collection<Document>) -> Document {
    let raw = collection.clone_with_type::<RawDocumentBuf>();
    raw.find_one(doc! {"_id": "k"}).await.unwrap().unwrap().try_into().unwrap()
}

/// Neighbours look alike in JSON.
fn values() -> Vec<Bson> {
    let (id, decimal) = (ObjectId::from_bytes([7; 12]), Bson::Decimal128("1".parse().unwrap()));
    let bytes = Binary { subtype: BinarySubtype::Generic, bytes: vec![255; 2] };
    let all = bson!([
        1, 1_i64, 1.0, decimal, id, id.to_hex(), DateTime::from_millis(0),
        "1970-01-01T00:00:00.000Z", bytes, "//8=", Uuid::from_bytes([7; 16]), f64::INFINITY,
        Bson::Timestamp(Timestamp { time: 1, increment: 2 }), Bson::MinKey, DateTime::MAX,
        i64::MAX, {"$date": "soon"}, [{"$ref": "people", "$id": id}, 2_i64],
    ]);
    all.as_array().unwrap().clone()
}

fn names() -> Vec<String> {
    (0..values().len()).map(|number| format!("f{number}")).collect()
}

#[tokio::test]
async fn every_encoding_keeps_them_and_bytes_says_why_it_was_not_used() {
    let (fixture, collection) = fixture().await;
    let fields = names().into_iter().rev().map(|name| (name, json!({})));
    fixture.publish("a", object(fields.collect())).await;
    let mut typed = doc! {"_id": "k", "docSchema": "a", "docSchemaVersion": "1.0.0"};
    typed.extend(names().into_iter().zip(values()));
    collection.insert_one(&typed).await.unwrap();
    let ran = fixture.folder.run("compact a --as bytes");
    assert!(ran.out.contains("the positional form instead for 1 of them"), "{}", ran.out);
    assert_eq!(
        compact(&fixture.bucket, "a", EncodingKind::Bytes).await.unwrap().documents.unchanged,
        1
    );
    for encoding in [EncodingKind::ShortNames, EncodingKind::Plain] {
        assert_eq!(compact(&fixture.bucket, "a", encoding).await.unwrap().documents.changed, 1);
    }
    assert_eq!(stored(&collection).await, typed);

    // A write can be what changes the encoding.
    collection.delete_one(doc! {"_id": "k"}).await.unwrap();
    compact(&fixture.bucket, "a", EncodingKind::Positional).await.unwrap();
    collection.insert_one(&typed).await.unwrap();
    let server = fixture.folder.serve("");
    for _ in 0..2 {
        assert_eq!(server.send("PUT docs/k", server.get("docs/k").text).status, 200);
    }
    assert_eq!(
        compact(&fixture.bucket, "a", EncodingKind::Plain).await.unwrap().documents.changed,
        1
    );
    assert_eq!(stored(&collection).await, typed);
}

#[tokio::test]
async fn they_follow_reordered_slots() {
    for mut values in [values(), vec![1.into(), 2.5.into()]] {
        let (fixture, collection) = fixture().await;
        let mut fields = names()[..values.len()].to_vec();
        collection
            .insert_one(doc! {"_id": "k", "datatype": "a/v1", "data": &values})
            .await
            .unwrap();
        fixture.plant("datatype/a/v1", json!({"fields": fields})).await;
        fields.reverse();
        values.reverse();
        fixture.plant("datatype/a/v2", json!({"fields": fields})).await;
        assert_eq!(fixture.folder.run("migrate a --apply").status, 0);
        assert_eq!(stored(&collection).await.get_array("data").unwrap(), &values);
    }
}

#[tokio::test]
async fn they_follow_steps_and_come_back_with_an_undo() {
    let (fixture, collection) = fixture().await;
    fixture.plant("datatype/a/v1", json!({"fields": ["gone", "text", "id"]})).await;
    fixture.plant("datatype/a/v2", json!({"fields": ["id", "ids", "copy"]})).await;
    let id = ObjectId::new();
    let before = doc! {"_id": "k", "datatype": "a/v1", "data": [values(), id.to_hex(), id]};
    collection.insert_one(&before).await.unwrap();
    let steps = json!([
        {"op": "remove", "path": "/gone"},
        {"op": "compute", "path": "/copy", "expression": "id"},
        {"op": "rename", "path": "/id", "to": "ids"},
        {"op": "convert", "path": "/ids", "to": "array"},
        {"op": "rename", "path": "/text", "to": "id"},
    ]);
    add_steps(&fixture.folder, "a", steps);
    assert_eq!(fixture.folder.run("migrate a --apply").status, 0);
    assert_eq!(stored(&collection).await.get("data"), Some(&bson!([id.to_hex(), [id], id])));
    assert_eq!(fixture.folder.run("migrate a --undo --apply").status, 0);
    assert_eq!(stored(&collection).await, before);
}

#[tokio::test]
async fn an_import_of_extended_json_gives_them_to_compact_documents() {
    let (fixture, collection) = fixture().await;
    fixture.publish("a", object(json!({"text": {}, "id": {}}))).await;
    compact(&fixture.bucket, "a", EncodingKind::Bytes).await.unwrap();
    let id = ObjectId::new();
    let line = json!({"_id": "k", "id": {"$oid": id.to_hex()}, "text": id.to_hex()}).to_string();
    assert_eq!(fixture.folder.pipe(&line, "import - --schema a --extended-json").status, 0);
    let data = bson!([id.to_hex(), id, "a", "1.0.0"]);
    assert_eq!(stored(&collection).await.get("data"), Some(&data));
}

#[tokio::test]
async fn they_come_back_with_the_rollback_of_an_edited_document() {
    let (fixture, collection) = fixture().await;
    fixture.publish("a", object(json!({"gone": {}, "at": {}, "note": {}}))).await;
    let mut before = doc! {
        "_id": "k", "gone": ObjectId::new(), "at": DateTime::from_millis(0), "docSchema": "a",
    };
    collection.insert_one(&before).await.unwrap();
    fixture.attempt("a", object(json!({"when": {}, "note": {}})), true).await.unwrap();
    let steps =
        json!([{"op": "remove", "path": "/gone"}, {"op": "rename", "path": "/at", "to": "when"}]);
    let migration = json!({"schema": "a", "from": "1.0.0", "to": "2.0.0", "steps": steps});
    assert_eq!(fixture.folder.pipe(&migration.to_string(), "migrations add -").status, 0);
    assert_eq!(fixture.folder.run("migrate a --apply").status, 0);
    let edit = doc! {"$set": {"when": DateTime::from_millis(7), "note": 1_i64}};
    collection.update_one(doc! {"_id": "k"}, edit).await.unwrap();
    assert_eq!(fixture.folder.run("migrate a --undo --apply").status, 0);
    before.extend(doc! {"at": DateTime::from_millis(7), "note": 1_i64});
    assert_eq!(stored(&collection).await, before);
}

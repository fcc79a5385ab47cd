//! What the tools of MongoDB and CouchDB write.

use futures_util::TryStreamExt;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, Bson, DateTime, Document, Regex, Timestamp, Uuid, doc};
use serde_json::json;

use super::counts;
use crate::databases::{couchdb, mongodb::shared};
use crate::support::{Folder, object};

const HEX: &str = "65a1b2c3d4e5f60718293a4b";
const UUID: &str = "123e4567-e89b-12d3-a456-426614174000";

fn object_id() -> ObjectId {
    HEX.parse().unwrap()
}

fn uuid() -> Binary {
    Binary::from_uuid(Uuid::parse_str(UUID).unwrap())
}

fn day() -> DateTime {
    DateTime::from_millis(86_400_000)
}

async fn planted(documents: &[Document]) -> Folder {
    let folder = shared().await.folder();
    let database = shared().await.database().await;
    database.collection::<Document>(folder.bucket()).insert_many(documents).await.unwrap();
    folder
}

/// As text that shows types and order.
async fn assert_holds(folder: &Folder, expected: &[Document]) {
    let collection = shared().await.database().await.collection::<Document>(folder.bucket());
    let mut stored: Vec<_> = collection.find(doc! {}).await.unwrap().try_collect().await.unwrap();
    stored.retain(|it| !it.get_str("_id").is_ok_and(docschema_core::set::keys::is_reserved));
    let shown = |all: &[Document]| {
        let mut lines: Vec<_> = all.iter().map(|it| format!("{it:?}")).collect();
        lines.sort();
        lines
    };
    assert_eq!(shown(&stored), shown(expected));
}

#[tokio::test]
async fn every_type_of_id_is_kept() {
    let ids: [(Bson, _); 11] = [
        ("u1".into(), json!("u1")),
        (HEX.into(), json!(HEX)),
        (object_id().into(), json!({"$oid": HEX})),
        (
            uuid().into(),
            json!({"$binary": {"base64": "Ej5FZ+ibEtOkVkJmFBdAAA==", "subType": "04"}}),
        ),
        (UUID.into(), json!(UUID)),
        (day().into(), json!({"$date": "1970-01-02T00:00:00Z"})),
        (Bson::Int64(5), json!({"$numberLong": "5"})),
        ("5".into(), json!("5")),
        (2.5.into(), json!(2.5)),
        (doc! {"a": 1, "b": "x"}.into(), json!({"a": 1, "b": "x"})),
        (
            doc! {"user": object_id(), "n": 1_i64}.into(),
            json!({"user": {"$oid": HEX}, "n": {"$numberLong": "1"}}),
        ),
    ];
    let (folder, embedded) = (shared().await.folder(), Folder::new());
    for (mode, n) in [("insert", 1), ("upsert", 2), ("replace", 3)] {
        let lines: String =
            ids.iter().map(|(_, id)| format!("{}\n", json!({"_id": id, "n": n}))).collect();
        let ran = folder.pipe(&lines, &format!("import - --mode {mode} --batch-size 1"));
        assert_eq!(ran.error, "", "{mode}");
        assert_holds(&folder, &ids.each_ref().map(|(id, _)| doc! {"_id": id, "n": n})).await;
    }
    let compound = format!("{}\n{}", json!({"_id": ids[9].1}), json!({"_id": ids[10].1}));
    for mode in ["insert", "replace"] {
        let ran = embedded.pipe(&compound, &format!("import - --json --mode {mode}"));
        assert_eq!(counts(&ran.json()), json!([2, 0, 0]));
    }
}

#[tokio::test]
async fn dates_are_read_beside_string_ids() {
    let dated = r#"{"_id":"b","at":{"$date":"1970-01-02T00:00:00Z"},"price":1.10}"#;
    let (folder, embedded) = (shared().await.folder(), Folder::new());
    let text = format!("{}\n{dated}", json!({"_id": "a", "notes": "n".repeat(1 << 20)}));
    assert_eq!(embedded.pipe(&text, "import -").error, "");
    let plain = r#"{"_id":"b","at":"1970-01-02T00:00:00.000Z","price":1.10}"#;
    assert_eq!(embedded.run("export --where _id=b").out.trim_end(), plain);
    assert_eq!(embedded.pipe(&text, "infer").json()["properties"]["at"]["format"], "date-time");
    embedded.pipe(dated, "import - --plain-json --mode replace");
    assert_eq!(embedded.run("export --where _id=b").out.trim_end(), dated);

    let bare = dated.replace(r#""_id":"b","#, "");
    let type_of_date = |line| embedded.pipe(&bare, line).json()["properties"]["at"]["type"].take();
    assert_eq!(["infer", "infer --extended-json"].map(type_of_date), ["object", "string"]);
    assert_eq!(folder.pipe(dated, "import -").error, "");
    assert_holds(&folder, &[doc! {"_id": "b", "at": day(), "price": 1.1}]).await;
}

#[tokio::test]
async fn the_spellings_of_an_old_mongoexport_are_read() {
    let folder = shared().await.folder();
    let bytes = json!({"$binary": "Ej5FZ+ibEtOkVkJmFBdAAA==", "$type": "04"});
    let all = json!([{"$date": 86_400_000}, {"$date": "1970-01-02T01:00:00.000+0100"}, bytes]);
    assert_eq!(folder.pipe(&json!({"_id": "k", "all": all}).to_string(), "import -").error, "");
    assert_holds(&folder, &[doc! {"_id": "k", "all": [day(), day(), uuid()]}]).await;
}

fn every_type() -> Vec<Document> {
    let regex = Regex { pattern: "^a".try_into().unwrap(), options: "i".try_into().unwrap() };
    let all: Vec<Bson> = vec![
        HEX.into(),
        object_id().into(),
        day().into(),
        DateTime::from_millis(-1).into(),
        DateTime::MAX.into(),
        1.into(),
        Bson::Int64(1),
        Bson::Int64(i64::MAX),
        Bson::Double(1.0),
        Bson::Double(-0.0),
        Bson::Double(1e300),
        f64::NAN.into(),
        f64::NEG_INFINITY.into(),
        Bson::Decimal128("19.90".parse().unwrap()),
        Bson::Decimal128("1E+3".parse().unwrap()),
        uuid().into(),
        Binary { subtype: BinarySubtype::Md5, bytes: vec![255; 2] }.into(),
        Timestamp { time: 1, increment: 2 }.into(),
        regex.into(),
        Bson::JavaScriptCode("1".into()),
        Bson::MinKey,
        Bson::Null,
        doc! {"$ref": "users", "$id": object_id()}.into(),
    ];
    let ids: [Bson; 6] =
        [object_id().into(), HEX.into(), Bson::Int64(7), "7".into(), uuid().into(), day().into()];
    let document = |id| doc! {"_id": id, "kind": "a", "at": day(), "all": all.clone()};
    ids.into_iter().map(document).chain([doc! {"_id": "f".repeat(24)}]).collect()
}

#[tokio::test]
async fn an_export_imports_again_with_every_type() {
    let documents = every_type();
    let source = planted(&documents).await;
    for options in ["", " --raw", " --revisions", " --upgrade"] {
        let (exported, target) = (source.run(&format!("export{options}")), shared().await.folder());
        assert!(
            exported.out.contains(r#""at":{"$date":"1970-01-02T00:00:00.000Z"}"#),
            "{}",
            exported.error
        );
        assert_eq!(target.pipe(&exported.out, "import -").error, "", "{options}");
        assert_holds(&target, &documents).await;
        assert_eq!(source.pipe(&exported.out, "import - --mode replace").error, "", "{options}");
        assert_holds(&source, &documents).await;
    }
    let first = |line| source.run(line).out.lines().next().unwrap().to_owned();
    assert_eq!(first("export --fields at"), r#"{"at":"1970-01-02T00:00:00.000Z"}"#);
    assert_eq!(
        first("export --fields at --extended-json"),
        r#"{"at":{"$date":"1970-01-02T00:00:00.000Z"}}"#
    );
}

#[tokio::test]
async fn string_ids_stay_strings_in_an_export_without_a_typed_value() {
    let documents = [HEX, UUID, "7", "id(7)"].map(|id| doc! {"_id": id, "n": 1});
    let (exported, target) = (planted(&documents).await.run("export").out, shared().await.folder());
    for mode in ["insert", "upsert", "replace"] {
        assert_eq!(target.pipe(&exported, &format!("import - --mode {mode}")).error, "", "{mode}");
        assert_holds(&target, &documents).await;
    }

    let line = json!({"_id": HEX, "n": 2}).to_string();
    let both = planted(&[doc! {"_id": object_id()}, doc! {"_id": HEX}]).await;
    assert_eq!(both.pipe(&line, "import - --mode upsert").error, "");
    assert_holds(&both, &[doc! {"_id": object_id()}, doc! {"_id": HEX, "n": 2}]).await;
    let fresh = shared().await.folder();
    assert_eq!(fresh.pipe(&line, "import - --plain-json").error, "");
    assert_holds(&fresh, &[doc! {"_id": object_id(), "n": 2}]).await;
}

#[tokio::test]
async fn an_edited_table_replaces_documents_whose_ids_are_numbers() {
    let documents = |note| [Bson::Int32(7), "8".into()].map(|id| doc! {"_id": id, "note": note});
    let folder = planted(&documents("old")).await;
    let table = folder.run("export --csv").out.replace("old", "new");
    assert_eq!(folder.pipe(&table, "import - --csv --mode replace").error, "");
    assert_holds(&folder, &documents("new")).await;
}

#[tokio::test]
async fn plain_files_leave_the_stored_types_alone() {
    let documents =
        [doc! {"_id": object_id(), "at": day(), "score": f64::NAN, "user": object_id()}];
    let folder = planted(&documents).await;
    let plain = folder.run("export --plain-json").out;
    assert_eq!(folder.pipe(&plain, "import - --mode upsert").error, "");
    assert_holds(&folder, &documents).await;

    let table = format!("_id,at,user\nObjectId({HEX}),1970-01-02T00:00:00Z,ObjectId({HEX})");
    assert_eq!(folder.pipe(&table, "import - --csv --mode replace").error, "");
    assert_holds(&folder, &[doc! {"_id": object_id(), "at": day(), "user": object_id()}]).await;
    let fresh = shared().await.folder();
    assert_eq!(fresh.pipe(&table, "import - --csv").error, "");
    let expected = doc! {"_id": object_id(), "at": "1970-01-02T00:00:00Z", "user": object_id()};
    assert_holds(&fresh, &[expected]).await;
}

#[tokio::test]
async fn compact_documents_are_exported_and_imported_with_their_types() {
    let schema = object(json!({"text": {}, "user": {}, "at": {}})).to_string();
    let documents = [doc! {
        "_id": object_id(), "text": HEX, "user": object_id(), "at": day(),
        "docSchema": "a", "docSchemaVersion": "1.0.0",
    }];
    let source = planted(&documents).await;
    source.pipe(&schema, "publish a -");
    assert_eq!(source.run("compact a --as positional").status, 0);
    for line in ["export", "export --raw --with-forms"] {
        let target = shared().await.folder();
        target.pipe(&schema, "publish a -");
        assert_eq!(target.run("compact a --as short-names").status, 0);
        assert_eq!(target.pipe(&source.run(line).out, "import -").error, "", "{line}");
        assert_eq!(target.run("compact a --as plain").status, 0);
        assert_holds(&target, &documents).await;
    }
}

#[tokio::test]
async fn a_dump_of_couchdb_is_read_as_its_data() {
    let (server, source) = (couchdb::shared().await, couchdb::shared().await.folder());
    let schema = json!({"required": ["n"]}).to_string();
    source.pipe(&schema, "publish a -");
    source.pipe(r#"[{"_id":"a","n":1},{"_id":"b","n":2}]"#, "import -");
    let bucket = source.bucket();
    server.ask(&format!("PUT /{bucket}/_design/app"), json!({}));
    let (folder, keys) = (Folder::new(), json!({"keys": ["a", "b", "absent"]}));
    folder.file("schema.json", schema);
    for dump in [
        server.ask(&format!("POST /{bucket}/_all_docs?include_docs=true"), json!({})),
        server.ask(&format!("POST /{bucket}/_all_docs?include_docs=true"), keys),
        server.ask(&format!("POST /{bucket}/_find"), json!({"selector": {}})),
    ] {
        let dump = dump.1;
        folder.file("dump.json", &dump);
        let ran = folder.run("import dump.json --mode upsert --json");
        assert_eq!(counts(&ran.json()), json!([2, 0, 0]), "{dump}");
        assert_eq!(folder.run("validate schema.json dump.json").out, "2 valid, 0 invalid\n");
        assert_eq!(folder.run("infer dump.json").json()["properties"]["n"]["type"], "integer");
    }
    let keys_only = server.ask(&format!("POST /{bucket}/_all_docs"), json!({})).1.to_string();
    assert!(folder.pipe(&keys_only, "import -").error.contains("include_docs=true"));
}

#[test]
fn only_a_whole_file_of_couchdbs_shape_is_an_envelope() {
    let large = json!({"notes": "n".repeat(6 << 20)});
    for (text, expected) in [
        (json!({"docs": [{}, {}], "new_edits": false}).to_string(), 2),
        (format!("{:#}", json!({"docs": [{}, {}, {}]})), 3),
        (json!({"docs": [large, large, large], "bookmark": "b"}).to_string(), 3),
        (json!({"docs": [{}, {}], "title": "Manual"}).to_string(), 1),
        (json!({"docs": ["a", "b"]}).to_string(), 1),
        (json!({"rows": [{"a": 1}, {"a": 2}]}).to_string(), 1),
        (format!("{0}\n{0}", json!({"docs": [{}, {}, {}]})), 2),
    ] {
        assert_eq!(
            Folder::new().pipe(&text, "import - --json").json()["imported"],
            expected,
            "{text:.80}"
        );
    }
    let cut_short = Folder::new().pipe(r#"{"docs": [{}, {}]"#, "import -");
    assert!(cut_short.status == 2 && cut_short.error.contains("the end of the object"));
}

#[test]
fn the_text_of_mongodbs_shell_is_named() {
    let folder = Folder::new();
    folder.file("any.json", "{}");
    for text in [
        format!("{{ \"_id\" : ObjectId(\"{HEX}\") }}"),
        format!("[\n  {{\n    _id: ObjectId('{HEX}')\n  }}\n]"),
        "{}\n{\"at\": ISODate(\"2030-01-02\")}".to_owned(),
    ] {
        for line in ["import -", "infer", "validate any.json"] {
            let ran = folder.pipe(&text, line);
            assert!(
                ran.status != 0 && (ran.out + &ran.error).contains("MongoDB's shell"),
                "{line}: {text}"
            );
        }
    }
}

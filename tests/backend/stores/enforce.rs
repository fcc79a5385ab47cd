//! The validators inside CouchDB and MongoDB.

mod agreement;

use docschema_api::Database;
use docschema_core::compact::Encodings;
use docschema_core::json::Document;
use docschema_core::set::{Catalog, Finding, History, Settings};
use docschema_store::validator::Generated;
use docschema_store::{Expect, Outcome, Write};
use futures_util::StreamExt;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::{Bson, DateTime, Regex, Timestamp, doc};
use serde_json::{Value, json};

use super::{Subject, fails, succeeds};
use crate::databases::{couchdb, mongodb as mongo};
use crate::support::{Folder, tagged};

async fn both() -> [Folder; 2] {
    [couchdb::shared().await.folder(), mongo::shared().await.folder()]
}

fn publish(folder: &Folder, line: &str, schema: Value) {
    folder.file("schema.json", schema);
    let ran = folder.run(&format!("publish {line} schema.json"));
    assert_eq!((ran.status, ran.error), (0, String::new()), "{}", ran.out);
}

impl Subject {
    /// As another program would write it.
    async fn takes(&self, document: Value) -> bool {
        !matches!(self.put("k", document).await, Outcome::Refused(_))
    }
}

#[tokio::test]
async fn a_validator_is_shown_installed_kept_in_step_and_removed() {
    for folder in both().await {
        let it = Subject::new(&folder).await;
        let person = |age| {
            let email = json!({"type": "string", "format": "email"});
            json!({"properties": {"age": {"type": age}, "email": email}, "additionalProperties": false})
        };
        let aged =
            |version, age: Value| tagged("person", version, json!({"age": age, "docType": "t"}));
        publish(&folder, "person", person("integer"));
        let shown = folder.run("enforce");
        assert!(shown.json().is_object() && shown.error.contains("is not installed"));
        assert!(
            shown.error.contains("person 1.0.0 at /properties/email/format"),
            "{}",
            shown.error
        );
        assert!(it.takes(aged("1.0.0", json!("old"))).await);

        assert_eq!(folder.run("enforce --install --json").json()["state"], "installed");
        assert!(it.takes(aged("1.0.0", json!(1.0))).await);
        assert!(it.refusal("k", aged("1.0.0", json!(1.5))).await.contains("age"));
        assert!(!it.takes(tagged("person", "1.0.0", json!({"other": 1}))).await);
        assert!(!it.takes(tagged("person", "1.0.0", json!({"email": "none"}))).await);
        assert!(it.takes(json!({"docType": "worker", "age": 1})).await);
        assert_eq!(it.write(Write::delete("k", Expect::Present)).await, Outcome::Deleted);

        publish(&folder, "--major person", person("string"));
        assert_eq!(folder.run("settings --kind worker=person").error, "");
        assert!(
            it.takes(aged("1.0.0", json!(1))).await && it.takes(aged("2.0.0", json!("1"))).await
        );
        assert!(!it.takes(aged("2.0.0", json!(1))).await);
        assert!(!it.takes(json!({"docType": "worker", "age": true})).await);
        assert!(it.takes(json!({"docType": ["worker"], "age": 1})).await);

        // Another program publishes. Its documents are valid, so they must pass.
        let mut set = it.content("docSchemas").await.unwrap();
        set["other"] = json!({"title": "other | 1.0.0"});
        it.put("docSchemas", set).await;
        assert!(it.takes(tagged("other", "1.0.0", json!({}))).await);
        let server = folder.serve("");
        assert_eq!(server.get("enforcement").body["state"], "outdated");
        assert_eq!(server.send("PUT enforcement", "").body["state"], "installed");
        assert_eq!(server.send("PUT docs/k", json!({"_id": "other"})).status, 422);
        assert_eq!(server.send("DELETE enforcement", "").body["state"], "absent");
        publish(&folder, "--major person", person("null"));
        assert!(it.takes(aged("2.0.0", json!(1))).await);
    }
}

#[tokio::test]
async fn a_document_that_names_no_version_may_match_any_major_that_is_not_retired() {
    for folder in both().await {
        let it = Subject::new(&folder).await;
        publish(&folder, "a", json!({"required": ["one"]}));
        succeeds(&folder, "enforce --install");
        publish(&folder, "--major a", json!({"required": ["two"]}));
        publish(&folder, "--major a", json!({"required": ["three"]}));
        // For each number of retired majors: what passes with no version, 1.0.0 and 2.0.0.
        for (retired, passing) in [
            ["one two three", "one", "two"],
            ["two three", "two three", "two"],
            ["three", "three", "three"],
        ]
        .into_iter()
        .enumerate()
        {
            it.put("docschema:settings", json!({"retired": {"a": retired}})).await;
            succeeds(&folder, "enforce --install");
            for (version, passing) in [None, Some("1.0.0"), Some("2.0.0")].into_iter().zip(passing)
            {
                for field in ["one", "two", "three", "other"] {
                    let mut document = json!({"docSchema": "a", field: 1});
                    version.inspect(|version| document["docSchemaVersion"] = (*version).into());
                    assert_eq!(
                        it.takes(document).await,
                        passing.contains(field),
                        "{retired} {version:?} {field}"
                    );
                }
            }
        }
    }
}

#[tokio::test]
async fn our_own_documents_pass_even_when_they_look_like_a_kind() {
    for folder in both().await {
        let it = Subject::new(&folder).await;
        publish(&folder, "a", json!({"required": ["x"]}));
        // A publication's note has the schema's name in `name`.
        folder.run("settings --kind-field name --kind a=a");
        assert_eq!(folder.run("enforce --install").status, 0);
        publish(&folder, "--major a", json!({"required": ["y"]}));
        assert!(!it.takes(json!({"name": "a"})).await);

        assert!(matches!(
            it.put("datatype/a/v1", r#"{"name":"a","fields":[]}"#).await,
            Outcome::Created(_)
        ));

        folder.run("settings --kind-field the.kind");
        assert!(!it.takes(json!({"the.kind": "a"})).await);
        assert!(it.takes(json!({"the": {"kind": "a"}})).await);
    }
}

#[tokio::test]
async fn only_the_compact_forms_that_a_bucket_uses_pass_unchecked() {
    for folder in both().await {
        let it = Subject::new(&folder).await;
        publish(&folder, "a", json!({"properties": {"x": {}}, "required": ["x"]}));
        succeeds(&folder, "settings --kind 7=a --kind-field t");
        succeeds(&folder, "enforce --install");
        let short = json!({"t": 7, "~": 1});
        let positional = json!({"t": 7, "datatype": "a/v1", "data": [1]});
        let never = [
            json!({"t": "7"}),
            json!({"t": 7, "~": "mine"}),
            json!({"docSchema": "a", "~": 1}),
            json!({"t": 7, "datatype": "text", "data": []}),
            json!({"t": 7, "datatype": "a/v1", "data": 1}),
        ];
        for (form, passing) in [
            ("plain", [false, false]),
            ("short-names", [true, false]),
            ("positional", [true, true]),
        ] {
            succeeds(&folder, &format!("compact a --as {form}"));
            assert_eq!(folder.run("enforce --json").json()["state"], "installed");
            assert_eq!(
                [it.takes(short.clone()).await, it.takes(positional.clone()).await],
                passing
            );
            for document in &never {
                assert!(!it.takes(document.clone()).await, "{form}: {document}");
            }
            it.write(Write::delete("k", Expect::Anything)).await;
        }
    }
}

#[tokio::test]
async fn mongodb_names_the_cause_first_and_can_only_warn() {
    let folder = mongo::shared().await.folder();
    let (database, it) = (mongo::shared().await.database().await, Subject::new(&folder).await);
    let person = |age| json!({"properties": {"age": {"type": age}}, "required": ["age"]});
    publish(&folder, "person", person("string"));
    succeeds(&folder, "enforce --install");
    let invalid = tagged("person", "1.0.0", json!({"age": true}));
    let insert = doc! {"insert": &it.bucket, "documents": [{"docSchema": "person", "age": true}]};
    let reply = database.run_command(insert).await.unwrap();
    let explained =
        format!("{:#}", serde_json::to_value(&reply).unwrap()["writeErrors"][0]["errInfo"]);
    assert!(explained.contains("age") && !explained.contains("docSchema"), "{explained}");
    assert!(it.refusal("k", &invalid).await.contains(r#"validation: /age must have {"bsonType""#));
    assert!(
        it.refusal("k", json!({"docSchema": "person"})).await.contains(r#"the fields ["age"]"#)
    );

    assert!(succeeds(&folder, "enforce --install --warn").contains("failures are only logged"));
    publish(&folder, "--major person", person("null"));
    assert_eq!(folder.run("enforce --json").json()["state"], "installed");
    assert!(it.takes(invalid.clone()).await);
    it.write(Write::delete("k", Expect::Present)).await;
    succeeds(&folder, "enforce --install");
    assert!(!it.takes(invalid.clone()).await);
    let server = folder.serve("");
    assert!(server.send("PUT enforcement?warn=true", "").text.contains("failures are only logged"));
    assert_eq!(server.send("DELETE enforcement", "").body["notes"], json!([]));

    let theirs = doc! {"collMod": &it.bucket, "validator": {"banned": {"$exists": false}}};
    database.run_command(theirs).await.unwrap();
    fails(&folder, "enforce --install --warn", "own validator would stop rejecting");
    let couch = couchdb::shared().await.folder();
    Subject::new(&couch).await;
    fails(&couch, "enforce --install --warn", "only MongoDB");
}

/// Values that schemas see as objects, and some that they do not.
fn odd_values() -> Vec<Bson> {
    vec![
        Timestamp { time: 1, increment: 2 }.into(),
        Regex { pattern: "^a".try_into().unwrap(), options: "".try_into().unwrap() }.into(),
        f64::NAN.into(),
        f64::INFINITY.into(),
        f64::NEG_INFINITY.into(),
        Bson::Decimal128("NaN".parse().unwrap()),
        Bson::JavaScriptCode("1".into()),
        Bson::MinKey,
        Bson::MaxKey,
        Bson::Undefined,
        5.into(),
        (-1.5).into(),
        "text".into(),
        doc! {"a": 1}.into(),
    ]
}

#[tokio::test]
async fn mongodb_and_the_audit_agree_on_values_without_a_json_form() {
    let object = json!({"type": "object"});
    let schemas = [
        json!({}),
        object.clone(),
        json!({"type": "number"}),
        json!({"type": "string"}),
        json!({"minimum": 0}),
        json!({"maximum": 0, "type": ["number", "object"]}),
        json!({"type": ["integer", "object"]}),
        json!({"type": "integer"}),
        json!({"required": ["a"]}),
        json!({"type": "object", "required": ["a"]}),
        json!({"properties": {"a": {}}, "additionalProperties": false}),
        json!({"minProperties": 2}),
        json!({"enum": [5, "text"]}),
        json!({"not": object}),
        json!({"not": {"type": "number"}}),
        json!({"oneOf": [object, {"type": "number"}]}),
        json!({"if": object, "then": {"required": ["a"]}, "else": {"minimum": 0}}),
    ];
    let folder = mongo::shared().await.folder();
    let (database, it) = (mongo::shared().await.database().await, Subject::new(&folder).await);
    let fields = schemas.iter().enumerate().map(|(n, schema)| (format!("f{n}"), schema.clone()));
    let mut history = History::default();
    history
        .push(json!({"a": {"properties": fields.collect::<Value>()}}).to_string().as_bytes())
        .unwrap();
    let catalog = Catalog::new(history, Settings::default());
    let collection = database.collection(&it.bucket);
    let mut documents = Vec::new();
    for (n, value) in
        (0..schemas.len()).flat_map(|n| odd_values().into_iter().map(move |it| (n, it)))
    {
        documents.push(
            doc! {"_id": format!("k{}", documents.len()), "docSchema": "a", format!("f{n}"): value},
        );
    }
    collection.insert_many(documents.clone()).await.unwrap();
    let generated = Generated::new(&catalog, &Encodings::default(), Database::MongoDb);
    assert_eq!(generated.unenforced, []);
    it.store.enforcer().unwrap().install(&it.bucket, Some(&generated.validator)).await.unwrap();
    for document in documents {
        let key = document.get_str("_id").unwrap();
        let text = it.text(key).await.unwrap();
        let valid = matches!(
            catalog.examine(&Document::parse(text.as_bytes()).unwrap()),
            Finding::Valid(_)
        );
        let update = collection.update_one(doc! {"_id": key}, doc! {"$set": {"touched": true}});
        assert_eq!(update.await.is_ok(), valid, "{text}");
    }
}

#[tokio::test]
async fn an_application_updates_whatever_was_adopted() {
    let folder = mongo::shared().await.folder();
    let collection = mongo::shared().await.database().await.collection(folder.bucket());
    let bytes = mongodb::bson::Binary { subtype: 0.into(), bytes: vec![1] };
    let values = [odd_values(), vec![DateTime::MAX.into(), bytes.into()]].concat();
    let document = |n: usize| {
        let mut document = doc! {"type": "reading", "mixed": values[n % values.len()].clone()};
        document.insert("level", if n == 0 { f64::NAN } else { n as f64 });
        document.extend(values.iter().enumerate().map(|(n, it)| (format!("f{n}"), it.clone())));
        document
    };
    collection.insert_many((0..200).map(document)).await.unwrap();
    succeeds(&folder, "adopt");
    succeeds(&folder, "enforce --install");
    assert_eq!(folder.run("audit --json").json()["valid"], 200);
    let update = collection.update_many(doc! {"type": "reading"}, doc! {"$set": {"level": 1.5}});
    assert!(update.await.unwrap().modified_count == 200);
}

#[tokio::test]
async fn mongodb_keeps_another_validator_and_knows_how_types_appear() {
    let folder = mongo::shared().await.folder();
    let (database, it) = (mongo::shared().await.database().await, Subject::new(&folder).await);
    let theirs = doc! {"banned": {"$exists": false}};
    database.run_command(doc! {"collMod": &it.bucket, "validator": &theirs}).await.unwrap();
    let properties = json!({
        "_id": {"type": "string", "pattern": "^[0-9a-f]{24}$"},
        "at": {"type": "string", "format": "date-time"},
        "price": {"minimum": 0.01, "multipleOf": 0.01},
        "owner": {"const": "65a1b2c3d4e5f60718293a4b"},
    });
    publish(&folder, "a", json!({"properties": properties}));
    for _ in 0..2 {
        assert!(folder.run("enforce --install").out.contains("a validator of its own"));
    }
    let typed = doc! {
        "docSchema": "a", "at": DateTime::now(), "price": Bson::Decimal128("0.01".parse().unwrap()),
        "owner": ObjectId::parse_str("65a1b2c3d4e5f60718293a4b").unwrap(),
    };
    let collection = database.collection(&it.bucket);
    collection.insert_one(typed).await.unwrap();
    assert_eq!(folder.run("audit --json").json()["valid"], 1);
    collection.insert_one(doc! {"docSchema": "a", "price": 0.015}).await.unwrap_err();
    assert!(!it.takes(json!({"banned": 1})).await);

    folder.run("enforce --remove");
    let list = doc! {"listCollections": 1, "filter": {"name": &it.bucket}};
    let listed = database.run_cursor_command(list).await.unwrap().next().await.unwrap().unwrap();
    assert_eq!(listed.get_document("options").unwrap().get("validator"), Some(&theirs.into()));
}

#[tokio::test]
async fn couchdb_drops_a_validator_that_its_engine_cannot_run() {
    let it = Subject::new(&couchdb::shared().await.folder()).await;
    let catalog = Catalog::new(History::default(), Settings::default());
    let mut design = Generated::new(&catalog, &Encodings::default(), Database::CouchDb).validator;
    design["lib"]["check"] = "syntax from the future".into();
    let error = it.store.enforcer().unwrap().install(&it.bucket, Some(&design)).await.unwrap_err();
    assert!(error.to_string().contains("SpiderMonkey"), "{error}");
    assert_eq!(it.store.count(&it.bucket).await.unwrap(), 0);
}

#[tokio::test]
async fn whoever_cannot_update_the_validator_cannot_outdate_it() {
    let (server, admin) = (couchdb::shared().await, couchdb::shared().await.folder());
    publish(&admin, "a", json!({}));
    let user = json!({"name": "member", "password": "pw", "roles": [], "type": "user"});
    assert_eq!(server.ask("PUT /_users/org.couchdb.user:member", user).0, 201);
    let security = json!({"members": {"names": ["member"]}});
    server.ask(&format!("PUT /{}/_security", admin.bucket()), security);
    let url = format!("couchdb://member:pw@127.0.0.1:{}", server.port);
    let member = Folder::on(url, admin.bucket().to_owned());
    publish(&member, "b", json!({}));

    admin.run("enforce --install");
    for line in ["publish c schema.json", "settings --kind k=a"] {
        assert!(member.run(line).error.contains("cannot be kept in step"));
    }
    assert_eq!(member.run("enforce --json").json()["state"], "installed");
}

#[test]
fn the_embedded_store_has_no_validator() {
    let folder = Folder::new();
    folder.pipe("{}", "import -");
    assert!(folder.run("enforce").error.contains("only CouchDB and MongoDB"));
}

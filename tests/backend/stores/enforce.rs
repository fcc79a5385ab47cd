//! The validators inside CouchDB and MongoDB.

use std::path::Path;

use docschema_core::enforce::{Database, Generated};
use docschema_core::json::Document;
use docschema_core::set::{Catalog, Finding, History, Settings};
use docschema_store::{Expect, Outcome, Write};
use futures_util::StreamExt;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::{Bson, DateTime, doc};
use serde_json::{Map, Value, json};

use super::Subject;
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
        assert!(!it.takes(json!({"docType": "worker", "age": 1})).await);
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
async fn our_own_documents_pass_even_when_they_look_like_a_kind() {
    for folder in both().await {
        let it = Subject::new(&folder).await;
        publish(&folder, "a", json!({"required": ["x"]}));
        // A publication's note has the schema's name in `name`.
        folder.run("settings --kind-field name --kind a=a");
        assert_eq!(folder.run("enforce --install").status, 0);
        publish(&folder, "--major a", json!({"required": ["y"]}));
        assert!(!it.takes(json!({"name": "a"})).await);
        assert!(it.takes(json!({"name": "a", "datatype": "a/v1", "data": []})).await);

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
    let mut design = Generated::new(&catalog, Database::CouchDb).validator;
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

/// A schema, and values to try on it.
type Case = (Value, Vec<Value>);

/// No valid document is rejected, and an invalid one passes only where a gap is listed. Each
/// value is tried as a field, and each object also as a whole document.
async fn agree(cases: &[Case]) {
    let (mut set, mut documents) = (Map::new(), Vec::new());
    for (number, (schema, values)) in cases.iter().enumerate() {
        let (whole, field) = (format!("whole{number}"), format!("field{number}"));
        set.insert(field.clone(), json!({"properties": {"v": {"$ref": whole}}}));
        set.insert(whole.clone(), schema.clone());
        for value in values {
            documents.push(json!({"docSchema": field, "v": value}));
            documents.extend(value.is_object().then(|| tagged(&whole, "1.0.0", value.clone())));
        }
    }
    let mut history = History::default();
    history.push(json!(set).to_string().as_bytes()).unwrap();
    let catalog = Catalog::new(history, Settings::default());
    let mut wrong = Vec::new();
    for folder in both().await {
        let it = Subject::new(&folder).await;
        let write = async |prefix: &str, documents: &[Value]| {
            let put = |(n, it): (_, &Value)| {
                Write::put(format!("{prefix}{n}"), it.to_string(), Expect::Absent)
            };
            let outcomes = it.write_all(documents.iter().enumerate().map(put)).await;
            outcomes.into_iter().map(|it| matches!(it, Outcome::Created(_))).collect::<Vec<_>>()
        };
        let storable = write("before", &documents).await;
        let enforcer = it.store.enforcer().unwrap();
        let generated = Generated::new(&catalog, enforcer.database());
        enforcer.install(&it.bucket, Some(&generated.validator)).await.unwrap();
        assert!(generated.matches(&enforcer.installed(&it.bucket).await.unwrap().ours.unwrap()));
        let taken = write("after", &documents).await;

        let (mut valid, mut invalid, mut caught) = (0, 0, 0);
        for (index, document) in documents.iter().enumerate().filter(|(index, _)| storable[*index])
        {
            let (name, text) = (document["docSchema"].as_str().unwrap(), document.to_string());
            let listed = generated.unenforced.iter().any(|gap| gap.schema == name);
            let right = match catalog.examine(&Document::parse(text.as_bytes()).unwrap()) {
                Finding::Valid(_) => {
                    valid += 1;
                    taken[index]
                }
                Finding::Invalid(..) => {
                    (invalid, caught) = (invalid + 1, caught + usize::from(!taken[index]));
                    !taken[index] || listed
                }
                _ => taken[index],
            };
            if !right {
                let schema = &set[&name.replace("field", "whole")];
                wrong.push(format!(
                    "{:?} took={} {text} under {schema}",
                    enforcer.database(),
                    taken[index]
                ));
            }
        }
        println!(
            "{:?}: {valid} valid; rejected {caught} of {invalid} invalid",
            enforcer.database()
        );
        assert!(valid > 0 && caught * 2 > invalid);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn validators_agree_with_ours_where_databases_differ_from_it() {
    let cases =
        include_str!("enforce.jsonl").lines().map(|line| serde_json::from_str(line).unwrap());
    agree(&cases.collect::<Vec<_>>()).await;
}

#[tokio::test]
async fn validators_agree_with_ours_on_the_official_suite() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/json-schema-test-suite");
    if !suite.exists() {
        assert!(std::env::var_os("CI").is_none(), "{} is missing", suite.display());
        return eprintln!("skipped: {} is missing", suite.display());
    }
    for (draft, uri) in [
        ("draft4", "http://json-schema.org/draft-04/schema#"),
        ("draft2020-12", "https://json-schema.org/draft/2020-12/schema"),
    ] {
        let files = std::fs::read_dir(suite.join("tests").join(draft)).unwrap();
        let texts = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
        let groups = texts.flat_map(|text| serde_json::from_slice::<Vec<Value>>(&text).unwrap());
        let case = |mut group: Value| {
            group["schema"].as_object_mut()?.entry("$schema").or_insert(uri.into());
            let values = group["tests"].as_array()?.iter().map(|test| test["data"].clone());
            Some((group["schema"].clone(), values.collect()))
        };
        agree(&groups.filter_map(case).collect::<Vec<_>>()).await;
    }
}

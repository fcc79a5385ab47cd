//! Our own documents stay out of the application's way.

use docschema_store::{Expect, Scan, Write};
use futures_util::TryStreamExt;
use mongodb::bson::{Document, doc};
use serde_json::{Value, json};

use super::{Subject, fails, succeeds};
use crate::databases::couchdb::{self, CouchDb};
use crate::databases::mongodb::{self as mongo, MongoDb};
use crate::databases::relay::Relay;
use crate::databases::{fresh_name, on_every_store};
use crate::support::{Folder, object};

on_every_store!(uninstalling_leaves_only_the_data, a_schema_file_is_audited_without_a_write);

fn publish(folder: &Folder, description: &str) {
    folder.file("a.json", json!({"description": description}));
    succeeds(folder, "publish a a.json");
}

fn home(folder: &Folder) -> Value {
    folder.run("home --json").json()["home"].take()
}

fn versions(folder: &Folder) -> usize {
    (0..).take_while(|patch| folder.run(&format!("show a@1.0.{patch}")).status == 0).count()
}

#[tokio::test]
async fn a_mongodb_application_notices_nothing() {
    let database = mongo::shared().await.database().await;
    let required = doc! {"validator": {"$jsonSchema": {"required": ["email"]}}};
    for options in [doc! {}, required, doc! {"capped": true, "size": 100_000, "max": 30}] {
        let folder = mongo::shared().await.folder();
        let mut create = doc! {"create": folder.bucket()};
        create.extend(options);
        database.run_command(create).await.unwrap();
        let unique = doc! {"key": {"email": 1}, "name": "email", "unique": true};
        database
            .run_command(doc! {"createIndexes": folder.bucket(), "indexes": [unique]})
            .await
            .unwrap();
        let users = database.collection::<Document>(folder.bucket());
        let user = |n: i32| doc! {"_id": n, "type": "user", "email": format!("{n}@example.com")};
        let all: Vec<Document> = (0..30).map(user).collect();
        users.insert_many(&all).await.unwrap();

        succeeds(&folder, "adopt");
        publish(&folder, "one");
        publish(&folder, "two");
        assert_eq!(users.find(doc! {}).await.unwrap().try_collect::<Vec<_>>().await.unwrap(), all);
        assert_eq!(folder.run("audit --json").json()["valid"], 30);
        users
            .update_many(doc! {"active": {"$exists": false}}, doc! {"$set": {"active": true}})
            .await
            .unwrap();
        users.delete_many(doc! {}).await.unwrap();
        assert_eq!((versions(&folder), home(&folder)), (2, "docschema-home".into()));
        assert!(succeeds(&folder, "settings").contains(&format!("kind *: {}", folder.bucket())));
        assert!(
            !folder.store().await.buckets().await.unwrap().iter().any(|it| it.contains("home"))
        );
    }
    let itself = Folder::on(MongoDb::url(mongo::shared().await.port), "docschema-home".into());
    fails(&itself, "uninstall --apply", "no bucket named");
}

#[tokio::test]
async fn a_collection_that_has_some_of_them_gets_the_rest() {
    let database = mongo::shared().await.database().await;
    for own in [doc! {"_id": "docSchemas"}, doc! {"_id": "datatype/point/v1", "fields": ["x"]}] {
        let folder = mongo::shared().await.folder();
        let collection = database.collection::<Document>(folder.bucket());
        collection.insert_one(own).await.unwrap();
        publish(&folder, "one");
        let set = collection.find_one(doc! {"_id": "docSchemas"}).await.unwrap().unwrap();
        assert!(set.contains_key("a") && home(&folder) == folder.bucket());
    }
}

#[tokio::test]
async fn a_layout_that_names_its_key_is_kept_in_the_home() {
    let folder = mongo::shared().await.folder();
    let dump = r#"{"_id":"datatype/point/v1","fields":["x"]} {"_id":"p","datatype":"point/v1","data":[1]}"#;
    assert_eq!(folder.pipe(dump, "import -").error, "");
    assert_eq!(folder.run("export").json(), json!({"_id": "p", "x": 1}));
    assert_eq!(Subject::new(&folder).await.keys(Scan::ALL).await, ["p"]);
}

#[tokio::test]
async fn a_couchdb_database_that_refuses_them_gets_a_sibling() {
    let server = couchdb::shared().await;
    for partitioned in [false, true] {
        let folder = server.folder();
        let bucket = folder.bucket();
        server.ask(&format!("PUT /{bucket}?partitioned={partitioned}"), "");
        let security = json!({"members": {"roles": ["staff"]}});
        server.ask(&format!("PUT /{bucket}/_security"), &security);
        if !partitioned {
            let strict = "function (doc) { if (!doc.type) throw {forbidden: 'no type'}; }";
            server
                .ask(&format!("PUT /{bucket}/_design/app"), json!({"validate_doc_update": strict}));
        }
        let documents = r#"{"_id":"p:1","type":"user","n":1} {"_id":"p:2","type":"user","n":2}"#;
        assert_eq!(folder.pipe(documents, "import -").error, "");
        succeeds(&folder, "adopt");
        publish(&folder, "one");
        succeeds(&folder, "enforce --install");
        assert_eq!(folder.run("audit --json").json()["valid"], 2);
        assert_eq!(
            server.ask(&format!("PUT /{bucket}/p:3"), json!({"type": "user", "n": "3"})).0,
            403
        );

        folder.file("b.json", object(json!({"user": {"type": "string", "x-references": "user"}})));
        succeeds(&folder, "publish b b.json");
        succeeds(&folder, "join --install");
        let served = folder.serve("");
        let child = json!({"type": "b", "docSchema": "b", "user": "p:1"});
        assert_eq!(served.send("PUT docs/q:1", &child).status, 201);
        assert_eq!(served.send("DELETE docs/p:1", "").status, 409);
        assert_eq!(served.get("docs/none").status, 404);

        let sibling = format!("{bucket}-docschema-home");
        assert_eq!(home(&folder), sibling);
        assert_eq!(
            server.ask(&format!("GET /{sibling}/docSchemas"), "").1["a"]["title"],
            "a | 1.0.0"
        );
        assert_eq!(server.ask(&format!("GET /{sibling}/_security"), "").1, security);
        succeeds(&folder, "uninstall --apply");
        assert_eq!(server.ask(&format!("GET /{sibling}"), "").0, 404);
    }
}

/// A bucket that holds its own schemas, in three versions, and one document.
async fn settled(folder: &Folder) -> Subject {
    let it = Subject::new(folder).await;
    if folder.location().starts_with("mongodb") {
        let collection = mongo::shared().await.database().await.collection(&it.bucket);
        collection.insert_one(doc! {"_id": "docSchemas"}).await.unwrap();
    }
    ["one", "two", "three"].into_iter().for_each(|description| publish(folder, description));
    succeeds(folder, "settings --kind k=a");
    it.put("data", json!({"docType": "k"})).await;
    assert_eq!(home(folder), folder.bucket());
    it
}

/// Each run is killed just before one more of its writes, and a publish comes between any two.
#[tokio::test]
async fn a_move_can_be_killed_anywhere_and_loses_no_publish() {
    let couch = (CouchDb::url as fn(u16) -> String, couchdb::shared().await.port, "_bulk_docs");
    let mongo = (MongoDb::url as fn(u16) -> String, mongo::shared().await.port, "\x08ordered\0");
    for (url, port, marker) in [couch, mongo] {
        let folder = Folder::on(url(port), fresh_name());
        let (it, server, mut published) = (settled(&folder).await, folder.serve(""), 3);
        for passes in 0..5 {
            let relay = Relay::to(port);
            let held = relay.hold(marker, passes);
            let mut mover = Folder::on(url(relay.port), it.bucket.clone()).spawn("home --move");
            let release = held.await.unwrap();
            publish(&folder, &format!("during {passes}"));
            published += 1;
            mover.kill().and_then(|()| mover.wait()).unwrap();
            // The write that was held still arrives.
            drop(release);
            assert_eq!(server.get("schemas/a").body["description"], format!("during {passes}"));
            assert_eq!(folder.run("audit --json").json()["valid"], 1);
        }
        assert_ne!(folder.run("home --move --json").json()["moved"], 0);
        assert_eq!(it.keys(Scan::ALL).await, ["data"]);
        assert_eq!(versions(&folder), published);
        assert_eq!(folder.run("home --move --json").json()["moved"], 0);
    }
}

#[tokio::test]
async fn a_set_that_reappears_in_the_bucket_overwrites_nothing() {
    let folder = mongo::shared().await.folder();
    publish(&folder, "one");
    let collection = mongo::shared().await.database().await.collection(folder.bucket());
    collection.insert_one(doc! {"_id": "docSchemas"}).await.unwrap();
    fails(&folder, "home --move", "hides the schemas");
    collection.delete_many(doc! {}).await.unwrap();
    assert_eq!(versions(&folder), 1);
}

#[tokio::test]
async fn a_prefix_is_scanned_in_both_places() {
    let folder = mongo::shared().await.folder();
    let it = Subject::new(&folder).await;
    let key = |n: u32| format!("docschema:note:{n:02}");
    it.write_all((0..20).filter(|n| n % 3 != 0).map(|n| Write::put(key(n), "{}", Expect::Absent)))
        .await;
    let collection = mongo::shared().await.database().await.collection(&it.bucket);
    collection
        .insert_many([0, 3, 4, 6, 9, 12, 15, 18].map(|n| doc! {"_id": key(n), "here": true}))
        .await
        .unwrap();
    for limit in [1, 2, 5, 50] {
        let keys = it.keys(Scan { limit, ..Scan::prefix("docschema:note:") }).await;
        assert_eq!(keys, (0..20).map(key).collect::<Vec<_>>(), "{limit}");
    }
    assert_eq!(it.content(&key(4)).await, Some(json!({"here": true})));
}

async fn uninstalling_leaves_only_the_data(folder: Folder) {
    let it = Subject::new(&folder).await;
    folder.file("a.json", object(json!({"parent": {"type": "string", "x-references": "a"}})));
    succeeds(&folder, "publish a a.json");
    it.put("data", json!({"docSchema": "a", "parent": "data"})).await;
    let (data, enforces) = (it.content("data").await, it.store.enforcer().is_some());
    succeeds(&folder, "join --install");
    assert_eq!(folder.run("enforce --install").status == 0, enforces);
    succeeds(&folder, "compact a --as positional");
    fails(&folder, "uninstall --apply", r#"holds "data" in a form that only docschema reads"#);
    succeeds(&folder, "compact a --as plain");
    succeeds(&folder, "join --install");

    let (annex, original) = (it.store.annex(&it.bucket), "docschema:original:a");
    annex.write(vec![(original.to_owned(), Some("{}".into()))]).await.unwrap();

    let shown = folder.run("uninstall --json").json();
    assert_eq!(shown["buckets"][&it.bucket]["validator"], enforces);
    succeeds(&folder, "show a");
    succeeds(&folder, "uninstall --apply");
    assert_eq!(
        (it.keys(Scan::ALL).await, it.content("data").await),
        (vec!["data".to_owned()], data)
    );
    assert_eq!(annex.get(&[original]).await.unwrap(), [None]);
    let nothing = json!({"documents": 0, "validator": false});
    assert_eq!(folder.run("uninstall --json").json()["buckets"][&it.bucket], nothing);
}

#[tokio::test]
async fn a_whole_database_is_left_as_it_was_found() {
    let server = mongo::shared().await;
    let name = fresh_name();
    let database = server.database().await.client().database(&name);
    let url = MongoDb::url(server.port).replace(mongo::DATABASE, &name);
    let state = async || {
        let mut all = Vec::new();
        for info in
            database.list_collections().await.unwrap().try_collect::<Vec<_>>().await.unwrap()
        {
            let collection = database.collection::<Document>(&info.name);
            let documents: Vec<_> =
                collection.find(doc! {}).await.unwrap().try_collect().await.unwrap();
            let validator = info.options.validator.filter(|it| !it.is_empty());
            all.push(format!(
                "{} {validator:?} {:?} {documents:?}",
                info.name,
                collection.list_index_names().await.unwrap()
            ));
        }
        all.sort();
        all
    };
    for bucket in ["users", "orders"] {
        database.collection(bucket).insert_one(doc! {"docSchema": "a"}).await.unwrap();
    }
    let before = state().await;
    let folders =
        ["users", "orders", "dropped"].map(|bucket| Folder::on(url.clone(), bucket.into()));
    for folder in &folders {
        folder.file("a.json", object(json!({"parent": {"type": "string", "x-references": "a"}})));
        for line in ["publish a a.json", "join --install", "enforce --install"] {
            succeeds(folder, line);
        }
    }
    database.collection::<Document>("dropped").drop().await.unwrap();
    succeeds(&folders[0], "uninstall --apply");
    succeeds(&folders[1], "show a");
    succeeds(&folders[0], "uninstall --all-buckets --apply");
    assert_eq!(state().await, before);
}

async fn a_schema_file_is_audited_without_a_write(folder: Folder) {
    let it = Subject::new(&folder).await;
    it.put("good", json!({"n": 1, "docType": "x"})).await;
    it.put("bad", json!({"n": "1", "docSchema": "unknown", "docSchemaVersion": "9.9.9"})).await;
    folder.file(
        "row.json",
        json!({"properties": {"n": {"type": "integer"}}, "additionalProperties": false}),
    );
    let ran = folder.run("audit --schema-file row.json --json");
    let report = ran.json();
    assert_eq!([&report["scanned"], &report["valid"], &report["invalid"]], [2, 1, 1]);
    assert_eq!((ran.status, &report["failures"][0]["field"]), (1, &json!("/n")));
    succeeds(&folder, "audit --schema-file row.json --kind x");
    folder.file("row.json", json!({"type": 7}));
    fails(&folder, "audit --schema-file row.json", "row.json");
    assert_eq!(folder.run("uninstall --json").json()["buckets"][&it.bucket]["documents"], 0);
}

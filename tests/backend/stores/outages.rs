//! Broken connections and servers that are killed.

use docschema_store::{Expect, Outcome, Scan, Write};
use serde_json::json;

use super::Subject;
use crate::databases::couchdb::{self, CouchDb};
use crate::databases::fresh_name;
use crate::databases::mongodb::{self, MongoDb};
use crate::databases::relay::Relay;
use crate::support::Folder;

/// How a database is reached, and what marks its requests.
struct Wire {
    url: fn(u16) -> String,
    read: &'static str,
    write: &'static str,
}

const COUCHDB: Wire = Wire { url: CouchDb::url, read: "include_docs=true", write: "_bulk_docs" };
const MONGODB: Wire = Wire { url: MongoDb::url, read: "\0\x03hint\0", write: "\x02insert\0" };

#[tokio::test]
async fn a_lost_answer_is_made_up_for() {
    let ports = [couchdb::shared().await.port, mongodb::shared().await.port];
    for (wire, port) in [COUCHDB, MONGODB].into_iter().zip(ports) {
        let relay = Relay::to(port);
        let it = Subject::new(&Folder::on((wire.url)(relay.port), fresh_name())).await;
        it.put("taken", json!({"n": 0})).await;

        relay.lose_answer(wire.write, 0, || ());
        let writes = ["new", "taken"].map(|key| Write::put(key, r#"{"n":1}"#, Expect::Absent));
        let outcomes = it.write_all(writes).await;
        assert_eq!(
            outcomes,
            [Outcome::Created(it.revision("new").await.unwrap()), Outcome::Conflict]
        );
        assert!(relay.has_struck());

        relay.lose_answer(wire.read, 0, || ());
        assert_eq!(it.keys(Scan::ALL).await, ["new", "taken"]);
        assert!(relay.has_struck());
    }
}

#[tokio::test]
async fn a_restart_is_waited_for_and_loses_nothing() {
    let (mut couch, mut mongo) = tokio::join!(CouchDb::start(), MongoDb::standalone(&[]));
    let patient = |url| Folder::on(url, fresh_name());
    let folders =
        [CouchDb::url(couch.port) + "?retry=180", MongoDb::url(mongo.port) + "&retry=180"]
            .map(patient);
    let subjects = [Subject::new(&folders[0]).await, Subject::new(&folders[1]).await];
    let put =
        |key| futures_util::future::join_all(subjects.iter().map(move |it| it.put(key, "{}")));
    put("before").await;
    couch.kill();
    mongo.kill();
    tokio::join!(put("during"), couch.restart(), mongo.restart());
    for it in &subjects {
        assert_eq!(it.keys(Scan::ALL).await, ["before", "during"]);
    }
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    for (scheme, path) in [("couchdb", ""), ("mongodb", "/a"), ("couchbase", "")] {
        let url = format!("{scheme}://me:secret@{address}{path}?timeout=1");
        let ran = Folder::on(url, "a".into()).run("export");
        let named = ran.error.contains(&format!("{scheme}://{address}{path}: no "));
        assert!(ran.status == 2 && named && !ran.error.contains("secret"), "{}", ran.error);
    }
}

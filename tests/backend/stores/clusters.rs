//! Three CouchDB nodes and two MongoDB shards, each with two docschema servers in front, and a
//! replica set that loses its majority.

use std::collections::BTreeSet;

use docschema_store::{Expect, Outcome, Scan, Write};
use mongodb::bson::{Document, doc};
use serde_json::json;

use super::{Subject, contract, operations, succeeds};
use crate::databases::couchdb::{Cluster, CouchDb};
use crate::databases::mongodb::{MongoDb, Sharded, WithArbiter};
use crate::databases::relay::Relay;
use crate::databases::until;
use crate::support::{Folder, Server};

#[tokio::test]
async fn a_couchdb_cluster_loses_nothing_it_acknowledged() {
    let mut cluster = Cluster::start().await;
    contract::check(async || cluster.nodes[0].folder()).await;
    operations::audits_in_every_way(cluster.nodes[1].folder()).await;

    let bucket = cluster.nodes[0].folder().bucket().to_owned();
    let through = |node: &CouchDb| Folder::on(CouchDb::url(node.port), bucket.clone());
    let folders = [through(&cluster.nodes[0]), through(&cluster.nodes[1])];
    let subjects = [Subject::new(&folders[0]).await, Subject::new(&folders[1]).await];
    assert_eq!(cluster.nodes[2].ask(&format!("GET /{bucket}"), "").1["cluster"]["n"], 3);
    race_writes(&subjects).await;
    let servers = folders.each_ref().map(|folder| folder.serve(""));
    race_publishes(&servers, 0..6);
    for node in &cluster.nodes {
        let set = node.ask(&format!("GET /{bucket}/docSchemas?conflicts=true&r=3"), "").1;
        assert_eq!((set.get("_conflicts"), set["shared"].is_object()), (None, true));
    }

    cluster.nodes[2].kill();
    assert!(matches!(subjects[0].put("degraded", "{}").await, Outcome::Created(_)));
    race_publishes(&servers, 6..7);
}

#[tokio::test]
async fn sharded_mongodb_loses_nothing_it_acknowledged() {
    let cluster = Sharded::start().await;
    contract::check(async || cluster.folder("_id").await).await;
    operations::audits_in_every_way(cluster.folder("_id").await).await;

    let folder = cluster.folder("tenant").await;
    let it = Subject::new(&folder).await;
    race_publishes(&[folder.serve(""), folder.serve("")], 0..6);

    // Sharded on another field, an `_id` is unique only within each shard.
    let collection = cluster.router.database().await.collection::<Document>(&it.bucket);
    let copies = (0..20).flat_map(|tenant| ["x", "y"].map(|id| doc! {"_id": id, "tenant": tenant}));
    collection.insert_many(copies).ordered(false).await.unwrap_err();
    assert_eq!(it.keys(Scan { limit: 1, ..Scan::prefix("x") }).await, ["x", "x"]);
    let error = it.store.get(&it.bucket, &["x"]).await.unwrap_err();
    assert!(error.to_string().contains("two documents"), "{error}");

    let put = |tenant: u8| Write::put("k", json!({"tenant": tenant}).to_string(), Expect::Absent);
    let outcomes = it.write_all((0..9).map(put)).await;
    assert_eq!(outcomes.iter().filter(|it| **it != Outcome::Conflict).count(), 1);
    assert!(matches!(it.put("k", r#"{"tenant":0,"n":1}"#).await, Outcome::Replaced(_)));
}

#[tokio::test]
async fn mongodb_reports_no_success_that_a_failover_would_undo() {
    let mut set = WithArbiter::start().await;
    let (patient, relay) = (set.primary.folder(), Relay::to(set.primary.port));
    let hasty = Folder::on(MongoDb::url(relay.port) + "&timeout=2", patient.bucket().to_owned());
    for folder in [&patient, &hasty] {
        folder.file("a.json", "{}");
    }
    succeeds(&patient, "publish first a.json");
    let it = Subject::new(&hasty).await;
    set.secondary.kill();

    let write = async |key: &str| {
        let writes = vec![Write::put(key, "{}", Expect::Absent)];
        let error = it.store.write(&it.bucket, writes).await.unwrap_err().to_string();
        assert!(error.contains("not confirmed by a majority"), "{key}: {error}");
    };
    // The second time, the primary has the document already.
    for _ in 0..2 {
        write("late").await;
    }
    relay.lose_answer("\x02insert\0", 0, || ());
    write("unanswered").await;
    assert!(relay.has_struck());

    // A publish whose commit reached only the primary, and the same publish again.
    let mut uncommitted = it.content("docSchemas").await.unwrap();
    uncommitted["second"] = json!({"title": "second | 1.0.0"});
    let commit = Write::put("docSchemas", uncommitted.to_string(), Expect::Present);
    it.store.write(&it.bucket, vec![commit]).await.unwrap_err();
    let again = hasty.run("publish second a.json");
    assert!(again.status == 2 && again.error.contains("majority"), "{}{}", again.out, again.error);
    succeeds(&hasty, "show first");

    set.secondary.rejoin();
    until("the majority", async || patient.run("show second").status == 0).await;
    succeeds(&patient, "publish third a.json");
}

/// Through two nodes at once, the one that is told it won is the one that is stored.
async fn race_writes(subjects: &[Subject; 2]) {
    for round in 0..30 {
        let expect = Expect::unchanged(subjects[0].revision("k").await.as_ref());
        let document = |racer| json!({"round": round, "racer": racer});
        let race = |racer: usize| {
            subjects[racer].write(Write::put("k", document(racer).to_string(), expect.clone()))
        };
        let outcomes = futures_util::future::join_all([0, 1].map(race)).await;
        let winners: Vec<_> =
            (0..2).filter(|racer| outcomes[*racer] != Outcome::Conflict).collect();
        assert_eq!(winners.len(), 1, "{outcomes:?}");
        assert_eq!(subjects[0].content("k").await, Some(document(winners[0])));
    }
}

/// In each round, four clients change one schema from the same base, and each adds one of its own.
fn race_publishes(servers: &[Server; 2], rounds: std::ops::Range<usize>) {
    for round in rounds {
        let base = round.checked_sub(1).map(|patch| format!("1.0.{patch}"));
        let publish = |client: usize| {
            let schema = json!({"description": format!("{round} by {client}")});
            let send = |name: &str, base: Option<&String>| {
                let request = json!({"schema": schema, "base": base});
                servers[client % 2].send(&format!("POST schemas/{name}"), request)
            };
            let (contested, own) =
                (send("shared", base.as_ref()), send(&format!("own-{round}-{client}"), None));
            assert_eq!(own.status, 201, "{}", own.text);
            assert!([201, 409].contains(&contested.status), "{}", contested.text);
            (contested.status == 201).then(|| schema["description"].clone())
        };
        let acknowledged: Vec<_> = std::thread::scope(|scope| {
            let clients = [0, 1, 2, 3].map(|client| scope.spawn(move || publish(client)));
            clients.into_iter().filter_map(|client| client.join().unwrap()).collect()
        });
        for server in servers {
            let stored = server.get(&format!("schemas/shared/1.0.{round}")).body;
            assert_eq!(acknowledged, [stored["description"].clone()]);
            let set = server.get("docs/docSchemas").body;
            let names: BTreeSet<_> = set.as_object().unwrap().keys().collect();
            assert_eq!(names.len(), 1 + 4 * (round + 1), "{names:?}");
        }
    }
}

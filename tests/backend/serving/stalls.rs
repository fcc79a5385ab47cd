//! One expensive request never stalls the others.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};

use docschema_server::Config;
use docschema_store::{Batch, Outcome, Result, Scan, Store, Write, async_trait};
use serde_json::json;

use crate::staged::{Script, Staged};
use crate::support::{Fixture, PATIENCE, Server, object, tagged};

/// Keeps the thread of the next request that reads data in bulk, or writes `costly`, as long
/// computing would. That takes no guess at how long anything lasts.
#[derive(Default)]
struct Hog(Mutex<Option<(SyncSender<()>, Receiver<()>)>>);

impl Hog {
    fn strike(&self) {
        let Some((arrived, released)) = self.0.lock().unwrap().take() else { return };
        arrived.send(()).unwrap();
        released.recv().unwrap_err();
    }
}

#[async_trait]
impl Script for Hog {
    async fn write(
        &self,
        store: &dyn Store,
        bucket: &str,
        writes: Vec<Write>,
    ) -> Result<Vec<Outcome>> {
        if writes.iter().any(|write| write.key == "costly") {
            self.strike();
        }
        store.write(bucket, writes).await
    }

    async fn scan(&self, store: &dyn Store, bucket: &str, scan: &Scan) -> Result<Batch> {
        if !scan.is_prefix() {
            self.strike();
        }
        store.scan(bucket, scan).await
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn others_are_answered_while_a_request_keeps_its_thread() {
    let fixture = Fixture::new().await;
    fixture.publish("box", object(json!({}))).await;
    fixture.publish("item", object(json!({"box": {"x-references": "box"}}))).await;
    fixture.plant("b", tagged("box", "1.0.0", json!({}))).await;
    let staged = Arc::new(Staged { store: fixture.store.clone(), script: Hog::default() });
    let server = Server::within(staged.clone(), Config::default(), std::future::pending()).await.0;

    let draft = json!({"required": ["name"]});
    let large = json!({"text": "x".repeat(100_000)});
    for (route, body) in [
        ("POST schemas/box/check", json!({"schema": draft, "impact": true})),
        ("POST schemas/box/affected", json!({"schema": draft})),
        ("POST schemas/box", json!({"schema": draft, "base": "1.0.0"})),
        ("POST audit", json!({})),
        ("POST infer", json!({})),
        ("POST export", json!({})),
        ("POST find", json!({"schema": "box"})),
        ("POST save", json!({"documents": [{"key": "costly", "document": {}}]})),
        ("POST import?mode=replace", json!({"_id": "costly"})),
        ("PUT docs/costly", large),
        ("GET docs", json!({})),
        ("GET batch", json!({})),
        ("GET join?from=box&to=item", json!({})),
        ("DELETE docs/b", json!({})),
    ] {
        let ((arrived, arrival), (release, released)) = (mpsc::sync_channel(1), mpsc::channel());
        *staged.script.0.lock().unwrap() = Some((arrived, released));
        std::thread::scope(|scope| {
            let costly = scope.spawn(|| server.send(route, body));
            arrival.recv_timeout(PATIENCE).expect(route);
            let item = tagged("item", "1.0.0", json!({}));
            assert!(server.send("PUT docs/other", item).status < 300);
            for path in ["docs/other", "docs", "history", "/api/health"] {
                assert_eq!(server.get(path).status, 200, "{path} beside {route}");
            }
            drop(release);
            assert!(costly.join().unwrap().status < 500);
        });
    }
}

//! The database goes away under a running server.

use std::fs;
use std::path::Path;

use super::{assert_failed, assert_problem, assert_whole, fill};
use crate::databases::relay::Relay;
use crate::databases::{couchdb, fresh_name, mongodb};
use crate::support::Folder;

/// The server has written the document `late`, which is only in its log, when `lose` strikes.
fn lose_file(lose: impl Fn(&Path, &Path)) -> Folder {
    let (folder, other) = (Folder::new(), Folder::new());
    fill(&folder);
    other.pipe(r#"{"_id": "other"}"#, "import -");
    let server = folder.serve("--log off");
    assert_eq!(server.send("PUT docs/late", "{}").status, 201);
    lose(&folder.0.path().join("docschema.db"), &other.0.path().join("docschema.db"));

    assert_problem(server.send("PUT docs/later", "{}"), 503, "deleted, moved or replaced");
    // Unlike a read, this is answered only once the copy is made.
    assert_problem(server.send("DELETE docs/k?force=true", ""), 503, ".rescued-");
    let mut files = fs::read_dir(folder.0.path()).unwrap().map(|it| it.unwrap().path());
    let copy = files.find(|it| it.to_str().unwrap().contains(".rescued-")).unwrap();
    let copy = copy.file_name().unwrap().to_str().unwrap().to_owned();
    assert_problem(server.send("PUT /api/buckets/new", ""), 503, &copy);
    assert_problem(server.get("docs/k"), 503, &copy);
    assert_eq!(server.get("/api/health").status, 503);
    let rescued = folder.0.path().join(copy).display().to_string();
    let rescued = Folder::on(rescued, "default".into());
    assert_eq!(rescued.run("export").out.lines().count(), 2);
    assert_whole(&rescued);
    folder
}

#[cfg(unix)]
#[test]
fn a_file_that_is_lost_while_in_use_is_rescued() {
    let deleted = lose_file(|ours, _| fs::remove_file(ours).unwrap());
    assert_failed(deleted.run("export"), "there is no store at this path");

    let replaced = lose_file(|ours, other| fs::rename(other, ours).unwrap());
    assert_eq!(replaced.run("export").json()["_id"], "other");

    let moved = lose_file(|ours, _| fs::rename(ours, ours.with_file_name("moved.db")).unwrap());
    assert_eq!(moved.run("export --store moved.db").out.lines().count(), 2);

    let logless = lose_file(|ours, _| fs::remove_file(ours.with_extension("db-wal")).unwrap());
    assert_eq!(logless.run("export").out.lines().count(), 2);
}

#[test]
fn a_restored_backup_is_kept_from_the_log_that_a_crash_left() {
    let folder = Folder::new();
    fill(&folder);
    let [store, backup, log] =
        ["docschema.db", "backup.db", "docschema.db-wal"].map(|name| folder.0.path().join(name));
    let copy = |file: rusqlite::Connection| file.execute("VACUUM INTO ?1", [backup.to_str()]);
    copy(rusqlite::Connection::open(&store).unwrap()).unwrap();
    assert_eq!(folder.serve("--log off").send("PUT docs/late", "{}").status, 201);
    fs::copy(&backup, &store).unwrap();
    assert_failed(folder.run("export"), "move them away");
    fs::remove_file(log).unwrap();
    assert_whole(&folder);
}

#[test]
fn a_damaged_file_is_reported_with_what_to_do() {
    let folder = Folder::new();
    fill(&folder);
    let path = folder.0.path().join("docschema.db");
    let mut bytes = fs::read(&path).unwrap();
    // All but the first page, which lists the tables.
    bytes[16384..].fill(0xff);
    fs::write(&path, &bytes).unwrap();
    assert_failed(folder.run("export"), "restore a backup");
    assert_problem(folder.serve("--log off").get("docs/k"), 503, "restore a backup");
    assert!(fs::read(&path).unwrap() == bytes);
}

async fn drop_bucket(folder: Folder, has_sibling_home: bool, drop: impl AsyncFn(&str)) {
    fill(&folder);
    let server = folder.serve("--log off");
    assert_eq!(server.get("docs/k").status, 200);
    drop(folder.bucket()).await;
    for route in ["GET docs/k", "PUT docs/k", "GET schemas", "POST audit"] {
        let body = if route.starts_with("GET") { "" } else { "{}" };
        assert_problem(server.send(route, body), 404, "there is no bucket named");
    }
    assert_failed(folder.run("export"), "there is no bucket named");

    // The server follows a restore, and keeps only the schemas that lay beside the bucket.
    folder.pipe("{}", "publish b -");
    let is_served = |name| server.get(&format!("schemas/{name}")).status == 200;
    assert_eq!(["a", "b"].map(is_served), [has_sibling_home, true]);
}

#[tokio::test]
async fn a_dropped_database_is_reported_and_not_made_anew() {
    let (couch, mongo) = (couchdb::shared().await, mongodb::shared().await);
    drop_bucket(couch.folder(), false, async |name| {
        drop(couch.ask(&format!("DELETE /{name}"), ""))
    })
    .await;
    let database = mongo.database().await;
    let drop_collection = async |name: &str| database.collection::<()>(name).drop().await.unwrap();
    drop_bucket(mongo.folder(), true, drop_collection).await;
}

#[tokio::test]
async fn a_server_outlives_its_database() {
    let (couch, mongo) = (couchdb::shared().await.port, mongodb::shared().await.port);
    let (couch, mongo) = (Relay::to(couch), Relay::to(mongo));
    for (url, relay) in [
        (couchdb::CouchDb::url(couch.port) + "?retry=0", couch),
        (mongodb::MongoDb::url(mongo.port) + "&retry=0", mongo),
    ] {
        let folder = Folder::on(url, fresh_name());
        fill(&folder);
        let (server, address) = (folder.serve("--log off"), format!("127.0.0.1:{}", relay.port));
        relay.set_down(true);
        assert_problem(server.send("PUT docs/k", "{}"), 503, &address);
        let health = server.get("/api/health");
        assert!(health.status == 503 && !health.text.contains(&address), "{}", health.text);
        assert_failed(folder.run("export"), &address);

        relay.set_down(false);
        assert!((0..100).any(|_| server.get("/api/health").status == 200));
        assert!((0..100).any(|_| server.get("docs/k").status == 200));
        assert_whole(&folder);
    }
}

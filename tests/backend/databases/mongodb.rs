//! MongoDB: a lone server, a replica set of one, or two shards behind a router.

use std::process::Command;

use mongodb::bson::{Document, doc};
use mongodb::{Client, Database};
use tokio::sync::OnceCell;

use super::fresh_name;
use super::process::{Daemon, Scratch, free_port, installed, until};
use crate::support::Folder;

pub const DATABASE: &str = "tests";

pub struct MongoDb {
    pub port: u16,
    daemon: Daemon,
    _data: Scratch,
}

pub struct Sharded {
    pub router: MongoDb,
    _members: [MongoDb; 3],
}

/// A replica set in which a majority can elect a primary without having its data.
pub struct WithArbiter {
    pub primary: MongoDb,
    pub secondary: MongoDb,
    _arbiter: MongoDb,
}

/// A replica set.
pub async fn shared() -> &'static MongoDb {
    static SERVER: OnceCell<MongoDb> = OnceCell::const_new();
    SERVER.get_or_init(|| MongoDb::replica_set("set", &[])).await
}

impl MongoDb {
    pub async fn standalone(options: &[&str]) -> Self {
        let server = Self::spawn("bin/mongod", options);
        server.ready().await;
        server
    }

    async fn replica_set(name: &str, options: &[&str]) -> Self {
        let server = Self::spawn("bin/mongod", &[&["--replSet", name], options].concat());
        until("MongoDB", async || server.admin(doc! {"ping": 1}).await.is_ok()).await;
        let member = doc! {"_id": 0, "host": server.address()};
        server.admin(doc! {"replSetInitiate": {"_id": name, "members": [member]}}).await.unwrap();
        server.ready().await;
        server
    }

    fn spawn(program: &str, options: &[&str]) -> Self {
        let (data, port) = (Scratch::new(), free_port());
        let mut command = Command::new(installed(program));
        command.args(["--bind_ip", "127.0.0.1", "--nounixsocket", "--port", &port.to_string()]);
        command.args(["--setParameter", "diagnosticDataCollectionEnabled=false"]).args(options);
        if program == "bin/mongod" {
            command.args(["--wiredTigerCacheSizeGB", "0.25", "--dbpath"]).arg(&data.path);
        }
        Self { port, daemon: Daemon::start(command, &data.path), _data: data }
    }

    async fn ready(&self) {
        let writable = |hello: Document| hello.get_bool("isWritablePrimary").unwrap_or_default();
        until("a primary", async || self.admin(doc! {"hello": 1}).await.is_ok_and(writable)).await;
    }

    pub fn kill(&mut self) {
        self.daemon.kill();
    }

    pub async fn restart(&mut self) {
        self.rejoin();
        self.ready().await;
    }

    /// Starts again, perhaps as a secondary.
    pub fn rejoin(&mut self) {
        self.daemon.restart();
    }

    fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(port: u16) -> String {
        format!("mongodb://127.0.0.1:{port}/{DATABASE}?directConnection=true")
    }

    /// With a bucket of its own, which does not exist yet.
    pub fn folder(&self) -> Folder {
        Folder::on(Self::url(self.port), fresh_name())
    }

    /// For doing what another program would.
    pub async fn database(&self) -> Database {
        Client::with_uri_str(Self::url(self.port)).await.unwrap().database(DATABASE)
    }

    pub async fn admin(&self, command: Document) -> mongodb::error::Result<Document> {
        self.database().await.client().database("admin").run_command(command).await
    }
}

impl WithArbiter {
    pub async fn start() -> Self {
        let nodes = [(); 3].map(|()| MongoDb::spawn("bin/mongod", &["--replSet", "three"]));
        for node in &nodes {
            until("MongoDB", async || node.admin(doc! {"ping": 1}).await.is_ok()).await;
        }
        let [primary, secondary, _arbiter] = nodes;
        let members = vec![
            doc! {"_id": 0, "host": primary.address()},
            doc! {"_id": 1, "host": secondary.address(), "priority": 0},
            doc! {"_id": 2, "host": _arbiter.address(), "arbiterOnly": true},
        ];
        primary
            .admin(doc! {"replSetInitiate": {"_id": "three", "members": members}})
            .await
            .unwrap();
        primary.ready().await;
        Self { primary, secondary, _arbiter }
    }
}

impl Sharded {
    pub async fn start() -> Self {
        let (config, first, second) = tokio::join!(
            MongoDb::replica_set("config", &["--configsvr"]),
            MongoDb::replica_set("first", &["--shardsvr"]),
            MongoDb::replica_set("second", &["--shardsvr"]),
        );
        let router =
            MongoDb::spawn("bin/mongos", &["--configdb", &format!("config/{}", config.address())]);
        router.ready().await;
        for (name, shard) in [("first", &first), ("second", &second)] {
            router.admin(doc! {"addShard": format!("{name}/{}", shard.address())}).await.unwrap();
        }
        Self { router, _members: [config, first, second] }
    }

    /// With a bucket that is spread over both shards by the hash of `field`.
    pub async fn folder(&self, field: &str) -> Folder {
        let folder = self.router.folder();
        let name = format!("{DATABASE}.{}", folder.bucket());
        self.router.admin(doc! {"shardCollection": name, "key": {field: "hashed"}}).await.unwrap();
        folder
    }
}

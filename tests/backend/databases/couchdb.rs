//! CouchDB, alone or as a cluster.

use std::process::Command;

use serde_json::Value;
use tokio::sync::OnceCell;

use super::fresh_name;
use super::process::{Daemon, Scratch, free_port, installed, until};
use crate::support::Folder;

pub const PASSWORD: &str = "open-sesame";

pub struct CouchDb {
    pub port: u16,
    daemon: Daemon,
    _data: Scratch,
}

pub struct Cluster {
    pub nodes: Vec<CouchDb>,
    _port_mapper: Daemon,
}

pub async fn shared() -> &'static CouchDb {
    static SERVER: OnceCell<CouchDb> = OnceCell::const_new();
    SERVER.get_or_init(CouchDb::start).await
}

impl CouchDb {
    pub async fn start() -> Self {
        let server = Self::spawn(None);
        server.ready().await;
        server
    }

    /// `member` is a node's number in a cluster, and the port of the cluster's port mapper.
    fn spawn(member: Option<(usize, u16)>) -> Self {
        let (data, port) = (Scratch::new(), free_port());
        let (folder, alone) = (data.path.display(), member.is_none());
        // The Snappy of conda-forge's build corrupts long, repetitive strings.
        let settings = format!(
            "[couchdb]\nsingle_node = {alone}\nuuid = test\nfile_compression = none\ndatabase_dir = {folder}\n\
             view_index_dir = {folder}\n[smoosh]\nstate_dir = {folder}\n[log]\nlevel = error\n\
             [chttpd]\nbind_address = 127.0.0.1\nport = {port}\n[chttpd_auth]\nsecret = test\n\
             [admins]\nadmin = {PASSWORD}\n"
        );
        let mut command = Command::new(installed("bin/couchdb"));
        // Idle schedulers would otherwise spin, and starve the tests.
        let mut arguments = "+Bd -noinput +sbwt none +sbwtdcpu none +sbwtdio none".to_owned();
        if let Some((number, mapper)) = member {
            arguments += &format!(
                " -name n{number}@127.0.0.1 -setcookie {PASSWORD} -start_epmd false \
                 -kernel inet_dist_use_interface {{127,0,0,1}} \
                 -kernel prevent_overlapping_partitions false"
            );
            command.env("ERL_EPMD_PORT", mapper.to_string());
        }
        std::fs::write(data.path.join("local.ini"), settings).unwrap();
        std::fs::write(data.path.join("vm.args"), arguments).unwrap();
        let defaults = installed("lib/couchdb/etc/default.ini");
        command.env("COUCHDB_INI_FILES", format!("{} {folder}/local.ini", defaults.display()));
        command.env("COUCHDB_ARGS_FILE", data.path.join("vm.args"));
        Self { port, daemon: Daemon::start(command, &data.path), _data: data }
    }

    async fn ready(&self) {
        until("CouchDB", async || matches!(self.try_ask("GET /_all_dbs", ""), Ok((200, _)))).await;
    }

    pub fn kill(&mut self) {
        self.daemon.kill();
    }

    pub async fn restart(&mut self) {
        self.daemon.restart();
        self.ready().await;
    }

    pub fn url(port: u16) -> String {
        format!("couchdb://admin:{PASSWORD}@127.0.0.1:{port}")
    }

    /// With a bucket of its own, which does not exist yet.
    pub fn folder(&self) -> Folder {
        Folder::on(Self::url(self.port), fresh_name())
    }

    /// What another program would get. `route` is a method and a path.
    pub fn ask(&self, route: &str, body: impl ToString) -> (u16, Value) {
        self.try_ask(route, &body.to_string()).unwrap()
    }

    fn try_ask(&self, route: &str, body: &str) -> Result<(u16, Value), ureq::Error> {
        let (method, path) = route.split_once(' ').unwrap();
        let request = (ureq::http::Request::builder().method(method))
            .uri(format!("http://admin:{PASSWORD}@127.0.0.1:{}{path}", self.port))
            .header("content-type", "application/json");
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let mut response = config.build().new_agent().run(request.body(body)?)?;
        let text = response.body_mut().read_to_string()?;
        Ok((response.status().as_u16(), serde_json::from_str(&text).unwrap_or_default()))
    }
}

impl Cluster {
    pub async fn start() -> Self {
        let mapper = free_port();
        let runtimes = std::fs::read_dir(installed("lib/couchdb")).unwrap();
        let mut programs = runtimes.map(|entry| entry.unwrap().path().join("bin/epmd"));
        let mut command = Command::new(programs.find(|path| path.exists()).unwrap());
        command.args(["-address", "127.0.0.1", "-port", &mapper.to_string()]);
        let _port_mapper = Daemon::start(command, &Scratch::new().path);

        let nodes: Vec<_> = (0..3).map(|number| CouchDb::spawn(Some((number, mapper)))).collect();
        for node in &nodes {
            node.ready().await;
        }
        for peer in 1..3 {
            nodes[0].ask(&format!("PUT /_node/_local/_nodes/n{peer}@127.0.0.1"), "{}");
        }
        for node in &nodes {
            let count = |list: &Value| list.as_array().map_or(0, Vec::len);
            until("the nodes to meet", async || {
                let members = node.ask("GET /_membership", "").1;
                count(&members["all_nodes"]) == 3 && count(&members["cluster_nodes"]) == 3
            })
            .await;
        }
        Self { nodes, _port_mapper }
    }
}

//! A stand-in for one Couchbase node, which the real SDK connects to.
//!
//! It speaks the key-value protocol and the management API, and knows the statements that list and
//! count keys. It has no query planner, so it proves nothing about a real one.

mod data;
mod http;
mod packet;
mod scram;
mod values;

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

pub use data::{Bucket, Collection, Item, JSON_FLAGS, now};

use super::fresh_name;
use super::process::installed;
use crate::support::Folder;

pub const USER: &str = "admin";
pub const PASSWORD: &str = "open-sesame";
/// The one bucket that there is.
pub const BUCKET: &str = "app";

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

pub struct Couchbase {
    value_port: u16,
    http_port: u16,
    secure: bool,
    bucket: Mutex<Bucket>,
}

pub fn shared() -> &'static Couchbase {
    static SERVER: LazyLock<Arc<Couchbase>> = LazyLock::new(Couchbase::start);
    &SERVER
}

impl Couchbase {
    pub fn start() -> Arc<Self> {
        Self::listen(None)
    }

    /// With a certificate from an authority of its own, whose file is `ca.pem` in `folder`.
    pub fn start_secure(folder: &Path) -> Arc<Self> {
        for arguments in [
            "-subj /CN=authority -keyout ca.key -out ca.pem",
            "-subj /CN=node -keyout node.key -out node.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ] {
            let mut openssl = Command::new(installed("bin/openssl"));
            openssl.args("req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '));
            let made = openssl.args(arguments.split(' ')).current_dir(folder).output().unwrap();
            assert!(made.status.success(), "{made:?}");
        }
        let certificate = CertificateDer::from_pem_file(folder.join("node.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(folder.join("node.key")).unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config =
            ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.unwrap().with_no_client_auth().with_single_cert(vec![certificate], key);
        Self::listen(Some(Arc::new(config.unwrap())))
    }

    fn listen(tls: Option<Arc<ServerConfig>>) -> Arc<Self> {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [value_port, http_port] =
            listeners.each_ref().map(|it| it.local_addr().unwrap().port());
        let server = Arc::new(Self {
            value_port,
            http_port,
            secure: tls.is_some(),
            bucket: Mutex::new(Bucket::new()),
        });
        for (listener, serve) in listeners.into_iter().zip([values::serve, http::serve]) {
            let (server, tls) = (server.clone(), tls.clone());
            thread::spawn(move || {
                for mut socket in listener.incoming().flatten() {
                    socket.set_nodelay(true).unwrap();
                    let (server, tls) = (server.clone(), tls.clone());
                    // A connection ends with an error when the client goes.
                    thread::spawn(move || match tls.map(|it| ServerConnection::new(it).unwrap()) {
                        Some(tls) => serve(&server, &mut StreamOwned::new(tls, socket)),
                        None => serve(&server, &mut socket),
                    });
                }
            });
        }
        server
    }

    /// For doing what another program, or an administrator, would.
    pub fn bucket(&self) -> MutexGuard<'_, Bucket> {
        self.bucket.lock().unwrap()
    }

    pub fn url(&self) -> String {
        let scheme = if self.secure { "couchbases" } else { "couchbase" };
        format!("{scheme}://{USER}:{PASSWORD}@127.0.0.1:{}", self.value_port)
    }

    /// With a collection of its own, which does not exist yet.
    pub fn folder(&self) -> Folder {
        Folder::on(self.url(), format!("{BUCKET}.tests.{}", fresh_name()))
    }

    /// Where the services are and, once a bucket is selected, which node has which of its keys.
    fn cluster_map(&self, selected: bool) -> Value {
        let Self { value_port, http_port, .. } = self;
        let services = json!({
            "kv": value_port, "mgmt": http_port, "n1ql": http_port,
            "kvSSL": value_port, "mgmtSSL": http_port, "n1qlSSL": http_port,
        });
        let mut map = json!({
            "rev": 1, "revEpoch": 1, "clusterCapabilitiesVer": [1, 0], "clusterCapabilities": {},
            "nodesExt": [{"hostname": "127.0.0.1", "thisNode": true, "services": services}],
        });
        if selected {
            map["name"] = BUCKET.into();
            map["uuid"] = "0".into();
            map["nodeLocator"] = "vbucket".into();
            map["bucketCapabilities"] = json!(["cccp", "collections", "durableWrite", "xattr"]);
            map["nodes"] = json!([{"hostname": format!("127.0.0.1:{http_port}")}]);
            map["vBucketServerMap"] = json!({
                "hashAlgorithm": "CRC", "numReplicas": 0,
                "serverList": [format!("127.0.0.1:{value_port}")], "vBucketMap": vec![[0]; 64],
            });
        }
        map
    }
}

//! A store in a temporary folder, and the ways to reach it: directly, by command and over HTTP.

use std::io::{BufRead, BufReader, Write as _};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use docschema_api::Published;
use docschema_bucket::{Bucket, Draft, Error, Progress, Publish};
use docschema_core::evolution::Review;
use docschema_core::schema::Schema;
use docschema_server::Config;
use docschema_store::{Expect, IfMissing, Scan, Store, Write};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;

pub const BUCKET: &str = "default";
/// Ends a test that would otherwise hang.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

pub fn tagged(name: &str, version: &str, mut document: Value) -> Value {
    document["docSchema"] = name.into();
    document["docSchemaVersion"] = version.into();
    document
}

/// A place to run commands in, and the store and bucket they use unless that is the embedded one.
pub struct Folder(pub TempDir, Option<(String, String)>, Launcher);

/// A command line that starts the program under some restriction, or else nothing.
type Launcher = &'static str;

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub error: String,
    /// The line of standard error that names a new store or bucket, which `error` leaves out.
    pub created: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.error))
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), None, "")
    }

    pub fn on(url: String, bucket: String) -> Self {
        Self(tempfile::tempdir().unwrap(), Some((url, bucket)), "")
    }

    pub fn launcher(&mut self, launcher: Launcher) {
        self.2 = launcher;
    }

    pub fn bucket(&self) -> &str {
        self.1.as_ref().map_or(BUCKET, |(_, bucket)| bucket)
    }

    pub fn file(&self, name: &str, text: impl ToString) {
        std::fs::write(self.0.path().join(name), text.to_string()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The store that commands run here use by default.
    pub fn location(&self) -> String {
        let path = self.0.path().join("docschema.db");
        self.1.as_ref().map_or(path.to_str().unwrap(), |(url, _)| url).to_owned()
    }

    pub async fn store(&self) -> Arc<dyn Store> {
        docschema_store::open(&self.location(), IfMissing::Create).await.unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut words = self.2.split_whitespace().chain([env!("CARGO_BIN_EXE_docschema")]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).args(line.split(' ')).current_dir(self.0.path());
        command.env_remove("DOCSCHEMA_STORE").env_remove("DOCSCHEMA_BUCKET");
        command.env_remove("DOCSCHEMA_TOKENS").env("DOCSCHEMA_AUTHOR", "tester");
        if let Some((url, bucket)) = &self.1 {
            command.env("DOCSCHEMA_STORE", url).env("DOCSCHEMA_BUCKET", bucket);
        }
        command
    }

    pub fn spawn(&self, line: &str) -> Child {
        let mut command = self.command(line);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Ran {
        self.pipe("", line)
    }

    pub fn pipe(&self, input: &str, line: &str) -> Ran {
        let mut child = self.spawn(line);
        // A command that fails early never reads it.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        let (created, error) =
            error.split_inclusive('\n').partition(|it| it.starts_with("note: created the "));
        Ran { status: output.status.code().unwrap(), out, error, created }
    }

    pub fn serve(&self, options: &str) -> Server {
        let mut child = self.spawn(format!("serve --listen 127.0.0.1:0 {options}").trim_end());
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = line.split_whitespace().find(|word| word.starts_with("http://")).unwrap();
        Server { url: url.to_owned(), bucket: self.bucket().to_owned(), process: Some(child) }
    }
}

pub struct Server {
    pub url: String,
    bucket: String,
    pub process: Option<Child>,
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            process.kill().and_then(|()| process.wait()).unwrap();
        }
    }
}

pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub text: String,
    pub body: Value,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Server {
    /// A server inside the test, for a store that only the test has.
    pub async fn within(
        store: Arc<dyn Store>,
        config: Config,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> (Self, JoinHandle<()>) {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let task = tokio::spawn(docschema_server::serve(listener, store, config, stop));
        (Self { url, bucket: BUCKET.to_owned(), process: None }, task)
    }

    /// `route` is a method and a path, which is inside the bucket unless it starts with a slash.
    pub fn ask(&self, route: &str, headers: &[(&str, &str)], body: impl ToString) -> Answer {
        self.try_ask(route, headers, body).expect(route)
    }

    pub fn try_ask(
        &self,
        route: &str,
        headers: &[(&str, &str)],
        body: impl ToString,
    ) -> Result<Answer, ureq::Error> {
        let (method, path) = route.split_once(' ').unwrap();
        let inside = if path.starts_with('/') {
            "".into()
        } else {
            format!("/api/buckets/{}/", self.bucket)
        };
        let mut request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{inside}{path}", self.url));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let config = config.timeout_global(Some(PATIENCE));
        let response = config.build().new_agent().run(request.body(body.to_string()).unwrap());
        let (parts, mut body) = response?.into_parts();
        let text = body.read_to_string()?;
        let body = serde_json::from_str(&text).unwrap_or_default();
        let answer = Answer { status: parts.status.as_u16(), headers: parts.headers, text, body };
        if answer.status >= 400 {
            assert_eq!(answer.header("content-type"), "application/problem+json", "{route}");
            assert_eq!(answer.body["status"], answer.status);
            assert_ne!(answer.body["detail"], "");
        }
        Ok(answer)
    }

    pub fn send(&self, route: &str, body: impl ToString) -> Answer {
        self.ask(route, &[], body)
    }

    /// The job at `path`, once it has ended.
    pub fn ending(&self, path: &str) -> Value {
        std::iter::repeat_with(|| self.get(path).body)
            .find(|job| job["state"] != "running")
            .unwrap()
    }

    /// The body of an answer or, on a slow machine, of the job that it became.
    pub fn finish(&self, answer: Answer) -> Value {
        match answer.status {
            202 => self.ending(answer.header("location"))["result"].take(),
            _ => answer.body,
        }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send(&format!("GET {path}"), "")
    }
}

/// A bucket, and its store for doing what another program would.
pub struct Fixture {
    pub bucket: Bucket,
    pub store: Arc<dyn Store>,
    pub folder: Folder,
}

impl Fixture {
    pub async fn new() -> Self {
        Self::on(Folder::new()).await
    }

    pub async fn on(folder: Folder) -> Self {
        let store = folder.store().await;
        let bucket = Bucket::open(store.clone(), folder.bucket(), IfMissing::Create).await.unwrap();
        Self { bucket, store, folder }
    }

    pub async fn plant(&self, key: &str, document: Value) {
        self.plant_all([(key.to_owned(), document)]).await;
    }

    pub async fn plant_all(&self, documents: impl IntoIterator<Item = (String, Value)>) {
        let write =
            |(key, document): (_, Value)| Write::put(key, document.to_string(), Expect::Anything);
        self.store
            .write(self.folder.bucket(), documents.into_iter().map(write).collect())
            .await
            .unwrap();
    }

    pub async fn stored(&self, key: &str) -> Value {
        serde_json::from_slice(&self.bucket.document(key).await.unwrap().text).unwrap()
    }

    pub async fn keys(&self, prefix: &str) -> Vec<String> {
        let batch = self.store.scan(self.folder.bucket(), &Scan::prefix(prefix)).await.unwrap();
        batch.iter().map(|entry| entry.key.to_owned()).collect()
    }

    /// From the current version.
    pub async fn attempt(
        &self,
        name: &str,
        schema: Value,
        major: bool,
    ) -> Result<Published, Error> {
        let catalog = &self.bucket.snapshot().await?.catalog;
        let base = catalog.history().current(name).map(|now| now.version);
        let draft = Draft { name: name.to_owned(), schema: Schema::new(schema), major };
        self.bucket.publish(&Publish { draft, base, message: None }, &Progress::default()).await
    }

    pub async fn publish(&self, name: &str, schema: Value) -> String {
        self.attempt(name, schema, false).await.unwrap().version.to_string()
    }

    pub async fn refusal(&self, name: &str, schema: Value) -> Review {
        match self.attempt(name, schema, false).await {
            Err(Error::Refused(review)) => *review,
            other => panic!("not refused: {other:?}"),
        }
    }
}

//! Every request to the server.

mod audits;
mod database;
mod documents;
mod http;
mod jobs;
mod problems;
mod transfer;

use docschema_api::{
    AdoptRequest, Adoption, AffectedRequest, AuditRequest, BucketRelations, Buckets, CheckRequest,
    CompactRequest, Compaction, InferRequest, Job, JoinPage, MigrateRequest, Migrated, Migrations,
    Preview, PreviewRequest, Problem, PublishRequest, Published, RetireRequest, Retirement,
};
use docschema_core::audit::AuditReport;
use docschema_core::evolution::Review;
use docschema_core::infer::Inferred;
use docschema_core::json;
use docschema_core::migrate::{Lineage, Migration};
use docschema_core::relations::JoinSummary;
use docschema_core::set::Settings;
use docschema_core::version::Version;
use docschema_web_model::route::url;
use gloo_net::http::{Method, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use database::{adopt_all, all_relations};
pub use http::PRECONDITION_FAILED;
use http::{body, request, request_as, send, write};
pub use jobs::{CANCELLED, Watcher};
pub use problems::{no_connection, problem};

pub type Answer<T> = Result<T, Box<Problem>>;

/// The routes of one bucket.
#[derive(Clone)]
pub struct Client(pub String);

pub async fn buckets() -> Answer<Buckets> {
    send(request(Method::GET, "/api/buckets"), None).await?.json()
}

/// One of the editor's own files.
pub async fn asset(path: &str) -> Answer<String> {
    send(request(Method::GET, path), None).await?.text()
}

/// Succeeds if the server knows `token`.
pub async fn try_token(token: String) -> Answer<()> {
    if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(problem("Not a token", "A token has no spaces or accents. Paste it again."));
    }
    send(request_as(Method::GET, "/api/buckets", Some(token)), None).await?.text().map(drop)
}

impl Client {
    pub async fn create(self) -> Answer<()> {
        send(self.request(Method::PUT, &[]), None).await?.text().map(drop)
    }

    /// A `BucketHistory`, as text that the worker reads too.
    pub async fn history(self) -> Answer<String> {
        send(self.request(Method::GET, &["history"]), None).await?.text()
    }

    pub async fn audit(self, request: AuditRequest, watch: Watcher) -> Answer<AuditReport> {
        self.run(&["audit"], &request, &watch).await
    }

    pub async fn infer(self, request: InferRequest, watch: Watcher) -> Answer<Inferred> {
        self.run(&["infer"], &request, &watch).await
    }

    pub async fn adopt(self, request: AdoptRequest, watch: Watcher) -> Answer<Adoption> {
        self.run(&["adopt"], &request, &watch).await
    }

    pub async fn encodings<T: DeserializeOwned>(self) -> Answer<T> {
        self.get(&["forms"], &[]).await
    }

    pub async fn compact(
        self,
        requests: Vec<CompactRequest>,
        watch: Watcher,
    ) -> Answer<Vec<Compaction>> {
        let mut answers = Vec::new();
        for request in requests {
            answers.push(self.run(&["compact"], &request, &watch).await?);
        }
        Ok(answers)
    }

    pub async fn migrations(self) -> Answer<Vec<Migration>> {
        self.get(&["migrations"], &[]).await.map(|Migrations { migrations }| migrations)
    }

    pub async fn add_migration(self, migration: Migration) -> Answer<Migration> {
        self.run(&["migrations"], &migration, &|_| true).await
    }

    pub async fn preview(self, request: PreviewRequest) -> Answer<Preview> {
        self.run(&["migrations", "preview"], &request, &|_| true).await
    }

    pub async fn migrate(self, request: MigrateRequest, watch: Watcher) -> Answer<Migrated> {
        self.run(&["migrate"], &request, &watch).await
    }

    pub async fn undo_migration(self, request: MigrateRequest, watch: Watcher) -> Answer<Migrated> {
        self.run(&["migrate", "undo"], &request, &watch).await
    }

    pub async fn retire(self, request: RetireRequest, watch: Watcher) -> Answer<Retirement> {
        self.run(&["retire"], &request, &watch).await
    }

    pub async fn lineage(self, name: String) -> Answer<Lineage> {
        self.get(&["lineage", &name], &[]).await
    }

    pub async fn relations(self) -> Answer<BucketRelations> {
        self.get(&["relations"], &[]).await
    }

    /// A page of the children of the document under `key`.
    pub async fn join(
        self,
        JoinSummary { from, to, via, .. }: JoinSummary,
        key: String,
        after: Option<String>,
    ) -> Answer<JoinPage> {
        let query = [("from", &from), ("to", &to), ("via", &via), ("key", &key)];
        let mut query = query.map(|(name, value)| (name, Some(value.as_str()))).to_vec();
        query.push(("after", after.as_deref()));
        self.get(&["join"], &query).await
    }

    /// Every issue of every document, as CSV.
    pub async fn failures(self) -> Answer<String> {
        let request = self.request(Method::POST, &["audit", "failures"]);
        send(request, body(&AuditRequest::default())?).await?.text()
    }

    /// Every document that a draft would break, as CSV.
    pub async fn affected(self, name: String, text: String) -> Answer<String> {
        let request = self.request(Method::POST, &["schemas", &name, "affected"]);
        send(request, body(&AffectedRequest { schema: parse(&text)? })?).await?.text()
    }

    /// Changes the settings as they are now, not as they were when the page was opened.
    pub async fn change_settings(self, change: impl FnOnce(&mut Settings)) -> Answer<()> {
        let reply = send(self.request(Method::GET, &["settings"]), None).await?;
        let (revision, mut settings) = (reply.revision(), reply.json()?);
        change(&mut settings);
        let request = self.request(Method::PUT, &["settings"]);
        write(request, body(&settings)?, Some(revision)).await?.text().map(drop)
    }

    /// Reviews a draft against the stored documents as well.
    pub async fn check(
        self,
        name: String,
        text: String,
        major: bool,
        watch: Watcher,
    ) -> Answer<Review> {
        let check = CheckRequest { schema: parse(&text)?, major, impact: true };
        self.run(&["schemas", &name, "check"], &check, &watch).await
    }

    pub async fn publish(self, publish: Publish, watch: Watcher) -> Answer<Published> {
        let Publish { name, text, base, major, message } = publish;
        let message = Some(message.trim().to_owned()).filter(|message| !message.is_empty());
        let publish = PublishRequest { schema: parse(&text)?, base, major, message };
        self.run(&["schemas", &name], &publish, &watch).await
    }

    async fn get<T: DeserializeOwned>(
        &self,
        steps: &[&str],
        query: &[(&str, Option<&str>)],
    ) -> Answer<T> {
        send(request(Method::GET, &self.url(steps, query)), None).await?.json()
    }

    /// Posts a request that the server may turn into a job.
    async fn run<T: DeserializeOwned>(
        &self,
        steps: &[&str],
        request: &impl Serialize,
        watch: &dyn Fn(&Job) -> bool,
    ) -> Answer<T> {
        let reply = send(self.request(Method::POST, steps), body(request)?).await?;
        self.finish(reply, watch).await?.json()
    }

    fn url(&self, steps: &[&str], query: &[(&str, Option<&str>)]) -> String {
        url(&[&["api", "buckets", &self.0], steps].concat(), query)
    }

    fn request(&self, method: Method, steps: &[&str]) -> RequestBuilder {
        request(method, &self.url(steps, &[]))
    }
}

pub struct Publish {
    pub name: String,
    pub text: String,
    pub base: Option<Version>,
    pub major: bool,
    pub message: String,
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Answer<T> {
    json::parse(text.as_bytes()).map_err(|error| problem("Unreadable JSON", &error.to_string()))
}

//! Every request to the server.

use std::time::Duration;

use docschema_api::{
    AdoptRequest, Adoption, AffectedRequest, AuditRequest, BucketRelations, Buckets, CheckRequest,
    CompactRequest, Compaction, DocumentPage, InferRequest, Job, JobState, JoinPage,
    MigrateRequest, Migrated, Migrations, Preview, PreviewRequest, Problem, PublishRequest,
    Published, Written,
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

use crate::session;

const MAX_REQUESTS_PER_PAGE: usize = 10;
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The title of the problem with which a cancelled job ends.
pub const CANCELLED: &str = "Cancelled";

pub type Answer<T> = Result<T, Box<Problem>>;

/// Told how a long job is going. Returning `false` cancels it.
pub type Watcher = Box<dyn Fn(&Job) -> bool>;

/// The routes of one bucket.
#[derive(Clone)]
pub struct Client(pub String);

pub async fn buckets() -> Answer<Vec<String>> {
    let listed: Buckets = send(request(Method::GET, "/api/buckets"), None).await?.json()?;
    Ok(listed.buckets)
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

    pub async fn forms<T: DeserializeOwned>(self) -> Answer<T> {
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

    pub async fn lineage(self, name: String) -> Answer<Lineage> {
        self.get(&["lineage", &name], &[]).await
    }

    pub async fn relations(self) -> Answer<BucketRelations> {
        self.get(&["relations"], &[]).await
    }

    /// The children of the document under `key`.
    pub async fn join(
        self,
        JoinSummary { from, to, via, .. }: JoinSummary,
        key: String,
    ) -> Answer<JoinPage> {
        let query = [("from", &from), ("to", &to), ("via", &via), ("key", &key)];
        self.get(&["join"], &query.map(|(name, value)| (name, Some(value.as_str())))).await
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

    pub async fn save_settings(self, settings: Settings) -> Answer<()> {
        send(self.request(Method::PUT, &["settings"]), body(&settings)?).await?.text().map(drop)
    }

    /// Reviews a draft against the stored documents as well.
    pub async fn check(self, name: String, text: String, watch: Watcher) -> Answer<Review> {
        let check = CheckRequest { schema: parse(&text)?, major: false, impact: true };
        self.run(&["schemas", &name, "check"], &check, &watch).await
    }

    pub async fn publish(self, publish: Publish, watch: Watcher) -> Answer<Published> {
        let Publish { name, text, base, major, message } = publish;
        let message = Some(message.trim().to_owned()).filter(|message| !message.is_empty());
        let publish = PublishRequest { schema: parse(&text)?, base, major, message };
        self.run(&["schemas", &name], &publish, &watch).await
    }

    /// Tries to fill a page of `limit`, as the server's own may be short.
    pub async fn documents(
        self,
        schema: Option<String>,
        after: Option<String>,
        limit: usize,
    ) -> Answer<DocumentPage> {
        let mut page = DocumentPage { documents: Vec::new(), next: after };
        for _ in 0..MAX_REQUESTS_PER_PAGE {
            let wanted = (limit - page.documents.len()).to_string();
            let query = [
                ("schema", schema.as_deref()),
                ("after", page.next.as_deref()),
                ("limit", Some(&wanted)),
            ];
            let DocumentPage { documents, next } = self.get(&["docs"], &query).await?;
            page.documents.extend(documents);
            page.next = next;
            if page.next.is_none() || page.documents.len() >= limit {
                break;
            }
        }
        Ok(page)
    }

    /// As the database holds it.
    pub async fn raw(self, key: String) -> Answer<String> {
        let url = self.url(&["docs", &key], &[("raw", Some("true"))]);
        send(request(Method::GET, &url), None).await?.text()
    }

    /// With its revision.
    pub async fn document(self, key: String) -> Answer<(serde_json::Value, String)> {
        let reply = send(self.request(Method::GET, &["docs", &key]), None).await?;
        let revision = reply.tag.trim_start_matches("W/").trim_matches('"').to_owned();
        Ok((reply.json()?, revision))
    }

    /// Replaces that revision and no other; with none, never replaces anything.
    pub async fn save(
        self,
        key: String,
        text: String,
        revision: Option<String>,
    ) -> Answer<Written> {
        let (title, detail) = if revision.is_some() {
            ("Changed meanwhile", "It changed after you opened it. Copy your edits, then reload.")
        } else {
            ("The key is taken", "Another document is stored under it. Choose a different key.")
        };
        let request = self.request(Method::PUT, &["docs", &key]);
        let request = match revision {
            Some(revision) => request.header("If-Match", &format!("\"{revision}\"")),
            None => request.header("If-None-Match", "*"),
        };
        let reply = send(request, Some(text)).await?;
        if reply.status == 412 {
            return Err(problem(title, detail));
        }
        reply.json()
    }

    pub async fn delete(self, key: String, revision: String, force: bool) -> Answer<()> {
        let url = self.url(&["docs", &key], &[("force", force.then_some("true"))]);
        let request = request(Method::DELETE, &url);
        send(request.header("If-Match", &format!("\"{revision}\"")), None).await?.text().map(drop)
    }

    async fn get<T: DeserializeOwned>(
        &self,
        steps: &[&str],
        query: &[(&str, Option<&str>)],
    ) -> Answer<T> {
        let reply = send(request(Method::GET, &self.url(steps, query)), None).await?;
        self.finish(reply, &|_| true).await?.json()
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

    /// Follows a job, if the reply started one, to the reply it ends with.
    async fn finish(&self, reply: Reply, watch: &dyn Fn(&Job) -> bool) -> Answer<Reply> {
        if reply.status != 202 {
            return Ok(reply);
        }
        let mut job: Job = reply.json()?;
        while job.state == JobState::Running {
            if !watch(&job) {
                send(self.request(Method::DELETE, &["jobs", &job.id]), None).await?;
            }
            sleep(POLL_INTERVAL).await;
            job = send(self.request(Method::GET, &["jobs", &job.id]), None).await?.json()?;
        }
        match job.status.zip(job.result).filter(|_| job.state != JobState::Cancelled) {
            Some((status, result)) => {
                Ok(Reply { status, body: result.get().into(), tag: "".into() })
            }
            None => Err(problem(CANCELLED, "The job was stopped before its end.")),
        }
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

pub fn problem(title: &str, detail: &str) -> Box<Problem> {
    Box::new(Problem { title: title.into(), detail: detail.into(), ..Problem::default() })
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Answer<T> {
    json::parse(text.as_bytes()).map_err(|error| problem("Unreadable JSON", &error.to_string()))
}

struct Reply {
    status: u16,
    body: String,
    tag: String,
}

impl Reply {
    fn text(self) -> Answer<String> {
        if (200..300).contains(&self.status) {
            return Ok(self.body);
        }
        let told = parse::<Problem>(&self.body).ok().filter(|told| !told.detail.is_empty());
        let untold =
            || problem("Unexpected answer", &format!("The server answered {}.", self.status));
        Err(told.map_or_else(untold, Box::new))
    }

    fn json<T: DeserializeOwned>(self) -> Answer<T> {
        parse(&self.text()?)
    }
}

fn request(method: Method, url: &str) -> RequestBuilder {
    request_as(method, url, session::token())
}

fn request_as(method: Method, url: &str, token: Option<String>) -> RequestBuilder {
    let request = RequestBuilder::new(url).method(method);
    match token {
        Some(token) => request.header("Authorization", &format!("Bearer {token}")),
        None => request,
    }
}

fn body(value: &impl Serialize) -> Answer<Option<String>> {
    serde_json::to_string(value).map(Some).map_err(|error| problem("Not sent", &error.to_string()))
}

async fn send(request: RequestBuilder, body: Option<String>) -> Answer<Reply> {
    let exchange = async {
        let response = match body {
            Some(body) => {
                request.header("Content-Type", "application/json").body(body)?.send().await?
            }
            None => request.send().await?,
        };
        if response.status() == 401 {
            session::set_refused(true);
        }
        let tag = response.headers().get("ETag").unwrap_or_default();
        Ok(Reply { status: response.status(), body: response.text().await?, tag })
    };
    exchange.await.map_err(|_: gloo_net::Error| no_connection())
}

pub fn no_connection() -> Box<Problem> {
    problem(
        "No connection",
        "The server cannot be reached. Check that it is running, then try again.",
    )
}

async fn sleep(duration: Duration) {
    let timer = js_sys::Promise::new(&mut |resolve, _| {
        leptos::prelude::set_timeout(
            move || drop(resolve.call0(&wasm_bindgen::JsValue::NULL)),
            duration,
        );
    });
    drop(timer.await);
}

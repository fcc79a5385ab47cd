//! Lets any operation that reports progress outlast its request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use docschema_api::{Job, JobState};
use docschema_bucket::{Bucket, Error, Progress};
use futures_util::{FutureExt, TryFutureExt};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::extract::InBucket;
use crate::partial::PartialResult;
use crate::pool;
use crate::problem::{Failure, Result};
use crate::{App, lock};

/// How long the result of a job can be fetched.
const RETENTION: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Jobs {
    by_id: Mutex<HashMap<String, Arc<Tracked>>>,
}

pub struct Tracked {
    id: String,
    kind: &'static str,
    /// `None` for a job on every bucket.
    bucket: Option<String>,
    /// Who started it, on a server with tokens.
    pub author: Option<String>,
    pub progress: Progress,
    partial: PartialResult,
    ending: OnceLock<Ending>,
}

struct Ending {
    state: JobState,
    status: u16,
    result: Box<RawValue>,
    time: Instant,
}

impl Jobs {
    pub fn find(&self, bucket: Option<&str>, id: &str) -> Result<Arc<Tracked>> {
        let found =
            lock(&self.by_id).get(id).filter(|job| job.bucket.as_deref() == bucket).cloned();
        found.ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, format!("there is no job {id:?}")))
    }

    fn add(&self, job: Arc<Tracked>) {
        let mut jobs = lock(&self.by_id);
        jobs.retain(|_, job| job.ending.get().is_none_or(|end| end.time.elapsed() < RETENTION));
        jobs.insert(job.id.clone(), job);
    }
}

impl Tracked {
    pub fn describe(&self) -> Job {
        let ending = self.ending.get();
        Job {
            id: self.id.clone(),
            kind: self.kind.to_owned(),
            state: ending.map_or(JobState::Running, |ending| ending.state),
            done: self.progress.done(),
            total: self.progress.total(),
            partial: ending.map_or_else(|| self.partial.to_json(), |_| None),
            status: ending.map(|ending| ending.status),
            result: ending.map(|ending| ending.result.clone()),
        }
    }

    fn end<T: Serialize>(&self, outcome: Outcome<T>) -> Response {
        let (state, status, result, failure) = match outcome {
            Ok((status, body)) => (JobState::Done, status.as_u16(), to_raw_value(&body), None),
            Err(error) => {
                let cancelled = matches!(error, Error::Cancelled);
                let Failure(mut problem) = error.into();
                problem.partial = self.partial.to_json();
                let state = if cancelled { JobState::Cancelled } else { JobState::Failed };
                (state, problem.status, to_raw_value(&problem), Some(Failure(problem)))
            }
        };
        let (Self { id, kind, bucket, author, .. }, documents) = (self, self.progress.done());
        // The editor checks drafts and searches too often for a line each.
        if !["check", "search", "count"].contains(kind) {
            // An import that nobody follows any more can still be resumed from the log.
            let resume = self.partial.resume_token();
            tracing::info!(id, kind, bucket, author, status, documents, resume, "job ended");
        }
        let (result, time) = (result.unwrap_or_default(), Instant::now());
        let ending = self.ending.get_or_init(|| Ending { state, status, result, time });
        let success = (StatusCode::from_u16(status).unwrap_or_default(), Json(&ending.result));
        failure.map_or(Ok(success), Err).into_response()
    }
}

type Outcome<T> = docschema_bucket::Result<(StatusCode, T)>;

/// Stops work whose client went away before it was given a job to follow.
struct CancelOnDrop(Option<Progress>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(Progress::cancel);
    }
}

/// What a handler needs to start a job in the bucket that the path names.
pub struct Runner {
    app: Arc<App>,
    pub bucket: Arc<Bucket>,
    pub partial: PartialResult,
    bucket_path: String,
}

impl FromRequestParts<Arc<App>> for Runner {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        app: &Arc<App>,
    ) -> std::result::Result<Self, Response> {
        let InBucket(bucket) = InBucket::from_request_parts(parts, app).await?;
        // The path starts /api/buckets/{bucket}, with the name encoded already.
        let bucket_path = parts.uri.path().split('/').take(4).collect::<Vec<_>>().join("/");
        Ok(Self { app: app.clone(), bucket, partial: PartialResult::default(), bucket_path })
    }
}

impl Runner {
    /// Answers with the outcome of `work`, or with 202 and a job if it reads documents for long.
    pub async fn run<T, F>(
        self,
        kind: &'static str,
        work: impl FnOnce(Arc<Bucket>, Progress) -> F,
    ) -> Response
    where
        T: Serialize + 'static,
        F: Future<Output = docschema_bucket::Result<T>> + Send + 'static,
    {
        let work = |bucket, progress| work(bucket, progress).map_ok(|body| (StatusCode::OK, body));
        self.run_with_status(kind, work).await
    }

    pub async fn run_with_status<T, F>(
        self,
        kind: &'static str,
        work: impl FnOnce(Arc<Bucket>, Progress) -> F,
    ) -> Response
    where
        T: Serialize,
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let Self { app, bucket, partial, bucket_path } = self;
        let (name, author) = (bucket.name().to_owned(), bucket.author().map(str::to_owned));
        let start = Start { app, bucket: Some(name), author, partial, path: bucket_path };
        start.run(kind, |progress| work(bucket, progress)).await
    }
}

/// Where a job runs, and for whom.
pub struct Start {
    pub app: Arc<App>,
    /// `None` for every bucket.
    pub bucket: Option<String>,
    pub author: Option<String>,
    pub partial: PartialResult,
    /// What comes before `/jobs` in its address.
    pub path: String,
}

impl Start {
    pub async fn run<T, F>(self, kind: &'static str, work: impl FnOnce(Progress) -> F) -> Response
    where
        T: Serialize,
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let Self { app, bucket, author, partial, path } = self;
        let job = Arc::new(Tracked {
            id: uuid::Uuid::now_v7().to_string(),
            kind,
            bucket,
            author,
            progress: Progress::default(),
            partial,
            ending: OnceLock::new(),
        });
        let mut abandoned = CancelOnDrop(Some(job.progress.clone()));
        let (work, tracked) = (work(job.progress.clone()), job.clone());
        let (running, tracked) = (pool::spawn(work.map(move |it| tracked.end(it))), job.clone());
        let broke_off = move |error: std::io::Error| tracked.end::<()>(Err(error.into()));
        let mut task = tokio::spawn(running.unwrap_or_else(broke_off));
        loop {
            if let Ok(answer) = tokio::time::timeout(app.config.patience, &mut task).await {
                return answer.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR).into_response();
            }
            if job.progress.done() > 0 {
                break;
            }
        }
        abandoned.0 = None;
        app.jobs.add(job.clone());
        let (mut stopping, progress) = (app.stopping.subscribe(), job.progress.clone());
        tokio::spawn(async move {
            tokio::select! {
                _ = &mut task => return,
                _ = stopping.wait_for(|stopping| *stopping) => progress.cancel(),
            }
            // The server stays until the job is at a step from which it can be resumed.
            let _ = task.await;
        });
        let location = [(LOCATION, format!("{path}/jobs/{}", job.id))];
        (StatusCode::ACCEPTED, location, Json(job.describe())).into_response()
    }
}

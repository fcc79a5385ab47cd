//! Lets any operation that reports progress outlast its request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::OriginalUri;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use docschema_api::{Job, JobState};
use docschema_bucket::{Bucket, Error, Progress};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::{Semaphore, oneshot};

use crate::problem::{Failure, Result};
use crate::{App, lock};

/// How long the result of a job can be fetched.
const RETENTION: Duration = Duration::from_secs(3600);

pub struct Jobs {
    by_id: Mutex<HashMap<String, Arc<Tracked>>>,
    slots: Arc<Semaphore>,
}

pub struct Tracked {
    id: String,
    kind: &'static str,
    bucket: String,
    /// Who started it, on a server with tokens.
    pub author: Option<String>,
    pub progress: Progress,
    ending: OnceLock<Ending>,
}

struct Ending {
    state: JobState,
    status: u16,
    result: Option<Box<RawValue>>,
    time: Instant,
}

impl Jobs {
    pub fn new(at_once: usize) -> Self {
        Self { by_id: Mutex::default(), slots: Arc::new(Semaphore::new(at_once)) }
    }

    /// Returns once each has stopped at a step from which it can be resumed.
    pub async fn cancel_all(&self) {
        lock(&self.by_id).values().for_each(|job| job.progress.cancel());
        while lock(&self.by_id).values().any(|job| job.ending.get().is_none()) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub fn find(&self, bucket: &str, id: &str) -> Result<Arc<Tracked>> {
        let found = lock(&self.by_id).get(id).filter(|job| job.bucket == bucket).cloned();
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
            partial: ending.map_or_else(|| self.progress.partial(), |_| None),
            status: ending.map(|ending| ending.status),
            result: ending.and_then(|ending| ending.result.clone()),
        }
    }

    fn end<T: Serialize>(&self, outcome: Outcome<T>) -> Response {
        let cancelled = matches!(outcome, Err(Error::Cancelled));
        let outcome = outcome.map_err(|error| {
            let mut failure = Failure::from(error);
            failure.0.partial = self.progress.partial();
            failure
        });
        let (state, status, result) = match &outcome {
            Ok((status, body)) => (JobState::Done, status.as_u16(), to_raw_value(body)),
            Err(Failure(problem)) => {
                let state = if cancelled { JobState::Cancelled } else { JobState::Failed };
                (state, problem.status, to_raw_value(problem))
            }
        };
        let (Self { id, kind, bucket, author, .. }, documents) = (self, self.progress.done());
        // The editor checks drafts too often for a line each.
        if *kind != "check" {
            // An import that nobody follows any more can still be resumed from the log.
            let partial = self.progress.partial().unwrap_or_default();
            let resume = partial["resume"].as_str();
            tracing::info!(id, kind, bucket, author, status, documents, resume, "job ended");
        }
        self.ending.get_or_init(|| Ending {
            state,
            status,
            result: result.ok(),
            time: Instant::now(),
        });
        outcome.map(|(status, body)| (status, Json(body))).into_response()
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

impl App {
    /// For an operation that counts toward the limit on jobs.
    pub fn progress(&self) -> Progress {
        Progress::limited(self.jobs.slots.clone())
    }

    /// Answers with the outcome of `work`, or with 202 and a job if it reads documents for long.
    pub async fn run_job<
        T: Serialize + Send + 'static,
        F: Future<Output = Outcome<T>> + Send + 'static,
    >(
        &self,
        kind: &'static str,
        bucket: Arc<Bucket>,
        OriginalUri(uri): OriginalUri,
        work: impl FnOnce(Arc<Bucket>, Progress) -> F,
    ) -> Response {
        let job = Arc::new(Tracked {
            id: uuid::Uuid::now_v7().to_string(),
            kind,
            bucket: bucket.name().to_owned(),
            author: bucket.author().map(str::to_owned),
            progress: self.progress(),
            ending: OnceLock::new(),
        });
        let mut abandoned = CancelOnDrop(Some(job.progress.clone()));
        let (reply, mut answer) = oneshot::channel();
        // A task of its own, so that even a panic ends the job.
        let (task, tracked) = (tokio::spawn(work(bucket, job.progress.clone())), job.clone());
        tokio::spawn(async move {
            let outcome =
                task.await.unwrap_or_else(|error| Err(std::io::Error::other(error).into()));
            reply.send(tracked.end(outcome))
        });
        loop {
            if let Ok(answer) = tokio::time::timeout(self.config.patience, &mut answer).await {
                return answer.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR).into_response();
            }
            if job.progress.done() > 0 {
                break;
            }
        }
        abandoned.0 = None;
        self.jobs.add(job.clone());
        // The path starts /api/buckets/{bucket}, with the name encoded already.
        let bucket_path = uri.path().split('/').take(4).collect::<Vec<_>>().join("/");
        let location = [(LOCATION, format!("{bucket_path}/jobs/{}", job.id))];
        (StatusCode::ACCEPTED, location, Json(job.describe())).into_response()
    }
}

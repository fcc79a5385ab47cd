//! Follows a request that the server has made a job.

use docschema_api::{Job, JobState};
use docschema_web_model::route::url;
use gloo_net::http::Method;
use gloo_timers::future::TimeoutFuture;

use super::http::{Reply, request, send};
use super::{Answer, Client, problem};

const POLL_MILLISECONDS: u32 = 250;

/// The title of the problem with which a cancelled job ends.
pub const CANCELLED: &str = "Cancelled";

/// Told how a long job is going. Returning `false` cancels it.
pub type Watcher = Box<dyn Fn(&Job) -> bool>;

impl Client {
    pub(super) async fn finish(&self, reply: Reply, watch: &dyn Fn(&Job) -> bool) -> Answer<Reply> {
        follow(&self.url(&[], &[]), reply, watch).await
    }
}

/// Follows a job, if the reply started one, to the reply it ends with. `base` is the address of
/// the bucket, or of the whole API for a job on all buckets.
pub(super) async fn follow(
    base: &str,
    reply: Reply,
    watch: &dyn Fn(&Job) -> bool,
) -> Answer<Reply> {
    if reply.status != 202 {
        return Ok(reply);
    }
    let mut job: Job = reply.json()?;
    let address = base.to_owned() + &url(&["jobs", &job.id], &[]);
    while job.state == JobState::Running {
        if !watch(&job) {
            send(request(Method::DELETE, &address), None).await?;
        }
        TimeoutFuture::new(POLL_MILLISECONDS).await;
        job = send(request(Method::GET, &address), None).await?.json()?;
    }
    match job.status.zip(job.result).filter(|_| job.state != JobState::Cancelled) {
        Some((status, result)) => Ok(Reply { status, body: result.get().into(), tag: "".into() }),
        None => Err(problem(CANCELLED, "The job was stopped before its end.")),
    }
}

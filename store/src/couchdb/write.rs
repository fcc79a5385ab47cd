//! Conditional writes through `_bulk_docs`.

use std::collections::VecDeque;

use reqwest::StatusCode;
use serde::Deserialize;

use super::http::{ErrorBody, Request};
use super::rows::Base;
use super::{CouchDb, document};
use crate::remote::is_ours;
use crate::remote::link::{Attempt, Failure, Link};
use crate::remote::rounds::{Optimistic, done};
use crate::{Expect, Outcome, Revision, Write, async_trait};

/// One bad document makes CouchDB answer a whole request with these.
pub const REJECTIONS: [StatusCode; 3] =
    [StatusCode::BAD_REQUEST, StatusCode::PRECONDITION_FAILED, StatusCode::PAYLOAD_TOO_LARGE];

/// What CouchDB made of one document.
pub enum Reply {
    Written(Revision),
    /// Fewer nodes took it than were asked to. A rival write may have reached the others.
    Undecided(Revision),
    Conflict,
    Refused(String),
}

#[async_trait]
impl Optimistic for CouchDb {
    fn link(&self) -> &Link {
        &self.http.link
    }

    async fn attempt(&self, bucket: &str, writes: &[&Write]) -> Attempt<Vec<Option<Outcome>>> {
        let copies = self.shape(bucket).await?.copies;
        let mut outcomes = Vec::with_capacity(writes.len());
        let claimed =
            |write: &Write| copies > 1 && is_ours(&write.key) && write.expect != Expect::Anything;
        for run in writes.chunk_by(|a, b| !claimed(a) && !claimed(b)) {
            match run {
                [write] if claimed(write) => {
                    outcomes.push(self.write_claimed(bucket, write, copies).await?);
                }
                _ => {
                    let bases = self.bases(bucket, run).await?;
                    outcomes.extend(self.write_over(bucket, run, bases, copies).await?);
                }
            }
        }
        Ok(outcomes)
    }
}

impl CouchDb {
    /// What each write would replace. It is read even when the write names a revision, because
    /// CouchDB can accept a revision of a document that never existed.
    pub(super) async fn bases(
        &self,
        bucket: &str,
        writes: &[&Write],
    ) -> Attempt<Vec<Option<Base>>> {
        if writes.iter().all(|write| write.expect == Expect::Absent) {
            return Ok(vec![None; writes.len()]);
        }
        let keys: Vec<&str> = writes.iter().map(|write| write.key.as_str()).collect();
        Ok(self.look_up(bucket, &keys, true, |row| row.base()).await?)
    }

    pub(super) async fn write_over(
        &self,
        bucket: &str,
        writes: &[&Write],
        bases: Vec<Option<Base>>,
        copies: usize,
    ) -> Attempt<Vec<Option<Outcome>>> {
        let mut outcomes = vec![Some(Outcome::Conflict); writes.len()];
        let (mut sent, mut bodies) = (Vec::new(), Vec::new());
        for (index, (write, base)) in writes.iter().zip(&bases).enumerate() {
            if write.applies_to(base.as_ref().map(|base| base.revision.as_str())) {
                match document::encode(write, base.as_ref()) {
                    Ok(body) => {
                        sent.push(index);
                        bodies.push(body);
                    }
                    Err(cause) => outcomes[index] = Some(cause.into()),
                }
            }
        }
        for (index, reply) in sent.into_iter().zip(self.bulk(bucket, &bodies, copies).await?) {
            let Write { key, text, expect, .. } = writes[index];
            let written = |revision| done(bases[index].is_some(), text.as_ref().map(|_| revision));
            outcomes[index] = match reply {
                Reply::Written(revision) => Some(written(revision)),
                Reply::Undecided(revision) => {
                    self.has_won(bucket, key, &revision, copies).await?.then(|| written(revision))
                }
                Reply::Conflict => (*expect == Expect::Absent).then_some(Outcome::Conflict),
                Reply::Refused(cause) => Some(Outcome::Refused(cause)),
            };
        }
        // Deleting the winner uncovers the losers. They go second, so a conflict costs none of them.
        let (mut keys, mut removals) = (Vec::new(), Vec::new());
        for ((write, base), outcome) in writes.iter().zip(&bases).zip(&outcomes) {
            let deleted = base.iter().filter(|_| *outcome == Some(Outcome::Deleted));
            for revision in deleted.flat_map(|base| &base.conflicts) {
                keys.push(&write.key);
                removals.push(document::removal(&write.key, revision));
            }
        }
        for (key, reply) in
            keys.iter().zip(self.link().retry(|| self.bulk(bucket, &removals, copies)).await?)
        {
            if let Reply::Refused(cause) = reply {
                let cause =
                    format!("a conflicting revision of {key:?} is left in its place: {cause}");
                return Err(self.link().unavailable(cause).into());
            }
        }
        Ok(outcomes)
    }

    /// One reply for each body, once `quorum` nodes have it or all have answered.
    pub(super) async fn bulk(
        &self,
        bucket: &str,
        bodies: &[String],
        quorum: usize,
    ) -> Attempt<Vec<Reply>> {
        #[derive(Deserialize)]
        struct Row {
            rev: Option<Revision>,
            #[serde(flatten)]
            error_body: ErrorBody,
        }
        let mut replies = Vec::with_capacity(bodies.len());
        let mut parts: VecDeque<_> = Some(bodies).filter(|it| !it.is_empty()).into_iter().collect();
        while let Some(part) = parts.pop_front() {
            let body = format!(r#"{{"docs":[{}]}}"#, part.join(","));
            let request = Request::post(bucket, &["_bulk_docs"], body).with("w", quorum);
            let answer = self.http.send(&request.tolerating(&REJECTIONS)).await?;
            if answer.status.is_success() {
                for Row { rev, error_body } in self.http.parse::<Vec<Row>>(&answer)? {
                    replies.push(reply(answer.status, rev, &error_body)?);
                }
            } else if part.len() == 1 {
                replies.push(Reply::Refused(format!("CouchDB says {}", answer.error_body())));
            } else {
                let (first, second) = part.split_at(part.len() / 2);
                parts.push_front(second);
                parts.push_front(first);
            }
        }
        match replies.len() == bodies.len() {
            true => Ok(replies),
            false => Err(Failure::Transient("a write was answered only in part".to_owned())),
        }
    }
}

fn reply(status: StatusCode, revision: Option<Revision>, error_body: &ErrorBody) -> Attempt<Reply> {
    Ok(match (error_body.error.as_str(), revision) {
        ("", Some(revision)) if status == StatusCode::ACCEPTED => Reply::Undecided(revision),
        ("", Some(revision)) => Reply::Written(revision),
        ("conflict", _) => Reply::Conflict,
        ("forbidden" | "unauthorized", _) => Reply::Refused(format!("CouchDB says {error_body}")),
        _ => return Err(Failure::Transient(error_body.to_string())),
    })
}

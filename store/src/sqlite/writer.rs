//! The thread that writes. Requests that wait together share one transaction, and so one sync.

use std::sync::mpsc;
use std::thread::JoinHandle;

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use tokio::sync::oneshot;

use super::{Failure, bucket_row, bulky};
use crate::{Expect, Outcome, Write};

const MAX_REQUESTS_PER_TRANSACTION: usize = 256;

type Answer = Result<Vec<Outcome>, Failure>;

struct Request {
    bucket: String,
    writes: Vec<Write>,
    reply: oneshot::Sender<Answer>,
}

pub struct Writer(Option<(mpsc::Sender<Request>, JoinHandle<()>)>);

impl Writer {
    pub fn start(mut connection: Connection) -> Self {
        let (sender, requests) = mpsc::channel::<Request>();
        let thread = std::thread::spawn(move || {
            while let Ok(first) = requests.recv() {
                let waiting = std::iter::once(first).chain(requests.try_iter());
                let group: Vec<_> = waiting.take(MAX_REQUESTS_PER_TRANSACTION).collect();
                let answers = commit(&mut connection, &group)
                    .unwrap_or_else(|failure| vec![Err(failure); group.len()]);
                for (request, answer) in group.into_iter().zip(answers) {
                    // Whoever asked may have stopped waiting.
                    let _ = request.reply.send(answer);
                }
            }
        });
        Self(Some((sender, thread)))
    }

    pub async fn write(&self, bucket: &str, writes: Vec<Write>) -> Answer {
        let (reply, answer) = oneshot::channel();
        if let Some((sender, _)) = &self.0 {
            // If the thread is gone the reply is dropped, which is reported below.
            let _ = sender.send(Request { bucket: bucket.to_owned(), writes, reply });
        }
        answer.await.map_err(|_| Failure::Unusable("the writing thread stopped".to_owned()))?
    }
}

/// Closing the last connection folds the log into the file, which can then be copied alone.
impl Drop for Writer {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

fn commit(connection: &mut Connection, group: &[Request]) -> Result<Vec<Answer>, Failure> {
    // A deferred transaction could fail, not wait, when another process writes first.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let answers = group.iter().map(|request| match apply(&transaction, request) {
        Err(failure @ Failure::Unusable(_)) => Err(failure),
        answer => Ok(answer),
    });
    let answers = answers.collect::<Result<_, _>>()?;
    transaction.commit()?;
    Ok(answers)
}

fn apply(connection: &Connection, request: &Request) -> Answer {
    let mut bucket = bucket_row(connection, &request.bucket)?;
    let prepare = |sql| connection.prepare_cached(sql);
    let mut insert = prepare("INSERT OR IGNORE INTO documents VALUES (?1, ?2, ?3, ?4)")?;
    let mut select = prepare("SELECT revision FROM documents WHERE bucket = ?1 AND key = ?2")?;
    let mut delete = prepare("DELETE FROM documents WHERE bucket = ?1 AND key = ?2")?;
    let mut update =
        prepare("UPDATE documents SET revision = ?3, body = ?4 WHERE bucket = ?1 AND key = ?2")?;

    let mut outcomes = Vec::with_capacity(request.writes.len());
    for Write { key, text, expect } in &request.writes {
        bucket.revision += 1;
        let body = text.as_ref().map(|text| bulky::inline(key, text));
        let row = params![bucket.id, key, bucket.revision, body];
        if text.is_some() && expect.holds(None) && insert.execute(row)? == 1 {
            bucket.documents += 1;
            outcomes.push(Outcome::Created(bucket.revision.to_string()));
            continue;
        }
        let stored: Option<i64> = select.query_row(&row[..2], |row| row.get(0)).optional()?;
        let matches = |stored: i64| Expect::holds(expect, Some(&stored.to_string()));
        outcomes.push(if !stored.is_some_and(matches) {
            Outcome::Conflict
        } else if text.is_some() {
            update.execute(row)?;
            Outcome::Replaced(bucket.revision.to_string())
        } else {
            delete.execute(&row[..2])?;
            bucket.documents -= 1;
            Outcome::Deleted
        });
    }
    for (Write { key, text, .. }, outcome) in request.writes.iter().zip(&outcomes) {
        if matches!(outcome, Outcome::Created(_) | Outcome::Replaced(_) | Outcome::Deleted) {
            bulky::write(connection, bucket.id, key, text.as_deref())?;
        }
    }
    prepare("UPDATE buckets SET revision = ?2, documents = ?3 WHERE id = ?1")?.execute([
        bucket.id,
        bucket.revision,
        bucket.documents,
    ])?;
    Ok(outcomes)
}

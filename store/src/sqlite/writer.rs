//! The thread that writes. Requests that wait together share one transaction, and so one sync.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::oneshot;

use super::failure::{Attempt, Failure};
use super::file::File;

const MAX_REQUESTS_PER_TRANSACTION: usize = 256;
/// How often an idle store looks whether its file is still there.
const CHECK_EVERY: Duration = Duration::from_millis(100);

type Change = Box<dyn FnOnce(&Connection) -> Attempt<()> + Send>;
/// A change, and who waits for its commit.
type Request = (Change, oneshot::Sender<Attempt<()>>);

pub struct Writer(Option<(mpsc::Sender<Request>, JoinHandle<()>)>);

impl Writer {
    pub fn start(file: Arc<File>, mut connection: Connection) -> Self {
        let (sender, requests) = mpsc::channel();
        let thread = std::thread::spawn(move || {
            if let Some(unanswered) = serve(&file, &mut connection, &requests) {
                let loss = file.abandon(connection);
                for reply in unanswered.into_iter().chain(requests.iter().map(|(_, it)| it)) {
                    let _ = reply.send(Err(loss.clone()));
                }
            }
        });
        Self(Some((sender, thread)))
    }

    /// Gives the outcome of `change` once that is durable.
    pub async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Connection) -> Attempt<T> + Send + 'static,
    ) -> Attempt<T> {
        let ((give, outcome), (reply, committed)) = (oneshot::channel(), oneshot::channel());
        let change: Change = Box::new(|it| change(it).map(|outcome| drop(give.send(outcome))));
        if let Some((sender, _)) = &self.0 {
            // If the thread is gone the reply is dropped, which is reported below.
            let _ = sender.send((change, reply));
        }
        committed
            .await
            .map_err(|_| Failure::Unavailable("the writing thread stopped".to_owned()))??;
        Ok(outcome.await?)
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

/// Until the store is dropped, or else until its file is lost, with the replies that are then owed.
fn serve(
    file: &File,
    connection: &mut Connection,
    requests: &Receiver<Request>,
) -> Option<Vec<oneshot::Sender<Attempt<()>>>> {
    loop {
        let first = match requests.recv_timeout(CHECK_EVERY) {
            Ok(first) => first,
            Err(_) if file.check().is_err() => return Some(Vec::new()),
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return None,
        };
        let waiting = std::iter::once(first).chain(requests.try_iter());
        let (changes, replies): (_, Vec<_>) = waiting.take(MAX_REQUESTS_PER_TRANSACTION).unzip();
        let answers = file.check().and_then(|()| commit(connection, changes));
        if file.check().is_err() {
            return Some(replies);
        }
        let answers = answers.unwrap_or_else(|failure| vec![Err(failure); replies.len()]);
        for (reply, answer) in replies.into_iter().zip(answers) {
            // Whoever asked may have stopped waiting.
            let _ = reply.send(answer);
        }
    }
}

fn commit(connection: &mut Connection, changes: Vec<Change>) -> Attempt<Vec<Attempt<()>>> {
    // A deferred transaction could fail, not wait, when another process writes first.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let answers = changes.into_iter().map(|change| match change(&transaction) {
        Err(failure @ Failure::Unavailable(_)) => Err(failure),
        answer => Ok(answer),
    });
    let answers = answers.collect::<Attempt<_>>()?;
    transaction.commit()?;
    Ok(answers)
}

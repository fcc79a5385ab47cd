//! Runs work on a thread of its own, where no computing can hold up other requests.

use std::io;

use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// Starts `work` at once. Dropping the future stops it when it next waits. A panic is an error.
///
/// The runtime's pool would not do: work waits for that pool, and could come to fill it.
pub fn aside<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> impl Future<Output = io::Result<T>> + Send {
    let ((mut reply, answer), runtime, work) =
        (oneshot::channel(), Handle::current(), Box::pin(work));
    let thread = std::thread::Builder::new().spawn(move || {
        let outcome = runtime.block_on(async {
            tokio::select! { biased; () = reply.closed() => None, outcome = work => Some(outcome) }
        });
        drop(outcome.map(|outcome| reply.send(outcome)));
    });
    async move {
        thread?;
        answer.await.map_err(|_| io::Error::other("the work broke off; see the server's log"))
    }
}

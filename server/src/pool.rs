//! The threads for work that may compute for long, where it cannot hold up other requests.

use std::io;
use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;

/// They start as they are needed, and end when they have been idle. Further work waits its turn.
pub const MAX_THREADS: usize = 512;
/// Enough for the deepest schema that is accepted, even in an unoptimised build.
const STACK_BYTES: usize = 4 << 20;

/// Only its blocking threads are used. Those of the server's own runtime would not do: work waits
/// for them, and could come to fill them.
static POOL: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_current_thread()
        .max_blocking_threads(MAX_THREADS)
        .thread_stack_size(STACK_BYTES)
        .build()
});

/// Starts `work` at once. Dropping the future stops it when it next waits. A panic is an error.
pub fn spawn<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> impl Future<Output = io::Result<T>> + Send {
    let ((mut reply, answer), runtime, work) =
        (oneshot::channel(), Handle::current(), Box::pin(work));
    let run = move || {
        let outcome = runtime.block_on(async {
            tokio::select! { biased; () = reply.closed() => None, outcome = work => Some(outcome) }
        });
        drop(outcome.map(|outcome| reply.send(outcome)));
    };
    let started = POOL.as_ref().map(|pool| drop(pool.spawn_blocking(run)));
    async move {
        started.map_err(io::Error::other)?;
        answer.await.map_err(|_| io::Error::other("the work broke off; see the server's log"))
    }
}

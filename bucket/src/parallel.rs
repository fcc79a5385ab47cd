//! Runs work that needs the processor off the async threads.

use std::sync::Arc;

use futures_util::{Stream, TryStreamExt};

use crate::Result;

/// Starts `work` at once, whether or not the future is polled.
pub fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> impl Future<Output = Result<T>> + Send {
    let task = tokio::task::spawn_blocking(work);
    async { task.await.map_err(std::io::Error::other)? }
}

/// How many items to have in hand so that every core stays busy.
pub(crate) fn width() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from) + 2
}

/// Maps items on all cores and gives the results in order. Only a few items are held at a time.
pub fn ordered<I: Send + 'static, T: Send + 'static>(
    items: impl Stream<Item = Result<I>> + Send,
    work: impl Fn(I) -> Result<T> + Send + Sync + 'static,
) -> impl Stream<Item = Result<T>> + Send {
    let work = Arc::new(work);
    let start = move |item| {
        let work = work.clone();
        blocking(move || work(item))
    };
    items.map_ok(start).try_buffered(width())
}

/// The items of a source that blocks, until it gives `None`.
pub fn pull<I: Send + 'static>(
    next: impl FnMut() -> Result<Option<I>> + Send + 'static,
) -> impl Stream<Item = Result<I>> + Send {
    futures_util::stream::try_unfold(next, |mut next| {
        blocking(move || Ok(next()?.map(|item| (item, next))))
    })
}

//! Repeats a compare-and-swap that another writer has won.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use crate::{Error, Result};

const MAX_ATTEMPTS: u32 = 200;
const MAX_PAUSE: Duration = Duration::from_millis(50);

/// Runs `attempt` until it gives something. `None` means that it met a conflict.
pub(crate) async fn retry<T, F>(attempt: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = Result<Option<T>>>,
{
    for conflicts in 0..MAX_ATTEMPTS {
        back_off(conflicts).await;
        // Attempts nest, and would make every future above them large.
        if let Some(done) = Box::pin(attempt()).await? {
            return Ok(done);
        }
    }
    Err(Error::Contended)
}

/// The pause is random, so that the writers who lost do not meet again.
pub(crate) async fn back_off(conflicts: u32) {
    if conflicts > 0 {
        let longest = MAX_PAUSE.min(Duration::from_millis(1 << conflicts.min(16)));
        let share = RandomState::new().hash_one(()) as f64 / u64::MAX as f64;
        tokio::time::sleep(longest.mul_f64(share)).await;
    }
}

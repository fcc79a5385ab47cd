//! Bounds how many scans and imports run at once.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Error, Result};

/// Long enough for a burst of short scans to pass.
const WAIT: Duration = Duration::from_secs(3);

/// Clones share their count. The default is no limit.
#[derive(Debug, Clone, Default)]
pub struct ScanLimit(Option<Arc<Semaphore>>);

impl ScanLimit {
    pub fn new(at_once: usize) -> Self {
        Self(Some(Arc::new(Semaphore::new(at_once))))
    }

    pub(crate) async fn acquire(&self) -> Result<Option<OwnedSemaphorePermit>> {
        let Some(permits) = self.0.clone() else { return Ok(None) };
        let permit = tokio::time::timeout(WAIT, permits.acquire_owned()).await;
        permit.ok().and_then(|permit| permit.ok()).map(Some).ok_or(Error::Busy)
    }
}

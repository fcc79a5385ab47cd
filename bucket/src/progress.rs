//! How far a long operation has come, and the way to stop it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Error, Result};

/// Long enough for a burst of short scans to pass.
const SLOT_WAIT: Duration = Duration::from_secs(3);

/// Counts documents. Clones share their state.
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
    partial: Mutex<Option<Value>>,
    slots: Option<Arc<Semaphore>>,
}

impl Progress {
    /// For an operation that needs one of `slots` while it reads or writes many documents.
    pub fn limited(slots: Arc<Semaphore>) -> Self {
        Self(Arc::new(State { slots: Some(slots), ..State::default() }))
    }

    /// What was last [noted](Progress::note).
    pub fn partial(&self) -> Option<Value> {
        self.0.partial.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Keeps the result so far, for whoever follows the operation or finds that it failed.
    pub fn note(&self, partial: &impl Serialize) {
        let partial = serde_json::to_value(partial).ok();
        *self.0.partial.lock().unwrap_or_else(PoisonError::into_inner) = partial;
    }

    pub fn done(&self) -> u64 {
        self.0.done.load(Relaxed)
    }

    pub fn total(&self) -> Option<u64> {
        Some(self.0.total.load(Relaxed)).filter(|total| *total > 0)
    }

    /// The operation stops at its next step, unless it has begun to commit.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub(crate) async fn slot(&self) -> Result<Option<OwnedSemaphorePermit>> {
        let Some(slots) = self.0.slots.clone() else { return Ok(None) };
        let slot = tokio::time::timeout(SLOT_WAIT, slots.acquire_owned()).await;
        slot.ok().and_then(|slot| slot.ok()).map(Some).ok_or(Error::Busy)
    }

    pub(crate) fn begin(&self, total: u64) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    pub(crate) fn advance(&self, documents: usize) -> Result<()> {
        self.0.done.fetch_add(documents as u64, Relaxed);
        self.proceed()
    }

    pub(crate) fn proceed(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

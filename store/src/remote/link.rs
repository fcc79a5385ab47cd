//! How long to wait for a server, and how long to keep trying one that fails.

use std::fmt::Display;
use std::time::{Duration, Instant};

use crate::{Result, StoreError};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// Trying again may help. If it was a write, it may have happened.
    Transient(String),
    Final(StoreError),
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Final(error)
    }
}

/// The result of trying once.
pub type Attempt<T> = std::result::Result<T, Failure>;

pub struct Link {
    /// The URL without credentials and options.
    pub name: String,
    /// For one request.
    pub timeout: Duration,
    /// How long after a failure new attempts are still made.
    pub patience: Duration,
}

impl Link {
    pub fn unavailable(&self, cause: impl Display) -> StoreError {
        StoreError::Unavailable { store: self.name.clone(), cause: cause.to_string() }
    }

    pub fn give_up(&self, failure: Failure) -> StoreError {
        match failure {
            Failure::Transient(cause) => self.unavailable(cause),
            Failure::Final(error) => error,
        }
    }

    pub async fn timed<T>(&self, request: impl Future<Output = Attempt<T>>) -> Attempt<T> {
        let late = |_| Failure::Transient(format!("no answer in {} s", self.timeout.as_secs()));
        tokio::time::timeout(self.timeout, request).await.map_err(late)?
    }

    /// For requests that do no harm when repeated.
    pub async fn retry<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Attempt<T>>,
    {
        let mut backoff = self.backoff();
        loop {
            match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(failure) => backoff.after(failure).await?,
            }
        }
    }

    pub fn backoff(&self) -> Backoff<'_> {
        Backoff { link: self, since: None, pause: FIRST_PAUSE }
    }
}

pub struct Backoff<'a> {
    link: &'a Link,
    since: Option<Instant>,
    pause: Duration,
}

impl Backoff<'_> {
    /// Pauses before the next attempt, or fails if there is to be none.
    pub async fn after(&mut self, failure: Failure) -> Result<()> {
        let waited = self.since.get_or_insert_with(Instant::now).elapsed();
        if matches!(failure, Failure::Final(_)) || waited >= self.link.patience {
            return Err(self.link.give_up(failure));
        }
        tokio::time::sleep(self.pause).await;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        Ok(())
    }
}

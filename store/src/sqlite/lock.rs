//! A lock that all processes on one store share, by way of two empty files beside it.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use super::failure::{Attempt, Failure};
use super::format::PATIENCE;
use crate::Sharing;

const PAUSE: Duration = Duration::from_millis(1);

/// Held until the file is closed, which the end of the process does too.
pub async fn take(store: &Path, sharing: Sharing) -> Attempt<File> {
    // Whoever waits holds up newcomers here, or a stream of sharers would keep it out for ever.
    let _turn = wait(store, "-turn", Sharing::Exclusive).await?;
    wait(store, "-lock", sharing).await
}

/// Asks again and again, as a thread that blocked would be missing to whoever holds the lock.
async fn wait(store: &Path, suffix: &str, sharing: Sharing) -> Attempt<File> {
    let mut path = store.as_os_str().to_owned();
    path.push(suffix);
    // Another user may have made it, and reading is enough.
    let file = match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => File::create(&path)?,
        opened => opened?,
    };
    let start = Instant::now();
    loop {
        let attempt = match sharing {
            Sharing::Shared => file.try_lock_shared(),
            Sharing::Exclusive => file.try_lock(),
        };
        match attempt {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error.into()),
            Err(TryLockError::WouldBlock) if start.elapsed() > PATIENCE => {
                return Err(Failure::Unavailable(
                    "another process keeps it locked; try again".into(),
                ));
            }
            Err(TryLockError::WouldBlock) => tokio::time::sleep(PAUSE).await,
        }
    }
}

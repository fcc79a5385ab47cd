//! What went wrong with the embedded store, and what to do about it.

use std::error::Error;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::StoreError;

/// An error that does not yet name the file.
#[derive(Debug, Clone)]
pub enum Failure {
    NoBucket(String),
    Unavailable(String),
}

pub type Attempt<T> = Result<T, Failure>;

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let code =
            (&error as &dyn Error).downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
        let advice = match code {
            // SQLite reports some of its writes to a full disk as failures of the disk.
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                "; make sure that the disk has room, and try again"
            }
            Some(ErrorCode::ReadOnly) => {
                "; make the file, its folder and any -wal and -shm files writable, and start again"
            }
            Some(ErrorCode::DatabaseCorrupt) => {
                "; restore a backup after removing any -wal and -shm files, or see docs/stores.md on salvaging"
            }
            Some(ErrorCode::DatabaseBusy) => "; another program keeps writing to it, so try again",
            _ => "",
        };
        Self::Unavailable(format!("{error}{advice}"))
    }
}

impl Failure {
    pub fn at(self, path: &Path) -> StoreError {
        match self {
            Self::NoBucket(name) => StoreError::NoBucket(name),
            Self::Unavailable(cause) => {
                StoreError::Unavailable { store: path.display().to_string(), cause }
            }
        }
    }
}

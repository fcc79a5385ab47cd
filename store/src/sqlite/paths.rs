//! Which files belong to a store.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Sqlite;

pub(super) const LOG: &str = "-wal";
pub(super) const LOG_INDEX: &str = "-shm";
const JOURNAL: &str = "-journal";
const HEADER: &[u8; 16] = b"SQLite format 3\0";

impl Sqlite {
    /// Those that hold the data of the store at `path`, whether they exist or not.
    pub fn files(path: &Path) -> [PathBuf; 4] {
        ["", LOG, LOG_INDEX, JOURNAL].map(|suffix| format!("{}{suffix}", path.display()).into())
    }

    /// Not for a store that this process has open: closing any handle of a file drops its locks.
    pub fn is_database(path: &Path) -> bool {
        let mut start = [0; HEADER.len()];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *HEADER
    }
}

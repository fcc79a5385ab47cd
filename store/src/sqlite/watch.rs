//! Notices that the store's files were deleted, moved or replaced while they are open.

use std::fs::File;
use std::io::Read;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::paths::{LOG, LOG_INDEX};

/// The "write version" in the header of a file with a rollback journal.
const WITHOUT_LOG: u8 = 1;

pub struct Watch {
    /// The file is read without locks, so even its content must stay as it is.
    pub frozen: bool,
    file: Part,
    log: Part,
    log_index: Part,
}

struct Part {
    path: PathBuf,
    /// `None` if it did not exist.
    first: Option<Identity>,
}

/// Taken from the path: closing a handle on the file would drop SQLite's locks on it.
#[derive(PartialEq, Eq)]
struct Identity {
    /// Other systems do not let an open store be deleted or moved.
    #[cfg(unix)]
    inode: u64,
    modified: Option<SystemTime>,
}

impl Identity {
    fn of(path: &Path, frozen: bool) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(&metadata),
            modified: metadata.modified().ok().filter(|_| frozen),
        })
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

impl Watch {
    pub fn has_log(path: &Path) -> bool {
        beside(path, LOG).exists()
    }

    /// Whether a backup was put in the place of a store whose log is still there. SQLite would
    /// apply that log to it. Only a file that has never had a log, as from `VACUUM INTO`, tells.
    pub fn has_stale_log(path: &Path) -> bool {
        let version = || {
            beside(path, LOG).metadata().ok().filter(|log| log.len() > 0)?;
            // Closing it would drop any locks that SQLite holds in this process.
            let (mut file, mut header) = (ManuallyDrop::new(File::open(path).ok()?), [0; 19]);
            file.read_exact(&mut header).ok().map(|()| header[18])
        };
        version() == Some(WITHOUT_LOG)
    }

    pub fn start(path: &Path, frozen: bool) -> Self {
        let [file, log, log_index] = ["", LOG, LOG_INDEX].map(|suffix| {
            let path = beside(path, suffix);
            Part { first: Identity::of(&path, frozen), path }
        });
        Self { frozen, file, log, log_index }
    }

    pub fn is_unchanged(&self) -> bool {
        self.holds(&self.file) && self.holds(&self.log)
    }

    pub fn problem(&self) -> &'static str {
        match self.frozen {
            true => "another program changed the store while it was open read-only",
            false => "the store was deleted, moved or replaced while in use",
        }
    }

    /// Whether another program has begun a log of its own at this path.
    pub fn has_foreign_log(&self) -> bool {
        !self.holds(&self.log) && self.log.path.exists()
    }

    /// SQLite would apply the log of a file that is gone to whichever file takes its place.
    pub fn remove_orphans(&self) {
        for part in [&self.log, &self.log_index] {
            if !self.holds(&self.file) && self.holds(part) {
                // Another process may have been quicker.
                let _ = std::fs::remove_file(&part.path);
            }
        }
    }

    fn holds(&self, part: &Part) -> bool {
        Identity::of(&part.path, self.frozen) == part.first
    }
}

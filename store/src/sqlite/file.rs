//! The embedded store's file, and this process's connections to it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::UNIX_EPOCH;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};

use super::failure::{Attempt, Failure};
use super::format::{self, PATIENCE};
use super::watch::Watch;
use crate::IfMissing;

pub struct File {
    pub path: PathBuf,
    watch: Watch,
    idle: Mutex<Vec<Connection>>,
    /// Set once the path no longer leads to the file that is open.
    loss: OnceLock<Failure>,
}

impl File {
    /// Also gives the one connection that writes.
    pub fn open(path: &Path, if_missing: IfMissing) -> Attempt<(Self, Connection)> {
        if if_missing == IfMissing::Fail && !path.exists() {
            return Err(Failure::Unavailable("there is no store at this path".to_owned()));
        }
        if path.canonicalize().is_ok_and(|path| Watch::has_stale_log(&path)) {
            let cause = "the -wal and -shm files beside it are another store's; move them away";
            return Err(Failure::Unavailable(cause.to_owned()));
        }
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, if_missing == IfMissing::Create);
        // SQLite gives "", ":memory:" and "file:…" meanings that would lose what is written.
        let mut writer = connect(&std::path::absolute(path)?, flags)?;
        let path = path.canonicalize()?;
        // Reading needs a log beside the file. Ours would keep out those who may write.
        let frozen = !Watch::has_log(&path) && is_read_only(&writer)?;
        if frozen {
            writer = connect_frozen(&path)?;
        }
        format::prepare(&mut writer)?;
        let watch = Watch::start(&path, frozen);
        Ok((Self { path, watch, idle: Mutex::default(), loss: OnceLock::new() }, writer))
    }

    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Attempt<T>) -> Attempt<T> {
        let pooled = self.idle().pop();
        let connection = match pooled {
            Some(connection) => connection,
            None if self.watch.frozen => connect_frozen(&self.path)?,
            None => {
                self.check()?;
                connect(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?
            }
        };
        let answer = query(&connection);
        self.check()?;
        self.idle().push(connection);
        answer
    }

    /// SQLite goes on writing to a file that was deleted, and all of that would be lost.
    pub fn check(&self) -> Attempt<()> {
        match self.loss.get() {
            Some(loss) => Err(loss.clone()),
            None if self.watch.is_unchanged() => Ok(()),
            None => Err(Failure::Unavailable(self.watch.problem().to_owned())),
        }
    }

    /// After a failed [`File::check`], saves what `writer` can still read and lets go of the file.
    pub fn abandon(&self, writer: Connection) -> Failure {
        self.idle().clear();
        let advice = match self.watch.frozen {
            true => "start again".to_owned(),
            false => match self.rescue(&writer) {
                Ok(copy) => format!("what it held is now in {copy}; start again on either"),
                Err(error) => format!("what it held cannot be saved ({error}); restore a backup"),
            },
        };
        let cause = format!("{}: {advice}", self.watch.problem());
        self.loss.get_or_init(|| Failure::Unavailable(cause)).clone()
    }

    fn rescue(&self, connection: &Connection) -> rusqlite::Result<String> {
        if !self.watch.has_foreign_log() {
            // A file that was only moved gets its last writes. The copy has them in any case.
            let _ = connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        }
        self.watch.remove_orphans();
        // In a container, every run has the same process id.
        let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let copy = format!("{}.rescued-{seconds}-{}", self.path.display(), std::process::id());
        connection.execute("VACUUM INTO ?1", [&copy]).map(|_| copy)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(PATIENCE)?;
    // On macOS a plain fsync leaves the data in the drive's cache. Any connection may checkpoint.
    connection.pragma_update(None, "fullfsync", true).map(|()| connection)
}

/// Without locks or a log, which is sound for as long as the file does not change.
fn connect_frozen(path: &Path) -> rusqlite::Result<Connection> {
    let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    connect(format!("file:{path}?immutable=1").as_ref(), flags)
}

/// The file, or else its folder, which shows when a read tries to create the log.
fn is_read_only(connection: &Connection) -> rusqlite::Result<bool> {
    let failure = || connection.execute_batch("PRAGMA schema_version").err()?.sqlite_error_code();
    Ok(connection.is_readonly(MAIN_DB)? || failure() == Some(ErrorCode::ReadOnly))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn connections_flush_the_drive() {
        let connection = connect(Path::new(":memory:"), OpenFlags::default()).unwrap();
        assert_eq!(connection.pragma_query_value(None, "fullfsync", |row| row.get(0)), Ok(true));
    }
}

//! The embedded store's file: opening it, and its format.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::Failure;
use crate::IfMissing;

/// The bytes `dsch`, which tell our files from other SQLite databases.
const APPLICATION_ID: i32 = 0x6473_6368;
const FORMAT: i32 = 1;
/// How long to wait for another process to finish writing.
const PATIENCE: Duration = Duration::from_secs(30);

/// A bucket's `revision` counts its writes. It starts at random, so that an ETag from a store that
/// was since replaced matches nothing.
const TABLES: &str = "
    CREATE TABLE buckets (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        revision INTEGER NOT NULL DEFAULT (random() & 0x3fffffff),
        documents INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE documents (
        bucket INTEGER NOT NULL,
        key TEXT NOT NULL,
        revision INTEGER NOT NULL,
        body BLOB NOT NULL,
        PRIMARY KEY (bucket, key)
    ) WITHOUT ROWID;
    CREATE INDEX changes ON documents (bucket, revision);
    CREATE TABLE bulky (
        bucket INTEGER NOT NULL,
        key TEXT NOT NULL,
        body BLOB NOT NULL,
        PRIMARY KEY (bucket, key)
    );";

pub fn connect(path: &Path, if_missing: IfMissing) -> Result<Connection, Failure> {
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, if_missing == IfMissing::Create);
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

/// The one connection that writes. It makes the tables of a new store.
pub fn connect_writer(path: &Path, if_missing: IfMissing) -> Result<Connection, Failure> {
    if if_missing == IfMissing::Fail && !path.exists() {
        return Err(Failure::Unusable("there is no store at this path".to_owned()));
    }
    let mut connection = connect(path, if_missing)?;
    if is_blank(&connection)? {
        // Large pages keep documents of a few kilobytes out of overflow chains.
        connection.pragma_update(None, "page_size", 16384)?;
        enable_log(&connection)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have got here first.
        if is_blank(&transaction)? {
            transaction.execute_batch(TABLES)?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", FORMAT)?;
        }
        transaction.commit()?;
    }
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA cache_size = -32768")?;
    Ok(connection)
}

/// Fails for a database that is neither empty nor in a format this release knows.
fn is_blank(connection: &Connection) -> Result<bool, Failure> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let found: (i32, i32, i64) = connection.query_row(query, [], |row| row.try_into())?;
    match found {
        (0, 0, 0) => Ok(true),
        (APPLICATION_ID, ..=FORMAT, _) => Ok(false),
        (APPLICATION_ID, format, _) => Err(Failure::Unusable(format!(
            "the store has format {format} and this docschema reads up to {FORMAT}; upgrade it"
        ))),
        _ => Err(Failure::Unusable("this SQLite database is not a docschema store".to_owned())),
    }
}

/// SQLite does not wait for the lock that changing the journal mode needs.
fn enable_log(connection: &Connection) -> rusqlite::Result<()> {
    let start = Instant::now();
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && start.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}

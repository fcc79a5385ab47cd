//! The embedded store's tables, and the version of their format.

use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, MAIN_DB, TransactionBehavior};

use super::failure::{Attempt, Failure};

/// The bytes `dsch`, which tell our files from other SQLite databases.
const APPLICATION_ID: i32 = 0x6473_6368;
/// Goes up with any change after which an earlier release would misread or damage the file.
pub const FORMAT: i32 = 2;
/// That of a file without [pieces](super::pieces).
const FIRST_FORMAT: i32 = 1;
/// How long to wait for another process to finish writing.
pub const PATIENCE: Duration = Duration::from_secs(30);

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

/// Checks the format, or makes the tables of a new store.
pub fn prepare(connection: &mut Connection) -> Attempt<()> {
    let blank = is_blank(connection)?;
    // Large pages keep documents of a few kilobytes out of overflow chains.
    connection.execute_batch("PRAGMA page_size = 16384; PRAGMA cache_size = -32768")?;
    if !connection.is_readonly(MAIN_DB)? {
        // A copy made with VACUUM INTO has none.
        enable_log(connection)?;
    }
    if blank {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have got here first.
        if is_blank(&transaction)? {
            transaction.execute_batch(TABLES)?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", FIRST_FORMAT)?;
        }
        transaction.commit()?;
    }
    // The read opens the log.
    Ok(connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA schema_version")?)
}

/// Fails for a database that is neither empty nor in a format this release knows.
fn is_blank(connection: &Connection) -> Attempt<bool> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version";
    let found: (i32, i32, i64) = connection.query_row(query, [], |row| row.try_into())?;
    match found {
        (0, 0, 0) => Ok(true),
        (APPLICATION_ID, ..=FORMAT, _) => Ok(false),
        (APPLICATION_ID, format, _) => Err(Failure::Unavailable(format!(
            "the store has format {format} and this docschema reads up to {FORMAT}; upgrade docschema"
        ))),
        _ => Err(Failure::Unavailable("this SQLite database is not a docschema store".to_owned())),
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

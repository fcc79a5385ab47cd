//! Why an operation on a bucket did not happen.

use std::io::{self, ErrorKind};

use docschema_core::compact::EncodingError;
use docschema_core::evolution::{DraftError, Review};
use docschema_core::infer::InferError;
use docschema_core::json::SyntaxError;
use docschema_core::migrate::MigrationError;
use docschema_core::relations::JoinError;
use docschema_core::set::{Unresolved, keys};
use docschema_core::typescript::TypesError;
use docschema_core::validate::Issue;
use docschema_core::version::Version;
use docschema_store::{DocumentError, StoreError};

use crate::MAX_DOCUMENT_BYTES;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(io::Error),
    /// Only temporary files are written, other than by the store.
    #[error("{0}; make room in {folder}, or set TMPDIR to another folder", folder = std::env::temp_dir().display())]
    DiskFull(io::Error),
    #[error("the stored document {key:?} cannot be read: {error}{}", remedy(.key))]
    Corrupt { key: String, error: EncodingError },
    #[error("the bucket has history, but its schema set is gone{}", remedy(keys::SET))]
    NoSet,
    #[error("{name} {version} was published, but the schema set has lost it{}", remedy(keys::SET))]
    LostVersion { name: String, version: Version },
    #[error("cancelled before the end; anything already written stays written")]
    Cancelled,
    #[error("the server is running as many jobs as it may; try again later")]
    Busy,

    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error(transparent)]
    Encoding(#[from] EncodingError),
    #[error(transparent)]
    Migration(#[from] MigrationError),
    #[error(transparent)]
    Join(#[from] JoinError),
    #[error(transparent)]
    Types(#[from] TypesError),

    /// An option is malformed, out of range, or contradicts another.
    #[error("{0}")]
    InvalidOption(String),
    /// A document's key is missing or cannot be one.
    #[error("{0}")]
    InvalidKey(String),
    /// A file is empty, or does not hold what its options say.
    #[error("{0}")]
    InvalidFile(String),
    #[error("{0}")]
    InvalidSettings(String),
    #[error("{0}")]
    InvalidLayout(String),
    #[error("{0}")]
    InvalidMigration(String),
    /// The bucket lacks the version, originals, schemas or documents to work on.
    #[error("{0}")]
    Missing(String),
    /// What the bucket holds forbids the operation, until someone changes that.
    #[error("{0}")]
    Blocked(String),
    /// This kind of database cannot do it.
    #[error("{0}")]
    Unsupported(&'static str),
    /// In the database's words.
    #[error("{0}")]
    StoreRefused(String),
    #[error(
        "the bucket {0:?} holds only part of a copy; run the same `docschema copy` again to finish it, or delete its documents and run `docschema uninstall`"
    )]
    UnfinishedCopy(String),
    #[error("{0} has changed since the plan was made; plan again")]
    StalePlan(String),
    #[error("the database's validator cannot be kept in step: {0}")]
    StaleValidator(Box<Error>),

    #[error("the document has {0} bytes; the limit is {MAX_DOCUMENT_BYTES}")]
    TooLarge(usize),
    #[error("a deletion stub is not data")]
    DeletionStub,
    #[error(transparent)]
    Unstorable(#[from] DocumentError),
    #[error("{0}; --plain-json reads it as an object")]
    ExtendedJson(DocumentError),
    /// A document may be of several versions, and a person has to say which.
    #[error("{0}")]
    AmbiguousVersion(String),
    /// A document cannot be taken to another version, encoding or format without loss.
    #[error("{0}")]
    Inconvertible(String),

    #[error("the key {0:?} is reserved for schemas, settings or the database itself")]
    Reserved(String),
    #[error("this reads the bucket {0:?}, for which the token lacks the role read")]
    Unreadable(String),
    #[error("there is no document with the key {0:?}")]
    NoDocument(String),
    #[error("{0:?} is not at the revision that was expected")]
    Changed(String),
    #[error("the key {0:?} is taken")]
    Taken(String),
    /// A schema or version that was asked for is not there.
    #[error(transparent)]
    NoSchema(Unresolved),
    /// A document names a schema or version that is not there.
    #[error(transparent)]
    Unresolved(Unresolved),
    #[error("the document does not match {name} {version}{}", first(.issues))]
    Invalid { name: String, version: Version, issues: Vec<Issue> },
    #[error("the document {key:?} has a broken reference{}", first(.issues))]
    Dangling { key: String, issues: Vec<Issue> },
    #[error("other documents refer to {key:?}, such as {}; only force deletes it", .holders.join(", "))]
    Referenced { key: String, holders: Vec<String> },
    /// One of several documents that were to be written.
    #[error("{key:?}: {error}")]
    Document { key: String, error: Box<Error> },
    #[error(transparent)]
    Infer(#[from] InferError),
    /// The store did not take a document of an import.
    #[error("{0}")]
    NotWritten(String),
    /// One document of a file.
    #[error("line {line}, column {column}: {error}")]
    Record { line: usize, column: usize, error: Box<Error> },

    #[error(transparent)]
    Draft(#[from] DraftError),
    #[error("{}", stale(.name, *.base, *.current))]
    StaleBase { name: String, base: Option<Version>, current: Option<Version> },
    #[error("{} needs a new major version: {}", .0.name, .0.reasons.join("; "))]
    Refused(Box<Review>),
    #[error("others keep changing the bucket's schemas; try again")]
    Contended,
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::DiskFull(error),
            _ => Self::Io(error),
        }
    }
}

fn remedy(key: &str) -> String {
    match keys::is_reserved(key) {
        true => format!("; `docschema repair {key} FILE` replaces it with a mended copy"),
        false => String::new(),
    }
}

fn first(issues: &[Issue]) -> String {
    issues.first().map(|issue| format!(": {}", issue.message)).unwrap_or_default()
}

fn stale(name: &str, base: Option<Version>, current: Option<Version>) -> String {
    match (base, current) {
        (Some(base), Some(current)) => format!("{name} is at {current}, not at the base {base}"),
        (None, Some(current)) => format!("{name} exists already, at {current}; give that as base"),
        (_, None) => format!("{name} does not exist yet, so it has no base"),
    }
}

//! Why a store could not do what was asked.

use docschema_core::json::SyntaxError;
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("there is no bucket named {0:?}")]
    NoBucket(String),
    /// A name, key or value that this database does not take.
    #[error("{0}")]
    Invalid(String),
    /// The database cannot be opened, reached, read or written.
    #[error("{store}: {cause}")]
    Unavailable { store: String, cause: String },
}

/// Why a database cannot hold a document as it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DocumentError {
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("a stored document is a JSON object")]
    NotObject,
    #[error("its _id {id} is not its key {key:?}")]
    OtherId { id: Box<Value>, key: String },
    #[error("CouchDB reserves the keys that start with _")]
    ReservedKey,
    #[error("its key is another spelling of the reserved key {0:?}")]
    RespeltReservedKey(String),
    #[error("CouchDB reserves top-level fields that start with _, like {0:?}")]
    ReservedField(String),
    #[error("the attachment {0:?} is a stub, without its data")]
    AttachmentStub(String),
    #[error("CouchDB would round the number at {0}")]
    RoundedAt(String),
    #[error("no MongoDB type holds the number {0} exactly")]
    InexactNumber(String),
    #[error("the BSON type {bson_type} cannot hold {value}")]
    WrongType { bson_type: &'static str, value: String },
    #[error("MongoDB takes no NUL in a field name, as in {0:?}")]
    NulInName(String),
    #[error("MongoDB takes no such value as an _id")]
    InvalidId,
    #[error("the write takes {size} bytes of BSON; the limit is {limit}")]
    TooLarge { size: usize, limit: usize },
    #[error("a {name} is not Extended JSON: {cause}")]
    InvalidWrapper { name: String, cause: String },
    /// In the words of MongoDB's driver.
    #[error("{0}")]
    Bson(String),
    #[error("this build has no database drivers, and so cannot read Extended JSON")]
    NoDrivers,
}

impl DocumentError {
    pub(crate) fn other_id(id: Value, key: &str) -> Self {
        Self::OtherId { id: Box::new(id), key: key.to_owned() }
    }
}

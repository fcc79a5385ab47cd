//! The top-level fields that a database adds to a document, and that are no part of its content.

use docschema_core::schema::is_database_field;
use serde_json::{Map, Value};

/// How many of them are meant. Each includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metadata {
    Key,
    KeyAndRevision,
    /// Also attachments, conflicts and the mark of a deletion.
    All,
}

impl Metadata {
    pub fn contains(self, name: &str) -> bool {
        match self {
            Self::Key => name == "_id",
            Self::KeyAndRevision => name == "_id" || name == "_rev",
            Self::All => is_database_field(name),
        }
    }

    /// The other members keep their order.
    pub fn strip(self, mut members: Map<String, Value>) -> Map<String, Value> {
        members.retain(|name, _| !self.contains(name));
        members
    }
}

//! A document as reads give it and as writes take it.

use docschema_core::schema::bson::Types;

use crate::{Entry, Stored};

/// A database stores exactly this, and takes no type from the document that it replaces.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Record {
    /// A JSON object.
    pub text: Vec<u8>,
    /// The types that the text does not show. Only a store that [has
    /// types](crate::Store::has_types) gives or keeps any.
    pub types: Types,
}

impl From<Entry<'_>> for Record {
    fn from(Entry { text, types, .. }: Entry<'_>) -> Self {
        Self { text: text.to_vec(), types: types.clone() }
    }
}

impl From<Stored> for Record {
    fn from(Stored { text, types, .. }: Stored) -> Self {
        Self { text, types }
    }
}

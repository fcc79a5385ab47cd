//! MongoDB's types: the keyword `bsonType`, and the types of a document's values.
//!
//! Schemas see every document as JSON. Where its BSON types are known, each string and number is
//! [labelled](Types::label) with its own, and `bsonType` checks that label too.

mod edited;
mod keyword;
mod types;
mod value;
pub mod wrapper;

pub use keyword::{KEYWORD, KeywordError, TypeSet};
pub use types::Types;
pub use value::Type;

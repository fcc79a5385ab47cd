//! The byte batch: a CBOR map of `count` and `columns`, which maps each field to its values.
//!
//! A column has one of `numbers` (a typed array, whole ones written without a point), `decimals`
//! (the same, with a point), `lines` (strings joined by line feeds) and `values` (a list). With
//! `index`, those are a dictionary; a single one is everyone's. `rows` lists the documents that
//! have the field, unless all do.

mod read;
mod write;

pub(super) use read::{Stored, members, read};
pub(super) use write::encode;

//! The byte batch: a CBOR map of `count` and `columns`, which maps each field to its values.
//!
//! A column has one of `numbers` (a typed array, whole ones written without a point), `decimals`
//! (the same, with a point), `lines` (strings joined by line feeds) and `values` (a list). With
//! `index`, those are a dictionary; a single one is everyone's. `rows` lists the documents that
//! have the field, unless all do.

mod read;
mod write;

pub(super) use read::{Stored, documents, read};
pub(super) use write::encode;

/// How a member of `numbers` or `decimals` is written in JSON.
fn spell(number: f64, with_point: bool, buffer: &mut zmij::Buffer) -> &str {
    let text = buffer.format(number);
    text.strip_suffix(".0").filter(|_| !with_point).unwrap_or(text)
}

//! JSON text read once into a flat list of tokens, which costs a fraction of building a tree.
//!
//! The form validator downloads this code, so without the `std` feature it links no formatting,
//! no float parsing and no hash map.

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

#[cfg(feature = "std")]
mod discarded;
mod document;
mod equality;
#[cfg(feature = "std")]
mod error;
#[cfg(feature = "std")]
pub mod lines;
mod node;
mod number;
mod owned;
#[cfg(feature = "std")]
mod position;
#[cfg(feature = "std")]
pub mod raw;
#[cfg(feature = "std")]
mod rebuild;
#[cfg(feature = "std")]
mod renaming;
mod scan;
mod spare;
mod table;
mod tokenizer;
#[cfg(feature = "std")]
mod tree;
mod write;

pub use document::{Document, MAX_DEPTH, without_byte_order_mark};
pub use equality::{hash_text, same_text};
pub use node::{Kind, Name, Node};
pub use number::{Decimal, compare_numbers};
pub use owned::OwnedDocument;
pub use table::Table;
pub use tokenizer::{Naming, Refusal};
pub use write::Text;
#[cfg(feature = "std")]
pub use {
    error::SyntaxError,
    position::Position,
    rebuild::{Builder, Label},
    renaming::{as_ascii, plain_start},
};

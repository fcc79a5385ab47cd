//! The docschema engine. It does no I/O, reads no clock and builds for WebAssembly, so the form,
//! the editor, the server and the command line all get the same answers from it.
//!
//! Start with [`compile`], [`compare`], [`infer()`] and [`decode`]. The modules hold their options,
//! and what the other crates of docschema need.

pub mod audit;
pub mod compact;
pub mod compat;
pub mod evolution;
pub mod field;
mod front;
pub mod infer;
pub mod json;
pub mod migrate;
pub mod relations;
pub mod schema;
pub mod select;
pub mod set;
pub mod syntax;
pub mod table;
pub mod typescript;
pub mod validate;
pub mod version;

pub use compat::{CheckError, Direction, Policy, Report, Rule};
pub use front::{Compatibility, InferenceError, Validity, compare, compile, decode, infer};
pub use schema::SchemaError;
pub use validate::{Issue, Validator};

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Manual;

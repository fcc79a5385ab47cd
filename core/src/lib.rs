//! The docschema engine. It does no I/O, reads no clock and builds for WebAssembly, so the form,
//! the editor, the server and the command line all get the same answers from it.

pub mod audit;
pub mod compact;
pub mod compat;
pub mod enforce;
pub mod evolution;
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

//! A bucket's schemas and settings: reviewing, publishing and enforcing them, and their history.

pub(crate) mod archive;
mod commit;
pub(crate) mod enforce;
mod impact;
pub mod project;
pub(crate) mod publications;
pub(crate) mod publish;
pub(crate) mod repair;
mod settings;
mod types;

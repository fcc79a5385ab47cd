//! The editor's logic, apart from its views so that it is tested natively.
//!
//! The text of a schema is its only state. The field tree is an [`outline`] read from that text,
//! and every action on the tree is an [`edit`] that splices it.

pub mod analysis;
pub mod diagram;
pub mod draft;
pub mod edit;
pub mod form;
pub mod import;
pub mod keywords;
pub mod kind;
pub mod lines;
pub mod merge;
pub mod outline;
pub mod renames;
pub mod route;
pub mod search;
pub mod steps;
pub mod usage;

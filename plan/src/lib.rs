//! Runs plans: JSON Schemas that `docschema-core` has compiled into tables of numbers.
//!
//! This is the one evaluator, in the program and in the browser. Every form downloads it, so it is
//! written for size as well as speed: it links no formatting, sorting or regex library.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod calendar;
mod evaluate;
mod explain;
pub mod form;
pub mod layout;
pub mod pattern;
mod plan;
mod scope;
mod text;

pub use explain::{Fault, MAX_ISSUES};
pub use plan::Plan;
pub use scope::Segment;
pub use text::decimal_digits;

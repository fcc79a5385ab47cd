//! Schemas as logical formulas over small facts about a value.
//!
//! Both schemas of a comparison share one store in which equal formulas are one term. Whatever did
//! not change then cancels out at once, which is what makes a comparison quick.

mod checker;
mod envelope;
mod family;
mod kinds;
mod lower;
mod merge;
mod term;
pub mod typed;
mod unevaluated;

pub use checker::TermChecker;
pub use family::Family;
pub use kinds::Kinds;
pub use lower::Lowered;
pub use term::{Bound, Lit, Name, Op, Term, Terms};

//! Compatibility through the public API.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod catalogue;
mod declared;
mod generated;
mod limits;
mod lint;
#[path = "../outside/mod.rs"]
mod outside;
mod patterns;
mod real;
mod verdicts;

use docschema_core::compat::{self, Report, Rule};
use docschema_core::schema::{Options, Schema};
use serde_json::Value;

fn check_with(old: Value, new: Value, options: Options) -> Report {
    compat::check(&Schema::new(old), &Schema::new(new), options, Rule::default()).unwrap()
}

fn check(old: Value, new: Value) -> Report {
    check_with(old, new, Options::default())
}

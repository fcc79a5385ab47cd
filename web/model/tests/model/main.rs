//! The editor's logic, without a browser.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod diagram;
mod draft;
mod edit;
mod form;
mod import;
mod lines;
mod merge;
mod outline;
mod real_schemas;
mod route;
mod search;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

//! Validation, through the core's public interface.

#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests")]

mod bounds;
mod bson;
mod dialects;
mod differential;
mod document;
mod form;
mod graph;
mod invalid_schemas;
mod issues;
mod limits;
mod messages;
#[path = "../outside/mod.rs"]
mod outside;
mod patterns;
mod suite;
#[cfg(feature = "yaml")]
mod syntax;
mod verdicts;

use std::path::{Path, PathBuf};

use docschema_core::schema::{Options, Schema};
use docschema_core::validate::{Issue, Validator};
use outside::outside_data;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

fn validator(schema: Value) -> Validator {
    Validator::new(&Schema::new(schema), Options::default()).unwrap()
}

/// Each issue as `path keyword: message`.
fn lines_of(issues: &[Issue]) -> Vec<String> {
    let line = |issue: &Issue| {
        let path: Vec<_> = issue.path.iter().map(ToString::to_string).collect();
        format!("{} {}: {}", path.join("."), issue.keyword, issue.message).trim_start().to_owned()
    };
    issues.iter().map(line).collect()
}

fn issues_of(validator: &Validator, document: Value) -> Vec<String> {
    lines_of(&validator.issues(document.to_string().as_bytes()).unwrap())
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn read_json(path: &Path) -> Value {
    docschema_core::json::parse(&std::fs::read(path).unwrap()).unwrap()
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

//! Inference, through the core's public interface.

#![cfg(test)]

mod avro;
mod couchbase;
mod generated;
mod limits;
#[path = "../outside/mod.rs"]
mod outside;
mod schemas;

use docschema_core::infer::{Options, Survey};
use docschema_core::json::Document;
use docschema_core::schema::{self, Schema};
use docschema_core::validate::Validator;
use serde_json::Value;

fn survey(documents: &[Value]) -> Survey {
    let mut survey = Survey::new(Options::default());
    for document in documents {
        survey.add(&Document::parse(document.to_string().as_bytes()).unwrap()).unwrap();
    }
    survey
}

/// The inferred schema, which must accept every one of the documents once it is read back.
fn infer(documents: &[Value]) -> Value {
    let inferred = survey(documents).finish().schema();
    let schema = Schema::parse(inferred.to_string().as_bytes()).unwrap();
    let validator = Validator::new(&schema, schema::Options::default()).unwrap();
    for document in documents {
        let issues = validator.issues(document.to_string().as_bytes()).unwrap();
        assert_eq!(issues, [], "{document} against {inferred}");
    }
    inferred
}

fn many(count: usize, document: impl Fn(usize) -> Value) -> Vec<Value> {
    (0..count).map(document).collect()
}

fn value(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

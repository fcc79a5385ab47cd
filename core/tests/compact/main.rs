//! Compact encodings, batches and migrations, through the core's public interface.

#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests")]

mod awkward;
mod batches;
mod expressions;
mod layouts;
mod migrations;
mod names;
mod proposals;
mod round_trips;

use docschema_core::compact::{Encoding, EncodingError, Encodings};
use docschema_core::json::Document;
use docschema_core::schema::graph::Graph;
use docschema_core::schema::{Options, Schema};
use serde_json::Value;

/// Unlike `json!`, keeps the digits of numbers.
fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn encodings(text: &str) -> Encodings {
    serde_json::from_str(text).unwrap()
}

fn graph(schema: Value) -> Graph {
    Graph::new(&Schema::new(schema), Options::default()).unwrap()
}

fn decode(encodings: &Encodings, stored: &str) -> Result<Value, EncodingError> {
    let mut document = Document::parse(stored.as_bytes())?;
    encodings.decode(&mut document).or_else(|error| encodings.settle(&document, error))?;
    assert_eq!(json(str::from_utf8(&document.to_text()).unwrap()), document.to_value());
    Ok(document.to_value())
}

fn encode(encodings: &Encodings, document: &Value, encoding: Encoding<'_>) -> String {
    let text = document.to_string();
    let stored = encodings
        .encode(&Document::parse(text.as_bytes()).unwrap(), encoding, &Default::default())
        .unwrap();
    stored.map_or(text, |stored| String::from_utf8(stored).unwrap())
}

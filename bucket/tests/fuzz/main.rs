//! Every decoder and parser reads damaged input or refuses it, and never panics.
//!
//! `FUZZ_CASES` raises the number of inputs for each, and `FUZZ_SEED` gives others. An input that
//! once crashed stays among its test's samples.

#![cfg(test)]

mod compact;
mod files;
mod languages;
mod mutation;
mod validation;

use docschema_core::json::Document;

const RECORD: &str = r#"{"n":35,"x":-2.50e3,"id":9007199254740993,"name":" Adé \"L\"\n\ud83d\ude00",
    "ok":true,"no":null,"list":[{"a":1,"b":"x"},{"a":0.5},[]],"object":{"a":{"~":"7"},"b":[1,2]}}"#;

fn record() -> Document<'static> {
    Document::parse(RECORD.as_bytes()).unwrap()
}

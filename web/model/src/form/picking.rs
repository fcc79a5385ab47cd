//! Finding a document by what people call it.

use serde_json::{Value, json};

/// The fields in which a document's name is looked for.
const NAMES: [&str; 3] = ["name", "title", "label"];

pub fn name_of(document: &Value) -> Option<&str> {
    NAMES.into_iter().find_map(|field| document[field].as_str())
}

/// The schema of documents whose name holds `text`, in either case.
pub fn named_like(text: &str) -> Value {
    let letter = |letter: char| match letter {
        _ if r"\^$.*+?()[]{}|".contains(letter) => format!(r"\{letter}"),
        _ => format!("(?:{}|{})", letter.to_lowercase(), letter.to_uppercase()),
    };
    let name = json!({"type": "string", "pattern": text.chars().map(letter).collect::<String>()});
    json!({"anyOf": NAMES.map(|field| json!({"required": [field], "properties": {field: name}}))})
}

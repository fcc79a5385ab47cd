//! An invalid schema gets one cause, at its line and column.

use docschema_core::schema::{Options, Schema};
use docschema_core::validate::Validator;

#[test]
fn each_mistake_is_named_and_placed() {
    let mut wrong = Vec::new();
    for case in include_str!("invalid_schemas.txt").split("\n\n") {
        let (text, expected) = case.trim_end().rsplit_once('\n').unwrap();
        for formats in [true, false] {
            let options = Options { formats, ..Options::default() };
            let outcome =
                Schema::parse(text.as_bytes()).and_then(|schema| Validator::new(&schema, options));
            let found = outcome.err().map(|error| error.to_string()).unwrap_or_default();
            if found != expected {
                wrong.push(format!("{text}\n{found}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

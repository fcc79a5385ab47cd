//! CouchDB's validator: a design document with the rules and the code that applies them.

use serde_json::{Value, json};

use super::{LAYOUT_PATTERN, Rule, incomparable_kinds, kinds};
use docschema_core::compact::Encodings;
use docschema_core::set::{Settings, keys};

/// A working validator refuses any write of this key.
pub const PROBE_KEY: &str = "docschema:probe";

/// `check.ts` with the library it uses. `cargo xtask test lint` keeps it current.
const CHECK: &str = include_str!("check.bundle.js");

/// In ES5, and with nothing that can fail outside the `try`: a function that does not compile, or
/// throws something else, would stop every write to the database.
const FUNCTION: &str = r#"function (doc) {
  var fault;
  try { fault = require("lib/check").fault(doc, this.docschema); } catch (error) { return; }
  if (fault) { throw { forbidden: fault }; }
}"#;

pub fn design_document(rules: &[Rule<'_>], settings: &Settings, encodings: &Encodings) -> Value {
    let rules = rules.iter().map(|Rule { name, versions, current, retired, relaxed }| {
        json!({
            "name": name,
            "versions": versions,
            "current": current,
            "retired": retired,
            "hidden": relaxed.hidden,
            "needsExactIntegers": relaxed.needs_exact_integers,
            "schema": relaxed.schema,
            "definitions": relaxed.definitions,
        })
    });
    json!({
        "language": "javascript",
        "validate_doc_update": FUNCTION,
        "docschema": {
            "probe": PROBE_KEY,
            "reserved": keys::reserved_pattern(),
            "kindField": settings.kind_field,
            "kinds": kinds(settings).collect::<Vec<_>>(),
            "defaultSchema": settings.default_schema(),
            "hasIncomparableKinds": incomparable_kinds(settings).next().is_some(),
            "layout": (!encodings.layouts.is_empty()).then_some(LAYOUT_PATTERN),
            "shortNames": !encodings.names.is_empty(),
            "rules": rules.collect::<Value>(),
        },
        // The library's formats are left out: they are not ours, and need a recent engine.
        "lib": {"check": CHECK, "format.js": "exports.format = {};"},
    })
}

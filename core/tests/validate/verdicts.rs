//! Verdicts that validators commonly get wrong, and what stored documents hide.

use docschema_core::json::Document;
use docschema_core::schema::{Options, Schema};
use docschema_core::validate::{Messages, Validator};
use serde_json::json;

use crate::{entries_of, issues_of, lines_of, outside_data, read_json, validator};

#[test]
fn numbers_are_exact_and_lengths_count_characters() {
    for (schema, text, valid) in [
        (r#"{"multipleOf":0.01}"#, "19.99", true),
        (r#"{"multipleOf":0.01}"#, "4100000.07", true),
        (r#"{"multipleOf":0.01}"#, "19.9900000001", false),
        (r#"{"multipleOf":0.01}"#, "19.990000000000000000001", false),
        (r#"{"multipleOf":3}"#, "1e999999999", false),
        (r#"{"multipleOf":0.5}"#, "1e-999999999", false),
        (r#"{"type":"integer","maximum":9007199254740992}"#, "9007199254740993", false),
        (r#"{"type":"integer","maximum":9007199254740992}"#, "12", true),
        (r#"{"type":"integer"}"#, "1e999999999999999999999", true),
        (r#"{"type":"integer"}"#, "1.0000000000000000000001", false),
        (r#"{"maximum":0.1}"#, "0.10000000000000000001", false),
        (r#"{"exclusiveMinimum":0}"#, "1e-999999999", true),
        (r#"{"maximum":1e999999999}"#, "2e999999999", false),
        (r#"{"enum":[100]}"#, "1.00E2", true),
        (r#"{"uniqueItems":true}"#, "[0,-0.0]", false),
        (r#"{"uniqueItems":true}"#, "[9007199254740992,9007199254740993]", true),
        (r#"{"uniqueItems":true}"#, r#"[{"a":1,"b":2},{"b":2.0,"a":1}]"#, false),
        (r#"{"maxLength":2}"#, r#""😀😀""#, true),
        (r#"{"pattern":"^[A-Z]{2}\\-\\d{3}$"}"#, r#""AB-123""#, true),
        (r#"{"properties":{"a":{"type":"string"}}}"#, r#"{"a":"x","a":1}"#, false),
    ] {
        let validator =
            Validator::new(&Schema::parse(schema.as_bytes()).unwrap(), Options::default());
        assert_eq!(validator.unwrap().is_valid(text.as_bytes()), Ok(valid), "{schema} {text}");
    }
}

#[test]
fn nan_is_a_type_issue_whatever_the_schema() {
    let document = Document::parse_live(br#"{"n":NaN,"list":[1,-Infinity]}"#).unwrap();
    for n in
        [json!({"type": ["number", "null"], "minimum": 1}), json!({"type": "string"}), json!({})]
    {
        let validator = validator(json!({"properties": {"n": n}}));
        assert!(!validator.accepts(&document));
        assert_eq!(
            lines_of(&validator.explain(&document, &Messages::default())),
            [
                "n type: n must be a valid number",
                "list.1 type: Item 2 of list must be a valid number"
            ]
        );
    }
}

#[test]
fn a_stored_document_shows_only_the_envelope_fields_its_schema_declares() {
    let schema = Schema::new(json!({
        "properties": {"docType": {"const": "worker"}, "boss": {"$ref": "#"}},
        "additionalProperties": false,
        "maxProperties": 2,
    }));
    let stored = Validator::new(&schema, Options { stored: true, ..Options::default() }).unwrap();
    let tagged = json!({"_id": "a", "docType": "worker", "_revisions": {"ids": [1]}, "boss": {}, "docSchema": "x"});
    assert!(issues_of(&stored, tagged.clone()).is_empty());
    assert_eq!(issues_of(&Validator::new(&schema, Options::default()).unwrap(), tagged).len(), 4);
    assert_eq!(
        issues_of(&stored, json!({"_id": "a", "docType": "x", "boss": {"_id": "b"}})),
        [
            "docType const: docType must be \"worker\"",
            "boss._id additionalProperties: _id is not allowed"
        ]
    );
}

#[test]
fn real_documents_are_valid() {
    let Some(folder) = outside_data("documents") else { return };
    for folder in entries_of(&folder) {
        let schema = Schema::new(read_json(&folder.join("schema.json")));
        let validator =
            Validator::new(&schema, Options { formats: false, ..Options::default() }).unwrap();
        for line in std::fs::read_to_string(folder.join("documents.jsonl")).unwrap().lines() {
            assert_eq!(validator.issues(line.as_bytes()), Ok(Vec::new()), "{}", folder.display());
        }
    }
}

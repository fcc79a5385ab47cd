//! Lint findings, each beside a near miss.

use docschema_core::compat;
use docschema_core::schema::{Options, Schema};
use serde_json::{Value, json};

fn findings(schema: Value) -> Vec<String> {
    let findings = compat::lint(&Schema::new(schema), Options::default()).unwrap();
    findings.iter().map(|it| format!("{} {}", it.id, it.place.pointer)).collect()
}

#[test]
fn only_the_cause_of_an_empty_schema_is_reported() {
    let age = json!({"type": "integer", "minimum": 10, "maximum": 5});
    let schema = json!({"type": "object", "required": ["age"], "properties": {"age": age, "gone": false, "old": {"not": {}}}});
    assert_eq!(findings(schema), ["unsatisfiable /properties/age"]);
    assert_eq!(
        findings(json!({"type": "object", "required": ["a"], "additionalProperties": false})),
        ["unsatisfiable "]
    );
    assert_eq!(
        findings(json!({"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#"}}})),
        ["unsatisfiable "]
    );
    assert_eq!(findings(json!({"type": "string", "enum": [1, 2]})), ["unsatisfiable "]);
}

#[test]
fn a_branch_that_can_never_be_the_match_is_reported() {
    assert_eq!(
        findings(json!({"type": "string", "anyOf": [{"type": "null"}, {"minLength": 1}]})),
        ["dead-branch /anyOf/0"]
    );
    assert_eq!(
        findings(json!({"oneOf": [{"type": "number"}, {"type": "integer"}]})),
        ["dead-branch /oneOf/1"]
    );
    assert_eq!(findings(json!({"anyOf": [{"type": "number"}, {"type": "integer"}]})), [""; 0]);
}

#[test]
fn misspelt_keywords_are_told_from_extensions_and_field_names() {
    let schema = json!({"requried": ["a"], "x-tpye": 1, "owner": "ops", "example": 1, "properties": {"tpye": {"maxlength": 3}}});
    assert_eq!(
        findings(schema),
        ["keyword-misspelt /requried", "keyword-misspelt /properties/tpye/maxlength"]
    );
    assert_eq!(findings(json!({"x-reference": "person"})), ["keyword-misspelt /x-reference"]);
}

#[test]
fn misspelt_formats_are_told_from_those_of_other_tools() {
    for format in ["emial", "Email", "datetime", "date_time", "url"] {
        assert_eq!(findings(json!({"format": format})), ["format-misspelt /format"], "{format}");
    }
    for format in ["email", "uri", "iri", "ipv6", "int32", "byte", "binary", "idn-email", "color"] {
        assert_eq!(findings(json!({"format": format})), [""; 0], "{format}");
    }
}

#[test]
fn keywords_that_the_draft_ignores_are_reported() {
    let schema = json!({"$schema": "http://json-schema.org/draft-04/schema#", "definitions": {"d": {}}, "properties": {
        "a": {"const": 1},
        "b": {"$ref": "#/definitions/d", "description": "fine", "maxLength": 3},
    }});
    assert_eq!(
        findings(schema),
        ["keyword-ignored /properties/a/const", "keyword-ignored /properties/b/maxLength"]
    );
}

#[test]
fn samples_must_match_their_own_schema() {
    let schema = json!({"type": "integer", "default": "1", "examples": [1, 1.5]});
    assert_eq!(findings(schema), ["example-invalid /examples/1", "default-invalid /default"]);
}

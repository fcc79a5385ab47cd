use docschema_web_model::import::{ImportError, documents, schema_set};
use serde_json::json;

#[test]
fn pasted_documents_may_be_a_list_or_lines() {
    for text in [r#"[{"a": 1}, {}]"#, "\u{feff}{\"a\":\r\n1}\r\n\r\n{}\r\n"] {
        assert_eq!(documents(text).unwrap(), [json!({"a": 1}), json!({})]);
    }
    assert_eq!(
        documents("{}\n{,}").unwrap_err().to_string(),
        "line 2, column 2: key must be a string"
    );
}

#[test]
fn a_set_is_told_from_a_single_schema() {
    assert_eq!(schema_set(r#"{"_id": "docSchemas", "a": {}}"#).unwrap(), [("a".into(), json!({}))]);
    assert_eq!(schema_set(r#"{"type": "object"}"#), Err(ImportError::NotASchema("type".into())));
}

#[test]
fn records_keyed_by_id_are_no_schema_set() {
    for record in [json!({"title": "One", "type": "novel"}), json!({"properties": {"size": 3}})] {
        let file = json!({"b1": record}).to_string();
        assert_eq!(schema_set(&file), Err(ImportError::Documents("b1".into())));
    }
    assert!(schema_set(r#"{"a": {"title": "a | 1.0.0"}, "b": {"type": ["object"]}}"#).is_ok());
}

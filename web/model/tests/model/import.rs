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

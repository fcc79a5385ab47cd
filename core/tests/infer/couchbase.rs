//! Converting the output of Couchbase's INFER. The fixture follows the form in its manual.

use docschema_core::infer::{Options, Survey};
use serde_json::{Value, json};

fn convert(output: Value) -> Result<Value, String> {
    let options = Options { kind_field: Some("type".to_owned()), ..Options::default() };
    let survey = Survey::from_couchbase(&output, options).map_err(|error| error.to_string())?;
    Ok(survey.finish().schema())
}

fn flavour(documents: u64, mut properties: Value) -> Value {
    properties["type"] =
        json!({"#docs": documents, "%docs": 100, "samples": ["trip"], "type": "string"});
    json!({"#docs": documents, "Flavor": "`type` = \"trip\"", "properties": properties, "type": "object"})
}

#[test]
fn flavours_of_one_kind_become_one_schema() {
    let seats = json!({"#docs": 3, "%docs": 100, "samples": [1, 2], "type": "number"});
    let full = json!({
        "seats": seats,
        "note": {"#docs": [1, 2], "%docs": [33.33, 66.66], "samples": [[null], ["a", "b"]], "type": ["null", "string"]},
        "stops": {"#docs": 2, "%docs": 66.66, "type": "array", "minItems": 1, "maxItems": 4, "items": {
            "#docs": 5, "type": "object", "properties": {
                "at": {"#docs": 5, "%docs": 100, "type": "string"},
                "day": {"type": "number"},
            },
        }},
        "tags": {"#docs": 3, "%docs": 100, "type": "array", "items": {}},
        "~meta": {"#docs": 3, "%docs": 100, "type": "object"},
    });
    let alone = convert(json!([[flavour(3, full.clone())]])).unwrap();
    assert_eq!(alone["required"], json!(["seats", "note", "tags", "type"]));

    let answer = json!({"results": [[flavour(3, full), flavour(3, json!({"seats": seats}))]]});
    let stop = json!({"type": "object", "required": ["at"], "properties": {"at": {"type": "string"}, "day": {"type": "number"}}});
    let schema = convert(answer).unwrap();
    assert_eq!(schema["required"], json!(["seats", "type"]));
    let expected = json!({
        "seats": {"type": "number"},
        "note": {"type": ["string", "null"]},
        "stops": {"type": "array", "items": stop},
        "tags": {"type": "array"},
        "type": {"const": "trip"},
    });
    assert_eq!(schema["properties"], expected);
}

#[test]
fn other_json_is_refused() {
    for output in [json!([]), json!({"a": 1}), json!({"errors": [{"msg": "no keyspace"}]})] {
        assert!(convert(output).unwrap_err().starts_with("this is not the output"));
    }
}

//! The spelling of Avro schemas. The npm tests give them to an Avro library.

use serde_json::json;

use crate::{survey, value};

#[test]
fn kinds_share_one_record_with_legal_names() {
    let documents = [
        json!({"docType": "a", "US Gross": 3_000_000_000_u64, "US_Gross": 1, "int": {"9": null}}),
        json!({"docType": "b", "US_Gross": "n/a", "price": value("12.3456789012345678901")}),
    ];
    let inner = json!({"name": "_9", "type": ["null", "string"], "default": null, "jsonName": "9"});
    let decimal = json!({"type": "bytes", "logicalType": "decimal", "precision": 21, "scale": 19});
    let expected = json!({"type": "record", "name": "my_bucket", "fields": [
        {"name": "docType", "type": "string"},
        {"name": "US_Gross_2", "type": ["null", "long"], "default": null, "jsonName": "US Gross"},
        {"name": "US_Gross", "type": ["string", "int"]},
        {"name": "int", "type": ["null", {"type": "record", "name": "int_2", "fields": [inner]}], "default": null},
        {"name": "price", "type": ["null", decimal], "default": null},
    ]});
    assert_eq!(survey(&documents).avro("my-bucket"), expected);
}

/// Libraries tell the branches of a union apart by name, and that of a list is `array`.
#[test]
fn no_record_is_named_like_a_list() {
    let schema = survey(&[json!({"array": {"a": 1}}), json!({"array": [1]})]).avro("map");
    let branches = schema["fields"][0]["type"].as_array().unwrap();
    let record = branches.iter().find(|branch| branch["type"] == "record").unwrap();
    assert_eq!([&schema["name"], &record["name"]], ["map_2", "array_2"]);
}

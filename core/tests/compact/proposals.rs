//! Migrations proposed from the changes between versions.

use docschema_core::migrate::{propose, propose_for_layouts};
use docschema_core::schema::{Options, Schema};
use docschema_core::validate::Validator;
use serde_json::json;

use crate::migrations::run;

#[test]
fn a_proposal_takes_a_document_to_the_new_schema() {
    let schema = |place: &str, top: serde_json::Value, required: &[&str]| {
        let mut schema = json!({
            "properties": {"home": {"$ref": "#/$defs/place"}, "trips": {"items": {"$ref": "#/$defs/place"}}},
            "required": required,
            "additionalProperties": false,
            "$defs": {"place": {"properties": {place: {"type": "string"}}, "required": [place]}},
        });
        schema["properties"].as_object_mut().unwrap().extend(top.as_object().cloned().unwrap());
        Schema::new(schema)
    };
    let old =
        json!({"age": {"type": "string"}, "fax": {"type": "null"}, "mail": {"type": "string"}});
    let new = json!({
        "age": {"type": "integer"},
        "contact": {"type": "object", "properties": {"mail": {"type": "string"}}},
        "active": {"type": "boolean", "default": true},
    });
    let (old, new) = (schema("zip", old, &[]), schema("zip_code", new, &["active", "contact"]));
    let proposal = propose(&old, &new, Options::default()).unwrap();
    let before = json!({"home": {"zip": "1"}, "trips": [{"zip": "2"}], "age": "7", "fax": null, "mail": "m"});
    let after = run(json!(proposal.steps), before).unwrap();
    let expected = json!({
        "home": {"zip_code": "1"}, "trips": [{"zip_code": "2"}], "age": 7, "contact": {"mail": "m"}, "active": true,
    });
    assert_eq!(after, expected, "{proposal:?}");
    assert!(
        Validator::new(&new, Options::default())
            .unwrap()
            .is_valid(after.to_string().as_bytes())
            .unwrap()
    );
}

#[test]
fn what_cannot_be_proposed_is_noted() {
    let old = Schema::new(json!({"properties": {"age": {"type": "integer"}}}));
    let new = json!({"properties": {"age": {"type": "integer", "minimum": 18}, "id": {}}, "required": ["id"]});
    let proposal = propose(&old, &Schema::new(new), Options::default()).unwrap();
    assert_eq!(proposal.steps, []);
    assert_eq!(proposal.notes.len(), 2, "{proposal:?}");
    assert!(proposal.notes.iter().any(|note| note.starts_with("/id needs a value")));
}

#[test]
fn a_reused_slot_is_taken_for_a_rename() {
    let layout = |fields| serde_json::from_value(json!({"fields": fields})).unwrap();
    let proposal = propose_for_layouts(&layout(json!(["a", "b", "c"])), &layout(json!(["z", "b"])));
    let steps = json!([{"op": "rename", "path": "/a", "to": "z"}, {"op": "remove", "path": "/c"}]);
    assert_eq!(json!(proposal.steps), steps);
}

#[test]
fn a_removal_is_noted_with_what_it_may_have_become() {
    let schema = |name: &str, kind| Schema::new(json!({"properties": {name: {"type": kind}}}));
    let proposal =
        propose(&schema("note", "string"), &schema("remark", "array"), Options::default());
    let notes = proposal.unwrap().notes;
    assert!(
        notes.iter().any(|it| it.contains("/note is removed") && it.contains("/remark")),
        "{notes:?}"
    );
}

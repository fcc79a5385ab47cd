use docschema_web_model::edit::{Edit, EditError, apply};
use docschema_web_model::kind::Kind;
use serde_json::{Value, json};

fn text_after(text: &str, at: &str, edit: Edit) -> String {
    apply(text, at, &edit).unwrap().text
}

fn after(schema: Value, at: &str, edit: Edit) -> Value {
    serde_json::from_str(&text_after(&format!("{schema:#}"), at, edit)).unwrap()
}

#[test]
fn a_title_changes_nothing_else() {
    let text = r#"{"x-owner":"billing","properties":{"zone":{},"10":{},"2":{"x-pii":true}}}"#;
    assert_eq!(
        text_after(text, "/properties/zone", Edit::Set("title", Some("Zone".into()))),
        text.replace(r#""zone":{}"#, r#""zone":{"title": "Zone"}"#)
    );
}

#[test]
fn requiring_a_reference_changes_only_the_list() {
    let text =
        r##"{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"maximum": 1.50}}}"##;
    let expected = text.replace("1.50}}}", r#"1.50}}, "required": [ "a" ]}"#);
    assert_eq!(text_after(text, "/properties/a", Edit::Require(true)), expected);
}

#[test]
fn new_members_follow_the_indentation() {
    let text = "{\n\t\"properties\": {\n\t\t\"é\": {}\n\t}\n}";
    let added = "{},\n\t\t\"field\": {\n\t\t\t\"type\": \"string\"\n\t\t}";
    assert_eq!(text_after(text, "", Edit::AddField), text.replace("{}", added));
}

#[test]
fn a_new_name_reaches_every_mention() {
    let schema = |name: &str, reference: &str| {
        json!({
            "properties": {name: {}, "b": {"$ref": reference}},
            "required": [name, "b"],
            "dependentRequired": {name: ["b"], "b": [name]},
        })
    };
    assert_eq!(
        after(schema("a", "#/properties/a"), "/properties/a", Edit::Rename("x/y z".into())),
        schema("x/y z", "#/properties/x~1y%20z")
    );
}

#[test]
fn a_move_carries_settings_and_requirement() {
    let schema = json!({"properties": {"zip": {"x-pii": true}, "to": {"type": "object"}}, "required": ["zip"]});
    assert_eq!(
        after(schema, "/properties/zip", Edit::MoveInto("/properties/to".into())),
        json!({"properties": {"to": {"type": "object", "properties": {"zip": {"x-pii": true}}, "required": ["zip"]}}})
    );
}

#[test]
fn references_follow_reordered_and_removed_variants() {
    let schema = json!({"oneOf": [{"const": 0}, {"const": 1}], "not": {"$ref": "#/oneOf/1"}});
    for edit in [Edit::Reorder(1), Edit::Remove] {
        let edited = after(schema.clone(), "/oneOf/0", edit);
        assert_eq!(edited["not"]["$ref"], "#/oneOf/0");
        assert_eq!(edited["oneOf"][0], json!({"const": 1}));
    }
}

#[test]
fn a_new_type_drops_only_what_served_the_old_one() {
    let text = json!({"type": ["string", "null"], "maxLength": 3, "default": "a", "title": "T", "x-pii": true});
    assert_eq!(
        after(text, "", Edit::Retype(Kind::Integer)),
        json!({"type": ["integer", "null"], "title": "T", "x-pii": true})
    );
}

#[test]
fn becoming_variants_keeps_the_old_shape_as_the_first() {
    let schema =
        json!({"title": "Pay", "type": "object", "properties": {"iban": {}}, "required": ["iban"]});
    assert_eq!(
        after(schema, "", Edit::Retype(Kind::Variants)),
        json!({"title": "Pay", "oneOf": [{"type": "object", "properties": {"iban": {}}, "required": ["iban"]}]})
    );
}

#[test]
fn null_is_allowed_in_both_type_and_choices() {
    let (plain, nullable) = (
        json!({"type": "string", "enum": ["a"]}),
        json!({"type": ["string", "null"], "enum": ["a", null]}),
    );
    assert_eq!(after(plain.clone(), "", Edit::AllowNull(true)), nullable);
    assert_eq!(after(nullable, "", Edit::AllowNull(false)), plain);
}

#[test]
fn a_shared_shape_goes_where_its_draft_keeps_them() {
    let draft = "http://json-schema.org/draft-04/schema#";
    let schema = json!({"$schema": draft, "properties": {"a": {"minimum": 1}}});
    assert_eq!(
        after(schema, "/properties/a", Edit::Extract),
        json!({"$schema": draft, "properties": {"a": {"$ref": "#/definitions/a"}}, "definitions": {"a": {"minimum": 1}}})
    );
}

#[test]
fn impossible_edits_say_why() {
    let text = r#"{"properties": {"a": {"properties": {"b": {}}}, "b": {}}}"#;
    let error = |text, edit| apply(text, "/properties/a", &edit).unwrap_err();
    assert_eq!(error(text, Edit::Rename("b".into())), EditError::Taken("b".into()));
    assert_eq!(
        error(text, Edit::MoveInto("/properties/a/properties/b".into())),
        EditError::IntoItself
    );
    assert_eq!(error("{}", Edit::Remove), EditError::Gone);
    assert!(matches!(error("{", Edit::Remove), EditError::Syntax(_)));
}

#[test]
fn a_new_name_reaches_conditions_and_alternatives() {
    let schema = |name: &str| {
        json!({
            "properties": {"to": {"properties": {name: {}}, "anyOf": [{"required": [name]}, {"required": ["b"]}]}, "a": {}},
            "if": {"properties": {"to": {"properties": {name: {"const": 1}}}}, "required": ["a"]},
            "then": {"properties": {"to": {"dependentSchemas": {name: {"required": [name]}}}}},
        })
    };
    assert_eq!(
        after(schema("a"), "/properties/to/properties/a", Edit::Rename("z".into())),
        schema("z")
    );
}

#[test]
fn a_new_name_reaches_the_users_of_a_definition_but_no_other_variant() {
    let shared = |name: &str| json!({"allOf": [{"$ref": "#/$defs/d"}, {"required": [name]}], "$defs": {"d": {"properties": {name: {}}}}});
    assert_eq!(after(shared("a"), "/$defs/d/properties/a", Edit::Rename("z".into())), shared("z"));
    let with = |name: &str| json!({"properties": {name: {}}, "required": [name]});
    assert_eq!(
        after(
            json!({"oneOf": [with("a"), with("a")]}),
            "/oneOf/0/properties/a",
            Edit::Rename("z".into())
        ),
        json!({"oneOf": [with("z"), with("a")]})
    );
}

#[test]
fn a_removed_field_takes_the_rules_about_it_along() {
    let schema = json!({
        "properties": {"a": {}, "b": {}, "c": {}},
        "oneOf": [{"required": ["a"]}, {"required": ["b"]}, {"required": ["c"]}],
        "not": {"required": ["a", "b"]},
        "if": {"required": ["a"]},
        "then": {"required": ["b"]},
        "else": {"required": ["c", "a"]},
        "dependentRequired": {"a": ["b"], "b": ["a", "c"]},
    });
    let expected = json!({
        "properties": {"b": {}, "c": {}},
        "oneOf": [{"required": ["b"]}, {"required": ["c"]}],
        "allOf": [{"required": ["c"]}],
        "dependentRequired": {"b": ["c"]},
    });
    assert_eq!(after(schema, "/properties/a", Edit::Remove), expected);
}

#[test]
fn allowed_values_added_later_leave_null_allowed() {
    let nullable = json!({"type": ["string", "null"]});
    let listed = after(nullable.clone(), "", Edit::Offer("a".into(), true));
    assert_eq!(listed["enum"], json!(["a", null]));
    assert_eq!(after(listed.clone(), "", Edit::Offer("a".into(), false)), nullable);
    assert_eq!(
        after(listed, "", Edit::Offer(Value::Null, false)),
        json!({"type": "string", "enum": ["a"]})
    );
}

#[test]
fn the_first_shared_shape_is_made_from_the_schema_itself() {
    let schema = json!({"properties": {"lines": {"items": {"minimum": 1}}}});
    assert_eq!(
        after(schema, "/properties/lines/items", Edit::Retype(Kind::Shared)),
        json!({"properties": {"lines": {"items": {"$ref": "#/$defs/lines_item"}}}, "$defs": {"lines_item": {"minimum": 1}}})
    );
}

use docschema_core::schema::Schema;
use docschema_web_model::form::{Control, Shape, write};
use docschema_web_model::kind::Kind;
use serde_json::{Value, json};

fn shape(schema: Value) -> Shape {
    Shape::new(&Schema::new(schema))
}

#[test]
fn fields_are_seen_through_references_and_all_of() {
    let shape = shape(json!({
        "allOf": [{"$ref": "#/$defs/named"}, {"properties": {"boss": {"x-references": "person"}}}],
        "required": ["name"],
        "$defs": {"named": {"properties": {"name": {"type": "string"}, "next": {"$ref": "#"}}}},
    }));
    let fields: Vec<_> =
        shape.fields().into_iter().map(|it| (it.name, it.required, it.shape.control())).collect();
    let expected = [
        ("name".to_owned(), true, Control::Line(Kind::Text)),
        ("next".to_owned(), false, Control::Object),
        ("boss".to_owned(), false, Control::Key("person".into())),
    ];
    assert_eq!(fields, expected);
}

#[test]
fn a_form_starts_with_defaults_and_what_is_required() {
    let shape = shape(json!({
        "properties": {"v": {"const": 1}, "on": {"default": true}, "tags": {"type": "array"}, "note": {}},
        "required": ["v", "tags", "note"],
    }));
    assert_eq!(shape.starting_value(), json!({"v": 1, "on": true, "tags": []}));
}

#[test]
fn switching_variant_keeps_what_both_share() {
    let variant =
        |tag: &str, own: &str| json!({"properties": {"by": {"const": tag}, "sum": {}, own: {}}});
    let shape = shape(json!({"oneOf": [variant("card", "last4"), variant("bank", "iban")]}));
    let bank = shape.switch_variant(&json!({"by": "card", "sum": 5, "last4": "1234"}), 0, 1);
    assert_eq!(bank, json!({"by": "bank", "sum": 5}));
    assert_eq!(shape.variant_of(&bank), 1);
}

#[test]
fn typed_text_keeps_its_digits_or_stays_text() {
    assert_eq!(Kind::Number.read("9007199254740993.10").to_string(), "9007199254740993.10");
    assert_eq!(Kind::Integer.read("7x"), "7x");
    assert_eq!(Kind::Text.read("7"), "7");
    assert_eq!(Kind::Any.write(&"7".into()), "\"7\"");
}

#[test]
fn writing_sets_appends_and_removes() {
    let mut document = json!({"a": 1, "list": [1, 2]});
    write(&mut document, "/a", None);
    write(&mut document, "/list/0", None);
    write(&mut document, "/list/1", Some(3.into()));
    write(&mut document, "/x~1y", Some(4.into()));
    assert_eq!(document, json!({"list": [2, 3], "x/y": 4}));
}

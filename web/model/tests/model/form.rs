use docschema_core::json::Document;
use docschema_core::schema::Schema;
use docschema_core::validate::Validator;
use docschema_web_model::form::{Control, Shape, Switching, write};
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
    let bank = Switching::default().switch(
        &shape,
        &json!({"by": "card", "sum": 5, "last4": "1234"}),
        0,
        1,
    );
    assert_eq!(bank, json!({"by": "bank", "sum": 5}));
    assert_eq!(shape.variant_of(&bank), 1);
}

#[test]
fn returning_to_a_variant_brings_its_values_back() {
    let variant =
        |tag: &str, own: &str| json!({"properties": {"by": {"const": tag}, "sum": {}, own: {}}});
    let shape = shape(
        json!({"oneOf": [variant("card", "last4"), {"type": "string"}, variant("bank", "iban")]}),
    );
    let (mut switching, card) =
        (Switching::default(), json!({"last4": "1234", "by": "card", "sum": 5}));
    let text = switching.switch(&shape, &card, 0, 1);
    assert_eq!(switching.switch(&shape, &text, 1, 0).to_string(), card.to_string());
    switching.switch(&shape, &card, 0, 1);
    assert_eq!(switching.switch(&shape, &text, 1, 2), json!({"by": "bank", "sum": 5}));

    let bank = json!({"by": "bank", "sum": 6, "iban": "X"});
    let card = switching.switch(&shape, &bank, 2, 0);
    assert_eq!(card, json!({"by": "card", "sum": 6, "last4": "1234"}));
    assert_eq!(switching.switch(&shape, &card, 0, 2), bank);
}

#[test]
fn text_stays_text_where_the_schema_lets_it() {
    let map = shape(json!({"patternProperties": {"^zip": {"type": "string"}}}));
    let read = |shape: Shape, old: Value| shape.reading(Some(&old)).read("10115");
    assert_eq!(read(map.other_field(|_| true), json!("")), "10115");
    assert_eq!(read(map.other_field(|_| false), json!("A1")), "10115");
    assert_eq!(read(map.other_field(|_| false), json!(7)), 10115);
    assert_eq!(read(shape(json!({"type": ["string", "integer"]})), json!("A1")), "10115");
    assert_eq!(read(shape(json!({"type": ["boolean", "integer"]})), json!("A1")), 10115);
}

#[test]
fn an_input_is_read_as_the_core_reads_a_form() {
    let types = [
        json!("integer"),
        json!("number"),
        json!("string"),
        json!(["string", "number"]),
        json!(["boolean", "number"]),
    ];
    for own in types.map(|types| json!({"type": types})) {
        let schema = Schema::new(json!({"properties": {"f": own}}));
        let validator = Validator::new(&schema, Default::default()).unwrap();
        for text in ["7", "+7", "007", " 7 ", ".5", "5.", "-1e3", "1.10", "1,5", "7x", "Yes", "off"]
        {
            let fields = json!({"f": text});
            let read = validator.check_form(
                &Document::of_value(&fields),
                Default::default(),
                &Default::default(),
            );
            assert_eq!(
                shape(own.clone()).reading(None).read(text),
                read.unwrap().value["f"],
                "{text} as {own}"
            );
        }
    }
}

#[test]
fn fields_that_a_condition_asks_for_are_offered() {
    let shape = shape(json!({
        "properties": {"country": {}},
        "allOf": [{"if": {"required": ["country"]}, "then": {"required": ["state"], "properties": {"zip": {"type": "string"}}}}],
        "else": {"$ref": "#"},
        "dependentRequired": {"country": ["city", "zip"]},
    }));
    let names: Vec<_> = shape.conditional_fields().into_iter().map(|it| it.name).collect();
    assert_eq!(names, ["zip", "state", "city"]);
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

#[test]
fn references_resolve_as_they_do_in_validation() {
    let shape = shape(json!({
        "$id": "https://example.com/order",
        "properties": {"count": {"$ref": "#whole"}, "paid": {"$ref": "flag"}},
        "$defs": {
            "count": {"$anchor": "whole", "type": "integer"},
            "paid": {"$id": "flag", "type": "boolean"},
        },
    }));
    let kinds: Vec<_> = shape.fields().iter().map(|field| field.shape.kind()).collect();
    assert_eq!(kinds, [Kind::Integer, Kind::Boolean]);
}

#[test]
fn a_variant_is_named_by_its_title_tag_target_or_kind() {
    let shape = shape(json!({
        "oneOf": [
            {"title": "Cash"},
            {"properties": {"by": {"enum": ["card"]}}},
            {"$ref": "#/$defs/voucher"},
            {"type": ["null", "string"]},
        ],
        "$defs": {"voucher": {}},
    }));
    assert_eq!(shape.variant_labels(), ["Cash", "card", "voucher", "Text"]);
}

#[test]
fn an_object_is_a_map_if_it_describes_other_members_or_no_fields() {
    let is_map = |others: Value| {
        shape(json!({"properties": {"a": {}}, "additionalProperties": others})).is_map()
    };
    assert_eq!([json!({}), json!(true), json!(false)].map(is_map), [true, false, false]);
    assert!(shape(json!({"type": "object"})).is_map());
    assert!(shape(json!({"$ref": "gone"})).is_map());
}

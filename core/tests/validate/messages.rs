//! Catalogues, plurals and overrides.

use std::collections::BTreeSet;
use std::path::Path;

use docschema_core::json::Document;
use docschema_core::validate::Messages;
use serde_json::{Value, json};

use crate::{read_json, validator};

fn catalogue(locale: &str) -> Value {
    read_json(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("src/validate/messages/{locale}.json")),
    )
}

fn message(schema: Value, document: Value, layers: &[Value]) -> String {
    let layers = layers.iter().map(|layer| serde_json::from_value(layer.clone()).unwrap());
    let messages = layers.fold(Messages::default(), Messages::with);
    let text = document.to_string();
    validator(schema)
        .explain(&Document::parse(text.as_bytes()).unwrap(), &messages)
        .remove(0)
        .message
}

#[test]
fn every_catalogue_has_the_keys_and_placeholders_of_english() {
    let outline = |locale| {
        let mut outline = BTreeSet::new();
        for (key, template) in catalogue(locale).as_object().unwrap() {
            let forms: Vec<_> =
                template.as_object().map_or(vec![template], |forms| forms.values().collect());
            for form in forms {
                let parts = form.as_str().unwrap().split('{').skip(1);
                let names: BTreeSet<_> =
                    parts.map(|part| part.split_once('}').unwrap().0.to_owned()).collect();
                outline.insert((key.clone(), names));
            }
        }
        outline
    };
    for locale in ["de", "es", "fr", "ja", "pt"] {
        assert_eq!(outline(locale), outline("en"), "{locale}");
    }
}

#[test]
fn plurals_follow_the_language() {
    for (locale, limit, expected) in [
        ("en", 0, "L must have at most 0 items"),
        ("en", 1, "L must have at most 1 item"),
        ("de", 1, "L darf höchstens 1 Eintrag enthalten"),
        ("de", 2, "L darf höchstens 2 Einträge enthalten"),
        ("fr", 0, "L\u{a0}: doit contenir au plus 0 élément"),
        ("es", 2, "L: debe tener como máximo 2 elementos"),
        ("pt", 2, "L: deve ter no máximo 2 itens"),
        ("ja", 1, "Lの項目は1件以下である必要があります"),
    ] {
        let schema = json!({"title": "L", "maxItems": limit});
        assert_eq!(message(schema, json!([1, 2, 3]), &[catalogue(locale)]), expected);
    }
}

#[test]
fn the_more_particular_message_wins() {
    let say = |own: Value, layers: &[Value]| {
        let mail = json!({"format": "email", "x-messages": own});
        message(json!({"items": {"properties": {"mail": mail}}}), json!([{"mail": "x"}]), layers)
    };
    let general = json!({"format": "{label}: not {limit}"});
    assert_eq!(say(json!({}), &[catalogue("de"), general.clone()]), "mail: not email");
    assert_eq!(say(json!({"format": "own"}), &[general]), "own");
    assert_eq!(say(json!("own"), &[json!({"*.mail:format": "call"})]), "call");
    assert_eq!(say(json!("own"), &[json!({"0.mail:*": "call"})]), "call");
    let by_language = json!({"format": "own", "de": {"format": "eigen"}});
    assert_eq!(say(by_language.clone(), &[catalogue("de")]), "eigen");
    assert_eq!(say(by_language, &[catalogue("fr")]), "own");
}

#[test]
fn required_takes_its_message_from_the_field_or_else_the_object() {
    let schema = json!({
        "required": ["a", "b"],
        "x-messages": {"required": "Fill in {label}"},
        "properties": {"a": {"x-messages": {"required": "We need this"}}},
    });
    assert_eq!(message(schema.clone(), json!({"b": 1}), &[]), "We need this");
    assert_eq!(message(schema, json!({"a": 1}), &[]), "Fill in b");
}

#[test]
fn braces_in_a_title_stay_text() {
    let schema = json!({"title": "{limit}", "minimum": 2});
    assert_eq!(message(schema, json!(1), &[]), "{limit} must be at least 2");
}

#[test]
fn a_message_that_is_not_text_is_refused() {
    let error =
        serde_json::from_value::<Messages>(json!({"minItems": {"one": "x"}})).err().unwrap();
    assert!(error.to_string().contains("\"minItems\" must be text"));
}

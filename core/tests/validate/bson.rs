//! `bsonType` on documents whose types are known: verdicts, proofs, and the types that writes get.

use docschema_core::compat::{self, Rule, Verdict};
use docschema_core::json::Document;
use docschema_core::schema::bson::{Type, Types};
use docschema_core::schema::{Options, Schema};
use docschema_core::validate::{Compiled, Validator};
use serde_json::{Value, json};

const HEX: &str = "65a1b2c3d4e5f60718293a4b";
const DAY: &str = "2030-01-02T00:00:00.000Z";

fn holding(field: Value) -> Schema {
    Schema::new(json!({"type": "object", "properties": {"a": field}}))
}

fn validator(field: Value) -> Validator {
    Validator::new(&holding(field), Options::default()).unwrap()
}

/// With no type, the value is plain JSON.
fn accepts(validator: &Validator, value: &Value, own: Option<Type>) -> bool {
    let whole = json!({"a": value});
    let mut document = Document::of_value(&whole);
    own.into_iter().for_each(|own| Types([("/a".into(), own)].into()).label(&mut document));
    validator.accepts(&document)
}

fn any_rule(rng: &mut fastrand::Rng, depth: u32) -> Value {
    const NAMES: [&str; 9] =
        ["int", "long", "double", "decimal", "number", "string", "date", "objectId", "null"];
    let (pick, names) = (rng.u8(..if depth == 0 { 6 } else { 11 }), rng.choose_multiple(NAMES, 2));
    let mut part = || any_rule(rng, depth - 1);
    match pick {
        0..=2 => json!({"bsonType": names[0]}),
        3 => json!({"bsonType": names}),
        4 => json!({"type": "number", "minimum": 1}),
        5 => json!({"type": "string"}),
        6 => json!({"not": part()}),
        7 => json!({"anyOf": [part(), part()]}),
        8 => json!({"oneOf": [part(), part()]}),
        9 => json!({"allOf": [part(), part()]}),
        _ => json!({"if": part(), "then": part(), "else": part()}),
    }
}

#[test]
fn no_typed_value_refutes_a_yes() {
    use Type::*;
    let values: [(Value, &[Type]); 7] = [
        (json!(0), &[Int, Long, Decimal]),
        (json!(1_i64 << 40), &[Long, Decimal]),
        (json!(1.5), &[Double, Decimal]),
        (json!(2.0), &[Double, Decimal]),
        (json!("text"), &[String, Symbol]),
        (json!(HEX), &[String, ObjectId]),
        (json!(DAY), &[String, Date]),
    ];
    let (mut rng, mut counts) = (fastrand::Rng::with_seed(1), [0; 3]);
    for _ in 0..300 {
        let [old, new] = [0, 1].map(|_| any_rule(&mut rng, 2));
        let [before, after] = [&old, &new].map(|rule| holding(rule.clone()));
        let report = compat::check(&before, &after, Options::default(), Rule::default()).unwrap();
        counts[report.old_in_new.verdict as usize] += 1;
        if report.old_in_new.verdict != Verdict::Yes {
            continue;
        }
        let [before, after] = [&old, &new].map(|rule| validator(rule.clone()));
        for (value, types) in &values {
            for own in types.iter().copied().map(Some).chain([None]) {
                let refutes = accepts(&before, value, own) && !accepts(&after, value, own);
                assert!(!refutes, "{old} {new} {value} {own:?}");
            }
        }
    }
    let [yes, unknown, no] = counts;
    assert!(yes > 30 && no > 100 && unknown < 15, "{counts:?}");
}

#[test]
fn a_change_of_type_alone_is_named_with_a_witness_in_extended_json() {
    let [old, new] = ["double", "decimal"].map(|name| holding(json!({"bsonType": name})));
    let report = compat::check(&old, &new, Options::default(), Rule::default()).unwrap();
    assert_eq!(Vec::from_iter(report.changes.iter().map(|it| &it.id)), ["bson-type-changed"]);
    assert_eq!(report.new_in_old.witness, Some(json!({"a": {"$numberDecimal": "1"}})));
}

#[test]
fn a_value_gets_the_type_of_its_own_branch() {
    let branch = |tag, own| json!({"properties": {"tag": {"const": tag}, "n": {"bsonType": own}}});
    let items = json!({"oneOf": [branch("a", "decimal"), branch("b", "long")]});
    let either = json!({"bsonType": ["date", "string"]});
    let fields = json!({"list": {"items": items}, "new": either, "old": either, "text": either});
    let value = json!({"a": {
        "list": [{"tag": "b", "n": 1}, {"tag": "a", "n": 1}], "new": DAY, "old": DAY, "text": "soon",
    }});
    let (mut document, validator) =
        (Document::of_value(&value), validator(json!({"properties": fields})));
    let mut types = Types([("/a/old".into(), Type::String)].into());
    validator.choose_types(&mut document, &mut types, |_| false);
    assert!(validator.accepts(&document));
    let expected = json!({"/a/list/0/n": "long", "/a/list/1/n": "decimal", "/a/new": "date"});
    assert_eq!(json!(types.needed(&document)), expected);
}

#[test]
fn a_form_gets_the_plan_of_the_json_alone() {
    let rules = [json!({"bsonType": "date"}), json!({"type": "string", "format": "date-time"})];
    let [typed, plain] = rules.map(|it| Compiled::new(&holding(it), Options::default()).unwrap());
    assert_eq!((typed.words, typed.constants), (plain.words, plain.constants));
}

#[test]
fn types_are_read_as_they_are_written_and_as_an_earlier_release_wrote_them() {
    let all = Type::NUMBERS.into_iter().chain(Type::STRINGS).chain([Type::UUID, Type::Wrapped]);
    all.for_each(|own| assert_eq!(serde_json::from_value::<Type>(json!(own)).unwrap(), own));
    let earlier = json!([1.5, {"$oid": HEX}, {"$binary": {"base64": "", "subType": "80"}}]);
    let read: Vec<Type> = serde_json::from_value(earlier).unwrap();
    assert_eq!(read, [Type::Double, Type::ObjectId, Type::BinData(128)]);
}

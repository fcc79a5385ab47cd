//! No `yes` may be refuted by a document, over generated schemas and their near neighbours.

use docschema_core::compat::{self, Direction, Rule, Verdict};
use docschema_core::schema::{Options, Schema};
use docschema_core::set;
use docschema_core::validate::Validator;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const FIELDS: [&str; 5] = ["a", "b", "ab", "c", "_id"];
const DRAFTS: [&str; 5] = [
    "https://json-schema.org/draft/2020-12/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "http://json-schema.org/draft-07/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-04/schema#",
];

fn scalar() -> impl Strategy<Value = Value> + Clone {
    let all = r#"[null, true, false, 0, 1, 1.0, 2, 3, 6, -1, 0.5, 2.5, "", "a", "b", "ab", "abc", "2024-01-31"]"#;
    select(serde_json::from_str::<Vec<Value>>(all).unwrap())
}

fn document() -> impl Strategy<Value = Value> + Clone {
    scalar().prop_recursive(3, 8, 3, |inner| {
        let members = prop::collection::vec((select(&FIELDS[..]), inner.clone()), 0..4);
        prop_oneof![
            1 => prop::collection::vec(inner, 0..4).prop_map(Value::from),
            2 => members.prop_map(|members| members.into_iter().collect()),
        ]
    })
}

type Keyword = (&'static str, Value);

fn plain_keyword() -> BoxedStrategy<Keyword> {
    let types = vec!["null", "boolean", "integer", "number", "string", "array", "object"];
    let sizes = [
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "minProperties",
        "maxProperties",
        "minContains",
        "maxContains",
    ];
    let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
    let fields = || subsequence(&FIELDS[..], 1..3);
    prop_oneof![
        4 => subsequence(types, 1..4).prop_map(|types| ("type", json!(types))),
        3 => (select(sizes.to_vec()), 0..4).prop_map(|(keyword, size)| (keyword, json!(size))),
        2 => (select(bounds.to_vec()), select(vec![json!(0.5), json!(1), json!(2), json!(3)])),
        2 => fields().prop_map(|fields| ("required", json!(fields))),
        1 => (select(vec!["dependentRequired", "dependencies"]), select(&FIELDS[..]), fields())
            .prop_map(|(keyword, field, fields)| (keyword, json!({field: fields}))),
        1 => (scalar(), document()).prop_map(|(first, second)| ("enum", json!([first, second]))),
        1 => document().prop_map(|value| ("const", value)),
        1 => select(vec!["^a", "b$", "^.$", "^(?!b)"]).prop_map(|pattern| ("pattern", json!(pattern))),
        1 => select(vec![("uniqueItems", json!(true)), ("format", json!("date"))]),
    ]
    .boxed()
}

fn applicator(inner: BoxedStrategy<Value>) -> BoxedStrategy<Keyword> {
    let child = prop_oneof![
        6 => inner.clone(),
        1 => Just(json!({"not": {}})),
        1 => Just(json!({"$ref": "#"})),
        1 => Just(json!({"$ref": "#/definitions/shared"})),
    ];
    let named = |names: Vec<&'static str>, values: BoxedStrategy<Value>| {
        prop::collection::vec((select(names), values), 1..3).prop_map(Value::from_iter)
    };
    let on_parts = vec![
        "additionalProperties",
        "unevaluatedProperties",
        "propertyNames",
        "items",
        "additionalItems",
        "unevaluatedItems",
        "contains",
    ];
    let list =
        |items: BoxedStrategy<Value>| prop::collection::vec(items, 1..4).prop_map(Value::from);
    prop_oneof![
        5 => (Just("properties"), named(FIELDS.to_vec(), child.clone().boxed())),
        1 => (Just("patternProperties"), named(vec!["^a", "b$"], child.clone().boxed())),
        1 => (select(vec!["dependentSchemas", "dependencies"]), named(FIELDS.to_vec(), inner.clone())),
        5 => (select(on_parts), child.clone()),
        1 => (select(vec!["prefixItems", "prefixItems", "items"]), list(child.boxed())),
        4 => (select(vec!["allOf", "anyOf", "oneOf"]), list(inner.clone())),
        3 => (select(vec!["not", "if", "if", "then", "then", "else"]), inner),
    ]
    .boxed()
}

fn object_of(keyword: BoxedStrategy<Keyword>, most: usize) -> BoxedStrategy<Value> {
    prop::collection::vec(keyword, 0..=most).prop_map(Value::from_iter).boxed()
}

fn keyword(depth: u32) -> BoxedStrategy<Keyword> {
    match depth {
        0 => plain_keyword(),
        _ => prop_oneof![2 => plain_keyword(), 3 => applicator(object_of(keyword(depth - 1), 3))]
            .boxed(),
    }
}

/// The pointers of the subschemas that a change can be made in.
fn subschemas(schema: &Value, at: String, found: &mut Vec<String>) {
    let Some(keywords) = schema.as_object() else { return };
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("const" | "enum" | "dependentRequired", _) => {}
            (
                "properties" | "patternProperties" | "dependentSchemas" | "dependencies"
                | "definitions",
                Value::Object(named),
            ) => {
                named
                    .iter()
                    .for_each(|(name, it)| subschemas(it, format!("{at}/{keyword}/{name}"), found));
            }
            (_, Value::Array(list)) => {
                (0..list.len()).for_each(|index| {
                    subschemas(&list[index], format!("{at}/{keyword}/{index}"), found)
                });
            }
            _ => subschemas(value, format!("{at}/{keyword}"), found),
        }
    }
    found.push(at);
}

fn pair() -> impl Strategy<Value = [Value; 2]> {
    let edit = (any::<Index>(), prop::option::weighted(0.7, keyword(1)));
    let drafts = (select(&DRAFTS[..]), prop::option::weighted(0.1, select(&DRAFTS[..])));
    let parts = (object_of(keyword(2), 4), object_of(keyword(1), 2), drafts);
    (parts, prop::collection::vec(edit, 1..3)).prop_map(|((mut old, shared, drafts), edits)| {
        old["definitions"] = json!({"shared": shared});
        let mut new = old.clone();
        for (place, keyword) in edits {
            let mut places = Vec::new();
            subschemas(&new, String::new(), &mut places);
            let schema =
                new.pointer_mut(place.get::<String>(&places)).unwrap().as_object_mut().unwrap();
            match (keyword, schema.keys().find(|key| *key != "definitions").cloned()) {
                (Some((keyword, value)), _) => drop(schema.insert(keyword.to_owned(), value)),
                (None, first) => drop(schema.remove(&first.unwrap_or_default())),
            }
        }
        (old["$schema"], new["$schema"]) = (drafts.0.into(), drafts.1.unwrap_or(drafts.0).into());
        // A schema with no rule of its own is compared by its definitions, not by documents.
        [old, new].map(|mut schema| {
            schema.as_object_mut().unwrap().entry("minLength").or_insert(0.into());
            schema
        })
    })
}

/// A document that the declared verdict must cover. It may have lost more fields than it had to.
fn without_forgivable(document: &Value, [own, other]: [&Value; 2]) -> Value {
    fn lists(schema: &Value, field: &str) -> bool {
        match schema {
            Value::Object(members) => {
                schema["properties"].get(field).is_some()
                    || members.values().any(|it| lists(it, field))
            }
            Value::Array(items) => items.iter().any(|item| lists(item, field)),
            _ => false,
        }
    }
    fn strip(value: &Value, own: &Value, other: &Value, is_root: bool) -> Value {
        // Older drafts ignore what stands beside a reference.
        let own = if own.get("$ref").is_some() { &Value::Null } else { own };
        match value {
            Value::Object(members) => members
                .iter()
                .filter(|(field, _)| {
                    (is_root && *field == "_id")
                        || own["properties"].get(field).is_some()
                        || !lists(other, field)
                })
                .map(|(field, it)| {
                    (field.clone(), strip(it, &own["properties"][field], other, false))
                })
                .collect(),
            Value::Array(items) => {
                items.iter().map(|it| strip(it, &own["items"], other, false)).collect()
            }
            scalar => scalar.clone(),
        }
    }
    strip(document, own, other, true)
}

proptest! {
    #![proptest_config(Config {
        cases: Config::default().cases * 8,
        rng_seed: RngSeed::Fixed(20_270_102),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_document_refutes_a_yes(values in pair(), documents in prop::collection::vec(document(), 120), options in select(vec![Options::default(), set::OPTIONS])) {
        let schemas = values.clone().map(Schema::new);
        // Some keywords are drawn in a form that the drawn draft forbids.
        let [Ok(old), Ok(new)] = schemas.each_ref().map(|it| Validator::new(it, options)) else {
            return Ok(());
        };
        let report = compat::check(&schemas[0], &schemas[1], options, Rule::default()).unwrap();
        let sides = [(Direction::OldInNew, [&values[0], &values[1]], &old, &new), (Direction::NewInOld, [&values[1], &values[0]], &new, &old)];
        for (direction, [schema, other_schema], own, other) in sides {
            let refutes = |document: &Value| {
                let text = document.to_string();
                own.is_valid(text.as_bytes()).unwrap() && !other.is_valid(text.as_bytes()).unwrap()
            };
            let answer = report.answer(direction);
            let shown = format!("{direction:?} of\n{}\n{}\n{answer:?}", values[0], values[1]);
            prop_assert_eq!(answer.verdict == Verdict::No, answer.witness.as_ref().is_some_and(refutes), "{}", shown);
            prop_assert!(answer.declared <= answer.verdict, "{}", shown);
            prop_assert!(!answer.reason.as_ref().is_some_and(|it| it.contains("confirm")), "{}", shown);
            let hurting = report.changes.iter().any(|change| change.hurts.contains(&direction));
            prop_assert_eq!(hurting, answer.verdict == Verdict::No, "{}", shown);
            for document in documents.iter().chain(&answer.witness) {
                prop_assert!(answer.verdict != Verdict::Yes || !refutes(document), "{} refutes {}", document, shown);
                let declared = without_forgivable(document, [schema, other_schema]);
                prop_assert!(answer.declared != Verdict::Yes || !refutes(&declared), "declared {} refutes {}", declared, shown);
            }
        }
    }
}

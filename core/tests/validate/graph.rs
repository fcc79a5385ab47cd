use std::sync::Arc;

use docschema_core::relations::Relations;
use docschema_core::schema::graph::{Applies, Constraint, Graph, Keyword, NodeId};
use docschema_core::schema::{Options, Schema};
use docschema_core::set::{Catalog, History, Settings, Unresolved};
use serde_json::{Map, Value, json};

fn graph(schema: Value) -> Graph {
    Graph::new(&Schema::new(schema), Options::default()).unwrap()
}

fn history(states: &[Value]) -> History {
    let mut history = History::default();
    states.iter().for_each(|state| history.push(state.to_string().as_bytes()).unwrap());
    history
}

#[test]
fn each_draft_spells_the_same_constraints() {
    let old = graph(json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "type": ["string"], "minimum": 1, "exclusiveMinimum": true, "maxLength": 2, "const": 0,
    }));
    let new = graph(json!({
        "type": "string", "exclusiveMinimum": 1, "maxLength": 2.0, "uniqueItems": false,
    }));
    let [old, new] = [&old, &new].map(|it| it[NodeId::ROOT].constraints().collect::<Vec<_>>());
    assert_eq!(old, new);
    assert_eq!(
        new[1..],
        [
            Constraint::Number(Keyword::ExclusiveMinimum, &1.into()),
            Constraint::Count(Keyword::MaxLength, 2)
        ]
    );
}

#[test]
fn types_keep_their_order() {
    let names = |schema| graph(schema)[NodeId::ROOT].types().names().collect::<Vec<_>>();
    assert_eq!(names(json!({"type": ["string", "null", "array"]})), ["string", "null", "array"]);
    assert_eq!(names(json!({"enum": [1, "a", 2.5]})), ["number", "string"]);
}

#[test]
fn every_keyword_is_found_among_few_or_many() {
    for count in [1, 32, 33, 500] {
        let members: Map<_, _> =
            (0..count).rev().map(|it| (format!("x-{it}"), it.into())).collect();
        let graph = graph(members.clone().into());
        let keywords = &graph[NodeId::ROOT].keywords;
        assert!(members.iter().all(|(name, value)| keywords.get(name) == Some(value)));
        assert_eq!(keywords.get("x-"), None);
    }
}

#[test]
fn the_fields_of_a_place_depend_on_how_surely_a_subschema_applies() {
    let graph = graph(json!({
        "dependentSchemas": {"trigger": {"$ref": "#"}},
        "allOf": [{"required": ["always"]}],
        "if": {"required": ["test"]},
        "then": {"properties": {"sometimes": {}}},
        "not": {"required": ["negated"]},
    }));
    let fields = |least| {
        graph.fields(&graph.applying([NodeId::ROOT], least)).into_keys().collect::<Vec<_>>()
    };
    assert_eq!(fields(Applies::Always), ["always", "trigger"]);
    assert_eq!(fields(Applies::Sometimes), ["always", "sometimes", "trigger"]);
    assert_eq!(fields(Applies::AsTest), ["always", "test", "sometimes", "trigger"]);
    assert_eq!(fields(Applies::Negated), ["always", "test", "sometimes", "negated", "trigger"]);
}

#[test]
fn a_release_keeps_its_graph_until_what_it_refers_to_may_change() {
    let state = |field: &str| json!({"a": {"$ref": "b"}, "b": {"required": [field]}});
    let graph = |history: &History| history.current("a").unwrap().graph().unwrap().clone();
    let mut history = history(&[state("old")]);
    assert!(Arc::ptr_eq(&graph(&history), &graph(&history.clone())));
    history.push(state("new").to_string().as_bytes()).unwrap();
    assert_eq!(Vec::from_iter(graph(&history).declared_paths().into_keys()), ["/new"]);
}

#[test]
fn a_version_without_a_graph_is_broken_rather_than_without_fields() {
    let catalog = Catalog::new(history(&[json!({"a": {"$ref": "gone"}})]), Settings::default());
    let fields = catalog.fields(catalog.latest("a").unwrap());
    assert!(matches!(fields, Err(Unresolved::Broken { .. })));
}

#[test]
fn a_broken_version_does_not_turn_off_the_references_of_earlier_ones() {
    let book = |version: &str, cover: Value| {
        let fields = json!({"author": {"x-references": "book"}, "cover": cover});
        json!({"book": {"title": format!("book | {version}"), "properties": fields}})
    };
    let history = history(&[book("1.0.0", json!({})), book("1.1.0", json!({"$ref": "gone"}))]);
    let relations = Relations::new(Catalog::new(history, Settings::default()).into());
    let labels: Vec<_> = relations.references().iter().map(|it| it.label()).collect();
    assert_eq!(labels, ["book.author"]);
}

//! Which members of a schema object hold subschemas, draft by draft.

use referencing::{Draft, Vocabulary, VocabularySet};
use serde_json::{Map, Value};

use super::Edge;

const ANNOTATIONS: [&str; 12] = [
    "$comment",
    "$id",
    "$schema",
    "default",
    "deprecated",
    "description",
    "examples",
    "id",
    "readOnly",
    "title",
    "writeOnly",
    "$anchor",
];

#[derive(Default)]
pub(super) struct Members<'a> {
    pub keywords: Vec<(String, Value)>,
    pub ignored: Vec<String>,
    pub subschemas: Vec<(Edge, &'a Value)>,
    /// Pairs of keyword and URI.
    pub references: Vec<(&'a str, &'a str)>,
}

impl Members<'_> {
    /// Drops the keywords of the vocabularies that a custom meta-schema leaves out.
    pub fn keep_to(&mut self, vocabularies: &VocabularySet) {
        if !vocabularies.contains(&Vocabulary::Validation) {
            let is_kept = |name: &str| {
                ANNOTATIONS.contains(&name) || name == "format" || name.starts_with("x-")
            };
            self.keywords.retain(|(name, _)| is_kept(name));
        }
        if !vocabularies.contains(&Vocabulary::Applicator) {
            self.subschemas.clear();
        }
    }
}

pub(super) fn split(schema: &Map<String, Value>, draft: Draft) -> Members<'_> {
    let mut members = Members::default();
    let only_reference = draft <= Draft::Draft7 && schema.get("$ref").is_some_and(Value::is_string);
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("definitions" | "$defs", _) => {}
            ("$ref", Value::String(uri)) => members.references.push((keyword, uri)),
            ("$dynamicRef", Value::String(uri)) if draft == Draft::Draft202012 => {
                members.references.push((keyword, uri));
            }
            ("$recursiveRef", Value::String(uri)) if draft == Draft::Draft201909 => {
                members.references.push((keyword, uri));
            }
            (name, _)
                if only_reference
                    && draft.is_known_keyword(name)
                    && !ANNOTATIONS.contains(&name) =>
            {
                members.ignored.push(keyword.clone());
            }
            ("dependencies", Value::Object(dependencies)) if !only_reference => {
                let (lists, schemas): (Vec<_>, Vec<_>) =
                    dependencies.iter().partition(|(_, value)| value.is_array());
                let lists = lists.into_iter().map(|(name, list)| (name.clone(), list.clone()));
                members.keywords.push((keyword.clone(), lists.collect()));
                members.subschemas.extend(named(schemas, Edge::Dependent));
            }
            _ => {
                if !add_subschemas(&mut members.subschemas, schema, keyword, value, draft) {
                    members.keywords.push((keyword.clone(), value.clone()));
                }
            }
        }
    }
    members
}

/// Returns whether `keyword` applies subschemas in this draft and this company.
fn add_subschemas<'a>(
    found: &mut Vec<(Edge, &'a Value)>,
    schema: &Map<String, Value>,
    keyword: &str,
    value: &'a Value,
    draft: Draft,
) -> bool {
    let since = |first| draft >= first;
    let conditional = || since(Draft::Draft7) && schema.contains_key("if");
    let each = |edge: Edge, list: &'a [Value]| list.iter().map(move |item| (edge.clone(), item));
    let positional =
        |list: &'a [Value]| list.iter().enumerate().map(|(index, item)| (Edge::Item(index), item));
    match (keyword, value) {
        ("allOf", Value::Array(list)) => found.extend(each(Edge::AllOf, list)),
        ("anyOf", Value::Array(list)) => found.extend(each(Edge::AnyOf, list)),
        ("oneOf", Value::Array(list)) => found.extend(each(Edge::OneOf, list)),
        ("items", Value::Array(list)) => found.extend(positional(list)),
        ("prefixItems", Value::Array(list)) if since(Draft::Draft202012) => {
            found.extend(positional(list));
        }
        ("properties", Value::Object(map)) => found.extend(named(map, Edge::Property)),
        ("patternProperties", Value::Object(map)) => {
            found.extend(named(map, Edge::PatternProperty));
        }
        ("dependentSchemas", Value::Object(map)) if since(Draft::Draft201909) => {
            found.extend(named(map, Edge::Dependent));
        }
        (_, Value::Object(_) | Value::Bool(_)) => {
            let edge = match keyword {
                "not" => Edge::Not,
                "if" if conditional() => Edge::If,
                "then" if conditional() => Edge::Then,
                "else" if conditional() => Edge::Else,
                "additionalProperties" => Edge::AdditionalProperties,
                "unevaluatedProperties" if since(Draft::Draft201909) => Edge::UnevaluatedProperties,
                "propertyNames" if since(Draft::Draft6) => Edge::PropertyNames,
                "items" => Edge::Items,
                "additionalItems" if schema.get("items").is_some_and(Value::is_array) => {
                    Edge::Items
                }
                "unevaluatedItems" if since(Draft::Draft201909) => Edge::UnevaluatedItems,
                "contains" if since(Draft::Draft6) => Edge::Contains,
                _ => return false,
            };
            found.push((edge, value));
        }
        _ => return false,
    }
    true
}

fn named<'a>(
    schemas: impl IntoIterator<Item = (&'a String, &'a Value)>,
    edge: fn(String) -> Edge,
) -> impl Iterator<Item = (Edge, &'a Value)> {
    schemas.into_iter().map(move |(name, schema)| (edge(name.clone()), schema))
}

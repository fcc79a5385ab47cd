//! Finds the one cause, and its place, behind the compiler's refusal of a schema.

use referencing::Error as Reference;
use serde_json::Value;

use super::graph::Node;
use super::resources::NOT_FOUND;
use super::standard::unescape;
use super::{Schema, SchemaError};
use crate::json::pointer;

const REFERENCE_KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

impl SchemaError {
    /// `member` is part of `schema`.
    pub(crate) fn on(schema: &Schema, member: &Value, cause: String) -> Self {
        let place = find(schema.standard(), &|_, value| std::ptr::eq(value, member));
        Self::at(schema, &place.unwrap_or_default(), cause)
    }

    /// `place` is a pointer from `node`.
    pub(crate) fn within(schema: &Schema, node: &Node, place: &str, cause: String) -> Self {
        Self::in_document(
            schema,
            node.document.as_deref(),
            &format!("{}{place}", node.pointer),
            cause,
        )
    }

    fn in_document(schema: &Schema, document: Option<&str>, place: &str, cause: String) -> Self {
        let Some(name) = document else { return Self::at(schema, place, cause) };
        Self::at(
            schema,
            "",
            format!("{name}, which this schema refers to, is invalid at {place}: {cause}"),
        )
    }

    /// The reference under `keyword` leads to something that is no schema.
    pub(super) fn misdirected(schema: &Schema, holder: &Node, keyword: &str, cause: &str) -> Self {
        let place = pointer::join("", keyword);
        let written = schema.value().pointer(&format!("{}{place}", holder.pointer));
        let uri =
            written.filter(|_| holder.document.is_none()).map_or("it".to_owned(), Value::to_string);
        Self::within(schema, holder, &place, format!("cannot resolve {uri}: {cause}"))
    }

    pub(super) fn unresolved(schema: &Schema, error: &Reference) -> Self {
        let (place, cause) = unresolved(schema, error);
        Self::at(schema, &place, cause)
    }
}

/// Why a reference cannot lead to `target`.
pub(super) fn not_a_schema(target: &Value) -> Option<String> {
    let found = match target {
        Value::Object(_) | Value::Bool(_) => return None,
        Value::Array(_) => "a list, not at a schema; add the index of an item to the pointer",
        Value::String(_) => "a string, not at a schema",
        Value::Number(_) => "a number, not at a schema",
        Value::Null => "null, not at a schema",
    };
    Some(format!("it points at {found}"))
}

/// The error names the target, so the place is that of the first keyword that leads there.
fn unresolved(schema: &Schema, error: &Reference) -> (String, String) {
    let leads_there = |uri: &str| {
        let (address, fragment) = uri.split_once('#').unwrap_or((uri, ""));
        match error {
            Reference::Unretrievable { uri: target, .. }
            | Reference::UnknownSpecification { specification: target } => {
                let address = address.trim_start_matches(['.', '/']);
                !address.is_empty() && target.trim_end_matches('#').ends_with(address)
            }
            Reference::PointerToNowhere { pointer }
            | Reference::InvalidArrayIndex { pointer, .. }
            | Reference::InvalidPercentEncoding { pointer, .. } => {
                fragment == pointer || unescape(fragment) == *pointer
            }
            Reference::NoSuchAnchor { anchor } | Reference::InvalidAnchor { anchor } => {
                fragment == anchor
            }
            _ => referencing::uri::from_str(uri).is_err(),
        }
    };
    let place = find(schema.standard(), &|name, value| {
        (name == "$schema" || REFERENCE_KEYWORDS.contains(&name))
            && value.as_str().is_some_and(leads_there)
    });
    let Some((uri, place)) = place.and_then(|place| Some((schema.value().pointer(&place)?, place)))
    else {
        return (String::new(), error.to_string());
    };
    let cause = match error {
        _ if place.ends_with("/$schema") => {
            format!("{uri} is not a known draft: drafts 4, 6, 7, 2019-09 and 2020-12 are supported")
        }
        // For a relative reference, the resolver puts its own words in place of the retriever's.
        Reference::Unretrievable { source, .. }
            if source.to_string().starts_with("No base URI") =>
        {
            format!("cannot resolve {uri}: {NOT_FOUND}")
        }
        Reference::Unretrievable { source, .. } => format!("cannot resolve {uri}: {source}"),
        Reference::PointerToNowhere { .. } | Reference::InvalidArrayIndex { .. } => {
            format!("cannot resolve {uri}: there is nothing at that place")
        }
        Reference::NoSuchAnchor { .. } => {
            format!("cannot resolve {uri}: no subschema has that anchor")
        }
        _ => format!("cannot resolve {uri}: it is not a valid URI"),
    };
    (place, cause)
}

/// The pointer of the first member that `wanted` picks by name and value.
fn find(value: &Value, wanted: &dyn Fn(&str, &Value) -> bool) -> Option<String> {
    match value {
        Value::Object(members) => members.iter().find_map(|(name, member)| {
            let rest = if wanted(name, member) { String::new() } else { find(member, wanted)? };
            Some(pointer::join("", name) + &rest)
        }),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some(format!("/{index}{}", find(item, wanted)?))),
        _ => None,
    }
}

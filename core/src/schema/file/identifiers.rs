//! The `$id`s and anchors of one file, and what its references resolve against.

use std::sync::OnceLock;

use ahash::AHashMap;
use jsonschema::Draft;
use referencing::uri;
use serde_json::Value;

use super::SchemaFile;
use super::kind::Kind;
use crate::json::pointer;
use crate::schema::diagnosis::not_a_schema;
use crate::schema::keywords::{Within, each_subschema, subschemas};
use crate::schema::standard::{escape, unescape};
use crate::schema::{Dialect, Resources};

#[derive(Debug, Default)]
pub struct Identifiers {
    /// The pointer and the URI of the file and of each schema with an `$id`, outer ones first.
    resources: Vec<(String, String)>,
    /// By the pointer to their resource, and their name.
    anchors: AHashMap<(String, String), String>,
    /// Whether what a reference reaches can depend on the way to it.
    pub is_dynamic: bool,
    /// The members of a file that is a set, made once for all of them.
    pub set: OnceLock<Resources>,
}

impl Identifiers {
    pub fn of(file: &SchemaFile) -> Self {
        let mut found = Self::default();
        found.resources.push((String::new(), file.uri.clone()));
        // The members of a bucket's set are schemas by themselves, in which `#` is the member.
        if let Kind::Named(names) = file.kind()
            && !points_at_members(&file.value)
        {
            let uris = (0..).map(|index| format!("{}?{index}", file.uri));
            found.resources.extend(names.iter().map(|name| pointer::join("", name)).zip(uris));
        }
        let draft = file.draft.unwrap_or(Dialect::Draft202012).draft().detect(&file.value);
        each_subschema(&file.value, Within::Anything, &mut |at, schema| {
            let text = |keyword: &str| schema.get(keyword).and_then(Value::as_str);
            let id = match at {
                "" => text("$id").or(text("id")),
                _ if draft <= Draft::Draft7 && text("$ref").is_some() => None,
                _ => text(draft.id_keyword()),
            };
            let (address, fragment) = id.map(split).unwrap_or_default();
            if let Some(uri) = found.resolve(at, address).filter(|_| !address.is_empty()) {
                found.resources.push((at.to_owned(), uri));
            }
            let named = Some(fragment).filter(|name| !name.is_empty() && !name.starts_with('/'));
            for name in [named, text("$anchor"), text("$dynamicAnchor")].into_iter().flatten() {
                let resource = found.holder(at).0.to_owned();
                found.anchors.entry((resource, name.to_owned())).or_insert_with(|| at.to_owned());
            }
            found.is_dynamic |= ["$dynamicRef", "$dynamicAnchor", "$recursiveRef"]
                .iter()
                .any(|keyword| text(keyword).is_some())
                || schema["$recursiveAnchor"] == true;
        });
        found
    }

    /// The pointer and the URI of the innermost resource around `place`.
    pub fn holder(&self, place: &str) -> (&str, &str) {
        let holder =
            self.resources.iter().rev().find(|(outer, _)| pointer::is_within(place, outer));
        holder.map(|(outer, uri)| (outer.as_str(), uri.as_str())).unwrap_or_default()
    }

    /// The absolute URI that `address` has at `place`.
    pub fn resolve(&self, place: &str, address: &str) -> Option<String> {
        let base = uri::from_str(self.holder(place).1).ok()?;
        Some(uri::resolve_against(&base.borrow(), &escape(address)).ok()?.as_str().to_owned())
    }

    /// The pointer to the schema that has `uri`.
    pub fn resource(&self, uri: &str) -> Option<&str> {
        self.resources.iter().rev().find(|(_, own)| own == uri).map(|(place, _)| place.as_str())
    }

    pub fn has_inner_resources(&self) -> bool {
        self.resources.iter().any(|(place, _)| !place.is_empty())
    }

    /// The pointer to the schema that `fragment` names in the resource at `resource`.
    pub fn locate(
        &self,
        file: &SchemaFile,
        resource: &str,
        fragment: &str,
    ) -> Result<String, Unlocated> {
        let fragment = unescape(fragment);
        if !fragment.is_empty() && !fragment.starts_with('/') {
            let place = self.anchors.get(&(resource.to_owned(), fragment.into_owned()));
            return place.cloned().ok_or(Unlocated::Anchor);
        }
        let place = format!("{resource}{fragment}");
        match file.value.pointer(&place) {
            Some(target) => {
                not_a_schema(target).map_or(Ok(place), |found| Err(Unlocated::NoSchema(found)))
            }
            None => Err(Unlocated::Nothing),
        }
    }
}

/// Why a fragment names no schema.
#[derive(Debug, thiserror::Error)]
pub enum Unlocated {
    #[error("no subschema has that anchor")]
    Anchor,
    #[error("there is nothing at that place")]
    Nothing,
    #[error("{0}")]
    NoSchema(String),
}

/// Whether a reference starts with the name of one of the file's own members.
fn points_at_members(file: &Value) -> bool {
    let points = |schema: &Value| {
        let fragment = schema["$ref"].as_str().and_then(|uri| uri.strip_prefix('#'));
        let first = fragment.and_then(|fragment| pointer::segments(fragment).next());
        first.is_some_and(|name| file.get(&*unescape(&name)).is_some())
    };
    !subschemas(file, Within::Anything, points).is_empty()
}

/// The address and the fragment of a reference.
pub fn split(reference: &str) -> (&str, &str) {
    reference.split_once('#').unwrap_or((reference, ""))
}

//! Everything that describes one value of a document, seen through `$ref` and `allOf`.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_core::json::pointer;
use docschema_core::schema::{Resources, Schema};
use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::kind::{self, Kind, local_target};

#[derive(Debug, Clone)]
pub struct Shape {
    parts: Vec<Part>,
    resources: Resources,
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub required: bool,
    pub shape: Shape,
}

#[derive(Debug, Clone)]
struct Part {
    document: Arc<Value>,
    pointer: String,
    /// Whether one of its variants is already among the parts.
    decided: bool,
}

impl Part {
    fn value(&self) -> &Value {
        self.document.pointer(&self.pointer).unwrap_or(&Value::Null)
    }

    fn child(&self, steps: &[&str]) -> Self {
        let pointer = steps.iter().fold(self.pointer.clone(), |at, step| pointer::join(&at, step));
        Self { document: self.document.clone(), pointer, decided: false }
    }
}

impl Shape {
    pub fn new(schema: &Schema) -> Self {
        let root =
            Part { document: schema.standard().clone(), pointer: String::new(), decided: false };
        Self { parts: Vec::new(), resources: schema.resources().clone() }.with([root])
    }

    pub fn find(&self, keyword: &str) -> Option<&Value> {
        self.parts.iter().find_map(|part| part.value().get(keyword))
    }

    /// `Null` when no part has the keyword.
    pub fn get(&self, keyword: &str) -> &Value {
        self.find(keyword).unwrap_or(&Value::Null)
    }

    /// Its own title. That of a schema it refers to names the type, not the field.
    pub fn title(&self) -> Option<&str> {
        self.parts.first()?.value()["title"].as_str()
    }

    pub fn kind(&self) -> Kind {
        let mut own = self.parts.iter().map(|part| Kind::apart_from_reference(part.value()));
        own.find(|kind| ![Kind::Any, Kind::Variants].contains(kind)).unwrap_or(Kind::Any)
    }

    pub fn allows_null(&self) -> bool {
        self.names_type("null")
    }

    pub(super) fn names_type(&self, name: &str) -> bool {
        let typed = self.parts.iter().map(Part::value).find(|schema| schema.get("type").is_some());
        typed.is_some_and(|schema| kind::types(schema).contains(&name))
    }

    pub fn fields(&self) -> Vec<Field> {
        let lists = self.parts.iter().filter_map(|part| part.value()["required"].as_array());
        let required: BTreeSet<&str> = lists.flatten().filter_map(Value::as_str).collect();
        let mut declared: IndexMap<&str, Vec<Part>> = IndexMap::new();
        for part in &self.parts {
            for name in part.value()["properties"].as_object().into_iter().flat_map(Map::keys) {
                declared.entry(name).or_default().push(part.child(&["properties", name]));
            }
        }
        for name in &required {
            declared.entry(name).or_default();
        }
        let field = |(name, parts): (&str, Vec<Part>)| Field {
            name: name.to_owned(),
            required: required.contains(name),
            shape: self.empty().with(parts),
        };
        declared.into_iter().map(field).collect()
    }

    /// The further fields that it declares or requires only under some condition.
    pub fn conditional_fields(&self) -> Vec<Field> {
        let (mut all, mut next) = (self.clone(), 0);
        let mut names = Vec::new();
        while let Some(part) = all.parts.get(next).cloned() {
            let schema = part.value();
            let mut branches = vec![part.child(&["then"]), part.child(&["else"])];
            for keyword in ["dependencies", "dependentRequired", "dependentSchemas"] {
                for (name, needs) in schema[keyword].as_object().into_iter().flatten() {
                    branches.push(part.child(&[keyword, name]));
                    let listed = needs.as_array().into_iter().flatten();
                    names.extend(listed.filter_map(Value::as_str).map(str::to_owned));
                }
            }
            if let Some((keyword, schemas)) = kind::variants(schema).filter(|_| !part.decided) {
                branches
                    .extend((0..schemas.len()).map(|it| part.child(&[keyword, &it.to_string()])));
            }
            (all, next) = (all.with(branches), next + 1);
        }
        let bare = |name| Field { name, required: false, shape: self.empty() };
        let mut known: BTreeSet<String> = self.fields().into_iter().map(|it| it.name).collect();
        let fields = all.fields().into_iter().chain(names.into_iter().map(bare));
        let further = fields.filter(|field| known.insert(field.name.clone()));
        further.map(|field| Field { required: false, ..field }).collect()
    }

    /// The shape of a member that is not among its fields. `matches` tests its name with a pattern.
    pub fn other_field(&self, matches: impl Fn(&str) -> bool) -> Self {
        self.empty().with(self.parts.iter().flat_map(|part| {
            let patterns =
                part.value()["patternProperties"].as_object().into_iter().flat_map(Map::keys);
            let matching = patterns.filter(|pattern| matches(pattern));
            let found: Vec<_> = matching.map(|it| part.child(&["patternProperties", it])).collect();
            if found.is_empty() { vec![part.child(&["additionalProperties"])] } else { found }
        }))
    }

    /// Whether it is meant to hold members of any name.
    pub fn is_map(&self) -> bool {
        let others = self.get("additionalProperties");
        let by_pattern = self.find("patternProperties").is_some();
        by_pattern || others.is_object() || (others != false && self.find("properties").is_none())
    }

    pub fn item(&self, index: usize) -> Self {
        let position = index.to_string();
        self.empty().with(self.parts.iter().map(|part| {
            let schema = part.value();
            match ["prefixItems", "items"].into_iter().find(|key| schema[key].get(index).is_some())
            {
                Some(keyword) => part.child(&[keyword, &position]),
                None if schema["items"].is_array() => part.child(&["additionalItems"]),
                None => part.child(&["items"]),
            }
        }))
    }

    /// This shape with each of its first undecided alternatives.
    pub fn variants(&self) -> Vec<Self> {
        let Some((position, alternatives)) = self.undecided() else { return Vec::new() };
        let mut shared = self.clone();
        shared.parts[position].decided = true;
        alternatives.into_iter().map(|part| shared.clone().with([part])).collect()
    }

    pub fn variant_labels(&self) -> Vec<String> {
        let alternatives = self.undecided().into_iter().flat_map(|(_, parts)| parts);
        alternatives.map(|part| kind::variant_label(part.value())).collect()
    }

    /// Alternatives that only constrain the value, as by requiring a field, are no choice to make.
    pub(super) fn offers_variants(&self) -> bool {
        let describes = |part: Part| {
            let telling = ["type", "properties", "const", "enum", "$ref", "allOf"];
            telling.iter().any(|keyword| part.value().get(keyword).is_some())
        };
        self.undecided().is_some_and(|(_, parts)| parts.into_iter().any(describes))
    }

    fn undecided(&self) -> Option<(usize, Vec<Part>)> {
        self.parts.iter().enumerate().find_map(|(position, part)| {
            let (keyword, schemas) = kind::variants(part.value()).filter(|_| !part.decided)?;
            let parts = (0..schemas.len()).map(|index| part.child(&[keyword, &index.to_string()]));
            Some((position, parts.collect()))
        })
    }

    fn empty(&self) -> Self {
        Self { parts: Vec::new(), resources: self.resources.clone() }
    }

    /// Adds parts and all they bring in, each once, so that cycles end.
    fn with(mut self, parts: impl IntoIterator<Item = Part>) -> Self {
        let mut pending: Vec<Part> = parts.into_iter().collect();
        pending.reverse();
        while let Some(part) = pending.pop() {
            let is_same = |held: &Part| {
                Arc::ptr_eq(&held.document, &part.document) && held.pointer == part.pointer
            };
            if !part.value().is_object() || self.parts.iter().any(is_same) {
                continue;
            }
            let count = part.value()["allOf"].as_array().map_or(0, Vec::len);
            pending
                .extend((0..count).rev().map(|index| part.child(&["allOf", &index.to_string()])));
            pending.extend(self.target(&part));
            self.parts.push(part);
        }
        self
    }

    fn target(&self, part: &Part) -> Option<Part> {
        let reference = part.value()["$ref"].as_str()?;
        let (name, fragment) = reference.split_at(reference.find('#').unwrap_or(reference.len()));
        let document = if name.is_empty() { &part.document } else { &self.resources.find(name)?.1 };
        let pointer = if fragment.is_empty() { String::new() } else { local_target(fragment)? };
        Some(Part { document: document.clone(), pointer, decided: false })
    }
}

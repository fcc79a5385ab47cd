//! Proposes references: fields whose values are the keys of one kind of document.

use std::collections::{BTreeMap, BTreeSet};

use super::shape::{Shape, Type};
use super::values::Values;
use super::{Survey, schema_name};
use crate::json::Document;
use crate::relations::{Path, Step};

/// Lets a few references dangle.
const MIN_SHARE_FOUND: f64 = 0.75;

/// The documents found under some of a survey's [`Survey::possible_keys`].
#[derive(Debug, Clone, Default)]
pub struct Targets(BTreeMap<String, Target>);

#[derive(Debug, Clone)]
struct Target {
    kind: String,
    schema: String,
    /// The top-level fields that repeat its own key.
    key_fields: Vec<String>,
}

impl Survey {
    /// Sample values to look up as keys.
    pub fn possible_keys(&self) -> BTreeSet<&str> {
        let mut keys = BTreeSet::new();
        let mut pending: Vec<_> = self.kinds.values().collect();
        while let Some(shape) = pending.pop() {
            keys.extend(key_values(shape).into_iter().flat_map(Values::texts));
            pending.extend(shape.children());
        }
        keys
    }

    /// Notes a document that was found so. `schema` is the one it answers to already, if any.
    pub fn add_target(&mut self, key: &str, document: &Document<'_>, schema: Option<&str>) {
        let kind = self.options.kind_of(document.root());
        let named = || (!kind.is_empty()).then(|| schema_name(kind));
        let Some(schema) = schema.map(str::to_owned).or_else(named) else { return };
        let repeating = document.root().children().filter(|member| member.text() == key);
        let key_fields = repeating.map(|member| member.name().to_owned()).collect();
        self.targets.0.insert(key.to_owned(), Target { kind: kind.to_owned(), schema, key_fields });
    }
}

fn key_values(shape: &Shape) -> Option<&Values> {
    match shape.only_type()? {
        Type::String => Some(&shape.strings.values),
        Type::Number if !shape.numbers.fractional => Some(&shape.numbers.values),
        _ => None,
    }
}

impl Targets {
    /// The schema that the values at `path`, in documents of `kind`, are keys of.
    pub fn referenced(&self, kind: &str, path: &Path, shape: &Shape) -> Option<&str> {
        let values = key_values(shape)?;
        let is_own_key = |target: &Target| {
            let repeats = |name| target.kind == kind && target.key_fields.contains(name);
            matches!(&path.0[..], [Step::Field(name)] if repeats(name))
        };
        // Any small number is some document's key, so the field must be named after the kind too.
        let label = path.to_string().to_lowercase();
        let is_named = |it: &Target| {
            let word = it.schema.rsplit(['-', '_', '.']).next().unwrap_or_default().to_lowercase();
            label.contains(word.trim_end_matches('s'))
        };
        let mut found = BTreeMap::new();
        for value in values.texts() {
            let numeric = value.bytes().all(|byte| byte.is_ascii_digit());
            let target =
                self.0.get(value).filter(|it| !is_own_key(it) && (!numeric || is_named(it)));
            target.into_iter().for_each(|target| *found.entry(&*target.schema).or_insert(0) += 1);
        }
        let (schema, count) = found.into_iter().max_by_key(|(_, count)| *count)?;
        let tried = values.texts().filter(|value| !value.is_empty()).count();
        (f64::from(count) >= MIN_SHARE_FOUND * tried as f64).then_some(schema)
    }
}

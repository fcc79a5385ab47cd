//! Every version of every schema, worked out from the successive states of a set.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::SchemaSet;
use crate::json::{self, SyntaxError};
use crate::schema::Schema;
use crate::version::Version;

/// One version of one schema.
#[derive(Debug, Clone)]
pub struct Release {
    pub name: Arc<str>,
    pub version: Version,
    pub value: Arc<Value>,
    /// The newest state that holds this version, where its references resolve.
    pub state: Arc<SchemaSet>,
}

impl Release {
    pub fn schema(&self) -> Schema {
        Schema::new(self.value.clone()).with_resources(self.state.resources())
    }
}

/// Serialises as a list of what each state changed, with `null` for a schema it removed.
#[derive(Debug, Clone, Default)]
pub struct History {
    current: Arc<SchemaSet>,
    steps: Vec<Step>,
    lineages: BTreeMap<String, Lineage>,
    /// The stored text of the current schemas. States repeat nearly all of it, and what repeats
    /// is neither parsed nor held twice.
    texts: BTreeMap<String, Arc<str>>,
}

type Step = IndexMap<String, Option<Arc<Value>>>;

#[derive(Debug, Clone)]
struct Lineage {
    latest: Version,
    releases: BTreeMap<Version, Release>,
}

impl History {
    /// Appends a state, given as its stored document. Members that are not schemas are skipped.
    pub fn push(&mut self, document: &[u8]) -> Result<(), SyntaxError> {
        let document = json::without_byte_order_mark(document);
        let syntax = |error| SyntaxError::new(&error, document);
        let mut members: IndexMap<String, &RawValue> =
            serde_json::from_slice(document).map_err(syntax)?;
        members.retain(|name, value| !name.starts_with('_') && value.get().starts_with('{'));

        let removed = self.current.names().filter(|name| !members.contains_key(*name));
        let mut step: Step = removed.map(|name| (name.to_owned(), None)).collect();
        let mut texts = BTreeMap::new();
        for (name, member) in members {
            let known = self.texts.get(&name).filter(|text| ***text == *member.get());
            if known.is_none() {
                let schema = serde_json::from_str(member.get()).map_err(syntax)?;
                step.insert(name.clone(), Some(schema));
            }
            texts.insert(name, known.cloned().unwrap_or_else(|| member.get().into()));
        }
        self.texts = texts;
        self.apply(step);
        Ok(())
    }

    fn apply(&mut self, step: Step) {
        if step.is_empty() {
            return;
        }
        let mut state = SchemaSet::clone(&self.current);
        for (name, schema) in &step {
            match schema {
                Some(schema) => state.insert(name, schema.clone()),
                None => drop(state.0.shift_remove(name)),
            }
        }
        self.current = Arc::new(state);
        self.steps.push(step);
        for (name, value) in self.current.iter() {
            let lineage = (self.lineages.entry(name.to_owned()))
                .or_insert_with(|| Lineage { latest: Version::FIRST, releases: BTreeMap::new() });
            // A title without a version continues the version before it.
            let version = Version::of(value).unwrap_or(lineage.latest);
            let (value, state) = (value.clone(), self.current.clone());
            lineage.latest = version;
            lineage.releases.insert(version, Release { name: name.into(), version, value, state });
        }
    }

    /// The current state.
    pub fn set(&self) -> &SchemaSet {
        &self.current
    }

    /// The version of `name` in the current state.
    pub fn current(&self, name: &str) -> Option<&Release> {
        self.current.get(name).and(self.latest(name))
    }

    /// The version of `name` in the newest state that holds it, even if it was removed since.
    pub fn latest(&self, name: &str) -> Option<&Release> {
        self.release(name, self.lineages.get(name)?.latest)
    }

    pub fn release(&self, name: &str, version: Version) -> Option<&Release> {
        self.lineages.get(name)?.releases.get(&version)
    }

    /// Lowest version first.
    pub fn releases(&self, name: &str) -> impl DoubleEndedIterator<Item = &Release> {
        self.lineages.get(name).into_iter().flat_map(|lineage| lineage.releases.values())
    }

    /// Every name that any state has held, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.lineages.keys().map(String::as_str)
    }
}

impl Serialize for History {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.steps.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for History {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut history = Self::default();
        Vec::deserialize(deserializer)?.into_iter().for_each(|step| history.apply(step));
        Ok(history)
    }
}

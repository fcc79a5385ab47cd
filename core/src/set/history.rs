//! Every version of every schema, worked out from the successive states of a set.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{OPTIONS, SchemaSet, Unresolved};
use crate::json::{self, SyntaxError};
use crate::schema::graph::Graph;
use crate::schema::{Schema, SchemaError};
use crate::version::Version;

/// One version of one schema.
#[derive(Debug, Clone)]
pub struct Release {
    pub name: Arc<str>,
    pub version: Version,
    pub value: Arc<Value>,
    /// The newest state that holds this version, where its references resolve.
    pub state: Arc<SchemaSet>,
    /// Shared by its clones.
    graph: Arc<OnceLock<Result<Arc<Graph>, SchemaError>>>,
}

impl Release {
    pub fn schema(&self) -> Schema {
        Schema::new(self.value.clone()).with_resources(self.state.resources())
    }

    /// It is built on first use. A version without one has no validator either.
    pub fn graph(&self) -> Result<&Arc<Graph>, SchemaError> {
        let graph = self.graph.get_or_init(|| Graph::new(&self.schema(), OPTIONS).map(Arc::new));
        graph.as_ref().map_err(Clone::clone)
    }

    /// Says that this version cannot be used.
    pub fn broken(&self, error: SchemaError) -> Unresolved {
        Unresolved::Broken {
            name: self.name.to_string(),
            version: self.version,
            error: error.into(),
        }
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

impl Lineage {
    /// Notes that `state` still holds the latest version.
    fn hold(&mut self, state: &Arc<SchemaSet>) {
        if let Some(latest) = self.releases.get_mut(&self.latest)
            && !Arc::ptr_eq(&latest.state, state)
        {
            // Its references may now lead to other schemas.
            (latest.state, latest.graph) = (state.clone(), Arc::default());
        }
    }
}

impl History {
    /// With just one state.
    pub(crate) fn of(set: &SchemaSet) -> Self {
        let mut history = Self::default();
        history
            .extend([set.iter().map(|(name, it)| (name.to_owned(), Some(it.clone()))).collect()]);
        history
    }

    /// Appends a state, given as its stored document. Members that are not schemas are skipped.
    pub fn push(&mut self, document: &[u8]) -> Result<(), SyntaxError> {
        let document = json::without_byte_order_mark(document);
        let syntax = |error| SyntaxError::new(&error, document);
        let mut members: IndexMap<String, &RawValue> =
            serde_json::from_slice(document).map_err(syntax)?;
        members.retain(|name, value| !name.starts_with('_') && value.get().starts_with('{'));

        let removed = self.current.names().filter(|name| !members.contains_key(*name));
        let mut step: Step = removed.map(|name| (name.to_owned(), None)).collect();
        for (name, member) in members {
            let known = self.texts.get(&name).map(|text| &**text);
            if known == Some(member.get()) {
                continue;
            }
            let schema: Value = serde_json::from_str(member.get()).map_err(syntax)?;
            // A digest has its own spelling of the same schema.
            if known.is_none_or(|known| known.as_bytes() != schema.to_string().as_bytes()) {
                step.insert(name.clone(), Some(schema.into()));
            }
            self.texts.insert(name, member.get().into());
        }
        self.extend([step]);
        Ok(())
    }

    /// How many states have changed something.
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// The versions that the last `states` brought.
    pub fn recent(&self, states: usize) -> impl Iterator<Item = (&str, Version)> {
        let changes = self.steps.iter().rev().take(states).flatten();
        changes.filter_map(|(name, schema)| Some((name.as_str(), Version::of(schema.as_ref()?)?)))
    }

    /// What some states changed, for [`History::replay`].
    pub fn digest(&self, steps: Range<usize>) -> String {
        serde_json::to_string(&self.steps[steps]).unwrap_or_default()
    }

    /// Appends the states of a digest, or else changes nothing.
    pub fn replay(&mut self, digest: &str) -> serde_json::Result<()> {
        let steps: Vec<Step> = serde_json::from_str(digest)?;
        let texts: Vec<IndexMap<String, &RawValue>> = serde_json::from_str(digest)?;
        for (step, texts) in steps.into_iter().zip(texts) {
            self.texts.extend(texts.into_iter().map(|(name, text)| (name, text.get().into())));
            self.apply(step);
        }
        self.extend([]);
        Ok(())
    }

    fn extend(&mut self, steps: impl IntoIterator<Item = Step>) {
        steps.into_iter().for_each(|step| self.apply(step));
        for name in self.current.names() {
            self.lineages.get_mut(name).into_iter().for_each(|own| own.hold(&self.current));
        }
    }

    /// Leaves the `state` of the versions that stay current to [`History::extend`].
    fn apply(&mut self, step: Step) {
        if step.is_empty() {
            return;
        }
        let mut state = SchemaSet::clone(&self.current);
        for (name, schema) in &step {
            if let Some(outgoing) = self.current.get(name).and(self.lineages.get_mut(name)) {
                outgoing.hold(&self.current);
            }
            let Some(value) = schema.clone() else {
                state.0.shift_remove(name.as_str());
                self.texts.remove(name);
                continue;
            };
            state.insert(name, value.clone());
            let lineage = (self.lineages.entry(name.clone()))
                .or_insert_with(|| Lineage { latest: Version::FIRST, releases: BTreeMap::new() });
            // A title without a version continues the version before it.
            let version = Version::of(&value).unwrap_or(lineage.latest);
            let (name, state) = (name.as_str().into(), self.current.clone());
            lineage.latest = version;
            let release = Release { name, version, value, state, graph: Arc::default() };
            lineage.releases.insert(version, release);
        }
        self.current = Arc::new(state);
        self.steps.push(step);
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
        history.extend(Vec::<Step>::deserialize(deserializer)?);
        Ok(history)
    }
}

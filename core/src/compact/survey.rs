//! Counts the names that a schema's documents use, to choose which get a slot or a short name.

use ahash::{AHashMap, AHashSet};
use indexmap::IndexSet;

use super::Names;
use super::marks::is_own_field;
use crate::json::{Document, Kind, Node};
use crate::schema::graph::Graph;
use crate::set::{SCHEMA_FIELD, VERSION_FIELD};

/// Larger objects are taken to be maps keyed by data.
const MAX_RECORD_FIELDS: usize = 100;
const MAX_COUNTED_NAMES: usize = 10_000;
/// Names that no schema declares get ids only while those have at most two digits.
const MAX_TABLE_FOR_UNDECLARED: usize = 62 * 62;
const MAX_UNDECLARED_AT_ONCE: usize = 256;
/// What an empty slot takes: `null,` and its place in the list of absent ones.
const ABSENT_BYTES: u64 = 8;

/// The names that a schema declares, at any depth.
#[derive(Debug, Clone)]
pub struct Vocabulary {
    declared: IndexSet<String>,
    /// The fields that the schema describes as maps.
    maps: AHashSet<String>,
}

impl Vocabulary {
    pub fn new(schema: &Graph) -> Self {
        let nodes = || schema.nodes().map(|(_, node)| node);
        let names = nodes().flat_map(|node| node.fields());
        let declared = names.chain([SCHEMA_FIELD, VERSION_FIELD]).map(str::to_owned).collect();
        let is_map = |id| {
            schema.describing(&[id]).into_iter().any(|id| {
                let mut others = schema[id].other_properties();
                schema[id].patterns().next().is_some() || others.any(|it| !schema[it].rejects_all)
            })
        };
        let maps = nodes().flat_map(|node| node.properties()).filter(|(_, id)| is_map(*id));
        Self { declared, maps: maps.map(|(name, _)| name.to_owned()).collect() }
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Uses {
    anywhere: u64,
    top_level: u64,
}

#[derive(Debug, Clone, Default)]
pub struct Survey {
    pub documents: u64,
    names: AHashMap<String, Uses>,
}

impl Survey {
    pub fn add(&mut self, document: &Document<'_>, vocabulary: &Vocabulary) {
        self.documents += 1;
        self.count(document.root(), true, vocabulary);
    }

    fn count(&mut self, value: Node<'_>, top_level: bool, vocabulary: &Vocabulary) {
        let is_record =
            value.children().len() <= MAX_RECORD_FIELDS && !vocabulary.maps.contains(value.name());
        for child in value.children().filter(|child| !(top_level && is_own_field(*child))) {
            if value.kind() == Kind::Object {
                let name = child.name();
                let is_declared = || vocabulary.declared.contains(name);
                let uses = Uses { anywhere: 1, top_level: top_level.into() };
                if is_record || is_declared() {
                    self.note(name, uses, is_declared);
                }
            }
            if child.is_container() {
                self.count(child, false, vocabulary);
            }
        }
    }

    fn note(&mut self, name: &str, uses: Uses, is_declared: impl FnOnce() -> bool) {
        if let Some(known) = self.names.get_mut(name) {
            known.anywhere += uses.anywhere;
            known.top_level += uses.top_level;
        } else if self.names.len() < MAX_COUNTED_NAMES || is_declared() {
            self.names.insert(name.to_owned(), uses);
        }
    }

    pub fn merge(&mut self, other: &Self, vocabulary: &Vocabulary) {
        self.documents += other.documents;
        for (name, uses) in &other.names {
            self.note(name, *uses, || vocabulary.declared.contains(name));
        }
    }

    /// Those of the declared fields and the tags that enough documents hold for a slot to pay.
    /// With no documents to go by, all that a stamped document may hold.
    pub fn slots(&self, declared: Vec<&str>, kind_field: &str) -> Vec<String> {
        let kind = Some(kind_field).filter(|field| self.documents > 0 && !field.starts_with('_'));
        let tags = kind.into_iter().chain([SCHEMA_FIELD, VERSION_FIELD]);
        let candidates: IndexSet<&str> = declared.into_iter().chain(tags).collect();
        let pays = |field: &&str| {
            let held = self.names.get(*field).map_or(0, |uses| uses.top_level);
            held * (field.len() as u64 + 3) >= (self.documents - held) * ABSENT_BYTES
        };
        candidates.into_iter().filter(pays).map(str::to_owned).collect()
    }

    /// The names that `table` should gain: the declared ones, and a bounded number of others that
    /// many documents use. The commonest come first, for the shortest ids.
    pub fn names(&self, vocabulary: &Vocabulary, table: &Names) -> Vec<String> {
        let least = (self.documents / 10).max(2);
        let mut undeclared: Vec<_> = (self.names.iter())
            .filter(|(name, uses)| uses.anywhere >= least && !vocabulary.declared.contains(*name))
            .map(|(name, uses)| (std::cmp::Reverse(uses.anywhere), name))
            .collect();
        undeclared.sort();
        let capacity = MAX_TABLE_FOR_UNDECLARED.saturating_sub(table.len());
        let undeclared = undeclared.into_iter().take(capacity.min(MAX_UNDECLARED_AT_ONCE));
        let mut names: Vec<String> = (vocabulary.declared.iter())
            .chain(undeclared.map(|(_, name)| name))
            .filter(|name| table.id(name).is_none())
            .cloned()
            .collect();
        names.sort_by_key(|name| std::cmp::Reverse(self.names.get(name).map(|it| it.anywhere)));
        names
    }
}

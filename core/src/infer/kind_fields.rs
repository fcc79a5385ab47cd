//! Guesses which field tells a bucket's kinds apart.

use std::collections::BTreeMap;

use crate::json::Document;

/// Mongoose writes it into all but the documents of the base model.
const MONGOOSE: &str = "__t";
/// What document mappers and people call it, the likeliest first.
const NAMES: [&str; 11] = [
    "docType",
    "doc_type",
    "doctype",
    "type",
    "kind",
    "_class",
    "_type",
    MONGOOSE,
    "_t",
    "_cls",
    "collection",
];
/// With more values than this, a field is data.
const MAX_VALUES: usize = 100;
const MAX_FIELDS: usize = 500;
/// Fewer documents show nothing of a kind's shape.
const MIN_DOCUMENTS: u64 = 3;

#[derive(Debug, Default)]
pub struct KindFields {
    documents: u64,
    candidates: [Candidate; NAMES.len()],
}

#[derive(Debug, Default)]
struct Candidate {
    /// How many documents have a string there.
    present: u64,
    values: BTreeMap<String, Group>,
}

/// The documents with one value, and how many of them have each other field.
#[derive(Debug, Default)]
struct Group {
    documents: u64,
    fields: BTreeMap<String, u64>,
}

impl KindFields {
    pub fn add(&mut self, document: &Document<'_>) {
        self.documents += 1;
        for (candidate, name) in self.candidates.iter_mut().zip(NAMES) {
            let Some(value) = document.text(name) else { continue };
            let fields = document.root().children().map(|member| member.name());
            let fields = fields.filter(|field| *field != name && !field.starts_with('_'));
            candidate.present += 1;
            candidate.count(value, 1, fields.map(|field| (field, 1)));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.documents += other.documents;
        for (own, more) in self.candidates.iter_mut().zip(&other.candidates) {
            own.present += more.present;
            for (value, Group { documents, fields }) in &more.values {
                own.count(value, *documents, fields.iter().map(|(name, it)| (name.as_str(), *it)));
            }
        }
    }

    /// The convention's own field if any document has it, or else one that most documents have.
    pub fn likeliest(&self) -> Option<&'static str> {
        self.first(|_, candidate| self.is_usual(candidate))
    }

    /// For a collection, which has one kind unless a mapper has marked several, or the values of a
    /// field go with different shapes. A product's `type` is no discriminator.
    pub fn discriminator(&self) -> Option<&'static str> {
        self.first(|name, candidate| match name {
            MONGOOSE => candidate.present > 0,
            _ if !self.is_usual(candidate) || candidate.values.len() > MAX_VALUES => false,
            _ if name.starts_with('_') => candidate.values.len() > 1,
            _ => candidate.tells_shapes_apart(),
        })
    }

    /// Whether documents that lack this kind field are of a kind of their own, and not strays.
    pub fn spares_base_kind(field: &str) -> bool {
        field == MONGOOSE
    }

    fn first(&self, fits: impl Fn(&str, &Candidate) -> bool) -> Option<&'static str> {
        let mut all = NAMES.into_iter().zip(&self.candidates);
        let found = all.find(|(name, it)| (*name == NAMES[0] && it.present > 0) || fits(name, it));
        found.map(|(name, _)| name)
    }

    fn is_usual(&self, candidate: &Candidate) -> bool {
        candidate.present * 2 > self.documents
    }
}

impl Candidate {
    fn count<'a>(
        &mut self,
        value: &str,
        documents: u64,
        fields: impl Iterator<Item = (&'a str, u64)>,
    ) {
        if self.values.len() > MAX_VALUES {
            return;
        }
        let group = self.values.entry(value.to_owned()).or_default();
        group.documents += documents;
        for (name, count) in fields {
            if group.fields.len() < MAX_FIELDS || group.fields.contains_key(name) {
                *group.fields.entry(name.to_owned()).or_default() += count;
            }
        }
    }

    /// Whether two of its values differ in more fields than they share.
    fn tells_shapes_apart(&self) -> bool {
        let groups = || self.values.values().filter(|group| group.documents >= MIN_DOCUMENTS);
        let differ = |left: &Group, right: &Group| {
            let shared = left.usual().filter(|field| right.share(field) > 0.5).count();
            left.lacking_in(right) + right.lacking_in(left) > shared
        };
        groups().any(|left| groups().any(|right| differ(left, right)))
    }
}

impl Group {
    fn share(&self, field: &str) -> f64 {
        self.fields.get(field).map_or(0.0, |count| *count as f64 / self.documents as f64)
    }

    fn usual(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str).filter(|field| self.share(field) > 0.5)
    }

    /// How many of its usual fields the other's documents hardly ever have.
    fn lacking_in(&self, other: &Self) -> usize {
        self.usual().filter(|field| other.share(field) < 0.1).count()
    }
}

//! Works out a schema for each kind of document from the documents themselves.
//!
//! A [`Survey`] summarises what it is shown in bounded memory. Surveys of consecutive runs of
//! documents merge, so the runs can be read in parallel.

mod avro;
mod couchbase;
mod kind_fields;
mod maps;
mod misspellings;
mod numbers;
mod objects;
mod references;
mod report;
mod schema;
mod shape;
mod strings;
mod values;
mod variants;

use indexmap::IndexMap;
use serde_json::Value;

pub use kind_fields::KindFields;
use references::Targets;
pub use report::{FieldReport, Inferred, InferredKind};
use shape::Shape;
pub use variants::{Aspect, Variant};

use crate::field::FieldPath;
use crate::json::{Document, Kind, Node};
use crate::schema::ENVELOPE_FIELDS;
use crate::set::{SCHEMA_FIELD, Settings};

const ID: &str = "_id";
/// More kinds than this mean that the kind field holds something else.
pub const MAX_KINDS: usize = 1000;
/// How many places are described, over all kinds. Past it, the bulkiest parts lose detail.
const MAX_SHAPES: usize = 40_000;
/// Checking that limit walks all the shapes.
const DOCUMENTS_PER_CHECK: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// The top-level field that tells kinds apart. With none, all documents are of one kind.
    pub kind_field: Option<String>,
    /// The only kind to look at.
    pub kind: Option<String>,
    /// Whether a few often repeated words become an `enum`.
    pub enums: bool,
    /// Whether documents come from a bucket, whose tags and database fields need no declaring.
    pub stored: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            kind_field: Some(Settings::default().kind_field),
            kind: None,
            enums: true,
            stored: false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InferError {
    #[error("{0:?} has more than {MAX_KINDS} values, so it is not a kind; name another kind field")]
    TooManyKinds(String),
    #[error("this is not the output of Couchbase's INFER: {0}")]
    NotCouchbase(String),
}

#[derive(Debug, Clone)]
pub struct Survey {
    options: Options,
    /// In the order they were met. The empty name stands for documents without a kind.
    kinds: IndexMap<Box<str>, Shape, ahash::RandomState>,
    /// The index of the last document's kind, which the next one likely shares.
    recent: usize,
    unchecked: usize,
    targets: Targets,
}

impl Survey {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            kinds: IndexMap::default(),
            recent: 0,
            unchecked: 0,
            targets: Targets::default(),
        }
    }

    pub fn add(&mut self, document: &Document<'_>) -> Result<(), InferError> {
        let root = document.root();
        let kind = self.options.kind_of(root);
        if !self.options.takes(kind) {
            return Ok(());
        }
        self.shape_of(kind)?.add(root, 0);
        self.unchecked += 1;
        if self.unchecked == DOCUMENTS_PER_CHECK {
            self.keep_within_bounds();
        }
        Ok(())
    }

    /// Adds a survey of the documents that follow this one's.
    pub fn merge(&mut self, later: Self) -> Result<(), InferError> {
        for (kind, shape) in later.kinds {
            self.shape_of(&kind)?.merge(shape);
        }
        self.keep_within_bounds();
        Ok(())
    }

    pub fn documents(&self) -> u64 {
        self.kinds.values().map(Shape::count).sum()
    }

    /// The schemas, and what they rest on.
    pub fn finish(self) -> Inferred {
        let (documents, options, targets) = (self.documents(), self.options, &self.targets);
        let mut kinds: Vec<_> = self.kinds.into_iter().collect();
        kinds.sort_by(|(left, _), (right, _)| left.cmp(right));
        let describe = |(kind, mut shape): (Box<str>, Shape)| {
            let (is_typed, mut variants) = (shape.has_labels(), Vec::new());
            if let Some(objects) = shape.objects.as_mut().filter(|_| options.stored) {
                let is_kind = |name: &str| options.kind_field.as_deref() == Some(name);
                objects.fields.retain(|name, field| {
                    let has_drifted = is_typed && &**name == ID && field.is_mixed();
                    is_kind(name) || has_drifted || !ENVELOPE_FIELDS.contains(&&**name)
                });
            }
            maps::settle(&mut shape);
            let fields = report::fields(&shape);
            variants::settle(&mut shape, &FieldPath::default(), is_typed, &mut variants);
            InferredKind {
                documents: shape.count(),
                schema: schema::Writer { options: &options, targets, kind: &kind }.root(&shape),
                fields,
                variants,
                kind: Some(kind.into_string()).filter(|kind| !kind.is_empty()),
            }
        };
        let kinds = kinds.into_iter().map(describe).collect();
        Inferred { documents, kind_field: options.kind_field, kinds }
    }

    /// One Avro schema for the documents of all kinds. Its outermost record is called `name`.
    pub fn avro(self, name: &str) -> Value {
        let mut all = Shape::default();
        self.kinds.into_values().for_each(|shape| all.merge(shape));
        maps::settle(&mut all);
        avro::schema(&all, name)
    }

    #[inline]
    fn shape_of(&mut self, kind: &str) -> Result<&mut Shape, InferError> {
        if self.kinds.get_index(self.recent).is_none_or(|(recent, _)| **recent != *kind) {
            self.recent = match self.kinds.get_index_of(kind) {
                Some(index) => index,
                None if self.kinds.len() == MAX_KINDS => {
                    let field = self.options.kind_field.clone().unwrap_or_default();
                    return Err(InferError::TooManyKinds(field));
                }
                None => self.kinds.insert_full(kind.into(), Shape::default()).0,
            };
        }
        Ok(&mut self.kinds[self.recent])
    }

    fn keep_within_bounds(&mut self) {
        self.unchecked = 0;
        while self.kinds.values().map(Shape::size).sum::<usize>() > MAX_SHAPES
            && let Some(largest) = self.kinds.values_mut().max_by_key(|shape| shape.size())
        {
            largest.coarsen(largest.size() / 16);
        }
    }
}

impl Options {
    fn takes(&self, kind: &str) -> bool {
        self.kind.as_deref().is_none_or(|only| only == kind)
    }

    /// The kind, or else the schema that the document names.
    #[inline]
    fn kind_of<'a>(&self, document: Node<'a>) -> &'a str {
        let Some(field) = &self.kind_field else { return "" };
        let tag = document.member(field).filter(|kind| kind.kind() != Kind::Null);
        tag.or_else(|| document.member(SCHEMA_FIELD)).map_or("", Node::text)
    }
}

/// A name that a schema may have, as close to `kind` as can be.
pub fn schema_name(kind: &str) -> String {
    let plain =
        |letter: char| if letter.is_control() || "|/@#".contains(letter) { '-' } else { letter };
    let name: String = kind.chars().map(plain).collect();
    let name =
        name.trim_start_matches(|letter: char| letter.is_whitespace() || "_.".contains(letter));
    match name[..name.floor_char_boundary(120)].trim_end() {
        "" => "document".to_owned(),
        name => name.to_owned(),
    }
}

//! What is wrong with the references among some documents.

use serde::{Deserialize, Serialize};

use super::{KEYWORD, RELATIONSHIP_KEYWORD, Reference};
use crate::audit::Failing;
use crate::validate::{Issue, Segment};

const MAX_EXAMPLES: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// No document has the key.
    Dangling,
    /// The document with that key has another schema, or none.
    WrongKind,
    /// A relationship document says what another says already.
    Duplicate,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct ReferenceReport {
    /// How many keys the documents hold.
    pub references: u64,
    pub dangling: u64,
    pub wrong_kind: u64,
    pub duplicates: u64,
    /// By schema, path and fault.
    pub broken: Vec<Broken>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Broken {
    pub schema: String,
    /// Such as `authors[]`. Empty for duplicates.
    pub path: String,
    pub fault: Fault,
    pub count: u64,
    /// Up to 100, by key.
    pub examples: Vec<BrokenExample>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BrokenExample {
    /// The document at fault.
    pub key: String,
    /// The key it holds, or the key of the document it repeats.
    pub target: String,
    pub message: String,
}

impl Broken {
    /// The fault of one link, given the schema of the document it leads to, if there is one.
    pub fn link(
        reference: &Reference,
        holder: &str,
        key: &str,
        found: Option<Option<&str>>,
    ) -> Option<Self> {
        let message = reference.complaint(key, found)?;
        let fault = if found.is_some() { Fault::WrongKind } else { Fault::Dangling };
        let examples =
            vec![BrokenExample { key: holder.to_owned(), target: key.to_owned(), message }];
        let (schema, path) = (reference.schema.clone(), reference.path.to_string());
        Some(Self { schema, path, fault, count: 1, examples })
    }

    pub fn duplicate(schema: &str, key: &str, original: &str) -> Self {
        let message = format!("it repeats the relationship {original:?}");
        let examples =
            vec![BrokenExample { key: key.to_owned(), target: original.to_owned(), message }];
        Self {
            schema: schema.to_owned(),
            path: String::new(),
            fault: Fault::Duplicate,
            count: 1,
            examples,
        }
    }

    /// Its examples, as an audit lists failures.
    pub fn failing(&self) -> impl Iterator<Item = Failing> {
        let keyword = if self.fault == Fault::Duplicate { RELATIONSHIP_KEYWORD } else { KEYWORD };
        self.examples.iter().map(move |BrokenExample { key, message, .. }| {
            let path =
                Vec::from_iter((!self.path.is_empty()).then(|| Segment::Field(self.path.clone())));
            let issues =
                vec![Issue { path, keyword: keyword.to_owned(), message: message.clone() }];
            Failing { key: key.clone(), schema: Some(self.schema.clone()), version: None, issues }
        })
    }
}

impl ReferenceReport {
    pub fn is_clean(&self) -> bool {
        self.broken.is_empty()
    }

    pub fn add(&mut self, broken: Broken) {
        let total = match broken.fault {
            Fault::Dangling => &mut self.dangling,
            Fault::WrongKind => &mut self.wrong_kind,
            Fault::Duplicate => &mut self.duplicates,
        };
        *total = total.saturating_add(broken.count);
        let place = (&broken.schema, &broken.path, broken.fault);
        let group =
            match self.broken.binary_search_by(|it| (&it.schema, &it.path, it.fault).cmp(&place)) {
                Ok(index) => &mut self.broken[index],
                Err(index) => return self.broken.insert(index, broken),
            };
        group.count = group.count.saturating_add(broken.count);
        for example in broken.examples {
            group.examples.insert(group.examples.partition_point(|it| *it < example), example);
            group.examples.truncate(MAX_EXAMPLES);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.references = self.references.saturating_add(other.references);
        other.broken.into_iter().for_each(|broken| self.add(broken));
    }
}

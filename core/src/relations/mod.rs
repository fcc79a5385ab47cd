//! Fields that hold the keys of other documents, marked `x-references`, and what follows from them.

mod advice;
mod condition;
mod embedded;
mod faults;
mod join;
mod path;
mod places;
mod unrolling;

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::{AHashMap, RandomState};
use indexmap::IndexMap;

pub use advice::{Advice, Measures, Pattern, Spread};
pub use embedded::Embedded;
pub use faults::{Broken, BrokenExample, Fault, ReferenceReport};
pub use join::{Join, JoinError, JoinSummary, Route};
pub use path::{Path, Step};
use places::Places;
pub(crate) use places::check_targets;

use crate::json::{Document, Kind, Node};
use crate::schema::ENVELOPE_FIELDS;
use crate::set::{Catalog, Release, Tags};
use crate::validate::{Issue, Segment};

pub const KEYWORD: &str = "x-references";
/// At the top of a schema with two references: whether each pair of keys may occur only once.
pub const RELATIONSHIP_KEYWORD: &str = "x-relationship";

/// Hashes are compared only within one run.
const HASHER: RandomState = RandomState::with_seeds(1, 2, 3, 4);

/// A place in one schema's documents that holds keys.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub schema: String,
    pub path: Path,
    /// The schemas that the document under such a key may have. There is at least one.
    pub targets: Vec<String>,
    /// Whether the place recurs at any depth, so that `path` is only its first occurrence.
    pub recursive: bool,
}

impl Reference {
    pub fn accepts(&self, schema: &str) -> bool {
        self.targets.iter().any(|target| target == schema)
    }

    /// Whether a document holds at most one key there.
    pub fn is_single(&self) -> bool {
        !self.recursive && self.path.0.iter().all(|step| matches!(step, Step::Field(_)))
    }

    /// Such as `book.authors[]`.
    pub fn label(&self) -> String {
        format!("{}.{}", self.schema, self.path)
    }

    /// Why a key is no good here, if it is not. `found` is the schema of its document, if there is one.
    pub fn complaint(&self, key: &str, found: Option<Option<&str>>) -> Option<String> {
        let expected = || self.targets.join(" or ");
        Some(match found {
            Some(Some(schema)) if self.accepts(schema) => return None,
            Some(Some(schema)) => format!("{key:?} has the schema {schema}, not {}", expected()),
            Some(None) => format!("{key:?} has no schema, but should have {}", expected()),
            None => format!("there is no {} with the key {key:?}", expected()),
        })
    }
}

/// One key that a document holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Link<'a> {
    /// An index into [`Relations::references`].
    pub reference: usize,
    pub key: &'a str,
    address: usize,
}

impl Link<'_> {
    /// An issue at the place in `document` where the link was found.
    pub fn issue(&self, document: &Document<'_>, message: String) -> Issue {
        let (mut path, mut node) = (Vec::new(), document.root());
        while let Some((index, child)) =
            node.children().enumerate().take_while(|(_, it)| it.address() <= self.address).last()
        {
            path.push(match node.kind() {
                Kind::Array => Segment::Index(index as u64),
                _ => Segment::Field(child.name().to_owned()),
            });
            node = child;
        }
        Issue { path, keyword: KEYWORD.into(), message }
    }
}

/// The part that the documents of one major version of a schema play in relations.
#[derive(Default)]
pub struct Role {
    pub schema: Arc<str>,
    /// Whether any reference points at this schema.
    pub is_target: bool,
    places: Places,
}

/// The references of a whole bucket.
///
/// A reference is about data, whenever it was declared. So a document is held to those of the
/// newest version with the major number of its own.
pub struct Relations {
    catalog: Arc<Catalog>,
    references: Vec<Reference>,
    /// By schema and major version.
    roles: AHashMap<Arc<str>, BTreeMap<u64, Role>>,
}

impl Relations {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        let (mut references, mut roles) = (Vec::new(), AHashMap::new());
        let history = catalog.history();
        for name in history.names() {
            let mut majors = BTreeMap::new();
            for release in history.releases(name).rev() {
                majors.entry(release.version.major).or_insert_with(|| Role {
                    schema: release.name.clone(),
                    is_target: false,
                    places: Places::new(name, &release.schema(), &mut references),
                });
            }
            roles.insert(Arc::from(name), majors);
        }
        for target in references.iter().flat_map(|reference| &reference.targets) {
            let majors = roles.get_mut(target.as_str()).into_iter().flat_map(BTreeMap::values_mut);
            majors.for_each(|role| role.is_target = true);
        }
        Self { catalog, references, roles }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Those of earlier major versions too, as documents may still name them.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    /// The references at the same place as this one, in any version or alternative, itself included.
    pub fn alike(&self, reference: usize) -> Vec<usize> {
        let place = |index: usize| (&self.references[index].schema, &self.references[index].path);
        (0..self.references.len()).filter(|index| place(*index) == place(reference)).collect()
    }

    /// Those of them that accept a document of `schema`.
    pub fn leading_to(&self, reference: usize, schema: &str) -> Vec<usize> {
        let mut alike = self.alike(reference);
        alike.retain(|index| self.references[*index].accepts(schema));
        alike
    }

    pub fn role_of(&self, release: &Release) -> Option<&Role> {
        self.roles.get(&release.name)?.get(&release.version.major)
    }

    /// A document that names an unknown version plays the part of the newest.
    pub fn role(&self, tags: &Tags<'_>) -> Option<&Role> {
        let name = tags.schema_name(self.catalog.settings()).filter(|_| !tags.deleted)?;
        let majors = self.roles.get(name)?;
        let named = || majors.get(&tags.version.as_ref()?.split('.').next()?.parse().ok()?);
        (majors.len() > 1).then(named).flatten().or_else(|| majors.values().next_back())
    }

    /// The newest role of each schema in the current set.
    pub(crate) fn current(&self) -> impl Iterator<Item = (&Release, &Role)> {
        let history = self.catalog.history();
        let releases = history.set().names().filter_map(|name| history.current(name));
        releases.filter_map(|release| Some((release, self.role_of(release)?)))
    }

    /// The references of a role by their field, such as `authors` or `lines.product`.
    pub fn by_field(&self, role: &Role) -> IndexMap<String, Vec<usize>> {
        let mut fields: IndexMap<_, Vec<_>> = IndexMap::new();
        for &index in &role.places.references {
            fields.entry(self.references[index].path.field()).or_default().push(index);
        }
        fields
    }

    /// Pairs of a top-level field and its value, one of which every document of `schema` has.
    pub fn tags_of(&self, schema: &str) -> Vec<(String, String)> {
        let settings = self.catalog.settings();
        let kinds = settings.kinds.iter().filter(|(_, mapped)| *mapped == schema);
        let kinds = kinds.map(|(kind, _)| (settings.kind_field.clone(), kind.clone()));
        std::iter::once(("docSchema".to_owned(), schema.to_owned())).chain(kinds).collect()
    }
}

impl Role {
    /// The keys that `document` holds, in the order of its schema's fields.
    pub fn links<'a>(&self, document: &'a Document<'_>) -> Vec<Link<'a>> {
        self.places.links(document.root())
    }

    /// For a relationship document, a hash that its duplicates share.
    ///
    /// Two flights between the same airports are no duplicates, so unless the schema says that
    /// pairs are unique, the other fields count too. Those that only identify a document do not.
    pub fn fingerprint(
        &self,
        key: &str,
        document: &Document<'_>,
        links: &[Link<'_>],
    ) -> Option<u64> {
        let (unique, [first, second]) = (self.places.pair?.unique, links) else { return None };
        let pair = HASHER.hash_one((&*self.schema, first.key, second.key));
        let counts = |member: &Node<'_>| {
            let is_link = member.address() == first.address || member.address() == second.address;
            let is_envelope = || {
                member.name().starts_with(['_', 'd']) && ENVELOPE_FIELDS.contains(&member.name())
            };
            let identifies = member.text() == key || member.name() == "id";
            !unique && !is_link && !identifies && !is_envelope()
        };
        let others = document.root().children().filter(counts).map(digest);
        Some(others.fold(pair, u64::wrapping_add))
    }
}

/// The same for values that differ only in the order of their members.
fn digest(value: Node<'_>) -> u64 {
    let is_list = value.kind() == Kind::Array;
    let children = value.children().enumerate();
    let inside =
        children.map(|(index, it)| HASHER.hash_one((is_list.then_some(index), digest(it))));
    HASHER.hash_one((value.name(), value.text(), inside.fold(0, u64::wrapping_add)))
}

/// The same for a document of `schema` under `key`, and for a link that it satisfies.
pub fn target_hash(schema: &str, key: &str) -> u64 {
    HASHER.hash_one((schema, key))
}

//! Fields that hold the keys of other documents, marked `x-references`, and what follows from them.

mod advice;
mod blend;
mod condition;
mod embedded;
mod far;
mod faults;
mod join;
mod measures;
mod places;
mod role;
mod unrolling;

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashMap;
use indexmap::IndexMap;

pub use advice::{Advice, Pattern};
use blend::Blend;
pub use embedded::Embedded;
pub use far::{Far, Mention};
pub use faults::{Broken, BrokenExample, Fault, ReferenceReport};
pub use join::{Join, JoinError, JoinSummary, Route};
pub use measures::{Measures, Spread};
use places::Places;
pub(crate) use places::check_targets;
pub use role::{Link, Role, target_hash};

use crate::field::{FieldPath, Step};
use crate::json::Document;
use crate::set::{Catalog, Release, SCHEMA_FIELD, Tags};

pub const KEYWORD: &str = "x-references";
/// At the top of a schema with two references: whether each pair of keys may occur only once.
pub const RELATIONSHIP_KEYWORD: &str = "x-relationship";

/// A place in one schema's documents that holds keys.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub schema: String,
    pub path: FieldPath,
    /// The schemas that the document under such a key may have, which may be [`Far`] ones. There
    /// is at least one.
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
        match found {
            Some(Some(schema)) if self.accepts(schema) => None,
            Some(schema) => Some(wrong_kind(key, schema, &expected())),
            None => Some(format!("there is no {} with the key {key:?}", expected())),
        }
    }
}

/// Says that the document under `key` has the schema `found` instead.
pub fn wrong_kind(key: &str, found: Option<&str>, expected: &str) -> String {
    match found {
        Some(schema) => format!("{key:?} has the schema {schema}, not {expected}"),
        None => format!("{key:?} has no schema, but should have {expected}"),
    }
}

/// The references of a whole bucket.
///
/// A reference is about data, whenever it was declared. So a document is held to those of the
/// newest version with the major number of its own.
pub struct Relations {
    catalog: Arc<Catalog>,
    references: Vec<Reference>,
    /// By schema and major version. Retired versions have none.
    roles: AHashMap<Arc<str>, BTreeMap<u64, Role>>,
    /// By schema in a rollout, for the documents whose major version cannot be told.
    blends: AHashMap<Arc<str>, Role>,
}

impl Relations {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        let (mut references, mut roles) = (Vec::new(), AHashMap::new());
        let history = catalog.history();
        for name in history.names() {
            let mut majors = BTreeMap::new();
            let in_use = history.releases(name).filter(|it| !catalog.is_retired(name, it.version));
            for release in in_use.rev() {
                majors.entry(release.version.major).or_insert_with(|| Role {
                    schema: release.name.clone(),
                    is_target: false,
                    places: Places::new(history, release, &mut references),
                    blend: None,
                });
            }
            roles.insert(Arc::from(name), majors);
        }
        let blends =
            history.names().filter_map(|name| Blend::role(&catalog, name, &mut references));
        let mut blends: AHashMap<_, _> = blends.map(|role| (role.schema.clone(), role)).collect();
        for target in references.iter().flat_map(|reference| &reference.targets) {
            let majors = roles.get_mut(target.as_str()).into_iter().flat_map(BTreeMap::values_mut);
            majors.chain(blends.get_mut(target.as_str())).for_each(|role| role.is_target = true);
        }
        Self { catalog, references, roles, blends }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Those of earlier major versions too, as documents may still name them.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    /// `None` for a target that is one of the bucket's own schemas.
    pub fn far<'t>(&self, target: &'t str) -> Option<Far<'t>> {
        Far::of(target, self.catalog.history())
    }

    /// Whether a reference of the bucket `own` accepts a document of `bucket` that has `schema`.
    pub fn reaches(&self, reference: usize, own: &str, bucket: &str, schema: Option<&str>) -> bool {
        self.references[reference].targets.iter().any(|target| {
            let near = Far { bucket: own, schema: Some(target) };
            self.far(target).unwrap_or(near).accepts(bucket, schema)
        })
    }

    /// Each target that is none of the bucket's own schemas, once.
    pub fn far_targets(&self) -> BTreeMap<&str, Far<'_>> {
        let targets = self.references.iter().flat_map(|reference| &reference.targets);
        targets.filter_map(|target| Some((target.as_str(), self.far(target)?))).collect()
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

    /// The part that a document plays. Its content decides during a rollout.
    pub fn role_for(&self, tags: &Tags<'_>, document: &Document<'_>) -> Option<&Role> {
        let named = self.role(tags)?;
        let Some(blend) = self.blends.get(&named.schema) else { return Some(named) };
        match self.catalog.tell(tags, document) {
            Some(told) if told.is_certain => self.role_of(told.release),
            Some(_) => Some(blend),
            None => Some(named),
        }
    }

    /// By its tags alone. A document that names no version in use plays the part of the newest.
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

    /// The roles of the other major versions that are in use.
    fn earlier(&self) -> impl Iterator<Item = &Role> {
        self.current().flat_map(|(current, _)| {
            let open = self.catalog.open(&current.name).filter(|it| it.version < current.version);
            open.filter_map(|release| self.role_of(release))
        })
    }

    /// The references of a role by their field, such as `authors` or `lines.product`.
    pub fn by_field(&self, role: &Role) -> IndexMap<String, Vec<usize>> {
        let mut fields: IndexMap<_, Vec<_>> = IndexMap::new();
        for &index in &role.places.references {
            fields.entry(self.references[index].path.field()).or_default().push(index);
        }
        fields
    }

    /// Pairs of a top-level field and its value, one of which every document of `schema` has
    /// unless the kind `*` covers it.
    pub fn tags_of(&self, schema: &str) -> Vec<(String, String)> {
        let settings = self.catalog.settings();
        let kinds = settings.named_kinds().filter(|(_, mapped)| *mapped == schema);
        let kinds = kinds.map(|(kind, _)| (settings.kind_field.clone(), kind.to_owned()));
        std::iter::once((SCHEMA_FIELD.to_owned(), schema.to_owned())).chain(kinds).collect()
    }
}

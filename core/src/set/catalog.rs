//! Chooses the schema and version for a document, and validates it with a validator compiled once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use serde_json::json;

use super::rollout::open_versions;
use super::{History, OPTIONS, Release, Settings, Tags};
use crate::audit::Outline;
use crate::json::Document;
use crate::schema::{Schema, SchemaError};
use crate::validate::{Issue, Messages, Validator};
use crate::version::Version;

/// Why a document cannot be held to the schema it names.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unresolved {
    #[error("the bucket has no schema named {0:?}")]
    Schema(String),
    #[error("the schema {name:?} has no version {version:?}")]
    Version { name: String, version: String },
    #[error("the schema {name:?} has no major version {major:?} in use")]
    Major { name: String, major: String },
    #[error("the stored schema {name}@{version} is invalid: {error}")]
    Broken { name: String, version: Version, error: Box<SchemaError> },
}

/// What validating a document against its own version found.
#[derive(Debug)]
pub enum Finding<'c> {
    /// It names no schema, and its kind is mapped to none.
    Untagged,
    /// A deletion stub.
    Deleted,
    Unresolved(Unresolved),
    Valid(&'c Release),
    Invalid(&'c Release, Vec<Issue>),
}

/// What is made from one version, each on first use.
#[derive(Default)]
struct Compiled {
    validator: OnceLock<Result<Validator, SchemaError>>,
    outline: OnceLock<Outline>,
    fields: OnceLock<BTreeSet<String>>,
}

/// A bucket's history and settings at one moment.
pub struct Catalog {
    history: History,
    settings: Settings,
    compiled: BTreeMap<String, BTreeMap<Version, Compiled>>,
    /// For each schema with several major versions, the latest version of those not retired.
    pub(super) majors: BTreeMap<String, Vec<Version>>,
    /// Whether the bucket may be in MongoDB, where a change of `bsonType` alone is a break.
    pub(crate) has_bson_types: bool,
}

impl Catalog {
    pub fn new(history: History, settings: Settings) -> Self {
        let slots =
            |name| history.releases(name).map(|release| (release.version, Compiled::default()));
        let compiled = history.names().map(|name| (name.into(), slots(name).collect())).collect();
        let majors = open_versions(&history, &settings);
        Self { history, settings, compiled, majors, has_bson_types: true }
    }

    /// Says whether the bucket's documents have BSON types. Until then it is taken that they may.
    #[must_use]
    pub fn with_bson_types(self, has_bson_types: bool) -> Self {
        Self { has_bson_types, ..self }
    }

    /// The current schemas with `schema` as `name`, and no history.
    pub fn with_draft(&self, name: &str, schema: &Schema) -> Result<Self, SchemaError> {
        let mut set = self.history.set().clone();
        let value = schema.value().clone();
        // A set holds only objects.
        set.insert(name, if value.is_object() { value } else { json!({"allOf": [value]}).into() });
        Validator::new(&schema.clone().with_resources(set.resources()), OPTIONS)?;
        Ok(Self::new(History::of(&set), self.settings.clone()).with_bson_types(self.has_bson_types))
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn tags<'a>(&self, document: &'a Document<'_>) -> Tags<'a> {
        Tags::of(document, &self.settings)
    }

    /// The given version of a schema, or else its current one.
    pub fn release(&self, name: &str, version: Option<&str>) -> Result<&Release, Unresolved> {
        let unknown = || Unresolved::Schema(name.to_owned());
        let Some(version) = version else { return self.history.current(name).ok_or_else(unknown) };
        self.latest(name)?;
        (version.parse().ok())
            .and_then(|version| self.history.release(name, version))
            .ok_or_else(|| Unresolved::Version { name: name.into(), version: version.into() })
    }

    /// The version that `NAME` or `NAME@VERSION` names.
    pub fn referenced(&self, reference: &str) -> Result<&Release, Unresolved> {
        match reference.rsplit_once('@') {
            Some((name, version)) => self.release(name, Some(version)),
            None => self.release(reference, None),
        }
    }

    /// The last version of a schema, even of one that was since removed.
    pub fn latest(&self, name: &str) -> Result<&Release, Unresolved> {
        self.history.latest(name).ok_or_else(|| Unresolved::Schema(name.to_owned()))
    }

    /// The version that a document names, or else the current one, if it has a schema.
    pub fn resolve(&self, tags: &Tags<'_>) -> Result<Option<&Release>, Unresolved> {
        let name = tags.schema_name(&self.settings);
        name.map(|name| self.release(name, tags.version.as_deref())).transpose()
    }

    /// The version that a document answers to, if any. Its content decides during a rollout.
    pub fn release_for(
        &self,
        tags: &Tags<'_>,
        document: &Document<'_>,
    ) -> Result<Option<&Release>, Unresolved> {
        let told = self.tell(tags, document);
        told.map_or_else(|| self.resolve(tags), |told| Ok(Some(told.release)))
    }

    pub fn validator(&self, release: &Release) -> Result<&Validator, Unresolved> {
        let slot = &self.compiled(release)?.validator;
        let compiled = slot.get_or_init(|| Validator::of_release(release));
        compiled.as_ref().map_err(|error| release.broken(error.clone()))
    }

    pub(crate) fn outline(&self, release: &Release) -> Result<&Outline, Unresolved> {
        let graph = release.graph().map_err(|error| release.broken(error))?;
        Ok(self.compiled(release)?.outline.get_or_init(|| Outline::new(graph)))
    }

    /// The places that a version declares, with `*` for each item or entry.
    pub fn fields(&self, release: &Release) -> Result<&BTreeSet<String>, Unresolved> {
        let graph = release.graph().map_err(|error| release.broken(error))?;
        let paths = || graph.declared_paths().into_keys().collect();
        Ok(self.compiled(release)?.fields.get_or_init(paths))
    }

    fn compiled(&self, Release { name, version, .. }: &Release) -> Result<&Compiled, Unresolved> {
        let slot = self.compiled.get(&**name).and_then(|versions| versions.get(version));
        slot.ok_or_else(|| Unresolved::Schema(name.to_string()))
    }

    /// Validates a document against the version it answers to.
    pub fn examine(&self, document: &Document<'_>) -> Finding<'_> {
        let examine = || {
            let tags = self.tags(document);
            if tags.deleted {
                return Ok(Finding::Deleted);
            }
            let release = self.release_for(&tags, document)?;
            Ok(release.map_or(Finding::Untagged, |release| self.hold(release, document)))
        };
        examine().unwrap_or_else(Finding::Unresolved)
    }

    /// Validates a document against `release`, whatever it names.
    pub fn hold<'c>(&self, release: &'c Release, document: &Document<'_>) -> Finding<'c> {
        match self.validator(release) {
            Ok(validator) if validator.accepts(document) => Finding::Valid(release),
            Ok(validator) => {
                Finding::Invalid(release, validator.explain(document, &Messages::default()))
            }
            Err(unresolved) => Finding::Unresolved(unresolved),
        }
    }
}

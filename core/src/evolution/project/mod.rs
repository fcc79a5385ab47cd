//! Compares what the files of a project declare for a bucket with what the bucket has.
//!
//! A [`Planner`] says what would bring the bucket to the files, and [`pull`] what would bring the
//! files to the bucket.

mod plan;
mod planner;
pub mod pull;
mod settings;
pub mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

pub use plan::{Action, BucketPlan, MigrationPlan, SchemaPlan};
pub use planner::{Evidence, PlanError, Planner, SettingError};
pub use settings::{Choices, Enforce, Setting, SettingChange};

use super::candidate::with_title;
use super::differ_in_title_at_most;
use crate::migrate::Migration;
use crate::schema::Schema;
use crate::schema::file::{SchemaFile, Schemas};
use crate::set::{Catalog, History, Release, SchemaSet, Settings};
use crate::version::Version;

/// What the files say of one bucket.
#[derive(Debug, Clone, Default)]
pub struct Declared {
    /// In the project.
    pub bucket: String,
    /// The files in inner folders that no schema refers to.
    pub unused: Vec<String>,
    pub schemas: Schemas,
    pub choices: Choices,
    /// By the name of its file.
    pub migrations: BTreeMap<String, Migration>,
}

impl Declared {
    /// A bucket that holds just these schemas and settings.
    pub fn catalog(&self) -> Catalog {
        let mut set = SchemaSet::default();
        self.schemas.iter().for_each(|(name, schema)| set.insert(name, schema.value().clone()));
        Catalog::new(History::of(&set), self.choices.over(&Settings::default(), |_| true))
    }
}

/// The validator inside a database.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Enforcing {
    pub mode: Enforce,
    pub is_outdated: bool,
    pub can_warn: bool,
}

/// What one bucket has.
#[derive(Clone)]
pub struct Published {
    pub catalog: Arc<Catalog>,
    pub migrations: Vec<Migration>,
    /// `None` in a store that runs no validator.
    pub enforcing: Option<Enforcing>,
    /// The schemas whose current version was never pulled into the files.
    pub unpulled: BTreeSet<String>,
    /// Those of them whose current version did not come from a project's files either.
    pub needs_pull: BTreeSet<String>,
}

impl Published {
    /// The bucket that applying `declared` gives.
    pub fn of(declared: &Declared) -> Self {
        let mode = declared.choices.enforcement.unwrap_or(Enforce::Off);
        Self {
            catalog: Arc::new(declared.catalog()),
            migrations: declared.migrations.values().cloned().collect(),
            enforcing: Some(Enforcing { mode, is_outdated: false, can_warn: true }),
            unpulled: BTreeSet::new(),
            needs_pull: BTreeSet::new(),
        }
    }

    /// The current version, if it has changes that the file of `name` may lack.
    fn ahead_of(&self, name: &str, file: &Schema) -> Option<&Release> {
        let history = self.catalog.history();
        let current = history.current(name)?;
        let is_like_current = |schema: &Value| differ_in_title_at_most(schema, &current.value);
        if is_like_current(file.value()) {
            return None;
        }
        let is_ahead = match Version::of(file.value()) {
            // A schema also gets a version when only one that it refers to changes.
            Some(titled) if titled < current.version => {
                !history.release(name, titled).is_some_and(|base| is_like_current(&base.value))
            }
            Some(titled) if titled == current.version => {
                self.needs_pull.contains(name) || self.misses(current, file)
            }
            Some(_) => self.needs_pull.contains(name),
            None => self.needs_pull.contains(name) || self.holds(name, file),
        };
        is_ahead.then_some(current)
    }

    /// Whether the file has none of the changes that made `current`, as when two branches gave
    /// their own changes the same number.
    fn misses(&self, current: &Release, file: &Schema) -> bool {
        let mut earlier = self.catalog.history().releases(&current.name);
        let Some(previous) = earlier.rfind(|it| it.version < current.version) else { return false };
        let [before, after, own] =
            [&previous.value, &current.value, file.value()].map(|it| with_title(it, None));
        self.unpulled.contains(&*current.name)
            && before != after
            && !has_a_change([&before, &after], &own)
    }

    /// Whether the file is, unedited, the version that it names, or else any version.
    fn holds(&self, name: &str, file: &Schema) -> bool {
        let titled = Version::of(file.value());
        self.catalog.history().releases(name).any(|release| {
            titled.is_none_or(|titled| titled == release.version)
                && differ_in_title_at_most(&release.value, file.value())
        })
    }
}

/// Whether `file` departs from `before` in some place where `after` does.
fn has_a_change([before, after]: [&Value; 2], file: &Value) -> bool {
    match (before, after) {
        (Value::Object(old), Value::Object(new)) => (old.keys().chain(new.keys()))
            .any(|name| has_a_change([&before[name], &after[name]], &file[name])),
        _ => before != after && file != before,
    }
}

/// Takes the title from each copy of another of the project's schemas. It holds that schema's
/// version, and filling that in must change no other.
pub fn without_foreign_titles(schema: Schema, is_member: impl Fn(&SchemaFile) -> bool) -> Schema {
    let parts = schema.origins().iter().skip(1);
    let copies: Vec<_> = parts.filter(|it| it.pointer.is_empty() && is_member(&it.file)).collect();
    if copies.is_empty() {
        return schema;
    }
    let mut value = Value::clone(schema.value());
    for copy in copies {
        if let Some(Value::Object(members)) = value.pointer_mut(&copy.at) {
            members.shift_remove("title");
        }
    }
    schema.with_value(value)
}

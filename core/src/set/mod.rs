//! A bucket's schemas as the stored convention keeps them, and which one a document answers to.

mod catalog;
mod history;
pub mod keys;
mod plans;
mod rollout;
mod settings;
mod tags;

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use catalog::{Catalog, Finding, Unresolved};
pub use history::{History, Release};
pub use plans::{PlannedVersion, Plans, Standing};
pub use rollout::{Fit, Told};
pub use settings::{ANY_KIND, Settings};
pub use tags::{SCHEMA_FIELD, Tags, VERSION_FIELD, set_tags, stamp};

use crate::schema::{Dialect, Options, Resources};

/// How every schema in a bucket is read.
pub const OPTIONS: Options = Options { formats: true, dialect: Dialect::Draft202012, stored: true };

const MAX_NAME_BYTES: usize = 128;

/// One state of the set: schemas by name, in stored order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SchemaSet(IndexMap<Arc<str>, Arc<Value>>);

impl SchemaSet {
    pub fn get(&self, name: &str) -> Option<&Arc<Value>> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Arc<Value>)> {
        self.0.iter().map(|(name, schema)| (&**name, schema))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|name| &**name)
    }

    pub fn insert(&mut self, name: &str, schema: Arc<Value>) {
        self.0.insert(name.into(), schema);
    }

    pub fn resources(&self) -> Resources {
        self.iter().map(|(name, schema)| (name.to_owned(), schema.clone())).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} cannot name a schema: a name has 1 to {MAX_NAME_BYTES} bytes, none of | / @ #, \
     no space at either end, and does not start with _ or ."
)]
pub struct NameError(String);

/// Whether a new schema may take `name`. Names that a bucket already holds are not held to this.
pub fn check_name(name: &str) -> Result<(), NameError> {
    let fits = (1..=MAX_NAME_BYTES).contains(&name.len())
        && name.trim() == name
        && !name.starts_with(['_', '.'])
        && !name.contains(|letter: char| letter.is_control() || "|/@#".contains(letter));
    fits.then_some(()).ok_or_else(|| NameError(name.to_owned()))
}

//! A bucket's schemas as a validator that the database itself runs on every write.
//!
//! Databases know less of JSON Schema than we do, so each schema is relaxed: whatever cannot be
//! checked in just the same way is left out, and listed. No valid document is ever rejected.

mod couchdb;
mod lower;
mod mongodb;
mod objects;
mod pattern;
mod scalars;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use couchdb::PROBE_KEY;
use lower::Relaxed;
pub use mongodb::TITLE;

use crate::set::Catalog;
use crate::version::Version;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Database {
    CouchDb,
    MongoDb,
}

/// A keyword that the database does not check, or checks only in part.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Unenforced {
    pub schema: String,
    pub versions: Vec<Version>,
    /// A JSON Pointer, after `NAME#` if it lies in another schema.
    pub place: String,
    pub reason: String,
}

pub struct Generated {
    /// CouchDB's design document, or MongoDB's `validator` option.
    pub validator: Value,
    pub unenforced: Vec<Unenforced>,
}

/// What the documents of some versions of one schema must match.
struct Rule<'c> {
    name: &'c str,
    versions: Vec<Version>,
    /// Whether it also holds for documents that name no version.
    current: bool,
    relaxed: Relaxed,
}

impl Generated {
    pub fn new(catalog: &Catalog, database: Database) -> Self {
        let rules = rules(catalog, database);
        let validator = match database {
            Database::CouchDb => couchdb::design_document(&rules, catalog.settings()),
            Database::MongoDb => mongodb::validator(&rules, catalog.settings()),
        };
        let unenforced = rules.iter().flat_map(|rule| {
            rule.relaxed.gaps.iter().map(|(place, reason)| Unenforced {
                schema: rule.name.to_owned(),
                versions: rule.versions.clone(),
                place: place.clone(),
                reason: (*reason).to_owned(),
            })
        });
        Self { validator, unenforced: unenforced.collect() }
    }

    /// Whether `installed` is this validator, however the database spells its numbers.
    pub fn matches(&self, installed: &Value) -> bool {
        crate::json::equal(&self.validator, installed)
    }
}

/// Successive versions that relax to the same schema share a rule.
fn rules(catalog: &Catalog, database: Database) -> Vec<Rule<'_>> {
    let (history, mut rules) = (catalog.history(), Vec::<Rule<'_>>::new());
    for name in history.names() {
        for release in history.releases(name) {
            let relaxed = match catalog.validator(release) {
                Ok(_) => Relaxed::new(&release.schema(), database),
                Err(_) => Relaxed::anything("the stored schema is invalid"),
            };
            let current = history.current(name).is_some_and(|it| it.version == release.version);
            match rules.last_mut().filter(|last| last.name == name && last.relaxed == relaxed) {
                Some(last) => {
                    last.versions.push(release.version);
                    last.current |= current;
                }
                None => {
                    rules.push(Rule { name, versions: vec![release.version], current, relaxed })
                }
            }
        }
    }
    rules
}

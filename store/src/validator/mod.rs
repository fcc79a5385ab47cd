//! A bucket's schemas as a validator that the database itself runs on every write.
//!
//! Databases know less of JSON Schema than we do, so each schema is relaxed: whatever cannot be
//! checked in just the same way is left out, and listed. No valid document is ever rejected.

mod bson_objects;
mod couchdb;
mod lower;
mod mongodb;
mod objects;
mod pattern;
mod scalars;

use docschema_api::{Database, Unenforced};
use serde_json::Value;

pub use couchdb::PROBE_KEY;
use lower::Relaxed;
pub use mongodb::{TITLE, is_warn_only};

use docschema_core::compact::Encodings;
use docschema_core::set::{Catalog, Settings};
use docschema_core::version::Version;

pub struct Generated {
    /// CouchDB's design document, or MongoDB's `validator` option.
    pub validator: Value,
    pub unenforced: Vec<Unenforced>,
}

/// What the documents of some versions of one schema must match.
struct Rule<'c> {
    name: &'c str,
    versions: Vec<Version>,
    /// Whether documents that name no version, or a retired one, may match it. During a rollout a
    /// schema has several such rules, and one of them is enough.
    current: bool,
    /// All those of the schema.
    retired: Vec<Version>,
    relaxed: Relaxed,
}

impl Generated {
    /// A document in one of `encodings` passes, as the database cannot read it.
    pub fn new(catalog: &Catalog, encodings: &Encodings, database: Database) -> Self {
        let rules = rules(catalog, database);
        let validator = match database {
            Database::CouchDb => couchdb::design_document(&rules, catalog.settings(), encodings),
            Database::MongoDb => mongodb::validator(&rules, catalog.settings(), encodings),
        };
        let unenforced = rules.iter().flat_map(|rule| {
            rule.relaxed.gaps.iter().map(|(place, reason)| Unenforced {
                schema: rule.name.to_owned(),
                versions: rule.versions.clone(),
                place: place.clone(),
                reason: (*reason).to_owned(),
            })
        });
        Self {
            validator,
            unenforced: unenforced.chain(kind_gaps(&rules, catalog.settings())).collect(),
        }
    }

    /// MongoDB's validator, marked to log the documents that it would reject, and take them.
    #[must_use]
    pub fn warn_only(mut self) -> Self {
        mongodb::mark_warn_only(&mut self.validator);
        self
    }

    /// Whether `installed` is this validator, however the database spells its numbers.
    pub fn matches(&self, installed: &Value) -> bool {
        docschema_core::json::equal(&self.validator, installed)
    }
}

/// Matches the `datatype` of a document in a layout.
const LAYOUT_PATTERN: &str = r"[\s\S]/v(?:0|[1-9][0-9]*)$";

/// Each value of the kind field that is mapped to a schema, with the schema's name. A kind that is
/// not a string goes by its JSON text.
fn kinds(settings: &Settings) -> impl Iterator<Item = (Value, &str)> {
    settings.named_kinds().flat_map(|(kind, name)| {
        let other = spelt_by(kind).filter(is_comparable);
        [Value::from(kind)].into_iter().chain(other).map(move |it| (it, name))
    })
}

/// The value, other than a string, whose JSON text is `kind`.
fn spelt_by(kind: &str) -> Option<Value> {
    kind.parse().ok().filter(|it: &Value| !it.is_string() && kind == format!("{it}"))
}

/// Whether a database can tell that a field has exactly this value.
fn is_comparable(value: &Value) -> bool {
    let is_double = |it: f64| docschema_core::json::equal(value, &it.into());
    value.is_boolean() || value.is_null() || value.is_i64() || value.as_f64().is_some_and(is_double)
}

/// The kinds that a database recognises only as strings, with their schemas. While there are any,
/// `*` is not enforced on documents whose kind is no string, as it could be one of these.
fn incomparable_kinds(settings: &Settings) -> impl Iterator<Item = (&str, &str)> {
    settings.named_kinds().filter(|(kind, _)| spelt_by(kind).is_some_and(|it| !is_comparable(&it)))
}

/// What those kinds leave unchecked.
fn kind_gaps(rules: &[Rule<'_>], settings: &Settings) -> Vec<Unenforced> {
    let gap = |schema: &str, reason: String| {
        let own = rules.iter().filter(|rule| rule.name == schema && rule.current);
        let versions = own.flat_map(|rule| rule.versions.iter().copied()).collect();
        let place = docschema_core::json::pointer::join("", &settings.kind_field);
        Unenforced { schema: schema.to_owned(), versions, place, reason }
    };
    let unrecognised =
        |(kind, name)| gap(name, format!("the database cannot recognise the kind {kind}"));
    let mut gaps: Vec<_> = incomparable_kinds(settings).map(unrecognised).collect();
    if let Some(name) = settings.default_schema().filter(|_| !gaps.is_empty()) {
        gaps.push(gap(name, "the kind * is not applied where the kind is not a string".to_owned()));
    }
    gaps
}

/// Successive versions that relax to the same schema share a rule.
fn rules(catalog: &Catalog, database: Database) -> Vec<Rule<'_>> {
    let (history, mut rules) = (catalog.history(), Vec::<Rule<'_>>::new());
    for name in history.names() {
        let (retired, live): (Vec<_>, Vec<_>) =
            history.releases(name).partition(|it| catalog.is_retired(name, it.version));
        for release in live {
            let relaxed = match (catalog.validator(release), release.graph()) {
                (Ok(_), Ok(graph)) => Relaxed::new(graph, database),
                _ => Relaxed::anything("the stored schema is invalid"),
            };
            let current = catalog.open(name).any(|it| it.version == release.version);
            match rules.last_mut().filter(|last| last.name == name && last.relaxed == relaxed) {
                Some(last) => {
                    last.versions.push(release.version);
                    last.current |= current;
                }
                None => {
                    let retired = retired.iter().map(|it| it.version).collect();
                    rules.push(Rule {
                        name,
                        versions: vec![release.version],
                        current,
                        retired,
                        relaxed,
                    });
                }
            }
        }
    }
    rules
}

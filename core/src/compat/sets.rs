//! Compares two whole sets of schemas, each schema with the one of the same name.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::{Bump, CheckError, Direction, Lint, Report, Rule, Verdict, check, lint};
use crate::schema::{Options, Schema};
use crate::set::SchemaSet;
use crate::version::{Version, titled_name};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SetReport {
    /// Those in both sets. A change to a shared schema shows in each that refers to it.
    pub schemas: IndexMap<String, Report>,
    /// Those only in the new set, with their lint.
    pub added: IndexMap<String, Vec<Lint>>,
    pub removed: Vec<String>,
    /// The largest step that any schema needs.
    pub bump: Bump,
    /// Whether the policy passes for all of them.
    pub verdict: Verdict,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {error}")]
pub struct SetError {
    pub name: String,
    pub error: CheckError,
}

pub fn check_sets(
    old: &SchemaSet,
    new: &SchemaSet,
    options: Options,
    rule: Rule,
) -> Result<SetReport, SetError> {
    let (before, after) = (old.resources(), new.resources());
    let (mut schemas, mut added) = (IndexMap::new(), IndexMap::new());
    for (name, value) in new.iter() {
        let failed = |error| SetError { name: name.to_owned(), error };
        let schema = Schema::new(value.clone()).with_resources(after.clone());
        if let Some(earlier) = old.get(name) {
            let earlier = Schema::new(earlier.clone()).with_resources(before.clone());
            let report = check(&earlier, &schema, options, rule).map_err(failed)?;
            schemas.insert(name.to_owned(), report);
        } else {
            let findings = lint(&schema, options).map_err(CheckError::New).map_err(failed)?;
            added.insert(name.to_owned(), findings);
        }
    }
    let removed: Vec<_> =
        old.names().filter(|name| new.get(name).is_none()).map(String::from).collect();

    // The documents of a removed schema have nothing left to match.
    let orphaned = !removed.is_empty() && rule.policy.guards(Direction::OldInNew);
    let verdicts = schemas.values().map(|it| it.verdict(rule));
    let verdict = verdicts.chain(orphaned.then_some(Verdict::No)).max().unwrap_or(Verdict::Yes);
    let membership = match (orphaned, added.len() + removed.len()) {
        (true, _) => Bump::Major,
        (false, 0) => Bump::Patch,
        (false, _) => Bump::Minor,
    };
    let bump = schemas.values().map(|report| report.bump).fold(membership, Bump::max);
    Ok(SetReport { schemas, added, removed, bump, verdict })
}

/// The schemas in `value`, if it is a set like `docSchemas`. Read as one schema, a set would be
/// all unknown keywords, and every change to it would look safe.
pub fn as_set(value: &Value) -> Option<SchemaSet> {
    let members = value.as_object()?;
    let schemas = || members.iter().filter(|(name, it)| it.is_object() && !name.starts_with('_'));
    let titled_as_named = schemas()
        .any(|(name, schema)| titled_name(schema) == Some(name) && Version::of(schema).is_some());
    let holds_schemas_only = !members.keys().any(|name| lint::is_keyword(name))
        && schemas().any(|(name, schema)| {
            let mut keys = schema.as_object().into_iter().flat_map(|it| it.keys());
            !name.starts_with("x-") && keys.any(|key| lint::is_keyword(key))
        });
    (titled_as_named || holds_schemas_only).then(|| {
        let mut set = SchemaSet::default();
        schemas().for_each(|(name, schema)| set.insert(name, schema.clone().into()));
        set
    })
}

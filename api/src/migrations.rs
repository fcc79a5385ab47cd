//! Migrations: storing, previewing, running and undoing them, and retiring a major version.

use std::collections::BTreeMap;

use docschema_core::migrate::{Migration, StepUse};
use docschema_core::validate::Issue;
use docschema_core::version::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Rewritten;

/// Answers `GET /migrations`, and is what the bucket stores.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Migrations {
    pub migrations: Vec<Migration>,
}

/// Says what a name is, where a schema and a layout share it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default, deny_unknown_fields)]
pub struct SubjectQuery {
    /// The name is a layout's, although a schema has it too.
    pub layout: bool,
}

/// The query of `GET /proposals/{name}`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default, deny_unknown_fields)]
pub struct ProposalQuery {
    /// The name is a layout's, although a schema has it too.
    pub layout: bool,
    /// Unless given, the version before `to`.
    pub from: Option<String>,
    /// Unless given, the newest version.
    pub to: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposed {
    pub migration: Migration,
    /// What the steps only guess at, and what they leave for a person to decide.
    pub notes: Vec<String>,
}

/// The body of `POST /migrations/preview`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct PreviewRequest {
    pub migration: Migration,
    /// The schema of the migration's `to`, if that is not published yet.
    #[serde(default)]
    pub schema: Option<Value>,
    /// 5 unless given, and at most 100.
    #[serde(default)]
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Preview {
    pub documents: Vec<Previewed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Previewed {
    pub key: String,
    pub before: Value,
    /// `null` when a step failed.
    pub after: Option<Value>,
    /// Why a step failed.
    pub error: Option<String>,
    /// What the new version finds wrong with `after`.
    pub issues: Vec<Issue>,
}

/// The body of `POST /migrate`, `/migrate/undo` and `/migrate/forget`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct MigrateRequest {
    /// A schema, or else a layout without its version.
    pub name: String,
    /// The name is a layout's, although a schema has it too.
    #[serde(default)]
    pub layout: bool,
    /// Unless given, the newest version, or for undoing the newest that was migrated to.
    #[serde(default)]
    pub to: Option<String>,
    /// The version of the documents whose version cannot be told. Unless given, they stop the run.
    #[serde(default)]
    pub from: Option<String>,
    /// Also rewrite a document that names an earlier version, and that the steps do not change.
    #[serde(default)]
    pub retag: bool,
    /// For undoing: take back only the documents that the latest run changed.
    #[serde(default)]
    pub last_run: bool,
    /// Without this nothing is written.
    #[serde(default)]
    pub apply: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Migrated {
    pub name: String,
    pub to: String,
    /// Also when documents whose version cannot be told have stopped the run.
    pub dry_run: bool,
    pub documents: Rewritten,
    /// How many of the documents that name no version were taken for each version.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, u64>))]
    pub unversioned: BTreeMap<Version, u64>,
    /// Each step that any document reached.
    pub steps: Vec<StepUse>,
    /// The first few that change, and one for each step that changes none of those.
    pub examples: Vec<Previewed>,
}

impl Migrated {
    pub fn new(name: &str, to: String, dry_run: bool) -> Self {
        let (documents, unversioned, steps, examples) = Default::default();
        Self { name: name.to_owned(), to, dry_run, documents, unversioned, steps, examples }
    }

    /// What a person has to decide before the run can go on.
    pub fn question(&self) -> Option<String> {
        (self.documents.undecided > 0).then(|| {
            format!(
                "The version of {} cannot be told, and the result depends on it. Which is it? \
                 Say so with --from VERSION.",
                documents(self.documents.undecided)
            )
        })
    }
}

fn documents(count: u64) -> String {
    format!("{count} document{}", if count == 1 { "" } else { "s" })
}

/// The body of `POST /retire`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct RetireRequest {
    pub name: String,
    /// It takes the earlier major versions with it.
    pub major: u64,
    /// The version of the documents whose version cannot be told.
    #[serde(default)]
    pub from: Option<String>,
    /// Only count the documents that are left.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Retirement {
    pub name: String,
    pub major: u64,
    pub retired: bool,
    /// The documents that a migration would still change, or cannot migrate.
    pub left: u64,
    /// Further documents, whose version cannot be told.
    pub undecided: u64,
    /// The keys of a few of both.
    pub examples: Vec<String>,
}

impl Retirement {
    /// Why the version cannot be retired yet.
    pub fn refusal(&self) -> Option<String> {
        let Self { name, major, left, undecided, examples, .. } = self;
        let (count, cause) = match (*left, *undecided) {
            (0, 0) => return None,
            (0, count) => {
                (count, "may be of it; if not, give their version with --from".to_owned())
            }
            (left, undecided) => {
                (left + undecided, format!("left; see `docschema migrate {name}`"))
            }
        };
        let (count, examples) = (documents(count), examples.join(", "));
        Some(format!("{name}@{major} cannot be retired yet: {count} ({examples}) {cause}"))
    }
}

#[test]
fn a_refusal_counts_every_document_that_it_may_name() {
    let (name, examples) = ("p".to_owned(), ["a", "b", "c"].map(String::from).into());
    let found = Retirement { name, major: 1, retired: false, left: 2, undecided: 1, examples };
    assert!(found.refusal().is_some_and(|it| it.contains("3 documents (a, b, c) left")));
}

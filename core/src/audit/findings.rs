//! Everything that an audit found as one list, whose entries can be matched with another audit's.

use serde::{Deserialize, Serialize};

use super::{AuditReport, Group};
use crate::relations::{Broken, Fault};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = AuditProblem))]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    Invalid,
    UnknownVersion,
    Dangling,
    WrongKind,
    Duplicate,
    Undeclared,
    Untagged,
}

impl Problem {
    /// As it is spelt in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::UnknownVersion => "unknown_version",
            Self::Dangling => "dangling",
            Self::WrongKind => "wrong_kind",
            Self::Duplicate => "duplicate",
            Self::Undeclared => "undeclared",
            Self::Untagged => "untagged",
        }
    }
}

/// What tells one finding from another. Its members are those of a [`Group`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Cause {
    pub problem: Problem,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keyword: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Finding {
    pub cause: Cause,
    pub count: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// In a history, the time of the first audit of those in a row that found it, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<i64>,
}

impl Cause {
    pub(super) fn any(problem: Problem) -> Self {
        Self { problem, schema: None, version: None, kind: None, field: None, keyword: None }
    }

    pub fn of_group(problem: Problem, group: &Group) -> Self {
        let Group { schema, version, kind, field, keyword, .. } = group.clone();
        Self { problem, schema, version, kind, field, keyword }
    }

    pub fn of_broken(Broken { schema, path, fault, .. }: &Broken) -> Self {
        let problem = match fault {
            Fault::Dangling => Problem::Dangling,
            Fault::WrongKind => Problem::WrongKind,
            Fault::Duplicate => Problem::Duplicate,
        };
        let field = (!path.is_empty()).then(|| path.clone());
        Self { schema: Some(schema.clone()), field, ..Self::any(problem) }
    }

    /// The members that it has, by name, apart from its problem.
    pub fn labels(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let values = [&self.schema, &self.version, &self.kind, &self.field, &self.keyword];
        let pairs = ["schema", "version", "kind", "field", "keyword"].into_iter().zip(values);
        pairs.filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }
}

impl AuditReport {
    pub(super) fn lists(&self) -> [(Problem, &[Group]); 4] {
        [
            (Problem::Invalid, &self.failures),
            (Problem::UnknownVersion, &self.unknown_versions),
            (Problem::Undeclared, &self.undeclared),
            (Problem::Untagged, &self.untagged_kinds),
        ]
    }

    /// Those that fail an audit come first.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |cause, count, message| Finding { cause, count, message, first_seen: None };
        let groups = self.lists().into_iter().flat_map(|(problem, groups)| {
            let of = move |it: &Group| {
                finding(Cause::of_group(problem, it), it.count, it.message.clone())
            };
            groups.iter().map(of)
        });
        let broken = self.relations.broken.iter();
        let broken = broken.map(|it| finding(Cause::of_broken(it), it.count, None));
        let mut findings: Vec<_> = groups.chain(broken).collect();
        findings.sort_by_key(|finding| finding.cause.problem);
        findings
    }
}

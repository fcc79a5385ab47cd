//! Which stored documents a draft would reject, and which of those count against it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::audit::groups::{self, Groups, Rejection};
use crate::audit::{Detail, Failing, Group, Outline};
use crate::json::Document;
use crate::set::{Catalog, Release, Tags};
use crate::validate::{Issue, Messages, Validator};

const EXAMPLES_PER_STANDING: usize = 10;
const ISSUES_PER_EXAMPLE: usize = 5;

/// Where a document that the draft rejects stands today.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The current version accepts it, or the version it names does and has the same major number.
    Affected,
    /// It already fails both the version it names and the current one.
    Drifted,
    /// It matches the version it names, which a major version has already left behind.
    EarlierMajor,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rejected {
    pub key: String,
    pub standing: Standing,
    /// The first few things the draft finds wrong.
    pub issues: Vec<Issue>,
}

/// Only `affected` documents can stop a publish.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Impact {
    /// The documents of this schema, tagged with it or mapped to it by kind.
    pub scanned: u64,
    pub affected: u64,
    pub drifted: u64,
    pub earlier_major: u64,
    /// Why the affected documents fail, by field and keyword, the commonest first.
    pub causes: Vec<Group>,
    /// A few of each standing, the affected first.
    pub examples: Vec<Rejected>,
}

impl Impact {
    /// Adds the findings for later keys.
    pub fn merge(&mut self, later: Self) {
        self.scanned += later.scanned;
        self.affected += later.affected;
        self.drifted += later.drifted;
        self.earlier_major += later.earlier_major;
        groups::merge(&mut self.causes, later.causes);
        for example in later.examples {
            self.offer(example.standing, || example);
        }
    }

    /// Adds the findings for documents that may have been counted already. They matter only when
    /// they show that a draft thought harmless is not.
    pub fn recheck(&mut self, again: Self) {
        if self.affected == 0 {
            let Self { affected, causes, mut examples, .. } = again;
            examples.retain(|example| example.standing == Standing::Affected);
            self.merge(Self { affected, causes, examples, ..Self::default() });
        }
    }

    fn offer(&mut self, standing: Standing, example: impl FnOnce() -> Rejected) {
        let start = self.examples.partition_point(|held| held.standing < standing);
        let end = self.examples.partition_point(|held| held.standing <= standing);
        if end - start < EXAMPLES_PER_STANDING {
            self.examples.insert(end, example());
        }
    }
}

/// By schema name.
pub type Impacts = BTreeMap<String, Impact>;

/// Tries stored documents on the drafts of a plan.
pub struct Probe {
    pub(super) catalog: Arc<Catalog>,
    pub(super) drafts: BTreeMap<String, (Arc<Validator>, Outline)>,
}

/// What a probe found in some documents.
#[derive(Default)]
pub struct Probed {
    /// With an entry for every draft.
    pub impacts: Impacts,
    /// Every affected document, if they were asked for.
    pub affected: Vec<Failing>,
}

struct Trial<'p> {
    detail: Detail,
    impacts: BTreeMap<&'p str, (Impact, Groups)>,
    affected: Vec<Failing>,
}

impl Probe {
    /// Takes documents with their keys.
    pub fn run<'a>(
        &self,
        documents: impl IntoIterator<Item = (&'a str, Document<'a>)>,
        detail: Detail,
    ) -> Probed {
        let each = self.drafts.keys().map(|name| (name.as_str(), Default::default()));
        let mut trial = Trial { detail, impacts: each.collect(), affected: Vec::new() };
        for (key, document) in documents {
            self.try_on(key, &document, &mut trial);
        }
        let finish = |(name, (mut impact, causes)): (&str, (Impact, Groups))| {
            groups::merge(&mut impact.causes, causes.into_list());
            (name.to_owned(), impact)
        };
        Probed {
            impacts: trial.impacts.into_iter().map(finish).collect(),
            affected: trial.affected,
        }
    }

    fn try_on(&self, key: &str, document: &Document<'_>, trial: &mut Trial<'_>) -> Option<()> {
        let tags = Some(self.catalog.tags(document)).filter(|tags| !tags.deleted)?;
        let name = tags.schema_name(self.catalog.settings())?;
        let ((draft, outline), (impact, causes)) =
            (self.drafts.get(name)?, trial.impacts.get_mut(name)?);
        impact.scanned += 1;
        if draft.accepts(document) {
            return Some(());
        }
        let standing = self.standing(name, &tags, document);
        match standing {
            Standing::Affected => {
                impact.affected += 1;
                let rejection = Rejection { key, schema: name, validator: draft, outline };
                if let Some(issues) = causes.explain(rejection, document, trial.detail) {
                    let (schema, version) =
                        (Some(name.into()), tags.version.as_deref().map(Into::into));
                    trial.affected.push(Failing { key: key.into(), schema, version, issues });
                }
            }
            Standing::Drifted => impact.drifted += 1,
            Standing::EarlierMajor => impact.earlier_major += 1,
        }
        impact.offer(standing, || {
            let mut issues = draft.explain(document, &Messages::default());
            issues.truncate(ISSUES_PER_EXAMPLE);
            Rejected { key: key.to_owned(), standing, issues }
        });
        Some(())
    }

    fn standing(&self, name: &str, tags: &Tags<'_>, document: &Document<'_>) -> Standing {
        let accepts = |release: &Release| {
            self.catalog.validator(release).is_ok_and(|own| own.accepts(document))
        };
        let Some(current) = self.catalog.history().latest(name) else { return Standing::Drifted };
        if accepts(current) {
            return Standing::Affected;
        }
        match self.catalog.resolve(tags).ok().flatten().filter(|own| accepts(own)) {
            Some(own) if own.version.major < current.version.major => Standing::EarlierMajor,
            Some(_) => Standing::Affected,
            None => Standing::Drifted,
        }
    }
}

//! Which stored documents a draft would reject, and which of those count against it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::holders::Holders;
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

/// A field that the draft seems to rename or move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Renamed {
    pub path: String,
    pub to: String,
    /// The documents that hold it under the old name, other than those of an earlier major version.
    pub holders: u64,
}

/// What a scan found. Documents that have drifted, or are of an earlier major, stop no publish.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Impact {
    /// The documents of this schema, tagged with it or mapped to it by kind.
    pub scanned: u64,
    pub affected: u64,
    pub drifted: u64,
    pub earlier_major: u64,
    /// The documents that were passed over because they answer to no schema.
    #[serde(default)]
    pub untagged: u64,
    /// Those of `untagged` that the current version accepts and the draft rejects.
    #[serde(default)]
    pub untagged_affected: u64,
    #[serde(default)]
    pub renamed: Vec<Renamed>,
    /// Why the affected documents fail, by field and keyword, the commonest first.
    pub causes: Vec<Group>,
    /// A few of each standing, the affected first.
    pub examples: Vec<Rejected>,
}

impl Impact {
    /// Whether the scan may have passed over every document of the schema, for lack of tags.
    pub fn is_blind(&self) -> bool {
        self.scanned == 0 && self.untagged > 0
    }

    /// The renamed fields that some document holds.
    pub fn held(&self) -> impl Iterator<Item = &Renamed> {
        self.renamed.iter().filter(|field| field.holders > 0)
    }

    /// Adds the findings for later keys.
    pub fn merge(&mut self, later: Self) {
        self.scanned += later.scanned;
        self.affected += later.affected;
        self.drifted += later.drifted;
        self.earlier_major += later.earlier_major;
        self.untagged += later.untagged;
        self.untagged_affected += later.untagged_affected;
        self.renamed.iter_mut().zip(later.renamed).for_each(|(all, it)| all.holders += it.holders);
        groups::merge(&mut self.causes, later.causes);
        for example in later.examples {
            self.offer(example.standing, || example);
        }
    }

    /// Adds the findings for documents that may have been counted already. They matter only when
    /// they show that a draft thought harmless is not.
    pub fn recheck(&mut self, again: Self) {
        for (field, again) in self.renamed.iter_mut().zip(&again.renamed) {
            field.holders = field.holders.max(again.holders);
        }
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
    catalog: Arc<Catalog>,
    drafts: BTreeMap<String, Draft>,
}

struct Draft {
    validator: Arc<Validator>,
    outline: Outline,
    /// With no holders yet.
    renamed: Vec<Renamed>,
    holders: Option<Holders>,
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
    pub(super) fn new<'c>(
        catalog: Arc<Catalog>,
        candidates: impl Iterator<Item = &'c Candidate>,
    ) -> Self {
        let draft = |candidate: &Candidate| {
            let renamed = candidate.renames().filter_map(|change| {
                Some(Renamed { path: change.path.clone(), to: change.to.clone()?, holders: 0 })
            });
            let renamed: Vec<_> = renamed.collect();
            let current = catalog.history().latest(&candidate.name).filter(|_| !renamed.is_empty());
            // The renames were found in this graph.
            let graph = current.and_then(|current| current.graph().ok().cloned());
            let holders =
                graph.map(|graph| Holders::new(graph, candidate.renames().map(|it| &it.old)));
            let (validator, outline) =
                (candidate.validator.clone(), Outline::new(&candidate.graph));
            (candidate.name.clone(), Draft { validator, outline, renamed, holders })
        };
        Self { drafts: candidates.map(draft).collect(), catalog }
    }

    /// Takes documents with their keys.
    pub fn run<'a>(
        &self,
        documents: impl IntoIterator<Item = (&'a str, Document<'a>)>,
        detail: Detail,
    ) -> Probed {
        let each = self.drafts.iter().map(|(name, draft)| {
            let impact = Impact { renamed: draft.renamed.clone(), ..Impact::default() };
            (name.as_str(), (impact, Groups::default()))
        });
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
        let Some(name) = tags.schema_name(self.catalog.settings()) else {
            self.pass_over(document, trial);
            return None;
        };
        let (Draft { validator: draft, outline, holders, .. }, (impact, causes)) =
            (self.drafts.get(name)?, trial.impacts.get_mut(name)?);
        impact.scanned += 1;
        let held = holders.as_ref().map(|holders| holders.held_by(document)).unwrap_or_default();
        if !held.is_empty() && !self.is_of_earlier_major(name, &tags, document) {
            held.into_iter().for_each(|index| impact.renamed[index].holders += 1);
        }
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

    fn pass_over(&self, document: &Document<'_>, trial: &mut Trial<'_>) {
        for ((name, draft), (impact, _)) in self.drafts.iter().zip(trial.impacts.values_mut()) {
            let current = self.catalog.history().latest(name);
            let is_valid_today = current.is_some_and(|current| self.accepts(current, document));
            impact.untagged += 1;
            impact.untagged_affected +=
                u64::from(is_valid_today && !draft.validator.accepts(document));
        }
    }

    fn is_of_earlier_major(&self, name: &str, tags: &Tags<'_>, document: &Document<'_>) -> bool {
        let own = self.catalog.release_for(tags, document).ok().flatten();
        let current = self.catalog.history().latest(name);
        own.zip(current).is_some_and(|(own, current)| own.version.major < current.version.major)
    }

    fn accepts(&self, release: &Release, document: &Document<'_>) -> bool {
        self.catalog.validator(release).is_ok_and(|own| own.accepts(document))
    }

    fn standing(&self, name: &str, tags: &Tags<'_>, document: &Document<'_>) -> Standing {
        let accepts = |release: &Release| self.accepts(release, document);
        let Some(current) = self.catalog.history().latest(name) else { return Standing::Drifted };
        if accepts(current) {
            return Standing::Affected;
        }
        match self.catalog.release_for(tags, document).ok().flatten().filter(|own| accepts(own)) {
            Some(own) if own.version.major < current.version.major => Standing::EarlierMajor,
            Some(_) => Standing::Affected,
            None => Standing::Drifted,
        }
    }
}

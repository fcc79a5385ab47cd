//! Decides whether a draft may be published, and as which version.
//!
//! A [`Plan`] does all the comparing once. Its [`Review`] may ask for a scan; whoever has the
//! documents runs them through its [`Probe`] and asks again with the findings.

mod candidate;
mod impact;
mod reasons;
mod review;

use std::sync::Arc;

use serde_json::Value;

use candidate::{Candidate, Major, with_title};
pub use impact::{Impact, Impacts, Probe, Probed, Rejected, Standing};
pub use review::{Conflict, Decision, Review};

use crate::audit::Outline;
use crate::compat::Bump;
use crate::schema::graph::Graph;
use crate::schema::{Resources, Schema, SchemaError, refers_outward};
use crate::set::{self, Catalog, NameError, OPTIONS};
use crate::validate::Validator;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DraftError {
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("{name} refers to this schema and would become invalid: {error}")]
    Dependent { name: String, error: SchemaError },
}

/// A draft, compared with everything in the bucket's history that it touches.
pub struct Plan {
    catalog: Arc<Catalog>,
    draft: Candidate,
    dependents: Vec<Candidate>,
    unchanged: bool,
}

impl Plan {
    /// `major` asks for a new major version, which no policy refuses.
    pub fn new(
        catalog: Arc<Catalog>,
        name: &str,
        draft: Schema,
        major: bool,
    ) -> Result<Self, DraftError> {
        let history = catalog.history();
        if history.latest(name).is_none() {
            set::check_name(name)?;
        }
        if !draft.value().is_object() {
            let cause = "a published schema is a JSON object, as its title holds the version";
            return Err(SchemaError::at(&draft, "", cause.to_owned()).into());
        }
        // Compared as text, because the order of fields matters to the people who read them.
        let untitled = |schema: &Value| with_title(schema, None).to_string();
        let unchanged =
            history.set().get(name).is_some_and(|now| untitled(now) == untitled(draft.value()));

        let mut next = history.set().clone();
        next.insert(name, draft.value().clone());
        let (before, after) = (history.set().resources(), next.resources());
        let (own, others) = match major {
            true => (Major::Requested, Major::Allowed),
            false => (Major::Forbidden, Major::Forbidden),
        };
        let draft = Candidate::new(&catalog, name, draft.with_resources(after.clone()), own)?;
        crate::relations::check_targets(&draft.schema, &next)?;

        let mut dependents = Vec::new();
        for (other, value) in next.iter().filter(|(other, _)| *other != name && !unchanged) {
            let within = |set: &Resources| Schema::new(value.clone()).with_resources(set.clone());
            if !refers_to(&within(&before), name) && !refers_to(&within(&after), name) {
                continue;
            }
            match Candidate::new(&catalog, other, within(&after), others) {
                Ok(dependent) => dependents.push(dependent),
                // One that is invalid already is not this draft's doing.
                Err(_) if Validator::new(&within(&before), OPTIONS).is_err() => {}
                Err(error) => return Err(DraftError::Dependent { name: other.into(), error }),
            }
        }
        Ok(Self { catalog, draft, dependents, unchanged })
    }

    /// The decision, given what a full scan with [`Plan::probe`] found, if there was one.
    pub fn review(&self, impacts: Option<&Impacts>) -> Review {
        let review = |candidate: &Candidate| {
            let impact = impacts.and_then(|impacts| impacts.get(&candidate.name));
            candidate.review(self.catalog.history(), impact)
        };
        let mut own = review(&self.draft);
        if let Some(current) = own.current.filter(|_| self.unchanged) {
            own.report.bump = Bump::Patch;
            let (reasons, earlier) = Default::default();
            return Review {
                decision: Decision::Unchanged,
                version: current,
                reasons,
                earlier,
                ..own
            };
        }
        own.dependents = self.dependents.iter().map(review).collect();
        for dependent in &own.dependents {
            own.decision = own.decision.max(dependent.decision);
            own.reasons.extend_from_slice(&dependent.reasons);
        }
        own
    }

    pub fn probe(&self) -> Probe {
        let drafts = self
            .candidates()
            .map(|each| (each.name.clone(), (each.validator.clone(), Outline::new(&each.schema))));
        Probe { catalog: self.catalog.clone(), drafts: drafts.collect() }
    }

    /// The members to write into the set, titled with the versions that `review` gives them.
    pub fn members(&self, review: &Review) -> Vec<(String, Value)> {
        let titled = |(candidate, review): (&Candidate, &Review)| {
            let title = review.version.title(&candidate.name).into();
            (candidate.name.clone(), with_title(candidate.schema.value(), Some(title)))
        };
        self.candidates().zip(review.all()).map(titled).collect()
    }

    fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        std::iter::once(&self.draft).chain(&self.dependents)
    }
}

fn refers_to(schema: &Schema, name: &str) -> bool {
    schema.mentions(refers_outward)
        && Graph::new(schema, OPTIONS).is_ok_and(|graph| graph.documents().any(|own| own == name))
}

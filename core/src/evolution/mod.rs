//! Decides whether a draft may be published, and as which version.
//!
//! A [`Plan`] does all the comparing once. Its [`Review`] may ask for a scan; whoever has the
//! documents runs them through its [`Probe`] and asks again with the findings.

mod candidate;
mod holders;
mod impact;
#[cfg(feature = "expressions")]
pub mod project;
mod reasons;
mod review;
mod set;

use std::sync::Arc;

use serde_json::Value;

use candidate::{Candidate, Major, with_title};
pub use impact::{Impact, Impacts, Probe, Probed, Rejected, Renamed, Standing};
pub use review::{Conflict, Decision, Review};
pub use set::SetPlan;

use crate::compat::Bump;
use crate::schema::graph::Graph;
use crate::schema::{Resources, Schema, SchemaError, refers_outward};
use crate::set::{Catalog, NameError, OPTIONS, SchemaSet};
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
        let unchanged = is_unchanged(history.set(), name, &draft);
        let mut next = history.set().clone();
        next.insert(name, draft.value().clone());
        let (before, after) = (history.set().resources(), next.resources());
        let (own, others) = match major {
            true => (Major::Requested, Major::Allowed),
            false => (Major::Forbidden, Major::Forbidden),
        };
        let draft = Candidate::of_draft(&catalog, name, draft, &next, own)?;

        let mut dependents = Vec::new();
        for (other, value) in next.iter().filter(|(other, _)| *other != name && !unchanged) {
            let within = |set: &Resources| Schema::new(value.clone()).with_resources(set.clone());
            if !refers_to(&within(&before), &[name]) && !refers_to(&within(&after), &[name]) {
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
        let review = |candidate: &Candidate| candidate.review(self.catalog.history(), impacts);
        let mut own = review(&self.draft);
        if self.unchanged {
            return own.unchanged();
        }
        own.dependents = self.dependents.iter().map(review).collect();
        for dependent in &own.dependents {
            own.decision = own.decision.max(dependent.decision);
            own.reasons.extend_from_slice(&dependent.reasons);
        }
        // A refusal for a dependent's sake also leaves only a major version.
        if own.decision == Decision::Refused {
            own.version = self.draft.number(self.catalog.history(), Bump::Major);
        }
        own
    }

    pub fn probe(&self) -> Probe {
        Probe::new(self.catalog.clone(), self.candidates())
    }

    /// The members to write into the set, titled with the versions that `review` gives them.
    pub fn members(&self, review: &Review) -> Vec<(String, Value)> {
        self.candidates().zip(review.all()).map(|(candidate, it)| member(candidate, it)).collect()
    }

    fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        std::iter::once(&self.draft).chain(&self.dependents)
    }
}

fn member(candidate: &Candidate, review: &Review) -> (String, Value) {
    let title = review.version.title(&candidate.name).into();
    (candidate.name.clone(), with_title(candidate.schema.value(), Some(title)))
}

fn is_unchanged(set: &SchemaSet, name: &str, draft: &Schema) -> bool {
    set.get(name).is_some_and(|now| differ_in_title_at_most(now, draft.value()))
}

/// Compared as text, because the order of fields matters to the people who read them.
fn differ_in_title_at_most(one: &Value, other: &Value) -> bool {
    let untitled = |schema: &Value| with_title(schema, None).to_string();
    untitled(one) == untitled(other)
}

fn refers_to(schema: &Schema, names: &[&str]) -> bool {
    schema.mentions(refers_outward)
        && Graph::new(schema, OPTIONS)
            .is_ok_and(|graph| graph.documents().any(|own| names.contains(&own)))
}

//! Holds an audit to an earlier one, so that only what is new or has grown fails it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{AuditReport, Cause, Finding, MAX_GROUPS, Problem};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Regression {
    /// With only a `problem`, all the documents that have it.
    pub cause: Cause,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub before: u64,
    pub count: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BaselineError {
    #[error("the baseline is the report of an audit that did not finish")]
    Unfinished,
    #[error("the baseline had another bucket, kinds, schemas, sample or split")]
    OtherScope,
    #[error("there are over {MAX_GROUPS} causes of the problem `{}`, so a new one could go unseen", .0.name())]
    TooMany(Problem),
}

impl AuditReport {
    /// What fails this audit. Undeclared fields and untagged documents do only if `also` lists them.
    /// Without a baseline, that is every finding.
    pub fn regressions(
        &self,
        baseline: Option<&Self>,
        also: &[Problem],
    ) -> Result<Vec<Regression>, BaselineError> {
        let nothing = Self { complete: true, scope: self.scope.clone(), ..Self::default() };
        let baseline = baseline.unwrap_or(&nothing);
        if !baseline.complete {
            return Err(BaselineError::Unfinished);
        }
        if baseline.scope != self.scope {
            return Err(BaselineError::OtherScope);
        }
        let fails = |problem| problem < Problem::Undeclared || also.contains(&problem);
        let known: BTreeMap<_, _> =
            baseline.findings().into_iter().map(|it| (it.cause, it.count)).collect();
        let grown = |Finding { cause, count, message, .. }| {
            let before = known.get(&cause).copied().unwrap_or_default();
            (count > before && fails(cause.problem)).then_some(Regression {
                cause,
                message,
                before,
                count,
            })
        };
        let mut regressions: Vec<_> = self.findings().into_iter().filter_map(grown).collect();

        // A document may have several causes, so more can fail while no cause has grown.
        for (problem, before, count) in [
            (Problem::Invalid, baseline.invalid, self.invalid),
            (Problem::UnknownVersion, baseline.unknown, self.unknown),
            (Problem::Untagged, baseline.untagged, self.untagged),
        ] {
            let is_told = regressions.iter().any(|it| it.cause.problem == problem);
            if count > before && fails(problem) && !is_told {
                let cause = Cause::any(problem);
                regressions.push(Regression { cause, message: None, before, count });
            }
        }
        let mut lists =
            self.lists().into_iter().filter(|_| self.truncated && regressions.is_empty());
        match lists.find(|(problem, groups)| fails(*problem) && groups.len() >= MAX_GROUPS) {
            Some((problem, _)) => Err(BaselineError::TooMany(problem)),
            None => Ok(regressions),
        }
    }
}

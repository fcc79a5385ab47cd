//! The last stage of an audit, which reports the references that its scan found broken.

use docschema_core::audit::{Failing, Scope};
use docschema_core::relations::{Broken, ReferenceReport};
use futures_util::TryStreamExt;

use super::check::{Notes, Observer, ReferenceCheck};
use crate::scan::Results;
use crate::{Progress, Result};

pub(crate) struct ReferenceAudit {
    /// Taken when the scan has ended. Never present in a bucket without references.
    check: Option<ReferenceCheck>,
    /// The notes of a resumed audit's first part are gone, so it reads its scope again for them.
    resumed: bool,
    faults: Option<Results<Vec<Broken>>>,
    progress: Progress,
}

impl ReferenceAudit {
    pub fn new(check: Option<ReferenceCheck>, resumed: bool, progress: &Progress) -> Self {
        Self { check, resumed, faults: None, progress: progress.clone() }
    }

    pub fn is_pending(&self) -> bool {
        self.check.is_some()
    }

    /// To be shown each document of the scan.
    pub fn observer(&self) -> Option<Observer> {
        self.check.as_ref().filter(|_| !self.resumed).map(|check| check.observer.clone())
    }

    pub fn add(&mut self, notes: &Notes) -> Result<()> {
        self.check.iter_mut().try_for_each(|check| check.add(notes))
    }

    /// Adds some faults to the report, and gives them. `None` at the end.
    pub async fn advance(
        &mut self,
        scope: &Scope,
        report: &mut ReferenceReport,
    ) -> Result<Option<Vec<Failing>>> {
        if let Some(mut check) = self.check.take() {
            if self.resumed {
                check.add_bucket(scope.only.clone(), scope.split, &self.progress).await?;
            }
            *report = ReferenceReport { references: check.references, ..Default::default() };
            self.faults = Some(check.faults(&self.progress));
        }
        let Some(faults) = &mut self.faults else { return Ok(None) };
        let Some(part) = faults.try_next().await? else { return Ok(None) };
        let failing = part.iter().flat_map(Broken::failing).collect();
        part.into_iter().for_each(|broken| report.add(broken));
        Ok(Some(failing))
    }
}

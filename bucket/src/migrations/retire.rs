//! Ends a rollout.

use docschema_api::{MigrateRequest, RetireRequest, Retirement};
use docschema_core::migrate::Subject;
use docschema_store::Expect;

use super::stages::Stages;
use crate::{Bucket, Error, Progress, Result};

const EXAMPLES: usize = 5;

impl Bucket {
    /// Retires a major version and those before it, unless `migrate` has anything left to do for
    /// their documents.
    pub async fn retire(&self, request: &RetireRequest, progress: &Progress) -> Result<Retirement> {
        let RetireRequest { name, major, from, dry_run } = request;
        let (snapshot, subject) = (self.full_snapshot().await?, Subject::Schema(name.clone()));
        let current = snapshot.catalog.release(name, None).map_err(Error::NoSchema)?.version;
        let versions = snapshot.versions(&subject);
        if versions.iter().all(|version| version.major != *major) {
            return Err(Error::Missing(format!("{subject} has no major version {major}")));
        }
        let next = versions.into_iter().find(|it| it.major > *major && *it <= current);
        let next = next.ok_or_else(|| {
            Error::InvalidOption(format!(
                "{name} is at {current}; only an earlier major can be retired"
            ))
        })?;
        let chain = snapshot.chain(subject.clone(), &self.migrations().await?.migrations)?;
        let to = Some(Stages::new(&snapshot.catalog, &chain, false)?.end_of(next).to_string());
        let trial =
            MigrateRequest { name: name.clone(), to, from: from.clone(), ..Default::default() };
        let count = || async {
            let found = self.migrate_in(snapshot.clone(), &trial, progress).await?;
            let failing = found.documents.failures.into_iter().map(|it| it.key);
            let examples = found.examples.into_iter().map(|it| it.key).chain(failing);
            let undecided = found.documents.undecided;
            Result::Ok(Retirement {
                name: name.clone(),
                major: *major,
                retired: false,
                left: found.documents.changed + found.documents.failed - undecided,
                undecided,
                examples: examples.take(EXAMPLES).collect(),
            })
        };
        let found = count().await?;
        if *dry_run || found.refusal().is_some() {
            return Ok(found);
        }

        let (before, mut after) =
            (snapshot.catalog.settings(), snapshot.catalog.settings().clone());
        let highest = after.retired.entry(name.clone()).or_default();
        *highest = (*highest).max(*major);
        let expect = Expect::unchanged(snapshot.settings_revision());
        let revision = self.write_settings(&after, expect).await?;
        // An old program may have written behind the first scan.
        let found = count().await;
        if !found.as_ref().is_ok_and(|found| found.refusal().is_none()) {
            self.write_settings(before, Expect::Revision(revision)).await?;
            return found;
        }

        let mut runs = self.runs(&subject, true).await?.list;
        let comes_from_retired =
            |to| chain.last_before(to).is_none_or(|[from, _]| from.major <= *major);
        runs.retain(|run| run.version(&subject).is_some_and(comes_from_retired));
        self.delete_runs(&runs, progress).await?;
        Ok(Retirement { retired: true, ..found? })
    }
}

//! Reviews a draft against a bucket's history and documents, and publishes it.

use docschema_api::Published;
use docschema_core::compat::{SetError, SetReport};
use docschema_core::evolution::{Decision, DraftError, Plan, Review, SetPlan};
use docschema_core::schema::Schema;
use docschema_core::version::Version;

use crate::parallel::blocking;
use crate::retry::retry;
use crate::{Bucket, Error, Progress, Result, Snapshot};

#[derive(Debug, Clone)]
pub struct Draft {
    pub name: String,
    pub schema: Schema,
    /// Start a new major version, which no policy refuses.
    pub major: bool,
}

#[derive(Debug, Clone)]
pub struct Publish {
    pub draft: Draft,
    /// The current version as the author last saw it; `None` for a new schema.
    pub base: Option<Version>,
    pub message: Option<String>,
}

impl Bucket {
    /// What publishing would do, as far as the schemas alone tell.
    pub async fn review(&self, draft: &Draft) -> Result<Review> {
        Ok(plan(&*self.snapshot().await?, draft).await?.review(None))
    }

    /// What publishing would do, with a scan just where a publish makes one.
    pub async fn decide(&self, draft: &Draft, progress: &Progress) -> Result<Review> {
        self.decision(&plan(&*self.snapshot().await?, draft).await?, progress).await
    }

    /// What publishing all of `drafts` would do, with one scan if any of them needs it.
    pub async fn decide_set(
        &self,
        drafts: Vec<(String, Schema)>,
        progress: &Progress,
    ) -> Result<std::result::Result<SetReport<Review>, SetError<DraftError>>> {
        let catalog = self.snapshot().await?.catalog.clone();
        let plan = match blocking(move || Ok(SetPlan::new(catalog, drafts.into_iter().collect())))
            .await?
        {
            Ok(plan) => plan,
            Err(invalid) => return Ok(Err(invalid)),
        };
        let review = plan.review(None);
        if !review.schemas.values().any(Review::wants_scan) {
            return Ok(Ok(review));
        }
        Ok(Ok(plan.review(Some(&self.impacts(plan.probe(), progress).await?))))
    }

    async fn decision(&self, plan: &Plan, progress: &Progress) -> Result<Review> {
        let review = plan.review(None);
        if !review.wants_scan() {
            return Ok(review);
        }
        Ok(plan.review(Some(&self.impacts(plan.probe(), progress).await?)))
    }

    pub async fn publish(&self, request: &Publish, progress: &Progress) -> Result<Published> {
        let Publish { draft, base, message } = request;
        retry(|| async {
            let snapshot = self.snapshot().await?;
            let current = snapshot.catalog.history().current(&draft.name).map(|now| now.version);
            if current != *base {
                return Err(Error::StaleBase { name: draft.name.clone(), base: *base, current });
            }
            let plan = plan(&snapshot, draft).await?;
            let report = self.decision(&plan, progress).await?;
            if report.decision == Decision::Passes {
                self.require_unused(&snapshot, &report).await?;
            }
            progress.check_cancelled()?;
            let warning = match report.decision {
                Decision::NeedsScan | Decision::Refused => {
                    return Err(Error::Refused(Box::new(report)));
                }
                Decision::Unchanged => None,
                Decision::Passes if !self.commit(&snapshot, plan.members(&report)).await? => {
                    return Ok(None);
                }
                Decision::Passes => {
                    let versions = report.all().map(|each| (each.name.clone(), each.version));
                    self.follow_commit(&snapshot, versions.collect(), message.as_deref(), false)
                        .await
                }
            };
            Ok(Some(Published { version: report.version, report, warning }))
        })
        .await
    }

    /// What follows a commit cannot undo it, so a failure is only a warning.
    pub(crate) async fn follow_commit(
        &self,
        before: &Snapshot,
        versions: Vec<(String, Version)>,
        message: Option<&str>,
        is_applied: bool,
    ) -> Option<String> {
        let noted = self.note_source(versions, message, is_applied).await;
        let lost = noted.err().map(|it| format!("the time and message were lost: {it}"));
        // Without digests the bucket only opens more slowly.
        self.digest(&before.archive).await.ok();
        let outdated = self.keep_validator_in_step().await.err();
        outdated.map(|error| error.to_string()).or(lost)
    }

    /// An earlier version as a draft. Like any draft, it takes the schemas it refers to as they
    /// are now.
    pub async fn draft_from(&self, name: &str, version: Version, major: bool) -> Result<Draft> {
        let catalog = &self.snapshot().await?.catalog;
        let release = catalog.release(name, Some(&version.to_string())).map_err(Error::NoSchema)?;
        Ok(Draft { name: name.to_owned(), schema: Schema::new(release.value.clone()), major })
    }
}

pub(crate) async fn plan(snapshot: &Snapshot, draft: &Draft) -> Result<Plan> {
    let (catalog, Draft { name, schema, major }) = (snapshot.catalog.clone(), draft.clone());
    blocking(move || Ok(Plan::new(catalog, &name, schema, major)?)).await
}

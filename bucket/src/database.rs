//! Does one thing to every bucket of a store.

use std::sync::Arc;

use docschema_api::{
    AdoptRequest, Adoption, AuditRequest, ByBucket, DatabaseAudit, DatabaseAuditRequest,
    DatabaseRelations, Enforcement, InferRequest,
};
use docschema_core::audit::{Detail, Failing};
use docschema_core::infer::Inferred;
use docschema_store::Store;

use crate::neighbours::Neighbours;
use crate::{Bucket, Enforce, Error, Progress, Result};

/// The buckets of a store, in the order of their names.
pub struct Database {
    buckets: Vec<Bucket>,
}

/// A failure in one bucket is recorded, unless it concerns the whole run.
fn record<T>(all: &mut ByBucket<T>, bucket: &Bucket, outcome: Result<T>) -> Result<()> {
    match outcome {
        Ok(found) => drop(all.buckets.insert(bucket.name.clone(), found)),
        Err(error @ (Error::Cancelled | Error::Busy)) => return Err(error),
        Err(error) => drop(all.errors.insert(bucket.name.clone(), error.to_string())),
    }
    Ok(())
}

impl Database {
    /// `adapt` may leave a bucket out, or say for whom it acts.
    pub async fn open(
        store: Arc<dyn Store>,
        adapt: impl FnMut(Bucket) -> Option<Bucket>,
    ) -> Result<Self> {
        let (names, neighbours) = (store.buckets().await?, Neighbours::of_one_database());
        let buckets = names.iter().map(|name| neighbours.bucket(store.clone(), name));
        Ok(Self { buckets: buckets.filter_map(adapt).collect() })
    }

    pub fn buckets(&self) -> &[Bucket] {
        &self.buckets
    }

    /// Under [`Detail::Documents`], `list` is given each bucket's failing documents as they come.
    pub async fn audit(
        &self,
        DatabaseAuditRequest { sample, seed }: DatabaseAuditRequest,
        detail: Detail,
        progress: &Progress,
        mut list: impl FnMut(&str, &[Failing]) -> Result<()>,
    ) -> Result<DatabaseAudit> {
        let mut all = ByBucket::default();
        for bucket in &self.buckets {
            let request = AuditRequest { sample, seed, ..AuditRequest::default() };
            let audit = async {
                let mut audit = bucket.audit_under(None, detail, request, progress).await?;
                while let Some(failing) = audit.advance().await? {
                    list(&bucket.name, &failing)?;
                }
                Ok(audit.report)
            };
            record(&mut all, bucket, audit.await)?;
        }
        Ok(all.into())
    }

    /// Unless the request names the kind field, each bucket's is guessed as for an adoption.
    pub async fn infer(
        &self,
        request: InferRequest,
        progress: &Progress,
    ) -> Result<ByBucket<Inferred>> {
        let mut all = ByBucket::default();
        for bucket in &self.buckets {
            let mut request = request.clone();
            let inferred = async {
                if request.kind_field.is_none() {
                    request.kind_field = bucket.guess_kind_field(progress).await?;
                }
                bucket.infer(request, progress).await
            };
            record(&mut all, bucket, inferred.await)?;
        }
        Ok(all)
    }

    pub async fn adopt(
        &self,
        request: AdoptRequest,
        progress: &Progress,
    ) -> Result<ByBucket<Adoption>> {
        let plans = self.plan_adoption(&request, progress).await?;
        if request.dry_run { Ok(plans) } else { self.carry_out(plans, progress).await }
    }

    pub async fn plan_adoption(
        &self,
        request: &AdoptRequest,
        progress: &Progress,
    ) -> Result<ByBucket<Adoption>> {
        if request.name.is_some() {
            return Err(Error::InvalidOption(
                "a schema's name can be given for one bucket only".into(),
            ));
        }
        let mut all = ByBucket::default();
        for bucket in &self.buckets {
            record(&mut all, bucket, bucket.plan_adoption(request.clone(), progress).await)?;
        }
        Ok(all)
    }

    /// Does just what the plans say.
    pub async fn carry_out(
        &self,
        mut all: ByBucket<Adoption>,
        progress: &Progress,
    ) -> Result<ByBucket<Adoption>> {
        for bucket in &self.buckets {
            if let Some(plan) = all.buckets.remove(&bucket.name) {
                record(&mut all, bucket, bucket.carry_out(plan, progress).await)?;
            }
        }
        Ok(all)
    }

    pub async fn relations(&self) -> Result<DatabaseRelations> {
        let mut all = ByBucket::default();
        for bucket in &self.buckets {
            record(&mut all, bucket, bucket.references().await)?;
        }
        let references = all.buckets.into_values().flatten().collect();
        Ok(DatabaseRelations { references, errors: all.errors })
    }

    /// A bucket without schemas has nothing to enforce, and is left out unless this removes.
    pub async fn enforce(&self, action: Enforce) -> Result<ByBucket<Enforcement>> {
        let mut all = ByBucket::default();
        for bucket in &self.buckets {
            bucket.enforcer()?;
            let snapshot = bucket.snapshot().await;
            let is_bare = snapshot.is_ok_and(|it| it.catalog.history().names().next().is_none());
            if !is_bare || action == Enforce::Remove {
                record(&mut all, bucket, bucket.enforce(action).await)?;
            }
        }
        if all.buckets.is_empty() && all.errors.is_empty() {
            let cause =
                "no bucket has schemas; publish one, or run `docschema adopt --all-buckets`";
            return Err(Error::Missing(cause.to_owned()));
        }
        Ok(all)
    }
}

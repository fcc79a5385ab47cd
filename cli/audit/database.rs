//! `docschema audit --all-buckets`

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use docschema_api::{DatabaseAudit, DatabaseAuditRequest};
use docschema_bucket::{Bucket, failures};
use docschema_core::audit::{AuditReport, Detail, Failing};
use docschema_store::IfMissing;

use super::text;
use crate::output::{self, count};
use crate::progress::with_progress;
use crate::target::Target;
use crate::{database, files};

/// Each issue is printed if `lists`, and written to the file `failures`.
pub async fn audit(
    target: &Target,
    request: DatabaseAuditRequest,
    lists: bool,
    failures: Option<&Path>,
) -> Result<DatabaseAudit> {
    let database = database::open(target).await?;
    let create = |path: &Path| File::create(path).with_context(|| files::label(path));
    let mut file = failures.map(create).transpose()?;
    let detail = if lists || file.is_some() { Detail::Documents } else { Detail::Counts };
    let mut write = |rows: &[u8]| {
        file.iter_mut().try_for_each(|file| file.write_all(rows))?;
        if lists { output::write(rows).map(drop) } else { Ok(()) }
    };
    write(&[failures::BUCKET_HEADER, failures::HEADER].concat())?;
    let list =
        |bucket: &str, failing: &[Failing]| Ok(write(&failures::rows_in(Some(bucket), failing)?)?);
    Ok(with_progress(async |progress| database.audit(request, detail, progress, list).await)
        .await?)
}

/// Buckets without schemas are passed over.
pub async fn record(target: &Target, audit: &DatabaseAudit) -> Result<()> {
    let store = target.store(IfMissing::Fail).await?;
    for (name, report) in &audit.buckets {
        let bucket = Bucket::open(store.clone(), name, IfMissing::Fail).await?;
        if bucket.has_schemas().await? {
            bucket.record_audit(report).await.with_context(|| name.clone())?;
        }
    }
    Ok(())
}

pub fn lines(audit: &DatabaseAudit) -> Vec<String> {
    let DatabaseAudit { scanned, valid, invalid, untagged, unknown, buckets, .. } = audit;
    let section = |report: &AuditReport| {
        [text::lines(report), Vec::from_iter(report.unchecked.clone())].concat()
    };
    let is_sample = buckets.values().any(|report| report.scope.sample.is_some());
    let verb = if is_sample { "Sampled" } else { "Scanned" };
    let broken = count(audit.dangling + audit.wrong_kind + audit.duplicates, "broken reference");
    let (documents, read) = (count(*scanned, "document"), count(buckets.len() as u64, "bucket"));
    let total = format!(
        "{verb} {documents} in {read}: {valid} valid, {invalid} invalid, {untagged} untagged, {unknown} of an unknown version, {broken}"
    );
    [database::sections(buckets, section), vec![total]].concat()
}

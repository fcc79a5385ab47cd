//! What the commands that take `--all-buckets` share.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use docschema_bucket::Database;
use docschema_store::IfMissing;

use crate::output::count;
use crate::target::{self, Target};

pub async fn open(target: &Target) -> Result<Database> {
    let store = target.store(IfMissing::Fail).await?;
    Ok(Database::open(store, |bucket| Some(bucket.acting_as(target::author()))).await?)
}

/// Each bucket's name, with its lines indented below it.
pub fn sections<T>(
    buckets: &BTreeMap<String, T>,
    lines: impl Fn(&T) -> Vec<String>,
) -> Vec<String> {
    let indent = |line: String| if line.is_empty() { line } else { format!("  {line}") };
    let section = |(name, found): (&String, &T)| {
        let body = lines(found).into_iter().map(indent);
        [format!("{name}:")].into_iter().chain(body).chain([String::new()])
    };
    buckets.iter().flat_map(section).collect()
}

/// Fails if any bucket did. What the others gave is printed before this.
pub fn require_all(errors: &BTreeMap<String, String>) -> Result<()> {
    let causes: Vec<_> = errors.iter().map(|(name, cause)| format!("{name}: {cause}")).collect();
    if !causes.is_empty() {
        bail!("{} failed; {}", count(causes.len() as u64, "bucket"), causes.join("; "));
    }
    Ok(())
}

//! `docschema uninstall`

use std::collections::BTreeMap;

use anyhow::Result;
use docschema_bucket::{Additions, Database};
use docschema_store::IfMissing;
use serde_json::json;

use crate::output::{Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// Every bucket of the store
    #[arg(long)]
    all_buckets: bool,
    /// Remove it all; without this, nothing changes
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(
    Arguments { all_buckets, apply, target }: Arguments,
    output: Output,
) -> Result<Status> {
    let store = target.store(IfMissing::Fail).await?;
    let buckets = match all_buckets {
        true => Database::open(store.clone(), Some).await?.buckets().to_vec(),
        false => vec![target.open(IfMissing::Fail).await?],
    };
    // One bucket that cannot be left stops the run before any is changed.
    let mut found = BTreeMap::new();
    for bucket in &buckets {
        let additions = with_progress(async |progress| bucket.additions(progress).await).await?;
        found.insert(bucket.name(), additions);
    }
    if apply {
        for bucket in &buckets {
            bucket.uninstall(&found[bucket.name()]).await?;
        }
        if let Some(homes) = store.homes().filter(|_| all_buckets) {
            homes.drop_shared().await?;
        }
    }
    output.print(&json!({"dry_run": !apply, "buckets": found}), || {
        let line = |(name, Additions { documents, validator }): (&&str, &Additions)| {
            let validator = if *validator { " and the validator" } else { "" };
            format!("{name}: {} of docschema's own{validator}", count(*documents, "document"))
        };
        let ending = match apply {
            true => "Removed these, and any join indexes and undo copies",
            false => "--apply removes these for good, with any join indexes and undo copies",
        };
        found.iter().map(line).chain([ending.to_owned()]).collect()
    })?;
    Ok(Status::Fine)
}

//! `docschema impact`

use std::path::PathBuf;

use anyhow::{Result, bail};
use docschema_bucket::{Bucket, Draft, Progress, failures};
use docschema_core::evolution::{Impact, Renamed, Review};
use docschema_core::set::Catalog;
use docschema_store::IfMissing;
use futures_util::TryStreamExt;
use serde_json::json;

use crate::audit::group_lines;
use crate::files;
use crate::output::{self, Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// The schema's name
    name: String,
    /// The draft; - for standard input
    file: PathBuf,
    #[command(flatten)]
    sources: files::Sources,
    /// Print every affected document as CSV, a row for each issue
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(
    Arguments { name, file, sources, csv, target }: Arguments,
    output: Output,
) -> Result<Status> {
    let draft = Draft { name, schema: sources.draft(&file)?, major: false };
    let bucket = target.open_for(Some(&draft.name), IfMissing::Fail).await?;
    require_schema(&bucket.snapshot().await?.catalog, &draft.name)?;
    let judge = async |progress: &Progress| {
        if csv && list(&bucket, &draft, progress).await? {
            return Ok(Status::Rejected);
        }
        let review = bucket.review_impact(&draft, progress).await?;
        let status = status(&review);
        match csv {
            false => summarize(&review, output)?,
            // An empty list is not the whole answer.
            true if matches!(status, Status::Fine) => {}
            true => lines(&review).iter().for_each(|line| eprintln!("{}", output::printable(line))),
        }
        Ok(status)
    };
    with_progress(judge).await
}

/// A misspelt name would otherwise pass as a first version, which affects nothing.
pub fn require_schema(catalog: &Catalog, name: &str) -> Result<()> {
    let Err(unknown) = catalog.latest(name) else { return Ok(()) };
    let mut names: Vec<_> = catalog.history().set().names().collect();
    names.sort_by_cached_key(|known| {
        strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase())
    });
    match names.first() {
        Some(nearest) => bail!("{unknown}; the nearest name is {nearest:?}"),
        None => bail!("{unknown}, nor any other: check --store and --bucket"),
    }
}

fn status(review: &Review) -> Status {
    let impacts = || review.all().filter_map(|each| each.impact.as_ref());
    if impacts().any(|impact| impact.affected > 0 || impact.held().next().is_some()) {
        Status::Rejected
    } else if impacts().all(Impact::is_blind) {
        Status::Undecided
    } else {
        Status::Fine
    }
}

fn summarize(review: &Review, output: Output) -> Result<()> {
    let impacts = |review: &Review| Some((review.name.clone(), json!(review.impact.as_ref()?)));
    let mut value = json!(review.impact);
    value["dependents"] = review.dependents.iter().filter_map(impacts).collect();
    output.print(&value, || lines(review))
}

async fn list(bucket: &Bucket, draft: &Draft, progress: &Progress) -> Result<bool> {
    let (mut batches, mut affects) = (bucket.affected(draft, progress).await?, false);
    output::write(failures::HEADER)?;
    while let Some(documents) = batches.try_next().await? {
        affects |= !documents.is_empty();
        output::write(&failures::rows(&documents)?)?;
    }
    Ok(affects)
}

/// The impact on the schema and on those that refer to it.
pub fn lines(review: &Review) -> Vec<String> {
    let mut lines = Vec::new();
    for Review { name, impact, .. } in review.all() {
        let Some(impact) = impact else { continue };
        let Impact { scanned, affected, drifted, earlier_major, causes, .. } = impact;
        if impact.is_blind() {
            let untagged = count(impact.untagged, "untagged document");
            lines.push(format!(
                "No stored document answers to {name}. Of {untagged} (see `docschema adopt`)"
            ));
            lines.push(format!(
                "  {} would match the current version and not the draft",
                impact.untagged_affected
            ));
            continue;
        }
        lines.push(format!("Of {}", count(*scanned, &format!("stored {name} document"))));
        lines.push(format!("  {affected} valid today would no longer match"));
        lines.extend(group_lines(causes));
        lines.extend(impact.held().map(|Renamed { path, to, holders }| {
            format!("  {holders} would keep {path}, which seems to have become {to}")
        }));
        let others = [
            (drifted, "had drifted from their own version already"),
            (earlier_major, "belong to an earlier major version and do not match"),
        ];
        let present = others.iter().filter(|(number, _)| **number > 0);
        lines.extend(present.map(|(number, state)| format!("  {number} {state}")));
    }
    lines
}

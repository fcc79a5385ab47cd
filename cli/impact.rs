//! `docschema impact`

use std::path::PathBuf;

use anyhow::Result;
use docschema_bucket::{Bucket, Draft, Progress, failures};
use docschema_core::evolution::{Impact, Review};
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
    /// Print every affected document as CSV, a row for each issue
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(
    Arguments { name, file, csv, target }: Arguments,
    output: Output,
) -> Result<Status> {
    let draft = Draft { name, schema: files::schema(&file)?, major: false };
    let bucket = target.open(IfMissing::Fail).await?;
    let affects = with_progress(async |progress| match csv {
        true => list(&bucket, &draft, progress).await,
        false => summarize(&bucket.review_impact(&draft, progress).await?, output),
    });
    Ok(if affects.await? { Status::Rejected } else { Status::Fine })
}

fn summarize(review: &Review, output: Output) -> Result<bool> {
    let impacts = |review: &Review| Some((review.name.clone(), json!(review.impact.as_ref()?)));
    let mut value = json!(review.impact);
    value["dependents"] = review.dependents.iter().filter_map(impacts).collect();
    output.print(&value, || lines(review))?;
    Ok(review.all().filter_map(|each| each.impact.as_ref()).any(|impact| impact.affected > 0))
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
        let Some(Impact { scanned, affected, drifted, earlier_major, causes, .. }) = impact else {
            continue;
        };
        lines.push(format!("Of {}", count(*scanned, &format!("stored {name} document"))));
        lines.push(format!("  {affected} valid today would no longer match"));
        lines.extend(group_lines(causes));
        let others = [
            (drifted, "had drifted from their own version already"),
            (earlier_major, "belong to an earlier major version and do not match"),
        ];
        let present = others.iter().filter(|(number, _)| **number > 0);
        lines.extend(present.map(|(number, state)| format!("  {number} {state}")));
    }
    lines
}

//! `docschema retire`

use anyhow::Result;
use docschema_api::RetireRequest;
use docschema_bucket::Progress;
use docschema_core::version::Version;
use docschema_store::IfMissing;

use crate::output::{Output, Status};
use crate::progress::with_progress;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// The schema and its major version, which takes the earlier ones with it
    #[arg(value_name = "NAME@MAJOR", value_parser = major)]
    major: (String, u64),
    /// The version of the documents whose version cannot be told
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    /// Count the documents that are left, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    target: Target,
}

fn major(text: &str) -> Result<(String, u64), &'static str> {
    let parts = text.rsplit_once('@').and_then(|(name, version)| {
        Some((name.to_owned(), version.parse::<Version>().ok()?.major))
    });
    parts.ok_or("give a schema and a major version, such as person@1")
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { major: (name, major), from, dry_run, target } = arguments;
    let bucket = target.open_for(Some(&name), IfMissing::Fail).await?;
    let request = RetireRequest { name, major, from, dry_run };
    let work = async |progress: &Progress| bucket.retire(&request, progress).await;
    let found = with_progress(work).await?;
    output.print(&found, || {
        let verb = if found.retired { "Retired" } else { "Would retire" };
        vec![found.refusal().unwrap_or_else(|| format!("{verb} {}@{major}", found.name))]
    })?;
    Ok(match (found.left, found.undecided) {
        (0, 0) => Status::Fine,
        (0, _) => Status::Undecided,
        _ => Status::Rejected,
    })
}

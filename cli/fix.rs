//! `docschema fix`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use docschema_api::{FixAction, FixRequest};
use docschema_bucket::Progress;
use docschema_core::migrate::Step;
use docschema_store::IfMissing;
use serde_json::{Value, json};

use crate::compact::{failures, status};
use crate::files;
use crate::migrate::step_lines;
use crate::output::{Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// A schema
    name: String,
    /// A file with a list of steps, as in a migration [default: propose them]
    #[arg(conflicts_with_all = ["undo", "forget"])]
    steps: Option<PathBuf>,
    /// Restore the documents that the latest fix changed
    #[arg(long)]
    undo: bool,
    /// Delete the originals that the latest fix kept
    #[arg(long, conflicts_with = "undo")]
    forget: bool,
    /// Write the changes
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    target: Target,
}

/// The list may also be where a migration has it, or where a dry run's JSON does.
fn read_steps(path: &Path) -> Result<Vec<Step>> {
    let file: Value = files::json(path)?;
    let list = file.get("proposed").or(file.get("steps")).unwrap_or(&file);
    let steps = serde_json::from_value(list.clone());
    steps.with_context(|| format!("{} is not a list of steps", path.display()))
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { name, steps, undo, forget, apply, target } = arguments;
    let (action, verbs) = match (undo, forget) {
        (true, _) => (FixAction::Undo, ["Would restore", "Restored"]),
        (_, true) => {
            (FixAction::Forget, ["Would delete the originals of", "Deleted the originals of"])
        }
        _ => (FixAction::Fix, ["Would fix", "Fixed"]),
    };
    let steps = steps.as_deref().map(read_steps).transpose()?;
    let (bucket, request) = (
        target.open_for(Some(&name), IfMissing::Fail).await?,
        FixRequest { name, steps, only: None, action, apply },
    );
    let done =
        with_progress(async |progress: &Progress| bucket.fix(&request, progress).await).await?;
    output.print(&done, || {
        let heading = (!done.proposed.is_empty()).then(|| "Proposed steps".to_owned());
        let proposed = done.proposed.iter().map(|step| format!("  {}", json!(step)));
        let mut lines = Vec::from_iter(heading.into_iter().chain(proposed));
        let (verb, changed) =
            (verbs[usize::from(apply)], count(done.documents.changed, "document"));
        let (name, unchanged) = (&done.name, done.documents.unchanged);
        lines.push(format!("{verb} {changed} of {name}; {unchanged} needed nothing."));
        lines.extend(step_lines(&done.steps, &done.examples, done.dry_run));
        lines.extend(failures(&done.documents));
        lines.extend((!apply).then(|| "Nothing was written: add --apply.".to_owned()));
        lines
    })?;
    Ok(status(&done.documents))
}

//! `docschema migrate`

use anyhow::Result;
use docschema_api::MigrateRequest;
use docschema_bucket::Progress;
use docschema_core::migrate::StepUse;
use docschema_store::IfMissing;

use crate::compact::{failures, status};
use crate::output::{Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;

/// A schema or a layout.
#[derive(clap::Args)]
pub struct Named {
    /// A schema, or else a layout without its version
    pub name: String,
    /// The name is a layout's, although a schema has it too
    #[arg(long)]
    pub layout: bool,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    named: Named,
    /// The version to reach [default: the newest]
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
    /// The version of the documents that name none [default: they are left alone]
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    /// Restore the documents that the migration changed
    #[arg(long)]
    undo: bool,
    /// Delete the originals that the migration kept
    #[arg(long, conflicts_with = "undo")]
    forget: bool,
    /// Write the changes
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { named: Named { name, layout }, to, from, undo, forget, apply, target } =
        arguments;
    let bucket = target.open(IfMissing::Fail).await?;
    let request = MigrateRequest { name, layout, to, from, apply };
    let work = async |progress: &Progress| match (undo, forget) {
        (true, _) => bucket.undo_migration(&request, progress).await,
        (_, true) => bucket.forget_originals(&request, progress).await,
        _ => bucket.migrate(&request, progress).await,
    };
    let done = with_progress(work).await?;
    output.print(&done, || {
        let (verbs, link) = match (undo, forget) {
            (true, _) => (["Would restore", "Restored"], "from before"),
            (_, true) => {
                (["Would delete the originals of", "Deleted the originals of"], "from before")
            }
            _ => (["Would migrate", "Migrated"], "to"),
        };
        let (verb, changed) =
            (verbs[usize::from(apply)], count(done.documents.changed, "document"));
        let (name, to, unchanged) = (&done.name, &done.to, done.documents.unchanged);
        let mut lines =
            vec![format!("{verb} {changed} {link} {name} {to}; {unchanged} needed nothing.")];
        for StepUse { step, values } in &done.steps {
            lines.push(match values {
                0 => format!("  {step}: matches nothing; check its path and condition"),
                _ => format!("  {step}: {}", count(*values, "value")),
            });
        }
        for example in done.examples.iter().filter(|_| !apply) {
            lines.push(format!("  {}: {}", example.key, example.before));
            lines.extend(example.after.iter().map(|after| format!("    -> {after}")));
        }
        lines.extend(failures(&done.documents));
        lines.extend((!apply).then(|| "Nothing was written: add --apply.".to_owned()));
        lines
    })?;
    Ok(status(&done.documents))
}

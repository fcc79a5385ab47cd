//! `docschema migrate`

use anyhow::Result;
use docschema_api::{MigrateRequest, Migrated, Previewed};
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
    /// The version of the documents whose version cannot be told [default: stop and ask]
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    /// Also rewrite documents whose version tag is all that would change
    #[arg(long, conflicts_with_all = ["undo", "forget"])]
    retag: bool,
    /// Take the documents back to before the migration, those written since included
    #[arg(long)]
    undo: bool,
    /// Take back only the documents that the latest run changed
    #[arg(long, requires = "undo")]
    last_run: bool,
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
    let Arguments { named, to, from, retag, undo, last_run, forget, apply, target } = arguments;
    let Named { name, layout } = named;
    let bucket = target.open_for(Some(&name), IfMissing::Fail).await?;
    let request = MigrateRequest { name, layout, to, from, retag, last_run, apply };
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
            (verbs[usize::from(!done.dry_run)], count(done.documents.changed, "document"));
        let (name, to, unchanged) = (&done.name, &done.to, done.documents.unchanged);
        let mut lines =
            vec![format!("{verb} {changed} {link} {name} {to}; {unchanged} needed nothing.")];
        lines.extend(unversioned(&done));
        lines.extend(step_lines(&done.steps, &done.examples, done.dry_run));
        lines.extend(failures(&done.documents));
        if undo && done.documents.failed > done.documents.undecided {
            lines.push(
                "They do not hold up undoing an earlier migration: name it with --to.".into(),
            );
        }
        lines.extend(done.question());
        let advice = if apply { "" } else { ": add --apply" };
        lines.extend(done.dry_run.then(|| format!("Nothing was written{advice}.")));
        lines
    })?;
    Ok(if done.documents.undecided > 0 { Status::Undecided } else { status(&done.documents) })
}

fn unversioned(done: &Migrated) -> Option<String> {
    let each = done.unversioned.iter().map(|(version, count)| format!("{count} as {version}"));
    let each = Some(Vec::from_iter(each)).filter(|each| !each.is_empty())?;
    Some(format!("  Documents without a version tag were read: {}", each.join(", ")))
}

/// After a run that has written, only what calls for a look.
pub fn step_lines(steps: &[StepUse], examples: &[Previewed], dry_run: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for StepUse { step, values, mismatched, examples } in steps {
        let changes = match values {
            0 => "matches nothing that it would change; check its path and condition".to_owned(),
            _ => format!("{}, as in {}", count(*values, "value"), examples.join(", ")),
        };
        let skipped = (*mismatched > 0)
            .then(|| format!("; `when` skipped {} of another type", count(*mismatched, "value")));
        if dry_run || skipped.is_some() {
            lines.push(format!("  {step}: {changes}{}", skipped.unwrap_or_default()));
        }
    }
    for example in examples.iter().filter(|_| dry_run) {
        lines.push(format!("  {}: {}", example.key, example.before));
        lines.extend(example.after.iter().map(|after| format!("    -> {after}")));
    }
    lines
}

//! `docschema enforce`

use anyhow::Result;
use docschema_api::{Enforcement, EnforcementState, Unenforced};
use docschema_bucket::Enforce;
use docschema_store::IfMissing;

use crate::database;
use crate::output::{self, Output, Status};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// Install the validator; publishing then keeps it in step
    #[arg(long)]
    install: bool,
    /// Have MongoDB log invalid documents, and take them
    #[arg(long, requires = "install")]
    warn: bool,
    /// Remove the validator that docschema installed
    #[arg(long, conflicts_with = "install")]
    remove: bool,
    /// Every bucket of the store that has schemas
    #[arg(long)]
    all_buckets: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(
    Arguments { install, warn, remove, all_buckets, target }: Arguments,
    output: Output,
) -> Result<Status> {
    let action = match (install, remove) {
        (true, _) => Enforce::Install { warn },
        (_, true) => Enforce::Remove,
        _ => Enforce::Show,
    };
    if all_buckets {
        let all = database::open(&target).await?.enforce(action).await?;
        let lines =
            |it: &Enforcement| if remove { vec![state(it).to_owned()] } else { summary(it) };
        output.print(&all, || database::sections(&all.buckets, lines))?;
        return database::require_all(&all.errors).map(|()| Status::Fine);
    }
    let report = target.open(IfMissing::Fail).await?.enforce(action).await?;
    if remove {
        output.print(&report, || vec![state(&report).to_owned()])?;
    } else if install || output.json {
        output.print(&report, || summary(&report))?;
    } else {
        // The validator alone goes to standard output, so that it can be saved.
        output::write(format!("{:#}\n", report.validator).as_bytes())?;
        summary(&report).iter().for_each(|line| eprintln!("{}", output::printable(line)));
    }
    Ok(Status::Fine)
}

fn state(report: &Enforcement) -> &'static str {
    match report.state {
        EnforcementState::Absent => "the validator is not installed; --install installs it",
        EnforcementState::Installed => "the validator is installed and up to date",
        EnforcementState::Outdated => "the installed validator is outdated; --install updates it",
    }
}

fn summary(report: &Enforcement) -> Vec<String> {
    let gaps = report.unenforced.iter().map(|Unenforced { schema, versions, place, reason }| {
        let versions: Vec<_> = versions.iter().map(ToString::to_string).collect();
        let place = if place.is_empty() { "its root" } else { place };
        format!("not enforced: {schema} {} at {place}: {reason}", versions.join(", "))
    });
    let notes = report.notes.iter().map(|note| format!("note: {note}"));
    gaps.chain(notes).chain([state(report).to_owned()]).collect()
}

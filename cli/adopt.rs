//! `docschema adopt`

use std::io::{IsTerminal, stderr, stdin};

use anyhow::Result;
use docschema_api::{AdoptAction, AdoptRequest, AdoptedKind, Adoption};
use docschema_store::IfMissing;

use crate::infer::Choices;
use crate::output::{Output, Status, count, printable};
use crate::progress::with_progress;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only show what would be done; with --json, the schemas too
    #[arg(long)]
    dry_run: bool,
    /// On a terminal, do not ask first
    #[arg(long, short, conflicts_with = "dry_run")]
    yes: bool,
    /// Also write the schema's name and version into each document that has none
    #[arg(long)]
    stamp: bool,
    /// The schema for documents without a kind [default: the bucket's name]
    #[arg(long, requires = "stamp")]
    name: Option<String>,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    target: Target,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { dry_run, yes, stamp, name, choices, target } = arguments;
    let Choices { kind_field, sample, seed, no_enums } = choices;
    let request = AdoptRequest {
        dry_run,
        stamp,
        kind_field,
        name,
        sample: sample.map(usize::from),
        seed,
        no_enums,
    };
    let bucket = target.open(IfMissing::Fail).await?;
    let mut adoption =
        with_progress(async |progress| bucket.plan_adoption(request, progress).await).await?;
    let changes = stamp || adoption.kinds.iter().any(|kind| kind.action != AdoptAction::Skip);
    if changes && !dry_run {
        if !yes && stdin().is_terminal() && stderr().is_terminal() && !is_confirmed(&adoption)? {
            eprintln!("Nothing was changed.");
            return Ok(Status::Fine);
        }
        adoption =
            with_progress(async |progress| bucket.carry_out(adoption, progress).await).await?;
    }
    output.print(&adoption, || {
        let ending = match (changes, dry_run) {
            (false, _) => "There is nothing to adopt.",
            (true, true) => "Nothing was changed. Add --json to see the schemas.",
            (true, false) => {
                "Next: `docschema audit` finds drift, and `docschema enforce` keeps it out."
            }
        };
        lines(&adoption).into_iter().chain([ending.to_owned()]).collect()
    })?;
    Ok(if adoption.rejected == 0 { Status::Fine } else { Status::Rejected })
}

fn is_confirmed(plan: &Adoption) -> Result<bool> {
    lines(plan).iter().for_each(|line| eprintln!("{}", printable(line)));
    eprint!("Go ahead? [y/N] ");
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn lines(adoption: &Adoption) -> Vec<String> {
    let Adoption { dry_run, stamp, kind_field, scanned, kinds, stamped, rejected, rejected_keys } =
        adoption;
    let (publish, map) = if *dry_run { ("publish", "map") } else { ("published", "mapped") };
    let line = |AdoptedKind { kind, name, documents, action, .. }: &AdoptedKind| {
        let step = match action {
            AdoptAction::Publish => format!("{publish} {name} 1.0.0"),
            AdoptAction::Map => format!("{map} to the existing schema {name}"),
            AdoptAction::Skip => "left alone; name their --kind-field, or add --stamp".to_owned(),
        };
        format!("{documents:>9}  {}: {step}", kind.as_deref().unwrap_or("(no kind)"))
    };
    let mut lines = vec![format!(
        "Read {} without a schema; kinds are in {kind_field}",
        count(*scanned, "document")
    )];
    lines.extend(kinds.iter().map(line));
    match (stamp, dry_run) {
        (true, true) => {
            lines.push("Then each document is stamped with its schema and version".to_owned())
        }
        (true, false) => lines.push(format!("Stamped {}", count(*stamped, "document"))),
        (false, _) => {}
    }
    if *rejected > 0 {
        lines.push(format!(
            "Left {} unstamped, such as {}",
            count(*rejected, "document"),
            rejected_keys.join(", ")
        ));
    }
    lines
}

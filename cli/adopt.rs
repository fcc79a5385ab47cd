//! `docschema adopt`

use std::io::{IsTerminal, stderr, stdin};

use anyhow::Result;
use docschema_api::{AdoptAction, AdoptRequest, AdoptedKind, Adoption};
use docschema_core::set::ANY_KIND;
use docschema_store::IfMissing;

use crate::database;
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
    #[arg(long)]
    name: Option<String>,
    /// Every bucket of the store, with the references between them
    #[arg(long, conflicts_with = "name")]
    all_buckets: bool,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    target: Target,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { dry_run, yes, stamp, name, all_buckets, choices, target } = arguments;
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
    if all_buckets {
        return adopt_all(&target, request, yes, output).await;
    }
    let bucket = target.open(IfMissing::Fail).await?;
    let mut adoption =
        with_progress(async |progress| bucket.plan_adoption(request, progress).await).await?;
    let changes = has_changes(&adoption);
    if changes && !dry_run {
        if !yes && !is_confirmed(&lines(&adoption))? {
            return Ok(Status::Fine);
        }
        adoption =
            with_progress(async |progress| bucket.carry_out(adoption, progress).await).await?;
    }
    output.print(&adoption, || [lines(&adoption), vec![ending(changes, dry_run, "")]].concat())?;
    Ok(if adoption.rejected == 0 { Status::Fine } else { Status::Rejected })
}

async fn adopt_all(
    target: &Target,
    request: AdoptRequest,
    yes: bool,
    output: Output,
) -> Result<Status> {
    let database = database::open(target).await?;
    let mut all =
        with_progress(async |progress| database.plan_adoption(&request, progress).await).await?;
    let changes = all.buckets.values().any(has_changes);
    if changes && !request.dry_run {
        if !yes && !is_confirmed(&database::sections(&all.buckets, lines))? {
            return Ok(Status::Fine);
        }
        all = with_progress(async |progress| database.carry_out(all, progress).await).await?;
    }
    let ending = all.errors.is_empty().then(|| ending(changes, request.dry_run, " --all-buckets"));
    output.print(&all, || {
        database::sections(&all.buckets, lines).into_iter().chain(ending).collect()
    })?;
    database::require_all(&all.errors)?;
    Ok(if all.buckets.values().all(|it| it.rejected == 0) {
        Status::Fine
    } else {
        Status::Rejected
    })
}

fn has_changes(plan: &Adoption) -> bool {
    plan.stamp || plan.kinds.iter().any(|kind| kind.action != AdoptAction::Skip)
}

/// `option` is what the next commands need to mean the same buckets.
fn ending(changes: bool, dry_run: bool, option: &str) -> String {
    match (changes, dry_run) {
        (false, _) => "There is nothing to adopt.".to_owned(),
        (true, true) => "Nothing was changed. Add --json to see the schemas.".to_owned(),
        (true, false) => format!(
            "Next: `docschema audit{option}` finds drift, and `docschema enforce{option}` keeps it out."
        ),
    }
}

/// Only a person at a terminal is asked.
fn is_confirmed(plan: &[String]) -> Result<bool> {
    if !stdin().is_terminal() || !stderr().is_terminal() {
        return Ok(true);
    }
    plan.iter().for_each(|line| eprintln!("{}", printable(line)));
    eprint!("Go ahead? [y/N] ");
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    let is_yes = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    if !is_yes {
        eprintln!("Nothing was changed.");
    }
    Ok(is_yes)
}

fn lines(adoption: &Adoption) -> Vec<String> {
    let Adoption { dry_run, stamp, kind_field, scanned, kinds, stamped, rejected, rejected_keys } =
        adoption;
    let (publish, map) = if *dry_run { ("publish", "map") } else { ("published", "mapped") };
    let line = |AdoptedKind {
                    kind, covers_rest, name, documents, action, from_validator, ..
                }: &AdoptedKind| {
        let step = match action {
            AdoptAction::Publish if *from_validator => {
                format!("{publish} {name} 1.0.0, which is the collection's own $jsonSchema")
            }
            AdoptAction::Publish => format!("{publish} {name} 1.0.0"),
            AdoptAction::Map => format!("{map} to the existing schema {name}"),
            AdoptAction::Skip => "left alone; --name gives them a schema".to_owned(),
        };
        let kindless = if *covers_rest { ANY_KIND } else { "(no kind)" };
        format!("{documents:>9}  {}: {step}", kind.as_deref().unwrap_or(kindless))
    };
    let mut lines = vec![format!("Read {} without a schema", count(*scanned, "document"))];
    if kinds.iter().any(|it| it.kind.is_some()) {
        lines[0] += &format!("; kinds are in {kind_field}");
    }
    for kind in kinds {
        let variants = kind.variants.iter().filter(|_| kind.action == AdoptAction::Publish);
        lines.push(line(kind));
        lines.extend(variants.map(|variant| format!("{:13}{variant}", "")));
    }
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

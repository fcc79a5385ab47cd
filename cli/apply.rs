//! `docschema apply`

use anyhow::{Context, Result, ensure};
use docschema_bucket::Bucket;
use docschema_core::compat::Verdict;
use docschema_core::evolution::Review;
use docschema_store::IfMissing;

use crate::output::{Output, Status};
use crate::plan::tell;
use crate::progress::with_progress;
use crate::project::plans::{Entry, Options, Plans};
use crate::{prompt, publish};

#[derive(clap::Args)]
pub struct Arguments {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Why, for the history
    #[arg(long, short)]
    message: Option<String>,
    #[command(flatten)]
    options: Options,
}

pub async fn run(Arguments { yes, message, options }: Arguments, output: Output) -> Result<Status> {
    let mut plans = Plans::make(&options).await?;
    let report = plans.report();
    let (verdict, mut shown) = (report.verdict(), report.json());
    match output.json {
        false => output.print(&shown, || report.lines(true))?,
        true if !yes => tell(&report.lines(true)),
        true => {}
    }
    plans.require_buckets(options.create)?;
    let mut lines = Vec::new();
    if verdict == Verdict::Yes {
        let acts = |it: &Entry| writes(it) || !it.planned.plan.schemas.is_empty();
        if !yes && plans.entries.iter().any(acts) {
            let is_confirmed = prompt::confirm("Apply this plan?").await?;
            ensure!(is_confirmed, "nothing was applied; --yes applies without asking");
            require_same_verdicts(&plans).await?;
        }
        lines = carry_out(&mut plans, &options, message.as_deref()).await?;
    }
    shown["applied"] = (verdict == Verdict::Yes).into();
    output.print(&shown, || lines)?;
    Ok(publish::status(verdict))
}

fn writes(entry: &Entry) -> bool {
    entry.bucket.is_none() || entry.planned.plan.writes()
}

/// Documents may have been written while the question was open.
async fn require_same_verdicts(plans: &Plans) -> Result<()> {
    for Entry { bucket, planned, .. } in &plans.entries {
        let Some(bucket) = bucket else { continue };
        with_progress(async |progress| bucket.require_same_verdict(planned, progress).await)
            .await?;
    }
    Ok(())
}

/// The files get their versions first. A run that is killed then leaves them ahead of the store,
/// from where the next run goes on.
async fn carry_out(
    plans: &mut Plans,
    options: &Options,
    message: Option<&str>,
) -> Result<Vec<String>> {
    // A schema may refer to another bucket, so all exist before any is published to.
    let mut buckets: Vec<Bucket> = Vec::new();
    for Entry { stored_name, bucket, planned, .. } in &plans.entries {
        let bucket = match bucket {
            Some(bucket) => bucket.clone(),
            None => options.target.open_named(stored_name, IfMissing::Create).await?,
        };
        bucket.require_basis(planned).await?;
        buckets.push(bucket);
    }
    tell(&plans.write_files()?);
    let mut lines = Vec::new();
    for (entry, bucket) in plans.entries.iter().zip(buckets).filter(|(entry, _)| writes(entry)) {
        let applied = bucket.apply(&entry.planned, message).await.inspect_err(|_| tell(&lines));
        let warning = applied.with_context(|| format!("applying to {} stopped", bucket.name()))?;
        tell(&Vec::from_iter(warning.map(|warning| format!("warning: {warning}"))));
        let versions = || entry.planned.plan.versions();
        lines.extend(versions().map(|it| format!("Published {} {}", it.name, it.version)));
        lines.push(format!("Applied the plan to {}.", bucket.name()));
        lines.extend(versions().filter(|it| it.opens_rollout()).filter_map(next_steps));
    }
    Ok(lines)
}

fn next_steps(Review { name, current, .. }: &Review) -> Option<String> {
    let earlier = current.as_ref()?.major;
    Some(format!(
        "Next: `docschema migrate {name} --apply` takes the documents along, and \
         `docschema retire {name}@{earlier}` ends the rollout."
    ))
}

//! `docschema publish`

use std::path::PathBuf;

use anyhow::Result;
use docschema_api::Published;
use docschema_bucket::{Bucket, Draft, Error, Publish};
use docschema_core::compat::Verdict;
use docschema_core::evolution::{Decision, DraftError, Impact, Review};
use docschema_core::version::Version;
use docschema_store::IfMissing;
use serde_json::json;

use crate::output::{Output, Status};
use crate::progress::with_progress;
use crate::target::Target;
use crate::{files, impact};

#[derive(clap::Args)]
pub struct Arguments {
    /// The schema's name
    name: String,
    /// The schema, as FILE or FILE#POINTER; - for standard input
    file: PathBuf,
    #[command(flatten)]
    sources: files::Sources,
    #[command(flatten)]
    publishing: Publishing,
}

#[derive(clap::Args)]
pub struct Publishing {
    /// Start a new major version, which no policy refuses
    #[arg(long)]
    pub major: bool,
    /// Fail unless this is the current version
    #[arg(long, value_name = "VERSION")]
    base: Option<Version>,
    /// Why, for the history
    #[arg(long, short)]
    message: Option<String>,
    /// Decide and scan as a publish would, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub target: Target,
}

pub async fn run(
    Arguments { name, file, sources, publishing }: Arguments,
    output: Output,
) -> Result<Status> {
    let schema = sources.draft(&file)?;
    let draft = Draft { name, schema: schema.clone(), major: publishing.major };
    let if_missing = if publishing.dry_run { IfMissing::Fail } else { IfMissing::Create };
    let bucket = publishing.target.open_for(Some(&draft.name), if_missing).await?;
    publishing.run(&bucket, draft, output).await.map_err(|error| match error.downcast_ref() {
        Some(Error::Draft(DraftError::Schema(fault))) => files::blame(&schema, fault.clone()),
        _ => error,
    })
}

impl Publishing {
    pub async fn run(self, bucket: &Bucket, draft: Draft, output: Output) -> Result<Status> {
        let snapshot = bucket.snapshot().await?;
        let current = snapshot.catalog.history().current(&draft.name).map(|now| now.version);
        let request = Publish { draft, base: self.base.or(current), message: self.message };
        let Publish { draft, base, .. } = &request;
        let outcome = with_progress(async |progress| match self.dry_run {
            false => bucket.publish(&request, progress).await.map(warn),
            true if *base == current => bucket.review_impact(draft, progress).await,
            true => Err(Error::StaleBase { name: draft.name.clone(), base: *base, current }),
        });
        let review = match outcome.await {
            Err(Error::Refused(review)) => *review,
            outcome => outcome?,
        };
        let version = (review.decision != Decision::Refused).then_some(review.version);
        let value = json!({ "version": version, "report": review });
        output.print(&value, || lines(&review, self.dry_run))?;
        Ok(status(review.verdict()))
    }
}

fn warn(published: Published) -> Review {
    published.warning.iter().for_each(|warning| eprintln!("warning: {warning}"));
    published.report
}

pub fn status(verdict: Verdict) -> Status {
    match verdict {
        Verdict::Yes => Status::Fine,
        Verdict::No => Status::Rejected,
        Verdict::Unknown => Status::Undecided,
    }
}

fn lines(review: &Review, dry_run: bool) -> Vec<String> {
    let Review { name, version, .. } = review;
    let verb = if dry_run { "Would publish" } else { "Published" };
    let mut lines = match review.decision {
        Decision::Unchanged => vec![format!("{name} is unchanged at {version}")],
        Decision::Passes => {
            review.all().map(|each| format!("{verb} {} {}", each.name, each.version)).collect()
        }
        Decision::NeedsScan | Decision::Refused => {
            let reasons = review.reasons.iter().map(|reason| format!("  {reason}"));
            let heading = format!("Refused: {name} needs a new major version (--major)");
            std::iter::once(heading).chain(reasons).collect()
        }
    };
    let mut section = |heading: String, items: Vec<String>| {
        if !items.is_empty() {
            lines.extend([String::new(), heading]);
            lines.extend(items.into_iter().map(|item| format!("  {item}")));
        }
    };
    let (changes, lint) = (review.report.changes.iter(), review.report.lint.iter());
    section("Changes".into(), changes.map(|change| change.message.clone()).collect());
    section("Warnings".into(), lint.map(|lint| lint.message.clone()).collect());
    let impact = impact::lines(review);
    lines.extend((!impact.is_empty()).then(String::new).into_iter().chain(impact));
    if review.decision == Decision::Passes {
        let holds = |each: &&Review| each.impact.iter().flat_map(Impact::held).next().is_some();
        lines.extend(review.all().filter(holds).map(|Review { name, .. }| {
            format!(
                "Those values need a migration: start with `docschema migrations propose {name}`."
            )
        }));
        lines.extend(review.all().filter_map(|Review { name, current, version, .. }| {
            let earlier = current.filter(|current| current.major < version.major)?.major;
            Some(format!(
                "Documents that name no version may match either major until `docschema retire {name}@{earlier}`."
            ))
        }));
    }
    lines
}

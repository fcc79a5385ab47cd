//! `docschema check`

mod against;
mod bucket;
mod finding;
mod github;
mod side;
mod summary;
mod terminal;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use docschema_bucket::{Draft, Error};
use docschema_core::compat::{self, CheckError, Comparison, Policy, Rule, SetError, Verdict};
use docschema_core::evolution::DraftError;
use docschema_core::schema::file::Contents;
use docschema_core::schema::{Options, Schema};
use docschema_core::set;
use docschema_core::version::{Version, raises_major, titled_name};
use docschema_store::IfMissing;
use serde::Serialize;

use crate::files::{self, Reading};
use crate::output::{self, Output, Status};
use crate::progress::with_progress;
use crate::target::Target;
use crate::{impact, publish, values};
use against::Against;
pub use finding::breakages;
use finding::{Finding, Reporter};
use side::Side;

#[derive(clap::Args)]
pub struct Arguments {
    /// A schema, FILE#POINTER, or a file or folder of schemas; with --store or --bucket, NAME or
    /// NAME@VERSION
    #[arg(required_unless_present = "against")]
    old: Option<PathBuf>,
    /// The same after the change. With --store or --bucket, one path alone is checked against
    /// the bucket
    new: Option<PathBuf>,
    /// Which questions must be answered yes: both, backward, forward or none [default: both]
    #[arg(long, value_parser = values::word::<Policy>)]
    policy: Option<Policy>,
    /// Also fail for an optional field that is added to an open object, or dropped from it
    #[arg(long)]
    strict: bool,
    /// Also print GitHub Actions annotations
    #[arg(long, env = "GITHUB_ACTIONS")]
    github: bool,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    target: Target,
}

struct Check {
    rule: Rule,
    options: Options,
    github: bool,
    output: Output,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { old, new, policy, strict, github, against, reading, target } = arguments;
    let rule = Rule { policy: policy.unwrap_or_default(), strict };
    let check = Check { rule, options: reading.options(), github, output };
    let old = match (&against.reference, old) {
        (Some(reference), Some(path)) => return check.path_against(reference, &path, &reading),
        (Some(reference), None) => {
            return check.project_against(reference, &against, policy, target.bucket.as_deref());
        }
        (None, old) => old.context("name the old and the new schema")?,
    };
    let (named, new) = match new {
        Some(new) if is_path(&old) || !target.is_known()? => {
            let [old, new] = Side::pair(&old, &new, &reading)?;
            return check.sides(&old, &new);
        }
        Some(new) => (Some(old.to_string_lossy().into_owned()), new),
        None if target.is_known()? => (None, old),
        None => bail!("name the old and the new schema, or give --store or --bucket"),
    };

    let side = Side::drafts(&new, &reading)?;
    let by_own_policy = || {
        ensure!(
            policy.is_none() && !strict && check.options == set::OPTIONS,
            "a bucket judges by its own policy; to use --policy, --strict or --no-formats, \
             compare two files, or with one version: NAME@VERSION"
        );
        Ok(())
    };
    match (&side.content, named) {
        (Contents::Set(set), None) => {
            by_own_policy()?;
            check.drafts(&target, set.clone().into_iter().collect(), &side).await
        }
        (Contents::Set(_), Some(_)) => bail!("{} is a schema set: give it alone", side.label),
        (Contents::One(_), Some(version)) if version.contains('@') => {
            let catalog = target.catalog(&version).await?;
            let old = Side::stored(&version, catalog.referenced(&version)?);
            check.sides(&old, &side.with_resources(catalog.history().set().resources()))
        }
        (Contents::One(schema), name) => {
            by_own_policy()?;
            let name = name.unwrap_or_else(|| name_of(schema, &new));
            check.draft(&target, name, schema.clone(), &side).await
        }
    }
}

fn is_path(argument: &Path) -> bool {
    let (path, _) = files::split(argument);
    path == "-" || path.exists()
}

/// From the title `NAME | VERSION`, or else from the end of the pointer or the file's name.
fn name_of(schema: &Schema, argument: &Path) -> String {
    let (path, fragment) = files::split(argument);
    let path = if fragment.is_empty() { path } else { Path::new(fragment) };
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    titled_name(schema.value()).map_or_else(stem, str::to_owned)
}

impl Check {
    fn sides(&self, old: &Side, new: &Side) -> Result<Status> {
        let sides = [old, new];
        let comparison = compat::compare(&old.content, &new.content, self.options, self.rule)
            .map_err(|SetError { name, error }| invalid(sides, &name, error))?;
        let judge = Reporter::new(self.rule, sides);
        let is_raised = match (&old.content, &new.content) {
            (Contents::One(old), Contents::One(new)) => raises_major(old.value(), new.value()),
            _ => false,
        };
        let (findings, summary) = match &comparison {
            Comparison::One(it) => {
                (judge.report("", it, is_raised), summary::of_report(it, self.rule, is_raised))
            }
            Comparison::Sets(it) => (judge.sets(it), summary::of_sets(it, self.rule)),
        };
        self.print(&comparison, &findings, summary)?;
        Ok(publish::status(if is_raised { Verdict::Yes } else { comparison.verdict(self.rule) }))
    }

    /// Decides as a publish would, scan included.
    async fn draft(
        &self,
        target: &Target,
        name: String,
        schema: Schema,
        new: &Side,
    ) -> Result<Status> {
        let bucket = target.open_for(Some(&name), IfMissing::Fail).await?;
        // A misspelt name would otherwise pass as a first version.
        let catalog = &bucket.snapshot().await?.catalog;
        impact::require_schema(catalog, &name)?;
        let current = catalog.release(&name, None).context("there is nothing to compare with")?;
        let old = Side::stored(&name, current);
        let major = Version::of(schema.value()).is_some_and(|it| current.version.major < it.major);
        let draft = Draft { name, schema, major };
        let review = with_progress(async |progress| bucket.decide(&draft, progress).await);
        let review = review.await.map_err(|error| match error {
            Error::Draft(DraftError::Schema(error)) => new.invalid("", error),
            error => error.into(),
        })?;
        let rule = Rule { policy: review.policy, strict: false };
        let findings = Reporter::new(rule, [&old, new]).review("", &review);
        self.print(&review, &findings, summary::of_review(&review))?;
        Ok(publish::status(review.verdict()))
    }

    fn print(
        &self,
        report: &impl Serialize,
        findings: &[Finding<'_>],
        summary: Vec<String>,
    ) -> Result<()> {
        if !self.output.json {
            output::write(terminal::render(findings).as_bytes())?;
        }
        if !self.output.json && self.github {
            output::write(github::annotations(findings).as_bytes())?;
        }
        self.output.print(report, || summary)
    }
}

fn invalid([old, new]: [&Side; 2], name: &str, error: CheckError) -> anyhow::Error {
    match error {
        CheckError::Old(error) => old.invalid(name, error),
        CheckError::New(error) => new.invalid(name, error),
    }
}

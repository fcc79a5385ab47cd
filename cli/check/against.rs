//! Compares files with themselves as they are in a commit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use docschema_core::compat::Policy;
use docschema_core::evolution::project::{BucketPlan, Evidence, Planner, Published};
use docschema_core::schema::file::{Contents, Schemas};
use docschema_core::set;

use super::finding::Reporter;
use super::side::Side;
use super::{Check, name_of};
use crate::files::{self, Names, Reading};
use crate::output::Status;
use crate::project::git::Commit;
use crate::project::manifest::FILE;
use crate::project::report::{Report, Section};
use crate::project::{Project, titles};
use crate::{plan, publish};

#[derive(clap::Args)]
pub struct Against {
    /// Compare with a git commit: the project's files, or else the one file or folder given
    #[arg(long = "against", id = "against", value_name = "GIT-REF", conflicts_with = "new")]
    pub reference: Option<String>,
    /// In a project, write each computed version into the title of its file
    #[arg(long, requires = "against", conflicts_with = "old")]
    write: bool,
    /// In a project, fail unless each file's title already holds its version
    #[arg(long, requires = "against", conflicts_with = "old")]
    require_versions: bool,
    /// In a project, print the result as a comment for a pull request
    #[arg(long, requires = "against", conflicts_with = "old")]
    markdown: bool,
}

struct Compared<'a> {
    bucket: &'a str,
    sides: [Side; 2],
    plan: BucketPlan,
}

impl Check {
    pub(super) fn path_against(
        &self,
        reference: &str,
        argument: &Path,
        reading: &Reading,
    ) -> Result<Status> {
        let (path, fragment) = files::split(argument);
        let commit = Commit::open(reference, Some(path))?;
        let read = |argument: &Path, other: &Path, sources: &files::Sources| {
            let content = sources.contents(argument, Some(other), Names::Files)?;
            anyhow::Ok(Side { label: files::label(argument), content })
        };
        ensure!(path.exists(), "there is no file or folder {}", files::label(path));
        let way = commit
            .relative(path)
            .with_context(|| format!("{} is outside the repository", files::label(path)))?;
        let (then, now) = (commit.folder()?.join(&way), std::path::absolute(path)?);
        let mut new = read(argument, &then, &reading.sources)?;
        if !then.exists() {
            if let Contents::One(schema) = new.content {
                new.content = Contents::Set([(name_of(&schema, argument), schema)].into());
            }
            return self.sides(&side(reference, Schemas::new()), &new);
        }
        // A folder of `--ref` that is outside the repository is the same for both sides.
        let sources = reading.sources.with_references(|given| match commit.relative(given) {
            Some(way) => commit.folder().is_ok_and(|it| it.join(&way).exists()).then_some(way),
            None => std::path::absolute(given).ok(),
        });
        let old = if fragment.is_empty() {
            way
        } else {
            PathBuf::from(format!("{}#{fragment}", way.display()))
        };
        let old = commit.within(|| read(&old, &now, &sources));
        self.sides(&old.with_context(|| format!("in {reference}"))?, &new)
    }

    /// Decides as `plan` would for a store that has the commit's files, and no documents.
    pub(super) fn project_against(
        &self,
        reference: &str,
        options: &Against,
        policy: Option<Policy>,
        only: Option<&str>,
    ) -> Result<Status> {
        ensure!(self.options == set::OPTIONS, "a project's schemas always assert `format`");
        ensure!(!(options.markdown && self.output.json), "give --markdown or --json, not both");
        let (project, commit) = (Project::require()?, Commit::open(reference, None)?);
        let in_commit = || format!("in {reference}");
        let root = project.root();
        // Before there was a project, its folders may have held schemas all the same.
        let earlier = commit.within(|| match root.join(FILE).exists() {
            true => Project::read(root.to_owned()),
            false => Ok(project.clone()),
        });
        let earlier = earlier.with_context(in_commit)?;
        let mut compared = Vec::new();
        for bucket in project.buckets(only)? {
            let then = if earlier.has_bucket(bucket) { &earlier } else { project };
            let old = commit.within(|| then.declared(bucket, None)).with_context(in_commit)?;
            let mut new = project.declared(bucket, None)?;
            if let Some(policy) = policy {
                let names = new.schemas.keys().chain(old.schemas.keys());
                new.choices.policies = Some(names.map(|name| (name.clone(), policy)).collect());
            }
            let sides = [side(reference, old.schemas.clone()), side(bucket, new.schemas.clone())];
            let planner = project.planner(bucket, new, Published::of(&old))?;
            let mut plan = self.plan(&planner, options)?;
            if policy.is_some() {
                plan.settings.clear();
            }
            compared.push(Compared { bucket, sides, plan });
        }
        for gone in earlier.buckets(None)?.into_iter().filter(|it| !project.has_bucket(it)) {
            let folder = earlier.schemas_folder(gone);
            let is_taken_over =
                project.buckets(None)?.iter().any(|it| project.schemas_folder(it) == folder);
            ensure!(
                is_taken_over || files::data_files(&folder)?.is_empty(),
                "{} no longer has the bucket {gone}, so the files in {} would go unchecked; put \
                 its table back, or delete them",
                project.label(),
                files::label(&folder)
            );
            plan::tell(&[format!("warning: the bucket {gone} has left the project")]);
        }
        self.print_project(reference, &compared, options.markdown)
    }

    fn plan(&self, planner: &Planner, options: &Against) -> Result<BucketPlan> {
        let mut plan = planner.plan(Evidence::Offline { strict: self.rule.strict });
        if options.write {
            plan::tell(&titles::fill(&mut plan, planner.declared())?);
        }
        if options.require_versions {
            plan.schemas.iter_mut().for_each(|schema| schema.require_version());
        }
        Ok(plan)
    }

    fn print_project(
        &self,
        reference: &str,
        compared: &[Compared<'_>],
        markdown: bool,
    ) -> Result<Status> {
        let sections =
            compared.iter().map(|it| Section { bucket: it.bucket, exists: true, plan: &it.plan });
        let report = Report { base: reference, is_commit: true, sections: sections.collect() };
        let mut findings = Vec::new();
        for Compared { sides: [old, new], plan, .. } in compared {
            let mut judge = Reporter::new(self.rule, [old, new]);
            for schema in &plan.schemas {
                findings.extend(judge.planned(schema, report.advice(schema)));
            }
        }
        match markdown {
            true => plan::print(&report, true, self.output)?,
            false => self.print(&report.json(), &findings, report.lines(false))?,
        }
        Ok(publish::status(report.verdict()))
    }
}

fn side(label: &str, schemas: Schemas) -> Side {
    Side { label: label.to_owned(), content: Contents::Set(schemas) }
}

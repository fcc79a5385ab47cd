//! `docschema infer`

use std::io::{IsTerminal, stdin};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use docschema_api::InferRequest;
use docschema_bucket::infer::{Draw, find_targets_in, survey_file};
use docschema_bucket::input::{Dialect, Input, Shape, Table};
use docschema_core::infer::{Inferred, InferredKind, Options, Survey, schema_name};
use docschema_core::select::Sample;
use docschema_core::table::Notation;
use docschema_store::IfMissing;

use crate::files;
use crate::import::Spelling;
use crate::output::{Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON (a list, or one document), JSON Lines or CSV; - for standard input [default: the bucket that --store or --bucket names, or -]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only the documents of this kind
    #[arg(long)]
    kind: Option<String>,
    #[command(flatten)]
    choices: Choices,
    /// Write a schema for each kind into this folder, instead of printing one for all
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Write each field's presence, types and sample values to this file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The field that holds each key in the files, which are read again to propose references
    #[arg(long, value_name = "FIELD", requires = "files", conflicts_with = "couchbase")]
    key: Option<String>,
    /// The files hold the output of Couchbase's INFER statement
    #[arg(long, requires = "files", conflicts_with = "sample")]
    couchbase: bool,
    #[command(flatten)]
    spelling: Spelling,
    #[command(flatten)]
    target: Target,
}

/// How schemas are inferred.
#[derive(clap::Args)]
pub struct Choices {
    /// The field that tells kinds apart [default: the bucket's, or docType]
    #[arg(long, value_name = "FIELD")]
    pub kind_field: Option<String>,
    /// Read this many documents, drawn at random
    #[arg(long, value_name = "N")]
    pub sample: Option<NonZeroUsize>,
    /// The same seed draws the same sample
    #[arg(long, default_value_t = 0, requires = "sample")]
    pub seed: u64,
    /// Never write an enum
    #[arg(long)]
    pub no_enums: bool,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { mut files, kind, choices, out, report, key, couchbase, spelling, target } =
        arguments;
    let (Choices { kind_field, seed, no_enums, .. }, sample) =
        (&choices, choices.sample.map(usize::from));
    if files.is_empty() && !target.is_given() && !stdin().is_terminal() {
        files.push("-".into());
    }
    crate::overwrite::guard(&[&report], &files, &target)?;
    let inferred = if files.is_empty() {
        let bucket = target.open(IfMissing::Fail).await?;
        let request = InferRequest {
            kind,
            kind_field: kind_field.clone(),
            sample,
            seed: *seed,
            no_enums: *no_enums,
        };
        with_progress(async |progress| bucket.infer(request, progress).await).await?
    } else {
        let kind_field = kind_field.clone().or(Options::default().kind_field);
        let options = Options { kind_field, kind, enums: !no_enums, stored: false };
        let sample = sample.map(|size| Sample { size, seed: *seed });
        let mut survey = survey(&files, options, sample, couchbase, spelling).await?;
        for (path, field) in files.iter().zip(key.iter().cycle()) {
            ensure!(
                path.is_file(),
                "--key reads {} twice, so it must be a file",
                files::label(path)
            );
            find_targets_in(documents(path, spelling)?, field, &mut survey).await?;
        }
        survey.finish()
    };
    ensure!(
        inferred.documents > 0,
        "there are no documents to infer from in {}",
        if files.is_empty() {
            "the bucket"
        } else {
            "the input; a bucket is named by --store or --bucket"
        }
    );
    report.iter().try_for_each(|path| files::replace(path, &inferred))?;
    match out {
        Some(folder) => {
            let written = write_each(&folder, &inferred)?;
            let line = |(path, kind): (&PathBuf, &InferredKind)| {
                format!("{}: from {}", path.display(), count(kind.documents, "document"))
            };
            output.print(&written, || written.iter().zip(&inferred.kinds).map(line).collect())?;
        }
        None => Output { json: true }.print(&inferred.schema(), Vec::new)?,
    }
    Ok(Status::Fine)
}

fn documents(path: &Path, spelling: Spelling) -> Result<Input> {
    let Spelling { csv, decimal, dates, extended_json, plain_json } = spelling;
    if csv || files::is_table(path) {
        let notation = Notation { decimal, dates, ..Notation::default() };
        return Table::guessed(files::open(path)?, notation).with_context(|| files::label(path));
    }
    let dialect = Dialect::asked(extended_json, plain_json);
    Ok(files::documents(path, Shape::ValuesOrList)?.in_dialect(dialect))
}

async fn survey(
    paths: &[PathBuf],
    options: Options,
    sample: Option<Sample>,
    couchbase: bool,
    spelling: Spelling,
) -> Result<Survey> {
    let (mut survey, mut draw) = (Survey::new(options.clone()), sample.map(Draw::new).transpose()?);
    for path in paths {
        let (input, label) = (|| documents(path, spelling), || files::label(path));
        match &mut draw {
            Some(draw) => draw.add(input()?).await.with_context(label)?,
            None if couchbase => {
                survey.merge(
                    Survey::from_couchbase(&files::json(path)?, options.clone())
                        .with_context(label)?,
                )?;
            }
            None => survey.merge(survey_file(input()?, &options).await.with_context(label)?)?,
        }
    }
    Ok(draw.map_or(Ok(survey), |draw| draw.survey(&options))?)
}

/// Writes nothing if any of the files exists, as it may have been edited.
fn write_each(folder: &Path, inferred: &Inferred) -> Result<Vec<PathBuf>> {
    let mut names: Vec<String> = Vec::new();
    for kind in &inferred.kinds {
        let mut name = schema_name(kind.kind.as_deref().unwrap_or_default())
            .replace(['\\', ':', '*', '?', '"', '<', '>'], "-");
        // Some file systems ignore case.
        while names.iter().any(|taken| taken.to_lowercase() == name.to_lowercase()) {
            name.push_str("-2");
        }
        names.push(name);
    }
    let paths: Vec<_> = names.iter().map(|name| folder.join(format!("{name}.json"))).collect();
    if let Some(taken) = paths.iter().find(|path| path.exists()) {
        bail!("{} exists already; remove it or choose another folder", taken.display());
    }
    std::fs::create_dir_all(folder).with_context(|| files::label(folder))?;
    paths
        .iter()
        .zip(&inferred.kinds)
        .try_for_each(|(path, kind)| files::replace(path, &kind.schema))?;
    Ok(paths)
}

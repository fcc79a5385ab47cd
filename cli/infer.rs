//! `docschema infer`

use std::collections::BTreeMap;
use std::io::{IsTerminal, stdin};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use docschema_api::InferRequest;
use docschema_bucket::infer::{FileSampler, find_targets_in, survey_file};
use docschema_bucket::input::{Dialect, Input, Shape, Table};
use docschema_core::infer::{Inferred, InferredKind, Options, Survey, schema_name};
use docschema_core::select::Sample;
use docschema_core::table::Notation;
use docschema_store::IfMissing;

use crate::import::Spelling;
use crate::output::{Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;
use crate::{database, files};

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
    /// Every bucket of the store: print the schemas by bucket, or with --out write a folder for each
    #[arg(long, conflicts_with = "files")]
    all_buckets: bool,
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
    let Arguments {
        mut files,
        kind,
        choices,
        out,
        report,
        key,
        couchbase,
        all_buckets,
        spelling,
        target,
    } = arguments;
    let (Choices { kind_field, seed, no_enums, .. }, sample) =
        (&choices, choices.sample.map(usize::from));
    if files.is_empty() && !all_buckets && !target.is_given() && !stdin().is_terminal() {
        files.push("-".into());
    }
    crate::overwrite::guard(&[&report], &files, &target)?;
    let request = InferRequest {
        kind: kind.clone(),
        kind_field: kind_field.clone(),
        sample,
        seed: *seed,
        no_enums: *no_enums,
    };
    if all_buckets {
        return infer_all(&target, request, out, report, output).await;
    }
    let mut kindless = String::new();
    let inferred = if files.is_empty() {
        let bucket = target.open(IfMissing::Fail).await?;
        bucket.name().clone_into(&mut kindless);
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
    point_out_variants(&inferred, None);
    match out {
        Some(folder) => write_each(files_for(&folder, &inferred, &kindless), output)?,
        None => Output { json: true }.print(&inferred.schema(), Vec::new)?,
    }
    Ok(Status::Fine)
}

async fn infer_all(
    target: &Target,
    request: InferRequest,
    out: Option<PathBuf>,
    report: Option<PathBuf>,
    output: Output,
) -> Result<Status> {
    let database = database::open(target).await?;
    let mut all = with_progress(async |progress| database.infer(request, progress).await).await?;
    all.buckets.retain(|_, inferred| inferred.documents > 0);
    ensure!(
        !all.buckets.is_empty() || !all.errors.is_empty(),
        "there are no documents to infer from in any bucket"
    );
    report.iter().try_for_each(|path| files::replace(path, &all))?;
    all.buckets.iter().for_each(|(bucket, inferred)| point_out_variants(inferred, Some(bucket)));
    if let Some(folder) = out {
        let (mut names, mut planned) = (Vec::new(), Vec::new());
        for (bucket, inferred) in &all.buckets {
            planned.extend(files_for(
                &folder.join(file_name(bucket, &mut names)),
                inferred,
                bucket,
            ));
        }
        write_each(planned, output)?;
    } else {
        let schemas = all.buckets.iter().map(|(bucket, inferred)| (bucket, inferred.schema()));
        Output { json: true }.print(&schemas.collect::<BTreeMap<_, _>>(), Vec::new)?;
    }
    database::require_all(&all.errors).map(|()| Status::Fine)
}

fn point_out_variants(inferred: &Inferred, bucket: Option<&str>) {
    for InferredKind { kind, variants, .. } in &inferred.kinds {
        let label: String =
            bucket.into_iter().chain(kind.as_deref()).flat_map(|it| [it, ": "]).collect();
        variants
            .iter()
            .for_each(|it| eprintln!("{}", crate::output::printable(&format!("{label}{it}"))));
    }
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
    let (mut survey, mut sampler) =
        (Survey::new(options.clone()), sample.map(FileSampler::new).transpose()?);
    for path in paths {
        let (input, label) = (|| documents(path, spelling), || files::label(path));
        match &mut sampler {
            Some(sampler) => sampler.add(input()?).await.with_context(label)?,
            None if couchbase => {
                survey.merge(
                    Survey::from_couchbase(&files::json(path)?, options.clone())
                        .with_context(label)?,
                )?;
            }
            None => survey.merge(survey_file(input()?, &options).await.with_context(label)?)?,
        }
    }
    Ok(sampler.map_or(Ok(survey), |sampler| sampler.survey(&options))?)
}

/// One that is not `taken`, as close to `wanted` as file systems allow.
fn file_name(wanted: &str, taken: &mut Vec<String>) -> String {
    let mut name = schema_name(wanted).replace(['\\', ':', '*', '?', '"', '<', '>'], "-");
    // Some file systems ignore case.
    while taken.contains(&name.to_lowercase()) {
        name.push_str("-2");
    }
    taken.push(name.to_lowercase());
    name
}

/// `kindless` names the schema of the documents that have no kind.
fn files_for<'a>(
    folder: &Path,
    inferred: &'a Inferred,
    kindless: &str,
) -> Vec<(PathBuf, &'a InferredKind)> {
    let mut names = Vec::new();
    let file = |kind: &'a InferredKind| {
        let name = file_name(kind.kind.as_deref().unwrap_or(kindless), &mut names);
        (folder.join(format!("{name}.json")), kind)
    };
    inferred.kinds.iter().map(file).collect()
}

/// Writes nothing if any of the files exists, as it may have been edited.
fn write_each(planned: Vec<(PathBuf, &InferredKind)>, output: Output) -> Result<()> {
    let paths: Vec<_> = planned.iter().map(|(path, _)| path).collect();
    if let Some(taken) = paths.iter().find(|path| path.exists()) {
        bail!("{} exists already; remove it or choose another folder", taken.display());
    }
    for (path, kind) in &planned {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).with_context(|| files::label(folder))?;
        files::replace(path, &kind.schema)?;
    }
    let line = |(path, kind): &(PathBuf, &InferredKind)| {
        format!("{}: from {}", path.display(), count(kind.documents, "document"))
    };
    output.print(&paths, || planned.iter().map(line).collect())
}

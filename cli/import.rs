//! `docschema import`

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use docschema_api::{ImportMode, ImportOptions, Imported, OnError};
use docschema_bucket::input::{Shape, Source};
use docschema_bucket::{Error, ImportLog, Importer};
use docschema_core::table::{DateOrder, DecimalMark};
use docschema_store::IfMissing;

use crate::output::{Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;
use crate::{files, overwrite, references, values};

const SHOWN_ERRORS: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON (a list, or one document), JSON Lines or CSV; - for standard input
    file: PathBuf,
    /// The field that holds each document's key [default: _id, or keys in the file's order]
    #[arg(long, value_name = "FIELD")]
    key: Option<String>,
    /// The file is one JSON object that holds each document under its key
    #[arg(long, conflicts_with = "csv")]
    keyed: bool,
    /// Stamp documents that name no schema with this one's current version, and type CSV by it
    #[arg(long, value_name = "NAME[@MAJOR]")]
    schema: Option<String>,
    #[command(flatten)]
    spelling: Spelling,
    /// insert (keys must be free), replace (keys must be taken) or upsert
    #[arg(long, default_value = "insert", value_parser = values::word::<ImportMode>)]
    mode: ImportMode,
    /// fail, or skip documents that cannot be written
    #[arg(long, default_value = "fail", value_name = "ACTION", value_parser = values::word::<OnError>)]
    on_error: OnError,
    /// Skip documents that cannot be written, and put each in this file with the cause
    #[arg(long, value_name = "FILE", conflicts_with = "on_error")]
    error_file: Option<PathBuf>,
    /// The most documents in one write to the store [default: 20000, or 4 MiB]
    #[arg(long, value_name = "N")]
    batch_size: Option<NonZeroUsize>,
    /// Go on where an import of the same file stopped, with the token it printed
    #[arg(long, value_name = "TOKEN")]
    resume: Option<String>,
    #[command(flatten)]
    target: Target,
}

/// How a file spells its documents.
#[derive(Clone, Copy, clap::Args)]
pub struct Spelling {
    /// Read CSV, although the file's name does not end in .csv or .tsv
    #[arg(long)]
    pub csv: bool,
    /// The decimal mark of the numbers in CSV: point or comma
    #[arg(long, value_name = "MARK", value_parser = values::word::<DecimalMark>)]
    pub decimal: Option<DecimalMark>,
    /// How to read a date such as 01/02/2030 in CSV: day-first or month-first
    #[arg(long, value_name = "ORDER", value_parser = values::word::<DateOrder>)]
    pub dates: Option<DateOrder>,
    /// Read MongoDB's Extended JSON, such as {"$date": ...} [default: in documents with an _id]
    #[arg(long, conflicts_with = "csv")]
    pub extended_json: bool,
    /// Take {"$date": ...} and the like for ordinary objects
    #[arg(long, conflicts_with_all = ["csv", "extended_json"])]
    pub plain_json: bool,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments {
        file,
        key,
        keyed,
        schema,
        spelling: Spelling { csv, decimal, dates, extended_json, plain_json },
        mode,
        on_error,
        error_file,
        batch_size,
        resume,
        target,
    } = arguments;
    let source = match csv || files::is_table(&file) {
        true => Source::Table(files::open(&file)?),
        false => Source::Documents(files::documents(&file, Shape::ValuesOrList)?),
    };
    let on_error = if error_file.is_some() { OnError::Skip } else { on_error };
    let options = ImportOptions {
        key,
        schema,
        mode,
        on_error,
        batch_size,
        decimal,
        dates,
        extended_json,
        plain_json,
        keyed,
        resume,
    };
    overwrite::guard(&[&error_file], std::slice::from_ref(&file), &target)?;
    // A new bucket could not have the schema, so a misspelt store would only be left behind.
    let if_missing = if options.schema.is_some() { IfMissing::Fail } else { IfMissing::Create };
    let bucket = target.open(if_missing).await?;
    let create = |path: PathBuf| File::create(&path).with_context(|| files::label(&path));
    let mut log =
        ImportLog { error_file: error_file.map(create).transpose()?, ..ImportLog::default() };
    let outcome = with_progress(async |progress| {
        bucket.import(source, &options, Importer::Publisher, progress, &mut log).await
    })
    .await;

    output.print(&log.counts, || lines(&log.counts, mode))?;
    let is_sound = on_error == OnError::Skip || log.counts.relations.is_clean();
    let Err(error) = outcome else {
        return Ok(if is_sound { Status::Fine } else { Status::Rejected });
    };
    let is_invalid = matches!(error, Error::Record { .. } | Error::NotWritten(_));
    let failed = match error {
        Error::Record { .. } | Error::Syntax(_) | Error::Io(_) => {
            output.fail(&anyhow::Error::from(error).context(files::label(&file)))
        }
        error => output.fail(&error.into()),
    };
    Ok(if is_invalid { Status::Rejected } else { failed })
}

fn lines(counts: &Imported, mode: ImportMode) -> Vec<String> {
    let Imported {
        imported,
        rejected,
        conflicts,
        repeated,
        errors,
        error_file: _,
        warnings,
        missing_layouts,
        relations,
        resume,
    } = counts;
    let mut lines = vec![format!("Imported {}", count(*imported, "document"))];
    if rejected + conflicts > 0 {
        let left_out = count(rejected + conflicts, "document");
        lines.push(format!("Left out {left_out}: {rejected} rejected, {conflicts} for their key"));
        lines.extend(errors.iter().take(SHOWN_ERRORS).map(|each| format!("  {}", each.error)));
    }
    lines.extend(
        references::summary(relations)
            .into_iter()
            .chain(relations.broken.iter().map(references::line)),
    );
    if !missing_layouts.is_empty() {
        let missing = missing_layouts.join(", ");
        lines.push(format!(
            "Warning: documents name {missing}, which the bucket lacks. Import the layouts too;"
        ));
        lines.push("  a raw export has them with --with-forms.".to_owned());
    }
    lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
    let are_taken = conflicts > repeated && mode == ImportMode::Insert;
    lines.extend(
        are_taken.then(|| "To overwrite keys that are taken, add --mode upsert".to_owned()),
    );
    let resume = resume.iter().filter(|_| *imported > 0 || !are_taken);
    lines.extend(resume.map(|token| format!("To go on from here, add --resume {token}")));
    lines
}

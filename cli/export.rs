//! `docschema export`

use std::io::IsTerminal;

use anyhow::Result;
use docschema_api::{ExportFormat, ExportRequest};
use docschema_bucket::{Exporting, Progress};
use docschema_store::IfMissing;
use futures_util::TryStreamExt;

use crate::output::{self, Output, Status};
use crate::progress::with_progress;
use crate::target::{Only, Target};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    only: Only,
    /// Only documents for which this holds: a comparison such as 'grade>=5', or a JSON Schema (repeatable)
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// Only these fields, such as name,address.city
    #[arg(long, value_name = "FIELDS", value_delimiter = ',')]
    fields: Vec<String>,
    /// Only documents in this layout: NAME, NAME/v2 or NAME/v2..v10
    #[arg(long, value_name = "LAYOUT")]
    layout: Option<String>,
    /// Migrate each document to the newest version, without changing the bucket
    #[arg(long)]
    upgrade: bool,
    /// Put each document's key into this field
    #[arg(long, value_name = "FIELD")]
    key: Option<String>,
    /// Print documents as they are stored, deletion stubs included
    #[arg(long)]
    raw: bool,
    /// Start with a line of the layouts and short names, so that import can read the output
    #[arg(long = "with-forms", requires = "raw")]
    with_encodings: bool,
    /// Add each document's key and revision, so that import --mode replace overwrites no later write
    #[arg(long)]
    revisions: bool,
    /// Print CSV
    #[arg(long, group = "format")]
    csv: bool,
    /// Keep MongoDB's types, as in {"$date": ...} [default: on MongoDB, without --fields]
    #[arg(long, group = "format")]
    extended_json: bool,
    /// Print MongoDB's dates and ids as text, as schemas see them
    #[arg(long, group = "format")]
    plain_json: bool,
    /// Print the Avro schema of these documents instead of them
    #[arg(long, conflicts_with_all = ["csv", "extended_json"])]
    avro_schema: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let Arguments {
        only: Only { kinds, schemas, split },
        conditions,
        fields,
        layout,
        upgrade,
        key,
        raw,
        with_encodings,
        revisions,
        csv,
        extended_json,
        plain_json,
        avro_schema,
        target,
    } = arguments;
    let format = (csv.then_some(ExportFormat::Csv))
        .or(extended_json.then_some(ExportFormat::ExtendedJson))
        .or(plain_json.then_some(ExportFormat::PlainJson));
    let has_conditions = !conditions.is_empty();
    let request = ExportRequest {
        kinds,
        schemas,
        conditions,
        search: None,
        fields,
        layout,
        upgrade,
        key,
        split,
        raw,
        with_encodings,
        format,
        revisions,
    };
    let bucket = target.open(IfMissing::Fail).await?;
    if avro_schema {
        let schema =
            with_progress(async |progress| bucket.export_avro(request, progress).await).await?;
        return Output { json: true }.print(&schema, Vec::new).map(|()| Status::Fine);
    }
    // A raw export also rescues the data of a bucket whose own documents are corrupt.
    if raw && !with_encodings && bucket.snapshot().await.is_ok_and(|it| it.may_hold_compact()) {
        eprintln!("note: to import compact documents elsewhere, export them with --with-forms");
    }
    let print = async |progress: &Progress| {
        let Exporting { mut pieces, fields } = bucket.export(request, progress).await?;
        let mut is_empty = true;
        while let Some(lines) = pieces.try_next().await? {
            if !output::write(&lines)? {
                return Ok(Status::Fine);
            }
            is_empty &= lines.is_empty();
        }
        let missing = fields.missing();
        if is_empty && has_conditions {
            eprintln!("note: no document meets the conditions; are their fields spelt right?");
        } else if !is_empty && !missing.is_empty() {
            eprintln!("note: no document has {}", missing.join(" or "));
        }
        Ok(Status::Fine)
    };
    // On a terminal a bar would be drawn among the documents.
    if std::io::stdout().is_terminal() {
        print(&Progress::default()).await
    } else {
        with_progress(print).await
    }
}

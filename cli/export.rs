//! `docschema export`

use std::io::IsTerminal;

use anyhow::Result;
use docschema_api::ExportRequest;
use docschema_bucket::Progress;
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
    #[arg(long, requires = "raw")]
    with_forms: bool,
    /// Print the Avro schema of these documents instead of them
    #[arg(long)]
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
        with_forms,
        avro_schema,
        target,
    } = arguments;
    let (has_conditions, mut unseen) = (!conditions.is_empty(), fields.clone());
    let request = ExportRequest {
        kinds,
        schemas,
        conditions,
        fields,
        layout,
        upgrade,
        key,
        split,
        raw,
        with_forms,
    };
    let bucket = target.open(IfMissing::Fail).await?;
    if avro_schema {
        let schema =
            with_progress(async |progress| bucket.export_avro(request, progress).await).await?;
        return Output { json: true }.print(&schema, Vec::new).map(|()| Status::Fine);
    }
    // A raw export also rescues the data of a bucket whose own documents are corrupt.
    if raw && !with_forms && bucket.snapshot().await.is_ok_and(|it| it.may_hold_compact()) {
        eprintln!("note: to import compact documents elsewhere, export them with --with-forms");
    }
    let print = async |progress: &Progress| {
        let mut pieces = bucket.export(request, progress).await?;
        let mut is_empty = true;
        while let Some(lines) = pieces.try_next().await? {
            if !output::write(&lines)? {
                return Ok(Status::Fine);
            }
            is_empty &= lines.is_empty();
            unseen.retain(|field| !mentions(&lines, field));
        }
        if is_empty && has_conditions {
            eprintln!("note: no document meets the conditions; are their fields spelt right?");
        } else if !is_empty && !unseen.is_empty() {
            eprintln!("note: no document has {}", unseen.join(" or "));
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

/// Whether some member's name ends as the path `field` does.
fn mentions(lines: &[u8], field: &str) -> bool {
    let end = field.rsplit(['.', '/']).next().unwrap_or_default();
    let quoted = serde_json::json!(end.replace("~1", "/").replace("~0", "~")).to_string();
    String::from_utf8_lossy(lines).contains(&format!("{}:", &quoted[1..]))
}

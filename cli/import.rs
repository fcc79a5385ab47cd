//! `docschema import`

use std::path::PathBuf;

use anyhow::Result;
use docschema_bucket::input::Shape;
use docschema_bucket::{Error, Import, Imported};
use docschema_store::IfMissing;

use crate::files;
use crate::output::{Output, Status, count, with_progress};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// JSON (a list, or one document) or JSON Lines; - for standard input
    file: PathBuf,
    /// The field that holds each document's key [default: _id, or keys in the file's order]
    #[arg(long, value_name = "FIELD")]
    key: Option<String>,
    /// Stamp documents that name no schema with this one's current version
    #[arg(long, value_name = "NAME")]
    schema: Option<String>,
    #[command(flatten)]
    target: Target,
}

pub async fn run(
    Arguments { file, key, schema, target }: Arguments,
    output: Output,
) -> Result<Status> {
    let input = files::documents(&file, Shape::ValuesOrList)?;
    let bucket = target.open(IfMissing::Create).await?;
    let (options, mut tally) = (Import { key, schema }, Imported::default());
    let outcome =
        with_progress(async |progress| bucket.import(input, options, progress, &mut tally).await)
            .await;

    output.print(&tally, || {
        let mut lines = vec![format!("Imported {}", count(tally.imported, "document"))];
        if tally.conflicts > 0 {
            let (left_out, keys) = (count(tally.conflicts, "document"), &tally.conflict_keys);
            lines.push(format!("Left out {left_out} whose key was taken, such as {keys:?}"));
        }
        lines
    })?;
    let Err(error) = outcome else {
        return Ok(if tally.conflicts == 0 { Status::Fine } else { Status::Rejected });
    };
    let is_invalid = matches!(error, Error::Record { .. });
    let failed = match error {
        Error::Record { .. } | Error::Syntax(_) | Error::Io(_) => {
            output.fail(&anyhow::Error::from(error).context(files::label(&file)))
        }
        error => output.fail(&error.into()),
    };
    Ok(if is_invalid { Status::Rejected } else { failed })
}

//! `docschema copy`

use anyhow::Result;
use docschema_bucket::Bucket;
use docschema_store::IfMissing;
use serde_json::json;

use crate::output::{Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// The store to copy to: a URL or a file path
    to: String,
    /// The bucket there, which must be new or empty [default: the same name]
    #[arg(long, value_name = "BUCKET")]
    to_bucket: Option<String>,
    #[command(flatten)]
    target: Target,
}

pub async fn run(Arguments { to, to_bucket, target }: Arguments, output: Output) -> Result<Status> {
    let source = target.open(IfMissing::Fail).await?;
    let store = docschema_store::open(&to, IfMissing::Create).await?;
    let name = to_bucket.as_deref().unwrap_or(source.name());
    let copy = Bucket::open(store, name, IfMissing::Create).await?;
    let copied = with_progress(async |progress| source.copy_to(&copy, progress).await).await?;
    output.print(&json!({ "copied": copied }), || {
        vec![format!("Copied {}, schemas and history included", count(copied, "document"))]
    })?;
    Ok(Status::Fine)
}

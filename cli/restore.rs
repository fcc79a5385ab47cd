//! `docschema restore`

use anyhow::Result;
use docschema_core::version::Version;
use docschema_store::IfMissing;

use crate::output::{Output, Status};
use crate::publish::Publishing;

#[derive(clap::Args)]
pub struct Arguments {
    /// The schema's name
    name: String,
    /// The version to publish anew
    version: Version,
    #[command(flatten)]
    publishing: Publishing,
}

pub async fn run(
    Arguments { name, version, publishing }: Arguments,
    output: Output,
) -> Result<Status> {
    let bucket = publishing.target.open_for(Some(&name), IfMissing::Fail).await?;
    let draft = bucket.draft_from(&name, version, publishing.major).await?;
    publishing.run(&bucket, draft, output).await
}

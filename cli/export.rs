//! `docschema export`

use std::pin::pin;

use anyhow::Result;
use docschema_bucket::Progress;
use docschema_store::IfMissing;
use futures_util::TryStreamExt;

use crate::output::{self, Status};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print documents as they are stored, deletion stubs included
    #[arg(long)]
    raw: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(Arguments { raw, target }: Arguments) -> Result<Status> {
    let (bucket, progress) = (target.open(IfMissing::Fail).await?, Progress::default());
    let mut pieces = pin!(bucket.export(raw, &progress).await?);
    while let Some(lines) = pieces.try_next().await?
        && output::write(&lines)?
    {}
    Ok(Status::Fine)
}

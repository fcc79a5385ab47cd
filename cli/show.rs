//! `docschema show`

use anyhow::Result;

use crate::output::{self, Status};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// NAME or NAME@VERSION
    schema: String,
    #[command(flatten)]
    target: Target,
}

pub async fn run(Arguments { schema, target }: Arguments) -> Result<Status> {
    output::write(format!("{:#}\n", target.release(&schema).await?.value).as_bytes())?;
    Ok(Status::Fine)
}

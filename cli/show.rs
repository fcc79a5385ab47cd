//! `docschema show`

use anyhow::Result;
use serde_json::Value;

use crate::output::{self, Status};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// NAME or NAME@VERSION
    schema: String,
    /// Give the title without the version, for generators that name a class after it
    #[arg(long)]
    plain_title: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(Arguments { schema, plain_title, target }: Arguments) -> Result<Status> {
    let release = target.release(&schema).await?;
    let mut value = Value::clone(&release.value);
    if plain_title {
        value["title"] = (*release.name).into();
    }
    output::write(format!("{value:#}\n").as_bytes())?;
    Ok(Status::Fine)
}

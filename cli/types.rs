//! `docschema types`

use anyhow::Result;
use docschema_store::IfMissing;

use crate::database;
use crate::output::{self, Status};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// One module for every bucket of the store
    #[arg(long)]
    all_buckets: bool,
    /// Give values as MongoDB's driver does, such as ObjectId and Date, and add _id
    #[arg(long)]
    driver: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(Arguments { all_buckets, driver, target }: Arguments) -> Result<Status> {
    let module = match all_buckets {
        true => database::open(&target).await?.types(driver).await?,
        false => target.open(IfMissing::Fail).await?.types(driver).await?,
    };
    output::write(module.as_bytes())?;
    Ok(Status::Fine)
}

//! `docschema types`

use anyhow::Result;
use docschema_store::IfMissing;

use crate::output::{self, Status};
use crate::target::Target;

pub async fn run(target: Target) -> Result<Status> {
    output::write(target.open(IfMissing::Fail).await?.types().await?.as_bytes())?;
    Ok(Status::Fine)
}

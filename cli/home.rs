//! `docschema home`

use anyhow::Result;
use docschema_store::IfMissing;
use serde_json::json;

use crate::output::{Output, Status, count};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// Move them out of the bucket, to a collection or database beside it
    #[arg(long = "move")]
    move_out: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(Arguments { move_out, target }: Arguments, output: Output) -> Result<Status> {
    let bucket = target.open(IfMissing::Fail).await?;
    let moved = if move_out { bucket.move_home().await? } else { 0 };
    let home = bucket.home().await?;
    output.print(
        &json!({"home": home.as_deref().unwrap_or(bucket.name()), "moved": moved}),
        || {
            let place = home.as_deref().unwrap_or("the bucket itself");
            let moved = move_out.then(|| format!("Moved {}", count(moved, "document")));
            moved
                .into_iter()
                .chain([format!("The schemas of {} are kept in {place}", bucket.name())])
                .collect()
        },
    )?;
    Ok(Status::Fine)
}

//! `docschema copy`

use anyhow::{Result, bail};
use docschema_bucket::Bucket;
use docschema_store::{IfMissing, Loss};
use serde_json::json;

use crate::output::{Output, Status, count, counted_line};
use crate::progress::with_progress;
use crate::project::location;
use crate::target::{Target, tell_created};

#[derive(clap::Args)]
pub struct Arguments {
    /// The store to copy to: a URL or a file path
    to: String,
    /// The bucket there, which must be new, empty or an unfinished copy [default: the same name]
    #[arg(long, value_name = "BUCKET")]
    to_bucket: Option<String>,
    /// Copy even if the other store cannot hold everything, such as BSON types or attachments
    #[arg(long)]
    accept_losses: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { to, to_bucket, accept_losses, target } = arguments;
    let source = target.open(IfMissing::Fail).await?;
    let is_new = location::is_missing_file(&to);
    let store = docschema_store::open(&to, IfMissing::Create).await?;
    let losses =
        with_progress(async |progress| source.copy_losses(&*store, progress).await).await?;
    let listed = |heading: &str| {
        let each = losses.iter().map(|(loss, affected)| {
            counted_line(affected.count, describe(*loss), affected.examples.iter().cloned())
        });
        let heading = (!losses.is_empty()).then(|| heading.to_owned());
        heading.into_iter().chain(each).collect::<Vec<_>>()
    };
    if !losses.is_empty() && !accept_losses {
        output.print(&json!({"copied": 0, "losses": losses}), || {
            listed("Documents that would lose")
        })?;
        bail!(
            "nothing was copied, as the other store cannot hold all of it; --accept-losses copies the rest"
        );
    }
    let name = to_bucket.as_deref().unwrap_or(source.name());
    if store.create_bucket(name).await? {
        tell_created(&to, name, is_new);
    }
    let copy = Bucket::open(store, name, IfMissing::Fail).await?;
    let copied = with_progress(async |progress| source.copy_to(&copy, progress).await).await?;
    output.print(&json!({"copied": copied, "losses": losses}), || {
        let summary = format!("Copied {}, schemas and history included", count(copied, "document"));
        [listed("Documents that lost"), vec![summary]].concat()
    })?;
    Ok(Status::Fine)
}

fn describe(loss: Loss) -> &'static str {
    match loss {
        Loss::BsonTypes => "BSON types, such as dates, ids and decimals",
        Loss::Attachments => "their attachments",
        Loss::Conflicts => "their conflicting revisions",
        Loss::Expiry => "their expiry",
        Loss::Value => "everything, as they are not JSON objects",
        Loss::RevisionField => "their own _rev field",
    }
}

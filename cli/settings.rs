//! `docschema settings`

use anyhow::Result;
use docschema_core::compat::Policy;
use docschema_store::{Expect, IfMissing};
use serde_json::json;

use crate::output::{Output, Status};
use crate::target::Target;
use crate::values;

#[derive(clap::Args)]
pub struct Arguments {
    /// The field that holds a document's kind
    #[arg(long, value_name = "FIELD")]
    kind_field: Option<String>,
    /// Validate untagged documents of a kind with a schema; KIND= undoes it (repeatable)
    #[arg(long, value_name = "KIND=SCHEMA", value_parser = values::pair)]
    kind: Vec<(String, String)>,
    /// Set a schema's policy: both, backward, forward or none (repeatable)
    #[arg(long, value_name = "SCHEMA=POLICY", value_parser = values::named_word::<Policy>)]
    policy: Vec<(String, Policy)>,
    #[command(flatten)]
    target: Target,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { kind_field, kind, policy, target } = arguments;
    let writes = kind_field.is_some() || !kind.is_empty() || !policy.is_empty();
    let bucket = target.open(if writes { IfMissing::Create } else { IfMissing::Fail }).await?;
    let snapshot = bucket.snapshot().await?;
    let mut settings = snapshot.catalog.settings().clone();
    if writes {
        settings.kind_field = kind_field.unwrap_or(settings.kind_field);
        settings.kinds.extend(kind);
        settings.kinds.retain(|_, schema| !schema.is_empty());
        settings.policies.extend(policy);
        bucket.put_settings(&settings, Expect::unchanged(snapshot.settings_revision())).await?;
    }
    output.print(&settings, || {
        let kinds = settings.kinds.iter().map(|(kind, schema)| format!("kind {kind}: {schema}"));
        let policies = snapshot.catalog.history().set().names().map(|name| {
            format!(
                "policy of {name}: {}",
                json!(settings.policy(name)).as_str().unwrap_or_default()
            )
        });
        let field = format!("kind field: {}", settings.kind_field);
        std::iter::once(field).chain(kinds).chain(policies).collect()
    })?;
    Ok(Status::Fine)
}

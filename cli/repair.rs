//! `docschema repair`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use docschema_bucket::Repaired;
use docschema_core::set::keys;
use docschema_store::IfMissing;
use serde_json::json;

use crate::files;
use crate::output::{self, Output, Status};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// One of docschema's own documents, such as docSchemas
    key: String,
    /// The mended document. Without it, the stored text is printed and nothing changes
    file: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
}

pub async fn run(Arguments { key, file, target }: Arguments, output: Output) -> Result<Status> {
    ensure!(keys::is_reserved(&key), "{key:?} is data: replace it with `import --mode replace`");
    let bucket = target.open(IfMissing::Fail).await?;
    let Some(file) = file else {
        output::write(&bucket.document(&key).await?.text)?;
        return Ok(Status::Fine);
    };
    let Repaired { kept, lost, altered } = bucket.repair(&key, files::json(&file)?).await?;
    let named = altered.iter().map(|(name, version)| json!({"name": name, "version": version}));
    output.print(&json!({"kept": kept, "lost": lost, "altered": Vec::from_iter(named)}), || {
        let mut lines = vec![format!("Replaced {key}")];
        lines.extend(kept.iter().map(|kept| format!("Its damaged text is kept as {kept}")));
        lines.extend(
            lost.iter().map(|it| format!("Missing from history: {} {}", it.name, it.version)),
        );
        lines.extend(altered.iter().map(|(name, version)| {
            format!(
                "Warning: {name} {version} now differs from what was published; audit its documents"
            )
        }));
        lines
    })?;
    Ok(Status::Fine)
}

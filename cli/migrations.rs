//! `docschema migrations`

use std::path::PathBuf;

use anyhow::Result;
use docschema_api::{ProposalQuery, Proposed};
use docschema_core::migrate::{Event, Migration, Stage};
use docschema_store::IfMissing;

use crate::files;
use crate::migrate::Named;
use crate::output::{Output, Status, count, printable};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the stored migrations (the default)
    List,
    /// Print a migration for the changes between two versions, to review and add
    Propose {
        #[command(flatten)]
        named: Named,
        /// [default: the version before --to]
        #[arg(long, value_name = "VERSION")]
        from: Option<String>,
        /// [default: the newest]
        #[arg(long, value_name = "VERSION")]
        to: Option<String>,
    },
    /// Store a migration, in place of one between the same versions
    Add { file: PathBuf },
    /// Show what became of each field, from version to version
    Lineage(Named),
}

pub async fn run(Arguments { action, target }: Arguments, output: Output) -> Result<Status> {
    let named = match &action {
        Some(Action::Propose { named, .. } | Action::Lineage(named)) => Some(named.name.as_str()),
        _ => None,
    };
    let bucket = target.open_for(named, IfMissing::Fail).await?;
    match action.unwrap_or(Action::List) {
        Action::List => {
            let stored = bucket.migrations().await?;
            output.print(&stored, || stored.migrations.iter().map(summary).collect())?;
        }
        Action::Propose { named: Named { name, layout }, from, to } => {
            let query = ProposalQuery { layout, from, to };
            let Proposed { migration, notes } = bucket.propose_migration(&name, query).await?;
            Output { json: true }.print(&migration, Vec::new)?;
            notes.iter().for_each(|note| eprintln!("note: {}", printable(note)));
        }
        Action::Add { file } => {
            let migration = files::json(&file)?;
            bucket.add_migration(&migration).await?;
            output.print(&migration, || vec![format!("Stored {}", summary(&migration))])?;
        }
        Action::Lineage(Named { name, layout }) => {
            let lineage = bucket.lineage(&name, layout).await?;
            output.print(&lineage, || {
                lineage.fields.iter().flat_map(|it| trail(&it.stages)).collect()
            })?;
        }
    }
    Ok(Status::Fine)
}

pub fn summary(Migration { schema, layout, from, to, steps, .. }: &Migration) -> String {
    let name = schema.as_deref().or(layout.as_deref()).unwrap_or_default();
    format!("{name} {from} -> {to}: {}", count(steps.len() as u64, "step"))
}

fn trail(stages: &[Stage]) -> Vec<String> {
    let line = |Stage { version, path, event, from, expression }: &Stage| {
        let detail = match (expression, event) {
            (Some(expression), _) => format!(" = {expression}"),
            (_, Event::Renamed | Event::Moved) => format!(" from {}", from.join(", ")),
            _ => String::new(),
        };
        format!("  {version}  {} {path}{detail}", format!("{event:?}").to_lowercase())
    };
    let events = stages.iter().filter(|stage| stage.event != Event::Kept).map(line);
    stages.last().map(|last| last.path.clone()).into_iter().chain(events).collect()
}

//! `docschema layouts`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use docschema_api::{BucketEncodings, LayoutRequest};
use docschema_core::compact::{self, Definition, Layout, LayoutId, LayoutReport, Misread};
use docschema_store::IfMissing;

use crate::files;
use crate::output::{Output, Status, count};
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
    /// List the layouts, the short names and the form of each compacted schema (the default)
    List,
    /// Publish the next version of a layout, from a file or derived from a schema
    Publish {
        name: String,
        /// A layout document: {"fields": [...]}
        #[arg(required_unless_present = "schema")]
        file: Option<PathBuf>,
        /// Tie it to this schema, given as NAME or NAME@VERSION
        #[arg(long)]
        schema: Option<String>,
        /// Only show what would be published
        #[arg(long)]
        dry_run: bool,
    },
    /// Show what a program with the new layout would misread in documents of the old one
    Check {
        /// A file, or a layout of the bucket such as triangle/v1
        old: String,
        new: String,
    },
    /// Hold the documents of a layout to a schema, given as NAME or NAME@VERSION
    Tie { layout: LayoutId, schema: String },
}

pub async fn run(Arguments { action, target }: Arguments, output: Output) -> Result<Status> {
    match action.unwrap_or(Action::List) {
        Action::List => {
            let encodings = target.open(IfMissing::Fail).await?.encodings().await?;
            output.print(&encodings, || listing(&encodings))?;
        }
        Action::Publish { name, file, schema, dry_run } => {
            let given: LayoutRequest =
                file.as_deref().map(layout_file).transpose()?.unwrap_or_default();
            let request = LayoutRequest { schema: schema.or(given.schema.clone()), ..given };
            let bucket =
                target.open(if dry_run { IfMissing::Fail } else { IfMissing::Create }).await?;
            let published = bucket.publish_layout(&name, &request, dry_run).await?;
            output.print(&published, || {
                let verb = if dry_run { "Would publish" } else { "Published" };
                let added =
                    published.added.iter().map(|(id, it)| format!("{verb} {}", describe(id, it)));
                let known = (!published.is_new)
                    .then(|| format!("{} has these fields already.", published.layout));
                added.chain(known).chain(published.report.iter().flat_map(explain)).collect()
            })?;
        }
        Action::Check { old, new } => {
            let report = compact::check(
                &definition(&old, &target).await?,
                &definition(&new, &target).await?,
            );
            output.print(&report, || explain(&report))?;
            return Ok(if report.safe { Status::Fine } else { Status::Rejected });
        }
        Action::Tie { layout, schema } => {
            let tie = target.open(IfMissing::Fail).await?.tie_layout(&layout, &schema).await?;
            output.print(&tie, || {
                vec![format!("Tied {layout} to {} {}.", tie.schema, tie.version)]
            })?;
        }
    }
    Ok(Status::Fine)
}

async fn definition(given: &str, target: &Target) -> Result<Definition> {
    if let Some(id) = given.parse::<LayoutId>().ok().filter(|_| !Path::new(given).exists()) {
        let mut layouts = target.open(IfMissing::Fail).await?.encodings().await?.layouts;
        return layouts
            .remove(&id)
            .with_context(|| format!("the bucket has no usable layout {id}"));
    }
    let id = LayoutId { name: given.to_owned(), version: 1 };
    Ok(Layout::new(id, layout_file(Path::new(given))?)?.definition)
}

fn layout_file<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let shape = r#"a layout is a file with {"fields": [...]}, or in `check` also NAME/vN"#;
    files::json(path).map_err(|error| anyhow::anyhow!("{error:#}; {shape}"))
}

fn describe(id: &LayoutId, definition: &Definition) -> String {
    let tie =
        definition.tied_to.as_ref().map(|tie| format!(", tied to {} {}", tie.schema, tie.version));
    format!("{id} {}{}", serde_json::json!(definition.fields), tie.unwrap_or_default())
}

fn listing(BucketEncodings { layouts, broken, names, schemas }: &BucketEncodings) -> Vec<String> {
    (layouts.iter().map(|(id, definition)| describe(id, definition)))
        .chain(broken.iter().map(|(id, why)| format!("{id} is unusable: {why}")))
        .chain((!names.is_empty()).then(|| count(names.len() as u64, "short name")))
        .chain(
            schemas
                .iter()
                .map(|(name, it)| format!("{name} is written in the {} form", it.encoding)),
        )
        .collect()
}

fn explain(report: &LayoutReport) -> Vec<String> {
    let verdict = match report.safe {
        true => "Safe: every old slot keeps its meaning.",
        false => "Old documents must keep their own version: with the new layout,",
    };
    let misread = |Misread { slot, written_as, read_as }: &Misread| match read_as {
        Some(read_as) => format!("  slot {slot}, {written_as}, would be read as {read_as}"),
        None => format!("  slot {slot}, {written_as}, would be lost"),
    };
    let changes = report.changes.iter().map(|change| change.message.clone());
    changes.chain([verdict.to_owned()]).chain(report.misread.iter().map(misread)).collect()
}

//! `docschema join`

use anyhow::Result;
use docschema_api::{BucketRelations, JoinGroup, JoinIndexState, JoinQuery};
use docschema_bucket::{Bucket, Progress};
use docschema_core::relations::{JoinSummary, Pattern};
use docschema_store::IfMissing;
use serde::Serialize;

use crate::output::{self, Output, Status};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// The schema of the parents [default: list the joins and their indexes]
    #[arg(requires = "to")]
    from: Option<String>,
    /// The schema of their children, or the field in which they are embedded
    to: Option<String>,
    /// The field that relates them, where there are several
    #[arg(long, value_name = "FIELD", requires = "from")]
    via: Option<String>,
    /// Only the parent with this key
    #[arg(long, requires = "from")]
    key: Option<String>,
    /// Also give the documents that each child refers to
    #[arg(long, requires = "from")]
    far: bool,
    /// Print collated rows instead of nested documents
    #[arg(long, requires = "from")]
    rows: bool,
    /// Only this many parents
    #[arg(long, value_name = "N", requires = "from")]
    limit: Option<usize>,
    /// Create an index or view in the database for every reference
    #[arg(long, conflicts_with = "from")]
    install: bool,
    /// With --install, only print the definitions
    #[arg(long, requires = "install")]
    dry_run: bool,
    /// Remove those indexes or views
    #[arg(long, conflicts_with_all = ["from", "install"])]
    uninstall: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { from, to, via, key, far, rows, limit, install, dry_run, uninstall, target } =
        arguments;
    let bucket = target.open(IfMissing::Fail).await?;
    if let Some((from, to)) = from.zip(to) {
        print_join(&bucket, JoinQuery { from, to, via, key, far, rows, after: None, limit })
            .await?;
        return Ok(Status::Fine);
    }
    let relations = match (install && !dry_run, uninstall) {
        (true, _) => bucket.install_join_indexes(&Progress::default()).await?,
        (_, true) => bucket.remove_join_indexes().await?,
        _ => bucket.relations().await?,
    };
    output.print(&relations, || lines(&relations, dry_run))?;
    Ok(Status::Fine)
}

/// As JSON Lines.
async fn print_join(bucket: &Bucket, query: JoinQuery) -> Result<()> {
    let (rows, mut left) = (query.rows, query.limit.unwrap_or(usize::MAX));
    let mut joining = bucket.joining(query, &Progress::default()).await?;
    if joining.scans() {
        eprintln!(
            "note: no index serves this join, so the whole bucket is read; see `docschema join --install`"
        );
    }
    // A nested document is complete only once another parent follows it.
    let mut open: Option<JoinGroup> = None;
    let mut wanted = true;
    while wanted && let Some(groups) = joining.advance().await? {
        let mut text = Vec::new();
        for mut group in groups {
            wanted = group.continued || left > 0;
            left -= usize::from(!group.continued && wanted);
            match &mut open {
                _ if !wanted => break,
                _ if rows => group.into_rows().try_for_each(|row| push_line(&mut text, &row))?,
                Some(open) if group.continued => open.children.append(&mut group.children),
                _ => open.replace(group).iter().try_for_each(|done| push_line(&mut text, done))?,
            }
        }
        wanted &= output::write(&text)?;
    }
    let mut text = Vec::new();
    open.iter().try_for_each(|last| push_line(&mut text, last))?;
    Ok(output::write(&text).map(drop)?)
}

/// A stored document may have line breaks, though only between its tokens.
fn push_line(text: &mut Vec<u8>, value: &impl Serialize) -> Result<()> {
    let start = text.len();
    serde_json::to_writer(&mut *text, value)?;
    text[start..]
        .iter_mut()
        .for_each(|byte| *byte = if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte });
    text.push(b'\n');
    Ok(())
}

pub fn pattern_name(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::Embedded => "embedded",
        Pattern::Related => "related documents",
        Pattern::KeyList => "list of keys",
        Pattern::Relationship => "relationship documents",
    }
}

fn lines(
    BucketRelations { joins, indexes, .. }: &BucketRelations,
    definitions: bool,
) -> Vec<String> {
    if joins.is_empty() {
        return vec![
            "Nothing can be joined. Mark the fields that hold keys with x-references.".to_owned(),
        ];
    }
    let join = |JoinSummary { from, to, via, pattern }: &JoinSummary| {
        format!("  {from} {to} --via {via}  ({})", pattern_name(*pattern))
    };
    let mut lines = vec!["Joins".to_owned()];
    lines.extend(joins.iter().map(join).chain((!indexes.is_empty()).then(|| "Indexes".to_owned())));
    for JoinIndexState { reference, installed, definition } in indexes {
        let state = match (installed, definition) {
            (true, _) => "installed",
            (false, Some(_)) => "not installed",
            (false, None) => "cannot be indexed, so joins read the whole bucket",
        };
        lines.push(format!("  {reference}: {state}"));
        let shown = definition.iter().filter(|_| definitions).flat_map(|text| text.lines());
        lines.extend(shown.map(|line| format!("    {line}")));
    }
    lines
}

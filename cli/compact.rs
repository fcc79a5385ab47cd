//! `docschema compact`

use std::collections::BTreeMap;

use anyhow::Result;
use docschema_api::{CompactRequest, Compaction, OtherEncoding, Rewritten};
use docschema_bucket::Progress;
use docschema_core::compact::EncodingKind;
use docschema_store::IfMissing;

use crate::output::{FirstFew, Output, Status, count};
use crate::progress::with_progress;
use crate::target::Target;
use crate::values::word;

const SHOWN_KEYS: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// A schema, or else a layout without its version
    name: String,
    /// positional, bytes, short-names or plain
    #[arg(long = "as", value_name = "FORM", value_parser = word::<EncodingKind>)]
    encoding: EncodingKind,
    /// Only report the bytes that it would save, raw and compressed
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    target: Target,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments { name, encoding, dry_run, target } = arguments;
    let (bucket, request) =
        (target.open(IfMissing::Fail).await?, CompactRequest { name, encoding, dry_run });
    let done =
        with_progress(async |progress: &Progress| bucket.compact(&request, progress).await).await?;
    output.print(&done, || lines(&done))?;
    Ok(status(&done.documents))
}

fn lines(done: &Compaction) -> Vec<String> {
    let Compaction {
        encoding, dry_run, documents, before, after, layouts, names, overhead, ..
    } = done;
    let verb = if *dry_run { "Would convert" } else { "Converted" };
    let (changed, unchanged) = (count(documents.changed, "document"), documents.unchanged);
    let mut lines =
        vec![format!("{verb} {changed} to the {encoding} form; {unchanged} had it already.")];
    for OtherEncoding { encoding, documents, cause } in &done.other_encodings {
        lines.push(format!("  the {encoding} form instead for {documents} of them: {cause}"));
    }
    lines.push(saving("raw:       ", before.raw, after.raw));
    lines.extend(before.compressed.zip(after.compressed).map(|(a, b)| saving("compressed:", a, b)));
    let added = layouts.iter().map(ToString::to_string);
    let added =
        Vec::from_iter(added.chain((*names > 0).then(|| count(*names as u64, "short name"))));
    if !added.is_empty() {
        lines.push(format!("  adds {} ({overhead} bytes)", added.join(", ")));
    }
    lines.extend(failures(documents));
    lines
}

fn saving(label: &str, before: u64, after: u64) -> String {
    let share = 100.0 * before.abs_diff(after) as f64 / before.max(1) as f64;
    let change = if after > before { "larger" } else { "saved" };
    format!("  {label} {before} -> {after} bytes, {share:.1}% {change}")
}

pub fn failures(documents: &Rewritten) -> Vec<String> {
    let title = (documents.failed > 0)
        .then(|| format!("Left as they were: {}", count(documents.failed, "document")));
    let mut by_error = BTreeMap::<&str, Vec<&str>>::new();
    for failure in &documents.failures {
        by_error.entry(&failure.error).or_default().push(&failure.key);
    }
    let listed = by_error.into_iter().map(|(error, keys)| {
        let keys = FirstFew::of(&keys, keys.len() as u64, SHOWN_KEYS);
        format!("  {}: {error}", keys.joined(" and others"))
    });
    title.into_iter().chain(listed).collect()
}

pub fn status(documents: &Rewritten) -> Status {
    if documents.failed == 0 { Status::Fine } else { Status::Rejected }
}

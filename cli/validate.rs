//! `docschema validate`

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use docschema_bucket::input::{Chunk, Dialect, Record, Shape};
use docschema_bucket::parallel;
use docschema_core::json::Position;
use docschema_core::schema::graph::{Applies, NodeId};
use docschema_core::validate::{Issue, Messages, Validator};
use futures_util::TryStreamExt;
use serde::Serialize;

use crate::files::{self, Reading};
use crate::output::{Output, Status, describe};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// A schema file, FILE#POINTER or, with --store or --bucket, NAME or NAME@VERSION
    schema: String,
    /// JSON (a list, or one document), JSON Lines or YAML; - for standard input
    #[arg(default_value = "-", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What a file that is an array holds [default: documents, unless the schema is of arrays]
    #[arg(long, value_name = "HOLDS")]
    array: Option<ArrayHolds>,
    /// Read MongoDB's Extended JSON, such as {"$date": ...} [default: in documents with an _id]
    #[arg(long)]
    extended_json: bool,
    /// Take {"$date": ...} and the like for ordinary objects
    #[arg(long, conflicts_with = "extended_json")]
    plain_json: bool,
    /// Read the documents as YAML [default: if the file is named .yaml or .yml]
    #[arg(long)]
    yaml: bool,
    /// Explain at most this many invalid documents; all are counted
    #[arg(long, default_value_t = 100, value_name = "N")]
    limit: usize,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ArrayHolds {
    Documents,
    OneDocument,
}

#[derive(Default, Serialize)]
struct Tally {
    valid: u64,
    invalid: u64,
    failures: Vec<Failure>,
}

#[derive(Serialize)]
struct Failure {
    file: String,
    #[serde(flatten)]
    position: Position,
    issues: Vec<Issue>,
}

pub async fn run(arguments: Arguments, output: Output) -> Result<Status> {
    let Arguments {
        schema: name,
        files,
        array,
        extended_json,
        plain_json,
        yaml,
        limit,
        reading,
        target,
    } = arguments;
    let schema = match target.named_schema(name.as_ref()).await? {
        Some((_, schema)) => schema,
        None => reading.schema(name.as_ref())?,
    };
    let compiled = Validator::with_graph(&schema, reading.options());
    let (validator, graph) = compiled.map_err(|error| match schema.origins() {
        [] => anyhow::Error::from(error).context(name),
        _ => files::blame(&schema, error),
    })?;
    let validator = Arc::new(validator);
    reading.warnings(&schema).iter().for_each(|warning| eprintln!("{warning}"));
    let whole = || graph.describes_arrays();
    // A schema of CouchDB's own answers is about the whole file, not the documents in it.
    let top = graph.applying([NodeId::ROOT], Applies::AsTest);
    let describes_envelope =
        top.iter().any(|id| graph[*id].names("docs") || graph[*id].names("rows"));
    let shape = match array.map_or_else(whole, |holds| holds == ArrayHolds::OneDocument) {
        true => Shape::Values,
        false => Shape::ValuesOrList,
    };

    let mut tally = Tally::default();
    let remaining = Arc::new(AtomicUsize::new(limit));
    for path in &files {
        let (validator, left, file) = (validator.clone(), remaining.clone(), files::label(path));
        let work = move |chunk| Ok(check(&validator, &chunk, &file, left.load(Relaxed)));
        ensure!(
            !files::is_table(path),
            "{}: validate reads JSON; import checks CSV",
            files::label(path)
        );
        let read = if yaml { files::yaml_documents } else { files::documents };
        let input = read(path, shape)?.in_dialect(Dialect::asked(extended_json, plain_json));
        let input = if describes_envelope { input.without_envelopes() } else { input };
        let mut parts = pin!(parallel::ordered(input.chunks(), work));
        while let Some(part) = parts.try_next().await.with_context(|| files::label(path))? {
            tally.valid += part.valid;
            tally.invalid += part.invalid;
            tally.failures.extend(part.failures.into_iter().take(remaining.load(Relaxed)));
            remaining.store(limit - tally.failures.len(), Relaxed);
        }
    }
    output.print(&tally, || lines(&tally))?;
    Ok(if tally.invalid == 0 { Status::Fine } else { Status::Rejected })
}

fn check(validator: &Validator, chunk: &Chunk, file: &str, remaining: usize) -> Tally {
    let mut tally = Tally::default();
    for record in chunk.records() {
        if record.parse().is_ok_and(|document| validator.accepts(&document)) {
            tally.valid += 1;
            continue;
        }
        tally.invalid += 1;
        if tally.failures.len() < remaining {
            let (position, issues) = explain(validator, &record);
            tally.failures.push(Failure { file: file.to_owned(), position, issues });
        }
    }
    tally
}

/// A malformed line is one invalid document: the lines after it can still be read.
fn explain(validator: &Validator, record: &Record<'_>) -> (Position, Vec<Issue>) {
    match record.parse().map(|document| validator.explain(&document, &Messages::default())) {
        Ok(issues) => (record.position(), issues),
        Err(error) => {
            let issue = Issue { path: Vec::new(), keyword: "syntax".into(), message: error.cause };
            (Position { line: error.line, column: error.column }, vec![issue])
        }
    }
}

fn lines(tally: &Tally) -> Vec<String> {
    let mut lines = Vec::new();
    for Failure { file, position: Position { line, column }, issues } in &tally.failures {
        lines.extend(issues.iter().map(|it| format!("{file}:{line}:{column}: {}", describe(it))));
    }
    let shown = tally.failures.len() as u64;
    let note = if shown < tally.invalid {
        format!(" ({shown} shown; see --limit)")
    } else {
        String::new()
    };
    lines.push(format!("{} valid, {} invalid{note}", tally.valid, tally.invalid));
    lines
}

//! `docschema validate`

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use docschema_bucket::input::{Chunk, Record, Shape};
use docschema_bucket::parallel;
use docschema_core::json::Position;
use docschema_core::schema::graph::Graph;
use docschema_core::validate::{Issue, Validator};
use futures_util::TryStreamExt;
use serde::Serialize;

use crate::files::{self, Reading};
use crate::output::{Output, Status, describe};
use crate::target::Target;

#[derive(clap::Args)]
pub struct Arguments {
    /// A schema file or, with --store or --bucket, NAME or NAME@VERSION
    schema: String,
    /// JSON (a list, or one document) or JSON Lines; - for standard input
    #[arg(default_value = "-", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What a file that is an array holds [default: documents, unless the schema is of arrays]
    #[arg(long, value_name = "HOLDS")]
    array: Option<ArrayHolds>,
    /// Read MongoDB's Extended JSON [default: if the first _id is such as {"$oid": ...}]
    #[arg(long)]
    extended_json: bool,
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
    let Arguments { schema: name, files, array, extended_json, limit, reading, target } = arguments;
    let schema = match target.is_given() && !Path::new(&name).is_file() {
        true => target.release(&name).await?.schema(),
        false => files::schema(name.as_ref())?.with_resources(reading.resources()?),
    };
    let validator = Arc::new(Validator::new(&schema, reading.options()).context(name)?);
    let whole = || Graph::new(&schema, reading.options()).is_ok_and(|it| it.describes_arrays());
    let shape = match array.map_or_else(whole, |holds| holds == ArrayHolds::OneDocument) {
        true => Shape::Values,
        false => Shape::ValuesOrList,
    };

    let mut tally = Tally::default();
    let room = Arc::new(AtomicUsize::new(limit));
    for path in &files {
        let (validator, left, file) = (validator.clone(), room.clone(), files::label(path));
        let work = move |chunk| Ok(check(&validator, &chunk, &file, left.load(Relaxed)));
        ensure!(
            !files::is_table(path),
            "{}: validate reads JSON; import checks CSV",
            files::label(path)
        );
        let input = files::documents(path, shape)?.extended_if(extended_json);
        let mut parts = pin!(parallel::ordered(input.chunks(), work));
        while let Some(part) = parts.try_next().await.with_context(|| files::label(path))? {
            tally.valid += part.valid;
            tally.invalid += part.invalid;
            tally.failures.extend(part.failures.into_iter().take(room.load(Relaxed)));
            room.store(limit - tally.failures.len(), Relaxed);
        }
    }
    output.print(&tally, || lines(&tally))?;
    Ok(if tally.invalid == 0 { Status::Fine } else { Status::Rejected })
}

fn check(validator: &Validator, chunk: &Chunk, file: &str, room: usize) -> Tally {
    let mut tally = Tally::default();
    for record in chunk.records() {
        if validator.is_valid(record.text) == Ok(true) {
            tally.valid += 1;
            continue;
        }
        tally.invalid += 1;
        if tally.failures.len() < room {
            let (position, issues) = explain(validator, &record);
            tally.failures.push(Failure { file: file.to_owned(), position, issues });
        }
    }
    tally
}

/// A malformed line is one invalid document: the lines after it can still be read.
fn explain(validator: &Validator, record: &Record<'_>) -> (Position, Vec<Issue>) {
    match validator.issues(record.text).map_err(|error| record.in_file(error)) {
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

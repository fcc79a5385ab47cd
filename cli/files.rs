//! Reads the schemas and documents that arguments name. The path `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use docschema_bucket::input::{self, Input, Shape};
use docschema_core::schema::{Options, Resources, Schema};
use docschema_core::set;

/// How a schema in a file is read.
#[derive(Debug, Clone, clap::Args)]
pub struct Reading {
    /// A schema that `$ref` may reach, by its file name or `$id` (repeatable)
    #[arg(long = "ref", value_name = "FILE")]
    references: Vec<PathBuf>,
    /// Do not assert `format`
    #[arg(long)]
    no_formats: bool,
}

impl Reading {
    pub fn options(&self) -> Options {
        Options { formats: !self.no_formats, ..set::OPTIONS }
    }

    pub fn resources(&self) -> Result<Resources> {
        let named = |path: &PathBuf| {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            let name = file.strip_suffix(".json").unwrap_or(&file).to_owned();
            Ok((name, schema(path)?.value().clone()))
        };
        self.references.iter().map(named).collect()
    }
}

pub fn label(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path == "-" {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| label(path))?))
}

pub fn schema(path: &Path) -> Result<Schema> {
    let mut text = Vec::new();
    input::decoded(open(path)?).read_to_end(&mut text).with_context(|| label(path))?;
    Schema::parse(&text).with_context(|| label(path))
}

/// `shape` applies unless the file's name says it is JSON Lines.
pub fn documents(path: &Path, shape: Shape) -> Result<Input> {
    let extension = path.extension().unwrap_or_default();
    let lines = ["jsonl", "ndjson"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    Ok(Input::new(open(path)?, if lines { Shape::Lines } else { shape }))
}

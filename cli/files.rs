//! Reads and writes the files that arguments name. The path `-` is standard input.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use docschema_bucket::input::{self, Input, MAX_RECORD_BYTES, Shape};
use docschema_core::schema::{MAX_SCHEMA_BYTES, Options, Resources, Schema};
use docschema_core::set;
use serde::Serialize;
use serde::de::DeserializeOwned;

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

pub fn open(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path == "-" {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| label(path))?))
}

fn text(path: &Path, most: usize) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    let mut source = input::decoded(open(path)?).take(most as u64 + 1);
    source.read_to_end(&mut text).with_context(|| label(path))?;
    ensure!(text.len() <= most, "{}: the file is larger than {} MiB", label(path), most >> 20);
    // Errors count lines by LF.
    input::feed_lone_returns(&mut text);
    Ok(text)
}

pub fn schema(path: &Path) -> Result<Schema> {
    Schema::parse(&text(path, MAX_SCHEMA_BYTES)?).with_context(|| label(path))
}

pub fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    docschema_core::json::parse(&text(path, MAX_RECORD_BYTES)?).with_context(|| label(path))
}

/// Writes JSON so that a crash leaves either the old file or the new one.
pub fn replace(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || {
        let path = std::path::absolute(path)?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all((serde_json::to_string_pretty(value)? + "\n").as_bytes())?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(&path).map(drop)?)
    };
    write().with_context(|| label(path))
}

pub fn is_table(path: &Path) -> bool {
    has_extension(path, &["csv", "tsv"])
}

pub fn has_extension(path: &Path, known: &[&str]) -> bool {
    known.iter().any(|known| path.extension().unwrap_or_default().eq_ignore_ascii_case(known))
}

/// `shape` applies unless the file's name says it is JSON Lines.
pub fn documents(path: &Path, shape: Shape) -> Result<Input> {
    let lines = has_extension(path, &["jsonl", "ndjson"]);
    Ok(Input::new(open(path)?, if lines { Shape::Lines } else { shape }))
}

//! Reads and writes the files that arguments name. The path `-` is standard input.

mod finder;
mod folder;
mod schemas;

use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use docschema_bucket::input::{self, Input, MAX_RECORD_BYTES, Shape};
use docschema_core::schema::file::SchemaFile;
use docschema_core::syntax::{YAML_EXTENSIONS, comments, yaml};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

pub use finder::Names;
pub use folder::{Folder, data_files, file_name};
pub use schemas::{Reading, Sources, blame, split};

/// YAML and JSON with comments are read whole.
const MAX_YAML_BYTES: usize = 64 << 20;
const MAX_COMMENTED_BYTES: usize = 16 << 20;
/// A larger `.json` file was written by a program, and has no comments to look for.
const MAX_PROBED_BYTES: u64 = 1 << 20;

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
    docschema_core::json::lines::feed_lone_returns(&mut text);
    Ok(text)
}

pub fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    docschema_core::json::parse(&text(path, MAX_RECORD_BYTES)?).with_context(|| label(path))
}

/// Like [`json`] for a file that may also have comments, or be YAML.
pub fn value<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let file = SchemaFile::parse(&label(path), &text(path, MAX_RECORD_BYTES)?);
    T::deserialize(&**file.with_context(|| label(path))?.value()).with_context(|| label(path))
}

pub fn string(path: &Path, most: usize) -> Result<String> {
    let text = String::from_utf8(text(path, most)?);
    text.ok().with_context(|| format!("{}: the text is not UTF-8", label(path)))
}

/// Writes JSON so that a crash leaves either the old file or the new one.
pub fn replace(path: &Path, value: &impl Serialize) -> Result<()> {
    replace_text(path, (serde_json::to_string_pretty(value)? + "\n").as_bytes())
}

/// A symbolic link stays, and leads to the new text.
pub fn replace_text(path: &Path, text: &[u8]) -> Result<()> {
    let write = || {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(text)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        anyhow::Ok(file.persist(&path).map(drop)?)
    };
    write().with_context(|| label(path))
}

/// Makes its folder too, and never takes the place of another file.
pub fn create(path: &Path, text: &str) -> Result<()> {
    let write = || {
        path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
        File::create_new(path)?.write_all(text.as_bytes())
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
    if has_extension(path, &YAML_EXTENSIONS) {
        return yaml_documents(path, shape);
    }
    let is_small = |file: std::fs::Metadata| file.is_file() && file.len() <= MAX_PROBED_BYTES;
    if has_extension(path, &["jsonc"])
        || (has_extension(path, &["json"]) && path.metadata().is_ok_and(is_small))
    {
        let text = text(path, MAX_COMMENTED_BYTES)?;
        let mut values = serde_json::Deserializer::from_slice(&text).into_iter::<IgnoredAny>();
        let faulty = str::from_utf8(&text).ok().filter(|_| values.any(|value| value.is_err()));
        let plain = faulty.and_then(|text| comments::blanked(&label(path), text));
        return Ok(Input::new(Cursor::new(plain.map_or(text, String::into_bytes)), shape));
    }
    let lines = has_extension(path, &["jsonl", "ndjson"]);
    Ok(Input::new(open(path)?, if lines { Shape::Lines } else { shape }))
}

pub fn yaml_documents(path: &Path, shape: Shape) -> Result<Input> {
    let text = string(path, MAX_YAML_BYTES)?;
    Ok(Input::new(Cursor::new(yaml::to_json(&text).with_context(|| label(path))?), shape))
}

//! The folder of a project that holds one bucket's schemas, each in a file of its name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use docschema_core::schema::file::{SchemaFile, Schemas};
use docschema_core::schema::{Dialect, Schema};
use percent_encoding::{percent_decode_str, percent_encode_byte};

use super::finder::{Finder, Names, schema_files};
use super::label;

pub struct Folder {
    path: PathBuf,
    finder: Finder,
}

impl Folder {
    /// A `$ref` may reach the files of `shared` by name. Git keeps no empty folders, so one that
    /// is missing is empty.
    pub fn open(path: &Path, shared: &[PathBuf], draft: Option<Dialect>) -> Result<Self> {
        let shared: Vec<_> = shared.iter().filter(|it| it.exists()).cloned().collect();
        let finder = Finder::new(&shared, path.is_dir().then_some(path), draft, Names::Bucket)?;
        Ok(Self { path: path.to_owned(), finder })
    }

    /// As they would be published. Files in inner folders are only there to be referred to, so
    /// this also names those that are not.
    pub fn schemas(&self) -> Result<(Schemas, Vec<String>)> {
        let (own, inner): (Vec<_>, Vec<_>) =
            data_files(&self.path)?.into_iter().partition(|it| it.parent() == Some(&self.path));
        let mut schemas = Schemas::new();
        for path in own {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let name = percent_decode_str(&stem).decode_utf8_lossy().into_owned();
            if schemas.insert(name.clone(), self.schema(&self.finder.load(&path)?)?).is_some() {
                bail!("{}: another file of this folder is also named {name}", label(&path));
            }
        }
        let unused = inner.iter().filter(|path| !self.finder.has_reached(path));
        Ok((schemas, unused.map(|path| label(path)).collect()))
    }

    /// The schema that `file` would hold if it had this text.
    pub fn with_text(&self, file: &SchemaFile, text: &str) -> Result<Schema> {
        let other = SchemaFile::parse(file.name(), text.as_bytes());
        let other = other.with_context(|| file.name().to_owned())?;
        self.schema(&Arc::new(other.placed(Some(file.uri()), None)))
    }

    fn schema(&self, file: &Arc<SchemaFile>) -> Result<Schema> {
        Ok(self.finder.with_meta_schemas(file.schema("", &self.finder)?))
    }
}

/// The JSON and YAML files below `folder` that are not hidden.
pub fn data_files(folder: &Path) -> Result<Vec<PathBuf>> {
    match folder.exists() {
        true => schema_files(folder, |name| !name.starts_with('.')),
        false => Ok(Vec::new()),
    }
}

/// A name from a store as the name of one file or folder, on any system.
pub fn file_name(name: &str) -> String {
    let escape = |(at, letter): (usize, char)| {
        let is_unfit = letter.is_ascii_control() || r#"%/\:*?"<>|"#.contains(letter);
        match is_unfit || (at == 0 && letter == '.') {
            true => percent_encode_byte(letter as u8).to_owned(),
            false => letter.to_string(),
        }
    };
    name.char_indices().map(escape).collect()
}

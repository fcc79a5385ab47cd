//! Finds the files that references lead to, and reads each once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use docschema_core::schema::file::{Files, LookupError, SchemaFile};
use docschema_core::schema::{Dialect, MAX_SCHEMA_BYTES, Resources, Schema};
use url::Url;

use super::{has_extension, label};

const EXTENSIONS: [&str; 4] = ["json", "jsonc", "yaml", "yml"];

/// What a reference without an extension, such as `"address"`, names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Names {
    Files,
    Bucket,
}

type Found = Result<Option<Arc<SchemaFile>>, LookupError>;

pub struct Finder {
    draft: Option<Dialect>,
    names: Names,
    /// The folder that is read as a set.
    root: Option<Url>,
    /// The files of that folder, then those of `--ref`, and then those of its folders.
    known: [Vec<Arc<SchemaFile>>; 3],
    /// Why a file of those folders could not be read.
    unread: Option<String>,
    loaded: RefCell<HashMap<Url, Arc<SchemaFile>>>,
    /// For each file that a reference led to, whether one led there without the help of `--ref`.
    reached: RefCell<HashMap<String, bool>>,
    /// For each file that was found only by its name, the address that it stands for.
    stands_for: RefCell<HashMap<String, String>>,
}

impl Finder {
    pub fn new(
        references: &[PathBuf],
        root: Option<&Path>,
        draft: Option<Dialect>,
        names: Names,
    ) -> Result<Self> {
        let (known, loaded, reached, stands_for) = Default::default();
        let mut finder =
            Self { draft, names, root: None, known, unread: None, loaded, reached, stands_for };
        if let Some(root) = root {
            finder.root = url_of(&root.join("_"));
            let paths = schema_files(root, |_| true)?;
            finder.known[0] = paths.iter().filter_map(|path| finder.load(path).ok()).collect();
        }
        for reference in references {
            if !reference.is_dir() {
                let file = finder.load(reference)?;
                finder.known[1].push(file);
                continue;
            }
            let is_own = |name: &str| !name.starts_with('.') && name != "node_modules";
            for path in schema_files(reference, is_own)? {
                match finder.load(&path) {
                    Ok(file) => finder.known[2].push(file),
                    Err(error) => finder.unread = Some(format!("{error:#}")),
                }
            }
        }
        Ok(finder)
    }

    pub fn load(&self, path: &Path) -> Result<Arc<SchemaFile>> {
        let url = url_of(path).filter(|_| path != "-");
        if let Some(file) = url.as_ref().and_then(|url| self.loaded.borrow().get(url).cloned()) {
            return Ok(file);
        }
        let file = SchemaFile::parse(&label(path), &super::text(path, MAX_SCHEMA_BYTES)?);
        let file = file.with_context(|| label(path))?;
        let file = Arc::new(file.placed(url.as_ref().map(Url::as_str), self.draft));
        self.loaded.borrow_mut().extend(url.map(|url| (url, file.clone())));
        Ok(file)
    }

    pub fn has_reached(&self, path: &Path) -> bool {
        self.load(path).is_ok_and(|file| self.reached.borrow().contains_key(file.uri()))
    }

    /// A file that this side got only by `--ref`, although it is a part of the `other` side: that
    /// side finds it unaided, or it lies in `folder`, a `--ref` that holds that side alone.
    pub fn borrowed_from(&self, other: &Self, folder: Option<&Path>) -> Option<String> {
        let (own, others) = (self.reached.borrow(), other.reached.borrow());
        let folder = folder.and_then(|folder| url_of(&folder.join("_"))?.join(".").ok());
        let is_in_folder =
            |uri: &str| folder.as_ref().is_some_and(|it| uri.starts_with(it.as_str()));
        let is_borrowed = |uri: &str| {
            own.get(uri) == Some(&false)
                && others.get(uri).is_some_and(|is_unaided| *is_unaided || is_in_folder(uri))
        };
        let file = self.known.iter().flatten().find(|file| is_borrowed(file.uri()))?;
        Some(file.name().to_owned())
    }

    /// A `$schema` is no `$ref`, so a custom meta-schema stays beside the schema.
    pub fn with_meta_schemas(&self, schema: Schema) -> Schema {
        let Some(uri) = schema.value()["$schema"].as_str() else { return schema };
        let files = || self.known.iter().flatten();
        if is_official(uri) || !files().any(|file| file.declares(uri.trim_end_matches('#'))) {
            return schema;
        }
        let by_uri = |file: &Arc<SchemaFile>| (file.uri().to_owned(), file.value().clone());
        schema.with_resources(files().map(by_uri).collect::<Resources>())
    }

    fn search(&self, holder: &SchemaFile, address: &str, uri: &str) -> Found {
        let has_ending = has_extension(address.as_ref(), &EXTENSIONS);
        let is_name = !has_ending && !address.contains(['/', ':']);
        let is_for_bucket = is_name && self.names == Names::Bucket;
        let guesses = !has_ending && !is_for_bucket;

        // Under an `$id` on the web, the files still lie beside each other.
        let beside = Url::parse(holder.uri()).and_then(|base| base.join(address));
        let mut places = [Url::parse(uri), beside].into_iter().flatten();
        let beside = places.find_map(|url| existing(&url, guesses));
        let beside = beside.map(|path| self.open(&path)).transpose()?;
        if beside.as_ref().is_some_and(|file| file.declares(uri) || file.uri() == uri) {
            return Ok(beside);
        }
        if let Some(file) = self.mirrored(holder, uri) {
            return Ok(Some(file));
        }
        let has_id = |file: &SchemaFile| file.declares(uri).then_some(0);
        if let Some(file) = self.best(has_id)?.or(beside) {
            return Ok(Some(file));
        }
        let has_written_id = |file: &SchemaFile| (id_of(file)? == address).then_some(0);
        if is_official(uri) || (is_for_bucket && self.known[1].is_empty()) {
            return Ok(None);
        }
        if let Some(file) = self.best(has_written_id)? {
            return Ok(Some(file));
        }
        // A set's schemas have names, which are their paths from its top.
        let member =
            self.root.as_ref().filter(|_| guesses).and_then(|root| root.join(address).ok());
        if let Some(path) = member.and_then(|url| existing(&url, true)) {
            return self.open(&path).map(Some);
        }
        match (self.by_name(address, uri)?, &self.unread) {
            (None, Some(error)) => {
                Err(format!("it may be in a file that cannot be read: {error}").into())
            }
            (found, _) => Ok(found),
        }
    }

    /// The file with the `$id` `uri`, if it lies from `holder` as `uri` does from `holder`'s `$id`.
    fn mirrored(&self, holder: &SchemaFile, uri: &str) -> Option<Arc<SchemaFile>> {
        let way = Url::parse(id_of(holder)?).ok()?.make_relative(&Url::parse(uri).ok()?)?;
        let path = existing(&Url::parse(holder.uri()).ok()?.join(&way).ok()?, true)?;
        self.open(&path).ok().filter(|file| file.declares(uri))
    }

    /// The file whose path ends most like `address`. That guess is made only for an address on
    /// the web, or among the files of `--ref`.
    fn by_name(&self, address: &str, uri: &str) -> Found {
        let is_absolute = Url::parse(address).is_ok();
        let Ok(wanted) = Url::parse("file:///").and_then(|top| top.join(address)) else {
            return Ok(None);
        };
        let wanted = backwards(wanted.path());
        let found = self.best(|file| {
            let own = backwards(file.uri());
            let common = own.iter().zip(&wanted).take_while(|(own, it)| own == it).count();
            let is_given = self.known[1..].iter().flatten().any(|it| it.uri() == file.uri());
            let is_whole = common == wanted.len() || common == backwards(file.name()).len();
            (common > 0 && (is_absolute || (is_given && is_whole))).then_some(common)
        })?;
        if let Some(file) = found.as_ref().filter(|_| is_absolute || wanted.len() > 1) {
            let mut stands_for = self.stands_for.borrow_mut();
            let other = stands_for.entry(file.uri().to_owned()).or_insert_with(|| uri.to_owned());
            if backwards(other) != backwards(uri) {
                return Err(format!(
                    "{} has that name, but already stands for {other}",
                    file.name()
                )
                .into());
            }
        }
        Ok(found)
    }

    /// The one with the highest score, in the first group where any has one.
    fn best(&self, score: impl Fn(&SchemaFile) -> Option<usize>) -> Found {
        for files in &self.known {
            let scored: Vec<_> = files.iter().filter_map(|it| Some((score(it)?, it))).collect();
            let highest = scored.iter().map(|(score, _)| *score).max();
            let mut best = scored.iter().filter(|it| Some(it.0) == highest).map(|it| it.1);
            let Some(first) = best.next() else { continue };
            return match best.find(|other| other.value() != first.value()) {
                Some(other) => {
                    Err(format!("it could be {} or {}", first.name(), other.name()).into())
                }
                None => Ok(Some(first.clone())),
            };
        }
        Ok(None)
    }

    /// Loads a file under the shortest name that the user would know it by.
    fn open(&self, path: &Path) -> Result<Arc<SchemaFile>, LookupError> {
        let here = std::env::current_dir().unwrap_or_default();
        self.load(path.strip_prefix(here).unwrap_or(path))
            .map_err(|error| format!("{error:#}").into())
    }
}

impl Files for Finder {
    fn find(&self, holder: &SchemaFile, address: &str, uri: &str) -> Found {
        let found = self.search(holder, address, uri)?;
        if let Some(file) = &found {
            let beside = Url::parse(holder.uri()).and_then(|base| base.join(address)).ok();
            let beside = beside.and_then(|url| self.open(&existing(&url, true)?).ok());
            let is_it = |other: &Arc<SchemaFile>| other.uri() == file.uri();
            let is_unaided = beside.iter().chain(&self.known[0]).any(is_it)
                || self.mirrored(holder, uri).as_ref().is_some_and(is_it);
            *self.reached.borrow_mut().entry(file.uri().to_owned()).or_default() |= is_unaided;
        }
        Ok(found)
    }
}

/// The JSON and YAML files below `root`, in the folders and with the names that `wanted` picks.
pub fn schema_files(root: &Path, wanted: fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let entries =
        entries.filter_entry(|it| it.depth() == 0 || wanted(&it.file_name().to_string_lossy()));
    let mut paths: Vec<_> = entries.map(|entry| Ok(entry?.into_path())).collect::<Result<_>>()?;
    paths.retain(|path| path.is_file() && has_extension(path, &EXTENSIONS));
    Ok(paths)
}

fn id_of(file: &SchemaFile) -> Option<&str> {
    let id = file.value()["$id"].as_str().or(file.value()["id"].as_str());
    Some(id?.trim_end_matches('#'))
}

/// Parsing it again removes each `..`.
fn url_of(path: &Path) -> Option<Url> {
    Url::parse(Url::from_file_path(std::path::absolute(path).ok()?).ok()?.as_str()).ok()
}

/// The regular file at `url`, or with `guesses` the one that has an extension besides.
fn existing(url: &Url, guesses: bool) -> Option<PathBuf> {
    let is_local = url.scheme() == "file" && url.host().is_none();
    let path = url.to_file_path().ok().filter(|_| is_local)?;
    let is_extended = |other: &PathBuf| {
        other.file_stem() == path.file_name()
            && has_extension(other, &EXTENSIONS)
            && other.is_file()
    };
    if path.is_file() || !guesses {
        return path.is_file().then_some(path);
    }
    path.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path()).filter(is_extended).min()
}

/// The segments of a path from its end, without the file's extension.
fn backwards(path: &str) -> Vec<&str> {
    let stem = path.rsplit_once('.').filter(|_| has_extension(path.as_ref(), &EXTENSIONS));
    let segments = stem.map_or(path, |(stem, _)| stem).rsplit(['/', '\\']);
    segments.filter(|segment| !matches!(*segment, "" | ".")).collect()
}

/// The drafts' own meta-schemas, which the validator has.
fn is_official(uri: &str) -> bool {
    Url::parse(uri).is_ok_and(|url| url.host_str() == Some("json-schema.org"))
}

//! Schemas from the files and folders that arguments name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use docschema_core::compat;
use docschema_core::schema::file::{Contents, FileError, Schemas};
use docschema_core::schema::{Dialect, Options, Schema, SchemaError};
use docschema_core::set;

use super::finder::{Finder, Names, schema_files};
use super::label;
use crate::output::printable;

/// Where the rest of a schema in a file comes from.
#[derive(Debug, Clone, clap::Args)]
pub struct Sources {
    /// A schema, or a folder of them, that `$ref` may reach by `$id` or by name (repeatable)
    #[arg(long = "ref", value_name = "PATH")]
    references: Vec<PathBuf>,
    /// The draft of a schema without `$schema`: 4, 6, 7, 2019-09 or 2020-12 [default: 2020-12]
    #[arg(long, value_parser = |name: &str| Dialect::try_from(name.to_owned()))]
    draft: Option<Dialect>,
}

/// How a schema in a file is read.
#[derive(Debug, Clone, clap::Args)]
pub struct Reading {
    #[command(flatten)]
    pub sources: Sources,
    /// Do not assert `format`
    #[arg(long)]
    no_formats: bool,
}

impl Reading {
    pub fn options(&self) -> Options {
        Options { formats: !self.no_formats, ..set::OPTIONS }
    }

    /// The self-contained schema that `FILE` or `FILE#POINTER` names, to validate with.
    pub fn schema(&self, argument: &Path) -> Result<Schema> {
        let schema = self.sources.one(argument, Names::Files)?;
        schema.require_rules().map_err(|error| blame(&schema, error))?;
        Ok(schema)
    }

    /// A line for each keyword of a valid schema that has no effect, ready for the terminal.
    pub fn warnings(&self, schema: &Schema) -> Vec<String> {
        compat::warnings(schema, self.options()).iter().map(|line| printable(line)).collect()
    }
}

impl Sources {
    /// With each path of `--ref` changed, or left out.
    pub fn with_references(&self, change: impl Fn(&Path) -> Option<PathBuf>) -> Self {
        let references = self.references.iter().filter_map(|path| change(path)).collect();
        Self { references, draft: self.draft }
    }

    /// The schema that `FILE` or `FILE#POINTER` names, as it would be published.
    pub fn draft(&self, argument: &Path) -> Result<Schema> {
        self.one(argument, Names::Bucket)
    }

    fn one(&self, argument: &Path, names: Names) -> Result<Schema> {
        let (path, fragment) = split(argument);
        ensure!(!path.is_dir(), "{} is a folder, not one schema", label(path));
        let finder = Finder::new(&self.references, None, self.draft, names)?;
        let schema = finder.load(path)?.schema(fragment, &finder)?;
        Ok(finder.with_meta_schemas(schema))
    }

    /// Everything that a file or folder holds. `other` is what it will be compared with.
    pub fn contents(
        &self,
        argument: &Path,
        other: Option<&Path>,
        names: Names,
    ) -> Result<Contents> {
        Ok(self.read(argument, other, names)?.0)
    }

    /// The two sides of a comparison. A change would go unseen in a file that one side took from
    /// the other, so that is refused.
    pub fn sides(&self, old: &Path, new: &Path) -> Result<[Contents; 2]> {
        let (before, old_files) = self.read(old, Some(new), Names::Files)?;
        let (after, new_files) = self.read(new, Some(old), Names::Files)?;
        for (taker, taker_files, owner, owner_files) in
            [(old, &old_files, new, &new_files), (new, &new_files, old, &old_files)]
        {
            let is_owners = |it: &&PathBuf| holds(it, owner) && !holds(it, taker);
            let folder = self.references.iter().find(is_owners).map(PathBuf::as_path);
            if let Some(file) = taker_files.borrowed_from(owner_files, folder) {
                bail!(
                    "{} would read {file}, which is a part of {}, so a change in that file would \
                     go unseen; give each side its own files, or use --against GIT-REF",
                    label(taker),
                    label(owner)
                );
            }
        }
        Ok([before, after])
    }

    fn read(
        &self,
        argument: &Path,
        other: Option<&Path>,
        names: Names,
    ) -> Result<(Contents, Finder)> {
        let (path, fragment) = split(argument);
        let folder = path.is_dir().then_some(path);
        let finder = Finder::new(&self.references, folder, self.draft, names)?;
        let contents = match folder {
            Some(folder) => Contents::Set(members(folder, other, &finder)?),
            None => finder.load(path)?.contents(fragment, &finder)?,
        };
        let contents = match contents {
            Contents::One(schema) => Contents::One(finder.with_meta_schemas(schema)),
            Contents::Set(set) => {
                let complete = |(name, schema)| (name, finder.with_meta_schemas(schema));
                Contents::Set(set.into_iter().map(complete).collect())
            }
        };
        Ok((contents, finder))
    }
}

fn holds(folder: &Path, argument: &Path) -> bool {
    let paths = folder.canonicalize().ok().zip(split(argument).0.canonicalize().ok());
    paths.is_some_and(|(folder, path)| path.starts_with(folder))
}

/// Each file below `root` is named by its path, without the extension.
fn members(root: &Path, other: Option<&Path>, finder: &Finder) -> Result<Schemas> {
    let (mut set, mut unread) = (Schemas::new(), Vec::new());
    for path in schema_files(root, |_| true)? {
        let inside = path.strip_prefix(root)?;
        let stem = inside.with_extension("");
        let name = stem.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let file = finder.load(&path);
        let found = match file.map(|file| (file.contents("", finder), file)) {
            Ok((Ok(Contents::One(schema)), _)) => vec![(name, schema)],
            Ok((Ok(Contents::Set(set)), _)) => {
                set.into_iter().map(|(own, schema)| (format!("{name}#{own}"), schema)).collect()
            }
            Ok((Err(error), file)) if file.holds_schemas() => return Err(error.into()),
            Ok((Err(error), _)) => {
                unread.push((path, anyhow!(error)));
                continue;
            }
            Err(error) if super::has_extension(&path, &["json"]) => return Err(error),
            Err(error) => {
                unread.push((path, error));
                continue;
            }
        };
        for (name, schema) in found {
            if set.insert(name.clone(), schema).is_some() {
                bail!("{}: another file of this folder is also named {name}", label(&path));
            }
        }
    }
    // A file that is no schema can break nothing if it has not changed, or counts where it is used.
    for (path, error) in unread {
        let before =
            other.map(|other| std::fs::read(other.join(path.strip_prefix(root).unwrap_or(&path))));
        let text = std::fs::read(&path).with_context(|| label(&path))?;
        if !finder.has_reached(&path) && before.and_then(Result::ok) != Some(text) {
            return Err(error);
        }
    }
    ensure!(!set.is_empty(), "{} holds no JSON or YAML file with a schema", root.display());
    Ok(set)
}

/// The path and the fragment of `FILE#POINTER`. A file may have `#` in its own name.
pub fn split(argument: &Path) -> (&Path, &str) {
    let text = argument.to_str().filter(|_| !argument.exists()).unwrap_or_default();
    let halves =
        || text.match_indices('#').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
    let existing = halves().find(|(path, _)| *path == "-" || path.is_file());
    existing.or_else(|| halves().find(|it| it.1.starts_with('/'))).unwrap_or((argument, ""))
}

/// Names the file that holds the fault, and the pointer to it there.
pub fn blame(schema: &Schema, error: SchemaError) -> anyhow::Error {
    let FileError { file, error } = FileError::of(schema, error);
    if file.is_empty() {
        return error.into();
    }
    let hint = match (error.is_unknown_reference(), file == label("-".as_ref())) {
        (true, true) => "; standard input lies in no folder, so name its files with --ref",
        (true, false) => "; no such file lies there, and --ref names others",
        (false, _) => "",
    };
    let cause = format!("{}{hint}", error.cause);
    anyhow!(SchemaError { cause, ..error }).context(file)
}

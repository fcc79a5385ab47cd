//! A project: `docschema.toml`, and the files of schemas and migrations that it names.

pub mod git;
pub mod location;
pub mod lock;
pub mod manifest;
mod markdown;
pub mod plans;
pub mod report;
pub mod titles;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
use docschema_core::evolution::DraftError;
use docschema_core::evolution::project::{
    Choices, Declared, PlanError, Planner, Published, without_foreign_titles,
};
use docschema_core::migrate::Migration;
use docschema_core::schema::Schema;
use docschema_core::schema::file::SchemaFile;
use url::Url;

use crate::files::{self, Folder};
use manifest::{BucketEntry, Environment, FILE, Manifest};

/// The folder that has one for each bucket, unless the project names others.
pub const SCHEMAS: &str = "schemas";

#[derive(Clone)]
pub struct Project {
    /// The way from the working folder to that of `docschema.toml`.
    root: PathBuf,
    manifest: Manifest,
}

impl Project {
    /// The one in the working folder, or in the nearest folder above it.
    pub fn find() -> Result<Option<&'static Self>> {
        static FOUND: OnceLock<Option<Project>> = OnceLock::new();
        if let Some(found) = FOUND.get() {
            return Ok(found.as_ref());
        }
        let here = std::env::current_dir().unwrap_or_default();
        let depth = here.ancestors().position(|folder| folder.join(FILE).is_file());
        let project = depth.map(|depth| Self::read(PathBuf::from_iter(vec![".."; depth])));
        let project = project.transpose()?;
        project.iter().try_for_each(Self::require_folders)?;
        Ok(FOUND.get_or_init(|| project).as_ref())
    }

    pub fn require() -> Result<&'static Self> {
        Self::find()?.with_context(|| {
            format!("there is no {FILE} here or in a folder above; `docschema init` writes one")
        })
    }

    pub fn read(root: PathBuf) -> Result<Self> {
        Ok(Self { manifest: Manifest::read(&root.join(FILE))?, root })
    }

    /// A misspelt folder would otherwise be taken for an empty one.
    fn require_folders(&self) -> Result<()> {
        match self.manifest.folders().find(|folder| !self.root.join(folder).exists()) {
            Some(folder) => bail!("{}: there is no folder {}", self.label(), folder.display()),
            None => Ok(()),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self) -> PathBuf {
        self.root.join(FILE)
    }

    pub fn label(&self) -> String {
        files::label(&self.path())
    }

    pub fn environment(&self, name: &str) -> Result<&Environment> {
        let all = &self.manifest.environments;
        all.get(name).ok_or_else(|| self.lacks("environment", name, all.keys()))
    }

    /// The project's own, or that of an environment. A path starts at `docschema.toml`.
    pub fn store(&self, environment: Option<&Environment>) -> Option<String> {
        let store = environment.map_or(&self.manifest.store, |it| &it.store).as_deref()?;
        Some(if location::is_url(store) { store.to_owned() } else { self.file(store) })
    }

    pub fn file(&self, name: &str) -> String {
        files::label(&self.root.join(name))
    }

    pub fn has_bucket(&self, name: &str) -> bool {
        self.manifest.buckets.contains_key(name)
    }

    /// All of them, or the one that is `chosen`.
    pub fn buckets(&self, chosen: Option<&str>) -> Result<Vec<&str>> {
        let all = &self.manifest.buckets;
        let Some(name) = chosen else { return Ok(all.keys().map(String::as_str).collect()) };
        let (name, _) =
            all.get_key_value(name).ok_or_else(|| self.lacks("bucket", name, all.keys()))?;
        Ok(vec![name])
    }

    /// The only bucket, or else the only one with a file for `schema`.
    pub fn default_bucket(&self, schema: Option<&str>) -> Result<&str> {
        let all = self.buckets(None)?;
        let fits =
            |bucket: &&str| all.len() == 1 || schema.is_some_and(|it| self.has_file(bucket, it));
        let fitting = all.iter().copied().filter(fits);
        match Vec::from_iter(fitting)[..] {
            [only] => Ok(only),
            _ => bail!("{} has several buckets; --bucket takes {}", self.label(), all.join(", ")),
        }
    }

    fn has_file(&self, bucket: &str, schema: &str) -> bool {
        let stem = self.schemas_folder(bucket).join(files::file_name(schema));
        let paths = files::data_files(&self.schemas_folder(bucket)).unwrap_or_default();
        paths.iter().any(|path| path.with_extension("") == stem)
    }

    fn lacks<'a>(
        &self,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a String>,
    ) -> anyhow::Error {
        let known = Vec::from_iter(known.map(String::as_str)).join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        anyhow!("{} has no {what} named {name:?}; it has {known}", self.label())
    }

    fn folder(
        &self,
        bucket: &str,
        given: fn(&BucketEntry) -> &Option<PathBuf>,
        default: &str,
    ) -> PathBuf {
        let given = self.manifest.buckets.get(bucket).and_then(|entry| given(entry).clone());
        self.root.join(given.unwrap_or_else(|| Path::new(default).join(files::file_name(bucket))))
    }

    pub fn schemas_folder(&self, bucket: &str) -> PathBuf {
        self.folder(bucket, |entry| &entry.schemas, SCHEMAS)
    }

    pub fn migrations_folder(&self, bucket: &str) -> PathBuf {
        self.folder(bucket, |entry| &entry.migrations, "migrations")
    }

    pub fn open_folder(&self, bucket: &str) -> Result<Folder> {
        let shared: Vec<_> = self.manifest.shared.iter().map(|it| self.root.join(it)).collect();
        Folder::open(&self.schemas_folder(bucket), &shared, self.manifest.draft)
    }

    /// What the files say of a bucket. Its schemas reach each other by name.
    pub fn declared(&self, bucket: &str, environment: Option<&Environment>) -> Result<Declared> {
        let BucketEntry { kind_field, kinds, policies, enforcement, .. } =
            self.manifest.buckets.get(bucket).cloned().unwrap_or_default();
        let enforcement = environment.and_then(|it| it.enforcement).or(enforcement);
        let choices = Choices { kind_field, kinds, policies, enforcement };
        let (schemas, unused) = self.open_folder(bucket)?.schemas()?;
        let schemas =
            schemas.into_iter().map(|(name, schema)| (name, self.as_member(schema))).collect();
        Ok(Declared {
            bucket: bucket.to_owned(),
            unused,
            schemas,
            choices,
            migrations: self.migrations(bucket)?,
        })
    }

    pub fn as_member(&self, schema: Schema) -> Schema {
        let is_member = |file: &SchemaFile| {
            let path = Url::parse(file.uri()).ok().and_then(|url| url.to_file_path().ok());
            let folder = path.and_then(|path| path.parent()?.canonicalize().ok());
            let own = |bucket: &String| self.schemas_folder(bucket).canonicalize().ok();
            folder.is_some() && self.manifest.buckets.keys().any(|bucket| own(bucket) == folder)
        };
        without_foreign_titles(schema, is_member)
    }

    fn migrations(&self, bucket: &str) -> Result<BTreeMap<String, Migration>> {
        let read = |path: PathBuf| Ok((files::label(&path), files::value(&path)?));
        files::data_files(&self.migrations_folder(bucket))?.into_iter().map(read).collect()
    }

    /// Its errors name the file at fault.
    pub fn planner(
        &self,
        bucket: &str,
        declared: Declared,
        published: Published,
    ) -> Result<Planner> {
        if let Some(file) = declared.unused.first() {
            bail!(
                "{file} would be neither published nor checked, as nothing refers to it; move it \
                 directly into {}, or into a `shared` folder",
                files::label(&self.schemas_folder(bucket))
            );
        }
        let schemas = declared.schemas.clone();
        Planner::new(declared, published).map_err(|error| match error {
            PlanError::Schema(invalid) => match (schemas.get(&invalid.name), invalid.error) {
                (Some(schema), DraftError::Schema(error)) => files::blame(schema, error),
                (_, error) => anyhow!(error).context(format!("{} of {bucket}", invalid.name)),
            },
            PlanError::Setting(cause) => anyhow!("{}: bucket {bucket}: {cause}", self.label()),
            error @ PlanError::Migration { .. } => error.into(),
        })
    }

    /// The schemas of one bucket or of all, ready to compile.
    pub fn schemas(&self, bucket: Option<&str>) -> Result<Vec<(String, Schema)>> {
        let mut all = Vec::new();
        for bucket in self.buckets(bucket)? {
            let declared = self.declared(bucket, None)?;
            let set = declared.catalog().history().set().resources();
            let schemas = declared.schemas.into_iter();
            all.extend(schemas.map(|(name, it)| (name, it.with_resources(set.clone()))));
        }
        Ok(all)
    }

    /// `None` if it has no file, or the bucket is not the project's.
    pub fn schema(&self, bucket: Option<&str>, name: &str) -> Result<Option<Schema>> {
        let buckets = self.buckets(bucket).unwrap_or_default();
        if !buckets.iter().any(|bucket| self.has_file(bucket, name)) {
            return Ok(None);
        }
        let bucket = bucket.map_or_else(|| self.default_bucket(Some(name)), Ok)?;
        Ok(self.schemas(Some(bucket))?.into_iter().find(|it| it.0 == name).map(|it| it.1))
    }
}

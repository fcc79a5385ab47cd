//! `docschema.lock`: the versions that were published elsewhere and that the files have taken in.
//!
//! Without it, a file that was edited after a pull could not be told from one that missed a version.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use docschema_bucket::project::fingerprint;
use docschema_core::evolution::project::Published;

use super::{Project, manifest};
use crate::files;

const FILE: &str = "docschema.lock";
const HEADING: &str = "# The versions that were published outside this project, and that its files have taken in.\n\
     # docschema writes this file. Commit it.\n\n";

pub struct Lock {
    path: PathBuf,
    /// By bucket.
    pulled: BTreeMap<String, BTreeSet<String>>,
    is_changed: bool,
}

impl Lock {
    pub fn read(project: &Project) -> Result<Self> {
        let path = project.root().join(FILE);
        let pulled = if path.exists() { manifest::parse(&path)? } else { BTreeMap::new() };
        Ok(Self { path, pulled, is_changed: false })
    }

    pub fn pulled(&self, bucket: &str) -> BTreeSet<String> {
        self.pulled.get(bucket).cloned().unwrap_or_default()
    }

    /// Notes that the file of `schema` holds all that was published elsewhere.
    pub fn take_in(&mut self, bucket: &str, published: &Published, schema: &str) {
        if published.needs_pull.contains(schema) {
            self.record(bucket, published, schema);
        }
    }

    /// The earlier versions count too, as another store may still be at one of them.
    pub fn record(&mut self, bucket: &str, published: &Published, schema: &str) {
        let versions = published.catalog.history().releases(schema).map(fingerprint);
        self.pulled.entry(bucket.to_owned()).or_default().extend(versions);
        self.is_changed = true;
    }

    pub fn save(&self) -> Result<()> {
        if !self.is_changed {
            return Ok(());
        }
        let text = HEADING.to_owned() + &toml_edit::ser::to_string_pretty(&self.pulled)?;
        match self.path.exists() {
            true => files::replace_text(&self.path, text.as_bytes()),
            false => files::create(&self.path, &text),
        }
    }
}

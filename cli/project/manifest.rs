//! Reads, writes and edits `docschema.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use docschema_core::compat::Policy;
use docschema_core::evolution::project::{Enforce, SettingChange};
use docschema_core::json::Position;
use docschema_core::schema::Dialect;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml_edit::{DocumentMut, Item, Key, Table, Value};

use super::location::without_secrets;
use crate::{files, values};

pub const FILE: &str = "docschema.toml";
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    pub store: Option<String>,
    /// Folders of shapes that the schemas of any bucket may refer to.
    pub shared: Vec<PathBuf>,
    pub draft: Option<Dialect>,
    pub environments: BTreeMap<String, Environment>,
    pub buckets: BTreeMap<String, BucketEntry>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Environment {
    pub store: Option<String>,
    /// The names that buckets have in this store, where they differ.
    pub buckets: BTreeMap<String, String>,
    /// In place of that of every bucket.
    pub enforcement: Option<Enforce>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BucketEntry {
    pub schemas: Option<PathBuf>,
    pub migrations: Option<PathBuf>,
    pub kind_field: Option<String>,
    pub kinds: Option<BTreeMap<String, String>>,
    pub policies: Option<BTreeMap<String, Policy>>,
    pub enforcement: Option<Enforce>,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let manifest: Self = parse(path)?;
        manifest.check().with_context(|| files::label(path))?;
        Ok(manifest)
    }

    fn check(&self) -> Result<()> {
        let mut stores = self.environments.values().flat_map(|it| &it.store).chain(&self.store);
        ensure!(
            stores.all(|store| without_secrets(store) == *store),
            "a store's URL holds a password or another secret; take it out, and set \
             DOCSCHEMA_PASSWORD, or the whole URL in DOCSCHEMA_STORE"
        );
        ensure!(
            !self.buckets.is_empty(),
            "it names no bucket; add a table such as [buckets.default]"
        );
        if let Some(folder) = self.folders().find(|folder| folder.has_root()) {
            bail!("{} must be a path from this file, to hold in every checkout", folder.display());
        }
        for (name, Environment { buckets, .. }) in &self.environments {
            if let Some(bucket) = buckets.keys().find(|it| !self.buckets.contains_key(*it)) {
                bail!("the environment {name} renames {bucket:?}, which is not one of the buckets");
            }
            let stored = self.buckets.keys().map(|it| buckets.get(it).unwrap_or(it));
            let is_distinct =
                std::collections::BTreeSet::from_iter(stored).len() == self.buckets.len();
            ensure!(is_distinct, "the environment {name} gives two buckets the same name");
        }
        Ok(())
    }

    /// Those that it names itself.
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        let own = self.buckets.values().flat_map(|it| it.schemas.iter().chain(&it.migrations));
        own.chain(&self.shared)
    }
}

/// Its errors quote no line, which might hold a password.
pub fn parse<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = files::string(path, MAX_BYTES)?;
    toml_edit::de::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.as_bytes().get(..span.start));
        let Position { line, column } = Position::START.after(before.unwrap_or_default());
        let cause = error.message().trim_end();
        anyhow!("{}: line {line}, column {column}: {cause}", files::label(path))
    })
}

/// The text of a new one.
pub fn template(store: &str, buckets: &[String]) -> String {
    let store = Value::from(without_secrets(store));
    let table = |name: &String| format!("\n[buckets.{}]\n", Key::new(name.as_str()));
    format!(
        r#"# The schemas of a bucket are the files in schemas/BUCKET, and its migrations those in
# migrations/BUCKET. `docschema plan` compares them with a store.

# A password belongs in DOCSCHEMA_PASSWORD, and never in this file.
store = {store}

# Folders of shapes that the schemas of any bucket may refer to.
# shared = ["shapes"]

# Another store, for `--env production`.
# [environments.production]
# store = "mongodb://db.example.com/shop"
{}"#,
        buckets.iter().map(table).collect::<String>()
    )
}

/// Makes the changes to the table of `bucket`, and keeps the rest of the file as it is written.
pub fn edit(path: &Path, bucket: &str, changes: &[SettingChange]) -> Result<()> {
    let text = files::string(path, MAX_BYTES)?;
    let mut document: DocumentMut = text.parse().ok().with_context(|| files::label(path))?;
    for SettingChange { setting, name, to, .. } in changes {
        let (entry, setting) = (&mut document["buckets"][bucket], values::spelt(setting));
        if name.is_some() && entry.is_table() {
            entry[&setting].or_insert(Item::Table(Table::new()));
        }
        let (table, key) = match name {
            Some(name) => (&mut entry[&setting], name),
            None => (entry, &setting),
        };
        let Some(to) = to else {
            table.as_table_like_mut().map(|table| table.remove(key));
            continue;
        };
        let mut value = Value::from(to);
        if let Some(old) = table.get(key).and_then(Item::as_value) {
            value.decor_mut().clone_from(old.decor());
        }
        table[key] = Item::Value(value);
    }
    let edited = document.to_string();
    let edited = match text.contains("\r\n") {
        true => edited.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => edited,
    };
    files::replace_text(path, edited.as_bytes())
}

//! Loads a bucket's schemas and settings, again only when their revisions have changed.

use std::sync::{Arc, OnceLock};

use docschema_core::compact::FormError;
use docschema_core::json;
use docschema_core::relations::Relations;
use docschema_core::set::keys::{self, HistoryKey};
use docschema_core::set::{Catalog, History};
use docschema_store::{Revision, Scan, Stored};
use futures_util::TryStreamExt;

use crate::forms::Storage;
use crate::parallel::blocking;
use crate::{Bucket, Error, Result};

const WATCHED: [&str; 3] = [keys::SET, keys::SETTINGS, keys::FORMS];
const STATES_PER_READ: usize = 16;
const MAX_ATTEMPTS: usize = 100;

/// A bucket's schemas and settings at one moment.
pub struct Snapshot {
    pub catalog: Arc<Catalog>,
    pub(crate) set: Option<Stored>,
    settings_revision: Option<Revision>,
    pub(crate) storage: Storage,
    forms_revision: Option<Revision>,
    pub(crate) earlier: Earlier,
    relations: OnceLock<Relations>,
}

/// The history documents, which never change and so are read once.
#[derive(Clone, Default)]
pub(crate) struct Earlier {
    pub documents: Vec<Listed>,
    history: History,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Listed {
    pub position: HistoryKey,
    /// As stored, which may be with more or fewer zeros than we would write.
    pub key: String,
    revision: Revision,
}

impl Snapshot {
    pub fn relations(&self) -> &Relations {
        self.relations.get_or_init(|| Relations::new(self.catalog.clone()))
    }

    pub fn set_revision(&self) -> Option<&Revision> {
        self.set.as_ref().map(|set| &set.revision)
    }

    pub fn settings_revision(&self) -> Option<&Revision> {
        self.settings_revision.as_ref()
    }

    fn has(&self, revisions: &[Option<Revision>]) -> bool {
        let own = [self.set_revision(), self.settings_revision(), self.forms_revision.as_ref()];
        revisions.iter().map(Option::as_ref).eq(own)
    }
}

pub(crate) fn corrupt<E: Into<FormError>>(key: &str) -> impl FnOnce(E) -> Error {
    move |error| Error::Corrupt { key: key.to_owned(), error: error.into() }
}

impl Bucket {
    /// No older than this call, whichever process wrote last.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let revisions = self.store.revisions(&self.name, &WATCHED).await?;
        let mut cached = self.cached.lock().await;
        if let Some(snapshot) = cached.as_ref().filter(|snapshot| snapshot.has(&revisions)) {
            return Ok(snapshot.clone());
        }
        for _ in 0..MAX_ATTEMPTS {
            let snapshot = match cached.clone() {
                // Whoever held the lock before may have loaded what this call needs.
                Some(snapshot) if self.is_current(&snapshot).await? => return Ok(snapshot),
                stale => self.load(stale.map(|stale| stale.earlier.clone())).await?,
            };
            // The next round confirms that no publish came between the set and its history.
            *cached = Some(Arc::new(snapshot));
        }
        Err(Error::Contended)
    }

    pub(crate) async fn is_current(&self, snapshot: &Snapshot) -> Result<bool> {
        Ok(snapshot.has(&self.store.revisions(&self.name, &WATCHED).await?))
    }

    async fn load(&self, known: Option<Earlier>) -> Result<Snapshot> {
        let mut watched = self.store.get(&self.name, &WATCHED).await?.into_iter();
        let (set, settings) = (watched.next().flatten(), watched.next().flatten());
        let forms = watched.next().flatten();
        let storage = self.load_storage(forms.as_ref()).await?;
        let forms_revision = forms.map(|stored| stored.revision);
        let earlier = self.load_earlier(known.unwrap_or_default()).await?;
        blocking(move || {
            let mut history = earlier.history.clone();
            let current = set.as_ref().map_or(&b"{}"[..], |set| &set.text);
            history.push(current).map_err(corrupt(keys::SET))?;
            let parsed = settings.as_ref().map(|stored| json::parse(&stored.text)).transpose();
            let parsed = parsed.map_err(corrupt(keys::SETTINGS))?.unwrap_or_default();
            let catalog = Arc::new(Catalog::new(history, parsed));
            let settings_revision = settings.map(|stored| stored.revision);
            Ok(Snapshot {
                catalog,
                set,
                settings_revision,
                storage,
                forms_revision,
                earlier,
                relations: OnceLock::new(),
            })
        })
        .await
    }

    async fn load_earlier(&self, known: Earlier) -> Result<Earlier> {
        let documents = self.list_history().await?;
        let known =
            if documents.starts_with(&known.documents) { known } else { Earlier::default() };
        let mut history = known.history;
        for group in documents[known.documents.len()..].chunks(STATES_PER_READ) {
            let keys: Vec<&str> = group.iter().map(|listed| listed.key.as_str()).collect();
            let states = self.store.get(&self.name, &keys).await?;
            let group = group.to_vec();
            history = blocking(move || {
                for (Listed { key, .. }, state) in group.iter().zip(states) {
                    let Some(state) = state else { continue };
                    history.push(&state.text).map_err(corrupt(key))?;
                }
                Ok(history)
            })
            .await?;
        }
        Ok(Earlier { documents, history })
    }

    async fn list_history(&self) -> Result<Vec<Listed>> {
        let mut documents = Vec::new();
        for prefix in keys::HISTORY_PREFIXES {
            let mut batches = self.batches(Scan { keys_only: true, ..Scan::prefix(prefix) });
            while let Some(batch) = batches.try_next().await? {
                documents.extend(batch.iter().filter_map(|entry| {
                    let position = HistoryKey::parse(entry.key)?;
                    Some(Listed {
                        position,
                        key: entry.key.into(),
                        revision: entry.revision.into(),
                    })
                }));
            }
        }
        documents.sort();
        Ok(documents)
    }
}

//! Loads a bucket's schemas and settings, again only when their revisions have changed.

use std::sync::{Arc, OnceLock};

use docschema_core::compact::EncodingError;
use docschema_core::json;
use docschema_core::relations::Relations;
use docschema_core::set::{Catalog, keys};
use docschema_store::{Revision, Stored};
use tokio::sync::Mutex;

use crate::admin::copy;
use crate::encodings::Storage;
use crate::parallel::blocking;
use crate::retry::retry;
use crate::schemas::archive::Archive;
use crate::{Bucket, Error, Result};

const WATCHED: [&str; 4] = [keys::SET, keys::SETTINGS, keys::ENCODINGS, copy::UNFINISHED];

/// A bucket's schemas and settings at one moment.
pub struct Snapshot {
    pub catalog: Arc<Catalog>,
    pub(crate) set: Option<Stored>,
    settings_revision: Option<Revision>,
    pub(crate) storage: Storage,
    encodings_revision: Option<Revision>,
    pub(crate) archive: Archive,
    relations: OnceLock<Relations>,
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
        let own =
            [self.set_revision(), self.settings_revision(), self.encodings_revision.as_ref(), None];
        revisions.iter().map(Option::as_ref).eq(own)
    }
}

pub(crate) fn corrupt<E: Into<EncodingError>>(key: &str) -> impl FnOnce(E) -> Error {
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
        // Whoever held the lock before may have loaded what this call needs.
        if let Some(snapshot) = cached.clone()
            && self.is_current(&snapshot).await?
        {
            return Ok(snapshot);
        }
        let known = Mutex::new(cached.as_ref().map(|stale| stale.archive.clone()));
        let snapshot = retry(|| async {
            let mut known = known.lock().await;
            let snapshot = self.load(known.take()).await?;
            // Otherwise a publish may have come between the set and its history.
            if self.is_current(&snapshot).await? {
                return Ok(Some(snapshot));
            }
            *known = Some(snapshot.archive);
            Ok(None)
        })
        .await?;
        Ok(cached.insert(Arc::new(snapshot)).clone())
    }

    pub(crate) async fn is_current(&self, snapshot: &Snapshot) -> Result<bool> {
        Ok(snapshot.has(&self.store.revisions(&self.name, &WATCHED).await?))
    }

    async fn load(&self, known: Option<Archive>) -> Result<Snapshot> {
        let mut watched = self.store.get(&self.name, &WATCHED).await?.into_iter();
        let (set, settings) = (watched.next().flatten(), watched.next().flatten());
        let encodings = watched.next().flatten();
        if watched.next().flatten().is_some() {
            return Err(Error::UnfinishedCopy(self.name.clone()));
        }
        let storage = self.load_storage(encodings.as_ref()).await?;
        let encodings_revision = encodings.map(|stored| stored.revision);
        let archive = self.load_archive(known.unwrap_or_default()).await?;
        blocking(move || {
            let mut history = archive.history.clone();
            let current = set.as_ref().map_or(&b"{}"[..], |set| &set.text);
            history.push(current).map_err(corrupt(keys::SET))?;
            let parsed = settings.as_ref().map(|stored| json::parse(&stored.text)).transpose();
            let parsed = parsed.map_err(corrupt(keys::SETTINGS))?.unwrap_or_default();
            let catalog =
                Arc::new(Catalog::new(history, parsed).with_bson_types(storage.has_types));
            let settings_revision = settings.map(|stored| stored.revision);
            Ok(Snapshot {
                catalog,
                set,
                settings_revision,
                storage,
                encodings_revision,
                archive,
                relations: OnceLock::new(),
            })
        })
        .await
    }
}

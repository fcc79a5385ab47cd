//! When, by whom and why each version was published, kept apart from the convention's own documents.

use docschema_api::Publication;
use docschema_core::json;
use docschema_core::set::keys::PUBLICATION_PREFIX;
use docschema_core::version::Version;
use docschema_store::{Expect, Outcome, Scan, Write};
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use crate::snapshot::corrupt;
use crate::{Bucket, Error, Result, Snapshot};

/// A note follows its commit at once, so only those of the last few states can still be on the way.
const STATES_AWAITING_NOTES: usize = 16;

pub(crate) fn key_of(name: &str, version: Version) -> String {
    format!("{PUBLICATION_PREFIX}{name}@{version}")
}

/// The member of a note that holds the [`digest`] of its version. Earlier releases wrote none.
pub(crate) const DIGEST: &str = "digest";

/// The same however the members are ordered.
pub(crate) fn digest(schema: &Value) -> String {
    let mut sorted = schema.clone();
    sorted.sort_all_objects();
    format!("{:032x}", xxh3_128(sorted.to_string().as_bytes()))
}

/// The member of a note that is true if its version came from the files of a project.
pub(crate) const APPLIED: &str = "applied";

impl Bucket {
    /// By name, then version.
    pub async fn publications(&self) -> Result<Vec<Publication>> {
        let mut publications: Vec<Publication> = Vec::new();
        let mut batches = self.pages(Scan::prefix(PUBLICATION_PREFIX));
        while let Some(batch) = batches.try_next().await? {
            for entry in batch.iter() {
                publications.push(json::parse(entry.text).map_err(corrupt(entry.key))?);
            }
        }
        publications.sort_by(|a, b| (&a.name, a.version).cmp(&(&b.name, b.version)));
        Ok(publications)
    }

    /// How many of the newest versions have their note. While that and the set stay the same, so do
    /// the [publications](Bucket::publications).
    pub async fn recent_publications(&self, snapshot: &Snapshot) -> Result<usize> {
        let recent = snapshot.catalog.history().recent(STATES_AWAITING_NOTES);
        let keys: Vec<String> = recent.map(|(name, version)| key_of(name, version)).collect();
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        Ok(self.store.revisions(&self.name, &keys).await?.iter().flatten().count())
    }

    pub(crate) async fn note(
        &self,
        versions: Vec<(String, Version)>,
        message: Option<&str>,
    ) -> Result<()> {
        self.note_source(versions, message, false).await
    }

    /// Written after the commit, so that a publisher who loses a race leaves no note.
    pub(crate) async fn note_source(
        &self,
        versions: Vec<(String, Version)>,
        message: Option<&str>,
        is_applied: bool,
    ) -> Result<()> {
        let time = format!("{:.0}", jiff::Timestamp::now());
        // The note matters more than its digest.
        let snapshot = self.snapshot().await.ok();
        let write = |(name, version): (String, Version)| {
            let release =
                snapshot.as_ref().and_then(|it| it.catalog.history().release(&name, version));
            let key = key_of(&name, version);
            let message = message.filter(|text| !text.is_empty()).map(str::to_owned);
            let publication = Publication {
                name,
                version,
                time: time.clone(),
                author: self.author.clone(),
                message,
            };
            let mut note = json!(publication);
            note[DIGEST] = release.map(|release| digest(&release.value)).into();
            if is_applied {
                note[APPLIED] = true.into();
            }
            Write::put(key, note.to_string(), Expect::Anything)
        };
        let writes = versions.into_iter().map(write).collect();
        self.store.write(&self.name, writes).await?.into_iter().try_for_each(
            |outcome| match outcome {
                Outcome::Refused(cause) => Err(Error::StoreRefused(cause)),
                _ => Ok(()),
            },
        )
    }
}

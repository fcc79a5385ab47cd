//! Loads the history documents, from digests where it can.
//!
//! Each history document repeats the whole set, so reading them all takes schemas times publishes.
//! A digest holds only what a run of them changed. Its key is a hash of the keys and revisions of
//! that run and all before it, so a digest of documents that were since altered is never found.

use std::ops::Range;

use docschema_core::json;
use docschema_core::set::History;
use docschema_core::set::keys::{self, HistoryKey};
use docschema_store::{Expect, Revision, Scan, Stored, Write};
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use xxhash_rust::xxh3::Xxh3Default;

use crate::parallel::blocking;
use crate::snapshot::corrupt;
use crate::{Bucket, Result};

const STATES_PER_RUN: usize = 16;
/// Half of what CouchDB takes by default. A run that changed more is read from its states.
const MAX_DIGEST_BYTES: usize = 4_000_000;

/// The history documents, which never change and so are read once.
#[derive(Clone, Default)]
pub(crate) struct Archive {
    pub documents: Vec<Listed>,
    pub history: History,
    /// For each whole run, the steps of the history that it made.
    runs: Vec<Range<usize>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Listed {
    pub position: HistoryKey,
    /// As stored, which may be with more or fewer zeros than we would write.
    pub key: String,
    revision: Revision,
}

/// One for each whole run.
fn digest_keys(documents: &[Listed]) -> Vec<String> {
    let mut hash = Xxh3Default::new();
    let key = |run: &[Listed]| {
        for Listed { key, revision, .. } in run {
            hash.update(format!("{key} {revision}\n").as_bytes());
        }
        format!("{}{:032x}", keys::DIGEST_PREFIX, hash.digest128())
    };
    documents.chunks_exact(STATES_PER_RUN).map(key).collect()
}

impl Archive {
    /// False if the digest is damaged, which only means that the states have to be read.
    fn replay(&mut self, run: &[Listed], digest: &Stored) -> bool {
        let digest: Value = json::parse(&digest.text).unwrap_or_default();
        let steps = digest["steps"].as_str();
        let replayed = steps.is_some_and(|steps| self.history.replay(steps).is_ok());
        if replayed {
            self.note(run);
        }
        replayed
    }

    fn push(&mut self, run: &[Listed], states: Vec<Option<Stored>>) -> Result<()> {
        for (Listed { key, .. }, state) in run.iter().zip(states) {
            let Some(state) = state else { continue };
            self.history.push(&state.text).map_err(corrupt(key))?;
        }
        self.note(run);
        Ok(())
    }

    fn note(&mut self, read: &[Listed]) {
        self.documents.extend_from_slice(read);
        if self.documents.len().is_multiple_of(STATES_PER_RUN) {
            self.runs.push(self.runs.last().map_or(0, |last| last.end)..self.history.steps());
        }
    }
}

impl Bucket {
    /// Reads only what `known` lacks.
    pub(crate) async fn load_archive(&self, known: Archive) -> Result<Archive> {
        let listed = self.list_history().await?;
        let mut archive =
            if listed.starts_with(&known.documents) { known } else { Archive::default() };
        let first = archive.documents.len().div_ceil(STATES_PER_RUN);
        let keys = digest_keys(&listed);
        let wanted: Vec<&str> = keys.iter().skip(first).map(String::as_str).collect();
        let mut digests = Vec::new();
        for keys in wanted.chunks(4 * STATES_PER_RUN) {
            digests.extend(self.store.get(&self.name, keys).await?);
        }

        let mut digests = digests.into_iter();
        while archive.documents.len() < listed.len() {
            let start = archive.documents.len();
            let run = listed[start..listed.len().min((start + 1).next_multiple_of(STATES_PER_RUN))]
                .to_vec();
            if run.len() == STATES_PER_RUN
                && let Some(digest) = digests.next().flatten()
            {
                let run = run.clone();
                let replayed;
                (replayed, archive) =
                    blocking(move || Ok((archive.replay(&run, &digest), archive))).await?;
                if replayed {
                    continue;
                }
            }
            let keys: Vec<&str> = run.iter().map(|listed| listed.key.as_str()).collect();
            let states = self.store.get(&self.name, &keys).await?;
            archive = blocking(move || archive.push(&run, states).map(|()| archive)).await?;
        }
        Ok(archive)
    }

    /// Writes the digests that the bucket lacks.
    pub(crate) async fn digest(&self, archive: &Archive) -> Result<()> {
        let keys = digest_keys(&archive.documents);
        if keys.is_empty() {
            return Ok(());
        }
        let asked: Vec<&str> = keys.iter().map(String::as_str).collect();
        let present = self.store.revisions(&self.name, &asked).await?;
        for ((key, steps), _) in
            keys.iter().zip(&archive.runs).zip(present).filter(|(_, present)| present.is_none())
        {
            // As a string, which no database respells.
            let text = json!({ "steps": archive.history.digest(steps.clone()) }).to_string();
            if text.len() <= MAX_DIGEST_BYTES {
                self.store.write(&self.name, vec![Write::put(key, text, Expect::Absent)]).await?;
            }
        }
        Ok(())
    }

    async fn list_history(&self) -> Result<Vec<Listed>> {
        let mut documents = Vec::new();
        for prefix in keys::HISTORY_PREFIXES {
            let mut batches = self.pages(Scan { keys_only: true, ..Scan::prefix(prefix) });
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

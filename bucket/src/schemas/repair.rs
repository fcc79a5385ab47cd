//! Replaces one of docschema's own documents after something else has damaged it.

use docschema_api::Publication;
use docschema_core::evolution::Review;
use docschema_core::json;
use docschema_core::set::keys::{self, HistoryKey};
use docschema_core::version::{Version, titled_name};
use docschema_store::{Expect, Outcome, Stored, Write};
use serde_json::{Map, Value, json};

use crate::schemas::publications::{DIGEST, digest, key_of};
use crate::{Bucket, Error, Result, Snapshot};

pub struct Repaired {
    /// The key under which the damaged text is kept, if there was any.
    pub kept: Option<String>,
    /// Versions that are still missing. Their numbers may now be given anew.
    pub lost: Vec<Publication>,
    /// Versions whose mended schema is not the one that was published.
    pub altered: Vec<(String, Version)>,
}

fn copy_key(key: &str, stored: &Stored) -> String {
    format!("docschema:damaged:{key}@{}", stored.revision)
}

/// As opposed to one schema, whose `properties` would pass for a member.
fn is_set(members: &Map<String, Value>) -> bool {
    members.is_empty() || members.iter().any(|(name, schema)| titled_name(schema) == Some(name))
}

impl Bucket {
    pub async fn repair(&self, key: &str, mended: Map<String, Value>) -> Result<Repaired> {
        let old = self.read(key).await?;
        let is_object =
            old.as_ref().is_none_or(|old| json::parse::<Map<String, Value>>(&old.text).is_ok());
        if !keys::is_reserved(key) || (is_object && !self.is_damaged(key).await?) {
            let cause = format!("{key:?} is not a damaged document of docschema's own");
            return Err(Error::InvalidOption(cause));
        }
        let is_state = key == keys::SET || HistoryKey::parse(key).is_some();
        if is_state && !is_set(&mended) {
            let shape = r#"{"NAME": {"title": "NAME | 1.0.0", ...}}"#;
            return Err(Error::InvalidFile(format!("{key} takes schemas by name, as in {shape}")));
        }
        let altered = if is_state { self.altered_in(&mended).await? } else { Vec::new() };
        let expect = Expect::unchanged(old.as_ref().map(|old| &old.revision));
        let kept = self.keep(key, old).await?;
        let text = Value::Object(mended).to_string();
        if self.write(Write::put(key, text, expect)).await? == Outcome::Conflict {
            return Err(Error::Changed(key.to_owned()));
        }
        let lost = self.lost_versions().await?;
        for note in lost.iter().map(|it| key_of(&it.name, it.version)) {
            self.keep(&note, self.read(&note).await?).await?;
        }
        self.keep_validator_in_step().await?;
        Ok(Repaired { kept, lost, altered })
    }

    /// Compares each schema of a state with its note or, failing that, with what history has of it.
    async fn altered_in(&self, state: &Map<String, Value>) -> Result<Vec<(String, Version)>> {
        // History may be what is damaged.
        let (archive, mut altered) = (self.load_archive(Default::default()).await.ok(), Vec::new());
        for (name, schema) in state {
            let Some(version) = Version::of(schema) else { continue };
            let note: Value = self.read_own(&key_of(name, version)).await.unwrap_or_default();
            let kept = archive.as_ref().and_then(|it| it.history.release(name, version));
            let published = note[DIGEST].as_str().map(str::to_owned);
            if published
                .or_else(|| kept.map(|it| digest(&it.value)))
                .is_some_and(|it| it != digest(schema))
            {
                altered.push((name.clone(), version));
            }
        }
        Ok(altered)
    }

    /// Documents may still name a version that the set has lost, so only a repair frees its number.
    pub(crate) async fn require_unused(&self, snapshot: &Snapshot, review: &Review) -> Result<()> {
        for Review { name, version, .. } in review.all() {
            let key = key_of(name, *version);
            if let Some(note) = self.read(&key).await?
                && snapshot.catalog.history().release(name, *version).is_none()
                && self.read(&copy_key(&key, &note)).await?.is_none()
                // Or else a rival has just published it.
                && self.is_current(snapshot).await?
            {
                return Err(Error::LostVersion { name: name.clone(), version: *version });
            }
        }
        Ok(())
    }

    async fn keep(&self, key: &str, stored: Option<Stored>) -> Result<Option<String>> {
        let Some(stored) = stored else { return Ok(None) };
        let text = json!({"text": String::from_utf8_lossy(&stored.text)}).to_string();
        let copy = copy_key(key, &stored);
        self.write(Write::put(&copy, text, Expect::Anything)).await?;
        Ok(Some(copy))
    }

    /// The versions that were published and that history no longer holds.
    async fn lost_versions(&self) -> Result<Vec<Publication>> {
        // In this order, a version that is being published is in history before it is looked for.
        let (mut published, snapshot) = (self.publications().await?, self.snapshot().await?);
        published.retain(|it| snapshot.catalog.history().release(&it.name, it.version).is_none());
        Ok(published)
    }

    async fn is_damaged(&self, key: &str) -> Result<bool> {
        let examine = async {
            self.migrations().await?;
            self.referrer_names().await?;
            let is_missing = self.snapshot().await?.lacks_set();
            Result::Ok(is_missing || !self.lost_versions().await?.is_empty())
        };
        match examine.await {
            Err(Error::Corrupt { key: damaged, .. }) if damaged == key => Ok(true),
            has_lost => Ok(has_lost? && key == keys::SET),
        }
    }
}

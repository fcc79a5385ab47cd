//! Writes several documents that may refer to each other.

use docschema_api::{SaveOutcome, SaveRequest, Unsaved};
use docschema_store::{Expect, Outcome, Types, Write};

use crate::documents::check_key;
use crate::parallel::blocking;
use crate::stored::{Admitted, parse};
use crate::{Bucket, Error, Result};

impl Bucket {
    /// All are checked before any is written. A conflict then stops only its own document.
    pub async fn save(&self, SaveRequest { documents }: SaveRequest) -> Result<Vec<SaveOutcome>> {
        let (mut snapshot, mut replaced) = (self.snapshot_for_writing(true).await?, Vec::new());
        for Unsaved { key, document, .. } in &documents {
            let mut own = Default::default();
            if snapshot.may_hold_compact() || self.store.has_types() {
                (snapshot, own) = self.before_write(key, document.get().as_bytes()).await?;
            }
            replaced.push(own);
        }
        let shared = snapshot.clone();
        let admit_all = move || {
            let mut writes = Vec::new();
            for (Unsaved { key, revision, document }, replaced) in documents.iter().zip(&replaced) {
                let text = document.get().as_bytes();
                let admitted = check_key(key)
                    .and_then(|()| shared.admit(parse(text)?, text, Types::NONE, replaced));
                let named = |error| Error::Document { key: key.clone(), error: Box::new(error) };
                let Admitted { record, .. } = admitted.map_err(named)?;
                let expect = Expect::unchanged(revision.as_ref());
                writes.push(Write::of(key, record, expect));
            }
            Ok((writes, documents))
        };
        let (writes, documents): (Vec<Write>, _) = blocking(admit_all).await?;
        let texts: Vec<_> =
            writes.iter().filter_map(|it| Some((it.key.as_str(), it.text.as_deref()?))).collect();
        let _targets = self.require_targets(&snapshot, &texts).await?;

        let outcome = |(Unsaved { key, revision: base, .. }, outcome)| {
            let refused = matches!(outcome, Outcome::Refused(_));
            let (revision, error) = match outcome {
                Outcome::Created(revision) | Outcome::Replaced(revision) => (Some(revision), None),
                Outcome::Refused(cause) => (None, Some(cause)),
                _ if base.is_none() => (None, Some(Error::Taken(key.clone()).to_string())),
                _ => (None, Some(Error::Changed(key.clone()).to_string())),
            };
            SaveOutcome { key, revision, error, refused }
        };
        let outcomes = self.store.write(&self.name, writes).await?;
        Ok(documents.into_iter().zip(outcomes).map(outcome).collect())
    }
}

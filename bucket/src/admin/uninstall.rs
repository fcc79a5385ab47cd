//! Removes all that docschema has added to a bucket, and leaves its data as it is.

use docschema_core::compact::{Encodings, looks_compact, may_be_compact};
use docschema_core::json::Document;
use docschema_core::set::keys;
use docschema_store::{Expect, Outcome, Scan, Write};
use futures_util::TryStreamExt;
use serde::Serialize;

use crate::admin::copy::UNFINISHED;
use crate::scan::{self, Selection};
use crate::{Bucket, Error, Progress, Result};

/// What there is to remove, beside any indexes and originals.
#[derive(Debug, Serialize)]
pub struct Additions {
    /// Schemas, history, settings and the like.
    pub documents: u64,
    pub validator: bool,
}

impl Bucket {
    /// Changes nothing. It fails if the data could not be read without them.
    pub async fn additions(&self, progress: &Progress) -> Result<Additions> {
        let is_unfinished = self.read(UNFINISHED).await?.is_some();
        // The schemas are not read, so that a bucket whose set is damaged can be left too.
        let encodings = self.load_storage(None).await?.encodings;
        let mut batches = self.scan(Selection::IN_ORDER, progress).await?.batches();
        while let Some(batch) = batches.try_next().await? {
            let cause = match scan::data(&batch)
                .find(|it| is_unfinished || is_compact_document(&encodings, it.text))
            {
                None => continue,
                Some(_) if is_unfinished => {
                    "holds part of a copy, which would then pass for a whole one; drop it first"
                        .to_owned()
                }
                Some(entry) => format!(
                    "holds {:?} in a form that only docschema reads; `docschema compact NAME --as \
                     plain` converts a schema's documents",
                    entry.key
                ),
            };
            return Err(Error::Blocked(format!("the bucket {:?} {cause}", self.name)));
        }
        let validator = match self.store.enforcer() {
            Some(enforcer) => enforcer.installed(&self.name).await?.ours.is_some(),
            None => false,
        };
        Ok(Additions { documents: self.own_keys().await?.len() as u64, validator })
    }

    /// Look at the [additions](Bucket::additions) first. A run that stops can be repeated.
    pub async fn uninstall(&self, additions: &Additions) -> Result<()> {
        if additions.validator {
            self.remove_validator().await?;
        }
        if let Some(indexes) = self.store.join_indexes() {
            indexes.remove_except(&self.name, &[]).await?;
        }
        let annex = self.store.annex(&self.name);
        let mut next = Some(Scan { keys_only: true, ..Scan::prefix(keys::ORIGINAL_PREFIX) });
        while let Some(scan) = next {
            let batch = annex.scan(&scan).await?;
            let originals = batch.iter().map(|entry| (entry.key.to_owned(), None)).collect();
            annex.write(originals).await?;
            next = scan.rest(&batch);
        }
        // The set goes last, and a set in the bucket may have hidden others in the sibling.
        for _ in 0..2 {
            let (set, others) =
                self.own_keys().await?.into_iter().partition(|key| key == keys::SET);
            self.delete_own(others).await?;
            self.delete_own(set).await?;
        }
        if let Some(homes) = self.store.homes() {
            homes.drop_additions(&self.name).await?;
        }
        Ok(())
    }

    async fn own_keys(&self) -> Result<Vec<String>> {
        let (mut batches, mut keys) = (self.own_pages(true), Vec::new());
        while let Some(batch) = batches.try_next().await? {
            keys.extend(batch.iter().map(|entry| entry.key.to_owned()));
        }
        Ok(keys)
    }

    async fn delete_own(&self, keys: Vec<String>) -> Result<()> {
        let deletes = keys.iter().map(|key| Write::delete(key, Expect::Anything)).collect();
        for (key, outcome) in keys.iter().zip(self.store.write(&self.name, deletes).await?) {
            if let Outcome::Refused(cause) = outcome {
                return Err(Error::NotWritten(format!("{key} was not removed: {cause}")));
            }
        }
        Ok(())
    }
}

fn is_compact_document(encodings: &Encodings, stored: &[u8]) -> bool {
    let is_compact = |it: Document<'_>| looks_compact(&it) && !encodings.merely_looks_compact(&it);
    may_be_compact(stored) && Document::parse(stored).is_ok_and(is_compact)
}

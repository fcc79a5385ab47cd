//! Copies a whole bucket as it is stored: schemas, history, settings, encodings and documents.

use std::collections::BTreeMap;

use docschema_core::json::{self, Document};
use docschema_core::set::keys;
use docschema_store::{
    Batch, Copier, Expect, Loss, Metadata, Outcome, Portable, Scan, Store, Write, is_ours,
};
use futures_util::{StreamExt, TryStreamExt};
use serde::Serialize;

use crate::parallel::blocking;
use crate::{Bucket, Error, Progress, Result, Results};

/// Is in the target from before its first document until after its last.
pub(crate) const UNFINISHED: &str = "docschema:unfinished-copy";
/// What belongs to one database, or is keyed by its revisions.
const LEFT_BEHIND: [&str; 8] = [
    "_design/",
    "_sync:",
    "_txn:",
    "docschema:claim:",
    keys::DIGEST_PREFIX,
    UNFINISHED,
    keys::RUNS,
    keys::ORIGINAL_PREFIX,
];
const EXAMPLES: usize = 3;

/// The documents that would lose one kind of thing.
#[derive(Debug, Default, Serialize)]
pub struct Affected {
    pub count: u64,
    /// The first keys.
    pub examples: Vec<String>,
}

impl Bucket {
    /// What a copy to `target` would not keep. It writes nothing.
    pub async fn copy_losses(
        &self,
        target: &dyn Store,
        progress: &Progress,
    ) -> Result<BTreeMap<Loss, Affected>> {
        let mut losses = BTreeMap::<Loss, Affected>::new();
        let is_plain = self.store.copier().is_none() && target.revision_field().is_none();
        let mut batches = match is_plain || self.copiers(target).is_some() {
            true => self.own_pages(false),
            false => self.all_pages(false),
        };
        progress.begin(self.store.count(&self.name).await?);
        while let Some(batch) = batches.try_next().await? {
            progress.advance(batch.iter().len())?;
            for portable in self.portable(batch, target).await? {
                for loss in portable.losses {
                    let affected = losses.entry(loss).or_default();
                    affected.count += 1;
                    affected.examples.push(portable.key.clone());
                    affected.examples.truncate(EXAMPLES);
                }
            }
        }
        Ok(losses)
    }

    /// Starts a copy or finishes one, whatever its [losses](Bucket::copy_losses). Gives the number
    /// of documents, docschema's own included.
    pub async fn copy_to(&self, target: &Self, progress: &Progress) -> Result<u64> {
        if self.read(UNFINISHED).await?.is_some() {
            return Err(Error::UnfinishedCopy(self.name.clone()));
        }
        let resumed = target.read(UNFINISHED).await?.is_some();
        self.check_target(target, resumed).await?;
        target.write(Write::put(UNFINISHED, "{}", Expect::Anything)).await?;

        progress.begin(self.store.count(&self.name).await?);
        let mut batches = self.all_pages(false);
        while let Some(batch) = batches.try_next().await? {
            // The target decides where ours go.
            let is_data = !batch.iter().any(|entry| is_ours(entry.key));
            let copied = match self.copiers(&*target.store).filter(|_| is_data) {
                Some(copiers) => self.copy_native(&batch, target, copiers).await?,
                None => target.take(self.portable(batch, &*target.store).await?, resumed).await?,
            };
            progress.advance(copied)?;
        }
        target.write(Write::delete(UNFINISHED, Expect::Anything)).await?;
        Ok(progress.done())
    }

    /// Our own documents, and then in other batches the rest.
    fn all_pages(&self, keys_only: bool) -> Results<Batch> {
        let rest = self.pages(Scan { keys_only, ..Scan::ALL });
        self.own_pages(keys_only).chain(rest.map_ok(|it| it.only(|key| !is_ours(key)))).boxed()
    }

    /// Those of this store and `target`, if they are the same kind of database.
    fn copiers<'a>(&'a self, target: &'a dyn Store) -> Option<(&'a dyn Copier, &'a dyn Copier)> {
        self.store.copier().zip(target.copier()).filter(|(from, to)| from.name() == to.name())
    }

    /// A target holds nothing, or else a part of this bucket that an earlier run left.
    async fn check_target(&self, target: &Self, resumed: bool) -> Result<()> {
        let mut batches = target.all_pages(true);
        while let Some(batch) = batches.try_next().await? {
            let keys: Vec<&str> =
                batch.iter().map(|it| it.key).filter(|it| is_copied(it)).collect();
            let own = self.store.revisions(&self.name, &keys).await?;
            if let Some((key, _)) = keys.iter().zip(own).find(|(_, own)| !resumed || own.is_none())
            {
                return Err(Error::Blocked(match resumed {
                    true => format!(
                        "the unfinished copy holds {key:?}, which the source lacks; delete that \
                         document, or drop the unfinished copy"
                    ),
                    false => format!("the bucket to copy to must be empty, but it holds {key:?}"),
                }));
            }
        }
        Ok(())
    }

    async fn copy_native(
        &self,
        batch: &Batch,
        target: &Self,
        (from, to): (&dyn Copier, &dyn Copier),
    ) -> Result<usize> {
        let all = batch.iter().map(|entry| entry.key).chain(batch.skipped.iter().map(|it| &**it));
        let all: Vec<&str> = all.filter(|key| is_copied(key)).collect();
        let (mut rest, mut copied) = (&all[..], 0);
        while !rest.is_empty() {
            let documents = from.dump(&self.name, &mut rest).await?;
            let outcomes = to.load(&target.name, &documents).await?;
            require_written(documents.iter().map(|it| &it.key), outcomes)?;
            copied += documents.len();
        }
        Ok(copied)
    }

    async fn portable(&self, batch: Batch, target: &dyn Store) -> Result<Vec<Portable>> {
        let mut portables = match self.store.copier() {
            Some(copier) => copier.portable(&self.name, &batch).await?,
            None => batch.iter().map(Portable::from).collect(),
        };
        portables.retain(|it| is_copied(&it.key));
        let Some(field) = target.revision_field() else { return Ok(portables) };
        blocking(move || {
            for Portable { text, losses, .. } in &mut portables {
                let has_field = |text| Document::parse(text).is_ok_and(|it| it.has(field));
                losses
                    .extend(text.as_deref().is_some_and(has_field).then_some(Loss::RevisionField));
            }
            Ok(portables)
        })
        .await
    }

    /// Writes the documents, but for those that an earlier run has left as they should be.
    async fn take(&self, portables: Vec<Portable>, resumed: bool) -> Result<usize> {
        let put = |it: Portable| Some(Write::put(it.key, it.text?, Expect::Absent));
        let mut writes: Vec<Write> = portables.into_iter().filter_map(put).collect();
        let count = writes.len();
        if resumed {
            let keys: Vec<&str> = writes.iter().map(|write| write.key.as_str()).collect();
            let mut found = self.store.get(&self.name, &keys).await?.into_iter();
            let metadata =
                self.store.revision_field().map_or(Metadata::Key, |_| Metadata::KeyAndRevision);
            let content = |text: &[u8]| Some(metadata.strip(json::parse(text).ok()?));
            writes.retain_mut(|write| {
                let Some(old) = found.next().flatten() else { return true };
                write.expect = Expect::Revision(old.revision);
                write
                    .text
                    .as_deref()
                    .and_then(content)
                    .is_none_or(|it| Some(it) != content(&old.text))
            });
        }
        let keys: Vec<String> = writes.iter().map(|write| write.key.clone()).collect();
        require_written(keys.iter(), self.store.write(&self.name, writes).await?).map(|()| count)
    }
}

fn is_copied(key: &str) -> bool {
    !LEFT_BEHIND.iter().any(|prefix| key.starts_with(prefix))
}

fn require_written<'k>(
    keys: impl Iterator<Item = &'k String>,
    outcomes: Vec<Outcome>,
) -> Result<()> {
    for (key, outcome) in keys.zip(outcomes) {
        let cause = match outcome {
            Outcome::Refused(cause) => cause,
            Outcome::Conflict => "its key is taken".to_owned(),
            _ => continue,
        };
        let advice = "mend that, and the same command goes on";
        return Err(Error::StoreRefused(format!(
            "the copy is incomplete: {key:?}: {cause}; {advice}"
        )));
    }
    Ok(())
}

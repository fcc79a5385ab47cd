//! Reads and writes each of our documents where it is.

use std::collections::BTreeMap;

use docschema_core::set::keys::SET;

use super::{Siblings, is_ours, scans_of_ours};
use crate::remote::borrowed;
use crate::{Batch, Expect, Outcome, Result, Scan, StoreError, Stored, Write};

/// A store whose buckets seem to hold our documents, wherever those are. Only a count and a scan
/// that is not of a prefix tell the difference.
pub struct Homed<S>(pub S);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Bucket,
    Sibling,
}

pub(super) struct Found {
    /// For each key.
    pub documents: Vec<Option<(Place, Stored)>>,
    /// Where the schema set is, if any key was ours.
    pub set: Option<Place>,
}

/// A sibling is made by its first write.
pub(super) fn unless_missing<T: Default>(result: Result<T>) -> Result<T> {
    match result {
        Err(StoreError::NoBucket(_)) => Ok(T::default()),
        result => result,
    }
}

impl<S: Siblings> Homed<S> {
    async fn read(
        &self,
        name: &str,
        keys: &[&str],
        with_text: bool,
    ) -> Result<Vec<Option<Stored>>> {
        if with_text {
            return self.0.get(name, keys).await;
        }
        let stored = |revision| Stored::of_json(revision, Vec::new());
        Ok(self.0.revisions(name, keys).await?.into_iter().map(|it| it.map(stored)).collect())
    }

    /// The bucket is read first: a document that moves is in the sibling before it leaves there.
    pub(super) async fn find(&self, bucket: &str, keys: &[&str], with_text: bool) -> Result<Found> {
        if self.0.is_sibling(bucket) {
            return Err(StoreError::NoBucket(bucket.to_owned()));
        }
        let placed = |place| move |stored: Option<Stored>| stored.map(|it| (place, it));
        let own = self.read(bucket, keys, with_text).await?;
        let mut documents: Vec<_> = own.into_iter().map(placed(Place::Bucket)).collect();
        let missing = (0..keys.len()).filter(|at| documents[*at].is_none() && is_ours(keys[*at]));
        let missing: Vec<usize> = missing.collect();
        let asked = keys.iter().position(|key| *key == SET);
        let has_set = match asked {
            Some(at) => documents[at].is_some(),
            None => !missing.is_empty() && self.holds_set(bucket).await?,
        };
        if has_set || missing.is_empty() {
            return Ok(Found { documents, set: has_set.then_some(Place::Bucket) });
        }
        let sibling = self.0.sibling(bucket);
        let wanted: Vec<String> = missing.iter().map(|at| sibling.key(keys[*at])).collect();
        let found = unless_missing(self.read(&sibling.name, &borrowed(&wanted), with_text).await)?;
        for (at, stored) in missing.into_iter().zip(found) {
            documents[at] = placed(Place::Sibling)(stored);
        }
        let set = asked.and_then(|at| Some(documents[at].as_ref()?.0));
        Ok(Found { documents, set })
    }

    pub(super) async fn holds_set(&self, bucket: &str) -> Result<bool> {
        Ok(self.0.revisions(bucket, &[SET]).await?.iter().any(Option::is_some))
    }

    /// The first keys that the sibling has for a bucket.
    pub(super) async fn first_in_sibling(&self, bucket: &str) -> Result<Batch> {
        let (sibling, first) =
            (self.0.sibling(bucket), Scan { keys_only: true, limit: 2, ..Scan::prefix("") });
        Ok(sibling.batch(&unless_missing(self.0.scan(&sibling.name, &sibling.scan(&first)).await)?))
    }

    /// Where a new document goes while there is no schema set: to the others, if there are any.
    pub(super) async fn first_place(&self, bucket: &str) -> Result<Place> {
        if self.0.is_unfit(bucket).await? || self.first_in_sibling(bucket).await?.iter().len() > 0 {
            return Ok(Place::Sibling);
        }
        if !S::KEEPS_APART {
            return Ok(Place::Bucket);
        }
        for scan in scans_of_ours() {
            let batch = self.0.scan(bucket, &Scan { keys_only: true, ..scan }).await?;
            if batch.iter().any(|entry| is_ours(entry.key)) {
                return Ok(Place::Bucket);
            }
        }
        Ok(Place::Sibling)
    }

    pub(super) async fn write_routed(
        &self,
        bucket: &str,
        writes: Vec<Write>,
    ) -> Result<Vec<Outcome>> {
        let mut outcomes = vec![Outcome::Conflict; writes.len()];
        let (ours, mut here): (Vec<_>, Vec<_>) =
            writes.into_iter().enumerate().partition(|(_, write)| is_ours(&write.key));
        let keys: Vec<&str> =
            ours.iter().map(|(_, write)| write.key.as_str()).chain([SET]).collect();
        let Found { documents, set } = self.find(bucket, &keys, false).await?;
        let usual = match set {
            Some(place) => place,
            None => self.first_place(bucket).await?,
        };
        let (mut there, mut new) = (Vec::new(), BTreeMap::new());
        for ((index, write), found) in ours.into_iter().zip(documents) {
            match found.as_ref().map_or(usual, |(place, _)| *place) {
                Place::Sibling => there.push((index, write)),
                // If it moved meanwhile, this would put another in its place.
                Place::Bucket if found.is_some() && write.expect == Expect::Absent => {}
                Place::Bucket => {
                    new.insert(index, (found.is_none() && set.is_none()).then(|| write.clone()));
                    here.push((index, write));
                }
            }
        }

        let (indexes, writes): (Vec<_>, Vec<_>) = here.into_iter().unzip();
        for (index, outcome) in indexes.into_iter().zip(self.0.write(bucket, writes).await?) {
            outcomes[index] = match (outcome, new.remove(&index)) {
                (Outcome::Refused(cause), Some(write)) if self.0.is_bucket_rule(&cause) => {
                    there.extend(write.map(|write| (index, write)));
                    let advice =
                        "`docschema home --move` takes docschema's documents out of the bucket";
                    Outcome::Refused(format!("{cause}; {advice}"))
                }
                (outcome, _) => outcome,
            };
        }
        let (indexes, writes): (Vec<_>, Vec<_>) = there.into_iter().unzip();
        for (index, outcome) in
            indexes.into_iter().zip(self.write_to_sibling(bucket, writes).await?)
        {
            outcomes[index] = outcome;
        }
        Ok(outcomes)
    }

    async fn write_to_sibling(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>> {
        if writes.is_empty() {
            return Ok(Vec::new());
        }
        let sibling = self.0.sibling(bucket);
        let writes: Vec<Write> = writes.into_iter().map(|write| sibling.write(write)).collect();
        match self.0.write(&sibling.name, writes.clone()).await {
            Err(StoreError::NoBucket(_)) if writes.iter().all(|write| write.text.is_none()) => {
                Ok(vec![Outcome::Conflict; writes.len()])
            }
            Err(StoreError::NoBucket(_)) => {
                self.create_sibling(bucket).await?;
                self.0.write(&sibling.name, writes).await
            }
            outcomes => outcomes,
        }
    }

    pub(super) async fn create_sibling(&self, bucket: &str) -> Result<()> {
        self.0.create_sibling(bucket).await.map_err(|error| match error {
            StoreError::Unavailable { store, cause } => {
                let name = self.0.sibling(bucket).name;
                let cause = format!(
                    "{name} is to hold the schemas of {bucket}, and cannot be created: {cause}; an \
                     administrator can run `docschema home --move`"
                );
                StoreError::Unavailable { store, cause }
            }
            error => error,
        })
    }

    pub(super) async fn scan_both(&self, bucket: &str, scan: &Scan) -> Result<Batch> {
        let own = self.0.scan(bucket, scan).await?;
        if !scan.is_prefix() || self.holds_set(bucket).await? {
            return Ok(own);
        }
        let sibling = self.0.sibling(bucket);
        let other =
            sibling.batch(&unless_missing(self.0.scan(&sibling.name, &sibling.scan(scan)).await)?);
        Ok(if other.iter().len() == 0 { own } else { merged(&own, &other) })
    }
}

/// As far as both are complete. Where both have a key, the first counts.
fn merged(first: &Batch, second: &Batch) -> Batch {
    let unfinished = [first, second].into_iter().filter(|batch| batch.more);
    let last = unfinished.filter_map(|batch| Some(batch.iter().next_back()?.key)).min();
    let all: BTreeMap<_, _> = second.iter().chain(first.iter()).map(|it| (it.key, it)).collect();
    let mut batch = Batch::default();
    for entry in all.into_values().take_while(|entry| last.is_none_or(|last| entry.key <= last)) {
        batch.add(entry);
    }
    batch.more = last.is_some();
    batch
}

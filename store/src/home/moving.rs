//! Moves our documents out of a bucket that is in use.

use docschema_core::set::keys::SET;

use super::routing::{Place, unless_missing};
use super::{Homed, Homes, Siblings, is_ours, scans_of_ours};
use crate::{Expect, Outcome, Result, Scan, StoreError, Write, async_trait};

/// Each retry means that someone else's write of that document succeeded.
const MAX_ATTEMPTS: usize = 100;
/// It guards a write that is under way, where that write is.
const CLAIM_PREFIX: &str = "docschema:claim:";

#[async_trait]
impl<S: Siblings> Homes for Homed<S> {
    async fn sibling(&self, bucket: &str) -> Result<Option<String>> {
        let place = match self.find(bucket, &[SET], false).await?.set {
            Some(place) => place,
            None => self.first_place(bucket).await?,
        };
        Ok((place == Place::Sibling).then(|| self.0.sibling(bucket).name))
    }

    async fn move_out(&self, bucket: &str) -> Result<u64> {
        // In this order, as another run may be moving them too.
        let has_others = self.first_in_sibling(bucket).await?.iter().any(|it| it.key != SET);
        if has_others && self.holds_set(bucket).await? {
            return Err(StoreError::Invalid(format!(
                "{bucket} has a {SET} of its own, which hides the schemas that {} has for it; \
                 delete the one or the other",
                self.0.sibling(bucket).name
            )));
        }
        self.create_sibling(bucket).await?;
        // While the set is in the bucket, nobody looks in the sibling.
        let mut moved = u64::from(self.move_one(bucket, SET).await?);
        for scan in scans_of_ours() {
            let mut next = Some(Scan { keys_only: true, ..scan });
            while let Some(scan) = next {
                let batch = self.0.scan(bucket, &scan).await?;
                let keys: Vec<&str> = batch.iter().map(|entry| entry.key).collect();
                for key in keys {
                    if is_ours(key) && !key.starts_with(CLAIM_PREFIX) {
                        moved += u64::from(self.move_one(bucket, key).await?);
                    }
                }
                next = scan.rest(&batch);
            }
        }
        Ok(moved)
    }

    async fn drop_additions(&self, bucket: &str) -> Result<()> {
        unless_missing(self.0.drop_additions(bucket).await)
    }

    async fn drop_shared(&self) -> Result<()> {
        self.0.drop_shared().await
    }
}

impl<S: Siblings> Homed<S> {
    /// The document in the bucket counts until it is deleted, which happens only if its copy is
    /// current. False if it was not there.
    async fn move_one(&self, bucket: &str, key: &str) -> Result<bool> {
        let sibling = self.0.sibling(bucket);
        let refused = |cause| StoreError::Invalid(format!("{key:?} cannot be moved: {cause}"));
        let write = async |name: &str, write| match self.0.write(name, vec![write]).await?.pop() {
            Some(Outcome::Refused(cause)) => Err(refused(cause)),
            outcome => Ok(outcome != Some(Outcome::Conflict)),
        };
        for _ in 0..MAX_ATTEMPTS {
            // Read first, so that a run that lags behind another cannot put an old text back.
            let copy = self.0.revisions(&sibling.name, &[&sibling.key(key)]).await?.pop().flatten();
            let Some(stored) = self.0.get(bucket, &[key]).await?.pop().flatten() else {
                return Ok(false);
            };
            let put = Write::put(key, stored.text, Expect::unchanged(copy.as_ref()));
            if write(&sibling.name, sibling.write(put)).await?
                && write(bucket, Write::delete(key, Expect::Revision(stored.revision))).await?
            {
                return Ok(true);
            }
        }
        Err(refused("others keep changing it".to_owned()))
    }
}

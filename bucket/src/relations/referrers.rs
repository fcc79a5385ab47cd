//! Which other buckets refer to a bucket. Each says so in it before publishing such a reference,
//! so that a deletion need not search the whole server.

use std::collections::BTreeSet;
use std::sync::Arc;

use docschema_core::evolution::DraftError;
use docschema_core::relations::{Far, Mention};
use docschema_core::schema::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::neighbours::if_there;
use crate::{Bucket, Result, Snapshot};

const KEY: &str = "docschema:referrers";

/// It only grows. A bucket that no longer refers here costs a deletion one more request.
#[derive(Default, Serialize, Deserialize)]
struct Referrers {
    buckets: BTreeSet<String>,
}

impl Bucket {
    /// Refuses a new reference to something that is neither a schema of the bucket, one of the
    /// `coming` ones, nor in another bucket.
    pub(crate) async fn check_targets(
        &self,
        snapshot: &Snapshot,
        coming: &[&str],
        draft: &Schema,
    ) -> Result<()> {
        let history = snapshot.catalog.history();
        let mut checked: BTreeSet<&str> = coming.iter().copied().collect();
        checked.extend(snapshot.relations().far_targets().into_keys());
        for mention in Mention::all_in(draft.value()) {
            let Some(far) = Far::of(mention.target, history) else { continue };
            if !checked.insert(mention.target) {
                continue;
            }
            let other = self.neighbour(far.bucket);
            // Whether it exists is not for everyone to learn.
            let found = if other.is_readable() { if_there(other.snapshot().await)? } else { None };
            let why = match (found, far.schema) {
                (None, None) => {
                    "which is not in the bucket, nor a bucket that can be read; publish it first, or write BUCKET/SCHEMA"
                }
                (None, Some(_)) => "but there is no such bucket that can be read",
                (Some(found), Some(schema)) if lacks(&found, schema) => {
                    "but that bucket has no such schema; publish it first"
                }
                _ => continue,
            };
            return Err(DraftError::from(mention.error(draft, why)).into());
        }
        Ok(())
    }

    /// Tells each bucket that `set` refers to.
    pub(crate) async fn announce_references(&self, set: &Map<String, Value>) -> Result<()> {
        let targets = set.values().flat_map(Mention::all_in).map(|mention| mention.target);
        let far = targets.filter(|target| !set.contains_key(*target)).map(Far::parse);
        let others: BTreeSet<&str> = far.map(|far| far.bucket).collect();
        for name in others {
            if name != self.name {
                let add =
                    |referrers: &mut Referrers| _ = referrers.buckets.insert(self.name.clone());
                if_there(self.neighbour(name).update_own(KEY, add).await)?;
            }
        }
        Ok(())
    }

    pub(crate) async fn referrer_names(&self) -> Result<BTreeSet<String>> {
        Ok(self.read_own::<Referrers>(KEY).await?.buckets)
    }

    /// The other buckets that may refer to this one, and still exist.
    pub(super) async fn referring_buckets(&self) -> Result<Vec<(Self, Arc<Snapshot>)>> {
        let mut found = Vec::new();
        for name in self.referrer_names().await? {
            let bucket = self.neighbour(&name);
            if name != self.name
                && let Some(snapshot) = if_there(bucket.full_snapshot().await)?
            {
                found.push((bucket, snapshot));
            }
        }
        Ok(found)
    }
}

/// A bucket without any schemas may be next in line for them.
fn lacks(snapshot: &Snapshot, schema: &str) -> bool {
    let history = snapshot.catalog.history();
    history.latest(schema).is_none() && history.names().next().is_some()
}

//! Finds a collection's indexes.

use couchbase::options::query_options::ScanConsistency;

use super::Couchbase;
use super::keyspace::{Keyspace, Statement};
use crate::Result;

impl Couchbase {
    /// The names of those that are ready and meet `condition`.
    pub(super) async fn indexes(&self, bucket: &str, condition: &str) -> Result<Vec<String>> {
        let Keyspace { bucket: name, scope, collection } = Keyspace::parse(bucket)?;
        // An index on a default collection is listed under the bucket's name alone.
        let text = format!(
            "SELECT RAW name FROM system:indexes WHERE {condition} AND state = \"online\" AND \
            ((bucket_id = $1 AND scope_id = $2 AND keyspace_id = $3) OR \
            (bucket_id IS MISSING AND keyspace_id = $1 AND $2 = \"_default\" AND $3 = \"_default\"))"
        );
        let arguments = [name, scope, collection].map(str::to_owned).into();
        self.keys(bucket, Statement { text, arguments }, ScanConsistency::RequestPlus).await
    }

    /// Without one, some releases scan the data instead, and may then miss recent writes whatever
    /// consistency was asked for.
    pub(super) async fn require_primary_index(&self, bucket: &str) -> Result<()> {
        if self.indexed.lock().await.contains(bucket) {
            return Ok(());
        }
        if self.indexes(bucket, "is_primary = true AND `using` = \"gsi\"").await?.is_empty() {
            return Err(self.session.link.unavailable(format!(
                "{bucket} has no primary index that this user can see, and a scan without one may \
                 miss recent documents; create it with: {}",
                Keyspace::parse(bucket)?.primary_index().text
            )));
        }
        self.indexed.lock().await.insert(bucket.to_owned());
        Ok(())
    }
}

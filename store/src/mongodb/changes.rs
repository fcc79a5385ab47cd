//! The documents written since a mark, from a change stream.

use mongodb::bson::{RawDocument, cstr, rawdoc};

use super::{MongoDb, collection};
use crate::remote::link::Attempt;
use crate::{Changes, Result, Store, remote};

const EVENTS_PER_READ: usize = 200;
/// Not allowed, not supported, the log has moved past the mark, or not a replica set.
const NO_STREAM: [i32; 5] = [13, 115, 286, 40324, 40573];

impl MongoDb {
    pub(super) async fn changed(
        &self,
        bucket: &str,
        since: Option<&str>,
    ) -> Result<Option<Changes>> {
        // A router holds events back until every idle shard has ticked, ten seconds apart.
        if self.sharded {
            return Ok(None);
        }
        let mut since = since.map(str::to_owned);
        loop {
            let events = self.commands.link.retry(|| self.events(bucket, since.as_deref())).await?;
            let Some((keys, mark)) = events else { return Ok(None) };
            let mut batch = self.fetch(bucket, &remote::borrowed(&keys)).await?;
            batch.more = keys.len() == EVENTS_PER_READ;
            if !batch.more || batch.iter().len() > 0 {
                return Ok(Some(Changes { batch, mark }));
            }
            since = Some(mark);
        }
    }

    /// The keys of the next events, and the mark after them.
    async fn events(
        &self,
        bucket: &str,
        since: Option<&str>,
    ) -> Attempt<Option<(Vec<String>, String)>> {
        let mut stream = rawdoc! {};
        if let Some(since) = since {
            stream.append(cstr!("startAfter"), rawdoc! {"_data": since});
        }
        let command = rawdoc! {
            "aggregate": collection(bucket)?,
            "pipeline": [{"$changeStream": stream}, {"$project": {"documentKey": 1}}],
            "cursor": {"batchSize": EVENTS_PER_READ as i64},
        };
        let mut cursor = self.commands.cursor(command, &NO_STREAM).await?;
        let Some(reply) = cursor.next().await? else { return Ok(None) };
        let mut keys = Vec::new();
        for event in self.commands.documents(&reply)? {
            if let Ok(document) = event.get_document("documentKey") {
                keys.push(self.record(document)?.key.into_owned());
            }
        }
        Ok(mark(reply.as_raw_document()).map(|mark| (keys, mark.to_owned())))
    }
}

fn mark(reply: &RawDocument) -> Option<&str> {
    let token = reply.get_document("cursor").ok()?.get_document("postBatchResumeToken").ok()?;
    token.get_str("_data").ok()
}

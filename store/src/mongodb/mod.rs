//! MongoDB, through its official driver. A bucket is a collection of the URL's database.

mod changes;
mod commands;
mod copier;
mod enforcer;
pub mod extended;
mod from_json;
mod joins;
mod key;
mod record;
mod refusal;
mod scan;
mod sibling;
mod to_json;
mod types;
mod write;

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;

use mongodb::bson::{RawArrayBuf, RawBson, RawDocumentBuf, cstr, rawdoc};

use crate::remote::location::Location;
use crate::remote::{is_ours, rounds};
use crate::{
    Batch, Changes, Copier, Enforcer, JoinIndexes, Outcome, Result, Revision, Scan, Store,
    StoreError, Stored, Write, async_trait,
};
use commands::Commands;
use record::Found;

const NAMESPACE_EXISTS: i32 = 48;
const KEYS_PER_COMMAND: usize = 5000;

/// What a read may see on a replica set, where a failover undoes the writes that no majority has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Visibility {
    /// Whatever the primary has.
    Latest,
    /// The last state that a majority has.
    Committed,
    /// The latest state, as soon as a majority has it.
    Confirmed,
}

pub struct MongoDb {
    commands: Commands,
    /// False for a lone server.
    replicated: bool,
    /// Whether the server is a router to shards.
    sharded: bool,
    /// The mean size of the documents last scanned, which decides how many to ask for next.
    document_bytes: AtomicUsize,
}

impl MongoDb {
    pub async fn open(location: Location) -> Result<Self> {
        let commands = Commands::connect(location).await?;
        let hello = commands.run(rawdoc! {"hello": 1}, &[]).await;
        let hello = hello.map_err(|failure| commands.link.give_up(failure))?.unwrap_or_default();
        let sharded = hello.get_str("msg").is_ok_and(|kind| kind == "isdbgrid");
        let replicated = sharded || hello.get_str("setName").is_ok();
        Ok(Self { commands, replicated, sharded, document_bytes: scan::ASSUMED_BYTES.into() })
    }

    /// The document of each key, in order. A version that a failover could undo is not published.
    async fn find(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<RawDocumentBuf>>> {
        let ours = keys.iter().all(|key| is_ours(key));
        self.find_with(if ours { Visibility::Committed } else { Visibility::Latest }, bucket, keys)
            .await
    }

    async fn find_with(
        &self,
        visibility: Visibility,
        bucket: &str,
        keys: &[&str],
    ) -> Result<Vec<Option<RawDocumentBuf>>> {
        let visibility = if self.replicated { visibility } else { Visibility::Latest };
        let mut found = HashMap::new();
        for keys in keys.chunks(KEYS_PER_COMMAND) {
            let ids = keys.iter().flat_map(|key| key::candidates(key));
            // In a list of values, a regular expression would match others and `$…` be obeyed.
            let ids: RawArrayBuf = ids.filter(key::is_storable).collect();
            let mut command = rawdoc! {
                "find": collection(bucket)?, "filter": {"_id": {"$in": ids}},
                "batchSize": KEYS_PER_COMMAND as i64 * 2,
            };
            match visibility {
                Visibility::Latest => {}
                Visibility::Committed => {
                    command.append(cstr!("readConcern"), rawdoc! {"level": "majority"});
                }
                Visibility::Confirmed => {
                    command.append(cstr!("readConcern"), rawdoc! {"level": "linearizable"});
                    command.append(cstr!("maxTimeMS"), self.commands.majority_millis());
                }
            }
            let listed = self.commands.list(command).await.map_err(|error| match error {
                StoreError::Unavailable { cause, .. } if visibility == Visibility::Confirmed => {
                    self.commands.unconfirmed(cause)
                }
                error => error,
            });
            for document in listed? {
                let key = self.record(&document)?.key.into_owned();
                if found.insert(key.clone(), document).is_some() {
                    return Err(self.commands.link.unavailable(format!(
                        "two documents of {bucket} have the _id {key}, on different shards"
                    )));
                }
            }
        }
        if found.is_empty() {
            self.commands.require(collection(bucket)?).await?;
        }
        let stored = |id: RawBson| found.get(&*key::of(id.as_raw_bson_ref())).cloned();
        Ok(keys.iter().map(|key| key::candidates(key).find_map(stored)).collect())
    }

    fn stored(&self, found: Vec<Option<RawDocumentBuf>>) -> Result<Vec<Option<Stored>>> {
        let stored = |document: RawDocumentBuf| {
            let (record, mut text) = (self.record(&document)?, Vec::new());
            self.text(&record, &mut text)?;
            let revision = record::revision(&document).to_string();
            Ok(Stored { revision, text, types: record.types() })
        };
        found.into_iter().map(|it| it.map(stored).transpose()).collect()
    }

    fn record<'a>(&self, document: &'a mongodb::bson::RawDocument) -> Result<Found<'a>> {
        Found::new(document).ok_or_else(|| self.commands.garbled("a document has no _id"))
    }

    fn text(&self, record: &Found<'_>, out: &mut Vec<u8>) -> Result<()> {
        let garbled = |error| self.commands.garbled(format!("document {}: {error}", record.key));
        record.text(out).map_err(garbled)
    }
}

/// Ends the name of the collection that is a bucket's annex.
const ANNEX: &str = ".docschema-annex";

fn collection(bucket: &str) -> Result<&str> {
    let plain = !bucket.contains(['$', '\0']) && !bucket.starts_with('.');
    match plain && (1..=200).contains(&bucket.len()) && !bucket.starts_with("system.") {
        true => Ok(bucket),
        false => Err(StoreError::NoBucket(bucket.to_owned())),
    }
}

#[async_trait]
impl Store for MongoDb {
    async fn buckets(&self) -> Result<Vec<String>> {
        let mut names = self.commands.collections().await?;
        names.retain(|name| collection(name).is_ok());
        names.sort();
        Ok(names)
    }

    async fn create_bucket(&self, bucket: &str) -> Result<bool> {
        if collection(bucket).is_err() {
            return Err(StoreError::Invalid(format!(
                "{bucket:?} cannot name a MongoDB collection: a name has 1 to 200 bytes, no $, \
                 and starts with neither a dot nor \"system.\""
            )));
        }
        // Creating one that exists succeeds in recent releases.
        match self.commands.require(bucket).await {
            Err(StoreError::NoBucket(_)) => {}
            found => return found.map(|()| false),
        }
        let create = rawdoc! {"create": bucket, "writeConcern": self.commands.majority()};
        let created = self.commands.read(create, &[NAMESPACE_EXISTS]).await?.is_some();
        // The name may be a view's.
        self.commands.require(bucket).await.map(|()| created)
    }

    async fn count(&self, bucket: &str) -> Result<u64> {
        let reply = self.commands.read(rawdoc! {"count": collection(bucket)?}, &[]).await?;
        match record::integer(&reply.unwrap_or_default(), "n") {
            0 => self.commands.require(bucket).await.map(|()| 0),
            count => Ok(count.unsigned_abs()),
        }
    }

    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        self.stored(self.find(bucket, keys).await?)
    }

    fn copier(&self) -> Option<&dyn Copier> {
        Some(self)
    }

    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>> {
        let revision = |document: RawDocumentBuf| record::revision(&document).to_string();
        Ok(self.find(bucket, keys).await?.into_iter().map(|it| it.map(revision)).collect())
    }

    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>> {
        rounds::write(self, bucket, &writes).await
    }

    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch> {
        let batch = self.commands.link.retry(|| self.page(bucket, scan)).await?;
        if batch.iter().len() == 0 {
            self.commands.require(bucket).await?;
        }
        Ok(batch)
    }

    fn readers(&self) -> usize {
        4
    }

    async fn key_at(&self, bucket: &str, from: Option<&str>, skip: u64) -> Result<Option<String>> {
        self.skip(bucket, from, skip).await
    }

    fn join_indexes(&self) -> Option<&dyn JoinIndexes> {
        Some(self)
    }

    fn has_types(&self) -> bool {
        true
    }

    fn annex<'s>(&'s self, bucket: &'s str) -> Box<dyn crate::Annex + 's> {
        Box::new(crate::annex::InBucket { store: self, bucket: format!("{bucket}{ANNEX}") })
    }

    fn enforcer(&self) -> Option<&dyn Enforcer> {
        Some(self)
    }

    async fn changes(&self, bucket: &str, since: Option<&str>) -> Result<Option<Changes>> {
        self.changed(bucket, since).await
    }
}

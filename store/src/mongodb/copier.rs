//! Copies documents as BSON, or tells which of them JSON cannot hold.

use mongodb::bson::{RawBsonRef, RawDocumentBuf};

use super::write::Statement;
use super::{MongoDb, Visibility, from_json, record};
use crate::remote::{self, is_ours, members};
use crate::{
    Batch, Copier, JoinIndexes, Loss, Native, Outcome, Portable, Result, Types, async_trait,
};

#[async_trait]
impl Copier for MongoDb {
    fn name(&self) -> &'static str {
        "MongoDB"
    }

    async fn dump(&self, bucket: &str, keys: &mut &[&str]) -> Result<Vec<Native>> {
        let keys = std::mem::take(keys);
        let native = |(key, found): (&&str, Option<RawDocumentBuf>)| {
            Some(Native { key: (*key).to_owned(), bytes: found?.into_bytes() })
        };
        Ok(keys.iter().zip(self.find(bucket, keys).await?).filter_map(native).collect())
    }

    async fn load(&self, bucket: &str, documents: &[Native]) -> Result<Vec<Outcome>> {
        let keys: Vec<&str> = documents.iter().map(|it| it.key.as_str()).collect();
        let step = |(native, old): (&Native, Option<RawDocumentBuf>)| {
            let new = RawDocumentBuf::from_bytes(native.bytes.clone())
                .map_err(|error| Outcome::Refused(error.to_string()))?;
            match old {
                Some(old) if old == new => {
                    Err(Outcome::Replaced(record::revision(&old).to_string()))
                }
                // The key `42` also finds the `_id` 42, which is another document.
                old => {
                    let is_own = |old: &RawDocumentBuf| {
                        self.record(old).is_ok_and(|it| it.key == native.key)
                    };
                    Statement::new(old.filter(is_own), Some(new), false).map_err(Outcome::from)
                }
            }
        };
        let attempt = || async {
            let found = self.find_with(Visibility::Latest, bucket, &keys).await?;
            let steps = documents.iter().zip(found).map(step).collect();
            self.execute(bucket, &keys, steps).await
        };
        let outcomes = self.commands.link.retry(attempt).await?;
        Ok(outcomes.into_iter().map(|it| it.unwrap_or(Outcome::Conflict)).collect())
    }

    async fn portable(&self, bucket: &str, batch: &Batch) -> Result<Vec<Portable>> {
        // An `_id` of 42 gets the key that references spell, unless a string `_id` has that key.
        let aliases: Vec<&str> = batch.iter().map(|entry| self.held_as(entry.key)).collect();
        let mut portables = Vec::new();
        for ((entry, alias), found) in
            batch.iter().zip(&aliases).zip(self.find(bucket, &aliases).await?)
        {
            let mut portable = Portable::from(entry);
            let Some(found) = found.filter(|_| !is_ours(entry.key)) else {
                portables.push(portable);
                continue;
            };
            let record = self.record(&found)?;
            let mut shown = members(entry.text).map_err(|error| self.commands.garbled(error))?;
            let id = shown.shift_remove("_id");
            if record.key == entry.key {
                (*alias).clone_into(&mut portable.key);
            }
            let is_plain_id = matches!(record.id, RawBsonRef::String(_) | RawBsonRef::ObjectId(_))
                && entry.key == *alias;
            // Nothing is lost if the JSON alone gives the same BSON again.
            let again = from_json::document(record.id.into(), &shown, Types::NONE, None);
            if !is_plain_id || again.as_ref() != Ok(&found) {
                portable.losses.push(Loss::BsonTypes);
            }
            // Other stores take no `_id` but the text of the key.
            if id.is_none_or(|id| id != portable.key) {
                portable.text = Some(remote::text_of(shown));
            }
            portables.push(portable);
        }
        Ok(portables)
    }
}

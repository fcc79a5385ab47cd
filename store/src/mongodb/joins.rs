//! Join indexes: an index on the field, which `$lookup` reads.

use docschema_core::field::Step;
use mongodb::bson::raw::CString;
use mongodb::bson::{RawArrayBuf, RawBson, RawDocumentBuf, cstr, rawdoc};
use serde_json::json;

use super::{MongoDb, collection, key};
use crate::remote::link::Failure;
use crate::{JoinIndex, JoinIndexes, Lookup, Referrer, Result, StoreError, async_trait};

const PREFIX: &str = "docschema-join-";

/// The dotted path, if MongoDB reads it as just that. It passes through lists by itself, but not
/// through lists of lists or the values of maps.
fn field(index: &JoinIndex) -> Option<String> {
    let steps = &index.path.0;
    let plain = |name: &str| {
        !name.is_empty()
            && !name.contains(['.', '$', '\0'])
            && !name.bytes().all(|it| it.is_ascii_digit())
    };
    let mut names = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        match step {
            Step::Field(name) if plain(name) => names.push(name.as_str()),
            Step::Items if at > 0 && steps[at - 1] != Step::Items => {}
            _ => return None,
        }
    }
    Some(names.join(".")).filter(|field| !field.is_empty())
}

fn required_field(index: &JoinIndex) -> Result<String> {
    field(index).ok_or_else(|| StoreError::Invalid(format!("MongoDB cannot index {}", index.label)))
}

/// An integer that is too long for a `long` is held as a `decimal`.
fn decimal(target: &str) -> Option<RawBson> {
    let is_long = target.parse::<i128>().is_ok() && target.parse::<i64>().is_err();
    is_long.then(|| target.parse().ok().map(RawBson::Decimal128)).flatten()
}

impl MongoDb {
    async fn indexes(&self, bucket: &str) -> Result<Vec<RawDocumentBuf>> {
        self.commands.list(rawdoc! {"listIndexes": collection(bucket)?}).await
    }
}

#[async_trait]
impl JoinIndexes for MongoDb {
    fn definition(&self, bucket: &str, index: &JoinIndex) -> Option<String> {
        let field = field(index)?;
        let (keys, options) =
            (json!({&field: 1, "_id": 1}), json!({"name": format!("{PREFIX}{field}")}));
        Some(format!("db.getCollection({}).createIndex({keys}, {options})", json!(bucket)))
    }

    /// The owner's own index serves too, if it starts with the field and leaves no document out.
    async fn holds(&self, bucket: &str, index: &JoinIndex) -> Result<bool> {
        let Some(field) = field(index) else { return Ok(false) };
        Ok(self.indexes(bucket).await?.iter().any(|index| {
            let first = index.get_document("key").ok().and_then(|keys| keys.iter().next()?.ok());
            let narrowed = ["partialFilterExpression", "hidden"]
                .iter()
                .any(|it| matches!(index.get(it), Ok(Some(_))));
            first.is_some_and(|(name, order)| name.as_str() == field && order.as_str().is_none())
                && !narrowed
        }))
    }

    async fn install(&self, bucket: &str, index: &JoinIndex) -> Result<()> {
        let (field, mut keys) = (required_field(index)?, RawDocumentBuf::new());
        keys.append(CString::try_from(field.clone()).map_err(|it| self.commands.garbled(it))?, 1);
        if field != "_id" {
            keys.append(cstr!("_id"), 1);
        }
        let create = rawdoc! {
            "createIndexes": collection(bucket)?, "indexes": [{"key": keys, "name": format!("{PREFIX}{field}")}],
        };
        // A build can outlast a request. Asking again waits for the same build.
        while let Err(failure) = self.commands.run(create.clone(), &[]).await {
            if matches!(failure, Failure::Final(_)) || !self.holds(bucket, index).await? {
                return self.commands.read(create, &[]).await.map(drop);
            }
        }
        Ok(())
    }

    async fn remove_except(&self, bucket: &str, kept: &[JoinIndex]) -> Result<()> {
        let (indexes, kept) =
            (self.indexes(bucket).await?, kept.iter().filter_map(field).collect::<Vec<_>>());
        let mut names: Vec<_> =
            indexes.iter().filter_map(|index| index.get_str("name").ok()).collect();
        names.retain(|name| {
            name.strip_prefix(PREFIX).is_some_and(|own| kept.iter().all(|it| it != own))
        });
        for name in &names {
            self.commands
                .read(rawdoc! {"dropIndexes": collection(bucket)?, "index": *name}, &[])
                .await?;
        }
        Ok(())
    }

    async fn referrers(
        &self,
        bucket: &str,
        index: &JoinIndex,
        lookup: Lookup<'_>,
    ) -> Result<Vec<Referrer>> {
        let limit = i64::try_from(lookup.limit).unwrap_or(i64::MAX);
        // The same key may be held as a string, a number, an ObjectId or a UUID.
        let targets = lookup.targets.iter().zip(0..).map(|(target, position)| {
            let values: RawArrayBuf =
                key::candidates(target).chain(decimal(target)).filter(key::is_storable).collect();
            rawdoc! {"position": position, "values": values}
        });
        // Unlike `$gt` in a query, the expression compares ids of different types.
        let later = |after| rawdoc! {"$expr": {"$gt": ["$_id", {"$literal": key::id(after)}]}};
        let command = rawdoc! {
            "aggregate": 1,
            "pipeline": [
                {"$documents": {"$literal": targets.collect::<RawArrayBuf>()}},
                {"$lookup": {
                    "from": collection(bucket)?, "as": "child",
                    "localField": "values", "foreignField": required_field(index)?,
                    "pipeline": [
                        {"$match": lookup.after.map(later).unwrap_or_default()},
                        {"$project": {"_id": 1}}, {"$sort": {"_id": 1}}, {"$limit": limit},
                    ],
                }},
                {"$unwind": "$child"},
                {"$limit": limit},
                {"$project": {"_id": "$child._id", "position": 1}},
            ],
            "cursor": {"batchSize": limit},
        };
        let referrer = |row: &RawDocumentBuf| {
            let position = row.get_i32("position").map_err(|error| self.commands.garbled(error))?;
            Ok((position.unsigned_abs() as usize, self.record(row)?.key.into_owned()))
        };
        self.commands.list(command).await?.iter().map(referrer).collect()
    }

    fn held_as<'k>(&self, key: &'k str) -> &'k str {
        let inside = key
            .strip_suffix(')')
            .and_then(|it| it.strip_prefix("id(").or(it.strip_prefix("uuid(")));
        let is_alias =
            |text: &&str| key::candidates(text).any(|id| key::of(id.as_raw_bson_ref()) == key);
        inside.map(|text| text.trim_matches('"')).filter(is_alias).unwrap_or(key)
    }
}

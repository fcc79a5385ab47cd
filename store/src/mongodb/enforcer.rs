//! Our `$jsonSchema`. A collection has one validator, so ours is joined to any other by `$and`.

use docschema_core::enforce::{Database, TITLE};
use mongodb::bson::{RawArrayBuf, RawDocument, RawDocumentBuf, rawdoc};
use serde_json::Value;

use super::{MongoDb, collection, from_json, to_json};
use crate::{Enforcer, Installed, Result, StoreError, async_trait};

#[async_trait]
impl Enforcer for MongoDb {
    fn database(&self) -> Database {
        Database::MongoDb
    }

    async fn installed(&self, bucket: &str) -> Result<Installed> {
        let options = self.options(bucket).await?;
        let (ours, others) = divide(&options);
        let mut notes = Vec::new();
        if !others.is_empty() {
            notes.push("the collection has a validator of its own, which stays".to_owned());
        }
        for (option, value, effect) in [
            ("validationAction", "warn", "failures are only logged"),
            ("validationLevel", "off", "nothing is checked"),
            ("validationLevel", "moderate", "updates of invalid documents are not checked"),
        ] {
            if options.get_str(option).is_ok_and(|set| set == value) {
                notes.push(format!("the collection's {option} is {value}, so {effect}"));
            }
        }
        let ours = ours.and_then(|ours| to_json::text(ours.into()).ok()?.parse().ok());
        Ok(Installed { ours, notes })
    }

    async fn install(&self, bucket: &str, validator: Option<&Value>) -> Result<()> {
        let options = self.options(bucket).await?;
        let ours = validator.map(from_json::value).transpose().map_err(StoreError::Invalid)?;
        let mut all = divide(&options).1;
        all.extend(ours.as_ref().and_then(|ours| ours.as_document()));
        let validator = match all[..] {
            [] => rawdoc! {},
            [only] => only.to_owned(),
            _ => rawdoc! {"$and": all.into_iter().collect::<RawArrayBuf>()},
        };
        let command =
            rawdoc! {"collMod": bucket, "validator": validator, "writeConcern": {"w": "majority"}};
        self.commands.read(command, &[]).await.map(drop)
    }
}

impl MongoDb {
    async fn options(&self, bucket: &str) -> Result<RawDocumentBuf> {
        let list = rawdoc! {"listCollections": 1, "filter": {"name": collection(bucket)?}};
        let listed = self.commands.list(list).await?;
        let options = listed.first().and_then(|info| info.get_document("options").ok());
        options.map(ToOwned::to_owned).ok_or_else(|| StoreError::NoBucket(bucket.to_owned()))
    }
}

/// Our part of a collection's validator, and the other parts.
fn divide(options: &RawDocument) -> (Option<&RawDocument>, Vec<&RawDocument>) {
    let is_ours = |part: &&RawDocument| {
        let title = part.get_document("$jsonSchema").and_then(|schema| schema.get_str("title"));
        title.is_ok_and(|title| title == TITLE) && part.iter().count() == 1
    };
    let Some(whole) = options.get_document("validator").ok().filter(|it| !it.is_empty()) else {
        return (None, Vec::new());
    };
    let joined = whole.get_array("$and").into_iter().flatten().flatten();
    let mut parts: Vec<_> = joined.filter_map(|part| part.as_document()).collect();
    if whole.iter().count() > 1 || !parts.iter().any(is_ours) {
        parts = vec![whole];
    }
    let (ours, others): (Vec<_>, _) = parts.into_iter().partition(is_ours);
    (ours.first().copied(), others)
}

//! Our `$jsonSchema`. A collection has one validator, so ours is joined to any other by `$and`.

use docschema_api::Database;
use mongodb::bson::{RawArrayBuf, RawDocument, RawDocumentBuf, cstr, rawdoc};
use serde_json::Value;

use super::{MongoDb, collection, extended, to_json};
use crate::validator::{TITLE, is_warn_only};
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
        let others = others.into_iter().filter_map(shown).flat_map(schemas_in).collect();
        Ok(Installed { ours: ours.and_then(shown), others, notes })
    }

    async fn install(&self, bucket: &str, validator: Option<&Value>) -> Result<()> {
        let options = self.options(bucket).await?;
        let (old, mut all) = divide(&options);
        let warned = old.and_then(shown).as_ref().is_some_and(is_warn_only);
        let warns = validator.is_some_and(is_warn_only);
        if warns && !warned && !all.is_empty() {
            let cause = "the collection's own validator would stop rejecting documents too, as \
                MongoDB has one validationAction for both; if you want that, set it with collMod";
            return Err(StoreError::Invalid(cause.to_owned()));
        }
        let ours = validator.map(|it| extended::document(it.to_string().as_bytes()));
        let ours = ours.transpose().map_err(|error| StoreError::Invalid(error.to_string()))?;
        all.extend(ours.as_deref());
        let validator = match all[..] {
            [] => rawdoc! {},
            [only] => only.to_owned(),
            _ => rawdoc! {"$and": all.into_iter().collect::<RawArrayBuf>()},
        };
        let mut command = rawdoc! {
            "collMod": bucket, "validator": validator, "writeConcern": self.commands.majority(),
        };
        if warns != warned {
            command.append(cstr!("validationAction"), if warns { "warn" } else { "error" });
        }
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

fn shown(validator: &RawDocument) -> Option<Value> {
    to_json::text(validator.into()).ok()?.parse().ok()
}

/// The schemas that a query asks every document to match. Its other operators are left out.
fn schemas_in(mut query: Value) -> Vec<Value> {
    let joined = query["$and"].as_array_mut().map(std::mem::take).unwrap_or_default();
    let own = Some(query["$jsonSchema"].take()).filter(Value::is_object);
    own.into_iter()
        .chain(joined.into_iter().filter(Value::is_object).flat_map(schemas_in))
        .collect()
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

//! Replaces one of docschema's own documents after something else has damaged it.

use docschema_api::Publication;
use docschema_core::json;
use docschema_core::set::keys;
use docschema_store::{Expect, Outcome, Write};
use serde_json::{Map, Value, json};

use crate::{Bucket, Error, Result};

/// Followed by `KEY@REVISION`: the text that a repair replaced.
const DAMAGED_PREFIX: &str = "docschema:damaged:";

impl Bucket {
    /// Gives the key under which the damaged text is kept, if there was any.
    pub async fn repair(&self, key: &str, mended: Map<String, Value>) -> Result<Option<String>> {
        let old = self.read(key).await?;
        let is_object =
            old.as_ref().is_none_or(|old| json::parse::<Map<String, Value>>(&old.text).is_ok());
        if !keys::is_reserved(key) || (is_object && !self.suffers_from(key).await?) {
            let cause = format!("{key:?} is not a damaged document of docschema's own");
            return Err(Error::Unusable(cause));
        }
        let mut kept = None;
        if let Some(old) = &old {
            let copy = kept.insert(format!("{DAMAGED_PREFIX}{key}@{}", old.revision));
            let text = json!({"text": String::from_utf8_lossy(&old.text)}).to_string();
            self.write(Write::put(copy.as_str(), text, Expect::Anything)).await?;
        }
        let expect = Expect::unchanged(old.as_ref().map(|old| &old.revision));
        match self.write(Write::put(key, Value::Object(mended).to_string(), expect)).await? {
            Outcome::Conflict => Err(Error::Changed(key.to_owned())),
            _ => self.keep_validator_in_step().await.map(|()| kept),
        }
    }

    /// The versions that were published and that history no longer holds.
    pub async fn lost_versions(&self) -> Result<Vec<Publication>> {
        // In this order, a version that is being published is in history before it is looked for.
        let (mut published, snapshot) = (self.publications().await?, self.snapshot().await?);
        published.retain(|it| snapshot.catalog.history().release(&it.name, it.version).is_none());
        Ok(published)
    }

    async fn suffers_from(&self, key: &str) -> Result<bool> {
        let examine = async {
            self.migrations().await?;
            let is_missing = self.snapshot().await?.lacks_set();
            Result::Ok(is_missing || !self.lost_versions().await?.is_empty())
        };
        match examine.await {
            Err(Error::Corrupt { key: damaged, .. }) if damaged == key => Ok(true),
            has_lost => Ok(has_lost? && key == keys::SET),
        }
    }
}

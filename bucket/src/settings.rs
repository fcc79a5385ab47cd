//! Changes a bucket's settings.

use docschema_core::set::{Settings, keys};
use docschema_store::{Expect, Outcome, Revision, Write};
use serde_json::json;

use crate::{Bucket, Error, Result};

impl Bucket {
    pub async fn put_settings(&self, settings: &Settings, expect: Expect) -> Result<Revision> {
        if settings.kind_field.is_empty() {
            return Err(Error::Unusable("the kind field needs a name".to_owned()));
        }
        // A misspelt name would refuse every write of a kind, or leave a policy without effect.
        let catalog = &self.snapshot().await?.catalog;
        for name in settings.kinds.values().chain(settings.policies.keys()) {
            catalog.latest(name).map_err(Error::Unresolved)?;
        }
        self.keep_validator_in_step().await?;
        match self.write(Write::put(keys::SETTINGS, json!(settings).to_string(), expect)).await? {
            Outcome::Created(revision) | Outcome::Replaced(revision) => {
                self.keep_validator_in_step().await.map(|()| revision)
            }
            _ => Err(Error::Changed(keys::SETTINGS.to_owned())),
        }
    }
}

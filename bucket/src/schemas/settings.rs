//! Changes a bucket's settings.

use docschema_core::set::{ANY_KIND, Settings, keys};
use docschema_store::{Expect, Outcome, Revision, Write};
use serde_json::json;

use crate::retry::retry;
use crate::{Bucket, Error, Result};

impl Bucket {
    pub async fn put_settings(&self, settings: &Settings, expect: Expect) -> Result<Revision> {
        if settings.kind_field.is_empty() {
            return Err(Error::InvalidSettings("the kind field needs a name".to_owned()));
        }
        // A misspelt name would refuse every write of a kind, or leave a policy without effect.
        let catalog = &self.snapshot().await?.catalog;
        for name in settings.kinds.values().chain(settings.policies.keys()) {
            catalog.latest(name).map_err(Error::Unresolved)?;
        }
        // A program that knows only the other settings must not reopen a rollout by saving them.
        let retired = catalog.settings().retired.clone();
        if !settings.retired.is_empty() && settings.retired != retired {
            return Err(Error::InvalidSettings(
                "only retiring a version changes `retired`".to_owned(),
            ));
        }
        self.write_settings(&Settings { retired, ..settings.clone() }, expect).await
    }

    /// Maps the kind `*` to `schema`, unless it is mapped already.
    pub(crate) async fn cover_rest_with(&self, schema: &str) -> Result<()> {
        retry(|| async {
            let snapshot = self.snapshot().await?;
            let mut settings = snapshot.catalog.settings().clone();
            if settings.default_schema().is_some() {
                return Ok(Some(()));
            }
            settings.kinds.insert(ANY_KIND.to_owned(), schema.to_owned());
            let expect = Expect::unchanged(snapshot.settings_revision());
            match self.write_settings(&settings, expect).await {
                Err(Error::Changed(_)) => Ok(None),
                outcome => outcome.map(|_| Some(())),
            }
        })
        .await
    }

    pub(crate) async fn write_settings(
        &self,
        settings: &Settings,
        expect: Expect,
    ) -> Result<Revision> {
        self.keep_validator_in_step().await?;
        match self.write(Write::put(keys::SETTINGS, json!(settings).to_string(), expect)).await? {
            Outcome::Created(revision) | Outcome::Replaced(revision) => {
                self.keep_validator_in_step().await.map(|()| revision)
            }
            _ => Err(Error::Changed(keys::SETTINGS.to_owned())),
        }
    }
}

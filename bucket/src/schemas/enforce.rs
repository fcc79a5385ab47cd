//! Has the database itself reject invalid documents, whoever writes them.

use std::sync::Arc;

use docschema_api::{Database, Enforcement, EnforcementState};
use docschema_store::Enforcer;
use docschema_store::validator::{Generated, is_warn_only};

use crate::parallel::blocking;
use crate::retry::retry;
use crate::{Bucket, Error, Result, Snapshot};

/// What to do to the databases' validators.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Enforce {
    Show,
    Install { warn: bool },
    Remove,
}

impl Bucket {
    /// With the state afterwards.
    pub async fn enforce(&self, action: Enforce) -> Result<Enforcement> {
        match action {
            Enforce::Show => {}
            Enforce::Install { warn } => self.install_validator(warn).await?,
            Enforce::Remove => self.remove_validator().await?,
        }
        self.enforcement().await
    }

    /// Changes nothing.
    pub(crate) async fn enforcement(&self) -> Result<Enforcement> {
        let enforcer = self.enforcer()?;
        let installed = enforcer.installed(&self.name).await?;
        let warn = installed.ours.as_ref().is_some_and(is_warn_only);
        let generated = generate(enforcer, self.full_snapshot().await?, warn).await?;
        let state = match installed.ours {
            None => EnforcementState::Absent,
            Some(ours) if generated.matches(&ours) => EnforcementState::Installed,
            Some(_) => EnforcementState::Outdated,
        };
        let Generated { validator, unenforced } = generated;
        let (database, notes) = (enforcer.database(), installed.notes);
        Ok(Enforcement { database, state, validator, unenforced, notes })
    }

    /// With `warn`, the database logs invalid documents and takes them.
    pub(crate) async fn install_validator(&self, warn: bool) -> Result<()> {
        let enforcer = self.enforcer()?;
        if warn && enforcer.database() != Database::MongoDb {
            let cause = "only MongoDB can log invalid documents and take them; an audit finds them";
            return Err(Error::Unsupported(cause));
        }
        retry(|| async {
            let snapshot = self.full_snapshot().await?;
            let generated = generate(enforcer, snapshot.clone(), warn).await?;
            enforcer.install(&self.name, Some(&generated.validator)).await?;
            // Otherwise this may have overwritten the validator of a later publish.
            Ok(self.is_current(&snapshot).await?.then_some(()))
        })
        .await
    }

    pub(crate) async fn remove_validator(&self) -> Result<()> {
        Ok(self.enforcer()?.install(&self.name, None).await?)
    }

    /// Called before and after a change of schemas or settings. The first call stops those who
    /// may not update an installed validator, as an outdated one could reject valid documents.
    pub(crate) async fn keep_validator_in_step(&self) -> Result<()> {
        let Some(enforcer) = self.store.enforcer() else { return Ok(()) };
        let Some(ours) = enforcer.installed(&self.name).await?.ours else { return Ok(()) };
        self.install_validator(is_warn_only(&ours))
            .await
            .map_err(|error| Error::StaleValidator(Box::new(error)))
    }

    /// Called after layouts or short names are added. Only the first of each changes the validator,
    /// so later ones need no right to it.
    pub(crate) async fn let_encodings_pass(&self) -> Result<()> {
        let Some(enforcer) = self.store.enforcer() else { return Ok(()) };
        if enforcer.installed(&self.name).await?.ours.is_some()
            && self.enforcement().await?.state == EnforcementState::Outdated
        {
            self.keep_validator_in_step().await?;
        }
        Ok(())
    }

    pub(crate) fn enforcer(&self) -> Result<&dyn Enforcer> {
        let cause = "only CouchDB and MongoDB can run a validator; docschema checks its own writes";
        self.store.enforcer().ok_or(Error::Unsupported(cause))
    }
}

async fn generate(
    enforcer: &dyn Enforcer,
    snapshot: Arc<Snapshot>,
    warn: bool,
) -> Result<Generated> {
    let database = enforcer.database();
    blocking(move || {
        let generated = Generated::new(&snapshot.catalog, &snapshot.storage.encodings, database);
        Ok(if warn { generated.warn_only() } else { generated })
    })
    .await
}

//! Our `validate_doc_update`, in a design document of its own. CouchDB runs every one it has.

use docschema_api::Database;
use serde_json::Value;

use super::CouchDb;
use crate::remote::members;
use crate::validator::PROBE_KEY;
use crate::{Enforcer, Expect, Installed, Outcome, Result, Store, StoreError, Write, async_trait};

const DESIGN: &str = "_design/docschema-enforce";

#[async_trait]
impl Enforcer for CouchDb {
    fn database(&self) -> Database {
        Database::CouchDb
    }

    async fn installed(&self, bucket: &str) -> Result<Installed> {
        let stored = self.get(bucket, &[DESIGN]).await?.pop().flatten();
        let mut ours = stored.and_then(|stored| members(&stored.text).ok());
        ours.iter_mut().for_each(|design| design.retain(|name, _| !name.starts_with('_')));
        Ok(Installed { ours: ours.map(Value::Object), ..Installed::default() })
    }

    async fn install(&self, bucket: &str, validator: Option<&Value>) -> Result<()> {
        self.must_write(bucket, DESIGN, validator).await?;
        if validator.is_none() {
            return Ok(());
        }
        // CouchDB takes any code. Ours lets everything pass if the engine cannot run it.
        let probe = Write::put(PROBE_KEY, "{}", Expect::Anything);
        if let [Outcome::Refused(_)] = self.write(bucket, vec![probe]).await?[..] {
            return Ok(());
        }
        self.must_write(bucket, DESIGN, None).await?;
        self.must_write(bucket, PROBE_KEY, None).await?;
        let cause = "the validator needs QuickJS, or SpiderMonkey 60 or later, and was removed";
        Err(StoreError::Invalid(cause.to_owned()))
    }
}

impl CouchDb {
    async fn must_write(&self, bucket: &str, key: &str, document: Option<&Value>) -> Result<()> {
        let text = document.map(|document| document.to_string().into_bytes());
        let write = Write { text, ..Write::delete(key, Expect::Anything) };
        match self.write(bucket, vec![write]).await?.pop() {
            Some(Outcome::Refused(cause)) => Err(StoreError::Invalid(cause)),
            _ => Ok(()),
        }
    }
}

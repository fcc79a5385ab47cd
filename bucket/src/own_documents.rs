//! Reads and changes the documents that docschema keeps for itself.

use docschema_core::compact::LayoutId;
use docschema_core::json;
use docschema_core::set::keys;
use docschema_store::{Batch, Expect, Outcome, Scan, Stored, Write, is_ours, scans_of_ours};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::retry::retry;
use crate::snapshot::corrupt;
use crate::{Bucket, Error, Result, Results};

pub(crate) fn parsed<T: DeserializeOwned + Default>(
    key: &str,
    stored: Option<&Stored>,
) -> Result<T> {
    let parsed = stored.map(|stored| json::parse(&stored.text)).transpose();
    Ok(parsed.map_err(corrupt(key))?.unwrap_or_default())
}

impl Bucket {
    /// One of our own documents, which is empty until it is first written.
    pub(crate) async fn read_own<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        parsed(key, self.read(key).await?.as_ref())
    }

    /// Changes one of our own documents by compare-and-swap, so no writer undoes another.
    pub(crate) async fn update_own<T: Serialize + DeserializeOwned + Default>(
        &self,
        key: &str,
        change: impl Fn(&mut T) + Sync,
    ) -> Result<()> {
        retry(|| async {
            let stored = self.read(key).await?;
            let (old, new) = {
                let mut value = parsed(key, stored.as_ref())?;
                let old = serde_json::json!(value).to_string();
                change(&mut value);
                (old, serde_json::json!(value).to_string())
            };
            let expect = Expect::unchanged(stored.as_ref().map(|stored| &stored.revision));
            Ok((new == old || self.write_own(Write::put(key, new, expect)).await?).then_some(()))
        })
        .await
    }

    /// False after a conflict.
    pub(crate) async fn write_own(&self, write: Write) -> Result<bool> {
        let key = write.key.clone();
        match self.store.write(&self.name, vec![write]).await?.pop() {
            Some(Outcome::Refused(why)) => {
                Err(Error::NotWritten(format!("{key} was refused: {why}")))
            }
            None | Some(Outcome::Conflict) => Ok(false),
            Some(_) if key == keys::NAMES || LayoutId::of_key(&key).is_some() => {
                self.let_encodings_pass().await.map(|()| true)
            }
            Some(_) => Ok(true),
        }
    }

    /// All of them, and nothing else.
    pub(crate) fn own_pages(&self, keys_only: bool) -> Results<Batch> {
        let each = scans_of_ours().map(|scan| self.pages(Scan { keys_only, ..scan }));
        stream::iter(each).flatten().map_ok(|batch| batch.only(is_ours)).boxed()
    }
}

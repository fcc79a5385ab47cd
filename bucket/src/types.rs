//! TypeScript types for a bucket's schemas.

use docschema_core::typescript;

use crate::parallel::blocking;
use crate::{Bucket, Error, Result};

impl Bucket {
    /// A TypeScript module with the types of the current schemas.
    pub async fn types(&self) -> Result<String> {
        let snapshot = self.snapshot().await?;
        blocking(move || {
            typescript::module(snapshot.relations()).map_err(|it| Error::Unusable(it.to_string()))
        })
        .await
    }
}

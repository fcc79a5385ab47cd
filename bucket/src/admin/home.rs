//! Says where docschema's own documents are kept, and moves them out of the bucket.

use crate::{Bucket, Error, Result};

impl Bucket {
    /// The collection or database that holds them, unless the bucket itself does.
    pub async fn home(&self) -> Result<Option<String>> {
        let Some(homes) = self.store.homes() else { return Ok(None) };
        Ok(homes.sibling(&self.name).await?)
    }

    /// Gives the number of documents moved.
    pub async fn move_home(&self) -> Result<u64> {
        let cause = "only docschema reads the embedded store, so its documents stay in the bucket";
        let homes = self.store.homes().ok_or(Error::Unsupported(cause))?;
        Ok(homes.move_out(&self.name).await?)
    }
}

//! Chooses the store that a location names.

use std::path::Path;
use std::sync::Arc;

use crate::{Result, Sqlite, Store};

pub(crate) const SCHEMES: [&str; 6] =
    ["couchdb", "couchdbs", "mongodb", "mongodb+srv", "couchbase", "couchbases"];

/// What opening does about a store or bucket that does not exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Create,
    Fail,
}

/// Opens the store at `location`: a database's URL, or a file path for the embedded one.
pub async fn open(location: &str, if_missing: IfMissing) -> Result<Arc<dyn Store>> {
    // A mistyped URL must not become a file with a password in its name.
    let scheme = location.split_once(':').map(|(scheme, _)| scheme.trim().to_lowercase());
    if !location.contains("://") && !scheme.is_some_and(|it| SCHEMES.contains(&it.as_str())) {
        return Ok(Arc::new(Sqlite::open(Path::new(location), if_missing).await?));
    }
    #[cfg(feature = "drivers")]
    return crate::remote::open(location).await;
    #[cfg(not(feature = "drivers"))]
    Err(crate::StoreError::Invalid(
        "this build has only the embedded store, and takes no URL".to_owned(),
    ))
}

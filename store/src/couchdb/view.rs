//! The rows of a view.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::CouchDb;
use super::http::Request;
use crate::Result;

#[derive(Deserialize)]
struct Listing<K> {
    rows: Vec<Row<K>>,
    /// Set when the listing broke off after the status was sent.
    error: Option<Value>,
}

#[derive(Deserialize)]
pub struct Row<K> {
    pub id: String,
    pub key: K,
}

impl CouchDb {
    pub(super) async fn view<K: DeserializeOwned>(
        &self,
        request: Request<'_>,
    ) -> Result<Vec<Row<K>>> {
        match self.http.parse(&self.http.read(request).await?)? {
            Listing { rows, error: None } => Ok(rows),
            Listing { error: Some(error), .. } => {
                Err(self.http.link.unavailable(format!("a view broke off: {error}")))
            }
        }
    }
}

//! What the adapters for database servers share.

pub mod link;
pub mod location;
pub mod numbers;
pub mod rounds;

use std::sync::Arc;

use docschema_core::json::Document;
use serde_json::{Map, Value};

use crate::couchbase::Couchbase;
use crate::couchdb::CouchDb;
use crate::home::Homed;
use crate::mongodb::MongoDb;
use crate::{Batch, DocumentError, Result, Store};
use location::Location;

pub(crate) use crate::is_ours;

pub type Members = Map<String, Value>;

/// A value, or why the database must not be given the document.
pub type Admitted<T> = std::result::Result<T, DocumentError>;

pub async fn open(url: &str) -> Result<Arc<dyn Store>> {
    let location = Location::parse(url, |name| std::env::var(name).ok())?;
    Ok(match location.scheme.as_str() {
        "couchdb" | "couchdbs" => Arc::new(Homed(CouchDb::open(location).await?)),
        "mongodb" | "mongodb+srv" => Arc::new(Homed(MongoDb::open(location).await?)),
        _ => Arc::new(Homed(Couchbase::open(location).await?)),
    })
}

pub fn members(text: &[u8]) -> Admitted<Members> {
    match Document::parse(text)?.to_value() {
        Value::Object(members) => Ok(members),
        _ => Err(DocumentError::NotObject),
    }
}

pub fn text_of(members: Members) -> Vec<u8> {
    Value::Object(members).to_string().into_bytes()
}

/// The keys as their callers want them.
pub fn borrowed(keys: &[String]) -> Vec<&str> {
    keys.iter().map(String::as_str).collect()
}

/// A batch without texts, for a database where only reading a document gives its revision.
pub async fn keys_only(store: &dyn Store, bucket: &str, keys: &[&str]) -> Result<Batch> {
    let ours: Vec<&str> = keys.iter().copied().filter(|key| is_ours(key)).collect();
    let revisions =
        if ours.is_empty() { Vec::new() } else { store.revisions(bucket, &ours).await? };
    let (mut revisions, mut batch) = (revisions.into_iter(), Batch::default());
    for key in keys {
        let revision = is_ours(key).then(|| revisions.next().flatten()).flatten();
        batch.push(key, &revision.unwrap_or_default(), &[]);
    }
    Ok(batch)
}

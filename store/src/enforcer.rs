//! The validator that a database runs on every write, whoever makes it.

use docschema_api::Database;
use serde_json::Value;

use crate::{Result, async_trait};

#[derive(Debug, Default)]
pub struct Installed {
    /// The validator that docschema wrote, if there is one.
    pub ours: Option<Value>,
    /// The `$jsonSchema`s that others gave a MongoDB collection. A document must match them all.
    pub others: Vec<Value>,
    /// What else about the bucket decides which writes pass.
    pub notes: Vec<String>,
}

#[async_trait]
pub trait Enforcer: Send + Sync {
    fn database(&self) -> Database;

    async fn installed(&self, bucket: &str) -> Result<Installed>;

    /// Replaces our validator, or removes it. Those that others wrote stay.
    async fn install(&self, bucket: &str, validator: Option<&Value>) -> Result<()>;
}

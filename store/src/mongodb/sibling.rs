//! One collection holds our documents for all the others of its database.

use mongodb::bson::rawdoc;

use super::{ANNEX, MongoDb};
use crate::home::{Sibling, Siblings};
use crate::{Result, Store, async_trait};

const HOME: &str = "docschema-home";
const NAMESPACE_NOT_FOUND: i32 = 26;

impl MongoDb {
    async fn drop_collection(&self, name: &str) -> Result<()> {
        let command = rawdoc! {"drop": name, "writeConcern": self.commands.majority()};
        self.commands.read(command, &[NAMESPACE_NOT_FOUND]).await.map(drop)
    }
}

#[async_trait]
impl Siblings for MongoDb {
    const KEEPS_APART: bool = true;

    /// The keys stay reserved ones, and no collection has a `$` in its name.
    fn sibling(&self, bucket: &str) -> Sibling {
        Sibling { name: HOME.to_owned(), prefix: format!("docschema:{bucket}$") }
    }

    fn is_sibling(&self, name: &str) -> bool {
        name == HOME || name.ends_with(ANNEX)
    }

    fn is_bucket_rule(&self, refusal: &str) -> bool {
        refusal.starts_with("MongoDB says")
    }

    async fn create_sibling(&self, _bucket: &str) -> Result<()> {
        self.create_bucket(HOME).await.map(drop)
    }

    async fn drop_additions(&self, bucket: &str) -> Result<()> {
        self.drop_collection(&format!("{bucket}{ANNEX}")).await
    }

    async fn drop_shared(&self) -> Result<()> {
        self.drop_collection(HOME).await
    }
}

//! A database beside one that is partitioned, or whose own validator refuses our documents.

use reqwest::Method;

use super::http::Request;
use super::layouts::DESIGN;
use super::{CouchDb, database};
use crate::home::{Sibling, Siblings};
use crate::{Expect, Result, Store, Write, async_trait};

const SUFFIX: &str = "-docschema-home";

#[async_trait]
impl Siblings for CouchDb {
    fn sibling(&self, bucket: &str) -> Sibling {
        Sibling { name: format!("{bucket}{SUFFIX}"), prefix: String::new() }
    }

    fn is_sibling(&self, name: &str) -> bool {
        name.ends_with(SUFFIX)
    }

    async fn is_unfit(&self, bucket: &str) -> Result<bool> {
        Ok(self.shape(bucket).await?.partitioned)
    }

    fn is_bucket_rule(&self, refusal: &str) -> bool {
        ["CouchDB says forbidden", "CouchDB says unauthorized"]
            .iter()
            .any(|it| refusal.starts_with(it))
    }

    /// With the bucket's members and administrators.
    async fn create_sibling(&self, bucket: &str) -> Result<()> {
        let name = self.sibling(bucket).name;
        let security = self.http.read(Request::get(database(bucket)?, &["_security"])).await?;
        self.create_bucket(&name).await?;
        self.http.read(Request::put(&name, &["_security"], security.body)).await.map(drop)
    }

    async fn drop_additions(&self, bucket: &str) -> Result<()> {
        self.write(bucket, vec![Write::delete(DESIGN.join("/"), Expect::Anything)]).await?;
        let name = self.sibling(bucket).name;
        // Only a server administrator may even try to drop one.
        self.info(&name).await?;
        self.http.read(Request::new(Method::DELETE, &name, &[])).await.map(drop)
    }
}

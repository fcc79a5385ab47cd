//! CouchDB, over its HTTP API. A bucket is a database.

mod annex;
mod cluster;
mod copier;
mod document;
mod enforcer;
mod http;
mod joins;
mod layouts;
mod rows;
mod sibling;
mod view;
mod write;

use std::collections::HashMap;
use std::ops::Bound;

use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::remote::location::Location;
use crate::remote::{self, rounds};
use crate::{
    Batch, Changes, Copier, Enforcer, JoinIndexes, Outcome, Result, Revision, Scan, Store,
    StoreError, Stored, Write, async_trait,
};
use http::{Http, Request};

const PAGE_BYTES: usize = 4 << 20;
const CHANGES_PER_READ: usize = 200;

pub struct CouchDb {
    http: Http,
    shapes: Mutex<HashMap<String, Shape>>,
}

/// What is fixed when a database is made.
#[derive(Clone, Copy)]
struct Shape {
    /// On how many nodes it lies.
    copies: usize,
    /// Whether every key starts with the name of a partition and a colon.
    partitioned: bool,
}

impl CouchDb {
    pub async fn open(location: Location) -> Result<Self> {
        let http = Http::new(location)?;
        let welcome = http.send(&Request::get("", &[])).await;
        let welcome: Value = http.parse(&welcome.map_err(|failure| http.link.give_up(failure))?)?;
        // Below a database's URL, making a bucket would write a document into that database.
        if welcome.get("couchdb").is_none() {
            let cause = "this is not the root of a CouchDB server; name the database as the bucket";
            return Err(http.link.unavailable(cause));
        }
        Ok(Self { http, shapes: Mutex::default() })
    }

    async fn shape(&self, bucket: &str) -> Result<Shape> {
        if let Some(shape) = self.shapes.lock().await.get(bucket) {
            return Ok(*shape);
        }
        let info = self.info(bucket).await?;
        let copies = info["cluster"]["n"].as_u64().unwrap_or(1) as usize;
        let shape = Shape { copies, partitioned: info["props"]["partitioned"] == true };
        self.shapes.lock().await.insert(bucket.to_owned(), shape);
        Ok(shape)
    }

    async fn info(&self, bucket: &str) -> Result<Value> {
        self.http.parse(&self.http.read(Request::get(database(bucket)?, &[])).await?)
    }
}

/// Other names would reach the system databases or the server's own endpoints.
fn database(bucket: &str) -> Result<&str> {
    let allowed =
        |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || "_$()+-/".contains(it);
    let fits = bucket.starts_with(|it: char| it.is_ascii_lowercase()) && bucket.len() <= 238;
    match fits && bucket.chars().all(allowed) {
        true => Ok(bucket),
        false => Err(StoreError::NoBucket(bucket.to_owned())),
    }
}

fn all_documents(bucket: &str) -> Result<Request<'_>> {
    Ok(Request::get(database(bucket)?, &["_all_docs"]))
}

#[async_trait]
impl Store for CouchDb {
    async fn buckets(&self) -> Result<Vec<String>> {
        let answer = self.http.read(Request::get("", &["_all_dbs"])).await?;
        let mut names: Vec<String> = self.http.parse(&answer)?;
        names.retain(|name| database(name).is_ok());
        names.sort();
        Ok(names)
    }

    async fn ping(&self) -> Result<()> {
        self.http.read(Request::get("", &[])).await.map(drop)
    }

    async fn create_bucket(&self, bucket: &str) -> Result<bool> {
        if database(bucket).is_err() {
            return Err(StoreError::Invalid(format!(
                "{bucket:?} cannot name a CouchDB database: a name starts with a lower-case \
                 letter, and goes on with those, digits or _$()+-/"
            )));
        }
        // Only a server administrator may even try to create one.
        match self.info(bucket).await {
            Err(StoreError::NoBucket(_)) => {}
            found => return found.map(|_| false),
        }
        let create = Request::new(Method::PUT, bucket, &[]);
        let answer = self.http.read(create.tolerating(&[StatusCode::PRECONDITION_FAILED])).await?;
        Ok(answer.status.is_success())
    }

    async fn count(&self, bucket: &str) -> Result<u64> {
        Ok(self.info(bucket).await?["doc_count"].as_u64().unwrap_or_default())
    }

    async fn get(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        self.look_up(bucket, keys, true, |row| {
            let (revision, (text, _)) = (row.revision()?.to_owned(), row.content());
            Some(Stored::of_json(revision, text.into_owned()))
        })
        .await
    }

    async fn fetch(&self, bucket: &str, keys: &[&str]) -> Result<Batch> {
        let mut batch = Batch::default();
        self.look_up(bucket, keys, true, |row| row.add_to(&mut batch)).await?;
        Ok(batch)
    }

    fn revision_field(&self) -> Option<&'static str> {
        Some("_rev")
    }

    fn copier(&self) -> Option<&dyn Copier> {
        Some(self)
    }

    async fn revisions(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Revision>>> {
        self.look_up(bucket, keys, false, |row| row.revision().map(str::to_owned)).await
    }

    async fn write(&self, bucket: &str, writes: Vec<Write>) -> Result<Vec<Outcome>> {
        rounds::write(self, database(bucket)?, &writes).await
    }

    async fn scan(&self, bucket: &str, scan: &Scan) -> Result<Batch> {
        let start = match &scan.start {
            Bound::Included(key) => key.clone(),
            // Ids sort by their bytes, so this is the very next one.
            Bound::Excluded(key) => format!("{key}\0"),
            Bound::Unbounded => String::new(),
        };
        let limit = scan.limit.max(1);
        let mut request = (all_documents(bucket)?.rows_up_to(PAGE_BYTES))
            .with("start_key", json!(start))
            .with("limit", limit.saturating_add(1))
            .with("include_docs", !scan.keys_only)
            .with("conflicts", !scan.keys_only);
        if let Some(end) = &scan.end {
            // CouchDB takes a range that ends before it starts for a mistake.
            request = request.with("end_key", json!(end.max(&start))).with("inclusive_end", false);
        }
        let answer = self.http.read(request).await?;
        let rows = self.rows(&answer)?;
        let mut batch = Batch::default();
        rows.iter().take(limit).for_each(|row| row.add_to(&mut batch));
        batch.more = answer.cut || rows.len() > limit;
        Ok(batch)
    }

    fn readers(&self) -> usize {
        2
    }

    async fn key_at(&self, bucket: &str, from: Option<&str>, skip: u64) -> Result<Option<String>> {
        let request = all_documents(bucket)?.with("start_key", json!(from.unwrap_or_default()));
        let answer = self.http.read(request.with("skip", skip).with("limit", 1)).await?;
        Ok(self.rows(&answer)?.pop().map(|row| row.id.into_owned()))
    }

    async fn keys_in_layout(
        &self,
        bucket: &str,
        layout: &str,
        versions: &[u32],
        after: Option<&str>,
        limit: usize,
    ) -> Result<Option<Vec<String>>> {
        self.view_layout(database(bucket)?, layout, versions, after, limit).await
    }

    fn join_indexes(&self) -> Option<&dyn JoinIndexes> {
        Some(self)
    }

    fn annex<'s>(&'s self, bucket: &'s str) -> Box<dyn crate::Annex + 's> {
        Box::new(annex::Local { couch: self, bucket })
    }

    fn enforcer(&self) -> Option<&dyn Enforcer> {
        Some(self)
    }

    async fn changes(&self, bucket: &str, since: Option<&str>) -> Result<Option<Changes>> {
        #[derive(Deserialize)]
        struct Feed {
            results: Vec<Change>,
            last_seq: String,
        }
        #[derive(Deserialize)]
        struct Change {
            id: String,
        }
        let mut mark = since.unwrap_or("now").to_owned();
        loop {
            let request = Request::get(database(bucket)?, &["_changes"]).with("since", mark);
            let answer = self.http.read(request.with("limit", CHANGES_PER_READ)).await?;
            let Feed { results, last_seq } = self.http.parse(&answer)?;
            let keys: Vec<String> = results.into_iter().map(|change| change.id).collect();
            let mut batch = self.fetch(bucket, &remote::borrowed(&keys)).await?;
            (batch.more, mark) = (keys.len() == CHANGES_PER_READ, last_seq);
            if !batch.more || batch.iter().len() > 0 {
                return Ok(Some(Changes { batch, mark }));
            }
        }
    }
}

//! The annex, as local documents. They neither replicate nor show in views and the changes feed.

use std::borrow::Cow;
use std::ops::Bound;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::http::{Answer, ErrorBody, Request};
use super::{CouchDb, database};
use crate::annex::refused;
use crate::remote::members;
use crate::{Annex, Batch, Result, Scan, async_trait};

const PREFIX: &str = "_local/";
const DOCUMENTS_PER_REQUEST: usize = 500;
const REQUEST_BYTES: usize = 2 << 20;

pub struct Local<'s> {
    pub couch: &'s CouchDb,
    pub bucket: &'s str,
}

#[derive(Deserialize)]
struct Listing<'a> {
    #[serde(borrow)]
    rows: Vec<Row<'a>>,
    /// Set when the listing broke off after the status was sent.
    error: Option<String>,
}

#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow)]
    key: Cow<'a, str>,
    #[serde(borrow)]
    doc: Option<&'a RawValue>,
}

fn local(key: &str) -> Value {
    format!("{PREFIX}{key}").into()
}

impl Local<'_> {
    async fn list(&self, query: Value) -> Result<Answer> {
        let request = Request::post(database(self.bucket)?, &["_local_docs"], query.to_string());
        self.couch.http.read(request).await
    }

    fn rows<'a>(&self, answer: &'a Answer) -> Result<Vec<Row<'a>>> {
        let Listing { rows, error } = self.couch.http.parse(answer)?;
        let broke = |error| self.couch.http.link.unavailable(format!("a read broke off: {error}"));
        error.map_or(Ok(rows), |error| Err(broke(error)))
    }

    async fn send(&self, bodies: &[String]) -> Result<()> {
        let body = format!(r#"{{"docs":[{}]}}"#, bodies.join(","));
        let request = Request::post(database(self.bucket)?, &["_bulk_docs"], body);
        let rows: Vec<ErrorBody> = self.couch.http.parse(&self.couch.http.read(request).await?)?;
        let error_body = rows.iter().find(|row| !row.error.is_empty());
        error_body.map_or(Ok(()), |error_body| Err(refused(&error_body.to_string())))
    }
}

#[async_trait]
impl Annex for Local<'_> {
    async fn get(&self, keys: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        let mut found = Vec::with_capacity(keys.len());
        for keys in keys.chunks(DOCUMENTS_PER_REQUEST) {
            let ids = Vec::from_iter(keys.iter().map(|key| local(key)));
            let answer = self.list(json!({"keys": ids, "include_docs": true})).await?;
            let rows = self.rows(&answer)?;
            found.extend(rows.iter().map(|row| row.doc.map(|it| it.get().as_bytes().to_vec())));
        }
        match found.len() == keys.len() {
            true => Ok(found),
            false => Err(self.couch.http.link.unavailable("a read broke off")),
        }
    }

    async fn write(&self, documents: Vec<(String, Option<Vec<u8>>)>) -> Result<()> {
        let (mut bodies, mut bytes) = (Vec::new(), 0);
        for (key, text) in documents {
            let mut body = match text {
                Some(text) => members(&text).map_err(|cause| refused(&cause.to_string()))?.into(),
                None => json!({"_deleted": true}),
            };
            body["_id"] = local(&key);
            let body = body.to_string();
            bytes += body.len();
            bodies.push(body);
            if bytes >= REQUEST_BYTES || bodies.len() == DOCUMENTS_PER_REQUEST {
                self.send(&std::mem::take(&mut bodies)).await?;
                bytes = 0;
            }
        }
        if bodies.is_empty() { Ok(()) } else { self.send(&bodies).await }
    }

    async fn scan(&self, scan: &Scan) -> Result<Batch> {
        let start = match &scan.start {
            Bound::Included(key) => local(key),
            Bound::Excluded(key) => local(&format!("{key}\0")),
            Bound::Unbounded => local(""),
        };
        let limit = scan.limit.clamp(1, DOCUMENTS_PER_REQUEST);
        let mut query =
            json!({"start_key": start, "limit": limit, "include_docs": !scan.keys_only});
        if let Some(end) = &scan.end {
            (query["end_key"], query["inclusive_end"]) = (local(end), false.into());
        }
        let (answer, mut batch) = (self.list(query).await?, Batch::default());
        for Row { key, doc } in self.rows(&answer)? {
            let text = doc.map_or("", RawValue::get).as_bytes();
            batch.push(key.strip_prefix(PREFIX).unwrap_or(&key), "", text);
        }
        let listed = batch.iter().len();
        batch.more = listed == limit;
        Ok(batch)
    }
}

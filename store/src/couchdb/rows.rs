//! The rows of `_all_docs`.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::http::{Answer, Request};
use super::{CouchDb, database};
use crate::Result;
use crate::remote::{is_ours, numbers};

const KEYS_PER_REQUEST: usize = 2000;

#[derive(Deserialize)]
struct Listing<'a> {
    #[serde(borrow)]
    rows: Vec<Row<'a>>,
    /// Set when the listing broke off after the status was sent.
    error: Option<String>,
}

#[derive(Deserialize)]
pub struct Row<'a> {
    /// Empty for a key that was never written.
    #[serde(borrow, default)]
    pub id: Cow<'a, str>,
    #[serde(borrow)]
    pub value: Option<State<'a>>,
    #[serde(borrow)]
    doc: Option<&'a RawValue>,
    error: Option<String>,
}

#[derive(Deserialize)]
pub struct State<'a> {
    pub rev: &'a str,
    #[serde(default)]
    deleted: bool,
}

impl Row<'_> {
    /// `None` for a document that is absent or deleted.
    pub fn revision(&self) -> Option<&str> {
        self.value.as_ref().filter(|state| !state.deleted).map(|state| state.rev)
    }

    /// Empty unless documents were asked for.
    pub fn text(&self) -> Cow<'_, [u8]> {
        match self.doc.map(|document| document.get().as_bytes()) {
            Some(text) if is_ours(&self.id) => numbers::restore(text).into(),
            text => text.unwrap_or_default().into(),
        }
    }
}

impl CouchDb {
    pub(super) fn rows<'a>(&self, answer: &'a Answer) -> Result<Vec<Row<'a>>> {
        let Listing { rows, error } = self.http.parse(answer)?;
        let mut failed = rows.iter().filter_map(|row| row.error.as_ref()).chain(&error);
        match failed.find(|error| *error != "not_found") {
            Some(error) => Err(self.http.link.unavailable(format!("a read broke off: {error}"))),
            None => Ok(rows),
        }
    }

    /// One answer for each key, in order.
    pub(super) async fn look_up<T>(
        &self,
        bucket: &str,
        keys: &[&str],
        with_text: bool,
        read: fn(&Row<'_>) -> T,
    ) -> Result<Vec<T>> {
        if keys.is_empty() {
            self.info(bucket).await?;
        }
        let mut found = Vec::with_capacity(keys.len());
        for keys in keys.chunks(KEYS_PER_REQUEST) {
            let body = json!({"keys": keys, "include_docs": with_text}).to_string();
            let request = Request::post(database(bucket)?, &["_all_docs"], body);
            found.extend(self.rows(&self.http.read(request).await?)?.iter().map(read));
        }
        match found.len() == keys.len() {
            true => Ok(found),
            false => Err(self.http.link.unavailable("a read broke off")),
        }
    }
}

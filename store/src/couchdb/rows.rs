//! The rows of `_all_docs`.

use std::borrow::Cow;

use memchr::memmem;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::http::{Answer, Request};
use super::{CouchDb, database};
use crate::remote::{is_ours, members, numbers, text_of};
use crate::{Batch, Result, Revision};

const KEYS_PER_REQUEST: usize = 2000;
/// Is reserved, and never written.
const ABSENT_KEY: &str = "docschema:absent";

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

    /// The text, which is empty unless documents were asked for, and the conflicting revisions.
    pub fn content(&self) -> (Cow<'_, [u8]>, Vec<Revision>) {
        let text = self.doc.map_or("", RawValue::get);
        let (mut text, mut conflicts) = (Cow::from(text.as_bytes()), Vec::new());
        if memmem::find(&text, br#""_conflicts""#).is_some()
            && let Ok(mut members) = members(&text)
            && let Some(listed) = members.shift_remove("_conflicts")
        {
            conflicts = serde_json::from_value(listed).unwrap_or_default();
            text = text_of(members).into();
        }
        match self.doc.is_some() && is_ours(&self.id) {
            true => (numbers::restore(&text).into(), conflicts),
            false => (text, conflicts),
        }
    }

    pub fn add_to(&self, batch: &mut Batch) {
        let Some(revision) = self.revision() else { return };
        let (text, conflicts) = self.content();
        batch.push(&self.id, revision, &text);
        if !conflicts.is_empty() {
            batch.conflicted.push(self.id.to_string());
        }
    }

    /// `None` for a document that is absent or deleted.
    pub fn base(&self) -> Option<Base> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct DatabaseFields {
            _attachments: Option<Value>,
            _conflicts: Vec<Revision>,
        }
        let (revision, text) = (self.revision()?.to_owned(), self.doc.map_or("", RawValue::get));
        let DatabaseFields { _attachments, _conflicts } =
            serde_json::from_str(text).unwrap_or_default();
        Some(Base { revision, attachments: _attachments, conflicts: _conflicts })
    }
}

fn has_partition(key: &str) -> bool {
    let is_plain = |(partition, rest): (&str, &str)| {
        !partition.is_empty()
            && !rest.is_empty()
            && !partition.starts_with('_')
            && !rest.starts_with('_')
    };
    key.starts_with("_design/") || key.split_once(':').is_some_and(is_plain)
}

/// What a document has beside its fields.
#[derive(Clone, Default)]
pub struct Base {
    pub revision: Revision,
    /// Their stubs.
    pub attachments: Option<Value>,
    pub conflicts: Vec<Revision>,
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
        mut read: impl FnMut(&Row<'_>) -> T,
    ) -> Result<Vec<T>> {
        if keys.is_empty() {
            self.info(bucket).await?;
        }
        let mut found = Vec::with_capacity(keys.len());
        let partitioned = self.shape(bucket).await?.partitioned;
        for keys in keys.chunks(KEYS_PER_REQUEST) {
            // One key that it could not hold would fail the whole request.
            let asked = keys
                .iter()
                .map(|key| if partitioned && !has_partition(key) { ABSENT_KEY } else { key });
            let keys: Vec<&str> = asked.collect();
            let body = json!({"keys": keys, "include_docs": with_text}).to_string();
            let request =
                Request::post(database(bucket)?, &["_all_docs"], body).with("conflicts", with_text);
            found.extend(self.rows(&self.http.read(request).await?)?.iter().map(&mut read));
        }
        match found.len() == keys.len() {
            true => Ok(found),
            false => Err(self.http.link.unavailable("a read broke off")),
        }
    }
}

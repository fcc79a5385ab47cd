//! Copies documents as replication does: with their revisions, conflicts and attachments.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::http::{ErrorBody, Request};
use super::rows::Base;
use super::write::REJECTIONS;
use super::{CouchDb, database};
use crate::remote::{members, text_of};
use crate::{Batch, Copier, Loss, Native, Outcome, Portable, Result, async_trait};

const KEYS_PER_DUMP: usize = 500;
const ATTACHMENT_BYTES_PER_DUMP: u64 = 16 << 20;

#[derive(Deserialize)]
struct Fetched<'a> {
    #[serde(borrow)]
    results: Vec<Revisions<'a>>,
}

#[derive(Deserialize)]
struct Revisions<'a> {
    id: String,
    #[serde(borrow)]
    docs: Vec<Leaf<'a>>,
}

#[derive(Deserialize)]
struct Leaf<'a> {
    #[serde(borrow)]
    ok: Option<&'a RawValue>,
    error: Option<ErrorBody>,
}

#[derive(Deserialize)]
struct Failed {
    id: String,
    #[serde(flatten)]
    error_body: ErrorBody,
}

fn attachment_bytes(base: &Base) -> u64 {
    let stubs = base.attachments.iter().filter_map(Value::as_object).flatten();
    stubs.filter_map(|(_, stub)| stub["length"].as_u64()).sum()
}

#[async_trait]
impl Copier for CouchDb {
    fn name(&self) -> &'static str {
        "CouchDB"
    }

    /// A document's bytes are those of its live revisions, with commas between.
    async fn dump(&self, bucket: &str, keys: &mut &[&str]) -> Result<Vec<Native>> {
        let first = &keys[..keys.len().min(KEYS_PER_DUMP)];
        let (mut wanted, mut bytes) = (Vec::new(), 0);
        for (key, base) in
            first.iter().zip(self.look_up(bucket, first, true, |row| row.base()).await?)
        {
            *keys = &keys[1..];
            let Some(base) = base else { continue };
            let revisions = [&base.revision].into_iter().chain(&base.conflicts);
            wanted.extend(revisions.map(|revision| json!({"id": key, "rev": revision})));
            bytes += attachment_bytes(&base);
            if bytes >= ATTACHMENT_BYTES_PER_DUMP {
                break;
            }
        }
        let body = json!({"docs": wanted}).to_string();
        let request = Request::post(database(bucket)?, &["_bulk_get"], body);
        let answer = self.http.read(request.with("revs", true).with("attachments", true)).await?;
        let mut natives: Vec<Native> = Vec::new();
        for Revisions { id, docs } in self.http.parse::<Fetched<'_>>(&answer)?.results {
            for Leaf { ok, error } in docs {
                let unread = || format!("{id:?} cannot be read: {}", error.unwrap_or_default());
                let text = ok.ok_or_else(|| self.http.link.unavailable(unread()))?.get();
                match natives.last_mut().filter(|last| last.key == id) {
                    Some(last) => last.bytes.extend(b",".iter().chain(text.as_bytes())),
                    None => natives.push(Native { key: id.clone(), bytes: text.into() }),
                }
            }
        }
        Ok(natives)
    }

    async fn load(&self, bucket: &str, documents: &[Native]) -> Result<Vec<Outcome>> {
        let all: Vec<&[u8]> = documents.iter().map(|it| &it.bytes[..]).collect();
        let body = [br#"{"new_edits":false,"docs":["#, &all.join(&b',')[..], b"]}"].concat();
        let request = Request::post(database(bucket)?, &["_bulk_docs"], body);
        let request = request.with("w", self.shape(bucket).await?.copies).tolerating(&REJECTIONS);
        let answer = self.http.read(request).await?;
        let refused =
            |error_body: &ErrorBody| Outcome::Refused(format!("CouchDB says {error_body}"));
        if !answer.status.is_success() {
            let [_, _, ..] = documents else { return Ok(vec![refused(&answer.error_body())]) };
            let (first, second) = documents.split_at(documents.len() / 2);
            return Ok([self.load(bucket, first).await?, self.load(bucket, second).await?].concat());
        }
        // Only failures are listed.
        let failures: Vec<Failed> = self.http.parse(&answer)?;
        let outcome = |native: &Native| match failures.iter().find(|it| it.id == native.key) {
            Some(failed) => refused(&failed.error_body),
            None => Outcome::Created(String::new()),
        };
        Ok(documents.iter().map(outcome).collect())
    }

    async fn portable(&self, _bucket: &str, batch: &Batch) -> Result<Vec<Portable>> {
        let mut portables = Vec::new();
        for entry in batch.iter() {
            let mut members = members(entry.text).map_err(|it| self.http.link.unavailable(it))?;
            members.shift_remove("_rev");
            let attached = members.shift_remove("_attachments").map(|_| Loss::Attachments);
            let conflicted = batch.conflicted.iter().any(|key| key == entry.key);
            portables.push(Portable {
                key: entry.key.to_owned(),
                text: Some(text_of(members)),
                losses: attached.into_iter().chain(conflicted.then_some(Loss::Conflicts)).collect(),
            });
        }
        Ok(portables)
    }
}

//! What this browser remembers between visits.

use docschema_core::version::Version;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use web_sys::Storage;

use crate::bucket::Bucket;

#[derive(Serialize, Deserialize)]
pub struct SavedDraft {
    /// The version it was started from; `None` for a new schema.
    pub base: Option<Version>,
    pub text: String,
}

fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

pub fn read(key: &str) -> Option<String> {
    storage()?.get_item(&format!("docschema:{key}")).ok()?
}

/// Sets or removes a value. Gives `false` when the browser's storage is off or full.
pub fn write(key: &str, value: Option<&str>) -> bool {
    let key = format!("docschema:{key}");
    storage().is_some_and(|storage| match value {
        Some(value) => storage.set_item(&key, value).is_ok(),
        None => storage.remove_item(&key).is_ok(),
    })
}

const TOKEN_KEY: &str = "docschema:token";

/// The tab's own storage, then the browser's.
fn token_stores() -> [Option<Storage>; 2] {
    [window().session_storage().ok().flatten(), storage()]
}

pub fn token() -> Option<String> {
    token_stores().into_iter().find_map(|store| store?.get_item(TOKEN_KEY).ok()?)
}

pub fn keep_token(token: Option<&str>, lasting: bool) {
    for (store, is_lasting) in token_stores().into_iter().zip([false, true]) {
        // Without storage, signing in lasts until the page is loaded again.
        let _ = store.map(|store| match token.filter(|_| is_lasting == lasting) {
            Some(token) => store.set_item(TOKEN_KEY, token),
            None => store.remove_item(TOKEN_KEY),
        });
    }
}

/// Quoting the bucket keeps the start of one bucket's keys from being that of another's.
fn draft_key(bucket: Bucket, schema: &str) -> String {
    format!("draft:{:?}:{schema}", bucket.name())
}

pub fn draft(bucket: Bucket, schema: &str) -> Option<SavedDraft> {
    serde_json::from_str(&read(&draft_key(bucket, schema))?).ok()
}

pub fn keep_draft(bucket: Bucket, schema: &str, draft: Option<&SavedDraft>) -> bool {
    let text = draft.and_then(|draft| serde_json::to_string(draft).ok());
    let kept = write(&draft_key(bucket, schema), text.as_deref());
    bucket.drafts.notify();
    kept
}

/// The names of the schemas that have a draft.
pub fn drafted(bucket: Bucket) -> Vec<String> {
    bucket.drafts.track();
    let Some(storage) = storage() else { return Vec::new() };
    let start = format!("docschema:{}", draft_key(bucket, ""));
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    let mut names: Vec<_> =
        keys.filter_map(|key| Some(key.strip_prefix(&start)?.to_owned())).collect();
    names.sort();
    names
}

//! The document being filled in, shared by its form and its text.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use docschema_core::json;
use docschema_core::schema::Schema;
use docschema_core::set::{Release, SCHEMA_FIELD, VERSION_FIELD};
use docschema_core::validate::Issue;
use docschema_core::version::Version;
use docschema_web_model::analysis::{Examine, Validity};
use docschema_web_model::form::{self, pointer_of};
use leptos::prelude::*;
use serde_json::{Map, Value};

use super::keys::KeyCheck;
use crate::analyst::{Analysis, analyse};
use crate::bucket::Bucket;
use crate::ui::text::Buffer;

#[derive(Clone, Copy)]
pub struct Sheet {
    pub bucket: Bucket,
    /// The last text that was JSON.
    document: RwSignal<Value>,
    /// The text, with the tags that it is saved with.
    tagged: Memo<String>,
    pub buffer: Buffer,
    pub as_text: RwSignal<bool>,
    pub is_json: RwSignal<bool>,
    /// The schema and version it answers to.
    named: Memo<Option<(Arc<str>, Version)>>,
    /// What shapes its form when it answers to none.
    outline: StoredValue<Schema>,
    pub analysis: Analysis<Vec<Validity>>,
    pub keys: KeyCheck,
    /// Whether to show issues at fields that nobody has reached yet.
    pub insisting: RwSignal<bool>,
    /// The first message at each pointer.
    messages: Memo<BTreeMap<String, String>>,
    touched: RwSignal<BTreeSet<String>>,
}

impl Sheet {
    /// A new document keeps the schema that it starts with, unless it is made to name another.
    pub fn new(bucket: Bucket, document: Value, outline: Option<Value>, is_stored: bool) -> Self {
        let tags = [SCHEMA_FIELD, VERSION_FIELD]
            .map(|tag| Some((tag.to_owned(), document.get(tag)?.clone())));
        let tags: Vec<_> = tags.into_iter().flatten().filter(|_| !is_stored).collect();
        let buffer = Buffer::new(format!("{document:#}"));
        let (document, is_json) = (RwSignal::new(document), RwSignal::new(true));
        buffer.on_change(move || {
            let parsed = json::parse::<Value>(untrack(|| buffer.text()).as_bytes());
            is_json.maybe_update(|is_json| {
                std::mem::replace(is_json, parsed.is_ok()) != parsed.is_ok()
            });
            parsed.into_iter().for_each(|parsed| document.set(parsed));
        });
        let tagged = Memo::new(move |_| {
            let (text, document) = (buffer.text(), document.read());
            let is_bare = |members: &&Map<_, _>| {
                !tags.is_empty() && members.get(SCHEMA_FIELD).is_none_or(Value::is_null)
            };
            let bare = document.as_object().filter(is_bare).filter(|_| is_json.get());
            bare.map_or(text, |members| {
                Value::from_iter(members.clone().into_iter().chain(tags.clone())).to_string()
            })
        });
        let named = Memo::new(move |_| {
            let loaded = bucket.loaded();
            let text = if is_json.get() { tagged.get() } else { document.read().to_string() };
            let document = json::Document::parse(text.as_bytes()).ok()?;
            let release =
                loaded.catalog.release_for(&loaded.catalog.tags(&document), &document).ok()??;
            Some((release.name.clone(), release.version))
        });
        let analysis = analyse(Some(bucket), move || Some(Examine(vec![tagged.get()])));
        let keys = KeyCheck::new(bucket, tagged);
        let messages = Memo::new(move |_| {
            issues(analysis)
                .into_iter()
                .chain(keys.issues.get())
                .rev()
                .map(|it| (pointer_of(&it), it.message))
                .collect()
        });
        let outline = StoredValue::new(Schema::new(outline.unwrap_or_else(|| true.into())));
        let (as_text, touched) = Default::default();
        let insisting = RwSignal::new(is_stored);
        Self {
            bucket,
            document,
            tagged,
            buffer,
            as_text,
            is_json,
            named,
            outline,
            analysis,
            keys,
            insisting,
            messages,
            touched,
        }
    }

    pub fn text(self) -> String {
        self.tagged.get()
    }

    pub fn document(self) -> Value {
        self.document.get()
    }

    pub fn release(self) -> Option<Release> {
        let (name, version) = self.named.get()?;
        untrack(|| self.bucket.loaded()).catalog.history().release(&name, version).cloned()
    }

    pub fn schema(self) -> Schema {
        self.release().map_or_else(|| self.outline.get_value(), |release| release.schema())
    }

    /// Reads the value at a pointer, if there is one.
    pub fn read<T>(self, at: &str, read: impl FnOnce(Option<&Value>) -> T) -> T {
        read(self.document.read().pointer(at))
    }

    pub fn write(self, at: &str, value: Option<Value>) {
        let mut document = self.document.get_untracked();
        form::write(&mut document, at, value);
        self.buffer.replace(&format!("{document:#}"));
        self.touch(at);
    }

    pub fn touch(self, at: &str) {
        self.touched.try_maybe_update(|touched| (touched.insert(at.to_owned()), ()));
    }

    /// What its schema finds wrong with it.
    pub fn issues(self) -> Vec<Issue> {
        issues(self.analysis)
    }

    /// Those, and the keys that lead nowhere.
    pub fn all_issues(self) -> Vec<Issue> {
        [self.issues(), self.keys.issues.get()].concat()
    }

    /// The message to show beside the value at `at`.
    pub fn issue_at(self, at: &str) -> Option<String> {
        let is_due = self.insisting.get() || self.touched.read().contains(at);
        self.messages.read().get(at).filter(|_| is_due).cloned()
    }
}

fn issues(analysis: Analysis<Vec<Validity>>) -> Vec<Issue> {
    match analysis.answer.get().as_deref().and_then(|answers| answers.first()) {
        Some(Validity::Checked(issues)) => issues.clone(),
        _ => Vec::new(),
    }
}

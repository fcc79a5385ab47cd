//! The schema being edited. Its text is the state; the tree and the review follow from it.

use std::sync::Arc;

use docschema_core::evolution::Review;
use docschema_core::json::{self, Locator};
use docschema_core::version::Version;
use docschema_web_model::analysis::{Fault, ReviewDraft};
use docschema_web_model::edit::{self, Edit};
use docschema_web_model::outline::{Row, enclosing, outline};
use leptos::prelude::*;
use serde_json::{Value, json};

use crate::analyst::{Analysis, analyse};
use crate::bucket::Bucket;
use crate::storage::{self, SavedDraft};
use crate::ui::text::Buffer;
use crate::ui::{Tone, toast};

#[derive(Default)]
pub struct Parsed {
    pub root: Value,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy)]
pub struct Draft {
    pub bucket: Bucket,
    name: StoredValue<String>,
    pub buffer: Buffer,
    /// The version it was started from.
    pub base: RwSignal<Option<Version>>,
    /// The last text that was JSON, and whether the text still is.
    parsed: Memo<(Arc<Parsed>, bool)>,
    selected: RwSignal<String>,
    pub row: Memo<Option<Row>>,
    pub analysis: Analysis<Result<Review, Fault>>,
    /// Whether the text differs from that of its base.
    pub changed: Memo<bool>,
}

impl Draft {
    pub fn open(bucket: Bucket, name: String) -> Self {
        let current = bucket.current(&name).map(|release| release.version);
        let fresh = || SavedDraft { base: current, text: text_of(bucket, &name, current) };
        let saved = storage::draft(bucket, &name).unwrap_or_else(fresh);
        let (buffer, base, name) =
            (Buffer::new(saved.text), RwSignal::new(saved.base), StoredValue::new(name));
        let parse =
            move |last: Option<&(Arc<Parsed>, bool)>| match json::parse(buffer.text().as_bytes()) {
                Ok(root) => (Arc::new(Parsed { rows: outline(&root), root }), true),
                Err(_) => (last.map(|(parsed, _)| parsed.clone()).unwrap_or_default(), false),
            };
        let parsed = Memo::new_with_compare(parse, |_, _| true);
        let selected = RwSignal::new(String::new());
        let row = Memo::new(move |_| enclosing(&parsed.read().0.rows, &selected.read()).cloned());
        let analysis = analyse(Some(bucket), move || {
            Some(ReviewDraft { name: name.get_value(), text: buffer.text() })
        });
        let original = Memo::new(move |_| text_of(bucket, &name.read_value(), base.get()));
        let changed = Memo::new(move |_| buffer.text() != *original.read());
        let draft = Self { bucket, name, buffer, base, parsed, selected, row, analysis, changed };
        draft.keep_saved();
        Effect::new(move |_| {
            if draft.is_behind() && !changed.get() {
                untrack(|| draft.discard());
            }
        });
        draft
    }

    pub fn name(self) -> String {
        self.name.get_value()
    }

    pub fn current(self) -> Option<Version> {
        self.bucket.current(&self.name()).map(|release| release.version)
    }

    pub fn text_of(self, version: Option<Version>) -> String {
        text_of(self.bucket, &self.name(), version)
    }

    /// Whether someone has published since the draft was started.
    pub fn is_behind(self) -> bool {
        self.current().is_some() && self.base.get() != self.current()
    }

    pub fn parsed(self) -> Arc<Parsed> {
        self.parsed.read().0.clone()
    }

    pub fn is_json(self) -> bool {
        self.parsed.read().1
    }

    pub fn pointer(self) -> String {
        self.row.read().as_ref().map(|row| row.pointer.clone()).unwrap_or_default()
    }

    /// Reads the selected schema.
    pub fn with_selected<T>(self, read: impl FnOnce(&Value) -> T) -> T {
        read(self.parsed().root.pointer(&self.pointer()).unwrap_or(&Value::Null))
    }

    pub fn follow_cursor(self, pointer: String) {
        self.selected.set(pointer);
    }

    /// Selects a row, and shows it in the text.
    pub fn select(self, pointer: &str) {
        self.selected.set(pointer.to_owned());
        if let Some(span) = Locator::new(&self.buffer.text()).span(&self.pointer()) {
            self.buffer.reveal(span);
        }
    }

    pub fn edit(self, edit: &Edit) -> bool {
        self.edit_at(&self.pointer(), edit)
    }

    pub fn edit_at(self, pointer: &str, edit: &Edit) -> bool {
        let edited = edit::apply(&self.buffer.text(), pointer, edit);
        match &edited {
            Ok(edited) => {
                self.buffer.replace(&edited.text);
                self.select(&edited.focus);
            }
            Err(error) => toast(Tone::Bad, error.to_string()),
        }
        edited.is_ok()
    }

    /// Goes on from the current version, with this text.
    pub fn rebase(self, text: &str) {
        self.base.set(self.current());
        self.buffer.replace(text);
    }

    pub fn discard(self) {
        self.rebase(&self.text_of(self.current()));
    }

    fn keep_saved(self) {
        // At once rather than in an effect, which would not run if the page were closing.
        let keep = move || {
            let draft = SavedDraft { base: self.base.get_untracked(), text: self.buffer.text() };
            let changed = self.changed.get_untracked();
            if !storage::keep_draft(self.bucket, &self.name(), changed.then_some(&draft)) && changed
            {
                toast(
                    Tone::Bad,
                    "This browser cannot keep the draft: publish it or copy it before you leave",
                );
            }
        };
        self.buffer.on_change(move || untrack(keep));
    }
}

/// A published version as text, or with none the start of a new schema.
fn text_of(bucket: Bucket, name: &str, version: Option<Version>) -> String {
    let loaded = bucket.loaded();
    let release = version.and_then(|version| loaded.catalog.history().release(name, version));
    let start = || {
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": Version::FIRST.title(name),
            "type": "object",
            "properties": {},
        })
    };
    format!("{:#}", release.map_or_else(|| Arc::new(start()), |release| release.value.clone()))
}

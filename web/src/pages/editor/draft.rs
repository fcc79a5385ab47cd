//! The schema being edited. Its text is the state; the tree and the review follow from it.

use std::sync::Arc;

use docschema_core::evolution::Review;
use docschema_core::json::{self, Locator};
use docschema_core::version::Version;
use docschema_web_model::analysis::{Fault, ReviewDraft};
use docschema_web_model::draft::{Origin, Remarks, SavedDraft, Sent};
use docschema_web_model::edit::{Edit, retitle};
use docschema_web_model::merge::Side;
use docschema_web_model::outline::{Row, enclosing, outline};
use docschema_web_model::steps::Planned;
use leptos::prelude::*;
use serde_json::{Value, json};

use crate::analyst::{Analysis, analyse};
use crate::bucket::Bucket;
use crate::kept::{Kept, Other};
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
    /// The buffer's note, so that undoing a merge or a rename takes this back too.
    pub origin: Memo<Origin>,
    /// The version it was started from.
    pub base: Memo<Option<Version>>,
    pub message: RwSignal<String>,
    pub planned: RwSignal<Planned>,
    pub sent: RwSignal<Option<Sent>>,
    /// The text of its base.
    original: Memo<String>,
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
        let fresh = || SavedDraft {
            text: text_of(bucket, &name, current),
            origin: Origin::new(current),
            ..SavedDraft::default()
        };
        let saved = Kept::draft(&bucket.name(), &name).open().unwrap_or_else(fresh);
        let (buffer, name) = (Buffer::new(String::new()), StoredValue::new(name));
        let origin =
            Memo::new(move |_| serde_json::from_str::<Origin>(&buffer.note()).unwrap_or_default());
        let base = Memo::new(move |_| origin.read().base);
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
        let (message, planned, sent) = Default::default();
        let draft = Self {
            bucket,
            name,
            buffer,
            origin,
            base,
            message,
            planned,
            sent,
            original,
            parsed,
            selected,
            row,
            analysis,
            changed,
        };
        draft.load(saved);
        draft.keep_saved();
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
        let mut origin = self.origin.get();
        let edited = origin.edit(&self.original.get(), &self.buffer.text(), pointer, edit);
        match &edited {
            Ok(edited) => {
                self.buffer.replace_with_note(&edited.text, &note(&origin));
                self.select(&edited.focus);
            }
            Err(error) => toast(Tone::Bad, error.to_string()),
        }
        edited.is_ok()
    }

    /// The base, the draft and the current version.
    pub fn sides(self) -> [Value; 3] {
        let schema = |version| serde_json::from_str(&self.text_of(version)).unwrap_or_default();
        [schema(self.base.get()), self.parsed().root.clone(), schema(self.current())]
    }

    /// Goes on from the current version, with the text of a merge.
    pub fn rebase(self, text: &str) {
        let mut origin = Origin::new(self.current());
        origin.renames = self.origin.get().renames;
        self.buffer.replace_with_note(text, &note(&origin));
    }

    pub fn discard(self) {
        let current = self.current();
        self.buffer.replace_with_note(&self.text_of(current), &note(&Origin::new(current)));
    }

    /// Moves on to a newer version, if the draft has nothing that it lacks.
    pub fn follow(self) {
        self.buffer.flush();
        if self.is_behind() && self.is_json() {
            let renames = self.origin.get().renames;
            let merged = renames.merge(self.sides().each_ref(), &|_| Side::Mine).value;
            // As text, since a new order of the fields is work too.
            if !self.changed.get() || format!("{merged:#}") == self.text_of(self.current()) {
                self.discard();
            }
        }
    }

    /// Starts afresh once the text `sent` has become `version`. What was typed since stays.
    pub fn go_on_from(self, version: Version, sent: &str) {
        self.buffer.flush();
        let (text, base) = match self.buffer.text() == sent || !self.changed.get() {
            true => (self.text_of(self.current()), self.current()),
            false => (retitle(&self.buffer.text(), &version.title(&self.name())), Some(version)),
        };
        self.load(SavedDraft { text, origin: Origin::new(base), ..SavedDraft::default() });
    }

    /// The drafts of this schema that other tabs have, or had.
    pub fn others(self) -> Vec<Other> {
        self.kept().others()
    }

    pub fn switch(self, other: Other) {
        self.buffer.flush();
        self.kept().switch(other).into_iter().for_each(|saved| self.load(saved));
    }

    fn kept(self) -> Kept {
        Kept::draft(&self.bucket.name(), &self.name())
    }

    fn load(self, SavedDraft { text, origin, remarks }: SavedDraft) {
        self.set_remarks(remarks);
        self.buffer.restart(&text, &note(&origin));
    }

    fn remarks(self) -> Remarks {
        Remarks { message: self.message.get(), planned: self.planned.get(), sent: self.sent.get() }
    }

    fn set_remarks(self, Remarks { message, planned, sent }: Remarks) {
        self.message.set(message);
        self.planned.set(planned);
        self.sent.set(sent);
    }

    fn keep_saved(self) {
        let keep = move || {
            let (text, origin) = (self.buffer.text(), self.origin.get());
            let saved = SavedDraft { text, origin, remarks: self.remarks() };
            self.kept().keep(self.changed.get().then_some(&saved));
        };
        Effect::watch(move || self.remarks(), move |_, _, _| untrack(keep), false);
        // The remarks end with the draft, and come back only if undo brings that back.
        let latest = StoredValue::new(self.changed.get().then(|| self.buffer.text()));
        let ended = StoredValue::new(None::<(String, Remarks)>);
        let changed = move || {
            let text = self.changed.get().then(|| self.buffer.text());
            match (latest.get_value(), &text, ended.get_value()) {
                (Some(last), None, _) => {
                    ended.set_value(Some((last, self.remarks())));
                    self.set_remarks(Remarks::default());
                }
                (None, Some(text), Some((last, remarks)))
                    if *text == last && self.buffer.can_step(true) =>
                {
                    self.set_remarks(remarks)
                }
                _ => {}
            }
            latest.set_value(text);
            keep();
        };
        // At once rather than in an effect, which would not run if the page were closing.
        self.buffer.on_change(move || untrack(changed));
    }
}

fn note(origin: &Origin) -> String {
    serde_json::to_string(origin).unwrap_or_default()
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

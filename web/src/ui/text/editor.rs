//! Editable text. Its own side is web/script/editor.ts.

use docschema_core::compat::Lint;
use docschema_core::json::{Locator, Position, Span, pointer};
use docschema_core::validate::Issue;
use docschema_web_model::analysis::Fault;
use leptos::prelude::*;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use super::{Script, View, hosted, load_editor};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    #[wasm_bindgen(extends = View)]
    type TextEditor;
    #[wasm_bindgen(method, js_name = open)]
    fn open_editor(
        this: &Script,
        host: &HtmlElement,
        text: &str,
        note: &str,
        label: &str,
        on_text: JsValue,
        on_cursor: JsValue,
        vocabulary: JsValue,
    ) -> TextEditor;
    #[wasm_bindgen(method)]
    fn replace(this: &TextEditor, text: &str, note: &str);
    #[wasm_bindgen(method)]
    fn restart(this: &TextEditor, text: &str, note: &str);
    #[wasm_bindgen(method)]
    fn flush(this: &TextEditor);
    #[wasm_bindgen(method)]
    fn step(this: &TextEditor, forward: bool);
    #[wasm_bindgen(method, js_name = canStep)]
    fn can_step(this: &TextEditor, forward: bool) -> bool;
    #[wasm_bindgen(method)]
    fn reveal(this: &TextEditor, first: usize, last: usize);
    #[wasm_bindgen(method)]
    fn mark(this: &TextEditor, marks: &str);
}

/// Text, and the editor that shows it once there is one.
#[derive(Clone, Copy)]
pub struct Buffer {
    text: RwSignal<String>,
    /// Whatever must be undone and redone with the text.
    note: RwSignal<String>,
    editor: RwSignal<Option<TextEditor>, LocalStorage>,
    listener: StoredValue<Option<Callback<()>>>,
}

impl Buffer {
    pub fn new(text: String) -> Self {
        Self {
            text: RwSignal::new(text),
            note: RwSignal::default(),
            editor: RwSignal::new_local(None),
            listener: StoredValue::new(None),
        }
    }

    pub fn text(self) -> String {
        self.text.get()
    }

    pub fn note(self) -> String {
        self.note.get()
    }

    /// Takes in what was typed a moment ago.
    pub fn flush(self) {
        self.editor.get_untracked().inspect(TextEditor::flush);
    }

    /// Calls `listener` as each change is made, and after each `replace`.
    pub fn on_change(self, listener: impl Fn() + Send + Sync + 'static) {
        self.listener.set_value(Some(Callback::new(move |()| listener())));
    }

    fn changed(self, text: String, note: String) {
        self.note.try_set(note);
        self.text.try_set(text);
        self.listener.try_get_value().flatten().inspect(|listener| listener.run(()));
    }

    /// One step to undo.
    pub fn replace(self, text: &str) {
        self.replace_with_note(text, &self.note.get_untracked());
    }

    pub fn replace_with_note(self, text: &str, note: &str) {
        match self.editor.get_untracked() {
            Some(editor) => editor.replace(text, note),
            None => self.changed(text.to_owned(), note.to_owned()),
        }
    }

    /// Leaves nothing to undo.
    pub fn restart(self, text: &str, note: &str) {
        match self.editor.get_untracked() {
            Some(editor) => editor.restart(text, note),
            None => self.changed(text.to_owned(), note.to_owned()),
        }
    }

    /// Redoes when `forward`, and otherwise undoes.
    pub fn step(self, forward: bool) {
        self.editor.get_untracked().inspect(|editor| editor.step(forward));
    }

    pub fn can_step(self, forward: bool) -> bool {
        self.text.track();
        self.editor.get().is_some_and(|editor| editor.can_step(forward))
    }

    pub fn reveal(self, Span { start, end }: Span) {
        self.editor.get_untracked().inspect(|editor| editor.reveal(start.line, end.line));
    }

    /// Underlines a fault and lint in place of any before.
    pub fn mark(self, fault: Option<&Fault>, lint: &[Lint]) {
        let error =
            fault.and_then(|fault| Some(mark(fault.position?, None, "error", &fault.cause)));
        let warnings =
            lint.iter().filter(|lint| lint.place.document.is_none()).filter_map(|lint| {
                lint.place
                    .span
                    .map(|span| mark(span.start, Some(span.end), "warning", &lint.message))
            });
        let marks: Value = error.into_iter().chain(warnings).collect();
        self.show(&marks);
    }

    /// Underlines the values of a document that have issues. A missing one marks its object.
    pub fn mark_issues(self, issues: &[Issue]) {
        let text = self.text.get_untracked();
        let locator = Locator::new(&text);
        let marks = issues.iter().filter_map(|issue| {
            let at = issue.pointer();
            let Span { start, end } =
                locator.span(&at).or_else(|| locator.span(at.rsplit_once('/')?.0))?;
            Some(mark(start, Some(end), "error", &issue.message))
        });
        self.show(&marks.collect());
    }

    fn show(self, marks: &Value) {
        self.editor.get().inspect(|editor| editor.mark(&marks.to_string()));
    }
}

fn mark(start: Position, end: Option<Position>, severity: &str, message: &str) -> Value {
    json!({"start": start, "end": end, "severity": severity, "message": message})
}

#[component]
pub fn TextArea(
    buffer: Buffer,
    label: &'static str,
    /// Told the JSON Pointer at the cursor.
    #[prop(optional, into)]
    cursor: Option<Callback<String>>,
    /// Supplies keywords and values to complete, as JSON.
    #[prop(optional, into)]
    vocabulary: Option<Callback<(), String>>,
) -> impl IntoView {
    let on_text = move |text: String, note: String| buffer.changed(text, note);
    let on_cursor = move |path: Vec<String>| {
        let at = path.iter().fold(String::new(), |at, step| pointer::join(&at, step));
        cursor.inspect(|cursor| cursor.run(at));
    };
    let words = move || vocabulary.map(|words| untrack(|| words.run(())));
    hosted("text", load_editor, move |script, host| {
        let editor = script.open_editor(
            host,
            &buffer.text.get_untracked(),
            &buffer.note.get_untracked(),
            label,
            Closure::<dyn Fn(String, String)>::new(on_text).into_js_value(),
            Closure::<dyn Fn(Vec<String>)>::new(on_cursor).into_js_value(),
            Closure::<dyn Fn() -> Option<String>>::new(words).into_js_value(),
        );
        buffer.editor.set(Some(editor.clone()));
        on_cleanup(move || _ = buffer.editor.try_set(None));
        editor.into()
    })
}

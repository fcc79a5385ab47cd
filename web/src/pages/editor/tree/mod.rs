//! The field tree. Only the rows in view exist, so its cost does not grow with the schema.

mod row;

use std::collections::{BTreeMap, BTreeSet};

use docschema_core::json::pointer::is_within;
use docschema_web_model::edit::Edit;
use docschema_web_model::kind::Kind;
use docschema_web_model::outline::{Role, Row, row_of_change, visible};
use leptos::prelude::*;
use leptos::{ev, html};
use web_sys::KeyboardEvent;

use super::draft::Draft;
use crate::ui::controls::field_search;
use crate::ui::report::{MAX_LISTED, tone_of};
use crate::ui::{Tone, focus, icon};

/// In pixels, as in web/style/editor.css.
const ROW_HEIGHT: usize = 30;

#[derive(Clone, Copy)]
struct TreeState {
    draft: Draft,
    folded: RwSignal<BTreeSet<String>>,
    /// Indices of the rows on show.
    shown: Memo<Vec<usize>>,
    /// The place of the selected row among them.
    position: Memo<Option<usize>>,
    tones: Memo<BTreeMap<String, Tone>>,
    dragged: RwSignal<Option<Row>>,
    /// The row under the dragged one, and how it would land there.
    landing: RwSignal<Option<(usize, &'static str)>>,
}

#[component]
pub fn Tree(draft: Draft) -> impl IntoView {
    let search = RwSignal::new(String::new());
    let tree = TreeState::new(draft, search);
    let (element, top) = (NodeRef::<html::Div>::new(), RwSignal::new(0_usize));
    let capacity = || {
        window().inner_height().ok().and_then(|it| it.as_f64()).unwrap_or(0.0) as usize / ROW_HEIGHT
    };
    let in_view = move || {
        let (parsed, shown) = (draft.parsed(), tree.shown.read());
        let rows = shown.iter().enumerate().skip(top.get().saturating_sub(4)).take(capacity() + 8);
        rows.filter_map(|(position, index)| Some((position, parsed.rows.get(*index)?.clone())))
            .collect::<Vec<_>>()
    };
    let resized = window_event_listener(ev::resize, move |_| top.notify());
    on_cleanup(move || resized.remove());
    Effect::new(move |_| {
        let (Some(element), Some(position)) = (element.get(), tree.position.get()) else { return };
        let (start, height) = ((position * ROW_HEIGHT) as i32, element.client_height());
        element.set_scroll_top(
            element.scroll_top().max(start + ROW_HEIGHT as i32 - height).min(start),
        );
    });
    let scrolled = move |event| {
        top.set(event_target::<web_sys::Element>(&event).scroll_top() as usize / ROW_HEIGHT)
    };
    let add_field = move |_| {
        search.set(String::new());
        let (parsed, at) = (draft.parsed(), draft.pointer());
        let object = parsed
            .rows
            .iter()
            .rfind(|row| row.kind == Kind::Object && is_within(&at, &row.pointer));
        if draft.edit_at(object.map_or("", |row| &row.pointer), &Edit::AddField) {
            focus("field-name");
        }
    };
    view! {
        <header>
            <h2 class="visually-hidden">"Fields"</h2>
            {field_search(search)}
            <button type="button" disabled=move || !draft.is_json() on:click=add_field>
                {icon("plus")}
                "Add field"
            </button>
        </header>
        <div
            node_ref=element
            class="tree"
            class:stale=move || !draft.is_json()
            role="tree"
            aria-label="Field tree"
            tabindex="0"
            aria-activedescendant=move || tree.position.get().map(|position| format!("row-{position}"))
            on:scroll=scrolled
            on:keydown=move |key| tree.press(&key)
        >
            <div
                role="none"
                style:height=move || format!("{}px", tree.shown.read().len() * ROW_HEIGHT)
            >
                <For
                    each=in_view
                    key=Clone::clone
                    children=move |(position, row)| tree.row(position, row)
                />
            </div>
        </div>
    }
}

impl TreeState {
    fn new(draft: Draft, search: RwSignal<String>) -> Self {
        let folded = RwSignal::new(BTreeSet::<String>::new());
        let shown = Memo::new(move |_| {
            let folded = folded.read();
            visible(&draft.parsed().rows, |pointer| folded.contains(pointer), &search.read())
        });
        let position = Memo::new(move |_| {
            let (parsed, at) = (draft.parsed(), draft.pointer());
            shown.read().iter().position(|index| parsed.rows[*index].pointer == at)
        });
        let selected = Memo::new(move |_| draft.pointer());
        Effect::new(move |_| {
            let at = selected.get();
            folded.update(|folded| folded.retain(|above| *above == at || !is_within(&at, above)));
        });
        let tones = Memo::new(move |_| tones(draft));
        Self {
            draft,
            folded,
            shown,
            position,
            tones,
            dragged: RwSignal::new(None),
            landing: RwSignal::new(None),
        }
    }

    fn fold(self, pointer: &str, fold: bool) {
        self.folded.update(|folded| {
            folded.remove(pointer);
            folded.extend(fold.then(|| pointer.to_owned()));
        });
    }

    fn press(self, key: &KeyboardEvent) {
        let (draft, Some(row)) = (self.draft, self.draft.row.get()) else { return };
        let (at, last) =
            (self.position.get().unwrap_or(0), self.shown.read().len().saturating_sub(1));
        let go = |position: usize| {
            let index = self.shown.read().get(position.min(last)).copied();
            index.inspect(|index| draft.select(&draft.parsed().rows[*index].pointer));
        };
        let is_open = row.has_children && !self.folded.read().contains(&row.pointer);
        // A row that the search hides is not acted on unseen.
        let is_shown = self.position.get().is_some();
        match (key.key().as_str(), key.alt_key() && row.is_movable() && is_shown) {
            ("ArrowUp", true) => _ = draft.edit(&Edit::Reorder(row.siblings.0.saturating_sub(1))),
            ("ArrowDown", true) => _ = draft.edit(&Edit::Reorder(row.siblings.0 + 1)),
            ("ArrowUp", _) => go(at.saturating_sub(1)),
            ("ArrowDown", _) => go(at + 1),
            ("PageUp", _) => go(at.saturating_sub(10)),
            ("PageDown", _) => go(at + 10),
            ("Home", _) => go(0),
            ("End", _) => go(last),
            ("ArrowLeft", _) if is_open => self.fold(&row.pointer, true),
            ("ArrowLeft", _) => {
                draft.select(row.pointer.rsplit_once('/').map_or("", |(above, _)| above))
            }
            ("ArrowRight", _) if is_open => go(at + 1),
            ("ArrowRight", _) => self.fold(&row.pointer, false),
            ("Enter" | "F2", _) => focus(if row.is_named() { "field-name" } else { "field-type" }),
            ("Delete", _) if is_shown && row.role != Role::Root => _ = draft.edit(&Edit::Remove),
            _ => return,
        }
        key.prevent_default();
    }
}

/// The worst change at each row.
fn tones(draft: Draft) -> BTreeMap<String, Tone> {
    let (answer, parsed, mut tones) =
        (draft.analysis.answer.get(), draft.parsed(), BTreeMap::new());
    let Some(Ok(review)) = answer.as_deref().filter(|_| !draft.is_behind()) else { return tones };
    for change in
        review.report.changes.iter().filter(|it| it.new.document.is_none()).take(MAX_LISTED)
    {
        if let Some(row) = row_of_change(&parsed.rows, &change.new.pointer, &change.path) {
            let tone = tones.entry(row.pointer.clone()).or_insert(Tone::Plain);
            *tone = tone_of(change).max(*tone);
        }
    }
    tones
}

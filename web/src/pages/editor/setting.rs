//! One labelled control of the inspector, and the control that suits each keyword.

use docschema_core::relations::Far;
use docschema_web_model::edit::Edit;
use docschema_web_model::keywords::{FORMATS, Input, Keyword};
use docschema_web_model::kind::Kind;
use leptos::attr;
use leptos::prelude::*;
use serde_json::Value;
use web_sys::HtmlInputElement;

use super::draft::Draft;
use crate::bucket::Bucket;
use crate::ui::controls::{Menu, Tool, options};
use crate::ui::lines::{Commit, lines};
use crate::ui::{Tone, toast};

/// More than these are left to the text.
const MAX_CHOICES_SHOWN: usize = 60;

pub fn setting(key: &str, label: &'static str, help: &'static str, control: AnyView) -> AnyView {
    let (id, tip) = (format!("field-{key}"), format!("tip-{key}"));
    let control = control.add_any_attr((attr::id(id.clone()), attr::aria_describedby(tip.clone())));
    view! {
        <div class="setting">
            <label for=id>{label}</label>
            {control}
            <span class="tip" role="tooltip" id=tip>{help}</span>
        </div>
    }
    .into_any()
}

/// `set` says whether the change was made.
pub fn checkbox(on: Signal<bool>, set: impl Fn(bool) -> bool + Send + Sync + 'static) -> AnyView {
    let set = Callback::new(set);
    let toggle = move |event| {
        let input: HtmlInputElement = event_target(&event);
        if !set.run(input.checked()) {
            input.set_checked(on.get());
        }
    };
    view! { <input type="checkbox" prop:checked=on on:change=toggle /> }.into_any()
}

/// A menu that also lists an unusual value that the selected row has, or had when it was selected.
pub fn menu(
    draft: Draft,
    usual: impl Fn() -> Vec<(String, String)> + Send + Sync + 'static,
    value: Signal<String>,
    choose: impl Fn(String) + Send + Sync + 'static,
) -> AnyView {
    let offered = Memo::new(move |last: Option<&(String, Vec<(String, String)>)>| {
        let (at, mut options, value) = (draft.pointer(), usual(), value.get());
        let earlier = last.filter(|(row, _)| *row == at).and_then(|(_, all)| all.last().cloned());
        for unusual in
            [(value.clone(), value)].into_iter().chain(earlier.filter(|(own, label)| own == label))
        {
            if options.iter().all(|(listed, _)| *listed != unusual.0) {
                options.push(unusual);
            }
        }
        (at, options)
    });
    let options = Signal::derive(move || offered.get().1);
    view! { <Menu options value choose /> }.into_any()
}

#[derive(Clone, Copy)]
struct Slot {
    draft: Draft,
    keyword: &'static Keyword,
}

/// The bucket's own schemas, and then the other buckets.
fn key_targets(bucket: Bucket, buckets: &[String]) -> Vec<(String, String)> {
    let loaded = bucket.loaded();
    let others = buckets.iter().filter(|name| **name != bucket.name()).map(|name| {
        let is_schema = |name: &str| loaded.catalog.history().latest(name).is_some();
        (Far { bucket: name, schema: None }.name(is_schema), format!("the bucket {name}"))
    });
    options("Not a key", bucket.schema_names()).into_iter().chain(others).collect()
}

/// `buckets` are all those of the store.
pub fn keyword_setting(
    draft: Draft,
    keyword: &'static Keyword,
    buckets: Signal<Vec<String>>,
) -> AnyView {
    let slot = Slot { draft, keyword };
    let text =
        Signal::derive(move || slot.value().map(|it| slot.kind().write(&it)).unwrap_or_default());
    let choose = move |text: String| _ = slot.set_text(&text);
    let control = match keyword.input {
        Input::Flag(written) => {
            let on = Signal::derive(move || slot.value() == Some(written.into()));
            checkbox(on, move |on| slot.set(on.then_some(written.into())))
        }
        Input::Format => {
            menu(draft, || options("Any text", FORMATS.map(String::from)), text, choose)
        }
        Input::SchemaName => {
            menu(draft, move || key_targets(draft.bucket, &buckets.read()), text, choose)
        }
        Input::Choices => return choices(slot),
        Input::Line | Input::Sample => {
            let hints = (attr::placeholder(" "), attr::spellcheck("false"));
            lines(text, Commit::WhenDone, move |text| slot.set_text(&text))
                .add_any_attr(hints)
                .into_any()
        }
        Input::Number | Input::Count | Input::Raw(_) => {
            let commit = move |event| {
                let input: HtmlInputElement = event_target(&event);
                if !slot.set_text(&input.value()) {
                    input.set_value(&text.get());
                }
            };
            view! { <input placeholder=" " spellcheck="false" prop:value=text on:change=commit /> }
                .into_any()
        }
    };
    setting(keyword.name, keyword.label, keyword.help, control)
}

impl Slot {
    fn value(self) -> Option<Value> {
        self.draft.with_selected(|schema| schema.get(self.keyword.name).cloned())
    }

    /// The kind of value that the keyword takes.
    fn kind(self) -> Kind {
        match self.keyword.input {
            Input::Number => Kind::Number,
            Input::Count => Kind::Integer,
            Input::Sample | Input::Choices => self.draft.with_selected(Kind::of),
            _ => Kind::Text,
        }
    }

    fn set(self, value: Option<Value>) -> bool {
        self.draft.edit(&Edit::Set(self.keyword.name, value))
    }

    fn set_text(self, text: &str) -> bool {
        if text.is_empty() {
            self.set(None)
        } else {
            self.read(text).is_some_and(|value| self.set(Some(value)))
        }
    }

    fn read(self, text: &str) -> Option<Value> {
        let (kind, value) = (self.kind(), self.kind().read(text));
        if !kind.admits(&value) {
            toast(
                Tone::Bad,
                format!("“{text}” is not of the type {}", kind.label().to_lowercase()),
            );
            return None;
        }
        Some(value)
    }
}

fn choices(slot: Slot) -> AnyView {
    let draft = slot.draft;
    let values =
        Memo::new(move |_| slot.value().and_then(|it| it.as_array().cloned()).unwrap_or_default());
    let add = move |event| {
        let input: HtmlInputElement = event_target(&event);
        let value =
            Some(input.value()).filter(|text| !text.is_empty()).and_then(|text| slot.read(&text));
        if value.is_some_and(|value| draft.edit(&Edit::Offer(value, true))) {
            input.set_value("");
        }
    };
    let chip = move |value: &Value| {
        let (text, value) = (slot.kind().write(value), value.clone());
        let label = format!("Remove the value {text}");
        view! {
            <li>
                {text}
                <Tool
                    symbol="x"
                    label
                    act=move || _ = draft.edit(&Edit::Offer(value.clone(), false))
                />
            </li>
        }
    };
    let more = move || values.read().len().checked_sub(MAX_CHOICES_SHOWN).filter(|more| *more > 0);
    let input = view! { <input placeholder="Type one, then Enter" on:change=add /> }.into_any();
    view! {
        {setting(slot.keyword.name, slot.keyword.label, slot.keyword.help, input)}
        <ul class="chips">
            {move || values.get().iter().take(MAX_CHOICES_SHOWN).map(chip).collect_view()}
            {move || more().map(|more| view! { <li>{more} " more in the text"</li> })}
        </ul>
    }
    .into_any()
}

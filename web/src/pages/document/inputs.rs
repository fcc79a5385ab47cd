//! The inputs for single values of a form.

use docschema_web_model::form::Control;
use docschema_web_model::kind::Kind;
use leptos::prelude::*;
use leptos::{attr, ev};
use serde_json::Value;

use super::keys::key_picker;
use super::slot::Slot;

use crate::ui::controls::{Menu, options};
use crate::ui::lines::{Commit, lines};

/// The id of the control for the value at a pointer. An id holds no white space.
pub fn id_of(at: &str) -> String {
    format!("value{}", docschema_web_model::kind::local_reference(at).trim_start_matches('#'))
}

pub fn input(slot: Slot, control: Control) -> AnyView {
    let id = id_of(&slot.at());
    let is_invalid = Memo::new(move |_| slot.sheet.issue_at(&slot.at()).is_some());
    let common = (
        attr::id(id.clone()),
        attr::aria_describedby(format!("{id}-issue")),
        attr::aria_invalid(move || is_invalid.get().to_string()),
    );
    match control {
        Control::Choice(values) => choice(slot, values).add_any_attr(common).into_any(),
        Control::Key(schema) => {
            let list = format!("{id}-keys");
            let line = line(slot, true).add_any_attr((common, attr::list(list.clone())));
            key_picker(slot, schema, list, line.into_any())
        }
        Control::Line(kind) => {
            line(slot, matches!(kind, Kind::Integer | Kind::Number)).add_any_attr(common).into_any()
        }
        Control::Object | Control::List | Control::Variants => {
            line(slot, false).add_any_attr(common).into_any()
        }
    }
}

/// `is_short` is for a value that should have no line breaks.
fn line(slot: Slot, is_short: bool) -> AnyView {
    let meaning = move |(text, kind): &(String, Kind)| match &**text {
        "" => slot.is_item.then(|| "".into()),
        text => Some(kind.read(text)),
    };
    let written = move |value: Option<&Value>| {
        let kind = slot.shape.read_value().reading(value);
        (value.filter(|it| !it.is_null()).map(|it| kind.write(it)).unwrap_or_default(), kind)
    };
    // What was typed stays as typed, and is read in the same way, for as long as it means the value.
    let typed = RwSignal::new(None::<(String, Kind)>);
    let shown = Memo::new(move |_| {
        slot.read(|value| {
            typed
                .get()
                .filter(|typed| meaning(typed).as_ref() == value)
                .unwrap_or_else(|| written(value))
        })
    });
    let text = Signal::derive(move || shown.get().0);
    let edit = move |text: String| {
        let now = (text, shown.get().1);
        slot.write(meaning(&now));
        typed.set(Some(now));
        true
    };
    let left = ev::on(ev::blur, move |_| {
        if let Some(at) = slot.at_if_shown() {
            slot.sheet.touch(&at);
        }
    });
    let example = placeholder(&slot.shape.read_value().get("format").clone());
    let is_number = matches!(shown.get_untracked().1, Kind::Integer | Kind::Number);
    let hints = (
        attr::autocomplete("off"),
        attr::inputmode(is_number.then_some("decimal")),
        attr::placeholder(example),
    );
    let control = match is_short && !text.get_untracked().contains(['\n', '\r']) {
true => view! { <input prop:value=text on:input=move |event| _ = edit(event_target_value(&event)) /> }.into_any(),
false => lines(text, Commit::AsTyped, edit),
};
    control.add_any_attr((hints, left)).into_any()
}

fn placeholder(format: &Value) -> Option<&'static str> {
    match format.as_str()? {
        "date" => Some("YYYY-MM-DD"),
        "date-time" => Some("YYYY-MM-DDThh:mm:ssZ"),
        "time" => Some("hh:mm:ssZ"),
        "email" => Some("name@example.com"),
        "uri" => Some("https://"),
        _ => None,
    }
}

/// Options are keyed by their JSON, which tells `1` from `"1"`.
fn choice(slot: Slot, values: Vec<Value>) -> AnyView {
    let current = Memo::new(move |_| slot.read(|value| value.cloned()));
    // A stored value that is not among them stays on offer, so that it can be chosen again.
    let listed = values.clone();
    let stray = Memo::new(move |last: Option<&Option<Value>>| {
        current.get().filter(|value| !listed.contains(value)).or_else(|| last?.clone())
    });
    let offered = Signal::derive(move || {
        let listed = values
            .iter()
            .cloned()
            .chain(stray.get())
            .map(|value| (value.to_string(), Kind::Text.write(&value)));
        options("Not set", [])
            .into_iter()
            .filter(|_| !slot.is_item)
            .chain(listed)
            .collect::<Vec<_>>()
    });
    let value =
        Signal::derive(move || current.get().map(|value| value.to_string()).unwrap_or_default());
    view! {
        <Menu
            options=offered
            value
            choose=move |json: String| slot.write(serde_json::from_str(&json).ok())
        />
    }
    .into_any()
}

//! One value of a form, with its label, hint and issue.

use docschema_web_model::form::Control;
use docschema_web_model::kind::Kind;
use leptos::prelude::*;
use serde_json::{Value, json};

use super::groups::{items, members, variants};
use super::inputs::{id_of, input};
use super::sheet::Sheet;
use super::slot::Slot;
use crate::ui::controls::Tool;
use crate::ui::icon;

pub fn document(sheet: Sheet) -> AnyView {
    let schema = sheet.schema();
    untrack(|| {
        let root = Slot::root(sheet, &schema);
        if root.shape.read_value().control() == Control::Variants {
            variants(root)
        } else {
            members(root)
        }
    })
}

/// A labelled value. `removable` ones have a button for that while they are present.
pub fn entry(slot: Slot, name: &str, required: bool, removable: bool) -> AnyView {
    let shape = slot.shape.get_value();
    let label = shape.title().filter(|_| !slot.is_item).unwrap_or(name).to_owned();
    let is_group = matches!(shape.control(), Control::Object | Control::List | Control::Variants);
    let id = id_of(&slot.at());
    let present = Memo::new(move |_| slot.read(|value| value.is_some()));
    let remove_label = format!("Remove {label}");
    let remove = move || {
        let shown = present.get() && (removable || (is_group && !required));
        shown.then(|| {
            view! {
                <Tool symbol="x" label=remove_label.clone() act=move || slot.write(None) />
            }
        })
    };
    let null = shape.allows_null().then(|| {
        let displaced = StoredValue::new(None);
        let toggle = move |event| match event_target_checked(&event) {
            true => {
                displaced.set_value(slot.read(|value| value.cloned()));
                slot.write(Some(Value::Null));
            }
            false => slot.write(displaced.get_value().or(slot.is_item.then(|| "".into()))),
        };
        let is_null = move || slot.read(|value| value == Some(&Value::Null));
        view! {
            <label class="inline null">
                <input
                    type="checkbox"
                    aria-label=format!("{label} is null")
                    prop:checked=is_null
                    on:change=toggle
                />
                "null"
            </label>
        }
    });
    let hint = shape
        .get("description")
        .as_str()
        .map(|hint| view! { <p class="muted">{hint.to_owned()}</p> });
    let issue = Memo::new(move |_| slot.sheet.issue_at(&slot.at()));
    let group_label = is_group.then(|| label.clone());
    view! {
        <div
            class="entry"
            class:group=is_group
            role=is_group.then_some("group")
            aria-label=group_label
        >
            <div class="caption">
                <label for=id.clone()>{label.clone()}</label>
                {required.then(|| view! { <span class="note">"required"</span> })}
                <span class="grow"></span>
                {null}
                {remove}
            </div>
            {hint}
            {value(slot, label)}
            <p class="issue" class:shown=move || issue.read().is_some() id=format!("{id}-issue")>
                {issue}
            </p>
        </div>
    }
    .into_any()
}

pub fn value(slot: Slot, label: String) -> AnyView {
    let control = slot.shape.read_value().control();
    let (kind, inside): (Kind, fn(Slot) -> AnyView) = match control {
        Control::Object => (Kind::Object, members),
        Control::List => (Kind::List, items),
        Control::Variants => (Kind::Any, variants),
        _ => return input(slot, control),
    };
    let fits = Memo::new(move |_| slot.read(|value| value.map(|value| kind.admits(value))));
    let add = move |_| {
        let shape = slot.shape.get_value();
        let start = shape.starting_value();
        slot.write(Some(if start == json!([]) {
            json!([shape.item(0).starting_value()])
        } else {
            start
        }));
    };
    let content = move || match fits.get() {
        Some(true) => untrack(|| inside(slot)),
        // A value of another type than the schema asks for is shown as it is.
        Some(false) => untrack(|| input(slot, Control::Line(Kind::Any))),
        None => {
            let text = format!("Add {label}");
            view! {
                <button
                    type="button"
                    class="add"
                    id=id_of(&slot.at())
                    aria-label=text.clone()
                    on:click=add
                >
                    {icon("plus")}
                    {text.clone()}
                </button>
            }
            .into_any()
        }
    };
    content.into_any()
}

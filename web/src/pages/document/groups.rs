//! The insides of a form's objects, lists and variants.

use docschema_core::json::pointer::{self, is_within};
use docschema_core::schema::ENVELOPE_FIELDS;
use docschema_core::set::{SCHEMA_FIELD, VERSION_FIELD};
use docschema_web_model::form::{Control, Field, Shape, Switching};
use leptos::prelude::*;
use serde_json::Value;

use super::inputs::id_of;
use super::slot::Slot;
use super::values::{entry, value};
use crate::ui::controls::Menu;
use crate::ui::{count, focus, icon, matches_pattern};

const ITEMS_AT_ONCE: usize = 50;

pub fn members(slot: Slot) -> AnyView {
    let shape = slot.shape.get_value();
    let is_root = slot.at().is_empty();
    let mut fields = shape.fields();
    fields.extend(shape.conditional_fields());
    let declared: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
    fields
        .retain(|field| !(is_root && [SCHEMA_FIELD, VERSION_FIELD].contains(&field.name.as_str())));
    // A required constant, such as the tag of a variant, is nothing to fill in.
    fields.retain(|Field { name, required, shape }| {
        let held = slot.read(|value| value?.get(name).cloned());
        !(*required && held.is_some_and(|held| shape.control() == Control::Choice(vec![held])))
    });
    let field = |Field { name, required, shape }| {
        entry(slot.child(&name, shape, false), &name, required, false)
    };
    let others = Memo::new(move |_| {
        let is_other = |name: &&String| {
            !(declared.contains(name) || (is_root && ENVELOPE_FIELDS.contains(&name.as_str())))
        };
        slot.read(|value| {
            value?.as_object().map(|it| it.keys().filter(is_other).cloned().collect::<Vec<_>>())
        })
    });
    let other = move |name: String| {
        // Like an item, it would vanish while being retyped if emptying removed it.
        entry(slot.child(&name, other_field(slot, &name), true), &name, false, true)
    };
    let add = move |key: web_sys::KeyboardEvent| {
        let input: web_sys::HtmlInputElement = event_target(&key);
        if key.key() != "Enter" {
            return;
        }
        key.prevent_default();
        let name = input.value().trim().to_owned();
        let at = pointer::join(&slot.at(), &name);
        if !name.is_empty() && slot.sheet.read(&at, |value| value.is_none()) {
            slot.sheet.write(&at, Some(other_field(slot, &name).starting_value()));
        }
        input.set_value("");
        focus(&id_of(&at));
    };
    let new_entry = view! {
        <input
            aria-label="Name of a new entry"
            placeholder="Name a new entry, then Enter"
            on:keydown=add
        />
    };
    view! {
        {fields.into_iter().map(field).collect_view()}
        <For each=move || others.get().unwrap_or_default() key=String::clone children=other />
        {shape.is_map().then_some(new_entry)}
    }
    .into_any()
}

fn other_field(slot: Slot, name: &str) -> Shape {
    slot.shape.read_value().other_field(|pattern| matches_pattern(pattern, name))
}

pub fn items(slot: Slot) -> AnyView {
    let length =
        Memo::new(move |_| slot.read(|value| value.and_then(Value::as_array).map_or(0, Vec::len)));
    // A removal moves values to other positions, whose controls must forget the ones they had.
    let removals = Memo::new(move |last: Option<&(usize, usize)>| {
        let (before, removals) = last.copied().unwrap_or_default();
        (length.get(), removals + usize::from(length.get() < before))
    });
    let shown = RwSignal::new(ITEMS_AT_ONCE);
    let positions = move || {
        let (length, removals) = removals.get();
        (0..length.min(shown.get())).map(move |index| (index, removals))
    };
    let show_more = move |_| shown.update(|shown| *shown += ITEMS_AT_ONCE);
    let item = move |(index, _): (usize, usize)| {
        let item = slot.child(&index.to_string(), slot.shape.read_value().item(index), true);
        entry(item, &format!("Item {}", index + 1), false, true)
    };
    let add = move |_| {
        shown.set(shown.get().max(length.get() + 1));
        let at = format!("{}/{}", slot.at(), length.get());
        slot.sheet.write(&at, Some(slot.shape.read_value().item(length.get()).starting_value()));
        focus(&id_of(&at));
    };
    view! {
        <For each=positions key=|position| *position children=item />
        <button
            type="button"
            class="add"
            hidden=move || length.get() <= shown.get()
            on:click=show_more
        >
            {move || format!("Show more of the {}", count(length.get() as u64, "item"))}
        </button>
        <button type="button" class="add" on:click=add>{icon("plus")}"Add item"</button>
    }
    .into_any()
}

pub fn variants(slot: Slot) -> AnyView {
    let likeliest = Memo::new(move |_| {
        slot.read(|value| value.map_or(0, |it| slot.shape.read_value().variant_of(it)))
    });
    // A choice stands while its value is half filled in, but not when another value takes its place.
    let chosen = RwSignal::new(None::<usize>);
    let shown = Memo::new(move |_| chosen.get().unwrap_or_else(|| likeliest.get()));
    let switching = StoredValue::new(Switching::default());
    let choose = move |index: String| {
        let Ok(index) = index.parse() else { return };
        let switched = slot.read(|value| {
            let shape = slot.shape.read_value();
            value.map(|it| switching.write_value().switch(&shape, it, shown.get(), index))
        });
        chosen.set(Some(index));
        slot.write(switched);
    };
    Effect::new(move |_| {
        let index = likeliest.get();
        let is_typing = has_focus_within(&slot.at());
        if !is_typing || chosen.get_untracked().is_none() {
            chosen.set(Some(index));
        }
    });
    let labels = slot.shape.read_value().variant_labels().into_iter().enumerate();
    let options: Vec<_> = labels.map(|(index, label)| (index.to_string(), label)).collect();
    let content = move || {
        let shape = slot.shape.read_value().variants().into_iter().nth(shown.get())?;
        let variant = slot.variant(shape);
        let named = variant.shape.read_value().control() != Control::Object;
        Some(untrack(|| {
            if named || !slot.at().is_empty() {
                value(variant, String::new())
            } else {
                members(variant)
            }
        }))
    };
    view! {
        <Menu
            options
            value=Signal::derive(move || shown.get().to_string())
            choose
            attr:aria-label="Variant"
            attr:id=format!("{}/", id_of(&slot.at()))
        />
        {content}
    }
    .into_any()
}

/// Whether the focus is in a control for the value at `at`, or for one inside it.
fn has_focus_within(at: &str) -> bool {
    let focused = document().active_element().map(|element| element.id());
    focused.is_some_and(|id| is_within(&id, &id_of(at)))
}

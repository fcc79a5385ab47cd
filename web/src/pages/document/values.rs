//! Lays out a value of a form: objects, lists and variants, down to single inputs.

use docschema_core::json::pointer;
use docschema_core::schema::ENVELOPE_FIELDS;
use docschema_core::set::{SCHEMA_FIELD, VERSION_FIELD};
use docschema_web_model::form::{Control, Field, Shape};
use docschema_web_model::kind::Kind;
use leptos::prelude::*;
use serde_json::{Value, json};

use super::inputs::{id_of, input};
use super::sheet::Sheet;
use crate::ui::controls::{Menu, Tool};
use crate::ui::{count, focus, icon};

const ITEMS_AT_ONCE: usize = 50;

/// A place in the document, and what describes it.
#[derive(Clone, Copy)]
pub struct Slot {
    pub sheet: Sheet,
    at: StoredValue<String>,
    pub shape: StoredValue<Shape>,
    /// A list has no gaps, so emptying an item does not remove it.
    pub is_item: bool,
}

impl Slot {
    pub fn at(self) -> String {
        self.at.get_value()
    }

    /// A control can lose the focus by being removed, when its slot is already gone.
    pub fn at_if_shown(self) -> Option<String> {
        self.at.try_get_value()
    }

    pub fn read<T>(self, read: impl FnOnce(Option<&Value>) -> T) -> T {
        self.sheet.read(&self.at(), read)
    }

    pub fn write(self, value: Option<Value>) {
        self.sheet.write(&self.at(), value);
    }

    fn child(self, key: &str, shape: Shape, is_item: bool) -> Self {
        let at = StoredValue::new(pointer::join(&self.at(), key));
        Self { at, shape: StoredValue::new(shape), is_item, ..self }
    }
}

pub fn document(sheet: Sheet) -> AnyView {
    let schema = sheet.schema();
    untrack(|| {
        let (at, shape) = (StoredValue::new(String::new()), StoredValue::new(Shape::new(&schema)));
        let root = Slot { sheet, at, shape, is_item: false };
        if root.shape.read_value().control() == Control::Variants {
            variants(root)
        } else {
            members(root)
        }
    })
}

/// A labelled value. `removable` ones have a button for that while they are present.
fn entry(slot: Slot, name: &str, required: bool, removable: bool) -> AnyView {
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
        let toggle = move |event| {
            slot.write(
                event_target_checked(&event)
                    .then_some(Value::Null)
                    .or(slot.is_item.then(|| "".into())),
            )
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

fn value(slot: Slot, label: String) -> AnyView {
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

fn members(slot: Slot) -> AnyView {
    let shape = slot.shape.get_value();
    let is_root = slot.at().is_empty();
    let mut fields = shape.fields();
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
        entry(slot.child(&name, slot.shape.read_value().other_fields(), true), &name, false, true)
    };
    let add = move |key: web_sys::KeyboardEvent| {
        let input: web_sys::HtmlInputElement = event_target(&key);
        if key.key() != "Enter" {
            return;
        }
        key.prevent_default();
        let at = pointer::join(&slot.at(), &input.value());
        if !input.value().is_empty() && slot.sheet.read(&at, |value| value.is_none()) {
            slot.sheet.write(&at, Some(slot.shape.read_value().other_fields().starting_value()));
        }
        input.set_value("");
        focus(&id_of(&at));
    };
    view! {
        {fields.into_iter().map(field).collect_view()}
        <For each=move || others.get().unwrap_or_default() key=String::clone children=other />
        {shape.is_map().then(|| view! { <input aria-label="Name of a new entry" placeholder="Name a new entry, then Enter" on:keydown=add /> })}
    }
    .into_any()
}

fn items(slot: Slot) -> AnyView {
    let length =
        Memo::new(move |_| slot.read(|value| value.and_then(Value::as_array).map_or(0, Vec::len)));
    let shown = RwSignal::new(ITEMS_AT_ONCE);
    let show_more = move |_| shown.update(|shown| *shown += ITEMS_AT_ONCE);
    let item = move |index: usize| {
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
        <For each=move || 0..length.get().min(shown.get()) key=|index| *index children=item />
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

fn variants(slot: Slot) -> AnyView {
    let likeliest = Memo::new(move |_| {
        slot.read(|value| value.map_or(0, |it| slot.shape.read_value().variant_of(it)))
    });
    // A choice stands while its value is half filled in, but not when another value takes its place.
    let chosen = RwSignal::new(None::<usize>);
    let shown = Memo::new(move |_| chosen.get().unwrap_or_else(|| likeliest.get()));
    let choose = move |index: String| {
        let Ok(index) = index.parse() else { return };
        let switched = slot.read(|value| {
            value.map(|it| slot.shape.read_value().switch_variant(it, shown.get(), index))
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
        let variant = Slot { shape: StoredValue::new(shape), is_item: true, ..slot };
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
    let focused = leptos::prelude::document().active_element().map(|element| element.id());
    focused.is_some_and(|id| docschema_web_model::edit::is_within(&id, &id_of(at)))
}

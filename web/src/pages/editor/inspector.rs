//! The settings of the selected row.

use docschema_web_model::edit::Edit;
use docschema_web_model::keywords::{self, reference_targets};
use docschema_web_model::kind::{Kind, local_target, types, variants};
use docschema_web_model::outline::{Role, Row};
use leptos::prelude::*;

use super::draft::Draft;
use super::setting::{checkbox, keyword_setting, menu, setting};
use crate::client;
use crate::task::Task;
use crate::ui::controls::{Tool, options};
use crate::ui::report::field_name;
use crate::ui::{focus, icon};

/// Controls stay in place and follow the selection, so that an edit never takes the focus away.
#[component]
pub fn Inspector(draft: Draft) -> impl IntoView {
    let holds = move |test: fn(&Row) -> bool| {
        Memo::new(move |_| draft.row.read().as_ref().is_some_and(test))
    };
    let is_named = holds(Row::is_named);
    let is_field = holds(|row| matches!(row.role, Role::Field { .. }));
    let is_typed = holds(|row| {
        row.role != Role::Root && row.kind.type_name().is_some() && row.kind != Kind::Null
    });
    let is_shared = holds(|row| row.kind == Kind::Shared);
    let is_root = holds(|row| row.role == Role::Root);
    let sort = Memo::new(move |_| {
        (draft.with_selected(Kind::of), keywords::Draft::of(&draft.parsed().root))
    });
    let buckets = RwSignal::new(Vec::new());
    Task::new().start(client::buckets(), move |found| buckets.set(found.buckets));
    let by_keyword = move || {
        let ((kind, dialect), is_root) = (sort.get(), is_root.get());
        // The root's title is its name and version, which publishing writes.
        let offered = keywords::settings(kind, dialect)
            .filter(|keyword| !(is_root && keyword.name == "title"));
        offered
            .map(|keyword| untrack(|| keyword_setting(draft, keyword, buckets.into())))
            .collect_view()
    };
    let when = |shown: Memo<bool>, control: fn(Draft) -> AnyView| {
        move || shown.get().then(|| untrack(|| control(draft)))
    };
    view! {
        <fieldset
            class="inspector"
            aria-label="Settings of the selected field"
            disabled=move || !draft.is_json()
        >
            {toolbar(draft)}
            <div class="scroll">
                {when(is_named, name)}
                {kind(draft)}
                {when(is_shared, shape)}
                {when(is_field, required)}
                {when(is_typed, nullable)}
                {by_keyword}
                {when(is_field, parent)}
            </div>
        </fieldset>
    }
}

fn toolbar(draft: Draft) -> AnyView {
    let test = move |test: fn(&Row) -> bool| {
        Signal::derive(move || draft.row.read().as_ref().is_some_and(test))
    };
    let position = move || draft.row.read().as_ref().map_or(0, |row| row.siblings.0);
    let edit = move |edit: Edit| _ = draft.edit(&edit);
    let has_variants = Memo::new(move |_| draft.with_selected(|schema| variants(schema).is_some()));
    let remove = move || {
        edit(Edit::Remove);
        focus("field-type");
    };
    view! {
        <header>
            <h3>{move || draft.row.get().map(|row| row.label)}</h3>
            <Show when=move || has_variants.get()>
                <button type="button" on:click=move |_| edit(Edit::AddVariant)>
                    {icon("plus")}
                    "Add variant"
                </button>
            </Show>
            <Tool
                symbol="up"
                label="Move up"
                enabled=test(|row| row.is_movable() && row.siblings.0 > 0)
                act=move || edit(Edit::Reorder(position().saturating_sub(1)))
            />
            <Tool
                symbol="down"
                label="Move down"
                enabled=test(|row| row.is_movable() && row.siblings.0 + 1 < row.siblings.1)
                act=move || edit(Edit::Reorder(position() + 1))
            />
            <Tool
                symbol="shared"
                label="Make this a shared shape"
                enabled=test(|row| ![Role::Root, Role::Definition].contains(&row.role) && row.kind != Kind::Shared)
                act=move || edit(Edit::Extract)
            />
            <Tool
                symbol="trash"
                label="Remove"
                enabled=test(|row| row.role != Role::Root)
                act=remove
            />
        </header>
    }
    .into_any()
}

fn name(draft: Draft) -> AnyView {
    let current = move || draft.row.get().map(|row| row.label).unwrap_or_default();
    let rename = move |event| {
        let input: web_sys::HtmlInputElement = event_target(&event);
        let name = input.value().trim().to_owned();
        if !name.is_empty() {
            draft.edit(&Edit::Rename(name));
        }
        input.set_value(&current());
    };
    let input =
        view! { <input class="mono" spellcheck="false" prop:value=current on:change=rename /> };
    setting(
        "name",
        "Name",
        "The name it has in documents. Renaming does not change stored documents.",
        input.into_any(),
    )
}

fn kind(draft: Draft) -> AnyView {
    let current = Signal::derive(move || draft.with_selected(Kind::of).label().to_owned());
    let choices = Kind::CHOICES.map(|kind| (kind.label().to_owned(), kind.label().to_owned()));
    let choose = move |label: String| {
        let chosen = Kind::CHOICES
            .into_iter()
            .chain([Kind::Mixed, Kind::Nothing])
            .find(|kind| kind.label() == label);
        chosen.inspect(|kind| _ = draft.edit(&Edit::Retype(*kind)));
    };
    let help = "The sort of value. Variants allow one of several shapes; a shared shape reuses a definition.";
    setting("type", "Type", help, menu(draft, move || choices.to_vec(), current, choose))
}

fn shape(draft: Draft) -> AnyView {
    let current = Signal::derive(move || {
        draft.with_selected(|it| it["$ref"].as_str().unwrap_or_default().to_owned())
    });
    let targets = move || {
        let labelled = |target: String| match local_target(&target) {
            Some(pointer) if pointer.is_empty() => (target, "this whole schema".to_owned()),
            Some(pointer) => (target, field_name(&pointer)),
            None => (target.clone(), target),
        };
        reference_targets(&draft.parsed().root, &draft.bucket.schema_names())
            .into_iter()
            .map(labelled)
            .collect()
    };
    let choose = move |target: String| _ = draft.edit(&Edit::Set("$ref", Some(target.into())));
    let help = "The definition in this schema, or the other schema of the bucket, that the value must match.";
    setting("shape", "Shape", help, menu(draft, targets, current, choose))
}

fn required(draft: Draft) -> AnyView {
    let on = move || draft.row.get().is_some_and(|row| row.role == Role::Field { required: true });
    let control = checkbox(Signal::derive(on), move |on| draft.edit(&Edit::Require(on)));
    setting("required", "Required", "Every document must have this field.", control)
}

fn nullable(draft: Draft) -> AnyView {
    let on = move || draft.with_selected(|schema| types(schema).contains(&"null"));
    let control = checkbox(Signal::derive(on), move |on| draft.edit(&Edit::AllowNull(on)));
    setting(
        "nullable",
        "May be null",
        "The value null is allowed too. That is not the same as leaving the field out.",
        control,
    )
}

fn parent(draft: Draft) -> AnyView {
    // A pointer follows a mark, as that of the root is empty like the menu's prompt.
    const MARK: char = '#';
    const MAX_OFFERED: usize = 200;
    let objects = move || {
        let (parsed, field) = (draft.parsed(), draft.row.get());
        let objects =
            parsed.rows.iter().filter(|row| field.as_ref().is_some_and(|it| it.can_move_into(row)));
        let labelled = objects.take(MAX_OFFERED).map(|row| {
            (
                format!("{MARK}{}", row.pointer),
                field_name(row.path.as_deref().unwrap_or(&row.pointer)),
            )
        });
        options("Choose an object", []).into_iter().chain(labelled).collect()
    };
    let choose = move |chosen: String| {
        chosen
            .strip_prefix(MARK)
            .inspect(|object| _ = draft.edit(&Edit::MoveInto((*object).to_owned())));
    };
    let help = "Nests the field in another object, with all its settings.";
    setting(
        "parent",
        "Move into",
        help,
        menu(draft, objects, Signal::stored(String::new()), choose),
    )
}

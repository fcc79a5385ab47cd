//! One row of the field tree, and dragging it.

use docschema_web_model::edit::Edit;
use docschema_web_model::kind::Kind;
use docschema_web_model::outline::{Role, Row};
use leptos::attr::custom::custom_attribute;
use leptos::prelude::*;
use web_sys::DragEvent;

use super::{ROW_HEIGHT, TreeState};
use crate::ui::{Tone, icon};

/// In pixels, for each level.
const INDENT: usize = 16;

fn is_lower_half(drag: &DragEvent) -> bool {
    drag.offset_y() as usize >= ROW_HEIGHT / 2
}

impl TreeState {
    /// What a drop on `target` would do. The middle of an object's row nests; its edges reorder.
    fn drop_on(self, target: &Row, drag: &DragEvent) -> Option<(Row, Edit)> {
        let dragged = self.dragged.get()?;
        let list = |row: &Row| row.pointer.rsplit_once('/').map(|(list, _)| list.to_owned());
        let is_sibling = list(&dragged) == list(target) && dragged != *target;
        let is_middle = (ROW_HEIGHT / 4..ROW_HEIGHT * 3 / 4).contains(&(drag.offset_y() as usize));
        let edit = match dragged.can_move_into(target) && (is_middle || !is_sibling) {
            true => Edit::MoveInto(target.pointer.clone()),
            false if is_sibling => {
                let gap = target.siblings.0 + usize::from(is_lower_half(drag));
                Edit::Reorder(gap - usize::from(dragged.siblings.0 < gap))
            }
            false => return None,
        };
        Some((dragged, edit))
    }

    fn end_drag(self) {
        self.dragged.set(None);
        self.landing.set(None);
    }

    pub(super) fn row(self, position: usize, row: Row) -> AnyView {
        let own = StoredValue::new(row.clone());
        let pointer = move || own.read_value().pointer.clone();
        let is_open = move || !self.folded.read().contains(&pointer());
        let start_drag = move |drag: DragEvent| {
            drag.data_transfer().inspect(|data| drop(data.set_data("application/x-field", "")));
            self.dragged.set(Some(own.get_value()));
        };
        let offer = move |drag: DragEvent| {
            let way = self.drop_on(&own.get_value(), &drag).map(|(_, edit)| match edit {
                Edit::Reorder(_) if is_lower_half(&drag) => "after",
                Edit::Reorder(_) => "before",
                _ => "inside",
            });
            way.inspect(|_| drag.prevent_default());
            self.landing.set(way.map(|way| (position, way)));
        };
        let land = move |drag: DragEvent| {
            let dropped = self.drop_on(&own.get_value(), &drag);
            self.end_drag();
            dropped.inspect(|(row, edit)| _ = self.draft.edit_at(&row.pointer, edit));
        };
        let landing =
            move || self.landing.get().filter(|(at, _)| *at == position).map(|(_, way)| way);
        let mark = move || {
            let tone = *self.tones.read().get(&pointer())?;
            let meaning = if tone == Tone::Bad { "breaking change" } else { "changed" };
            Some(view! {
                <span class=tone.class("mark") role="img" aria-label=meaning title=meaning>
                    {tone.icon()}
                </span>
            })
        };
        let kind = row.kind.type_name().unwrap_or(match row.kind {
            Kind::Shared => "shared",
            Kind::Variants | Kind::Mixed => "variants",
            _ => "any",
        });
        let (has_children, is_named) = (row.has_children, row.is_named());
        let level = custom_attribute("aria-level", row.depth + 1);
        let note = match row.role {
            Role::Field { required: true } => Some("required"),
            Role::Definition => Some("definition"),
            _ => None,
        };
        view! {
            <div
                role="treeitem"
                id=format!("row-{position}")
                draggable=row.is_movable().to_string()
                {..level}
                aria-posinset=row.siblings.0 + 1
                aria-setsize=row.siblings.1
                aria-selected=move || (self.position.get() == Some(position)).to_string()
                aria-expanded=move || has_children.then(|| is_open().to_string())
                style:top=format!("{}px", position * ROW_HEIGHT)
                style:padding-left=format!("{}px", row.depth * INDENT)
                on:click=move |_| self.draft.select(&pointer())
                data-landing=landing
                on:dragstart=start_drag
                on:dragover=offer
                on:drop=land
                on:dragend=move |_| self.end_drag()
            >
                <span class="fold" on:click=move |_| self.fold(&pointer(), is_open())>
                    {has_children.then(|| icon("chevron"))}
                </span>
                {icon(kind)}
                <span class="label" class:named=is_named>{row.label.clone()}</span>
                {note.map(|note| view! { <span class="note">{note}</span> })}
                <span class="summary">{row.summary.clone()}</span>
                {mark}
            </div>
        }
        .into_any()
    }
}

//! Compares two layouts: what would a program that has the new one make of an old document?

use serde::{Deserialize, Serialize};

use super::{Definition, Slot};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum SlotChangeKind {
    Appended,
    Moved,
    Removed,
    /// A new field takes a slot that held another.
    Reused,
    /// The slot declares another layout for its items, or starts or stops declaring one.
    ItemsChanged,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SlotChange {
    pub kind: SlotChangeKind,
    pub field: String,
    /// Counts from 0, in the new layout unless the field was removed.
    pub slot: usize,
    pub message: String,
}

/// A value of an old document that the new layout gives the wrong meaning.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Misread {
    pub slot: usize,
    pub written_as: String,
    /// `None` when the new layout has no such slot, and the value would be lost.
    pub read_as: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LayoutReport {
    /// Every old slot keeps its meaning. Otherwise old documents need their own version to be read.
    pub safe: bool,
    pub changes: Vec<SlotChange>,
    pub misread: Vec<Misread>,
}

pub fn check(old: &Definition, new: &Definition) -> LayoutReport {
    use SlotChangeKind::*;
    let (old, new) = (old.slots(), new.slots());
    let [in_old, in_new] = [&old, &new].map(|slots| {
        let positions = slots.iter().enumerate().map(|(position, slot)| (&slot.name, position));
        positions.collect::<ahash::AHashMap<_, _>>()
    });
    let mut changes = Vec::new();
    let mut note = |kind, slot, field: &str, what: String| {
        let message = format!("`{field}` {what}.");
        changes.push(SlotChange { kind, field: field.to_owned(), slot, message });
    };
    for (slot, Slot { name, .. }) in old.iter().enumerate() {
        if !in_new.contains_key(name) {
            note(Removed, slot, name, format!("was removed from slot {slot}"));
        }
    }
    for (slot, now) in new.iter().enumerate() {
        let name = &now.name;
        match (in_old.get(name).copied(), old.get(slot)) {
            (None, None) => note(Appended, slot, name, format!("was appended in slot {slot}")),
            (None, Some(was)) => {
                note(Reused, slot, name, format!("takes slot {slot}, which held `{}`", was.name));
            }
            (Some(was), _) if was != slot => {
                note(Moved, slot, name, format!("moved from slot {was} to slot {slot}"));
            }
            (Some(_), Some(was)) if was.items != now.items => {
                note(ItemsChanged, slot, name, format!("is now {}", describe(now)));
            }
            (Some(_), _) => {}
        }
    }
    let misread: Vec<_> = (old.iter().enumerate())
        .map(|(slot, was)| Misread {
            slot,
            written_as: describe(was),
            read_as: new.get(slot).map(describe),
        })
        .filter(|each| each.read_as.as_ref() != Some(&each.written_as))
        .collect();
    LayoutReport { safe: misread.is_empty(), changes, misread }
}

fn describe(Slot { name, items, .. }: &Slot) -> String {
    items.as_ref().map_or_else(|| name.clone(), |items| format!("{name} (a list of {items})"))
}

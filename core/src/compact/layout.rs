//! One layout: its stored definition, and the slots that follow from it.

use ahash::AHashMap;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{EncodingError, LayoutId};
use crate::json::{Label, Node};
use crate::version::Version;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = LayoutField))]
#[serde(
    untagged,
    expecting = "a field is a name, or a list of one layout such as [\"triangle/v1\"]"
)]
pub enum Field {
    Named(String),
    /// A list whose items are in this layout.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>))]
    List([LayoutId; 1]),
}

/// One version of a schema.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Tie {
    pub schema: String,
    pub version: Version,
}

/// A layout document. The convention has only `fields`; other members are ignored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = LayoutDefinition))]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub fields: Vec<Field>,
    /// The layout of a field's value or items. This is also what gives a list its field name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = std::collections::BTreeMap<String, String>))]
    pub nested: IndexMap<String, LayoutId>,
    /// Documents in this layout that name no schema are read as naming this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tied_to: Option<Tie>,
    /// Set by `compact`: the layout is only a way to store documents of this schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derived_from: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Slot {
    pub name: String,
    /// The layout of the items, which leave out `datatype`.
    pub items: Option<String>,
    /// A layout to write an object in.
    pub(super) object: Option<String>,
    pub(super) label: Label,
}

impl Slot {
    fn new(name: String, items: Option<String>, object: Option<String>) -> Self {
        Self { label: Label::new(&name), name, items, object }
    }
}

#[derive(Debug, Clone)]
pub struct Layout {
    pub id: LayoutId,
    pub definition: Definition,
    pub(super) datatype: String,
    /// The schema's name and version, as tags spell them.
    pub(super) tags: Option<[String; 2]>,
    /// Whether it declares neither nesting nor tags.
    pub(super) is_flat: bool,
    slots: Vec<Slot>,
    positions: AHashMap<String, usize>,
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Layout {
    pub fn new(id: LayoutId, definition: Definition) -> Result<Self, EncodingError> {
        let datatype = id.to_string();
        let slots = definition.slots();
        let mut positions = AHashMap::with_capacity(slots.len());
        for (position, Slot { name, .. }) in slots.iter().enumerate() {
            if positions.insert(name.clone(), position).is_some() {
                let cause = format!("it has the field {name:?} twice");
                return Err(EncodingError::BrokenLayout { layout: datatype, cause });
            }
        }
        let tie = definition.tied_to.as_ref();
        let tags = tie.map(|tie| [tie.schema.clone(), tie.version.to_string()]);
        let is_flat =
            tie.is_none() && slots.iter().all(|it| it.items.is_none() && it.object.is_none());
        Ok(Self { id, definition, datatype, tags, is_flat, slots, positions })
    }

    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The position of a field in `data`.
    pub fn slot(&self, field: &str) -> Option<usize> {
        self.positions.get(field).copied()
    }

    /// Whether `object` has any of its fields.
    pub(super) fn fits(&self, object: Node<'_>) -> bool {
        object.children().any(|member| self.slot(member.name()).is_some())
    }

    /// The layout that it declares for the document at `pointer`: a field's value, or an item.
    pub fn declared(&self, pointer: &str) -> Option<&str> {
        let mut segments = crate::json::pointer::segments(pointer);
        let slot = &self.slots[self.slot(&segments.next()?)?];
        match segments.count() {
            0 => slot.object.as_deref(),
            1 => slot.items.as_deref(),
            _ => None,
        }
    }

    pub fn is_derived(&self) -> bool {
        self.definition.derived_from.is_some()
    }
}

impl Definition {
    /// A list that `nested` does not name is named after its layout: `triangle`, then `triangle_2`.
    pub fn slots(&self) -> Vec<Slot> {
        let mut unclaimed = self.nested.clone();
        let mut uses: AHashMap<&str, usize> = AHashMap::new();
        for field in &self.fields {
            if let Field::Named(name) = field {
                unclaimed.shift_remove(name);
                uses.insert(name, 1);
            }
        }
        let mut slots = Vec::with_capacity(self.fields.len());
        for field in &self.fields {
            slots.push(match field {
                Field::Named(name) => {
                    let object = self.nested.get(name).map(LayoutId::to_string);
                    Slot::new(name.clone(), None, object)
                }
                Field::List([id]) => {
                    let named = unclaimed.values().position(|nested| nested == id);
                    let name = match named.and_then(|index| unclaimed.shift_remove_index(index)) {
                        Some((name, _)) => name,
                        None => match *uses.entry(&id.name).and_modify(|n| *n += 1).or_insert(1) {
                            1 => id.name.clone(),
                            number => format!("{}_{number}", id.name),
                        },
                    };
                    Slot::new(name, Some(id.to_string()), None)
                }
            });
        }
        slots
    }
}

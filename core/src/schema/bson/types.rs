//! The BSON types of one document's values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Type, wrapper};
use crate::json::{Document, Node, pointer};

/// The place of a document's key.
const ID: &str = "/_id";

/// Types by JSON Pointer. A value that is not listed has the type that its JSON gives it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Types(pub BTreeMap<String, Type>);

impl Types {
    pub const NONE: &'static Self = &Self(BTreeMap::new());

    /// Those that the wrappers of a document in Extended JSON state.
    pub fn of_extended(document: &Value) -> Self {
        fn gather(value: &Value, place: &str, types: &mut Types) {
            let mut inside = |name: &str, child: &Value| {
                if child.is_object() || child.is_array() {
                    gather(child, &pointer::join(place, name), types);
                }
            };
            match (value, wrapper::type_of(value).filter(|_| !place.is_empty())) {
                (_, Some(own)) => drop(types.0.insert(place.to_owned(), own)),
                (Value::Object(members), _) => {
                    members.iter().for_each(|(name, it)| inside(name, it))
                }
                (Value::Array(items), _) => (items.iter().enumerate())
                    .for_each(|(index, it)| inside(itoa::Buffer::new().format(index), it)),
                _ => {}
            }
        }
        let mut types = Self::default();
        gather(document, "", &mut types);
        types
    }

    pub fn at(&self, place: &str) -> Option<Type> {
        self.0.get(place).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `place` is that of a document's key, or lies inside it.
    pub fn is_of_key(place: &str) -> bool {
        pointer::is_within(place, ID)
    }

    /// The listed type of `value`, if it can hold that value.
    fn listed(&self, place: &str, value: Node<'_>) -> Option<Type> {
        self.at(place).filter(|own| own.holds(value))
    }

    /// The types that `pick` gives to the values of `document`.
    pub(crate) fn gather<'d>(
        document: &'d Document<'_>,
        mut pick: impl FnMut(&str, Node<'d>) -> Option<Type>,
    ) -> Self {
        let mut types = Self::default();
        pointer::walk(document.root(), &mut String::new(), &mut |place, value| {
            types.0.extend(pick(place, value).map(|own| (place.to_owned(), own)));
        });
        types
    }

    /// With every string and number of `document` listed, so that a value which is added later can
    /// be told from them.
    #[must_use]
    pub fn complete(&self, document: &Document<'_>) -> Self {
        Self::gather(document, |place, value| self.at(place).or_else(|| Type::of_json(value)))
    }

    /// Only what a database needs to be told: the types that hold their values in `document`, and
    /// that its JSON would not give. A key's type is always told.
    #[must_use]
    pub fn needed(&self, document: &Document<'_>) -> Self {
        if self.is_empty() {
            return Self::default();
        }
        Self::gather(document, |place, value| {
            let is_needed = |own: &Type| Type::of_json(value) != Some(*own) || place == ID;
            self.listed(place, value).filter(is_needed)
        })
    }

    /// Whether both give each value of `document` the same type.
    pub fn agree_on(&self, other: &Self, document: &Document<'_>) -> bool {
        self == other
            || self.needed(document).complete(document) == other.needed(document).complete(document)
    }

    /// Labels each string and number with its type, which `bsonType` then checks.
    pub fn label(&self, document: &mut Document<'_>) {
        label_with(document, |place, value| self.at(place).or_else(|| Type::of_json(value)));
    }

    /// Like [`Types::label`] for a file in Extended JSON, whose relaxed form does not say which
    /// type a bare number had.
    pub fn label_as_exported(&self, document: &mut Document<'_>) {
        label_with(document, |place, value| {
            self.at(place).or(value.as_str().map(|_| Type::String))
        });
    }

    /// Labels only the values that are listed with a type that holds them. Any other passes as
    /// whichever type a schema asks for.
    pub fn label_listed(&self, document: &mut Document<'_>) {
        label_with(document, |place, value| self.listed(place, value));
    }

    /// `document` in Extended JSON, for showing it to people.
    pub fn shown(&self, document: &Document<'_>) -> Value {
        let mut shown = document.to_value();
        for (place, own) in self.needed(document).0 {
            if let Some(value) = shown.pointer_mut(&place) {
                *value = wrapper::wrap(value.take(), own);
            }
        }
        shown
    }
}

fn label_with(document: &mut Document<'_>, type_at: impl Fn(&str, Node<'_>) -> Option<Type>) {
    let mut labels = Vec::with_capacity(document.root().size() as usize);
    pointer::walk(document.root(), &mut String::new(), &mut |place, value| {
        let is_typed = value.is_number() || value.as_str().is_some();
        labels.push(is_typed.then(|| type_at(place, value)).flatten().map_or(0, Type::label));
    });
    document.set_labels(&labels);
}

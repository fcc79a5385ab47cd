//! A summary of all the values seen at one place.

use super::numbers::Numbers;
use super::objects::Objects;
use super::strings::Strings;
use crate::json::{Kind, Node};
use crate::schema::bson;

/// What lies deeper is left undescribed, so that the schema itself can still be read.
pub const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    Object,
    Array,
    String,
    Number,
    Boolean,
    Null,
}

#[derive(Debug, Clone, Default)]
pub struct Shape {
    /// Values that were not looked at. If there are any, nothing else is recorded.
    pub unexamined: u64,
    pub nulls: u64,
    pub trues: u64,
    pub falses: u64,
    pub numbers: Numbers,
    pub strings: Strings,
    pub lists: u64,
    pub items: Option<Box<Shape>>,
    pub objects: Option<Box<Objects>>,
    /// How many of the strings and numbers came with each BSON type, by its index.
    pub labels: Option<Box<[u64; bson::Type::ALL.len()]>>,
    /// These two are [settled](super::variants::settle) last: the names for `bsonType`, and how many
    /// values the schema does not describe.
    pub bson_types: Vec<&'static str>,
    pub left_out: u64,
}

impl Shape {
    #[inline]
    pub fn add(&mut self, value: Node<'_>, depth: usize) {
        if let Some(own) = bson::Type::of_label(value.label()).filter(|_| self.unexamined == 0) {
            self.labels.get_or_insert_default()[own.index()] += 1;
        }
        match value.kind() {
            _ if self.unexamined > 0 => self.unexamined += 1,
            Kind::String | Kind::NotFinite => self.strings.add(value.text()),
            Kind::Integer => self.numbers.add_integer(value.text()),
            Kind::Decimal => self.numbers.add_fractional(value.text()),
            Kind::Null => self.nulls += 1,
            Kind::True => self.trues += 1,
            Kind::False => self.falses += 1,
            Kind::Array | Kind::Object => self.add_container(value, depth),
        }
    }

    #[inline(never)]
    fn add_container(&mut self, value: Node<'_>, depth: usize) {
        if depth == MAX_DEPTH {
            self.forget(1);
        } else if value.kind() == Kind::Object {
            self.objects.get_or_insert_default().add(value, depth + 1);
        } else {
            self.lists += 1;
            if value.children().len() > 0 {
                let items = self.items.get_or_insert_default();
                value.children().for_each(|item| items.add(item, depth + 1));
            }
        }
    }

    pub fn merge(&mut self, later: Self) {
        if self.unexamined + later.unexamined > 0 {
            return self.forget(later.count());
        }
        self.nulls += later.nulls;
        self.trues += later.trues;
        self.falses += later.falses;
        self.numbers.merge(&later.numbers);
        self.strings.merge(&later.strings);
        self.lists += later.lists;
        if let Some(labels) = later.labels {
            let all = self.labels.get_or_insert_default().iter_mut();
            all.zip(*labels).for_each(|(all, more)| *all += more);
        }
        if let Some(items) = later.items {
            self.items.get_or_insert_default().merge(*items);
        }
        if let Some(objects) = later.objects {
            self.objects.get_or_insert_default().merge(*objects);
        }
    }

    fn forget(&mut self, more: u64) {
        *self = Self { unexamined: self.count() + more, ..Self::default() };
    }

    pub fn counts(&self) -> [(Type, u64); 6] {
        [
            (Type::Object, self.objects.as_ref().map_or(0, |objects| objects.count)),
            (Type::Array, self.lists),
            (Type::String, self.strings.count),
            (Type::Number, self.numbers.count),
            (Type::Boolean, self.trues + self.falses),
            (Type::Null, self.nulls),
        ]
    }

    pub fn count(&self) -> u64 {
        self.unexamined + self.left_out + self.counts().iter().map(|(_, count)| count).sum::<u64>()
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.counts().into_iter().filter(|(_, count)| *count > 0).map(|(kind, _)| kind)
    }

    /// The type of all values but the nulls, if they have the same.
    pub fn only_type(&self) -> Option<Type> {
        let mut types = self.types().filter(|kind| *kind != Type::Null);
        types.next().filter(|_| types.next().is_none())
    }

    /// As JSON Schema spells it.
    pub fn type_name(&self, kind: Type) -> &'static str {
        match kind {
            Type::Object => "object",
            Type::Array => "array",
            Type::String => "string",
            Type::Number if self.numbers.fractional => "number",
            Type::Number => "integer",
            Type::Boolean => "boolean",
            Type::Null => "null",
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let members = self.objects.iter().flat_map(|it| it.fields.values().chain(&it.rest));
        members.chain(self.items.as_deref())
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let members =
            self.objects.iter_mut().flat_map(|it| it.fields.values_mut().chain(&mut it.rest));
        members.chain(self.items.as_deref_mut())
    }

    /// How many shapes this one is made of.
    pub fn size(&self) -> usize {
        1 + self.children().map(Self::size).sum::<usize>()
    }

    /// Shrinks the innermost part that is larger than `part`: many fields become one map, and
    /// anything else is left undescribed.
    pub fn coarsen(&mut self, part: usize) {
        let largest = self.children_mut().map(|child| (child.size(), child)).max_by_key(|it| it.0);
        if let Some((_, child)) = largest.filter(|(size, _)| *size > part.max(1)) {
            return child.coarsen(part);
        }
        match self.objects.as_mut().filter(|objects| objects.fields.len() > 8) {
            Some(objects) => objects.fold_all(),
            None => self.forget(0),
        }
    }
}

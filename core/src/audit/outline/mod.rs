//! The fields that a schema declares, laid out for walking a document beside them.

mod build;

use std::sync::Arc;

use docschema_json::same_text;
use docschema_plan::Segment;
use indexmap::IndexMap;
use serde_json::Value;

use crate::json::{Document, Kind, Node, pointer};
use crate::schema::ENVELOPE_FIELDS;
use crate::validate::Validator;

const ANY: &str = "*";

/// An index into the places; `None` where the schema says nothing of a value's contents.
type Link = Option<usize>;

/// What every subschema that may apply to one value declares of it.
#[derive(Default)]
struct Place {
    fields: IndexMap<String, Link, ahash::RandomState>,
    /// Whether a schema is given for every other field, as in a map.
    takes_any_name: bool,
    patterns: Vec<Arc<Validator>>,
    entries: Link,
    items: Link,
}

impl Place {
    fn is_free_form(&self) -> bool {
        self.fields.is_empty() && self.patterns.is_empty()
    }

    fn is_entry(&self, name: &str) -> bool {
        let matches = |pattern: &Arc<Validator>| {
            pattern.is_valid(Value::from(name).to_string().as_bytes()) == Ok(true)
        };
        self.takes_any_name || self.patterns.iter().any(matches)
    }
}

/// The first place is the root.
pub(crate) struct Outline(Vec<Place>);

impl Outline {
    /// `path` as a pointer that is the same for every item of a list and entry of a map.
    pub fn field<'a>(&self, path: impl IntoIterator<Item = Segment<'a>>) -> String {
        let (mut field, mut link) = (String::new(), Some(0));
        for segment in path {
            let place = link.and_then(|index| self.0.get(index));
            let name;
            (name, link) = match (segment, place) {
                (Segment::Index(_), _) => (ANY, place.and_then(|place| place.items)),
                (Segment::Field(own), Some(place)) => match place.fields.get(own) {
                    None if place.is_entry(own) => (ANY, place.entries),
                    known => (own, known.copied().flatten()),
                },
                (Segment::Field(own), None) => (own, None),
            };
            pointer::push(&mut field, name);
        }
        field
    }

    /// Gives `found` each field that is not declared, as [`Outline::field`] names it.
    pub fn undeclared(&self, document: &Document<'_>, kind_field: &str, found: impl FnMut(&str)) {
        if let Some(root) = self.0.first() {
            Walk { places: &self.0, kind_field, found }.visit(root, document.root(), None);
        }
    }
}

/// The way to a value, kept on the stack so that a document without findings costs no allocation.
struct Way<'a>(Option<&'a Way<'a>>, &'a str);

impl Way<'_> {
    fn pointer(&self) -> String {
        let mut field = self.0.map(Way::pointer).unwrap_or_default();
        pointer::push(&mut field, self.1);
        field
    }
}

struct Walk<'a, F> {
    places: &'a [Place],
    kind_field: &'a str,
    found: F,
}

impl<F: FnMut(&str)> Walk<'_, F> {
    fn visit(&mut self, place: &Place, value: Node<'_>, way: Option<&Way<'_>>) {
        if value.kind() == Kind::Array {
            return value.children().for_each(|item| self.enter(place.items, item, Way(way, ANY)));
        }
        // Documents mostly keep the schema's order, which spares hashing.
        let mut expected = 0;
        for member in value.children() {
            let name = member.name();
            let next = place.fields.get_index(expected).filter(|(own, _)| same_text(own, name));
            if let Some((_, link)) = next {
                expected += 1;
                self.enter(*link, member, Way(way, name));
            } else if way.is_none() && (ENVELOPE_FIELDS.contains(&name) || name == self.kind_field)
            {
                continue;
            } else if let Some((index, _, link)) = place.fields.get_full(name) {
                expected = index + 1;
                self.enter(*link, member, Way(way, name));
            } else if place.is_entry(name) {
                self.enter(place.entries, member, Way(way, ANY));
            } else if way.is_none() || !place.is_free_form() {
                (self.found)(&Way(way, name).pointer());
            }
        }
    }

    #[inline]
    fn enter(&mut self, link: Link, value: Node<'_>, way: Way<'_>) {
        if let Some(index) = link {
            let places = self.places;
            self.visit(&places[index], value, Some(&way));
        }
    }
}

//! Walks a form's values, leaving out what is blank and converting the rest.

use ahash::AHashMap;
use serde_json::{Map, Value};

use super::FormOptions;
use super::field::Field;
use crate::json::{Kind, Node};
use crate::schema::graph::NodeId;
use crate::validate::structure::Structure;
use crate::validate::{MAX_ISSUES, Segment};

/// How many levels of required groups are made up when none of their inputs was sent.
const MAX_UNSENT_GROUPS: usize = 3;

enum Reading {
    Filled(Value),
    /// Left as the page showed it. The value stands in where one is required, if there is one.
    Blank(Option<Value>),
}

pub struct Reader<'a> {
    pub structure: &'a Structure,
    /// Where the output has the name of an infinity.
    pub not_finite: Vec<Vec<Segment>>,
    options: FormOptions,
    from_entries: bool,
    /// In the output.
    path: Vec<Segment>,
    /// For each list whose items moved, the index that each had in the form.
    moved: AHashMap<Vec<Segment>, Vec<u64>>,
}

impl<'a> Reader<'a> {
    pub fn new(structure: &'a Structure, options: FormOptions, from_entries: bool) -> Self {
        let (not_finite, path, moved) = Default::default();
        Self { structure, not_finite, options, from_entries, path, moved }
    }

    pub fn read_root(&mut self, input: Node<'_>) -> Value {
        match self.read(&Field::new(self.structure, &[NodeId::ROOT], Some(input)), input) {
            Reading::Filled(value) | Reading::Blank(Some(value)) => value,
            Reading::Blank(None) => Value::Null,
        }
    }

    /// The path in the form of the value at `path` in the output.
    pub fn input_path(&self, path: &[Segment]) -> Vec<Segment> {
        let original = |(depth, segment): (usize, &Segment)| {
            let Segment::Index(index) = segment else { return None };
            let index = self.moved.get(&path[..depth])?.get(usize::try_from(*index).ok()?)?;
            Some(Segment::Index(*index))
        };
        path.iter()
            .enumerate()
            .map(|step| original(step).unwrap_or_else(|| step.1.clone()))
            .collect()
    }

    fn read_child(&mut self, parent: &Field<'_>, segment: Segment, input: Node<'_>) -> Reading {
        let field = parent.child(&segment, Some(input));
        self.path.push(segment);
        let reading = self.read(&field, input);
        self.path.pop();
        reading
    }

    fn read(&mut self, field: &Field<'_>, input: Node<'_>) -> Reading {
        let wants_list = || field.takes("array") && !field.takes_scalar();
        match input.kind() {
            Kind::Object => match self.rows(field, input) {
                Some(rows) => self.list(field, rows),
                None => self.group(field, input),
            },
            Kind::Array => match field.read_checkbox(input).filter(|_| !field.takes("array")) {
                Some(checked) => Reading::Filled(checked.into()),
                None => self.list(field, (0..).zip(input.children()).collect()),
            },
            Kind::String if input.text().trim().is_empty() => self.blank_text(field, input.text()),
            // One checked box of several arrives alone. The last test stops at a list of such lists.
            Kind::String if wants_list() && !self.is_in_single_item_lists() => {
                self.list(field, vec![(0, input)])
            }
            Kind::String => Reading::Filled(field.read(input.text())),
            // Form libraries give null for a radio group, and false for checkboxes, left alone.
            Kind::Null if !field.takes("null") && !field.takes_anything() => blank(field),
            Kind::False if wants_list() => blank(field),
            // A blank input's `valueAsNumber`.
            Kind::NotFinite if input.text() == "NaN" => blank(field),
            Kind::NotFinite => {
                if self.not_finite.len() < MAX_ISSUES {
                    self.not_finite.push(self.path.clone());
                }
                Reading::Filled(input.value())
            }
            _ => Reading::Filled(input.value()),
        }
    }

    fn is_in_single_item_lists(&self) -> bool {
        self.path.ends_with(&[const { Segment::Index(0) }; 4])
    }

    fn blank_text(&self, field: &Field<'_>, text: &str) -> Reading {
        let takes_text = || field.takes("string") || field.takes_anything() || field.lists(text);
        if self.options.keep_empty_strings && takes_text() {
            Reading::Filled(text.into())
        } else {
            blank(field)
        }
    }

    /// The members of `input` by index, if they are entries such as `items[0]` and `items[3]`.
    fn rows<'n>(&self, field: &Field<'_>, input: Node<'n>) -> Option<Vec<(u64, Node<'n>)>> {
        if !self.from_entries
            || !field.takes("array") && (field.takes("object") || self.path.is_empty())
        {
            return None;
        }
        let rows =
            input.children().map(|row| Some((u64::from(row.name().parse::<u32>().ok()?), row)));
        let mut rows: Vec<_> = rows.collect::<Option<_>>()?;
        rows.sort_unstable_by_key(|(index, _)| *index);
        Some(rows)
    }

    fn list(&mut self, field: &Field<'_>, rows: Vec<(u64, Node<'_>)>) -> Reading {
        let was_empty = rows.is_empty();
        let (mut items, mut origins, mut filled) = (Vec::new(), Vec::new(), 0);
        for (origin, row) in rows {
            // A position that was not sent must not be taken by the next one.
            while (items.len() as u64) < origin && field.is_positional(items.len()) {
                origins.push(items.len() as u64);
                items.push(Value::Null);
            }
            match self.read_child(field, Segment::Index(items.len() as u64), row) {
                Reading::Filled(item) => {
                    items.push(item);
                    filled = items.len();
                }
                Reading::Blank(item) if field.is_positional(items.len()) => {
                    items.push(item.unwrap_or_default())
                }
                Reading::Blank(_) => continue,
            }
            origins.push(origin);
        }
        items.truncate(filled);
        if !origins.iter().copied().eq(0..origins.len() as u64) {
            self.moved.insert(self.path.clone(), origins);
        }
        if filled > 0 || was_empty && !field.needs_items() {
            Reading::Filled(items.into())
        } else {
            Reading::Blank(Some(items.into()))
        }
    }

    fn group(&mut self, field: &Field<'_>, input: Node<'_>) -> Reading {
        let mut members = Map::new();
        let (mut touched, mut any_filled) = (false, false);
        for member in input.children() {
            let name = member.name();
            match self.read_child(field, Segment::Field(name.to_owned()), member) {
                Reading::Filled(value) => {
                    (touched, any_filled) = (touched || !is_idle(&value), true);
                    members.insert(name.to_owned(), value);
                }
                Reading::Blank(Some(value)) if field.required().any(|own| own == name) => {
                    members.insert(name.to_owned(), value);
                }
                Reading::Blank(_) => {}
            }
        }
        if self.from_entries {
            add_unsent(field, Some(input), &mut members, MAX_UNSENT_GROUPS);
        }
        // Unchecked boxes are an answer, unless the inputs that must go with them are blank.
        let is_complete = field.required().all(|name| members.contains_key(name));
        if touched || is_complete && (any_filled || input.children().len() == 0) {
            Reading::Filled(members.into())
        } else {
            Reading::Blank(Some(members.into()))
        }
    }
}

fn blank(field: &Field<'_>) -> Reading {
    Reading::Blank(if field.takes("null") {
        Some(Value::Null)
    } else {
        (field.takes("array") && !field.takes_scalar()).then(|| Value::Array(Vec::new()))
    })
}

/// Whether an input has this value before anyone touches it.
fn is_idle(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.values().all(is_idle),
        _ => false,
    }
}

/// Browsers send nothing for an unchecked box, so a required one that is missing is false.
fn add_unsent(
    group: &Field<'_>,
    input: Option<Node<'_>>,
    members: &mut Map<String, Value>,
    levels: usize,
) {
    for name in group.required().filter(|name| input.and_then(|input| input.member(name)).is_none())
    {
        let field = group.child(&Segment::Field(name.to_owned()), None);
        let value = if field.takes("boolean") {
            false.into()
        } else if field.takes("object") && !field.takes("null") && levels > 0 {
            let mut inner = Map::new();
            add_unsent(&field, None, &mut inner, levels - 1);
            inner.into()
        } else if let Reading::Blank(Some(value)) = blank(&field) {
            value
        } else {
            continue;
        };
        members.insert(name.to_owned(), value);
    }
}

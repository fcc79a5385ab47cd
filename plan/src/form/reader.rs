//! Walks a form's values, leaving out what is blank and converting the rest.

use alloc::vec::Vec;

use docschema_json::{Document, Kind, Node, Text};

use super::Options;
use super::field::Field;
use crate::layout::Type;
use crate::text::{trimmed, whole_number};
use crate::{Plan, Segment};

/// How many levels of required groups are made up when none of their inputs was sent.
const MAX_UNSENT_GROUPS: u32 = 3;
/// How often a lone value is wrapped in a list, which ends a schema that is a list of itself.
const MAX_WRAPPINGS: u32 = 4;
/// How many rows are made up for one form, as a single name can ask for billions.
const MAX_UNSENT_ROWS: u32 = 10_000;

/// What an input came to. Unless it is `Absent`, a value has been written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    Absent,
    /// Left as the page showed it. The value stands in where one is required.
    Blank,
    /// An answer that an input gives before anyone touches it, such as an unchecked box.
    Untouched,
    Filled,
}

pub struct Reader<'a> {
    plan: &'a Plan,
    options: Options,
    pub output: Text,
    /// For each value of the output in order, its row in the form if it is an item.
    pub rows: Vec<u32>,
    unsent_rows: u32,
}

impl<'a> Reader<'a> {
    pub fn read(plan: &'a Plan, input: Node<'_>, options: Options) -> Self {
        let mut reader =
            Self { plan, options, output: Text::default(), rows: Vec::new(), unsent_rows: 0 };
        if reader.value(&Field::new(plan, &[plan.root()], Some(input)), input, 0) == Reading::Absent
        {
            reader.write("null");
        }
        reader
    }

    /// Writes a scalar or an empty container, or opens a container.
    fn write(&mut self, json: &str) {
        self.rows.push(0);
        self.output.raw(json);
    }

    fn mark(&self) -> [usize; 2] {
        [self.output.0.len(), self.rows.len()]
    }

    /// Takes back what was written after `mark`.
    fn rewind(&mut self, [bytes, values]: [usize; 2]) {
        self.output.0.truncate(bytes);
        self.rows.truncate(values);
    }

    fn value(&mut self, field: &Field<'_>, input: Node<'_>, wrappings: u32) -> Reading {
        let text = input.text();
        match input.kind() {
            Kind::Object | Kind::Array => self.container(field, input),
            Kind::String if trimmed(text).is_empty() => {
                let takes_text =
                    field.takes(Type::String) || field.takes_anything() || field.lists(text);
                if !(self.options.keep_empty_strings && takes_text) {
                    return self.blank(field);
                }
                self.rows.push(0);
                self.output.string(text);
                Reading::Untouched
            }
            // One checked box of several arrives alone.
            Kind::String if field.takes_only(Type::Array) && wrappings < MAX_WRAPPINGS => {
                self.list(field, &[(0, input)], wrappings + 1)
            }
            Kind::String => self.text(field, text),
            // Form libraries give null for a radio group, and false for checkboxes, left alone.
            Kind::Null if !field.takes(Type::Null) && !field.takes_anything() => self.blank(field),
            Kind::False if field.takes_only(Type::Array) => self.blank(field),
            // A blank input's `valueAsNumber`.
            Kind::NotFinite if text == "NaN" => self.blank(field),
            kind => {
                self.write(text);
                reading_of(kind)
            }
        }
    }

    fn text(&mut self, field: &Field<'_>, text: &str) -> Reading {
        let mut written = Text::default();
        field.write(text, self.options, &mut written);
        let Ok(document) = Document::read(&written.0, false) else { return Reading::Absent };
        self.rows.resize(self.rows.len() + document.root().size() as usize, 0);
        self.output.raw(&written.0);
        reading_of(document.root().kind())
    }

    fn blank(&mut self, field: &Field<'_>) -> Reading {
        if !field.takes(Type::Null) && !field.takes_only(Type::Array) {
            return Reading::Absent;
        }
        if field.takes(Type::Null) {
            self.write("null");
        } else {
            self.list(field, &[], 0);
        }
        Reading::Blank
    }

    fn container(&mut self, field: &Field<'_>, input: Node<'_>) -> Reading {
        let mut rows = Vec::new();
        if input.kind() == Kind::Array {
            if let Some(checked) = field.read_checkbox(input) {
                self.write(if checked { "true" } else { "false" });
                return if checked { Reading::Filled } else { Reading::Untouched };
            }
            (0..).zip(input.children()).for_each(|row| rows.push(row));
            return self.list(field, &rows, 0);
        }
        // Entries such as `items[0]` and `items[3]` are rows where the schema does not want fields.
        let is_root = self.rows.is_empty();
        if !self.options.entries
            || !field.takes(Type::Array) && (field.takes(Type::Object) || is_root)
        {
            return self.group(field, Some(input), MAX_UNSENT_GROUPS);
        }
        for row in input.children() {
            let Some(index) = whole_number(row.name().as_bytes()) else {
                return self.group(field, Some(input), MAX_UNSENT_GROUPS);
            };
            rows.push((index, row));
        }
        sort(&mut rows);
        self.list(field, &rows, 0)
    }

    fn list(&mut self, field: &Field<'_>, rows: &[(u32, Node<'_>)], wrappings: u32) -> Reading {
        self.write("[");
        let (empty, mut length) = (self.mark(), 0);
        let mut last_filled = (empty, 0);
        for &(row, input) in rows {
            length = self.pad(length, row, &|index| field.placeholder(index));
            let start = self.mark();
            let reading =
                self.value(&field.child(Segment::Index(length), Some(input)), input, wrappings);
            if reading > Reading::Blank {
                last_filled = (self.mark(), length + 1);
            } else if let Some(placeholder) = field.placeholder(length) {
                if reading == Reading::Absent {
                    self.write(placeholder);
                }
            } else {
                self.rewind(start);
                continue;
            }
            self.rows[start[1]] = row;
            length += 1;
        }
        self.rewind(last_filled.0);
        self.pad(last_filled.1, field.fixed_length(), &|index| field.blank_item(index));
        self.output.0.push(b']');
        match last_filled.0 != empty {
            true => Reading::Filled,
            false if rows.is_empty() && !field.needs_items() => Reading::Untouched,
            false => Reading::Blank,
        }
    }

    /// Makes up the rows from `length` to `end` while there is a value for them. Gives the new length.
    fn pad(
        &mut self,
        mut length: u32,
        end: u32,
        value: &dyn Fn(u32) -> Option<&'static str>,
    ) -> u32 {
        while length < end
            && let Some(json) = value(length)
        {
            self.rows.push(length);
            length += 1;
            if self.unsent_rows == MAX_UNSENT_ROWS {
                // The later rows are out of place, so this is something that the schema refuses.
                self.output.raw("[]");
                break;
            }
            self.unsent_rows += 1;
            self.output.raw(json);
        }
        length
    }

    /// Without `input`, a required group of which nothing was sent.
    fn group(&mut self, field: &Field<'_>, input: Option<Node<'_>>, unsent_groups: u32) -> Reading {
        self.write("{");
        let (mut most, mut is_complete) = (Reading::Absent, true);
        let input = input.unwrap_or(self.plan.constant(0));
        for member in input.children() {
            let (name, start) = (member.name(), self.mark());
            self.output.name(name);
            let reading = self.value(&field.child(Segment::Field(name), Some(member)), member, 0);
            let is_required = field.requires(name);
            if reading == Reading::Absent || reading == Reading::Blank && !is_required {
                self.rewind(start);
                is_complete &= !is_required;
            }
            most = most.max(reading);
        }
        for name in field.required().into_iter().map(|name| self.plan.text(name)) {
            if input.member(name).is_none() {
                is_complete &= self.options.entries && self.unsent(field, name, unsent_groups);
            }
        }
        self.output.0.push(b'}');
        // Unchecked boxes are an answer, unless the inputs that must go with them are blank.
        match most {
            Reading::Filled => most,
            _ if is_complete && (most == Reading::Untouched || input.size() == 1) => {
                Reading::Untouched
            }
            _ => Reading::Blank,
        }
    }

    /// Browsers send nothing for an unchecked box, so a required one that is missing is false.
    /// Tells whether the member was written.
    fn unsent(&mut self, group: &Field<'_>, name: &str, groups: u32) -> bool {
        let (field, start) = (group.child(Segment::Field(name), None), self.mark());
        self.output.name(name);
        if field.takes(Type::Boolean) {
            self.write("false");
        } else if field.takes(Type::Object) && !field.takes(Type::Null) && groups > 0 {
            self.group(&field, None, groups - 1);
        } else if self.blank(&field) == Reading::Absent {
            self.rewind(start);
        }
        self.mark() != start
    }
}

fn reading_of(kind: Kind) -> Reading {
    if matches!(kind, Kind::Null | Kind::False) { Reading::Untouched } else { Reading::Filled }
}

/// By index, as a Shell sort: the standard one is larger than the rest of this file.
fn sort(rows: &mut [(u32, Node<'_>)]) {
    let mut gap = rows.len();
    while gap > 1 {
        gap = (gap / 3) | 1;
        for mut at in gap..rows.len() {
            while at >= gap && rows[at - gap].0 > rows[at].0 {
                rows.swap(at - gap, at);
                at -= gap;
            }
        }
    }
}

//! Form mode: reads what a person typed as the document they meant, then validates that.

mod entries;
mod field;
mod reader;
mod typed;

use docschema_json::{Document, Node, Text};

use crate::{Fault, Plan, Segment};
pub use entries::MAX_PARTS;
use reader::Reader;
pub(crate) use typed::means;
pub use typed::{checkbox, number};

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Whether the input is a list of pairs of a name and a value, as in a `FormData`. Unchecked
    /// boxes do not appear in it.
    pub entries: bool,
    /// Whether a blank input stays a string where the schema takes one. Otherwise it is left out.
    pub keep_empty_strings: bool,
    /// Gives the minutes east of UTC at a local time such as `2030-12-31T14:30:00`, or `14:30:00`
    /// of today. Without it, such a time is left as it is.
    pub zone_offset: Option<fn(&str) -> i32>,
}

/// A form that cannot be read at all: the fault is the page's, not the person's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Error {
    /// The entry at this index uses as a group what another uses as a value.
    Conflict(u32),
    /// The name of the entry at this index has more than [`MAX_PARTS`] parts.
    LongName(u32),
    TooDeep,
}

impl Plan {
    /// Gives the document that the form stands for, and `found` its faults. Their paths lead to the
    /// form's inputs, whatever blank rows the document leaves out.
    pub fn submit(
        &self,
        input: Node<'_>,
        options: Options,
        found: &mut dyn FnMut(&mut Fault<'_>),
    ) -> Result<Text, Error> {
        let nested = if options.entries { entries::nest(self, input)? } else { Text::default() };
        let fields = options.entries.then(|| reread(&nested)).transpose()?;
        let reader = Reader::read(self, fields.as_ref().map_or(input, Document::root), options);
        let document = reread(&reader.output)?;
        if !self.accepts(&document) {
            self.explain(&document, &mut |fault| {
                fault.in_form = true;
                let mut value = Some(document.root());
                for segment in &mut fault.path {
                    value = value.and_then(|outer| match *segment {
                        Segment::Field(name) => outer.member(name),
                        Segment::Index(index) => outer.children().nth(index as usize),
                    });
                    if let (Segment::Index(index), Some(item)) = (segment, value) {
                        let row = reader.rows.get(item.distance_from(document.root()) as usize);
                        *index = row.copied().unwrap_or(*index);
                    }
                }
                found(fault);
            });
        }
        let mut value = Text::default();
        value.value(document.root());
        Ok(value)
    }
}

fn reread(text: &Text) -> Result<Document<'_>, Error> {
    Document::read(&text.0, true).map_err(|_| Error::TooDeep)
}

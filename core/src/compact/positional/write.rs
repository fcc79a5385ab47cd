//! Puts an object's values into the slots of a layout.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{ABSENT, REST, Special};
use crate::compact::marks::{DATA, DATATYPE, PLAIN};
use crate::compact::{FormError, Layout, Layouts, Slot, cbor};
use crate::json::{Document, Kind, Node, Text};
use crate::set::{SCHEMA_FIELD, VERSION_FIELD};

type Written = Result<(), FormError>;

pub fn write(layouts: &Layouts, layout: &Layout, root: Node<'_>, out: &mut Text) -> Written {
    let record = Record::of_document(layouts, layout, root);
    record.object(true, out, |out| record.values(out))
}

pub fn write_bytes(layouts: &Layouts, layout: &Layout, root: Node<'_>, out: &mut Text) -> Written {
    let record = Record::of_document(layouts, layout, root);
    let mut values = Text::default();
    record.values(&mut values)?;
    let mut bytes = minicbor::Encoder::new(Vec::with_capacity(values.0.len()));
    cbor::write(Document::parse(&values.0)?.root(), &mut bytes)?;
    record.object(true, out, |out| {
        out.string(&BASE64_STANDARD.encode(bytes.writer()));
        Ok(())
    })
}

/// An object's members, sorted into slots and annotations.
struct Record<'a> {
    layouts: &'a Layouts,
    layout: &'a Layout,
    values: Vec<Option<Node<'a>>>,
    annotations: Vec<Node<'a>>,
    /// How many annotations came before the first field. They stay in front.
    leading: usize,
}

impl<'a> Record<'a> {
    fn new(layouts: &'a Layouts, layout: &'a Layout, object: Node<'a>) -> Self {
        let (mut values, mut annotations) = (vec![None; layout.slots().len()], Vec::new());
        let mut leading = None;
        for member in object.children() {
            match layout.slot(member.name()) {
                Some(position) => {
                    leading.get_or_insert(annotations.len());
                    values[position] = Some(member);
                }
                None => annotations.push(member),
            }
        }
        Self { layouts, layout, values, annotations, leading: leading.unwrap_or_default() }
    }

    /// Leaves out the tags that a tied layout stands for.
    fn of_document(layouts: &'a Layouts, layout: &'a Layout, root: Node<'a>) -> Self {
        let mut record = Self::new(layouts, layout, root);
        let is_implied = |member: &Node<'_>| match (&layout.tags, member.name()) {
            (Some([tag, _]), SCHEMA_FIELD) | (Some([_, tag]), VERSION_FIELD) => {
                member.as_str() == Some(tag)
            }
            _ => false,
        };
        if record.annotations.iter().filter(|member| is_implied(member)).count() == 2 {
            record.leading -=
                record.annotations.iter().take(record.leading).filter(|it| is_implied(it)).count();
            record.annotations.retain(|member| !is_implied(member));
        }
        record
    }

    fn object(
        &self,
        names_itself: bool,
        out: &mut Text,
        data: impl FnOnce(&mut Text) -> Written,
    ) -> Written {
        let is_taken = |member: &&Node<'_>| {
            matches!(member.name(), DATA | DATATYPE) || member.name().starts_with('~')
        };
        let (before, after) = self.annotations.split_at(self.leading);
        out.object(|out| {
            before.iter().filter(|it| !is_taken(it)).for_each(|member| out.member(*member));
            if names_itself {
                out.name(DATATYPE).string(&self.layout.datatype);
            }
            data(out.name(DATA))?;
            after.iter().filter(|it| !is_taken(it)).for_each(|member| out.member(*member));
            if self.values.iter().any(Option::is_none) {
                out.name(ABSENT).list(|out| {
                    for (position, _) in self.values.iter().enumerate().filter(|it| it.1.is_none())
                    {
                        out.raw(itoa::Buffer::new().format(position));
                    }
                });
            }
            if self.annotations.iter().any(|member| is_taken(&member)) {
                out.name(REST).object(|out| {
                    self.annotations.iter().filter(is_taken).for_each(|member| out.member(*member));
                });
            }
            Ok(())
        })
    }

    fn values(&self, out: &mut Text) -> Written {
        out.list(|out| {
            for (slot, value) in self.layout.slots().iter().zip(&self.values) {
                match value {
                    Some(value) => self.value(slot, *value, out)?,
                    None => out.raw("null"),
                }
            }
            Ok(())
        })
    }

    fn value(&self, slot: &Slot, value: Node<'_>, out: &mut Text) -> Written {
        match (value.kind(), &slot.items, &slot.object) {
            (Kind::Array, Some(items), _) => {
                let items = self.layouts.get(items)?;
                return out
                    .list(|out| value.children().try_for_each(|it| self.item(items, it, out)));
            }
            (Kind::Object, _, Some(layout)) => {
                let record = Record::new(self.layouts, self.layouts.get(layout)?, value);
                let (mut named, mut positional) = (Text::default(), Text::default());
                verbatim(value, &mut named);
                record.object(true, &mut positional, |out| record.values(out))?;
                let shorter = std::cmp::min_by_key(named.0, positional.0, Vec::len);
                out.raw(shorter);
            }
            _ => verbatim(value, out),
        }
        Ok(())
    }

    fn item(&self, layout: &Layout, item: Node<'_>, out: &mut Text) -> Written {
        match item.kind() {
            Kind::Object => {
                let record = Record::new(self.layouts, layout, item);
                return match record.annotations.is_empty()
                    && record.values.iter().all(Option::is_some)
                {
                    true => record.values(out),
                    false => record.object(false, out, |out| record.values(out)),
                };
            }
            Kind::Array => wrapped(item, out),
            _ => out.value(item),
        }
        Ok(())
    }
}

/// A value that is to be read back as it is.
fn verbatim(value: Node<'_>, out: &mut Text) {
    fn holds_special(value: Node<'_>) -> bool {
        Special::of(value).is_some() || value.children().any(holds_special)
    }
    if holds_special(value) { wrapped(value, out) } else { out.value(value) }
}

fn wrapped(value: Node<'_>, out: &mut Text) {
    out.object(|out| out.name(PLAIN).value(value));
}

//! Puts an object's values into the slots of a layout.

use ahash::AHashMap;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{ABSENT, REST, Special};
use crate::compact::marks::{DATA, DATATYPE, PLAIN};
use crate::compact::{EncodingError, Layout, Layouts, Slot, cbor};
use crate::json::{Document, Kind, Node, Text};
use crate::schema::bson::wrapper::is_kept_whole;
use crate::set::{SCHEMA_FIELD, VERSION_FIELD};

type Written = Result<(), EncodingError>;

pub struct Writer<'a> {
    pub layouts: &'a Layouts,
    /// The layouts that nested documents are to stay in, by [`Node::address`].
    pub nested: AHashMap<usize, &'a Layout>,
}

impl Writer<'_> {
    pub fn write(&self, layout: &Layout, root: Node<'_>, out: &mut Text) -> Written {
        let record = Record::of_document(layout, root);
        record.object(true, out, |out| self.values(&record, out))
    }

    pub fn write_bytes(&self, layout: &Layout, root: Node<'_>, out: &mut Text) -> Written {
        let record = Record::of_document(layout, root);
        let mut values = Text::default();
        self.values(&record, &mut values)?;
        let mut bytes = minicbor::Encoder::new(Vec::with_capacity(values.0.len()));
        cbor::write(Document::parse(&values.0)?.root(), &mut bytes)?;
        record.object(true, out, |out| {
            out.string(&BASE64_STANDARD.encode(bytes.writer()));
            Ok(())
        })
    }

    fn values(&self, record: &Record<'_>, out: &mut Text) -> Written {
        out.list(|out| {
            for (slot, value) in record.layout.slots().iter().zip(&record.values) {
                match value {
                    Some(value) => self.slot(slot, *value, out)?,
                    None => out.raw("null"),
                }
            }
            Ok(())
        })
    }

    fn slot(&self, slot: &Slot, value: Node<'_>, out: &mut Text) -> Written {
        match (&slot.items, &slot.object) {
            (Some(items), _) if value.kind() == Kind::Array => {
                self.list(self.layouts.get(items)?, value, out)
            }
            (_, Some(layout)) if is_record(value) && self.own_layout(value).is_none() => {
                let layout = self.layouts.get(layout)?;
                let (mut named, mut positional) = (Text::default(), Text::default());
                self.named_record(layout, value, &mut positional)?;
                // Only a team's own layout says something: which migrations the value has had.
                if layout.is_derived() {
                    self.value(value, &mut named)?;
                    positional = std::cmp::min_by_key(named, positional, |text| text.0.len());
                }
                out.raw(positional.0);
                Ok(())
            }
            _ => self.value(value, out),
        }
    }

    /// An item that is not known to be in a layout is in that of the one before, if it fits.
    fn list(&self, declared: &Layout, list: Node<'_>, out: &mut Text) -> Written {
        let mut layout = declared;
        out.list(|out| {
            for item in list.children() {
                let inherited = || if layout.fits(item) { layout } else { declared };
                layout = self.own_layout(item).unwrap_or_else(inherited);
                match item.kind() {
                    Kind::Array => wrapped(item, out),
                    _ if !is_record(item) => out.value(item),
                    _ if layout != declared => self.named_record(layout, item, out)?,
                    _ => match Record::new(layout, item) {
                        record if record.is_whole() => self.values(&record, out)?,
                        record => record.object(false, out, |out| self.values(&record, out))?,
                    },
                }
            }
            Ok(())
        })
    }

    /// A value for which the layout declares nothing.
    fn value(&self, value: Node<'_>, out: &mut Text) -> Written {
        if let Some(layout) = self.own_layout(value) {
            return self.named_record(layout, value, out);
        }
        let mut children = value.children();
        match value.kind() {
            Kind::Object if Special::of(value).is_some() => wrapped(value, out),
            Kind::Object => {
                out.object(|out| children.try_for_each(|it| self.value(it, out.name(it.name()))))?;
            }
            Kind::Array => out.list(|out| children.try_for_each(|it| self.value(it, out)))?,
            _ => out.value(value),
        }
        Ok(())
    }

    fn named_record(&self, layout: &Layout, object: Node<'_>, out: &mut Text) -> Written {
        let record = Record::new(layout, object);
        record.object(true, out, |out| self.values(&record, out))
    }

    fn own_layout(&self, value: Node<'_>) -> Option<&Layout> {
        is_record(value).then(|| self.nested.get(&value.address()).copied())?
    }
}

fn is_record(value: Node<'_>) -> bool {
    value.kind() == Kind::Object && !is_kept_whole(value)
}

fn wrapped(value: Node<'_>, out: &mut Text) {
    out.object(|out| out.name(PLAIN).value(value));
}

/// An object's members, sorted into slots and annotations.
struct Record<'a> {
    layout: &'a Layout,
    values: Vec<Option<Node<'a>>>,
    annotations: Vec<Node<'a>>,
    /// How many annotations came before the first field. They stay in front.
    leading: usize,
}

impl<'a> Record<'a> {
    fn new(layout: &'a Layout, object: Node<'a>) -> Self {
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
        Self { layout, values, annotations, leading: leading.unwrap_or_default() }
    }

    /// Leaves out the tags that a tied layout stands for.
    fn of_document(layout: &'a Layout, root: Node<'a>) -> Self {
        let mut record = Self::new(layout, root);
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

    /// Whether its values say everything.
    fn is_whole(&self) -> bool {
        self.annotations.is_empty() && self.values.iter().all(Option::is_some)
    }
}

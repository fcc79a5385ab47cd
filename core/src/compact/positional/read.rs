//! Gives positional values their names.

use std::cell::RefCell;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{ABSENT, REST, Special, has_values};
use crate::compact::marks::{DATA, DATATYPE};
use crate::compact::{EncodingError, Layout, Layouts, cbor};
use crate::json::{Builder, Document, Kind, Name, Node};
use crate::set::{SCHEMA_FIELD, VERSION_FIELD};

type Read = Result<(), EncodingError>;

/// Each nested document's position among the values read, its layout, and whether it names that.
pub type Notes = RefCell<Vec<(usize, String, bool)>>;

#[derive(Clone, Copy)]
pub struct Reader<'l, 'r> {
    pub layouts: &'l Layouts,
    pub notes: Option<&'r Notes>,
}

impl<'l> Reader<'l, '_> {
    pub fn read(self, layout: &'l Layout, document: &mut Document<'l>) -> Read {
        document.rebuild(|root, out| {
            let reader: Reader<'_, '_> = self;
            write_document(root, out, layout, |out, data| reader.fields(out, data, layout, root))
        })
    }

    pub fn read_bytes(self, layout: &'l Layout, document: &mut Document<'l>) -> Read {
        // Most documents have only scalars, which get their names as they are decoded.
        let named = document.rebuild(|root, out| {
            write_document(root, out, layout, |out, data| {
                cbor::read_scalars(
                    unpack(data.text().as_bytes(), out)?,
                    layout.slots(),
                    absent_slots(root),
                    out,
                )
            })
        });
        if named.is_ok() {
            return Ok(());
        }
        document.rebuild(|root, out| {
            out.container("", Kind::Object, |out| {
                for member in root.children() {
                    match member.name() {
                        DATA => cbor::read_list(unpack(member.text().as_bytes(), out)?, DATA, out)?,
                        name => out.copy(name, member),
                    }
                }
                Read::Ok(())
            })
        })?;
        self.read(layout, document)
    }

    /// The values in `data`, which `holder` may list some of as absent.
    #[inline(always)]
    fn fields(
        self,
        out: &mut Builder<'l, '_>,
        data: Node<'l>,
        layout: &'l Layout,
        holder: Node<'l>,
    ) -> Read {
        let (fields, values) = (layout.slots().len(), data.children().len());
        if fields != values {
            return Err(EncodingError::WrongLength {
                layout: layout.datatype.clone(),
                fields,
                values,
            });
        }
        let mut is_absent = absent_slots(holder);
        for (position, (slot, value)) in layout.slots().iter().zip(data.children()).enumerate() {
            match (value.kind(), &slot.items) {
                (Kind::Null, _) if is_absent(position) => {}
                (Kind::Array, Some(items)) => self.list(out, (&slot.label).into(), value, items)?,
                (Kind::Array | Kind::Object, _) => self.value(out, (&slot.label).into(), value)?,
                _ => out.copy(&slot.label, value),
            }
        }
        Ok(())
    }

    /// A declared list, whose items are their values alone or objects with them in `data`.
    fn list(self, out: &mut Builder<'l, '_>, name: Name<'l>, list: Node<'l>, items: &str) -> Read {
        let layout = self.layouts.get(items)?;
        out.container(name, Kind::Array, |out| {
            for item in list.children() {
                if item.kind() == Kind::Array {
                    self.note(out, layout, false);
                    out.container("", Kind::Object, |out| self.fields(out, item, layout, item))?;
                } else if has_values(item) && Special::of(item).is_none() {
                    self.nested(out, "".into(), item, layout, false)?;
                } else {
                    self.value(out, "".into(), item)?;
                }
            }
            Ok(())
        })
    }

    fn value(self, out: &mut Builder<'l, '_>, name: Name<'l>, value: Node<'l>) -> Read {
        if !value.is_container() {
            out.copy(name, value);
            return Ok(());
        }
        match Special::of(value) {
            Some(Special::Positional(id)) => {
                self.nested(out, name, value, self.layouts.get(id)?, true)
            }
            Some(Special::Wrapper(wrapped)) => {
                out.copy(name, wrapped);
                Ok(())
            }
            None => out.container(name, value.kind(), |out| {
                value.children().try_for_each(|child| self.value(out, child.name().into(), child))
            }),
        }
    }

    fn nested(
        self,
        out: &mut Builder<'l, '_>,
        name: Name<'l>,
        stored: Node<'l>,
        layout: &'l Layout,
        names_itself: bool,
    ) -> Read {
        self.note(out, layout, names_itself);
        out.container(name, Kind::Object, |out| {
            write_members(stored, out, layout, names_itself, |out, data| {
                self.fields(out, data, layout, stored)
            })
        })
    }

    #[inline(always)]
    fn note(self, out: &Builder<'_, '_>, layout: &Layout, names_itself: bool) {
        if let Some(notes) = self.notes.filter(|_| !layout.is_derived()) {
            notes.borrow_mut().push((out.position(), layout.datatype.clone(), names_itself));
        }
    }
}

/// Tells, for ascending slots that hold `null`, whether that stands for no value. Only those are
/// asked about: another program may have filled a slot since, knowing nothing of the list.
#[inline(always)]
pub fn absent_among<Listed: Iterator<Item = usize>>(
    list: impl Fn() -> Listed,
) -> impl FnMut(usize) -> bool {
    let mut listed = None;
    move |position| {
        let listed = listed.get_or_insert_with(|| list().peekable());
        while listed.next_if(|next| *next < position).is_some() {}
        listed.next_if_eq(&position).is_some()
    }
}

#[inline(always)]
fn absent_slots(holder: Node<'_>) -> impl FnMut(usize) -> bool {
    absent_among(move || {
        let items = holder.member(ABSENT).into_iter().flat_map(Node::children);
        items.filter_map(|item| item.text().parse().ok())
    })
}

/// The bytes that `data` has in base64.
#[inline(always)]
pub fn unpack<'n>(data: &[u8], out: &mut Builder<'n, '_>) -> Result<&'n [u8], EncodingError> {
    let capacity = base64::decoded_len_estimate(data.len());
    out.keep_bytes(capacity, |free| BASE64_STANDARD.decode_slice_unchecked(data, free))
        .map_err(|error| EncodingError::Bytes(format!("`data` is not base64: {error}")))
}

/// The members of a whole document, with the tags that a tied layout stands for.
#[inline(always)]
fn write_document<'n, 'a>(
    root: Node<'n>,
    out: &mut Builder<'n, 'a>,
    layout: &'n Layout,
    fields: impl Fn(&mut Builder<'n, 'a>, Node<'n>) -> Read,
) -> Read {
    out.container("", Kind::Object, |out| {
        write_members(root, out, layout, true, fields)?;
        let lacks = |tag| layout.slot(tag).is_none() && root.member(tag).is_none();
        if let Some([schema, version]) = layout.tags.as_ref().filter(|_| lacks(SCHEMA_FIELD)) {
            out.scalar(SCHEMA_FIELD, Kind::String, schema);
            if lacks(VERSION_FIELD) {
                out.scalar(VERSION_FIELD, Kind::String, version);
            }
        }
        Ok(())
    })
}

/// The annotations of an object that has `data`, and in its place what `fields` makes of that.
#[inline(always)]
fn write_members<'n, 'a>(
    stored: Node<'n>,
    out: &mut Builder<'n, 'a>,
    layout: &'n Layout,
    names_itself: bool,
    fields: impl Fn(&mut Builder<'n, 'a>, Node<'n>) -> Read,
) -> Read {
    for member in stored.children() {
        match (member.name(), member.kind()) {
            (DATATYPE, _) if names_itself => {}
            (DATA, _) => fields(out, member)?,
            (ABSENT, Kind::Array) => {}
            (REST, Kind::Object) => {
                member.children().try_for_each(|it| annotate(it, out, layout))?;
            }
            _ => annotate(member, out, layout)?,
        }
    }
    Ok(())
}

fn annotate<'n>(member: Node<'n>, out: &mut Builder<'n, '_>, layout: &Layout) -> Read {
    if layout.slot(member.name()).is_some() {
        let (layout, field) = (layout.datatype.clone(), member.name().to_owned());
        return Err(EncodingError::Collision { layout, field });
    }
    out.copy(member.name(), member);
    Ok(())
}

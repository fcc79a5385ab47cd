//! Gives positional values their names.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{ABSENT, REST, Special, has_values};
use crate::compact::marks::{DATA, DATATYPE};
use crate::compact::{Encoding, FormError, Layout, Layouts, cbor};
use crate::json::{Builder, Document, Kind, Node};
use crate::set::{SCHEMA_FIELD, VERSION_FIELD};

type Read = Result<(), FormError>;

#[inline]
pub fn read<'a>(
    layouts: &'a Layouts,
    layout: &'a Layout,
    document: &mut Document<'a>,
) -> Result<Encoding<'a>, FormError> {
    let is_bytes = document.text(DATA).is_some();
    if is_bytes {
        document.rebuild(|root, out| unpack(root, out))?;
    }
    document.rebuild(|root, out| {
        out.container("", Kind::Object, |out| {
            Reader(layouts).members(out, root, layout, true)?;
            if let Some([schema, version]) = &layout.tags {
                let lacks = |tag| layout.slot(tag).is_none() && root.member(tag).is_none();
                if lacks(SCHEMA_FIELD) {
                    out.scalar(SCHEMA_FIELD, Kind::String, schema);
                    if lacks(VERSION_FIELD) {
                        out.scalar(VERSION_FIELD, Kind::String, version);
                    }
                }
            }
            Read::Ok(())
        })
    })?;
    Ok(if is_bytes { Encoding::Bytes(layout) } else { Encoding::Positional(layout) })
}

/// Turns the byte form into the positional one.
fn unpack<'n>(root: Node<'n>, out: &mut Builder<'n, '_>) -> Read {
    out.container("", Kind::Object, |out| {
        for member in root.children() {
            if member.name() != DATA {
                out.copy(member.name(), member);
                continue;
            }
            let not_base64 = |error| FormError::Bytes(format!("`data` is not base64: {error}"));
            let bytes = BASE64_STANDARD.decode(member.text()).map_err(not_base64)?;
            cbor::read_list(&bytes, DATA, out)?;
        }
        Ok(())
    })
}

#[derive(Clone, Copy)]
struct Reader<'n>(&'n Layouts);

impl<'n> Reader<'n> {
    /// The fields and annotations of an object that has `data`.
    #[inline]
    fn members(
        self,
        out: &mut Builder<'n, '_>,
        stored: Node<'n>,
        layout: &'n Layout,
        names_itself: bool,
    ) -> Read {
        let annotate = |out: &mut Builder<'n, '_>, member: Node<'n>| {
            if layout.slot(member.name()).is_some() {
                let (layout, field) = (layout.datatype.clone(), member.name().to_owned());
                return Err(FormError::Collision { layout, field });
            }
            out.copy(member.name(), member);
            Ok(())
        };
        for member in stored.children() {
            match (member.name(), member.kind()) {
                (DATATYPE, _) if names_itself => {}
                (DATA, _) => self.fields(out, member, layout, stored.member(ABSENT))?,
                (ABSENT, Kind::Array) => {}
                (REST, Kind::Object) => member.children().try_for_each(|it| annotate(out, it))?,
                _ => annotate(out, member)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn fields(
        self,
        out: &mut Builder<'n, '_>,
        data: Node<'n>,
        layout: &'n Layout,
        absent: Option<Node<'n>>,
    ) -> Read {
        let (fields, values) = (layout.slots().len(), data.children().len());
        if fields != values {
            return Err(FormError::WrongLength { layout: layout.datatype.clone(), fields, values });
        }
        let listed = absent.into_iter().flat_map(Node::children);
        let mut absent =
            listed.filter_map(|position| position.text().parse::<usize>().ok()).peekable();
        for (position, (slot, value)) in layout.slots().iter().zip(data.children()).enumerate() {
            // Another program may have filled the slot since, knowing nothing of the list.
            if absent.next_if_eq(&position).is_some() && value.kind() == Kind::Null {
                continue;
            }
            match (value.kind(), &slot.items) {
                (Kind::Array, Some(items)) => {
                    let items = self.0.get(items)?;
                    out.container(&slot.name, Kind::Array, |out| {
                        value.children().try_for_each(|item| self.item(out, item, items))
                    })?;
                }
                (Kind::Array | Kind::Object, _) => self.value(out, &slot.name, value)?,
                (kind, _) => out.scalar(&slot.name, kind, value.text()),
            }
        }
        Ok(())
    }

    /// An item of a declared list: its values alone, or an object with them in `data`.
    fn item(self, out: &mut Builder<'n, '_>, item: Node<'n>, layout: &'n Layout) -> Read {
        if item.kind() == Kind::Array {
            out.container("", Kind::Object, |out| self.fields(out, item, layout, None))
        } else if has_values(item) && Special::of(item).is_none() {
            out.container("", Kind::Object, |out| self.members(out, item, layout, false))
        } else {
            self.value(out, "", item)
        }
    }

    fn value(self, out: &mut Builder<'n, '_>, name: &'n str, value: Node<'n>) -> Read {
        match Special::of(value) {
            Some(Special::Positional(id)) => {
                let layout = self.0.get(id)?;
                out.container(name, Kind::Object, |out| self.members(out, value, layout, true))?;
            }
            Some(Special::Wrapper(wrapped)) => out.copy(name, wrapped),
            None if value.is_container() => out.container(name, value.kind(), |out| {
                value.children().try_for_each(|child| self.value(out, child.name(), child))
            })?,
            None => out.scalar(name, value.kind(), value.text()),
        }
        Ok(())
    }
}

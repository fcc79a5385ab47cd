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
    let expand = |document: &mut Document<'a>| {
        document.rebuild(|root, out| {
            write_document(root, out, layout, |out, data| {
                Reader(layouts).fields(out, data, layout, root.member(ABSENT))
            })
        })
    };
    let Some(text) = document.text(DATA) else {
        return expand(document).map(|()| Encoding::Positional(layout));
    };
    let not_base64 = |error| FormError::Bytes(format!("`data` is not base64: {error}"));
    let bytes = BASE64_STANDARD.decode(text).map_err(not_base64)?;
    // Most documents have only scalars, which get their names as they are decoded.
    let is_named = !document.has(ABSENT)
        && (document.rebuild(|root, out| {
            write_document(root, out, layout, |out, _| {
                cbor::read_scalars(&bytes, layout.slots(), out)
            })
        }))
        .is_ok();
    if !is_named {
        document.rebuild(|root, out| unpack(root, &bytes, out))?;
        expand(document)?;
    }
    Ok(Encoding::Bytes(layout))
}

/// The members of a whole document, with the tags that a tied layout stands for.
#[inline]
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
#[inline]
fn write_members<'n, 'a>(
    stored: Node<'n>,
    out: &mut Builder<'n, 'a>,
    layout: &'n Layout,
    names_itself: bool,
    fields: impl Fn(&mut Builder<'n, 'a>, Node<'n>) -> Read,
) -> Read {
    let annotate = |out: &mut Builder<'n, 'a>, member: Node<'n>| {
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
            (DATA, _) => fields(out, member)?,
            (ABSENT, Kind::Array) => {}
            (REST, Kind::Object) => member.children().try_for_each(|it| annotate(out, it))?,
            _ => annotate(out, member)?,
        }
    }
    Ok(())
}

/// Turns the byte form into the positional one.
fn unpack<'n>(root: Node<'n>, bytes: &[u8], out: &mut Builder<'n, '_>) -> Read {
    out.container("", Kind::Object, |out| {
        for member in root.children() {
            match member.name() {
                DATA => cbor::read_list(bytes, DATA, out)?,
                name => out.copy(name, member),
            }
        }
        Ok(())
    })
}

#[derive(Clone, Copy)]
struct Reader<'n>(&'n Layouts);

impl<'n> Reader<'n> {
    fn members(
        self,
        out: &mut Builder<'n, '_>,
        stored: Node<'n>,
        layout: &'n Layout,
        names_itself: bool,
    ) -> Read {
        write_members(stored, out, layout, names_itself, |out, data| {
            self.fields(out, data, layout, stored.member(ABSENT))
        })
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

//! Short names: a table that only grows, whose positions, in base 62, stand for field names.
//!
//! In a stored document a name of only letters and digits is an id. Any other name stands for
//! itself, and a `~` in front lets one that would be misread do so too. An object whose one member
//! starts with `$` is kept whole.

use indexmap::IndexSet;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::FormError;
use super::marks::{SHORT, is_own_field};
use crate::json::{Builder, Document, Kind, Node, Text};

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The id of the name at `position` of a table.
pub fn short_id(position: usize) -> String {
    let mut id = if position < 62 { String::new() } else { short_id(position / 62) };
    id.push(char::from(DIGITS[position % 62]));
    id
}

#[inline]
fn is_id(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Extended JSON, as MongoDB's timestamps appear. With other names it would be stored as an object.
#[inline]
fn is_extended(value: Node<'_>) -> bool {
    let mut members = value.children();
    value.kind() == Kind::Object
        && members.next().is_some_and(|first| first.name().starts_with('$'))
        && members.next().is_none()
}

#[inline]
fn position(id: &str) -> Option<usize> {
    id.bytes().try_fold(0_usize, |position, byte| {
        let digit = match byte {
            b'0'..=b'9' => byte - b'0',
            b'A'..=b'Z' => byte - b'A' + 10,
            _ => byte - b'a' + 36,
        };
        position.checked_mul(62)?.checked_add(digit.into())
    })
}

/// Serialises as the list of names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Names(IndexSet<String>);

impl<'de> Deserialize<'de> for Names {
    /// Dropping a repeated name would shift every id after it.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut names = IndexSet::new();
        for name in Vec::<String>::deserialize(deserializer)? {
            if let Some(repeated) = names.replace(name) {
                return Err(de::Error::custom(format!("the table has {repeated:?} twice")));
            }
        }
        Ok(Self(names))
    }
}

impl Names {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn id(&self, name: &str) -> Option<String> {
        self.0.get_index_of(name).map(short_id)
    }

    /// Gives the next ids to those that have none.
    pub fn add<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        self.0.extend(names.into_iter().map(str::to_owned));
    }

    pub(super) fn shorten(&self, root: Node<'_>, out: &mut Text) -> Result<(), FormError> {
        out.object(|out| {
            out.name(SHORT).raw("1");
            for member in root.children() {
                match is_own_field(member) {
                    true => out.member(member),
                    false => self.shorten_member(member, out),
                }
            }
        });
        Ok(())
    }

    fn shorten_member(&self, member: Node<'_>, out: &mut Text) {
        let name = member.name();
        let out = match self.id(name) {
            Some(id) => out.name(&id),
            None if is_id(name) || name.starts_with('~') => out.name(&format!("~{name}")),
            None => out.name(name),
        };
        self.shorten_value(member, out);
    }

    fn shorten_value(&self, value: Node<'_>, out: &mut Text) {
        let children = value.children();
        match value.kind() {
            Kind::Object if is_extended(value) => out.value(value),
            Kind::Object => out.object(|out| children.for_each(|it| self.shorten_member(it, out))),
            Kind::Array => out.list(|out| children.for_each(|it| self.shorten_value(it, out))),
            _ => out.value(value),
        }
    }

    #[inline]
    pub(super) fn expand<'a>(&'a self, document: &mut Document<'a>) -> Result<(), FormError> {
        document.rebuild(|root, out| {
            out.container("", Kind::Object, |out| {
                for member in root.children().filter(|member| member.name() != SHORT) {
                    match is_own_field(member) {
                        true => out.copy(member.name(), member),
                        false => self.expand_value(member, out)?,
                    }
                }
                Ok(())
            })
        })
    }

    fn expand_value<'n>(
        &'n self,
        value: Node<'n>,
        out: &mut Builder<'n, '_>,
    ) -> Result<(), FormError> {
        let stored = value.name();
        let name = if is_id(stored) {
            let known = position(stored).and_then(|position| self.0.get_index(position));
            known.ok_or_else(|| FormError::UnknownName(stored.to_owned()))?
        } else {
            stored.strip_prefix('~').unwrap_or(stored)
        };
        if !value.is_container() {
            out.scalar(name, value.kind(), value.text());
            return Ok(());
        }
        if is_extended(value) {
            out.copy(name, value);
            return Ok(());
        }
        out.container(name, value.kind(), |out| {
            value.children().try_for_each(|child| self.expand_value(child, out))
        })
    }
}

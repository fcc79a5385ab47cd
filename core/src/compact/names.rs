//! Short names: a table that only grows, whose positions, in base 62, stand for field names.
//!
//! In a stored document a name of only letters and digits is an id. Any other name stands for
//! itself, and a `~` in front lets one that would be misread do so too. An object whose one member
//! starts with `$` is kept whole.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::EncodingError;
use super::marks::{SHORT, is_own_field};
use crate::json::{Builder, Document, Kind, Label, Name, Naming, Node, Text};
use crate::schema::bson::wrapper::is_kept_whole;

const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The id of the name at `position` of a table.
pub fn short_id(position: usize) -> String {
    let mut id = if position < 62 { String::new() } else { short_id(position / 62) };
    id.push(char::from(DIGITS[position % 62]));
    id
}

/// The position that `name` stands for, if it is an id. One beyond any table is the largest.
#[inline(always)]
fn position(name: &str) -> Option<usize> {
    const NO_DIGIT: u8 = u8::MAX;
    const VALUES: [u8; 256] = {
        let (mut values, mut digit) = ([NO_DIGIT; 256], 0);
        while digit < DIGITS.len() {
            values[DIGITS[digit] as usize] = digit as u8;
            digit += 1;
        }
        values
    };
    let value = |byte: u8| Some(VALUES[usize::from(byte)]).filter(|it| *it != NO_DIGIT);
    let mut bytes = name.bytes();
    let first = usize::from(value(bytes.next()?)?);
    // No id has a leading zero, or `00` and `0` would be one name twice.
    let first = if first == 0 && name.len() > 1 { usize::MAX } else { first };
    bytes.try_fold(first, |sum, byte| {
        Some(sum.saturating_mul(62).saturating_add(value(byte)?.into()))
    })
}

/// Serialises as the list of names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Names {
    names: IndexSet<String>,
    /// One for each name.
    #[serde(skip)]
    labels: Vec<Label>,
}

impl<'de> Deserialize<'de> for Names {
    /// Dropping a repeated name would shift every id after it.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = Self::default();
        for name in Vec::<String>::deserialize(deserializer)? {
            if table.names.contains(&name) {
                return Err(de::Error::custom(format!("the table has {name:?} twice")));
            }
            table.add([&*name]);
        }
        Ok(table)
    }
}

impl Names {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn id(&self, name: &str) -> Option<String> {
        self.names.get_index_of(name).map(short_id)
    }

    /// Gives the next ids to those that have none.
    pub fn add<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        let new = names.into_iter().filter(|name| self.names.insert((*name).to_owned()));
        self.labels.extend(new.map(Label::new));
    }

    pub(super) fn shorten(&self, root: Node<'_>, out: &mut Text) -> Result<(), EncodingError> {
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
            None if position(name).is_some() || name.starts_with('~') => {
                out.name(&format!("~{name}"))
            }
            None => out.name(name),
        };
        self.shorten_value(member, out);
    }

    fn shorten_value(&self, value: Node<'_>, out: &mut Text) {
        let children = value.children();
        match value.kind() {
            Kind::Object if is_kept_whole(value) => out.value(value),
            Kind::Object => out.object(|out| children.for_each(|it| self.shorten_member(it, out))),
            Kind::Array => out.list(|out| children.for_each(|it| self.shorten_value(it, out))),
            _ => out.value(value),
        }
    }

    pub(super) fn expand<'a>(&'a self, document: &mut Document<'a>) -> Result<(), EncodingError> {
        if self.is_empty() {
            return Err(EncodingError::UnknownName(SHORT.to_owned()));
        }
        let may_repeat =
            document.root().children().any(|it| it.name() != SHORT && self.may_repeat(it));
        document.rebuild(|root, out| {
            out.container("", Kind::Object, |out| {
                for member in root.children().filter(|member| member.name() != SHORT) {
                    match is_own_field(member) {
                        true => out.copy(member.name(), member),
                        false => self.expand_value(member, out)?,
                    }
                }
                Ok::<_, EncodingError>(())
            })
        })?;
        if may_repeat { document.rebuild(|root, out| copy_once(root, out)) } else { Ok(()) }
    }

    fn may_repeat(&self, value: Node<'_>) -> bool {
        (position(value.name()).is_none() && self.has_twin(value.name()))
            || (value.is_container() && value.children().any(|child| self.may_repeat(child)))
    }

    /// Whether a name that is spelt out has another spelling. A program that sets a field by its
    /// long name leaves the id beside it.
    fn has_twin(&self, stored: &str) -> bool {
        match stored.strip_prefix('~') {
            Some(long) if position(long).is_none() && !long.starts_with('~') => true,
            long => self.names.contains(long.unwrap_or(stored)),
        }
    }

    #[inline(always)]
    fn expand_value<'n>(
        &'n self,
        value: Node<'n>,
        out: &mut Builder<'n, '_>,
    ) -> Result<(), EncodingError> {
        let stored = value.name();
        let name =
            self.long(stored).ok_or_else(|| EncodingError::UnknownName(stored.to_owned()))?;
        if value.is_container() && !is_kept_whole(value) {
            return self.expand_container(name, value, out);
        }
        out.copy(name, value);
        Ok(())
    }

    #[inline(always)]
    fn long<'n>(&'n self, stored: &'n str) -> Option<Name<'n>> {
        match position(stored) {
            Some(position) => self.labels.get(position).map(Name::from),
            None => Some(stored.strip_prefix('~').unwrap_or(stored).into()),
        }
    }

    fn expand_container<'n>(
        &'n self,
        name: Name<'n>,
        value: Node<'n>,
        out: &mut Builder<'n, '_>,
    ) -> Result<(), EncodingError> {
        out.container(name, value.kind(), |out| {
            for child in value.children() {
                self.expand_value(child, out)?;
            }
            Ok(())
        })
    }
}

/// A repeated name keeps its first place and its last value, as in parsing.
fn copy_once<'n>(value: Node<'n>, out: &mut Builder<'n, '_>) -> Result<(), EncodingError> {
    if !value.is_container() {
        out.copy(value.name(), value);
        return Ok(());
    }
    out.container(value.name(), value.kind(), |out| {
        if value.kind() == Kind::Array {
            return value.children().try_for_each(|item| copy_once(item, out));
        }
        let members: IndexMap<_, _> = value.children().map(|it| (it.name(), it)).collect();
        members.into_values().try_for_each(|member| copy_once(member, out))
    })
}

impl Naming for &Names {
    #[inline(always)]
    fn name<'n>(self, stored: &'n str, rest: &[u8]) -> Option<Name<'n>>
    where
        Self: 'n,
    {
        match stored.as_bytes() {
            // What these mean depends on where they are.
            [b'~'] => None,
            [b'_' | b'$', ..] if !rest.starts_with(b":\"") => None,
            _ if position(stored).is_some() => self.long(stored),
            _ => self.long(stored).filter(|_| !self.has_twin(stored)),
        }
    }
}

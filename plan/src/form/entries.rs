//! Nests the flat entries of a `FormData` by their names.
//!
//! Indexes stay names here, as only the schema says whether `rows.0` is an item or a field.

use alloc::vec::Vec;

use docschema_json::{Kind, Node, Table, Text, hash_text};

use super::Error;
use crate::Plan;
use crate::scope::Reach;
use crate::text::split_once;

pub const MAX_PARTS: usize = 32;

/// A value, a list or a group. Links are indexes of places, and 0 links to none.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    name: &'a str,
    value: Option<Node<'a>>,
    container: Option<Kind>,
    parent: usize,
    first: usize,
    last: usize,
    next: usize,
}

#[derive(Default)]
struct Tree<'a> {
    places: Vec<Place<'a>>,
    /// The members of groups, by [`Tree::key`].
    members: Table,
}

/// `entries` is a list of pairs of a name and a value.
pub fn nest(plan: &Plan, entries: Node<'_>) -> Result<Text, Error> {
    let (top, mut tree) = (plan.scope(&[plan.root()], Reach::Possible, None), Tree::default());
    tree.places.push(Place { container: Some(Kind::Object), ..Place::default() });
    for (index, entry) in (0..).zip(entries.children()) {
        let mut pair = entry.children();
        let Some((name, value)) = pair.next().map(Node::text).zip(pair.next()) else { continue };
        // A field's own name is taken whole, dots and all.
        let split = parts(name).filter(|_| !plan.declares(&top, name));
        let parts = split.as_deref().unwrap_or(core::slice::from_ref(&name));
        if parts.len() > MAX_PARTS {
            return Err(Error::LongName(index));
        }
        tree.insert(0, parts, value).ok_or(Error::Conflict(index))?;
    }
    let mut text = Text::default();
    tree.write(0, &mut text);
    Ok(text)
}

/// `items[0].qty` has the parts `items`, `0` and `qty`. The `[]` of `tags[]` is an empty part.
fn parts(mut rest: &str) -> Option<Vec<&str>> {
    let mut parts = Vec::new();
    loop {
        let inside = after(rest, b'[').filter(|_| !parts.is_empty());
        let (part, later) = match inside.and_then(|inside| split_once(inside, b']')) {
            Some(bracketed) => bracketed,
            None => {
                let length = rest.bytes().take_while(|byte| !matches!(byte, b'.' | b'[')).count();
                rest.split_at_checked(length).filter(|_| length > 0)?
            }
        };
        parts.push(part);
        rest = after(later, b'.').unwrap_or(later);
        if rest.is_empty() {
            return Some(parts);
        }
    }
}

fn after(text: &str, first: u8) -> Option<&str> {
    text.get(1..).filter(|_| text.as_bytes().first() == Some(&first))
}

impl<'a> Tree<'a> {
    fn add(&mut self, parent: usize, name: &'a str) -> usize {
        let new = self.places.len();
        self.places.push(Place { name, parent, ..Place::default() });
        match core::mem::replace(&mut self.places[parent].last, new) {
            0 => self.places[parent].first = new,
            previous => self.places[previous].next = new,
        }
        new
    }

    /// Where the table has the member `name` of `group`, or would have it.
    fn key(&self, group: usize, name: &str) -> u64 {
        let mut key = hash_text(group as u64, name);
        while let found @ 1.. = self.members.get(key) as usize
            && (self.places[found].parent, self.places[found].name) != (group, name)
        {
            key = key.wrapping_add(1);
        }
        key
    }

    fn member(&self, group: usize, name: &str) -> usize {
        self.members.get(self.key(group, name)) as usize
    }

    /// `None` when a value and a group claim the same place.
    fn insert(&mut self, at: usize, parts: &[&'a str], value: Node<'a>) -> Option<()> {
        let Place { value: earlier, container, last, .. } = self.places[at];
        let (part, rest) = parts.split_first().map_or(("", &[][..]), |(part, rest)| (*part, rest));
        if parts.is_empty() && earlier.is_none() && container.is_none() {
            self.places[at].value = Some(value);
            return Some(());
        }
        let is_group = container.map_or(!part.is_empty(), |kind| kind == Kind::Object);
        if is_group && (parts.is_empty() || earlier.is_some()) || !is_group && !part.is_empty() {
            return None;
        }
        self.places[at].container = Some(if is_group { Kind::Object } else { Kind::Array });
        let mut next = if is_group { self.member(at, part) } else { last };
        // A repeated name makes a list. So does a hidden input before `tags[]`, which makes sure
        // that the list is sent when no box is checked.
        if let Some(earlier) = self.places[at].value.take() {
            next = self.add(at, "");
            self.places[next].value = Some(earlier);
        }
        // With `items[].qty`, a row ends when one of its names comes again.
        let is_taken = |row| {
            rest.iter().try_fold(row, |it, part| Some(self.member(it, part)).filter(|it| *it != 0))
        };
        if next == 0 || !is_group && is_taken(next).is_some() {
            next = self.add(at, part);
            if is_group {
                *self.members.entry(self.key(at, part)) = next as u32;
            }
        }
        self.insert(next, rest, value)
    }

    fn write(&self, at: usize, text: &mut Text) {
        let Place { value, container, first, .. } = self.places[at];
        if let Some(value) = value {
            return text.value(value);
        }
        let (is_group, mut child) = (container == Some(Kind::Object), first);
        text.raw(if is_group { "{" } else { "[" });
        while child != 0 {
            if is_group {
                text.name(self.places[child].name);
            }
            self.write(child, text);
            child = self.places[child].next;
        }
        text.0.push(if is_group { b'}' } else { b']' });
    }
}

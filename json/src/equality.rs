//! Equality of values, however their numbers are spelt and their members ordered.

use crate::{Decimal, Kind, Node, Table};

/// Up to this many values are compared in pairs, which is quicker than hashing them.
const FEW: usize = 8;

/// `a == b`. WebAssembly would compare one byte at a time, and elsewhere it takes a call.
#[inline(always)]
pub fn same_text(a: &str, b: &str) -> bool {
    a.len() == b.len() && same_bytes(a.as_bytes(), b.as_bytes())
}

/// Most names take two overlapping reads, and no loop whose length would be mispredicted.
#[inline]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    match a.len() {
        8..=16 => same_ends::<8>(a, b),
        4..8 => same_ends::<4>(a, b),
        0..4 => a.iter().zip(b).all(|(a, b)| a == b),
        _ => {
            let mut words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
            words.all(|(a, b)| a == b) && same_ends::<8>(a, b)
        }
    }
}

#[inline]
pub(crate) fn mix(state: u64, word: u64) -> u64 {
    let product = (state.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product ^ product >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(32)
}

/// The same on every machine, so plans can hold tables that are laid out by it.
pub fn hash_text(seed: u64, text: &str) -> u64 {
    let (words, rest) = text.as_bytes().as_chunks();
    let state = words.iter().fold(seed, |state, word| mix(state, u64::from_le_bytes(*word)));
    mix(state, rest.iter().fold(1, |word, byte| word << 8 | u64::from(*byte)))
}

/// Differs between runs where addresses do, so that a document cannot be made to collide.
fn seed_of(value: Node<'_>) -> u64 {
    mix(1, value.address() as u64)
}

/// The members of a large object, by name. Of repeated names it has the last.
pub(crate) struct Members<'a> {
    object: Node<'a>,
    /// Twice a member's distance from the object, plus one once it has been taken.
    table: Table,
}

impl<'a> Members<'a> {
    pub fn of(object: Node<'a>) -> Self {
        let mut members = Self { object, table: Table::default() };
        for member in object.children() {
            *members.entry(member.name()) = 2 * member.distance_from(object);
        }
        members
    }

    /// The member `name`, the first time that it is asked for.
    pub fn take(&mut self, name: &str) -> Option<Node<'a>> {
        let entry = self.entry(name);
        let found = *entry;
        if found == 0 || found % 2 == 1 {
            return None;
        }
        *entry += 1;
        self.object.descendant(found / 2)
    }

    fn entry(&mut self, name: &str) -> &mut u32 {
        let mut key = hash_text(seed_of(self.object), name);
        let is_other = |found| {
            found != 0 && self.object.descendant(found / 2).is_some_and(|it| it.name() != name)
        };
        while is_other(self.table.get(key)) {
            key = key.wrapping_add(1);
        }
        self.table.entry(key)
    }
}

impl Node<'_> {
    #[inline(always)]
    pub fn equals(self, other: Node<'_>) -> bool {
        match self.kind() {
            Kind::String => other.kind() == Kind::String && same_text(self.text(), other.text()),
            _ => self.equals_as_value(other),
        }
    }

    fn equals_as_value(self, other: Node<'_>) -> bool {
        if self.is_number() && other.is_number() {
            return Decimal::new(self.text()).compare(&Decimal::new(other.text())).is_eq();
        }
        if self.kind() != other.kind() || self.size() != other.size() {
            return false;
        }
        let mut by_name = None;
        for (own, beside) in self.children().zip(other.children()) {
            let counterpart = match own.name() == beside.name() {
                true => Some(beside),
                false => by_name.get_or_insert_with(|| Members::of(other)).take(own.name()),
            };
            if !counterpart.is_some_and(|it| own.equals_as_value(it)) {
                return false;
            }
        }
        self.text() == other.text()
    }

    /// Equal for equal values, and the same on every machine.
    pub fn digest(self, seed: u64) -> u64 {
        if self.is_number() {
            return Decimal::new(self.text()).digest(seed);
        }
        let mut digest = hash_text(seed, self.text());
        for child in self.children() {
            digest = match self.kind() {
                Kind::Array => mix(digest, child.digest(seed)),
                _ => digest.wrapping_add(child.digest(hash_text(seed, child.name()))),
            };
        }
        mix(digest, if self.is_container() { self.kind() as u64 } else { 0 })
    }

    /// Whether no two of its items are equal.
    pub fn has_unique_items(self) -> bool {
        let (mut rest, mut seen) = (self.children(), Table::default());
        let is_short = rest.len() <= FEW;
        while let Some(item) = rest.next() {
            if is_short {
                if rest.clone().any(|later| item.equals(later)) {
                    return false;
                }
                continue;
            }
            let mut key = item.digest(seed_of(self));
            while let distance @ 1.. = seen.get(key) {
                if self.descendant(distance).is_some_and(|alike| alike.equals_as_value(item)) {
                    return false;
                }
                key = key.wrapping_add(1);
            }
            *seen.entry(key) = item.distance_from(self);
        }
        true
    }
}

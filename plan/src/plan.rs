//! A plan, and reading the parts of its [layout](crate::layout).

use alloc::vec::Vec;

use docschema_json::{Document, Name, Node, OwnedDocument, Refusal, same_text};

use crate::layout::{Header, Id, Keyword, PREAMBLE, hash_name};

/// A compiled schema. Threads can share it.
///
/// Reading past its end gives zeros, so a damaged plan cannot reach other memory.
pub struct Plan {
    words: Vec<u32>,
    constants: OwnedDocument,
    /// The format `regex`, which needs a parser of patterns that the host has and we do not carry.
    pub(crate) is_regex: fn(&str) -> bool,
}

/// The record of [`Keyword::Properties`].
#[derive(Clone, Copy)]
pub(crate) struct Properties<'p> {
    plan: &'p Plan,
    pub fields: &'p [[u32; 2]],
    table: &'p [u32],
    pub required: &'p [u32],
    pub patterns: &'p [[u32; 2]],
    pub additional: Id,
}

impl Plan {
    /// `constants` is the text of a JSON array.
    pub fn new(
        words: Vec<u32>,
        constants: Vec<u8>,
        is_regex: fn(&str) -> bool,
    ) -> Result<Self, Refusal> {
        Ok(Self { words, constants: OwnedDocument::new(constants)?, is_regex })
    }

    pub(crate) fn root(&self) -> Id {
        self.word(PREAMBLE)
    }

    pub(crate) fn depth_limit(&self) -> u32 {
        self.word(PREAMBLE + 1)
    }

    /// `document` as the schema sees it, if that is not whole.
    #[inline]
    pub(crate) fn visible<'d>(&self, document: &'d Document<'_>) -> Option<Document<'d>> {
        let hidden = self.properties(Some(self.word(PREAMBLE + 2)).filter(|at| *at != 0)?);
        document.without(&|member| hidden.field(name_of(member)).is_some())
    }

    #[inline(always)]
    pub(crate) fn word(&self, at: u32) -> u32 {
        self.words.get(at as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn record<const N: usize>(&self, at: u32) -> &[u32; N] {
        self.after(at).first_chunk().unwrap_or(&[0; N])
    }

    #[inline(always)]
    fn after(&self, at: u32) -> &[u32] {
        self.words.get(at as usize..).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn list(&self, at: u32) -> &[u32] {
        let words = self.after(at).split_first();
        words.and_then(|(length, rest)| rest.get(..*length as usize)).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn pairs(&self, at: u32) -> &[[u32; 2]] {
        self.list(at).as_chunks().0
    }

    #[inline]
    pub(crate) fn constant(&self, index: u32) -> Node<'_> {
        self.constants.item(index)
    }

    #[inline]
    pub(crate) fn text(&self, index: u32) -> &str {
        self.constant(index).text()
    }

    #[inline(always)]
    pub(crate) fn header(&self, id: Id) -> Header {
        Header(self.word(id))
    }

    /// Pairs of a keyword and its operand.
    #[inline]
    pub(crate) fn checks(&self, id: Id) -> &[[u32; 2]] {
        self.keywords(id, self.header(id).checks())
    }

    #[inline(always)]
    fn keywords(&self, id: Id, count: u32) -> &[[u32; 2]] {
        self.after(id.wrapping_add(1)).as_chunks().0.get(..count as usize).unwrap_or_default()
    }

    /// The operand of a check or annotation, or 0.
    pub(crate) fn operand(&self, id: Id, keyword: Keyword) -> u32 {
        let header = self.header(id);
        let all = self.keywords(id, header.checks() + (header.0 >> Header::ANNOTATIONS));
        all.iter().find(|[own, _]| *own == keyword as u32).map_or(0, |[_, operand]| *operand)
    }

    /// The constants of a subschema's `const`, or else of its `enum`.
    pub(crate) fn listed(&self, id: Id) -> Option<core::ops::Range<u32>> {
        let operands = [Keyword::Const, Keyword::Enum].map(|keyword| self.operand(id, keyword));
        let [first, count] = *self.record(operands.into_iter().find(|at| *at != 0)?);
        Some(self.constants_from(first, count))
    }

    /// Stops at the last constant, as a damaged plan may count billions.
    #[inline]
    pub(crate) fn constants_from(&self, first: u32, count: u32) -> core::ops::Range<u32> {
        first..first.wrapping_add(count).min(self.constants.root().children().len() as u32)
    }

    #[inline]
    pub(crate) fn properties(&self, at: u32) -> Properties<'_> {
        let [fields, table, required, patterns, additional] =
            if at == 0 { [0; 5] } else { *self.record(at) };
        Properties {
            plan: self,
            fields: self.pairs(fields),
            table: self.list(table),
            required: self.list(required),
            patterns: self.pairs(patterns),
            additional,
        }
    }

    /// A subschema's own properties, which may be none.
    pub(crate) fn properties_of(&self, id: Id) -> Properties<'_> {
        self.properties(self.operand(id, Keyword::Properties))
    }

    /// The subschema that a [`Keyword::Items`] record gives to the item at `index`.
    #[inline]
    pub(crate) fn item(&self, at: u32, index: u32) -> Id {
        let [leading, rest] = *self.record(at);
        self.list(leading).get(index as usize).copied().unwrap_or(rest)
    }
}

impl Properties<'_> {
    /// The flags and the subschema of the field `name`.
    #[inline(always)]
    pub fn field(&self, name: Name<'_>) -> Option<[u32; 2]> {
        search(self.table, hash_name(name, self.table.len()), |index| {
            let [own, id] = *self.fields.get(index as usize)?;
            same_text(self.plan.text(own >> 2), name.text).then_some([own, id])
        })
    }
}

/// What `found` gives for the first index in `table` that it takes.
#[inline(always)]
pub(crate) fn search<T>(table: &[u32], hash: usize, found: impl Fn(u32) -> Option<T>) -> Option<T> {
    for probe in 0..table.len() {
        let index = table.get(hash.wrapping_add(probe) & (table.len() - 1))?.checked_sub(1)?;
        if let hit @ Some(_) = found(index) {
            return hit;
        }
    }
    None
}

#[inline(always)]
pub(crate) fn name_of(member: Node<'_>) -> Name<'_> {
    Name { text: member.name(), hash: member.name_hash() }
}

#[test]
fn a_damaged_count_of_listed_values_stops_at_the_last_constant() {
    let enumeration = [1 << Header::CHECKS, Keyword::Enum as u32, 7, 1, u32::MAX - 1, 0];
    let words = [&[0, 4, 9, 0], &enumeration[..]].concat();
    let plan = Plan::new(words, b"[null, 1, 2]".to_vec(), |_| true).unwrap();
    assert_eq!(plan.listed(plan.root()), Some(1..3));
    // Past the last constant, a plan reads the list of them all.
    let accepts = |text: &str| plan.accepts(&Document::read(text.as_bytes(), false).unwrap());
    assert_eq!(["2", "3", "[null, 1, 2]"].map(accepts), [true, false, false]);
}

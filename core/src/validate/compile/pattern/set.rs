//! Sets of code points.

use regex_syntax::hir::{Class, HirKind};

const LAST: u32 = char::MAX as u32;
/// No later code point has another case.
const LAST_CASED: u32 = 0x1e943;

/// Gives the inclusive ranges of what stands between the braces of `\p{…}`, if it is a property.
pub type UnicodeProperty = fn(&str) -> Option<Vec<(u32, u32)>>;

pub fn unicode_tables(property: &str) -> Option<Vec<(u32, u32)>> {
    match regex_syntax::parse(&format!(r"\p{{{property}}}")).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => {
            Some(class.iter().map(|range| (range.start().into(), range.end().into())).collect())
        }
        HirKind::Literal(only) => {
            Some(str::from_utf8(&only.0).ok()?.chars().map(|it| (it.into(), it.into())).collect())
        }
        _ => None,
    }
}

/// Inclusive ranges, in order and apart.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Set(Vec<(u32, u32)>);

impl Set {
    pub fn new(mut ranges: Vec<(u32, u32)>) -> Self {
        ranges.sort_unstable();
        ranges.dedup_by(|later, kept| {
            let touches = later.0 <= kept.1 + 1;
            kept.1 = if touches { kept.1.max(later.1) } else { kept.1 };
            touches
        });
        Self(ranges)
    }

    pub fn any() -> Self {
        Self(vec![(0, LAST)])
    }

    pub fn line_ends() -> Self {
        Self(vec![(0xa, 0xa), (0xd, 0xd), (0x2028, 0x2029)])
    }

    /// `\d`, `\s` or `\w`, as JavaScript has them.
    pub fn shorthand(letter: char) -> Self {
        const SPACES: [u32; 7] = [0x20, 0xa0, 0x1680, 0x202f, 0x205f, 0x3000, 0xfeff];
        match letter {
            'd' => Self(vec![(0x30, 0x39)]),
            'w' => Self(vec![(0x30, 0x39), (0x41, 0x5a), (0x5f, 0x5f), (0x61, 0x7a)]),
            _ => Self::new(
                [&SPACES.map(|it| (it, it))[..], &[(9, 0xd), (0x2000, 0x200a), (0x2028, 0x2029)]]
                    .concat(),
            ),
        }
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn negated(&self) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|(_, last)| last + 1));
        let ends = self.0.iter().map(|(first, _)| *first).chain([LAST + 1]);
        Self(
            starts
                .zip(ends)
                .filter(|(start, end)| start < end)
                .map(|(start, end)| (start, end - 1))
                .collect(),
        )
    }

    pub fn in_either_case(&self) -> Self {
        let mut ranges = self.0.clone();
        let members = self.0.iter().flat_map(|(first, last)| *first..=LAST_CASED.min(*last));
        for member in members.filter_map(char::from_u32) {
            let (mut lower, mut upper) = (member.to_lowercase(), member.to_uppercase());
            let others = [(lower.len(), lower.next()), (upper.len(), upper.next())];
            let others = others
                .into_iter()
                .filter_map(|(length, other)| other.filter(|it| length == 1 && *it != member));
            ranges.extend(others.map(|other| (u32::from(other), u32::from(other))));
        }
        Self::new(ranges)
    }

    /// One bit for each ASCII member.
    pub fn ascii_bits(&self) -> u128 {
        let ascii = self.0.iter().take_while(|(first, _)| *first < 0x80);
        ascii.fold(0, |bits, (first, last)| {
            bits | u128::MAX << first & u128::MAX >> (0x7f - 0x7f.min(*last))
        })
    }

    pub fn goes_beyond_ascii(&self) -> bool {
        self.0.last().is_some_and(|(_, last)| *last >= 0x80)
    }

    /// The code points beyond ASCII at which membership changes.
    pub fn changes(&self) -> Vec<u32> {
        let wide = self.0.iter().filter(|(_, last)| *last >= 0x80);
        wide.flat_map(|(first, last)| [0x80.max(*first), last + 1])
            .filter(|it| *it <= LAST)
            .collect()
    }
}

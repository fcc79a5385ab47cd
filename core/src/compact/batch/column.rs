//! The values of one field in a batch, as typed arrays.

use std::borrow::Cow;

use wide::i8x16;

use super::check_text;
use super::distinct::Distinct;
use crate::compact::EncodingError;
use crate::json::{EXACT_INTEGERS, Kind, Node, Text};

/// The code of a document that lacks the field.
pub(super) const NO_VALUE: i32 = -1;
/// A float tells apart all decimals with this many digits.
const FLOAT_DIGITS: usize = 15;

#[derive(Debug, Clone, PartialEq)]
pub enum Column<'a> {
    Numbers(Vec<f64>),
    /// Values, and for each document the position of its own among them, or -1.
    Coded {
        labels: Labels<'a>,
        codes: Vec<i32>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Labels<'a> {
    Lines(Lines<'a>),
    /// A JSON list, and whether floats hold all its numbers.
    Json {
        list: Vec<u8>,
        fits_floats: bool,
    },
}

/// Strings, with a line feed between them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lines<'a> {
    pub text: Cow<'a, str>,
    /// The offset at which each ends.
    pub ends: Vec<u32>,
}

impl<'a> Lines<'a> {
    /// Lines are short, so a search for each would take several times as long as this one pass.
    pub(super) fn new(text: Cow<'a, str>) -> Self {
        let (blocks, last) = text.as_bytes().as_chunks::<16>();
        let mut padded = [0; 16];
        padded[..last.len()].copy_from_slice(last);
        let mut ends = Vec::with_capacity(blocks.len() + 2);
        for (start, block) in (0..).step_by(16).zip(blocks.iter().chain([&padded])) {
            let block: i8x16 = wide::bytemuck::cast(*block);
            let mut feeds = block.simd_eq(i8x16::splat(b'\n'.cast_signed())).to_bitmask();
            while feeds != 0 {
                ends.push(start + feeds.trailing_zeros());
                feeds &= feeds - 1;
            }
        }
        ends.push(text.len() as u32);
        Self { text, ends }
    }

    /// If the values are strings without line feeds, and there are any.
    pub(super) fn joining(values: &[Node<'_>]) -> Option<Self> {
        let mut text = String::with_capacity(values.iter().map(|it| it.text().len() + 1).sum());
        for value in values {
            text.push_str(value.as_str()?);
            text.push('\n');
        }
        text.pop();
        Some(Self::new(text.into())).filter(|lines| lines.ends.len() == values.len())
    }
}

impl Labels<'_> {
    fn of(values: &[Node<'_>]) -> Result<Self, EncodingError> {
        if let Some(lines) = Lines::joining(values) {
            return Ok(Self::Lines(lines));
        }
        let mut list = Text::default();
        list.list(|out| {
            values.iter().try_for_each(|value| {
                out.value(*value);
                check_text(out)
            })
        })?;
        Ok(Self::Json { list: list.0, fits_floats: values.iter().all(|it| fits_floats(*it)) })
    }
}

#[derive(Clone, Copy)]
enum Precision {
    Rounded,
    Exact,
}

impl Column<'_> {
    /// As a chart wants it: a field with only numbers and nulls is numbers, with NaN for null.
    pub(super) fn for_charts(values: &[Node<'_>]) -> Result<Self, EncodingError> {
        Self::numbers(values, Precision::Rounded).map_or_else(|| Self::coded(values), Ok)
    }

    /// With nothing rounded, and no list or object that two documents share.
    pub(super) fn exact(values: &[Node<'_>]) -> Result<Self, EncodingError> {
        if let Some(numbers) = Self::numbers(values, Precision::Exact) {
            return Ok(numbers);
        }
        if !values.iter().any(|value| value.is_container()) {
            return Self::coded(values);
        }
        Ok(Self::Coded { labels: Labels::of(values)?, codes: (0..values.len() as i32).collect() })
    }

    fn numbers(values: &[Node<'_>], precision: Precision) -> Option<Self> {
        let (mut numbers, mut last) = (Vec::with_capacity(values.len()), ("", 0.0));
        for value in values {
            let text = value.text();
            let number = match (value.kind(), precision) {
                (Kind::Null, Precision::Rounded) => f64::NAN,
                // Long decimals are slow to read, and in a series they often repeat.
                (Kind::Decimal, _) if text.len() > FLOAT_DIGITS && text == last.0 => last.1,
                (_, Precision::Rounded) => number(*value)?,
                (_, Precision::Exact) => exact_number(*value)?,
            };
            numbers.push(number);
            last = (text, number);
        }
        Some(Self::Numbers(numbers))
    }

    fn coded(values: &[Node<'_>]) -> Result<Self, EncodingError> {
        let Distinct { values, codes } = Distinct::of(values);
        Ok(Self::Coded { labels: Labels::of(&values)?, codes })
    }

    /// From one item for each of `rows` to one for each of `count` documents.
    pub(super) fn spread(self, rows: &[i32], count: usize) -> Self {
        fn spread<T: Copy>(items: &[T], rows: &[i32], mut all: Vec<T>) -> Vec<T> {
            rows.iter().zip(items).for_each(|(row, item)| all[*row as usize] = *item);
            all
        }
        match self {
            Self::Numbers(numbers) => Self::Numbers(spread(&numbers, rows, vec![f64::NAN; count])),
            Self::Coded { labels, codes } => {
                Self::Coded { labels, codes: spread(&codes, rows, vec![NO_VALUE; count]) }
            }
        }
    }
}

/// An integer that a float would round is no measurement but an id, and keeps its digits.
#[inline(always)]
fn number(value: Node<'_>) -> Option<f64> {
    let text = value.text();
    match value.kind() {
        Kind::Integer | Kind::Decimal if text.len() <= FLOAT_DIGITS => short_number(text),
        Kind::Integer => text.parse().ok().filter(|it: &f64| it.abs() < EXACT_INTEGERS),
        Kind::Decimal => text.parse().ok(),
        _ => None,
    }
}

/// Its digits and a power of ten are both exact as floats, so one division rounds correctly.
#[inline(always)]
fn short_number(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix('-');
    let (mut digits, mut scale, mut step) = (0_i64, 1_i64, 1);
    for byte in unsigned.unwrap_or(text).bytes() {
        match byte {
            b'0'..=b'9' => (digits, scale) = (digits * 10 + i64::from(byte - b'0'), scale * step),
            b'.' => step = 10,
            _ => return text.parse().ok(),
        }
    }
    let size = if scale == 1 { digits as f64 } else { digits as f64 / scale as f64 };
    Some(if unsigned.is_some() { -size } else { size })
}

/// A float that prints with the digits of `value`.
#[inline(always)]
fn exact_number(value: Node<'_>) -> Option<f64> {
    let (number, text) = (number(value)?, value.text());
    let is_short = text.len() <= FLOAT_DIGITS && (number.is_normal() || !text.contains(['e', 'E']));
    let is_exact =
        is_short || value.kind() == Kind::Integer || zmij::Buffer::new().format(number) == text;
    is_exact.then_some(number)
}

fn fits_floats(value: Node<'_>) -> bool {
    match value.kind() {
        Kind::Integer | Kind::Decimal => exact_number(value).is_some(),
        _ => value.children().all(fits_floats),
    }
}

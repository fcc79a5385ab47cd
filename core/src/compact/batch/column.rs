//! One field of every document in a batch, as a chart wants it.

use std::borrow::Cow;

use ahash::AHashMap;

use crate::json::{Kind, Node, Text};

/// The code of a document that lacks the field.
pub(super) const NO_VALUE: i32 = -1;
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[derive(Debug, Clone, PartialEq)]
pub enum Column<'a> {
    /// For a field with only numbers and nulls. Null and no value are both NaN.
    Numbers(Vec<f64>),
    /// For any other: the distinct values, and for each document the position of its own, or -1.
    Coded { labels: Labels<'a>, codes: Vec<i32> },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Labels<'a> {
    /// Strings, with a line feed between them.
    Lines(Cow<'a, str>),
    /// A JSON list.
    Json(Vec<u8>),
}

impl Column<'_> {
    pub(super) fn of<'n>(cells: impl ExactSizeIterator<Item = Option<Node<'n>>> + Clone) -> Self {
        let mut numbers = Vec::with_capacity(cells.len());
        numbers.extend(cells.clone().map_while(|cell| cell.map_or(Some(f64::NAN), number)));
        if numbers.len() == cells.len() {
            return Self::Numbers(numbers);
        }
        let mut distinct = Distinct::default();
        let codes = cells.map(|cell| cell.map_or(NO_VALUE, |it| distinct.add(it) as i32)).collect();
        let labels = match lines(&distinct.values) {
            Some(lines) => Labels::Lines(lines.into()),
            None => {
                let mut list = Text::default();
                list.list(|out| distinct.values.iter().for_each(|value| out.value(*value)));
                Labels::Json(list.0)
            }
        };
        Self::Coded { labels, codes }
    }
}

/// An integer that a float would round is no measurement but an id, and keeps its digits.
#[inline]
fn number(value: Node<'_>) -> Option<f64> {
    match value.kind() {
        Kind::Null => Some(f64::NAN),
        Kind::Integer if value.text() == "-0" => Some(-0.0),
        Kind::Integer => {
            let number = value.text().parse::<i64>().ok()? as f64;
            (number.abs() <= MAX_SAFE_INTEGER).then_some(number)
        }
        Kind::Decimal => value.text().parse().ok(),
        _ => None,
    }
}

/// The values joined by line feeds, if they are strings that hold none.
pub(super) fn lines(values: &[Node<'_>]) -> Option<String> {
    let texts: Vec<&str> = values.iter().map(|value| value.as_str()).collect::<Option<_>>()?;
    let joined = texts.join("\n");
    (memchr::memchr_iter(b'\n', joined.as_bytes()).count() + 1 == texts.len()).then_some(joined)
}

/// Values that are written differently, in the order in which they were first seen.
#[derive(Default)]
pub(super) struct Distinct<'n> {
    pub values: Vec<Node<'n>>,
    strings: AHashMap<&'n str, u32>,
    others: AHashMap<Cow<'n, [u8]>, u32>,
}

impl<'n> Distinct<'n> {
    /// Gives the value's position.
    #[inline]
    pub fn add(&mut self, value: Node<'n>) -> u32 {
        let add = || {
            self.values.push(value);
            self.values.len() as u32 - 1
        };
        match value.as_str() {
            Some(text) => *self.strings.entry(text).or_insert_with(add),
            None => *self.others.entry(spelling(value)).or_insert_with(add),
        }
    }
}

fn spelling(value: Node<'_>) -> Cow<'_, [u8]> {
    if !value.is_container() {
        return value.text().as_bytes().into();
    }
    let mut text = Text::default();
    text.value(value);
    text.0.into()
}

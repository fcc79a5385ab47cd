//! The type of a column that no schema describes: the one that all its cells have.

use serde_json::Value;

use super::cell::Takes;
use super::{DateOrder, Notation, date, number};
use crate::json;
use crate::validate::typed_boolean;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Number,
    Boolean,
    Date(DateOrder),
    Json,
}

const DAY_FIRST: Kind = Kind::Date(DateOrder::DayFirst);
const MONTH_FIRST: Kind = Kind::Date(DateOrder::MonthFirst);

/// What a column can still be. `None` before its first value.
#[derive(Clone, Default)]
pub(super) struct Guess(Option<Vec<Kind>>);

impl Guess {
    pub fn add(&mut self, cell: &str, notation: Notation) {
        let cell = cell.trim();
        if !cell.is_empty() {
            let all = || vec![Kind::Number, Kind::Boolean, DAY_FIRST, MONTH_FIRST, Kind::Json];
            self.0.get_or_insert_with(all).retain(|kind| kind.fits(cell, notation));
        }
    }

    pub fn takes(&self) -> Takes {
        match self.0.as_deref().unwrap_or_default() {
            [Kind::Number, ..] => Takes::only("number"),
            [Kind::Boolean, ..] => Takes::only("boolean"),
            [Kind::Date(_), Kind::Date(_), ..] => Takes::dates(None),
            [Kind::Date(order), ..] => Takes::dates(Some(*order)),
            [Kind::Json, ..] => Takes::only("array"),
            [] => Takes::default(),
        }
    }
}

impl Kind {
    fn fits(self, cell: &str, notation: Notation) -> bool {
        match self {
            // Postcodes and telephone numbers are text.
            Self::Number if cell.starts_with('+') || number::has_leading_zero(cell) => false,
            Self::Number => number::read(cell, notation)
                .map_or(notation.decimal.is_none(), |number| number.is_some()),
            Self::Boolean => cell.len() > 1 && typed_boolean(cell).is_some(),
            Self::Date(order) => {
                notation.dates.is_none_or(|given| given == order) && date::fits(cell, order)
            }
            Self::Json => {
                cell.starts_with(['[', '{']) && json::parse::<Value>(cell.as_bytes()).is_ok()
            }
        }
    }
}

//! Dates as spreadsheets save them.

use serde::{Deserialize, Serialize};

use super::Ambiguous;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Respells three numbers, of which the year has four digits, as `2030-12-31`.
pub(super) fn read(cell: &str, order: Option<DateOrder>) -> Result<Option<String>, Ambiguous> {
    let number = |part: &str| Some((part.len(), part.parse::<u16>().ok()?));
    let parts: Option<Vec<_>> = cell.trim().split(['/', '.', '-']).map(number).collect();
    let (year, month, day) = match (parts.unwrap_or_default().as_slice(), order) {
        (&[(4, year), (1..=2, month), (1..=2, day)], _) => (year, month, day),
        (&[(1..=2, first), (1..=2, second), (4, year)], order) => match order {
            Some(DateOrder::DayFirst) => (year, second, first),
            Some(DateOrder::MonthFirst) => (year, first, second),
            None if first > 12 || second > 12 || first == second => {
                (year, first.min(second), first.max(second))
            }
            None => return Err(Ambiguous),
        },
        _ => return Ok(None),
    };
    Ok(Some(format!("{year:04}-{month:02}-{day:02}")))
}

/// Whether it has a month and a day when read in this order.
pub(super) fn fits(cell: &str, order: DateOrder) -> bool {
    let Ok(Some(date)) = read(cell, Some(order)) else { return false };
    ("01"..="12").contains(&&date[5..7]) && ("01"..="31").contains(&&date[8..])
}

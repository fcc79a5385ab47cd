//! Numbers as spreadsheets show them, with grouped digits or a decimal comma.

use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::{Ambiguous, Notation};
use crate::validate::typed_number;

const GROUPING: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

pub(super) fn read(cell: &str, notation: Notation) -> Result<Option<Number>, Ambiguous> {
    let Notation { decimal, has_semicolons, .. } = notation;
    if decimal != Some(DecimalMark::Comma) && !has_semicolons && !cell.contains(',') {
        return Ok(with_mark(cell, '.'));
    }
    let (point, comma) = (with_mark(cell, '.'), with_mark(cell, ','));
    if let Some(mark) = decimal {
        let (own, other) = if mark == DecimalMark::Point { (point, comma) } else { (comma, point) };
        return if own.is_none() && other.is_some() { Err(Ambiguous) } else { Ok(own) };
    }
    match (point, comma) {
        (Some(point), Some(comma)) if point != comma => Err(Ambiguous),
        // Reading it would hide that this file's `1.234` may be a thousand.
        (None, Some(_)) if !has_semicolons => Err(Ambiguous),
        (point, comma) => Ok(point.or(comma)),
    }
}

fn with_mark(cell: &str, mark: char) -> Option<Number> {
    let cell = cell.trim();
    let (whole, fraction) = cell.split_at(cell.find(mark).unwrap_or(cell.len()));
    let digits = whole.strip_prefix(['+', '-', '−']).unwrap_or(whole);
    let sign = if whole.starts_with(['-', '−']) { "-" } else { "+" };
    let mut groups = digits.split(GROUPING);
    let mut plain = groups.next()?.to_owned();
    let may_lead = (1..=3).contains(&plain.len()) && !plain.starts_with('0');
    for group in groups {
        let is_thousands = group.len() == 3 && group.bytes().all(|it| it.is_ascii_digit());
        plain.push_str((may_lead && is_thousands).then_some(group)?);
    }
    typed_number(&format!("{sign}{plain}{}", fraction.replacen(mark, ".", 1)))
}

pub(super) fn has_leading_zero(cell: &str) -> bool {
    let digits = cell.trim().trim_start_matches(['+', '-', '−']);
    digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|it| it.is_ascii_digit())
}

/// Whether it is like `1.23457E+17`, which is how a spreadsheet shows twelve digits or more.
pub(super) fn is_abridged(number: &Number) -> bool {
    let Some((digits, power)) = number.as_str().split_once(['e', 'E']) else { return false };
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    power.parse::<usize>().is_ok_and(|power| power >= 11 && power > decimals)
}

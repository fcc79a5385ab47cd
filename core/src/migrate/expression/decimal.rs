//! Arithmetic on numbers as they are written, so that `19.9 * 100` is 1990.

use bigdecimal::{BigDecimal, RoundingMode};
use cel::Value;

use super::values;
use crate::json::EXACT_INTEGERS;

/// Bounds a number's digits and its exponent.
const MAX_LENGTH: usize = 400;
/// As many as a database's decimal type holds.
const MAX_KEPT_DIGITS: u64 = 34;

pub type Operation = fn(&BigDecimal, &BigDecimal) -> Option<BigDecimal>;

/// Also tells whether it has more digits than a float.
fn read(value: &Value) -> Option<(BigDecimal, bool)> {
    match value {
        Value::Int(it) => Some(((*it).into(), it.unsigned_abs() as f64 >= EXACT_INTEGERS)),
        Value::UInt(it) => Some(((*it).into(), *it as f64 >= EXACT_INTEGERS)),
        Value::Float(it) => Some((shortest(*it)?, false)),
        _ => {
            let text = values::digits(value).filter(|it| it.is_f64())?.as_str();
            let exact: BigDecimal = Some(text).filter(|it| it.len() <= MAX_LENGTH)?.parse().ok()?;
            (exact.fractional_digit_count().unsigned_abs() <= MAX_LENGTH as u64)
                .then_some((exact, true))
        }
    }
}

fn shortest(float: f64) -> Option<BigDecimal> {
    zmij::Buffer::new().format(float).parse().ok()
}

fn nearest(exact: &BigDecimal) -> Option<f64> {
    exact.to_scientific_notation().parse().ok()
}

/// The float nearest to the exact result, or that itself if an operand was more precise than floats.
pub fn apply(operation: Operation, left: &Value, right: &Value) -> Option<Value> {
    let ((left, is_long), (right, is_long_too)) = (read(left)?, read(right)?);
    let exact = operation(&left, &right)?;
    if is_long || is_long_too {
        let exact = exact.normalized();
        if exact.digits() <= MAX_KEPT_DIGITS {
            let text = crate::json::whole(&exact.to_string()).unwrap_or_else(|| exact.to_string());
            return Some(values::from_json(&text.parse::<serde_json::Value>().ok()?));
        }
    }
    nearest(&exact).map(Value::Float)
}

/// Halves go away from zero.
pub fn round(number: f64, digits: f64) -> f64 {
    let digits = digits.clamp(-(MAX_LENGTH as f64), MAX_LENGTH as f64) as i64;
    let rounded = shortest(number).map(|it| it.with_scale_round(digits, RoundingMode::HalfUp));
    rounded.as_ref().and_then(nearest).unwrap_or(number)
}

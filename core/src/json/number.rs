//! Numbers by their value, however they are spelt.

use bigdecimal::BigDecimal;

/// An integer is written out in full, which `1e999999999` must not ask for.
const MAX_EXPONENT: u64 = 400;

/// The plain digits of a number such as `1.5e3`, if it is an integer.
pub(crate) fn whole(number: &str) -> Option<String> {
    let exact: BigDecimal = number.parse().ok()?;
    let is_whole =
        exact.fractional_digit_count().unsigned_abs() <= MAX_EXPONENT && exact.is_integer();
    is_whole.then(|| exact.with_scale(0).to_plain_string())
}

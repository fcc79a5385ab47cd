//! Exact arithmetic on the digits of a JSON number, whatever their count.

use core::cmp::Ordering;

use crate::equality::mix;

/// Exponents saturate here, far beyond any number that has been written out.
const MAX_EXPONENT: i64 = i64::MAX / 16;

/// The order of two JSON numbers. Without exponents, their first few digits mostly decide it.
#[inline]
pub fn compare_numbers(a: &str, b: &str) -> Ordering {
    let (Some((sign, a)), Some((other_sign, b))) = (sign_and_digits(a), sign_and_digits(b)) else {
        return Decimal::new(a).compare(&Decimal::new(b));
    };
    if sign != other_sign {
        return sign.cmp(&other_sign);
    }
    let whole_length = |digits: &[u8]| digits.iter().take_while(|it| **it != b'.').count();
    let size = whole_length(a).cmp(&whole_length(b)).then_with(|| {
        // The shorter one goes on with zeros, and both have their point in one place.
        let digit = |digits: &[u8], at| digits.get(at).map_or(b'0', |it: &u8| b'0'.max(*it));
        let mut orders = (0..a.len().max(b.len())).map(|at| digit(a, at).cmp(&digit(b, at)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
    if sign < 0 { size.reverse() } else { size }
}

/// `None` for a number with an exponent.
#[inline]
fn sign_and_digits(number: &str) -> Option<(i8, &[u8])> {
    let (sign, digits) = match number.as_bytes() {
        [b'-', digits @ ..] => (-1, digits),
        digits => (1, digits),
    };
    match digits.iter().fold(b'0', |highest, byte| highest.max(*byte)) {
        b'0' => Some((0, digits)),
        b'1'..=b'9' => Some((sign, digits)),
        _ => None,
    }
}

/// `sign` times `0.figures` times ten to the `magnitude`.
pub struct Decimal<'a> {
    sign: i8,
    /// From the first digit that is not 0 to the last. The decimal point may be among them.
    figures: &'a [u8],
    magnitude: i64,
    /// The power of ten of the last figure.
    lowest: i64,
}

impl<'a> Decimal<'a> {
    /// `text` is a JSON number.
    pub fn new(text: &'a str) -> Self {
        let text = text.as_bytes();
        let (mut first, mut last, mut point, mut end) = (usize::MAX, 0, usize::MAX, 0);
        while let Some(byte @ ..=b'9') = text.get(end) {
            match byte {
                b'1'.. => (first, last) = (first.min(end), end),
                b'.' => point = end,
                _ => {}
            }
            end += 1;
        }
        let Some(figures) = text.get(first..last + 1) else {
            return Self { sign: 0, figures: &[], magnitude: 0, lowest: 0 };
        };
        let (mut exponent, mut direction) = (0, 1);
        for byte in text.iter().skip(end) {
            match byte {
                b'0'..=b'9' => exponent = MAX_EXPONENT.min(10 * exponent + i64::from(byte - b'0')),
                b'-' => direction = -1,
                _ => {}
            }
        }
        let point = point.min(end);
        let power = |at| direction * exponent + point as i64 - at as i64 - i64::from(at < point);
        let sign = if text.first() == Some(&b'-') { -1 } else { 1 };
        Self { sign, figures, magnitude: power(first) + 1, lowest: power(last) }
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.figures.iter().filter(|byte| **byte != b'.').map(|byte| byte & 15)
    }

    /// How many digits it has, without leading and trailing zeros.
    pub fn precision(&self) -> i64 {
        self.magnitude - self.lowest
    }

    /// Its whole part, saturating at 0 and at the largest.
    pub fn to_count(&self) -> u64 {
        let digits =
            self.digits().chain(core::iter::repeat(0)).take(self.magnitude.clamp(0, 21) as usize);
        let whole = digits
            .fold(0_u64, |count, digit| count.saturating_mul(10).saturating_add(digit.into()));
        if self.sign < 0 { 0 } else { whole }
    }

    pub fn is_whole(&self) -> bool {
        self.lowest >= 0
    }

    pub fn compare(&self, other: &Decimal<'_>) -> Ordering {
        let size =
            self.magnitude.cmp(&other.magnitude).then_with(|| self.digits().cmp(other.digits()));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { size.reverse() } else { size })
    }

    /// The most [precision](Self::precision) that a divisor may have.
    pub const MAX_DIVISOR_DIGITS: i64 = 37;

    pub fn is_multiple_of(&self, divisor: &Decimal<'_>) -> bool {
        // The last figure is not 0, so no divisor with a higher last figure can reach it.
        if self.sign == 0 || divisor.sign == 0 || self.lowest < divisor.lowest {
            return self.sign == 0;
        }
        let append = |number: u128, digit| {
            (number << 3).wrapping_add(number << 1).wrapping_add(u128::from(digit))
        };
        let modulus = divisor.digits().fold(0, append);
        // Once the zeros have supplied all the modulus's twos and fives, more change nothing.
        let zeros = (self.lowest - divisor.lowest).min(4 * divisor.precision());
        let (mut digits, mut remainder) = (self.digits(), 0);
        for _ in 0..if modulus > 1 { self.precision() + zeros } else { 0 } {
            remainder = append(remainder, digits.next().unwrap_or(0));
            while remainder >= modulus {
                remainder -= modulus;
            }
        }
        remainder == 0
    }

    pub(crate) fn digest(&self, seed: u64) -> u64 {
        let start = mix(seed, (4 * self.magnitude + i64::from(self.sign)).cast_unsigned());
        self.digits().fold(start, |state, digit| mix(state, digit.into()))
    }
}

//! The narrowest machine type that holds every number of one place.

use super::values::Values;

/// A double that is printed so as to read back has at most this many significant digits.
const DOUBLE_DIGITS: usize = 17;
const MAX_EXACT_IN_DOUBLE: u64 = 1 << 53;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NumberKind {
    Int32,
    Int64,
    Double,
    Decimal,
}

impl NumberKind {
    /// As OpenAPI's registry of formats spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Double => "double",
            Self::Decimal => "decimal",
        }
    }
}

/// The least type that holds a number, among those of its own spelling.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    #[default]
    Int32,
    /// A double holds it too.
    Int53,
    Int64,
    Unbounded,
}

#[derive(Debug, Clone, Default)]
pub struct Numbers {
    pub count: u64,
    /// Whether any was written with a fraction or an exponent.
    pub fractional: bool,
    /// Whether there were numbers of which nothing is known.
    pub unexamined: bool,
    width: Width,
    /// The most digits before the point, and after it.
    pub whole_digits: u32,
    pub scale: u32,
    pub values: Values,
}

impl Numbers {
    #[inline]
    pub fn add_integer(&mut self, text: &str) {
        let digits = text.len() - usize::from(text.starts_with('-'));
        if digits > 9 {
            self.width = self.width.max(match text.parse::<i64>() {
                Ok(value) if i32::try_from(value).is_ok() => Width::Int32,
                Ok(value) if value.unsigned_abs() <= MAX_EXACT_IN_DOUBLE => Width::Int53,
                Ok(_) => Width::Int64,
                Err(_) => Width::Unbounded,
            });
        }
        self.whole_digits = self.whole_digits.max(digits as u32);
        self.count += 1;
        self.values.add(text, 1);
    }

    pub fn add_fractional(&mut self, text: &str) {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = match unsigned.bytes().position(|byte| byte > b'9') {
            Some(at) => (&unsigned[..at], unsigned[at + 1..].parse().unwrap_or(i32::MAX)),
            None => (unsigned, 0),
        };
        let whole = mantissa.bytes().position(|byte| byte == b'.').unwrap_or(mantissa.len());
        let fraction = mantissa.len().saturating_sub(whole + 1);
        let moved = |digits: usize, by: i64| (digits as i64 + by).clamp(0, i32::MAX.into()) as u32;
        self.whole_digits = self.whole_digits.max(moved(whole, exponent.into()));
        self.scale = self.scale.max(moved(fraction, -i64::from(exponent)));
        if (whole + fraction > DOUBLE_DIGITS || exponent != 0) && !fits_double(text, mantissa) {
            self.width = Width::Unbounded;
        }
        self.fractional = true;
        self.count += 1;
        self.values.add(text, 1);
    }

    pub fn merge(&mut self, later: &Self) {
        self.count += later.count;
        self.fractional |= later.fractional;
        self.unexamined |= later.unexamined;
        self.width = self.width.max(later.width);
        self.whole_digits = self.whole_digits.max(later.whole_digits);
        self.scale = self.scale.max(later.scale);
        self.values.merge(&later.values);
    }

    pub fn kind(&self) -> Option<NumberKind> {
        (!self.unexamined).then_some(match (self.fractional, self.width) {
            (false, Width::Int32) => NumberKind::Int32,
            (false, Width::Int53 | Width::Int64) => NumberKind::Int64,
            (true, Width::Int32 | Width::Int53) => NumberKind::Double,
            _ => NumberKind::Decimal,
        })
    }
}

fn fits_double(text: &str, mantissa: &str) -> bool {
    let significant = mantissa.trim_matches(['0', '.']);
    let digits = significant.bytes().filter(u8::is_ascii_digit).count();
    let in_range = || text.parse::<f64>().is_ok_and(|value| value.is_finite() && value != 0.0);
    digits == 0 || (digits <= DOUBLE_DIGITS && in_range())
}

//! Checks bounds in schemas that have a decimal one, such as `"minimum": 0.01`.
//!
//! `jsonschema` compares each value with such a bound as a fraction of big integers, which takes
//! longer than the rest of a document. Rounding keeps order, so only a tie of floats needs more.

use std::cmp::Ordering;

use jsonschema::json::{Json, JsonNumber, Node};
use jsonschema::{Keyword, ValidationError};
use jsonschema_value::numeric::bignum::Decimal;
use serde_json::{Map, Value};

/// Each keyword, its exclusive form, and the side of the limit on which values pass.
pub const KEYWORDS: [(&str, &str, Ordering); 4] = [
    ("minimum", "exclusiveMinimum", Ordering::Greater),
    ("exclusiveMinimum", "exclusiveMinimum", Ordering::Greater),
    ("maximum", "exclusiveMaximum", Ordering::Less),
    ("exclusiveMaximum", "exclusiveMaximum", Ordering::Less),
];

/// Whether a member of a schema is a bound that is not an integer.
pub fn is_decimal(name: &str, value: &Value) -> bool {
    value.as_number().is_some_and(|limit| !limit.is_i64() && !limit.is_u64())
        && KEYWORDS.iter().any(|it| it.0 == name)
}

/// The keyword and the limit in the message of one of our errors.
pub fn read(message: &str) -> Option<(&'static str, &str)> {
    let (keyword, limit) = message.split_once(' ')?;
    Some((KEYWORDS.into_iter().find(|it| it.0 == keyword)?.0, limit))
}

/// `None` stands for draft 4's `true` or `false`, which only qualifies the keyword beside it.
struct Bound(Option<Limit>);

struct Limit {
    keyword: &'static str,
    side: Ordering,
    inclusive: bool,
    text: String,
    rounded: Option<f64>,
    exact: Decimal,
}

pub fn compile<'a, F: Json>(
    (keyword, exclusive, side): (&'static str, &'static str, Ordering),
    parent: &'a Map<String, Value>,
    value: &'a Value,
) -> Result<Box<dyn for<'i> Keyword<'i, F>>, ValidationError<'a>> {
    let keyword =
        if parent.get(exclusive) == Some(&Value::Bool(true)) { exclusive } else { keyword };
    let limit = match value {
        Value::Number(limit) => {
            let (text, rounded) = (limit.to_string(), limit.as_f64());
            let (inclusive, exact) = (keyword != exclusive, Decimal::parse(&text));
            Some(Limit { keyword, side, inclusive, text, rounded, exact })
        }
        Value::Bool(_) => None,
        _ => return Err(ValidationError::custom(format!("{keyword} must be a number"))),
    };
    Ok(Box::new(Bound(limit)))
}

impl Limit {
    fn admits(&self, number: &impl JsonNumber) -> bool {
        let order = match number.as_f64().zip(self.rounded) {
            Some((own, limit)) if own != limit => own.total_cmp(&limit),
            _ => Decimal::parse(&number.as_str()).cmp(&self.exact),
        };
        order == self.side || (order.is_eq() && self.inclusive)
    }
}

impl Bound {
    fn exceeded_by<F: Json>(&self, value: &F::Node<'_>) -> Option<&Limit> {
        let limit = self.0.as_ref()?;
        (!limit.admits(&value.as_number()?)).then_some(limit)
    }
}

impl<'i, F: Json> Keyword<'i, F> for Bound {
    fn is_valid(&self, value: F::Node<'i>) -> bool {
        self.exceeded_by::<F>(&value).is_none()
    }

    fn validate(&self, value: F::Node<'i>) -> Result<(), ValidationError<'i>> {
        let Some(Limit { keyword, text, .. }) = self.exceeded_by::<F>(&value) else {
            return Ok(());
        };
        // As the library's own keywords do: this is how errors are counted against their limit.
        let _counted = value.lazy_value();
        Err(ValidationError::custom(format!("{keyword} {text}")))
    }
}

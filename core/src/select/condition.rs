//! A test on a document: one comparison, or a JSON Schema for anything more.

use std::cmp::Ordering;
use std::str::FromStr;
use std::sync::Arc;

use bigdecimal::BigDecimal;
use serde_json::Value;

use crate::field::{FieldPath, Step};
use crate::json::{Document, Kind, Node};
use crate::schema::{Options, Schema, SchemaError};
use crate::validate::Validator;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ConditionError {
    #[error(
        "{0:?} is neither a comparison such as grade>=5 (with =, !=, <, <=, > or >=) nor a schema"
    )]
    Shape(String),
    #[error("{0:?} holds several comparisons: give each by itself, or quote the value")]
    Several(String),
    #[error("only numbers and text have an order, and {0} is neither")]
    Unordered(Value),
    #[error("the condition is not a valid schema: {0}")]
    Schema(#[from] SchemaError),
}

type Operator = fn(Ordering) -> bool;

/// Those that begin with another come before it.
const OPERATORS: [(&str, Operator); 7] = [
    ("==", Ordering::is_eq),
    ("!=", Ordering::is_eq),
    ("<=", Ordering::is_le),
    (">=", Ordering::is_ge),
    ("=", Ordering::is_eq),
    ("<", Ordering::is_lt),
    (">", Ordering::is_gt),
];

#[derive(Clone)]
pub struct Condition(Test);

#[derive(Clone)]
enum Test {
    Comparison(Comparison),
    Schema(Arc<Validator>),
}

#[derive(Clone)]
struct Comparison {
    paths: Vec<FieldPath>,
    operator: Operator,
    negated: bool,
    value: Value,
    /// For equality, the value as it was typed, so that `zip=10115` finds the text too.
    typed: Option<String>,
}

impl Condition {
    pub fn holds(&self, document: &Document<'_>) -> bool {
        match &self.0 {
            Test::Schema(validator) => validator.accepts(document),
            Test::Comparison(test) => {
                test.paths.iter().any(|path| test.finds(document.root(), &path.0)) != test.negated
            }
        }
    }
}

impl Comparison {
    /// A list stands for any of its items.
    fn finds(&self, value: Node<'_>, path: &[Step]) -> bool {
        let here = match path.split_first() {
            Some((Step::Field(name), rest)) => {
                value.member(name).is_some_and(|member| self.finds(member, rest))
            }
            Some((Step::Items | Step::Values, rest)) => {
                return value.children().any(|child| self.finds(child, rest));
            }
            None => self.compare(value).is_some_and(self.operator),
        };
        here || (value.kind() == Kind::Array && value.children().any(|it| self.finds(it, path)))
    }

    fn compare(&self, found: Node<'_>) -> Option<Ordering> {
        match (found.kind(), &self.value) {
            (Kind::String, Value::String(text)) => Some(found.text().cmp(text)),
            (Kind::String, _) => Some(found.text().cmp(self.typed.as_ref()?)),
            (Kind::Integer | Kind::Decimal, Value::Number(number)) => {
                let both = [found.text(), number.as_str()];
                let [a, b] = both.map(|digits| digits.parse::<f64>().ok());
                a.partial_cmp(&b).filter(|order| order.is_ne()).or_else(|| {
                    let [a, b] = both.map(|digits| digits.parse::<BigDecimal>().ok());
                    Some(a?.cmp(&b?))
                })
            }
            (_, Value::String(_) | Value::Number(_)) => None,
            (_, value) => (found.value() == *value).then_some(Ordering::Equal),
        }
    }
}

impl FromStr for Condition {
    type Err = ConditionError;

    fn from_str(text: &str) -> Result<Self, ConditionError> {
        if text.trim_start().starts_with('{') {
            let validator = Validator::new(&Schema::parse(text.as_bytes())?, Options::default())?;
            return Ok(Self(Test::Schema(Arc::new(validator))));
        }
        let parts = text.char_indices().skip(1).find_map(|(at, _)| {
            let (field, rest) = text.split_at(at);
            let (sign, operator) =
                OPERATORS.into_iter().find(|(sign, _)| rest.starts_with(sign))?;
            Some((field.trim(), sign, operator, rest[sign.len()..].trim()))
        });
        let (field, sign, operator, typed) =
            parts.ok_or_else(|| ConditionError::Shape(text.to_owned()))?;
        // `=<`, `=>` or `<>` would otherwise compare with a text such as `>7`, and find nothing.
        if typed.starts_with(['<', '>', '=']) {
            return Err(ConditionError::Shape(text.to_owned()));
        }
        let value = match serde_json::from_str(typed) {
            Ok(value) => value,
            Err(_) if joins_another(typed) => return Err(ConditionError::Several(text.to_owned())),
            Err(_) => Value::from(typed),
        };
        let orders = sign.starts_with(['<', '>']);
        if orders && !value.is_string() && !value.is_number() {
            return Err(ConditionError::Unordered(value));
        }
        let (negated, typed) = (sign == "!=", (!orders).then(|| typed.to_owned()));
        Ok(Self(Test::Comparison(Comparison {
            paths: FieldPath::meanings(field),
            operator,
            negated,
            value,
            typed,
        })))
    }
}

/// Whether what follows the sign goes on like `5 and age<10`.
fn joins_another(value: &str) -> bool {
    let value = value.to_lowercase();
    let mut rests = [" and ", " or ", "&&", "||"].into_iter().filter_map(|it| value.split_once(it));
    rests.any(|(_, rest)| rest.contains(['=', '<', '>']))
}

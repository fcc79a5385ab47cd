//! Sets of JSON types.

use std::ops::{BitAnd, BitOr, Not};

use jsonschema::Draft;
use jsonschema::json::JsonNumber;
use serde_json::Value;

use crate::schema::graph::{Type, Types};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    /// A whole number written as one, the only `integer` of draft 4.
    pub const PLAIN_INTEGER: Self = Self(4);
    /// A whole number written like `1.0`.
    pub const POINTED_INTEGER: Self = Self(8);
    pub const FRACTION: Self = Self(16);
    pub const STRING: Self = Self(32);
    pub const ARRAY: Self = Self(64);
    pub const OBJECT: Self = Self(128);
    pub const INTEGER: Self = Self(4 | 8);
    pub const NUMBER: Self = Self(4 | 8 | 16);
    pub const SCALAR: Self = Self(63);
    pub const ANY: Self = Self(255);

    const NAMED: [(&str, Self); 7] = [
        ("object", Self::OBJECT),
        ("array", Self::ARRAY),
        ("string", Self::STRING),
        ("number", Self::NUMBER),
        ("integer", Self::INTEGER),
        ("boolean", Self::BOOLEAN),
        ("null", Self::NULL),
    ];

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.is_written_as_integer() => Self::PLAIN_INTEGER,
            Value::Number(number) if number.is_integer() => Self::POINTED_INTEGER,
            Value::Number(_) => Self::FRACTION,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// What a `type` keyword allows.
    pub fn of_types(types: Types, draft: Draft) -> Self {
        let kinds = types.iter().map(|named| match named {
            Type::Null => Self::NULL,
            Type::Boolean => Self::BOOLEAN,
            Type::Integer if draft == Draft::Draft4 => Self::PLAIN_INTEGER,
            Type::Integer => Self::INTEGER,
            Type::Number => Self::NUMBER,
            Type::String => Self::STRING,
            Type::Array => Self::ARRAY,
            Type::Object => Self::OBJECT,
        });
        kinds.fold(Self::NONE, BitOr::bitor)
    }

    /// The `type` names of these kinds. Either spelling of a whole number reads as `integer`.
    pub fn names(self) -> Vec<&'static str> {
        let whole_or_not = self.meets(Self::FRACTION);
        let fits = |kinds: Self| match kinds {
            Self::NUMBER => whole_or_not,
            Self::INTEGER => !whole_or_not && self.meets(kinds),
            _ => self.meets(kinds),
        };
        Self::NAMED.into_iter().filter(|(_, kinds)| fits(*kinds)).map(|(name, _)| name).collect()
    }

    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Kinds {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

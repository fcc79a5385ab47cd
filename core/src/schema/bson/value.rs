//! The BSON type of one value, and which values each type can hold.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docschema_json::Decimal;
use jsonschema::formats;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::wrapper;
use crate::json::{self, Kind, Node};

/// Any decimal of up to this many digits survives being stored as a double.
const DOUBLE_DIGITS: usize = 15;
const DECIMAL_DIGITS: i64 = 34;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Double,
    Decimal,
    Long,
    Int,
    String,
    Symbol,
    ObjectId,
    Date,
    /// With its subtype.
    BinData(u8),
    /// One that has no plain JSON, such as a timestamp, and so appears as its [`wrapper`].
    Wrapped,
}

impl Type {
    pub const UUID: Self = Self::BinData(4);
    /// The types that appear as a number, the narrowest first.
    pub const NUMBERS: [Self; 4] = [Self::Int, Self::Long, Self::Double, Self::Decimal];
    /// The types that appear as a string, the commonest first.
    pub const STRINGS: [Self; 5] =
        [Self::String, Self::ObjectId, Self::Date, Self::BinData(0), Self::Symbol];
    /// In the order of their labels, and of the bits of a [`TypeSet`](super::TypeSet).
    pub(crate) const ALL: [Self; 10] = {
        use Type::*;
        [Double, Decimal, Long, Int, String, Symbol, ObjectId, Date, BinData(0), Wrapped]
    };

    pub(crate) fn index(self) -> usize {
        let own = std::mem::discriminant(&self);
        Self::ALL.iter().position(|it| std::mem::discriminant(it) == own).unwrap_or_default()
    }

    /// As `bsonType` spells it.
    pub fn name(self) -> &'static str {
        super::keyword::name_at(self.index())
    }

    /// The `to` of the migration step `convert` that gives this type, if there is one.
    pub fn conversion(self) -> Option<&'static str> {
        matches!(self, Self::String | Self::Date | Self::ObjectId | Self::Decimal)
            .then(|| self.name())
    }

    /// What marks a value of this type in a document. No type has 0.
    pub(crate) fn label(self) -> u8 {
        self.index() as u8 + 1
    }

    pub(crate) fn of_label(label: u8) -> Option<Self> {
        Self::ALL.get(usize::from(label).checked_sub(1)?).copied()
    }

    /// The type that a string or number gets from its JSON alone.
    pub(crate) fn of_json(value: Node<'_>) -> Option<Self> {
        match value.kind() {
            Kind::String => Some(Self::String),
            Kind::Integer | Kind::Decimal => Some(Self::of_number(value.text())),
            _ => None,
        }
    }

    /// The narrowest that keeps a number's value, and whether it is written as an integer.
    pub fn of_number(digits: &str) -> Self {
        match digits.parse::<i64>() {
            Ok(integer) if i32::try_from(integer).is_ok() => Self::Int,
            Ok(_) => Self::Long,
            Err(_) if digits.contains(['.', 'e', 'E']) && fits_double(digits) => Self::Double,
            Err(_) => Self::Decimal,
        }
    }

    /// The value of a number such as `1.5e3`, if it is an integer of 64 bits.
    pub fn integer(digits: &str) -> Option<i64> {
        digits.parse().ok().or_else(|| json::whole(digits)?.parse().ok())
    }

    /// Whether a value of this type can appear as `value`, with nothing rounded or dropped.
    pub(crate) fn holds(self, value: Node<'_>) -> bool {
        let text = value.text();
        match (self, value.kind()) {
            (Self::Int, Kind::Integer | Kind::Decimal) => {
                Self::integer(text).is_some_and(|it| i32::try_from(it).is_ok())
            }
            (Self::Long, Kind::Integer | Kind::Decimal) => Self::integer(text).is_some(),
            (Self::Double, Kind::Integer | Kind::Decimal) => fits_double(text),
            (Self::Decimal, Kind::Integer | Kind::Decimal) => {
                Decimal::new(text).precision() <= DECIMAL_DIGITS
            }
            (Self::String | Self::Symbol, Kind::String) => true,
            (Self::ObjectId, Kind::String) => {
                text.len() == 24 && text.bytes().all(|it| it.is_ascii_hexdigit())
            }
            (Self::Date, Kind::String) => is_date(text),
            (Self::UUID, Kind::String) if formats::is_valid_uuid(text) => true,
            (Self::BinData(_), Kind::String) => BASE64_STANDARD.decode(text).is_ok(),
            // NaN, the infinities and dates after the year 9999 have no plain JSON either.
            (Self::Wrapped | Self::Double | Self::Decimal | Self::Date, Kind::Object) => {
                value.children().next().is_some_and(|first| wrapper::named(first.name()).is_some())
            }
            _ => false,
        }
    }

    /// This type or, for bytes, the subtype that `value` shows, if that holds it.
    pub(crate) fn holding(self, value: Node<'_>) -> Option<Self> {
        let is_uuid = matches!(self, Self::BinData(_)) && formats::is_valid_uuid(value.text());
        Some(if is_uuid { Self::UUID } else { self }).filter(|it| it.holds(value))
    }
}

/// Whether the nearest double prints as the same number.
fn fits_double(digits: &str) -> bool {
    if digits.len() <= DOUBLE_DIGITS && !digits.contains(['e', 'E']) {
        return true;
    }
    digits.parse::<f64>().ok().filter(|it| it.is_finite()).is_some_and(|double| {
        let mut buffer = zmij::Buffer::new();
        Decimal::new(buffer.format(double)).compare(&Decimal::new(digits)).is_eq()
    })
}

/// A date counts whole milliseconds. One before the year 0 appears with a year of six digits.
fn is_date(text: &str) -> bool {
    let fraction = text.split_once('.').map_or("", |(_, rest)| rest);
    let is_whole = fraction.bytes().take_while(u8::is_ascii_digit).skip(3).all(|it| it == b'0');
    is_whole && formats::is_valid_datetime(text.strip_prefix("-00").unwrap_or(text))
}

/// By its name. Bytes add their subtype, as in `binData 4`.
impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::BinData(subtype) => serializer.collect_str(&format_args!("binData {subtype}")),
            _ => serializer.serialize_str(self.name()),
        }
    }
}

/// Also from a value of the type in Extended JSON, as the originals of release 0.1.0 give it.
impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        let found = match &given {
            Value::String(name) => match name.strip_prefix("binData ") {
                Some(subtype) => subtype.parse().ok().map(Self::BinData),
                None => Self::ALL.into_iter().find(|it| it.name() == name),
            },
            Value::Number(number) => Some(Self::of_number(number.as_str())),
            _ => wrapper::type_of(&given),
        };
        found.ok_or_else(|| serde::de::Error::custom(format_args!("{given} is not a BSON type")))
    }
}

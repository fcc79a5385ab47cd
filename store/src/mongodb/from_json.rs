//! JSON and its types into BSON.
//!
//! The `bson` crate's own conversions would take `{"$date": …}` for a date and round large numbers.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docschema_core::json::pointer;
use docschema_core::schema::bson::{Type, Types};
use mongodb::bson::oid::ObjectId;
use mongodb::bson::raw::CStr;
use mongodb::bson::{
    Binary, DateTime, RawArrayBuf, RawBson, RawBsonRef, RawDocument, RawDocumentBuf, Uuid,
};
use serde_json::{Number, Value};

use super::{extended, to_json};
use crate::DocumentError;
use crate::remote::{Admitted, Members};

/// `members` has no `_id`. `old` is the document that is replaced.
pub fn document(
    id: RawBson,
    members: &Members,
    types: &Types,
    old: Option<&RawDocument>,
) -> Admitted<RawDocumentBuf> {
    let mut document = RawDocumentBuf::new();
    document.append(mongodb::bson::cstr!("_id"), id);
    Encoder { types, old, place: String::new() }.fill(document, members)
}

/// With JSON's types.
pub fn value(value: &Value) -> Admitted<RawBson> {
    value_at("", value, Types::NONE)
}

/// The value that is at `place` in a document with these types.
pub fn value_at(place: &str, value: &Value, types: &Types) -> Admitted<RawBson> {
    Encoder { types, old: None, place: place.to_owned() }.encode(value)
}

struct Encoder<'a> {
    types: &'a Types,
    old: Option<&'a RawDocument>,
    /// Followed only in a document that has types.
    place: String,
}

impl<'a> Encoder<'a> {
    fn encode(&mut self, value: &Value) -> Admitted<RawBson> {
        let own = self.types.at(&self.place);
        let unfit = |own: Type| DocumentError::WrongType {
            bson_type: own.name(),
            value: format!("{value:.60}"),
        };
        Ok(match (value, own) {
            (Value::Null, _) => RawBson::Null,
            (Value::Bool(flag), _) => RawBson::Boolean(*flag),
            (Value::String(text), None) => RawBson::String(text.clone()),
            (Value::String(text), Some(own)) => string_as(own, text).ok_or_else(|| unfit(own))?,
            (Value::Number(number), None) => number_as(Type::of_number(number.as_str()), number)
                .ok_or_else(|| DocumentError::InexactNumber(number.to_string()))?,
            (Value::Number(number), Some(own)) => {
                number_as(own, number).ok_or_else(|| unfit(own))?
            }
            (Value::Array(items), _) => {
                let mut array = RawArrayBuf::new();
                for (index, item) in items.iter().enumerate() {
                    array.push(self.child(itoa::Buffer::new().format(index), item)?);
                }
                array.into()
            }
            (Value::Object(members), None) => self.fill(RawDocumentBuf::new(), members)?.into(),
            // One that has not changed keeps its bits, as the many NaNs all look the same.
            (Value::Object(_), Some(own)) => match self.replaced() {
                Some(old)
                    if super::types::hidden(old) == Some(own) && to_json::shows_as(old, value) =>
                {
                    old.into()
                }
                _ => extended::typed(value)?,
            },
        })
    }

    fn child(&mut self, name: &str, value: &Value) -> Admitted<RawBson> {
        let length = self.place.len();
        if !self.types.is_empty() {
            pointer::push(&mut self.place, name);
        }
        let encoded = self.encode(value);
        self.place.truncate(length);
        encoded
    }

    fn fill(
        &mut self,
        mut document: RawDocumentBuf,
        members: &Members,
    ) -> Admitted<RawDocumentBuf> {
        for (name, value) in members {
            let field = <&CStr>::try_from(name.as_str())
                .map_err(|_| DocumentError::NulInName(name.clone()))?;
            document.append(field, self.child(name, value)?);
        }
        Ok(document)
    }

    /// The old value at this place.
    fn replaced(&self) -> Option<RawBsonRef<'a>> {
        pointer::segments(&self.place).try_fold(RawBsonRef::from(self.old?), |outer, name| {
            match outer {
                RawBsonRef::Array(items) => items.get(name.parse().ok()?).ok()?,
                _ => outer.as_document()?.get(&*name).ok()?,
            }
        })
    }
}

fn string_as(own: Type, text: &str) -> Option<RawBson> {
    Some(match own {
        Type::String => RawBson::String(text.to_owned()),
        Type::Symbol => RawBson::Symbol(text.to_owned()),
        Type::ObjectId => ObjectId::parse_str(text).ok()?.into(),
        Type::Date => date(text)?.into(),
        Type::UUID if text.contains('-') => Binary::from_uuid(Uuid::parse_str(text).ok()?).into(),
        Type::BinData(subtype) => {
            Binary { subtype: subtype.into(), bytes: BASE64_STANDARD.decode(text).ok()? }.into()
        }
        _ => return None,
    })
}

/// The times of `jiff` end a day before the year 9999 does.
pub fn date(text: &str) -> Option<DateTime> {
    let time = text.parse::<jiff::Timestamp>().map(|it| DateTime::from_millis(it.as_millisecond()));
    time.ok().or_else(|| DateTime::parse_rfc3339_str(text).ok())
}

fn number_as(own: Type, number: &Number) -> Option<RawBson> {
    match own {
        Type::Int => i32::try_from(Type::integer(number.as_str())?).ok().map(RawBson::Int32),
        Type::Long => Type::integer(number.as_str()).map(RawBson::Int64),
        Type::Double => number.as_f64().map(RawBson::Double),
        // Parsing fails where it would round.
        Type::Decimal => number.as_str().parse().ok().map(RawBson::Decimal128),
        _ => None,
    }
}

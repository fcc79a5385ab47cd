//! JSON into BSON, keeping the types of the document it replaces.
//!
//! The `bson` crate's own conversions would take `{"$date": …}` for a date and round large numbers.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mongodb::bson::raw::CStr;
use mongodb::bson::{
    Binary, DateTime, RawArrayBuf, RawBson, RawBsonRef, RawDocument, RawDocumentBuf, Uuid,
};
use serde_json::{Number, Value};

use super::{key, to_json};
use crate::remote::{Admitted, Members, numbers};

/// `members` has no `_id`. `old` is the document that is replaced.
pub fn document(
    id: RawBson,
    members: &Members,
    old: Option<&RawDocument>,
) -> Admitted<RawDocumentBuf> {
    let encoder = old.map(Encoder::after).unwrap_or_default();
    let mut document = RawDocumentBuf::new();
    document.append(mongodb::bson::cstr!("_id"), id);
    encoder.fill(document, members, old)
}

pub fn value(value: &Value) -> Admitted<RawBson> {
    Encoder::default().encode(value, None)
}

pub fn has_hidden_types(document: &RawDocument) -> bool {
    !Encoder::after(document).typed.is_empty()
}

#[derive(Default)]
struct Encoder<'a> {
    /// The old document's values of types that JSON lacks, by their JSON text. One that has moved
    /// to another field keeps its type through this.
    typed: HashMap<String, RawBsonRef<'a>>,
}

impl<'a> Encoder<'a> {
    fn after(old: &'a RawDocument) -> Self {
        let mut encoder = Self::default();
        for (_, value) in old.iter().flatten().filter(|(name, _)| *name != "_id") {
            encoder.remember(value);
        }
        encoder
    }

    fn remember(&mut self, value: RawBsonRef<'a>) {
        use RawBsonRef::*;
        match value {
            Document(members) => members.iter().flatten().for_each(|(_, it)| self.remember(it)),
            Array(items) => items.into_iter().flatten().for_each(|it| self.remember(it)),
            String(_) | Int32(_) | Int64(_) | Boolean(_) | Null => {}
            Double(number) if number.is_finite() => {}
            _ => self.typed.extend(to_json::text(value).map(|text| (text, value))),
        }
    }

    fn recall(&self, value: &Value) -> Option<RawBson> {
        if self.typed.is_empty() {
            return None;
        }
        self.typed.get(&value.to_string()).map(|old| RawBson::from(*old))
    }

    fn encode(&self, value: &Value, old: Option<RawBsonRef<'_>>) -> Admitted<RawBson> {
        Ok(match value {
            Value::Null => RawBson::Null,
            Value::Bool(truth) => RawBson::Boolean(*truth),
            Value::String(text) => (old.and_then(|old| string_like(old, text)))
                .or_else(|| self.recall(value))
                .unwrap_or_else(|| RawBson::String(text.clone())),
            Value::Number(number) => (old.and_then(|old| number_like(old, number)))
                .or_else(|| self.recall(value))
                .or_else(|| narrowest(number))
                .ok_or_else(|| format!("no MongoDB type holds the number {number} exactly"))?,
            Value::Array(items) => RawBson::Array(self.array(items, old)?),
            Value::Object(members) => {
                let extended = members.len() == 1 && members.keys().all(|it| it.starts_with('$'));
                let old_members = old.and_then(RawBsonRef::as_document);
                let stays = |old: &RawBsonRef<'_>| to_json::shows_as(*old, value);
                let typed = || old.filter(stays).map(RawBson::from).or_else(|| self.recall(value));
                match extended.then(typed).flatten() {
                    Some(typed) => typed,
                    None => self.fill(RawDocumentBuf::new(), members, old_members)?.into(),
                }
            }
        })
    }

    /// An item is typed like the one that had its place, or else like the last.
    fn array(&self, items: &[Value], old: Option<RawBsonRef<'_>>) -> Admitted<RawArrayBuf> {
        let mut old_items = old.and_then(RawBsonRef::as_array).into_iter().flatten().flatten();
        let (mut array, mut old) = (RawArrayBuf::new(), None);
        for item in items {
            old = old_items.next().or(old);
            // Items shift, so another string in this place says nothing.
            let like = old.filter(|old| old.as_str().is_none_or(|text| item == text));
            array.push(self.encode(item, like)?);
        }
        Ok(array)
    }

    fn fill(
        &self,
        mut document: RawDocumentBuf,
        members: &Members,
        old: Option<&RawDocument>,
    ) -> Admitted<RawDocumentBuf> {
        let old: HashMap<_, _> = old.into_iter().flatten().flatten().collect();
        for (name, value) in members {
            let name = <&CStr>::try_from(name.as_str())
                .map_err(|_| format!("MongoDB takes no NUL in a field name, as in {name:?}"))?;
            document.append(name, self.encode(value, old.get(name).copied())?);
        }
        Ok(document)
    }
}

/// `text` in the type of `old`, if that can hold it.
fn string_like(old: RawBsonRef<'_>, text: &str) -> Option<RawBson> {
    Some(match old {
        RawBsonRef::String(_) => RawBson::String(text.to_owned()),
        RawBsonRef::Symbol(_) => RawBson::Symbol(text.to_owned()),
        RawBsonRef::ObjectId(_) => key::object_id(text)?.into(),
        RawBsonRef::DateTime(_) => {
            let time = text.parse::<jiff::Timestamp>().ok();
            let whole = time.filter(|time| time.subsec_nanosecond() % 1_000_000 == 0)?;
            DateTime::from_millis(whole.as_millisecond()).into()
        }
        RawBsonRef::Binary(old) if to_json::uuid(old).is_some() => {
            Binary::from_uuid(Uuid::parse_str(text).ok()?).into()
        }
        RawBsonRef::Binary(old) => {
            Binary { subtype: old.subtype, bytes: BASE64_STANDARD.decode(text).ok()? }.into()
        }
        _ => return None,
    })
}

/// `number` in the type of `old`, if that can hold it.
fn number_like(old: RawBsonRef<'_>, number: &Number) -> Option<RawBson> {
    match old {
        RawBsonRef::Int32(_) => i32::try_from(number.as_i64()?).ok().map(RawBson::Int32),
        RawBsonRef::Int64(_) => number.as_i64().map(RawBson::Int64),
        RawBsonRef::Double(_) => numbers::exact_double(number).map(RawBson::Double),
        RawBsonRef::Decimal128(_) => decimal(number),
        _ => None,
    }
}

fn narrowest(number: &Number) -> Option<RawBson> {
    match number.as_i64() {
        Some(integer) => Some(i32::try_from(integer).map_or(integer.into(), RawBson::Int32)),
        None if numbers::is_integer(number) => decimal(number),
        None => numbers::exact_double(number).map(RawBson::Double).or_else(|| decimal(number)),
    }
}

/// Parsing fails where it would round.
fn decimal(number: &Number) -> Option<RawBson> {
    number.as_str().parse().ok().map(RawBson::Decimal128)
}

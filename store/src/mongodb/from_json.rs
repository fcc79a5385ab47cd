//! JSON into BSON, keeping the types of the document it replaces.
//!
//! The `bson` crate's own conversions would take `{"$date": …}` for a date and round large numbers.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};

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

/// Whether its JSON alone would be stored as another type.
pub fn is_hidden(value: &RawBsonRef<'_>) -> bool {
    use RawBsonRef::*;
    match *value {
        String(_) | Int32(_) | Boolean(_) | Null => false,
        Int64(number) => i32::try_from(number).is_ok(),
        Double(number) => !number.is_finite(),
        _ => true,
    }
}

/// Those of every field but `_id`, in order.
fn scalars(document: &RawDocument) -> Vec<RawBsonRef<'_>> {
    fn gather<'a>(value: RawBsonRef<'a>, found: &mut Vec<RawBsonRef<'a>>) {
        use RawBsonRef::{Array, Document};
        match value {
            Document(members) => members.iter().flatten().for_each(|(_, it)| gather(it, found)),
            Array(items) => items.into_iter().flatten().for_each(|it| gather(it, found)),
            _ => found.push(value),
        }
    }
    let mut found = Vec::new();
    for (_, value) in document.iter().flatten().filter(|(name, _)| *name != "_id") {
        gather(value, &mut found);
    }
    found
}

#[derive(Default)]
struct Encoder<'a> {
    /// The old document's values by their JSON text, if any has a hidden type. One that has moved
    /// to another field keeps its type through this. Those that look alike are taken in turn.
    typed: RefCell<HashMap<String, VecDeque<RawBsonRef<'a>>>>,
}

impl<'a> Encoder<'a> {
    fn after(old: &'a RawDocument) -> Self {
        let values = scalars(old);
        let mut typed: HashMap<String, VecDeque<RawBsonRef<'a>>> = HashMap::new();
        if values.iter().any(is_hidden) {
            for value in values {
                if let Ok(text) = to_json::text(value) {
                    typed.entry(text).or_default().push_back(value);
                }
            }
        }
        Self { typed: RefCell::new(typed) }
    }

    /// Uses up the first old value that looks like `value`, unless it is the last.
    fn recall(&self, value: &Value) -> Option<RawBson> {
        let mut typed = self.typed.borrow_mut();
        if typed.is_empty() {
            return None;
        }
        let alike = typed.get_mut(&value.to_string())?;
        let old = if alike.len() > 1 { alike.pop_front() } else { alike.front().copied() };
        old.map(RawBson::from)
    }

    fn encode(&self, value: &Value, old: Option<RawBsonRef<'_>>) -> Admitted<RawBson> {
        // A value that stays in its field takes its turn too.
        let recalled = (value.is_string() || value.is_number()).then(|| self.recall(value));
        Ok(match value {
            Value::Null => RawBson::Null,
            Value::Bool(truth) => RawBson::Boolean(*truth),
            Value::String(text) => (old.and_then(|old| string_like(old, text)))
                .or(recalled.flatten())
                .unwrap_or_else(|| RawBson::String(text.clone())),
            Value::Number(number) => (old.and_then(|old| number_like(old, number)))
                .or(recalled.flatten())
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

//! The text key for each `_id`, which may be of any type.
//!
//! An ObjectId is its 24 digits and a string is itself. Anything else, including a string that
//! would be taken for another id, is `id(JSON)`, `uuid(…)` or, failing those, `bson(BASE64)`.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::{Binary, RawBson, RawBsonRef, RawDocumentBuf, Uuid, rawdoc};

use super::{from_json, to_json};

pub fn of(id: RawBsonRef<'_>) -> Cow<'_, str> {
    match id {
        RawBsonRef::String(text) if object_id(text).is_none() && wrapped(text).is_none() => {
            text.into()
        }
        RawBsonRef::ObjectId(id) => id.to_hex().into(),
        RawBsonRef::Int32(number) => format!("id({number})").into(),
        RawBsonRef::Int64(number) => format!("id({number})").into(),
        RawBsonRef::Binary(binary) if let Some(uuid) = to_json::uuid(binary) => {
            format!("uuid({uuid})").into()
        }
        _ => {
            let readable = to_json::text(id).map(|json| format!("id({json})")).ok();
            let faithful = |key: &String| wrapped(key).is_some_and(|it| it.as_raw_bson_ref() == id);
            let bytes = || BASE64.encode(rawdoc! {"": RawBson::from(id)}.as_bytes());
            readable.filter(faithful).unwrap_or_else(|| format!("bson({})", bytes())).into()
        }
    }
}

/// The id whose key is `key`.
pub fn id(key: &str) -> RawBson {
    let typed = object_id(key).map(RawBson::from).or_else(|| wrapped(key));
    typed.unwrap_or_else(|| key.into())
}

/// That id, and then one of another type that a document would show as `key`. References between
/// documents, and people, name it so.
pub fn candidates(key: &str) -> impl Iterator<Item = RawBson> {
    let alike = match object_id(key) {
        Some(_) => Some(key.into()),
        None => (spelt(key, key.parse::<i64>().ok()).map(RawBson::from))
            .map(|long| {
                long.as_i64().and_then(|it| it.try_into().ok()).map_or(long, RawBson::Int32)
            })
            .or_else(|| uuid(key)),
    };
    [Some(id(key)), alike].into_iter().flatten()
}

pub fn object_id(text: &str) -> Option<ObjectId> {
    let digits = text.len() == 24 && text.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    digits.then(|| ObjectId::parse_str(text).ok()).flatten()
}

fn uuid(text: &str) -> Option<RawBson> {
    spelt(text, Uuid::parse_str(text).ok()).map(|uuid| Binary::from_uuid(uuid).into())
}

/// `value`, if `text` is how it prints.
fn spelt<T: ToString>(text: &str, value: Option<T>) -> Option<T> {
    value.filter(|value| value.to_string() == text)
}

fn wrapped(key: &str) -> Option<RawBson> {
    match key.strip_suffix(')')?.split_once('(')? {
        ("id", json) => from_json::value(&serde_json::from_str(json).ok()?).ok(),
        ("uuid", text) => uuid(text),
        ("bson", bytes) => {
            let holder = RawDocumentBuf::from_bytes(BASE64.decode(bytes).ok()?).ok()?;
            holder.get("").ok()?.map(RawBson::from)
        }
        _ => None,
    }
}

/// Whether MongoDB takes this as an `_id`.
pub fn is_storable(id: &RawBson) -> bool {
    match id {
        RawBson::Array(_) | RawBson::RegularExpression(_) | RawBson::Undefined => false,
        RawBson::Document(members) => {
            members.iter().all(|it| it.is_ok_and(|(name, _)| !name.as_str().starts_with('$')))
        }
        _ => true,
    }
}

//! The Extended JSON that `mongoexport` writes, relaxed or canonical.

use mongodb::bson::raw::CStr;
use mongodb::bson::{Bson, RawBson, RawBsonRef, RawDocument, RawDocumentBuf};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{from_json, key, to_json, types};
use crate::remote::{Admitted, Members, members};

/// The document as schemas see it once it is in MongoDB.
pub fn plain_json(extended: &[u8]) -> Admitted<String> {
    to_json::text(RawBson::from(document(extended)?).as_raw_bson_ref())
        .map_err(|error| error.to_string())
}

/// The key of the document that has this `_id`, which is given in Extended JSON.
pub fn key_of_id(id: &[u8]) -> Admitted<String> {
    let id = typed(&serde_json::from_slice(id).map_err(|error| error.to_string())?)?;
    match key::is_storable(&id) {
        true => Ok(key::of(id.as_raw_bson_ref()).into_owned()),
        false => Err("MongoDB takes no such value as an _id".to_owned()),
    }
}

/// `plain` with the types that it would get if it were written over `like`.
pub fn extended_like(plain: &[u8], like: &[u8]) -> Admitted<String> {
    let (mut plain, like) = (members(plain)?, document(like)?);
    let id = like.get("_id").ok().flatten().filter(|_| plain.shift_remove("_id").is_some());
    let typed = from_json::document(id.map_or(RawBson::Null, RawBson::from), &plain, Some(&like))?;
    let mut typed = value(RawBsonRef::from(&*typed)).map_err(|error| error.to_string())?;
    if let (None, Some(members)) = (id, typed.as_object_mut()) {
        members.shift_remove("_id");
    }
    Ok(typed.to_string())
}

/// The relaxed form, but for a small `long`, which that would turn into an `int`.
pub fn text(document: &RawDocument) -> Admitted<String> {
    value(document.into()).map(|it| it.to_string()).map_err(|error| error.to_string())
}

fn value(raw: RawBsonRef<'_>) -> mongodb::bson::error::Result<Value> {
    /// The end of the year 9999, up to which a date is written as text.
    const LAST_MILLISECOND: i64 = 253_402_300_799_999;
    let plain = || to_json::text(raw).map(|text| text.parse::<Value>().unwrap_or_default());
    match raw {
        RawBsonRef::Document(members) => (members.iter())
            .map(|member| member.and_then(|(name, it)| Ok((name.as_str().to_owned(), value(it)?))))
            .collect(),
        RawBsonRef::Array(items) => items.into_iter().map(|item| value(item?)).collect(),
        RawBsonRef::String(text) => Ok(text.into()),
        RawBsonRef::Int32(number) => Ok(number.into()),
        RawBsonRef::DateTime(time) if (0..=LAST_MILLISECOND).contains(&time.timestamp_millis()) => {
            plain().map(|shown| if shown.is_string() { json!({"$date": shown}) } else { shown })
        }
        _ if from_json::is_hidden(&raw) => types::extended(raw).map_or_else(plain, Ok),
        _ => plain(),
    }
}

pub fn document(extended: &[u8]) -> Admitted<RawDocumentBuf> {
    object(&members(extended)?)
}

fn object(members: &Members) -> Admitted<RawDocumentBuf> {
    let mut document = RawDocumentBuf::new();
    for (name, member) in members {
        let field = <&CStr>::try_from(name.as_str()).map_err(|error| error.to_string())?;
        document.append(field, typed(member)?);
    }
    Ok(document)
}

/// The current spelling of a date or bytes as `mongoexport` wrote them before MongoDB 4.2.
fn respelt(wrapper: &Members) -> Option<Value> {
    let date = |millis: i64| json!({"$date": {"$numberLong": millis.to_string()}});
    match (wrapper.len(), wrapper.get("$date").or(wrapper.get("$binary"))?) {
        (1, _) if !wrapper.contains_key("$date") => None,
        (1, Value::Number(millis)) => millis.as_i64().map(date),
        (1, Value::String(time)) => {
            Some(date(time.parse::<jiff::Timestamp>().ok()?.as_millisecond()))
        }
        (2, Value::String(_)) => {
            let (bytes, subtype) = (wrapper.get("$binary")?, wrapper.get("$type")?);
            Some(json!({"$binary": {"base64": bytes, "subType": subtype}}))
        }
        _ => None,
    }
}

/// Whether `extended` has an ObjectId, and `found` is the other document whose `_id` is its digits.
pub fn is_namesake(found: &RawDocument, extended: Option<&[u8]>) -> bool {
    let has_object_id = |text| document(text).is_ok_and(|it| it.get_object_id("_id").is_ok());
    found.get_str("_id").is_ok_and(|id| key::object_id(id).is_some())
        && extended.is_some_and(has_object_id)
}

/// The `bson` crate reads only the wrappers, as it would round other numbers.
fn typed(value: &Value) -> Admitted<RawBson> {
    match value {
        Value::Array(items) => items.iter().map(typed).collect::<Admitted<_>>().map(RawBson::Array),
        Value::Object(members) if let Some(current) = respelt(members) => typed(&current),
        Value::Object(members) => {
            let wrapper = members.keys().next().filter(|name| name.starts_with('$'));
            match wrapper.map(|name| (name, Bson::deserialize(value))) {
                None | Some((_, Ok(Bson::Document(_)))) => object(members).map(RawBson::from),
                Some((_, Ok(typed))) => RawBson::try_from(typed).map_err(|error| error.to_string()),
                Some((name, Err(error))) => Err(format!("a {name} is not Extended JSON: {error}")),
            }
        }
        scalar => from_json::value(scalar),
    }
}

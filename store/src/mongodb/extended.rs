//! The Extended JSON that `mongoexport` writes, relaxed or canonical.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docschema_core::json;
use docschema_core::schema::bson::{Types, wrapper};
use mongodb::bson::raw::CStr;
use mongodb::bson::{Bson, RawBson, RawBsonRef, RawDocumentBuf};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{from_json, key, to_json, types};
use crate::DocumentError;
use crate::remote::{Admitted, Members, members};

/// The document as schemas see it once it is in MongoDB.
pub fn plain_json(extended: &[u8]) -> Admitted<String> {
    to_json::text(RawBson::from(document(extended)?).as_raw_bson_ref()).map_err(bson_error)
}

/// The key of the document that has this `_id`, which is given in Extended JSON.
pub fn key_of_id(id: &[u8]) -> Admitted<String> {
    let id = typed(&json::parse(id)?)?;
    match key::is_storable(&id) {
        true => Ok(key::of(id.as_raw_bson_ref()).into_owned()),
        false => Err(DocumentError::InvalidId),
    }
}

/// A document with these types, in the relaxed form. A small `long` keeps its wrapper, as that
/// form would turn it into an `int`.
pub fn extended_json(plain: &[u8], types: &Types) -> Admitted<String> {
    let typed = from_json::value_at("", &members(plain)?.into(), types)?;
    value(typed.as_raw_bson_ref()).map(|it| it.to_string()).map_err(bson_error)
}

pub(super) fn value(raw: RawBsonRef<'_>) -> mongodb::bson::error::Result<Value> {
    let plain = || to_json::text(raw).map(|text| text.parse::<Value>().unwrap_or_default());
    Ok(match (raw, types::hidden(raw)) {
        (RawBsonRef::Document(members), _) => (members.iter())
            .map(|member| member.and_then(|(name, it)| Ok((name.as_str().to_owned(), value(it)?))))
            .collect::<mongodb::bson::error::Result<_>>()?,
        (RawBsonRef::Array(items), _) => {
            items.into_iter().map(|it| value(it?)).collect::<mongodb::bson::error::Result<_>>()?
        }
        (RawBsonRef::String(text), _) => text.into(),
        (RawBsonRef::Int32(number), _) => number.into(),
        (RawBsonRef::DateTime(time), _) if time.timestamp_millis() < 0 => {
            json!({"$date": {"$numberLong": time.timestamp_millis().to_string()}})
        }
        (RawBsonRef::Binary(binary), _) => json!({"$binary": {
            "base64": BASE64_STANDARD.encode(binary.bytes),
            "subType": format!("{:02x}", u8::from(binary.subtype)),
        }}),
        (RawBsonRef::Decimal128(number), _) => json!({"$numberDecimal": number.to_string()}),
        (_, Some(own)) => wrapper::wrap(plain()?, own),
        (_, None) => plain()?,
    })
}

pub fn document(extended: &[u8]) -> Admitted<RawDocumentBuf> {
    object(&members(extended)?)
}

fn object(members: &Members) -> Admitted<RawDocumentBuf> {
    let mut document = RawDocumentBuf::new();
    for (name, member) in members {
        let field = <&CStr>::try_from(name.as_str()).map_err(bson_error)?;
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
        (1, Value::String(time)) => Some(date(from_json::date(time)?.timestamp_millis())),
        (2, Value::String(_)) => {
            let (bytes, subtype) = (wrapper.get("$binary")?, wrapper.get("$type")?);
            Some(json!({"$binary": {"base64": bytes, "subType": subtype}}))
        }
        _ => None,
    }
}

/// The `bson` crate reads only the wrappers, as it would round other numbers.
pub(super) fn typed(value: &Value) -> Admitted<RawBson> {
    match value {
        Value::Array(items) => items.iter().map(typed).collect::<Admitted<_>>().map(RawBson::Array),
        Value::Object(members) if let Some(current) = respelt(members) => typed(&current),
        Value::Object(members) if wrapper::type_of(value).is_none() => {
            object(members).map(RawBson::from)
        }
        Value::Object(members) => match Bson::deserialize(value) {
            Ok(Bson::Document(_)) => object(members).map(RawBson::from),
            Ok(typed) => RawBson::try_from(typed).map_err(bson_error),
            Err(error) => {
                let name = members.keys().next().cloned().unwrap_or_default();
                Err(DocumentError::InvalidWrapper { name, cause: error.to_string() })
            }
        },
        scalar => from_json::value(scalar),
    }
}

fn bson_error(error: impl ToString) -> DocumentError {
    DocumentError::Bson(error.to_string())
}

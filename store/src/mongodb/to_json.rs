//! BSON as schemas see it.
//!
//! Ids, dates and bytes are strings, as applications put them in JSON. Values that have no
//! ordinary JSON form, NaN among them, are the objects of Extended JSON, so no schema takes them
//! for a number or a string.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mongodb::bson::error::Result;
use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{RawBinaryRef, RawBsonRef, Uuid};
use serde::Serialize;
use serde_json::{Value, json};

pub fn text(value: RawBsonRef<'_>) -> Result<String> {
    let mut out = Vec::new();
    write(value, &mut out)?;
    Ok(String::from_utf8_lossy(&out).into_owned())
}

pub fn shows_as(value: RawBsonRef<'_>, json: &Value) -> bool {
    text(value).is_ok_and(|shown| shown.parse::<Value>().is_ok_and(|shown| shown == *json))
}

pub fn write(value: RawBsonRef<'_>, out: &mut Vec<u8>) -> Result<()> {
    match value {
        RawBsonRef::Document(document) => {
            out.push(b'{');
            for member in document {
                let (name, value) = member?;
                put(name.as_str(), out);
                out.push(b':');
                write(value, out)?;
                out.push(b',');
            }
            close(b'}', out);
        }
        RawBsonRef::Array(array) => {
            out.push(b'[');
            for item in array {
                write(item?, out)?;
                out.push(b',');
            }
            close(b']', out);
        }
        RawBsonRef::String(text) | RawBsonRef::Symbol(text) => put(text, out),
        RawBsonRef::Int32(number) => put(number, out),
        RawBsonRef::Int64(number) => put(number, out),
        RawBsonRef::Double(number) if number.is_finite() => put(number, out),
        RawBsonRef::Double(number) => {
            put(json!({"$numberDouble": number.to_string().replace("inf", "Infinity")}), out);
        }
        RawBsonRef::Decimal128(number) => match number.to_string() {
            digits if digits.ends_with(|it: char| it.is_ascii_digit()) => {
                out.extend(digits.bytes())
            }
            name => put(json!({"$numberDecimal": name}), out),
        },
        RawBsonRef::Boolean(flag) => put(flag, out),
        RawBsonRef::Null => put((), out),
        RawBsonRef::ObjectId(id) => put(id.to_hex(), out),
        RawBsonRef::DateTime(time) => {
            let millis = time.timestamp_millis();
            let epoch = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0);
            // A time of `jiff` would end a day before the year 9999 does.
            let time = epoch.checked_add(jiff::SignedDuration::from_millis(millis));
            match time.ok().filter(|_| millis >= jiff::Timestamp::MIN.as_millisecond()) {
                Some(time) => put(format!("{time:.3}Z"), out),
                None => put(json!({"$date": {"$numberLong": millis.to_string()}}), out),
            }
        }
        RawBsonRef::Binary(binary) => match uuid(binary) {
            Some(uuid) => put(uuid.to_string(), out),
            None => put(BASE64_STANDARD.encode(binary.bytes), out),
        },
        RawBsonRef::Timestamp(at) => {
            put(json!({"$timestamp": {"t": at.time, "i": at.increment}}), out);
        }
        RawBsonRef::RegularExpression(regex) => {
            let (pattern, options) = (regex.pattern.as_str(), regex.options.as_str());
            put(json!({"$regularExpression": {"pattern": pattern, "options": options}}), out);
        }
        RawBsonRef::JavaScriptCode(code) => put(json!({"$code": code}), out),
        RawBsonRef::JavaScriptCodeWithScope(scoped) => {
            let scope = super::extended::value(scoped.scope.into())?;
            put(json!({"$code": scoped.code, "$scope": scope}), out);
        }
        RawBsonRef::DbPointer(pointer) => put(pointer, out),
        RawBsonRef::Undefined => put(json!({"$undefined": true}), out),
        RawBsonRef::MinKey => put(json!({"$minKey": 1}), out),
        RawBsonRef::MaxKey => put(json!({"$maxKey": 1}), out),
    }
    Ok(())
}

pub fn uuid(binary: RawBinaryRef<'_>) -> Option<Uuid> {
    let bytes = binary.bytes.try_into().ok().filter(|_| binary.subtype == BinarySubtype::Uuid)?;
    Some(Uuid::from_bytes(bytes))
}

fn put(value: impl Serialize, out: &mut Vec<u8>) {
    // None of the values above can fail, and nor can writing to memory.
    let _ = serde_json::to_writer(out, &value);
}

fn close(bracket: u8, out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

//! Lists the types of a document's values.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use docschema_core::json::pointer;
use mongodb::bson::{Bson, RawBsonRef, RawDocument};
use serde_json::{Value, json};

use super::{from_json, to_json};
use crate::Types;

pub fn of(document: &RawDocument) -> Types {
    let mut types = Types::default();
    for (name, value) in document.iter().flatten().filter(|(name, _)| *name != "_id") {
        gather(value, pointer::join("", name.as_str()), &mut types);
    }
    types
}

fn gather(value: RawBsonRef<'_>, place: String, types: &mut Types) {
    match value {
        RawBsonRef::Document(members) => (members.iter().flatten())
            .for_each(|(name, it)| gather(it, pointer::join(&place, name.as_str()), types)),
        RawBsonRef::Array(items) => (items.into_iter().flatten().enumerate())
            .for_each(|(index, it)| gather(it, format!("{place}/{index}"), types)),
        _ => types.0.extend(extended(value).map(|typed| (place, typed))),
    }
}

/// The `bson` crate serialises the first three without their types.
pub fn extended(value: RawBsonRef<'_>) -> Option<Value> {
    use RawBsonRef::*;
    match value {
        Int64(number) if from_json::is_hidden(&value) => {
            Some(json!({"$numberLong": number.to_string()}))
        }
        Double(_) => to_json::text(value).ok()?.parse().ok(),
        Binary(binary) => Some(json!({"$binary": {
            "base64": BASE64_STANDARD.encode(binary.bytes),
            "subType": format!("{:02x}", u8::from(binary.subtype)),
        }})),
        String(_) | Int32(_) | Boolean(_) | Null => None,
        _ => serde_json::to_value(Bson::try_from(value).ok()?).ok(),
    }
}

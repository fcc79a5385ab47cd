//! Values with a BSON type, as the search holds them.
//!
//! A value without one stands for plain JSON, which passes every `bsonType` that it looks like. So
//! what is proved holds in a form as well as in MongoDB.

use serde_json::{Value, json};

use crate::json::pointer;
use crate::schema::bson::{Type, Types};

/// No field of a BSON document has this name.
const MARK: &str = "\0bson";

pub fn with_type(value: Value, own: Type) -> Value {
    json!({MARK: [own.label(), value]})
}

/// Its type, if it has one, and its JSON.
pub fn split(value: &Value) -> (Option<Type>, &Value) {
    let first = value.as_object().and_then(|members| members.iter().next());
    match first.filter(|(name, _)| *name == MARK) {
        Some((_, pair)) => (pair[0].as_u64().and_then(|it| Type::of_label(it as u8)), &pair[1]),
        None => (None, value),
    }
}

/// A whole document as plain JSON, and the types of the values that have one.
pub fn separate(document: &Value) -> (Value, Types) {
    fn strip(value: &mut Value, place: &str, types: &mut Types) {
        if let (Some(own), plain) = split(value) {
            types.0.insert(place.to_owned(), own);
            *value = plain.clone();
        }
        let mut inside = |name: &str, child: &mut Value| {
            if child.is_object() || child.is_array() {
                strip(child, &pointer::join(place, name), types);
            }
        };
        match value {
            Value::Object(members) => members.iter_mut().for_each(|(name, it)| inside(name, it)),
            Value::Array(items) => {
                items.iter_mut().enumerate().for_each(|(index, it)| inside(&index.to_string(), it));
            }
            _ => {}
        }
    }
    let (mut plain, mut types) = (document.clone(), Types::default());
    strip(&mut plain, "", &mut types);
    (plain, types)
}

//! The objects of Extended JSON, such as `{"$date": …}`, each of which stands for one typed value.

use serde_json::{Value, json};

use super::Type;
use crate::json::{Kind, Node};

/// The name of each wrapper's first member.
const WRAPPERS: [(&str, Type); 16] = [
    ("$oid", Type::ObjectId),
    ("$date", Type::Date),
    ("$numberInt", Type::Int),
    ("$numberLong", Type::Long),
    ("$numberDouble", Type::Double),
    ("$numberDecimal", Type::Decimal),
    ("$binary", Type::BinData(0)),
    ("$uuid", Type::UUID),
    ("$symbol", Type::Symbol),
    ("$timestamp", Type::Wrapped),
    ("$regularExpression", Type::Wrapped),
    ("$code", Type::Wrapped),
    ("$minKey", Type::Wrapped),
    ("$maxKey", Type::Wrapped),
    ("$undefined", Type::Wrapped),
    ("$dbPointer", Type::Wrapped),
];

/// The type of the wrapper whose first member has this name.
pub(crate) fn named(name: &str) -> Option<Type> {
    WRAPPERS.iter().find(|(own, _)| *own == name).map(|(_, found)| *found)
}

/// `None` for a value that is no wrapper. What is inside a wrapper is not checked.
pub fn type_of(value: &Value) -> Option<Type> {
    let (name, inner) = value.as_object()?.iter().next()?;
    let found = named(name)?;
    // Before MongoDB 4.2, the subtype stood beside the bytes.
    let subtype =
        || u8::from_str_radix(inner.get("subType").or(value.get("$type"))?.as_str()?, 16).ok();
    Some(if name == "$binary" { Type::BinData(subtype().unwrap_or_default()) } else { found })
}

/// False only for JSON text that surely holds no wrapper.
pub fn may_be_in(text: &[u8]) -> bool {
    let names_one = |at| WRAPPERS.iter().any(|(name, _)| text[at..].starts_with(name.as_bytes()));
    memchr::memchr_iter(b'$', text).any(names_one)
}

/// Whether the compact forms keep an object whole, as it may be a wrapper. Stored documents rely
/// on this rule, so it does not follow the list of wrappers.
#[inline]
pub(crate) fn is_kept_whole(value: Node<'_>) -> bool {
    let mut members = value.children();
    value.kind() == Kind::Object
        && members.next().is_some_and(|first| first.name().starts_with('$'))
        && members.next().is_none()
}

/// A string or number in the wrapper of its type. Any other value is its own wrapper.
pub fn wrap(value: Value, own: Type) -> Value {
    let name = WRAPPERS.iter().find(|(_, it)| *it == own).filter(|_| !value.is_object());
    let Some((name, _)) = name else { return value };
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match *name {
        "$binary" => json!({"$binary": {"base64": text, "subType": "00"}}),
        name => json!({name: text}),
    }
}

/// Whether objects with just these members are how NaN, an infinity or a far date appears. To
/// MongoDB those are numbers and dates like any other.
pub(crate) fn are_special_values<'a>(members: impl Iterator<Item = &'a str>) -> bool {
    let mut members = members.peekable();
    members.peek().is_some()
        && members.all(|name| named(name).is_some_and(|it| it != Type::Wrapped))
}

//! MongoDB's `bsonType`, as rules on the JSON that each type is shown as.

use serde_json::{Map, Value, json};

use super::Type;

pub const KEYWORD: &str = "bsonType";

/// What sets a BSON type's values apart from the others of their JSON type.
enum Distinction {
    Any,
    Between(i64, i64),
    Pattern(&'static str),
    Format(&'static str),
    /// An object of Extended JSON, with this member.
    Wrapped(&'static str),
}

/// A UUID for subtype 4, and otherwise base64.
const BINARY: &str =
    "^(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[A-Za-z0-9+/]*={0,2})$";

/// Each name with its JSON type. Of one JSON type, an earlier range holds a later one. The first
/// nine are in the order of [`Type::ALL`].
const TYPES: [(&str, &str, Distinction); 21] = [
    ("double", "number", Distinction::Any),
    ("decimal", "number", Distinction::Any),
    ("long", "integer", Distinction::Between(i64::MIN, i64::MAX)),
    ("int", "integer", Distinction::Between(i32::MIN as i64, i32::MAX as i64)),
    ("string", "string", Distinction::Any),
    ("symbol", "string", Distinction::Any),
    ("objectId", "string", Distinction::Pattern("^[0-9a-fA-F]{24}$")),
    ("date", "string", Distinction::Format("date-time")),
    ("binData", "string", Distinction::Pattern(BINARY)),
    ("object", "object", Distinction::Any),
    ("timestamp", "object", Distinction::Wrapped("$timestamp")),
    ("regex", "object", Distinction::Wrapped("$regularExpression")),
    ("javascript", "object", Distinction::Wrapped("$code")),
    ("javascriptWithScope", "object", Distinction::Wrapped("$code")),
    ("dbPointer", "object", Distinction::Wrapped("$dbPointer")),
    ("undefined", "object", Distinction::Wrapped("$undefined")),
    ("minKey", "object", Distinction::Wrapped("$minKey")),
    ("maxKey", "object", Distinction::Wrapped("$maxKey")),
    ("array", "array", Distinction::Any),
    ("bool", "boolean", Distinction::Any),
    ("null", "null", Distinction::Any),
];

/// The name of the type at an index of [`Type::ALL`]. A wrapper appears as an `object`.
pub(super) fn name_at(index: usize) -> &'static str {
    TYPES[index].0
}

/// The types that a `bsonType` names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeSet(u32);

#[derive(Debug, thiserror::Error)]
pub enum KeywordError {
    #[error("bsonType must name a type")]
    Empty,
    #[error("{0} is not a BSON type: use number, {known}", known = Vec::from_iter(TYPES.iter().map(|it| it.0)).join(", "))]
    Unknown(Value),
}

impl TypeSet {
    /// The types that appear as a number, and those that appear as a string.
    pub const NUMBERS: Self = Self(0xf);
    pub const STRINGS: Self = Self(0x1f << 4);
    const WRAPPED: Self = Self(0xff << 10);

    /// Those that a `bsonType` names.
    pub fn of_keyword(keyword: &Value) -> Result<Self, KeywordError> {
        let names = keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice);
        let found = names.iter().map(|name| name.as_str().and_then(Self::named).ok_or(name));
        match found.collect::<Result<Vec<_>, _>>() {
            Ok(types) if types.is_empty() => Err(KeywordError::Empty),
            Ok(types) => Ok(Self(types.iter().fold(0, |all, one| all | one.0))),
            Err(name) => Err(KeywordError::Unknown(name.clone())),
        }
    }

    /// The types of strings, numbers and wrappers that a `bsonType` names, in its own order.
    pub fn in_order(keyword: &Value) -> impl Iterator<Item = Type> {
        let names = keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice);
        let all = Type::NUMBERS.into_iter().chain(Type::STRINGS).chain([Type::Wrapped]);
        let sets = names.iter().filter_map(Value::as_str).filter_map(Self::named);
        sets.flat_map(move |set| all.clone().filter(move |own| set.has(*own)))
    }

    fn named(name: &str) -> Option<Self> {
        let own = TYPES.iter().position(|(own, ..)| *own == name).map(|index| Self(1 << index));
        own.or((name == "number").then_some(Self::NUMBERS))
    }

    /// Those of these that are in `group`, if any.
    pub fn among(self, group: Self) -> Option<Self> {
        Some(Self(self.0 & group.0)).filter(|both| both.0 != 0)
    }

    pub fn has(self, wanted: Type) -> bool {
        self.among(if wanted == Type::Wrapped { Self::WRAPPED } else { Self(1 << wanted.index()) })
            .is_some()
    }

    fn entries(self) -> impl Iterator<Item = &'static (&'static str, &'static str, Distinction)> {
        TYPES.iter().enumerate().filter(move |(index, _)| self.0 >> index & 1 == 1).map(|it| it.1)
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.entries().map(|(name, ..)| *name)
    }

    /// The standard keywords that accept the JSON of these types and no other.
    pub fn rules(self) -> Vec<(String, Value)> {
        let mut kinds: Vec<&str> = self.entries().map(|(_, kind, _)| *kind).collect();
        kinds.dedup();
        if kinds.contains(&"number") {
            kinds.retain(|kind| *kind != "integer");
        }
        let listed = if let [only] = kinds[..] { only.into() } else { kinds.clone().into() };
        let mut rules = vec![("type".to_owned(), listed)];
        // Each form's keywords let values of the other JSON types pass.
        for kind in kinds {
            let forms: Vec<_> = self.entries().filter(|it| it.1 == kind).map(|it| &it.2).collect();
            match forms[..] {
                [form] | [form @ (Distinction::Any | Distinction::Between(..)), ..] => {
                    rules.extend(form.rules())
                }
                _ => rules.push(("anyOf".to_owned(), forms.iter().map(|it| it.rules()).collect())),
            }
        }
        rules
    }
}

impl Distinction {
    fn rules(&self) -> Map<String, Value> {
        let rules = match self {
            Self::Any => Vec::new(),
            Self::Between(low, high) => vec![("minimum", json!(low)), ("maximum", json!(high))],
            Self::Pattern(pattern) => vec![("pattern", json!(pattern))],
            Self::Format(format) => vec![("format", json!(format))],
            Self::Wrapped(member) => vec![("required", json!([member]))],
        };
        rules.into_iter().map(|(keyword, value)| (keyword.to_owned(), value)).collect()
    }
}

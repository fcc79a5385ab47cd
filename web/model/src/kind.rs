//! The sort of value a schema describes, in words for people who do not know JSON Schema.

use docschema_core::validate::{typed_boolean, typed_number};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Text,
    Integer,
    Number,
    Boolean,
    Object,
    List,
    Variants,
    Shared,
    Null,
    Any,
    /// A `type` that lists several.
    Mixed,
    Nothing,
}

impl Kind {
    /// Those the tree can change a schema to.
    pub const CHOICES: [Self; 10] = [
        Self::Text,
        Self::Integer,
        Self::Number,
        Self::Boolean,
        Self::Object,
        Self::List,
        Self::Variants,
        Self::Shared,
        Self::Null,
        Self::Any,
    ];

    pub fn of(schema: &Value) -> Self {
        let has = |keyword| schema.get(keyword).is_some();
        match Self::named(types(schema).into_iter()) {
            _ if has("$ref") => Self::Shared,
            _ if schema == false => Self::Nothing,
            Some(kind) => kind,
            None if has("properties") => Self::Object,
            None if variants(schema).is_some() => Self::Variants,
            None if has("items") => Self::List,
            None => Self::Any,
        }
    }

    /// By the names in a `type`, if there are any. `null` counts only where it stands alone.
    pub(crate) fn named<'a>(names: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut names = names.peekable();
        names.peek()?;
        let mut others = names.filter(|name| *name != "null");
        Some(match (others.next(), others.next()) {
            (None, _) => Self::Null,
            (Some(_), Some(_)) => Self::Mixed,
            (name, None) => {
                Self::CHOICES.into_iter().find(|kind| kind.type_name() == name).unwrap_or(Self::Any)
            }
        })
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Text => "Text",
            Self::Integer => "Integer",
            Self::Number => "Number",
            Self::Boolean => "True or false",
            Self::Object => "Object",
            Self::List => "List",
            Self::Variants => "Variants",
            Self::Shared => "Shared shape",
            Self::Null => "Null",
            Self::Any => "Anything",
            Self::Mixed => "Several types",
            Self::Nothing => "Nothing",
        }
    }

    /// Its name in the `type` keyword.
    pub fn type_name(self) -> Option<&'static str> {
        match self {
            Self::Text => Some("string"),
            Self::Integer => Some("integer"),
            Self::Number => Some("number"),
            Self::Boolean => Some("boolean"),
            Self::Object => Some("object"),
            Self::List => Some("array"),
            Self::Null => Some("null"),
            Self::Variants | Self::Shared | Self::Any | Self::Mixed | Self::Nothing => None,
        }
    }

    /// Whether `value` could be of this kind.
    pub fn admits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
            Self::Object => value.is_object(),
            Self::List => value.is_array(),
            Self::Null => value.is_null(),
            Self::Variants | Self::Shared | Self::Any | Self::Mixed => true,
            Self::Nothing => false,
        }
    }

    /// What a person means by typing `text` as a value of this kind. Text that is no such value
    /// stays text, so that the validator can say what is wrong with it.
    pub fn read(self, text: &str) -> Value {
        // As the core reads a form. JSON is for what a form has no spelling of.
        let number = || typed_number(text).map(Value::from);
        let typed = match self {
            Self::Text => return text.into(),
            Self::Integer | Self::Number => number(),
            Self::Mixed => number().or_else(|| typed_boolean(text).map(Value::from)),
            _ => None,
        };
        typed.or_else(|| serde_json::from_str(text).ok()).unwrap_or_else(|| text.into())
    }

    /// The inverse of [`Self::read`].
    pub fn write(self, value: &Value) -> String {
        match value {
            Value::String(text) if self.read(text) == *value => text.clone(),
            _ => value.to_string(),
        }
    }
}

/// The names in a schema's `type`.
pub fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        name => name.as_str().into_iter().collect(),
    }
}

/// A schema's alternatives, with the keyword that holds them.
pub fn variants(schema: &Value) -> Option<(&'static str, &[Value])> {
    ["oneOf", "anyOf"].into_iter().find_map(|key| Some((key, schema[key].as_array()?.as_slice())))
}

/// The `$ref` that reaches a pointer in the same schema.
pub fn local_reference(pointer: &str) -> String {
    const NOT_IN_FRAGMENT: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'#')
        .add(b'%')
        .add(b'<')
        .add(b'>')
        .add(b'[')
        .add(b'\\')
        .add(b']')
        .add(b'^')
        .add(b'`')
        .add(b'{')
        .add(b'|')
        .add(b'}');
    format!("#{}", utf8_percent_encode(pointer, NOT_IN_FRAGMENT))
}

/// The inverse of [`local_reference`].
pub fn local_target(reference: &str) -> Option<String> {
    let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?;
    (pointer.is_empty() || pointer.starts_with('/')).then(|| pointer.into_owned())
}

/// A name for one of several variants: its title, its tag, its target or its kind.
pub fn variant_label(schema: &Value) -> String {
    let fields = schema["properties"].as_object().into_iter().flat_map(|fields| fields.values());
    let tag = std::iter::once(schema).chain(fields).find_map(constant);
    let target = schema["$ref"].as_str().and_then(|reference| reference.rsplit('/').next());
    let title = schema["title"].as_str().map(str::to_owned);
    let label = title.or(tag.map(|tag| Kind::Any.write(tag))).or(target.map(str::to_owned));
    label.unwrap_or_else(|| Kind::of(schema).label().to_owned())
}

/// The only value a schema allows, when it says so outright.
pub fn constant(schema: &Value) -> Option<&Value> {
    let only = schema["enum"].as_array().filter(|values| values.len() == 1);
    schema.get("const").or(only.and_then(|values| values.first()))
}

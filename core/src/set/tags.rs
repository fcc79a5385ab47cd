//! Reads and adds a document's top-level tag fields without building its tree.

use std::borrow::Cow;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Settings;
use crate::json::SyntaxError;
use crate::version::Version;

const SCHEMA_FIELD: &str = "docSchema";
const VERSION_FIELD: &str = "docSchemaVersion";

/// What a document says about itself. A tag that is not a string reads as its JSON text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tags<'a> {
    pub schema: Option<Cow<'a, str>>,
    pub version: Option<Cow<'a, str>>,
    pub kind: Option<Cow<'a, str>>,
    /// A deletion stub, which is not data.
    pub deleted: bool,
}

impl<'a> Tags<'a> {
    pub fn read(document: &'a [u8], settings: &Settings) -> Result<Self, SyntaxError> {
        let [schema, version, kind, deleted] =
            members(document, [SCHEMA_FIELD, VERSION_FIELD, &settings.kind_field, "_deleted"])?;
        Ok(Self {
            schema: schema.map(text),
            version: version.map(text),
            kind: kind.map(text),
            deleted: deleted.is_some_and(|value| value.get() == "true"),
        })
    }

    /// The schema the document names, or else the one its kind is mapped to.
    pub fn schema_name<'s>(&'s self, settings: &'s Settings) -> Option<&'s str> {
        let mapped = || settings.kinds.get(self.kind.as_deref()?).map(String::as_str);
        self.schema.as_deref().or_else(mapped)
    }
}

/// The named top-level members of a JSON object. Anything but an object is an error.
pub fn members<'a, const N: usize>(
    document: &'a [u8],
    names: [&str; N],
) -> Result<[Option<&'a RawValue>; N], SyntaxError> {
    let read = || {
        let mut reader = serde_json::Deserializer::from_slice(document);
        let found = reader.deserialize_map(Members(names))?;
        reader.end().map(|()| found)
    };
    read().map_err(|error| SyntaxError::new(&error, document))
}

/// Adds the schema tags to an object that names no schema. All its other bytes stay.
pub fn stamp(document: &[u8], tags: &Tags<'_>, name: &str, version: Version) -> Vec<u8> {
    let object = document.trim_ascii_end();
    let open = object.strip_suffix(b"}").unwrap_or(object).trim_ascii_end();
    let comma = if open.ends_with(b"{") { "" } else { "," };
    let mut added = format!("{comma}\"{SCHEMA_FIELD}\":{}", Value::from(name));
    if tags.version.is_none() {
        added += &format!(",\"{VERSION_FIELD}\":\"{version}\"");
    }
    [open, added.as_bytes(), b"}"].concat()
}

/// A string that is borrowed unless it holds escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn text(value: &RawValue) -> Cow<'_, str> {
    serde_json::from_str(value.get()).map_or(Cow::Borrowed(value.get()), |Text(text)| text)
}

struct Members<'n, const N: usize>([&'n str; N]);

impl<'de, const N: usize> Visitor<'de> for Members<'_, N> {
    type Value = [Option<&'de RawValue>; N];

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut found = [None; N];
        while let Some(Text(name)) = map.next_key()? {
            match self.0.iter().position(|wanted| *wanted == name) {
                Some(index) => found[index] = Some(map.next_value()?),
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(found)
    }
}

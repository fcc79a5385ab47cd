//! The top-level fields with which a document names its schema and kind.

use std::borrow::Cow;

use docschema_json::{Kind, same_text};
use serde_json::Value;

use super::Settings;
use crate::json::Document;
use crate::version::Version;

pub const SCHEMA_FIELD: &str = "docSchema";
pub const VERSION_FIELD: &str = "docSchemaVersion";

/// What a document says about itself. A tag that is not a string reads as its JSON text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tags<'a> {
    pub schema: Option<Cow<'a, str>>,
    pub version: Option<Cow<'a, str>>,
    pub kind: Option<Cow<'a, str>>,
    /// The kind `7`, where that is written `7.0`. A database takes the two for the same.
    whole_kind: Option<&'a str>,
    /// A deletion stub, which is not data.
    pub deleted: bool,
}

impl<'a> Tags<'a> {
    pub fn of(document: &'a Document<'_>, settings: &Settings) -> Self {
        let mut tags = Self::default();
        for member in document.root().children().filter(|_| document.is_object()) {
            let text =
                || member.as_str().map_or_else(|| member.value().to_string().into(), Cow::Borrowed);
            match member.name() {
                SCHEMA_FIELD => tags.schema = Some(text()),
                VERSION_FIELD => tags.version = Some(text()),
                "_deleted" => tags.deleted = member.kind() == Kind::True,
                _ => {}
            }
            if same_text(member.name(), &settings.kind_field) {
                tags.kind = Some(text());
                if member.kind() == Kind::Decimal {
                    tags.whole_kind = member.text().trim_end_matches('0').strip_suffix('.');
                }
            }
        }
        tags
    }

    /// The schema the document names, or else the one its kind is mapped to, or else that of `*`.
    pub fn schema_name<'s>(&'s self, settings: &'s Settings) -> Option<&'s str> {
        let mapped = || {
            let mut kinds = [self.kind.as_deref(), self.whole_kind].into_iter().flatten();
            kinds.find_map(|kind| settings.kinds.get(kind)).map(String::as_str)
        };
        self.schema.as_deref().or_else(mapped).or_else(|| settings.default_schema())
    }
}

/// Makes an object name a version, in place of any that it names.
pub fn set_tags(document: &mut Value, name: &str, version: Version) {
    if let Some(members) = document.as_object_mut() {
        members.insert(SCHEMA_FIELD.to_owned(), name.into());
        members.insert(VERSION_FIELD.to_owned(), version.to_string().into());
    }
}

/// Adds the schema tags to the text of an object that names no schema. Its other bytes stay.
pub fn stamp(text: &[u8], tags: &Tags<'_>, name: &str, version: Version) -> Vec<u8> {
    let object = text.trim_ascii_end();
    let open = object.strip_suffix(b"}").unwrap_or(object).trim_ascii_end();
    let comma = if open.ends_with(b"{") { "" } else { "," };
    let mut added = format!("{comma}\"{SCHEMA_FIELD}\":{}", Value::from(name));
    if tags.version.is_none() {
        added += &format!(",\"{VERSION_FIELD}\":\"{version}\"");
    }
    [open, added.as_bytes(), b"}"].concat()
}

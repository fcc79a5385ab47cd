//! References that lead to another bucket.

use serde_json::Value;

use super::KEYWORD;
use crate::json::pointer;
use crate::schema::{Schema, SchemaError};
use crate::set::{ANY_KIND, History};

/// Their values are documents, not schemas.
const LITERALS: [&str; 4] = ["const", "default", "enum", "examples"];
/// Their members have the user's names, which may be those of keywords.
const MAPS: [&str; 5] =
    ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];

/// A target that is no schema of the bucket: `BUCKET`, `BUCKET/*` or `BUCKET/SCHEMA`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Far<'a> {
    pub bucket: &'a str,
    /// Without one, any document of the bucket will do.
    pub schema: Option<&'a str>,
}

impl<'a> Far<'a> {
    /// `None` for a schema of the bucket with this history.
    pub fn of(target: &'a str, history: &History) -> Option<Self> {
        history.latest(target).is_none().then(|| Self::parse(target))
    }

    /// CouchDB allows a slash in a bucket's name, but no new schema has one.
    pub fn parse(target: &'a str) -> Self {
        let (bucket, schema) = target.rsplit_once('/').unwrap_or((target, ANY_KIND));
        Self { bucket, schema: Some(schema).filter(|it| *it != ANY_KIND) }
    }

    /// Whether a document of `bucket` that has `schema` will do.
    pub fn accepts(self, bucket: &str, schema: Option<&str>) -> bool {
        self.bucket == bucket && (self.schema.is_none() || self.schema == schema)
    }

    /// Its shortest name, where `is_schema` tells the names that the bucket's own schemas have.
    pub fn name(self, is_schema: impl Fn(&str) -> bool) -> String {
        match self.schema {
            None if !self.bucket.contains('/') && !is_schema(self.bucket) => self.bucket.to_owned(),
            schema => format!("{}/{}", self.bucket, schema.unwrap_or(ANY_KIND)),
        }
    }
}

/// One use of the keyword in a schema's text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention<'a> {
    pub target: &'a str,
    pointer: String,
}

impl<'a> Mention<'a> {
    pub fn all_in(schema: &'a Value) -> Vec<Self> {
        let (mut found, mut pending) = (Vec::new(), vec![(String::new(), schema, false)]);
        while let Some((outer, value, is_map)) = pending.pop() {
            let items = value.as_array().into_iter().flatten().enumerate();
            pending.extend(items.map(|(index, item)| (format!("{outer}/{index}"), item, false)));
            for (name, member) in value.as_object().into_iter().flatten() {
                let (pointer, name) = (pointer::join(&outer, name), name.as_str());
                match member.as_str() {
                    Some(target) if name == KEYWORD => found.push(Self { target, pointer }),
                    None if is_map || !LITERALS.contains(&name) => {
                        pending.push((pointer, member, !is_map && MAPS.contains(&name)));
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// Says that the target is not there, and `why`.
    pub fn error(&self, schema: &Schema, why: &str) -> SchemaError {
        let cause = format!("{KEYWORD} names {:?}, {why}", self.target);
        SchemaError::at(schema, &self.pointer, cause)
    }
}

//! Writes a shape as JSON Schema.

use serde_json::{Map, Value, json};

use super::objects::Objects;
use super::shape::{Shape, Type};
use super::{ID, Options, Targets, schema_name};
use crate::field::{FieldPath, Step};
use crate::relations;
use crate::schema::bson;

pub const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

const MAX_ENUM_VALUES: usize = 12;
const MAX_ENUM_BYTES: usize = 32;
/// A rarer value suggests that others were missed.
const MIN_OCCURRENCES: u64 = 3;
const MIN_MEAN_OCCURRENCES: u64 = 10;
/// A field whose name ends in one of these words takes new values, however few it has now.
const OPEN_ENDED: [&str; 24] = [
    "author",
    "by",
    "city",
    "code",
    "comment",
    "country",
    "description",
    "file",
    "host",
    "id",
    "key",
    "label",
    "message",
    "name",
    "note",
    "owner",
    "path",
    "street",
    "tag",
    "text",
    "title",
    "user",
    "username",
    "version",
];

pub struct Writer<'a> {
    pub options: &'a Options,
    pub targets: &'a Targets,
    /// Empty for documents without a kind.
    pub kind: &'a str,
}

impl Writer<'_> {
    pub fn root(&self, shape: &Shape) -> Value {
        let mut schema = Map::from_iter([("$schema".to_owned(), DIALECT.into())]);
        if !self.kind.is_empty() {
            schema.insert("title".to_owned(), schema_name(self.kind).into());
        }
        schema.extend(self.keywords(shape, &FieldPath::default()));
        schema.into()
    }

    fn keywords(&self, shape: &Shape, path: &FieldPath) -> Map<String, Value> {
        let mut schema = Map::new();
        let mut set = |keyword: &str, value: Value| schema.insert(keyword.to_owned(), value);
        let types: Vec<_> = shape.types().map(|kind| shape.type_name(kind)).collect();
        match types[..] {
            // Nothing but nulls says nothing of the values to come.
            [] | ["null"] => return Map::new(),
            ["string"] if self.is_kind(shape, path) => {
                set("const", self.kind.into());
                return schema;
            }
            [only] => set("type", only.into()),
            _ => set("type", types.into()),
        };
        match shape.bson_types[..] {
            [] => None,
            [only] => set(bson::KEYWORD, only.into()),
            _ => set(bson::KEYWORD, shape.bson_types.clone().into()),
        };
        let target = self.targets.referenced(self.kind, path, shape);
        let format = match shape.only_type() {
            Some(Type::String) => shape.strings.format.map(|format| format.name()),
            Some(Type::Number) if shape.bson_types.is_empty() => {
                shape.numbers.kind().map(|kind| kind.name())
            }
            _ => None,
        };
        if let Some(format) = format {
            set("format", format.into());
        } else if let Some(values) = self.enumeration(shape, path).filter(|_| target.is_none()) {
            set("enum", values.into());
        }
        if let Some(target) = target {
            set(relations::KEYWORD, target.into());
        }
        if let Some(items) = &shape.items {
            set("items", self.keywords(items, &path.then(Step::Items)).into());
        }
        schema.extend(shape.objects.iter().flat_map(|objects| self.members(objects, path)));
        schema
    }

    fn members(&self, objects: &Objects, path: &FieldPath) -> Vec<(String, Value)> {
        let (mut required, mut properties) = (Vec::new(), Map::new());
        for (name, field) in &objects.fields {
            let path = path.then(Step::Field(name.to_string()));
            properties.insert(name.to_string(), self.keywords(field, &path).into());
            // A writer may leave the key to the database.
            let is_key = self.options.stored && path.0.len() == 1 && &**name == ID;
            required.extend((field.count() == objects.count && !is_key).then_some(name));
        }
        let rest = objects.rest.as_ref().map(|rest| self.keywords(rest, &path.then(Step::Values)));
        let keywords = [
            ("required", (!required.is_empty()).then(|| json!(required))),
            ("properties", (!properties.is_empty()).then(|| properties.into())),
            ("additionalProperties", rest.map(Value::from)),
        ];
        keywords.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    fn is_kind(&self, shape: &Shape, path: &FieldPath) -> bool {
        let values = &shape.strings.values;
        path.0.len() == 1
            && path.names().last() == self.options.kind_field.as_deref()
            && !self.kind.is_empty()
            && !values.partial
            && values.texts().eq([self.kind])
    }

    /// Only for a few short words, each seen often.
    fn enumeration(&self, shape: &Shape, path: &FieldPath) -> Option<Vec<Value>> {
        let (values, total) = (&shape.strings.values, shape.strings.count);
        let is_word = |text: &str| {
            text.len() <= MAX_ENUM_BYTES
                && text.starts_with(char::is_alphabetic)
                && !text.contains(['/', '.', '@', ','])
                && text.split(' ').count() <= 3
        };
        let numbered = values.texts().all(|text| text.ends_with(|it: char| it.is_ascii_digit()));
        let distinct = values.iter().len();
        let closed = self.options.enums
            && shape.only_type() == Some(Type::String)
            && shape.bson_types.iter().all(|name| ["string", "null"].contains(name))
            && !values.partial
            && (2..=MAX_ENUM_VALUES).contains(&distinct)
            && total >= MIN_MEAN_OCCURRENCES * distinct as u64
            && values.iter().all(|(text, count)| count >= MIN_OCCURRENCES && is_word(text))
            && !numbered
            && !path.names().last().is_some_and(is_open_ended);
        let mut words: Vec<_> = closed.then(|| values.texts())?.collect();
        words.sort_unstable();
        Some(
            words
                .into_iter()
                .map(Value::from)
                .chain((shape.nulls > 0).then_some(Value::Null))
                .collect(),
        )
    }
}

fn is_open_ended(field: &str) -> bool {
    // The last word of `first_name`, `firstName`, `First Name` or `userID`.
    let letters = field.trim_end_matches(|letter: char| !letter.is_alphabetic());
    let before = match letters.strip_suffix(char::is_uppercase) {
        Some(_) => letters.trim_end_matches(char::is_uppercase),
        None => {
            let stem = letters.trim_end_matches(char::is_lowercase);
            stem.strip_suffix(char::is_uppercase).unwrap_or(stem)
        }
    };
    let word = letters[before.len()..].to_lowercase();
    OPEN_ENDED.contains(&word.strip_suffix('s').unwrap_or(&word))
}

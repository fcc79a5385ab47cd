//! The keywords the editor knows: what each does, and how it is set.

use serde_json::{Value, json};

use crate::kind::{Kind, local_reference};
use crate::outline::definitions;
use Draft::{D4, D6, D7, D2019, D2020};
use Input::{Choices, Count, Flag, Format, Line, Number, Raw, Sample, SchemaName};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draft {
    D4,
    D6,
    D7,
    D2019,
    D2020,
}

impl Draft {
    pub fn of(root: &Value) -> Self {
        let uri = root["$schema"].as_str().unwrap_or_default();
        let marks = [("draft-04", D4), ("draft-06", D6), ("draft-07", D7), ("2019-09", D2019)];
        marks.into_iter().find(|(mark, _)| uri.contains(mark)).map_or(D2020, |(_, draft)| draft)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Line,
    Number,
    Count,
    /// A switch that writes this boolean when on, and nothing when off.
    Flag(bool),
    /// A value of the field's own type.
    Sample,
    Choices,
    Format,
    SchemaName,
    /// Set through the tree's structure or in the text. Completion inserts this snippet.
    Raw(&'static str),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Keyword {
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub input: Input,
    /// Empty when it suits every kind.
    pub kinds: &'static [Kind],
    first: Draft,
    last: Draft,
}

impl Keyword {
    fn is_in(&self, draft: Draft) -> bool {
        (self.first..=self.last).contains(&draft)
    }

    /// A value to complete the keyword with; `${}` marks the cursor.
    fn snippet(&self) -> &'static str {
        match self.input {
            Line | Format | SchemaName => r#""${}""#,
            Number | Count | Sample => "${}",
            Flag(true) => "true",
            Flag(false) => "false",
            Choices => "[${}]",
            Raw(snippet) => snippet,
        }
    }

    const fn drafts(self, first: Draft, last: Draft) -> Self {
        Self { first, last, ..self }
    }
}

/// The keywords that get a control in the settings of a schema of `kind`.
pub fn settings(kind: Kind, draft: Draft) -> impl Iterator<Item = &'static Keyword> {
    KEYWORDS.iter().filter(move |keyword| {
        let suits = match keyword.input {
            Raw(_) => false,
            Sample | Choices => SCALARS.contains(&kind),
            _ => keyword.kinds.is_empty() || keyword.kinds.contains(&kind),
        };
        suits && keyword.is_in(draft)
    })
}

/// What a `$ref` in `root` can name: its own definitions, then the bucket's `schemas`.
pub fn reference_targets(root: &Value, schemas: &[String]) -> Vec<String> {
    let own = definitions(root).into_iter().map(|pointer| local_reference(&pointer));
    own.chain(schemas.iter().cloned()).chain(["#".to_owned()]).collect()
}

/// What the text of `root` is completed with. web/script/keywords.ts reads it.
pub fn vocabulary(root: &Value, schemas: &[String]) -> Value {
    let known = KEYWORDS.iter().filter(|keyword| keyword.is_in(Draft::of(root)));
    let keywords =
        known.map(|it| json!({"name": it.name, "help": it.help, "snippet": it.snippet()}));
    json!({
        "keywords": keywords.collect::<Value>(),
        "values": {
            "type": Kind::CHOICES.into_iter().filter_map(Kind::type_name).collect::<Value>(),
            "format": FORMATS,
            "$ref": reference_targets(root, schemas),
            "x-references": schemas,
        },
    })
}

pub const FORMATS: [&str; 12] = [
    "email",
    "date",
    "date-time",
    "time",
    "duration",
    "uri",
    "uri-reference",
    "uuid",
    "hostname",
    "ipv4",
    "ipv6",
    "regex",
];

const SCALARS: [Kind; 6] =
    [Kind::Text, Kind::Integer, Kind::Number, Kind::Boolean, Kind::Any, Kind::Mixed];
const ALL: &[Kind] = &[];
const TEXT: &[Kind] = &[Kind::Text];
const NUMBERS: &[Kind] = &[Kind::Integer, Kind::Number];
const OBJECT: &[Kind] = &[Kind::Object];
const LIST: &[Kind] = &[Kind::List];
const VARIANTS: &[Kind] = &[Kind::Variants];
const STRING: Input = Raw(r#""${}""#);
const MEMBERS: Input = Raw("{${}}");
const ARRAY: Input = Raw("[${}]");

const fn key(
    name: &'static str,
    label: &'static str,
    input: Input,
    kinds: &'static [Kind],
    help: &'static str,
) -> Keyword {
    Keyword { name, label, help, input, kinds, first: D4, last: D2020 }
}

#[rustfmt::skip]
pub static KEYWORDS: &[Keyword] = &[
    key("title", "Title", Line, ALL, "A short name for people. Forms use it as the label."),
    key("description", "Description", Line, ALL, "Says what the value means. Forms show it as a hint. Shift+Enter starts a new line."),
    key("enum", "Allowed values", Choices, ALL, "The value must be one of these. Forms offer them as a menu."),
    key("format", "Format", Format, TEXT, "The text must be of a well-known form, such as an email address or a date."),
    key("x-references", "Key of", SchemaName, TEXT, "The value is the key of a document of another schema. Forms offer those keys."),
    key("minLength", "Shortest", Count, TEXT, "The fewest characters the text may have."),
    key("maxLength", "Longest", Count, TEXT, "The most characters the text may have."),
    key("pattern", "Pattern", Line, TEXT, "A regular expression found somewhere in the text. Put ^ and $ around it to match all of the text."),
    key("minimum", "At least", Number, NUMBERS, "The smallest number allowed."),
    key("maximum", "At most", Number, NUMBERS, "The largest number allowed."),
    key("exclusiveMinimum", "Above", Number, NUMBERS, "The number must be greater than this.").drafts(D6, D2020),
    key("exclusiveMaximum", "Below", Number, NUMBERS, "The number must be less than this.").drafts(D6, D2020),
    key("exclusiveMinimum", "Exclude the least", Flag(true), NUMBERS, "The minimum itself is not allowed.").drafts(D4, D4),
    key("exclusiveMaximum", "Exclude the most", Flag(true), NUMBERS, "The maximum itself is not allowed.").drafts(D4, D4),
    key("multipleOf", "Step", Number, NUMBERS, "The number must be a whole multiple of this: 0.01 allows two decimals."),
    key("minItems", "Fewest items", Count, LIST, "The fewest items the list may hold."),
    key("maxItems", "Most items", Count, LIST, "The most items the list may hold."),
    key("uniqueItems", "No repeats", Flag(true), LIST, "No two items may be equal."),
    key("minProperties", "Fewest fields", Count, OBJECT, "The fewest fields the object may hold."),
    key("maxProperties", "Most fields", Count, OBJECT, "The most fields the object may hold."),
    key("additionalProperties", "Refuse other fields", Flag(false), OBJECT, "Decides about fields that are not declared here: false refuses them, a schema describes them."),
    key("const", "Fixed value", Sample, ALL, "The only value allowed. It is how variants are told apart.").drafts(D6, D2020),
    key("default", "Default", Sample, ALL, "The value that a new form starts with. Stored documents are not changed."),
    key("deprecated", "Deprecated", Flag(true), ALL, "Tells readers that the field is going away. It still validates.").drafts(D2019, D2020),
    key("type", "Type", STRING, ALL, "The sort of value: string, integer, number, boolean, object, array or null."),
    key("properties", "Fields", MEMBERS, OBJECT, "The object's fields, each with its own schema."),
    key("required", "Required", ARRAY, OBJECT, "The fields that must be present."),
    key("patternProperties", "Fields by pattern", MEMBERS, OBJECT, "Schemas for the fields whose names match a regular expression."),
    key("propertyNames", "Field names", MEMBERS, OBJECT, "A schema that every field name must match.").drafts(D6, D2020),
    key("dependencies", "Dependencies", MEMBERS, OBJECT, "What else must hold when a field is present.").drafts(D4, D7),
    key("dependentRequired", "Required together", MEMBERS, OBJECT, "The fields that become required when another is present.").drafts(D2019, D2020),
    key("dependentSchemas", "Dependent schemas", MEMBERS, OBJECT, "Schemas that apply when a field is present.").drafts(D2019, D2020),
    key("unevaluatedProperties", "Remaining fields", Raw("false"), OBJECT, "Like additionalProperties, but it also sees fields declared through $ref and allOf.").drafts(D2019, D2020),
    key("items", "Items", MEMBERS, LIST, "The schema of each item in the list."),
    key("prefixItems", "Leading items", ARRAY, LIST, "Schemas for the first items, by position.").drafts(D2020, D2020),
    key("additionalItems", "Further items", Raw("false"), LIST, "The schema of items past those given by position.").drafts(D4, D2019),
    key("contains", "Contains", MEMBERS, LIST, "At least one item must match this schema.").drafts(D6, D2020),
    key("oneOf", "Exactly one of", ARRAY, VARIANTS, "The value must match exactly one of these schemas."),
    key("anyOf", "Any of", ARRAY, VARIANTS, "The value must match at least one of these schemas."),
    key("allOf", "All of", ARRAY, ALL, "The value must match all of these schemas."),
    key("not", "Not", MEMBERS, ALL, "The value must not match this schema."),
    key("if", "If", MEMBERS, ALL, "Chooses between then and else, by whether the value matches.").drafts(D7, D2020),
    key("then", "Then", MEMBERS, ALL, "Applies when the value matches if.").drafts(D7, D2020),
    key("else", "Else", MEMBERS, ALL, "Applies when the value does not match if.").drafts(D7, D2020),
    key("$ref", "Shape", STRING, &[Kind::Shared], "Reuses a definition of this schema, or another schema of the bucket."),
    key("$defs", "Definitions", MEMBERS, ALL, "Named schemas for $ref to reuse.").drafts(D2019, D2020),
    key("definitions", "Definitions", MEMBERS, ALL, "Named schemas for $ref to reuse.").drafts(D4, D7),
    key("examples", "Examples", ARRAY, ALL, "Sample values, for readers.").drafts(D6, D2020),
    key("readOnly", "Read only", Raw("true"), ALL, "Tells clients that they should not change the value.").drafts(D7, D2020),
    key("$comment", "Comment", STRING, ALL, "A note for those who maintain the schema.").drafts(D7, D2020),
    key("$schema", "Draft", STRING, ALL, "The draft of JSON Schema in which this is written."),
];

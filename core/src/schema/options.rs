//! The settings that decide what a schema accepts.

use std::sync::Arc;

use jsonschema::{Draft, Retrieve, ValidationOptions, formats};
use serde::Deserialize;

use super::resources::Respelt;
use super::{Schema, pattern};

/// Whether a top-level field is the database's own, such as `_id` and `_rev`.
pub fn is_database_field(name: &str) -> bool {
    name.starts_with('_') && ENVELOPE_FIELDS.contains(&name)
}

/// Top-level fields that belong to the bucket convention or to the database, not to the data.
pub const ENVELOPE_FIELDS: [&str; 12] = [
    "docSchema",
    "docSchemaVersion",
    "docType",
    "_id",
    "_rev",
    "_attachments",
    "_conflicts",
    "_deleted",
    "_deleted_conflicts",
    "_local_seq",
    "_revisions",
    "_revs_info",
];

type FormatCheck = fn(&str) -> bool;

/// Formats that older drafts lack, or that `jsonschema` defines otherwise. They mean the same in every draft here, so
/// that changing `$schema` does not change which strings pass.
const OWN_FORMATS: [(&str, FormatCheck); 10] = [
    ("duration", formats::is_valid_duration),
    ("email", is_email),
    ("hostname", is_hostname),
    ("iri", formats::is_valid_iri),
    ("iri-reference", formats::is_valid_iri_reference),
    ("json-pointer", formats::is_valid_json_pointer),
    ("relative-json-pointer", formats::is_valid_relative_json_pointer),
    ("uri-reference", formats::is_valid_uri_reference),
    ("uri-template", formats::is_valid_uri_template),
    ("uuid", formats::is_valid_uuid),
];

/// Checking what a label in Punycode stands for takes tables that a form should not download.
fn without_punycode(host: &str) -> String {
    let plain = |label: &str| {
        label.strip_prefix("xn--").map_or(label.to_owned(), |rest| format!("xna-{rest}"))
    };
    host.split('.').map(plain).collect::<Vec<_>>().join(".")
}

fn is_hostname(text: &str) -> bool {
    formats::is_valid_hostname(&without_punycode(text))
}

/// `Name <name@example.com>` is a mail header, not an address.
fn is_email(text: &str) -> bool {
    let address = text.rsplit_once('@').filter(|(_, host)| !host.trim_end().ends_with('>'));
    address.is_some_and(|(name, host)| {
        formats::is_valid_email(&format!("{name}@{}", without_punycode(host)))
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Dialect {
    Draft4,
    Draft6,
    Draft7,
    Draft201909,
    Draft202012,
}

impl Dialect {
    pub(crate) fn draft(self) -> Draft {
        match self {
            Self::Draft4 => Draft::Draft4,
            Self::Draft6 => Draft::Draft6,
            Self::Draft7 => Draft::Draft7,
            Self::Draft201909 => Draft::Draft201909,
            Self::Draft202012 => Draft::Draft202012,
        }
    }

    /// Its `$schema`.
    pub(crate) fn uri(self) -> &'static str {
        match self {
            Self::Draft4 => "http://json-schema.org/draft-04/schema#",
            Self::Draft6 => "http://json-schema.org/draft-06/schema#",
            Self::Draft7 => "http://json-schema.org/draft-07/schema#",
            Self::Draft201909 => "https://json-schema.org/draft/2019-09/schema",
            Self::Draft202012 => "https://json-schema.org/draft/2020-12/schema",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("draft must be 4, 6, 7, 2019-09 or 2020-12, not {0}")]
pub struct UnknownDialect(String);

impl TryFrom<String> for Dialect {
    type Error = UnknownDialect;

    fn try_from(name: String) -> Result<Self, UnknownDialect> {
        Ok(match name.trim_start_matches("draft-").trim_start_matches('0') {
            "4" => Self::Draft4,
            "6" => Self::Draft6,
            "7" => Self::Draft7,
            "2019-09" => Self::Draft201909,
            "2020-12" => Self::Draft202012,
            _ => return Err(UnknownDialect(name)),
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    /// Whether `format` is asserted.
    pub formats: bool,
    /// The draft of a schema without `$schema`.
    pub dialect: Dialect,
    /// Whether documents come from a bucket: a schema then sees only those of the
    /// [`ENVELOPE_FIELDS`] that it declares.
    pub stored: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { formats: true, dialect: Dialect::Draft202012, stored: false }
    }
}

impl Options {
    /// `Draft::Unknown` for a custom meta-schema.
    pub(crate) fn draft_of(self, schema: &Schema) -> Draft {
        self.dialect.draft().detect(schema.standard())
    }

    /// Compiles `schema` with `jsonschema`.
    pub(crate) fn compile(self, schema: &Schema) -> Option<jsonschema::Validator> {
        let respelt = pattern::respell_all(schema.standard()).ok()?;
        self.compiler(schema).build(&respelt).ok()
    }

    /// The one place where `jsonschema` is configured.
    pub(crate) fn compiler(self, schema: &Schema) -> ValidationOptions<'static, Arc<dyn Retrieve>> {
        let mut compiler = jsonschema::options()
            .with_retriever(Respelt(schema.resources().clone()))
            .should_validate_formats(self.formats);
        let draft = self.draft_of(schema);
        if draft != Draft::Unknown {
            compiler = compiler.with_draft(draft);
        }
        if self.formats {
            for (name, check) in OWN_FORMATS {
                compiler = compiler.with_format(name, check);
            }
        }
        // Only draft 7 lets a validator assert these; as annotations they agree with the others.
        for encoding in ["base16", "base32", "base32hex", "base64", "base64url"] {
            compiler = compiler.without_content_encoding_support(encoding);
        }
        compiler.without_content_media_type_support("application/json")
    }
}

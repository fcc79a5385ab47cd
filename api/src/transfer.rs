//! Importing and exporting documents.

use std::num::NonZeroUsize;

use docschema_core::infer::FieldReport;
use docschema_core::relations::ReferenceReport;
use docschema_core::select::{Search, Split};
use docschema_core::table::{DateOrder, DecimalMark};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What an import requires of each key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ImportMode {
    /// That it is free.
    #[default]
    Insert,
    /// That it holds a document.
    Replace,
    Upsert,
}

/// What an import does about a document it cannot write.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    #[default]
    Fail,
    Skip,
}

/// The query of `POST /import`, whose body is the file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    /// The field that holds each key. Otherwise `_id` is the key, or one is made up that keeps the
    /// order of the file.
    pub key: Option<String>,
    /// Documents that name no schema are stamped with the current version of this one, or with
    /// the newest of the major version that `NAME@MAJOR` names.
    pub schema: Option<String>,
    #[cfg_attr(feature = "openapi", param(inline))]
    pub mode: ImportMode,
    #[cfg_attr(feature = "openapi", param(inline))]
    pub on_error: OnError,
    /// The most documents in one write to the store.
    #[cfg_attr(feature = "openapi", param(value_type = Option<usize>, minimum = 1))]
    pub batch_size: Option<NonZeroUsize>,
    /// Of the numbers in CSV. Without it, a cell that could be read either way is an error.
    #[cfg_attr(feature = "openapi", param(inline))]
    pub decimal: Option<DecimalMark>,
    /// The same for dates in CSV that end with the year.
    #[cfg_attr(feature = "openapi", param(inline))]
    pub dates: Option<DateOrder>,
    /// Read MongoDB's Extended JSON, even if the documents do not show that they are.
    pub extended_json: bool,
    /// Take `{"$date": …}` and the like for ordinary objects.
    pub plain_json: bool,
    /// The file is one JSON object, whose members are the documents and whose names are their keys.
    pub keyed: bool,
    /// The `resume` of an import of the same file that did not finish.
    pub resume: Option<String>,
}

/// The query of `POST /import/preview`, whose body is the file. They mean what an import's do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default, deny_unknown_fields)]
pub struct PreviewOptions {
    /// Unless given, true of a file that is one object of objects.
    pub keyed: Option<bool>,
    #[cfg_attr(feature = "openapi", param(inline))]
    pub decimal: Option<DecimalMark>,
    #[cfg_attr(feature = "openapi", param(inline))]
    pub dates: Option<DateOrder>,
}

/// What a file holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FilePreview {
    /// How many can be read.
    pub documents: u64,
    /// Those of them that name a schema.
    pub tagged: u64,
    /// Those of them that come with a key which is none of their fields.
    pub marked: u64,
    /// Whether the file was read as keyed documents.
    pub keyed: bool,
    /// The first few.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Object>))]
    pub first: Vec<Value>,
    /// Inferred from them all.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub schema: Value,
    pub fields: Vec<FieldReport>,
    /// The fields that could be the key: every document has one, and no repeat was seen.
    pub keys: Vec<String>,
    pub unreadable: u64,
    /// The first few of those.
    pub errors: Vec<LeftOut>,
}

/// What an import has done.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Imported {
    pub imported: u64,
    /// Documents that are malformed or invalid, or that the database refused.
    pub rejected: u64,
    /// Documents whose key was repeated or taken or, when replacing, was not there or had changed.
    pub conflicts: u64,
    /// Those of the conflicts that are with another document of the file.
    #[serde(default)]
    pub repeated: u64,
    /// The first 100 of both.
    pub errors: Vec<LeftOut>,
    /// From a server, when errors were skipped: `GET /import/errors/{id}` gives them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_file: Option<String>,
    /// Layouts that documents name, and that neither the file nor the bucket has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_layouts: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Of the documents written, checked once all were.
    #[serde(flatten)]
    pub relations: ReferenceReport,
    /// Present when the import stopped while writing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resume: Option<String>,
}

/// A document that was not written. It has a line if checking found it out, and a key if that or
/// the store was in the way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LeftOut {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The place and cause.
    pub error: String,
}

/// How an export is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    /// JSON Lines of the values that schemas see.
    PlainJson,
    /// JSON Lines that keep MongoDB's types.
    ExtendedJson,
    Csv,
}

/// The body of `POST /export`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ExportRequest {
    /// Only documents of these kinds.
    pub kinds: Vec<String>,
    /// Only documents of these schemas.
    pub schemas: Vec<String>,
    /// Only documents that meet all of these: comparisons such as `grade>=5`, or the text of a schema.
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
    /// Only documents that this finds.
    pub search: Option<Search>,
    /// Only these fields, such as `address.city`.
    pub fields: Vec<String>,
    /// Only documents in this layout: `triangle`, `triangle/v2` or `triangle/v2..v10`.
    pub layout: Option<String>,
    /// Migrate each document to the newest version first.
    pub upgrade: bool,
    /// Put each document's key into this field.
    pub key: Option<String>,
    /// Only the share `K/N` of the keys.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub split: Option<Split>,
    /// Documents as they are stored, deletion stubs included.
    pub raw: bool,
    /// Start a raw export with a line of the layouts and short names, so that it can be imported.
    #[serde(rename = "with_forms")]
    pub with_encodings: bool,
    /// By default Extended JSON, or plain JSON when `fields` are chosen.
    pub format: Option<ExportFormat>,
    /// Add each document's key and revision, which an import in the mode `replace` honours.
    pub revisions: bool,
}

//! Stored encodings: layouts, converting a bucket, and batches.

use std::collections::BTreeMap;

use docschema_core::compact::batch::BatchEncoding;
use docschema_core::compact::{Definitions, EncodingKind, Field, LayoutId, LayoutReport, Target};
use serde::{Deserialize, Serialize};

/// Answers `GET /forms`: all that a client needs to read and write stored encodings itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = BucketForms))]
pub struct BucketEncodings {
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, docschema_core::compact::Definition>))]
    pub layouts: Definitions,
    /// Layouts that cannot be used, and why.
    pub broken: BTreeMap<String, String>,
    /// The long names, in the order of their ids.
    pub names: Vec<String>,
    /// The encoding in which each schema's documents are written. Others are written plain.
    pub schemas: BTreeMap<String, Target>,
}

/// The body of `POST /layouts/{name}` and of its `/check`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct LayoutRequest {
    /// Without them, the layout is derived from `schema`.
    pub fields: Option<Vec<Field>>,
    /// The layout of a field's value or items.
    pub nested: BTreeMap<String, LayoutId>,
    /// `NAME` or `NAME@VERSION`: the schema to tie the layout to.
    pub schema: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LayoutPublished {
    pub layout: LayoutId,
    /// False when a version has these fields already.
    pub is_new: bool,
    /// The layouts that are added: this one, and those derived for its fields.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, docschema_core::compact::Definition>))]
    pub added: Definitions,
    /// Against the version before, if there is one.
    pub report: Option<LayoutReport>,
}

/// The body of `PUT /layouts/{name}/{version}/tie`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct TieRequest {
    /// `NAME` or `NAME@VERSION`.
    pub schema: String,
}

/// The body of `POST /compact`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct CompactRequest {
    /// A schema, or else a layout without its version.
    pub name: String,
    #[serde(rename = "form")]
    pub encoding: EncodingKind,
    #[serde(default)]
    pub dry_run: bool,
}

/// What happened to the documents of a run that rewrites them, or in a dry run would.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rewritten {
    pub changed: u64,
    /// Already as wanted.
    pub unchanged: u64,
    /// Left as they were.
    pub failed: u64,
    /// Those of them whose version cannot be told. Only a migration or its undoing has any.
    #[serde(default)]
    pub undecided: u64,
    /// The first 100 of all that failed.
    pub failures: Vec<NotRewritten>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NotRewritten {
    pub key: String,
    pub error: String,
}

/// The bytes of some documents' JSON text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Sizes {
    pub raw: u64,
    /// After deflate, a batch at a time. Only a dry run measures it.
    pub compressed: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Compaction {
    pub name: String,
    #[serde(rename = "form")]
    pub encoding: EncodingKind,
    pub dry_run: bool,
    pub documents: Rewritten,
    /// Those of the changed and unchanged documents that cannot have the encoding.
    #[serde(rename = "other_forms")]
    pub other_encodings: Vec<OtherEncoding>,
    pub before: Sizes,
    pub after: Sizes,
    /// The layouts that are added.
    pub layouts: Vec<LayoutId>,
    /// How many short names are added.
    pub names: usize,
    /// The bytes of those layouts and names, which `after` leaves out.
    pub overhead: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = OtherForm))]
pub struct OtherEncoding {
    /// The one that they have instead.
    #[serde(rename = "form")]
    pub encoding: EncodingKind,
    pub documents: u64,
    pub cause: String,
}

/// The query of `GET /docs/{key}`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default)]
pub struct ReadOptions {
    /// As it is stored.
    pub raw: bool,
    /// Migrated to the newest version of its schema or layout.
    pub upgrade: bool,
}

/// The query of `GET /batch`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default, deny_unknown_fields)]
pub struct BatchQuery {
    #[cfg_attr(feature = "openapi", param(inline))]
    #[serde(rename = "form")]
    pub encoding: BatchEncoding,
    /// Only documents of this schema.
    pub schema: Option<String>,
    /// Only documents in this layout: `triangle`, `triangle/v2` or `triangle/v2..v10`.
    pub layout: Option<String>,
    /// Only documents for which this holds: a comparison such as `delay>=30`, or a JSON Schema.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// Only these fields, with commas between them.
    pub fields: Option<String>,
    /// Migrate each document to the newest version first.
    pub upgrade: bool,
    /// Add the documents' keys.
    pub keys: bool,
    /// The `next` of the batch before.
    pub after: Option<String>,
    /// 10,000 unless given, and at most 1,000,000.
    pub limit: Option<usize>,
}

//! Inferring schemas from a bucket's documents, and adopting the bucket with them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The body of `POST /infer`, which answers with a schema and a report for each kind.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct InferRequest {
    /// Only the documents of this kind.
    pub kind: Option<String>,
    /// The field that tells kinds apart, if not the one in the bucket's settings.
    pub kind_field: Option<String>,
    /// Only this many documents, drawn at random before `kind` applies.
    pub sample: Option<usize>,
    #[cfg_attr(feature = "openapi", schema(format = "uint64"))]
    pub seed: u64,
    /// Never write an `enum`.
    pub no_enums: bool,
}

/// The body of `POST /adopt`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AdoptRequest {
    /// Change nothing, and answer with what would be done.
    pub dry_run: bool,
    /// Also write the schema's name and version into each document that has none.
    pub stamp: bool,
    /// The field that tells kinds apart. A bucket without schemas is searched for one.
    pub kind_field: Option<String>,
    /// The schema for documents without a kind. It is named after the bucket unless given.
    /// Without `stamp`, giving it also adopts them where other documents have kinds.
    pub name: Option<String>,
    /// Infer from only this many documents, drawn at random.
    pub sample: Option<usize>,
    #[cfg_attr(feature = "openapi", schema(format = "uint64"))]
    pub seed: u64,
    pub no_enums: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Adoption {
    /// Whether this is only a plan.
    pub dry_run: bool,
    pub stamp: bool,
    pub kind_field: String,
    /// The documents read that answered to no schema.
    pub scanned: u64,
    pub kinds: Vec<AdoptedKind>,
    pub stamped: u64,
    /// Documents left unstamped: they fail their schema, or the database refused the change.
    pub rejected: u64,
    /// The first few of those.
    pub rejected_keys: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AdoptedKind {
    /// `null` for the documents that have none.
    pub kind: Option<String>,
    /// Whether its schema is given the kind `*`, and so covers all that names nothing else.
    #[serde(default)]
    pub covers_rest: bool,
    /// Of its schema.
    pub name: String,
    pub documents: u64,
    pub action: AdoptAction,
    /// As inferred. It is published only under the action `publish`.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub schema: Value,
    /// Whether that schema is the MongoDB collection's own `$jsonSchema`, and not an inferred one.
    #[serde(default)]
    pub from_validator: bool,
    /// The fields whose values have several types.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<docschema_core::infer::Variant>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum AdoptAction {
    /// Publish the inferred schema, and hold the kind to it.
    Publish,
    /// The bucket has a schema of that name already. Hold the kind to it.
    Map,
    /// Documents without a kind, among others that have one, are left alone unless asked for.
    Skip,
}

//! Joining documents, and reading and writing several at once.

use std::collections::BTreeMap;

use docschema_core::relations::JoinSummary;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Answers `GET /relations`, and installing or removing the indexes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BucketRelations {
    pub joins: Vec<JoinSummary>,
    pub indexes: Vec<JoinIndexState>,
    /// The bucket's own, and those that lead to it from other buckets.
    #[serde(default)]
    pub references: Vec<ReferenceSummary>,
}

/// A field that holds keys, and one of its targets.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReferenceSummary {
    pub bucket: String,
    pub schema: String,
    /// Such as `lines[].productId`.
    pub path: String,
    /// Whether a document may hold several keys there.
    pub many: bool,
    pub target_bucket: String,
    /// `null` if any document of that bucket will do.
    pub target_schema: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct JoinIndexState {
    /// Such as `book.publisher`.
    pub reference: String,
    pub installed: bool,
    /// What installing runs. `null` where the database cannot index the reference.
    pub definition: Option<String>,
}

/// The query of `GET /join`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct JoinQuery {
    /// The schema of the parents. Here and in `to`, `BUCKET` or `BUCKET/SCHEMA` names another bucket.
    pub from: String,
    /// The schema of their children, or the field in which they are embedded.
    pub to: String,
    /// The field that relates them, where there are several.
    pub via: Option<String>,
    /// Only the parent with this key.
    pub key: Option<String>,
    /// Also give the documents that each child refers to.
    #[serde(default)]
    pub far: bool,
    /// Give collated `rows` in place of `groups`.
    #[serde(default)]
    pub rows: bool,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// The most parents in a page: 100 unless given, and at most 1000.
    pub limit: Option<usize>,
}

/// In the order of the parents' keys.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct JoinPage {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<JoinGroup>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<JoinRow>>,
    /// `null` on the last page, which may be empty.
    pub next: Option<String>,
    /// Whether the whole bucket was read to find the children, for want of an index.
    pub scanned: bool,
    /// The bucket that the children are in, if it is another one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bucket: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct JoinGroup {
    pub key: String,
    /// `null` when children refer to a parent that is not there.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub document: Option<Box<RawValue>>,
    pub children: Vec<JoinChild>,
    /// Whether these are more children of the last parent of the page before.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub continued: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct JoinChild {
    /// `null` for an embedded child.
    pub key: Option<String>,
    /// `null` when the reference to it dangles.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub document: Option<Box<RawValue>>,
    /// The relationship document that leads to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<Linked>,
    /// By field, the documents that it refers to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub far: BTreeMap<String, Vec<Linked>>,
}

pub type Included = BTreeMap<String, Vec<Linked>>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Linked {
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// `null` when there is none of the right schema under the key.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub document: Option<Box<RawValue>>,
}

/// A row as a CouchDB view with `include_docs` gives it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct JoinRow {
    /// The parent's key, then 0 for the parent or 1 for a child.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Object>))]
    pub key: (String, u8),
    /// The document that gave the row.
    pub id: String,
    /// Where `doc` is another document than that, its key as `_id`.
    pub value: Option<BTreeMap<String, String>>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub doc: Option<Box<RawValue>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub far: BTreeMap<String, Vec<Linked>>,
}

impl JoinGroup {
    pub fn into_rows(self) -> impl Iterator<Item = JoinRow> {
        let Self { key, document, children, continued } = self;
        let parent = document.filter(|_| !continued).map(|document| JoinRow {
            key: (key.clone(), 0),
            id: key.clone(),
            value: None,
            doc: Some(document),
            far: Included::new(),
        });
        parent.into_iter().chain(children.into_iter().map(move |child| {
            let (id, other) = match child.link {
                Some(link) => (link.key, child.key),
                None => (child.key.unwrap_or_else(|| key.clone()), None),
            };
            let value = other.map(|other| [("_id".to_owned(), other)].into());
            JoinRow { key: (key.clone(), 1), id, value, doc: child.document, far: child.far }
        }))
    }
}

/// The body of `POST /find`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct FindRequest {
    pub schema: String,
    /// Only these documents, in this order and in one page. At most 1000.
    pub keys: Option<Vec<String>>,
    /// Only documents that meet all of these, written as for an export.
    #[serde(default, rename = "where")]
    pub conditions: Vec<String>,
    /// Fields that hold references, such as `authors`, whose documents are to come along.
    #[serde(default)]
    pub include: Vec<String>,
    pub after: Option<String>,
    /// 100 unless given, and at most 1000.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FoundPage {
    pub documents: Vec<Found>,
    /// `null` on the last page, which may be empty.
    pub next: Option<String>,
    /// The included fields that hold one key at most.
    pub single: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Found {
    pub key: String,
    pub revision: String,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub document: Box<RawValue>,
    pub included: BTreeMap<String, Vec<Linked>>,
}

/// The body of `POST /save`. Its documents may refer to each other in any order.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct SaveRequest {
    pub documents: Vec<Unsaved>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Unsaved {
    pub key: String,
    /// The revision to replace. Without one, the key must be free.
    pub revision: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub document: Box<RawValue>,
}

/// What became of one document of `POST /save`, which answers with a list of these.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SaveOutcome {
    pub key: String,
    /// `null` if it was not written.
    pub revision: Option<String>,
    /// Why not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether the database would not take it. Otherwise its key or revision was in the way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default)]
pub struct TypesQuery {
    /// Give values as MongoDB's driver does, such as `ObjectId` and `Date`, and add `_id`.
    pub driver: bool,
}

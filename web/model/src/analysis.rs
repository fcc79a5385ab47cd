//! What the page asks of its worker, and the answers.

use docschema_core::compat::{Comparison, Report};
use docschema_core::evolution::Review;
use docschema_core::json::Position;
use docschema_core::migrate::Proposal;
use docschema_core::validate::Issue;
use docschema_core::version::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::renames::Renames;

/// A request, tied to the type of its answer.
pub trait Question: Serialize {
    type Answer: Serialize + DeserializeOwned;
    const NAME: &str;
}

/// What publishing a draft in the open bucket would do.
#[derive(Serialize, Deserialize)]
pub struct ReviewDraft {
    pub name: String,
    pub text: String,
}

/// Two schemas, or sets of them, that belong to no bucket.
#[derive(Serialize, Deserialize)]
pub struct CompareTexts {
    pub old: String,
    pub new: String,
}

/// Two versions of a schema in the open bucket.
#[derive(Serialize, Deserialize)]
pub struct CompareVersions {
    pub name: String,
    pub from: Version,
    pub to: Version,
}

/// Whether documents, given as text, match the versions they name.
#[derive(Serialize, Deserialize)]
pub struct Examine(pub Vec<String>);

/// A schema for pasted documents, with their number.
#[derive(Serialize, Deserialize)]
pub struct InferSchema(pub String);

/// The fields of the open bucket's schemas that hold keys.
#[derive(Serialize, Deserialize)]
pub struct ListReferences;

/// The keys of other documents that a document, given as text, holds.
#[derive(Serialize, Deserialize)]
pub struct ListKeys(pub String);

impl Question for ListKeys {
    type Answer = Vec<HeldKey>;
    const NAME: &str = "keys";
}

/// A migration from a version in the open bucket to the schema `text`.
#[derive(Serialize, Deserialize)]
pub struct ProposeSteps {
    pub name: String,
    pub from: Version,
    pub text: String,
    pub renames: Renames,
}

impl Question for ProposeSteps {
    type Answer = Result<Proposal, String>;
    const NAME: &str = "propose";
}

impl Question for InferSchema {
    type Answer = Result<(u64, Value), String>;
    const NAME: &str = "infer";
}

impl Question for ListReferences {
    type Answer = Vec<Reference>;
    const NAME: &str = "references";
}

impl Question for ReviewDraft {
    type Answer = Result<Review, Fault>;
    const NAME: &str = "review";
}

impl Question for CompareTexts {
    type Answer = Result<Comparison, Fault>;
    const NAME: &str = "texts";
}

impl Question for CompareVersions {
    type Answer = Result<Report, Fault>;
    const NAME: &str = "versions";
}

impl Question for Examine {
    type Answer = Vec<Validity>;
    const NAME: &str = "examine";
}

/// Why a schema could not be analysed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub cause: String,
    pub position: Option<Position>,
    /// Whether it lies in the older of two schemas.
    pub in_old: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validity {
    /// It answers to no schema.
    Untagged,
    /// It is no JSON object, or names a version that the bucket cannot supply.
    Unreadable(String),
    /// Valid when there are no issues.
    Checked(Vec<Issue>),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference {
    pub schema: String,
    /// Such as `authors[]`.
    pub field: String,
    pub target: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldKey {
    pub key: String,
    /// The schemas that the document under it may have.
    pub targets: Vec<String>,
    /// What to say if there is no such document.
    pub issue: Issue,
}

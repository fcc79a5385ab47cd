//! The validator inside the database.

use docschema_core::version::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Database {
    CouchDb,
    MongoDb,
}

/// A keyword that the database does not check, or checks only in part.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Unenforced {
    pub schema: String,
    pub versions: Vec<Version>,
    /// A JSON Pointer, after `NAME#` if it lies in another schema.
    pub place: String,
    pub reason: String,
}

/// From `GET`, `PUT` and `DELETE /enforcement`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Enforcement {
    pub database: Database,
    pub state: EnforcementState,
    /// For the present schemas: CouchDB's design document, or MongoDB's `validator` option.
    pub validator: Value,
    pub unenforced: Vec<Unenforced>,
    /// What else about the bucket decides which writes pass.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum EnforcementState {
    Absent,
    Installed,
    /// The schemas or settings have changed since it was installed.
    Outdated,
}

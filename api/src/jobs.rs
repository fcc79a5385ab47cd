//! Work that outlasts its request.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Running,
    Done,
    Failed,
    Cancelled,
}

/// The body of a 202 answer, and of `GET /jobs/{id}`. `DELETE /jobs/{id}` cancels.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Job {
    pub id: String,
    /// The operation, such as `publish`.
    pub kind: String,
    pub state: JobState,
    /// Documents read so far.
    pub done: u64,
    /// About how many there are to read, once that is known.
    pub total: Option<u64>,
    /// What an audit has found or an import has written so far, with the means to resume it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub partial: Option<serde_json::Value>,
    /// Once the job has ended, the status that its request would have been answered with.
    pub status: Option<u16>,
    /// The body that goes with `status`.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub result: Option<Box<RawValue>>,
}

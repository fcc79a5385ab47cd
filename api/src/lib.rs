//! The requests and responses of the REST API, shared by the server and the editor.
//!
//! Routes are named here without their common start, `/api/buckets/{bucket}`.

mod documents;
mod jobs;
mod problem;
mod schemas;

pub use documents::{DocumentPage, DocumentQuery, ListedDocument, Written};
pub use jobs::{Job, JobState};
pub use problem::Problem;
pub use schemas::{
    BucketHistory, Buckets, CheckRequest, Publication, PublishRequest, Published, RestoreRequest,
};

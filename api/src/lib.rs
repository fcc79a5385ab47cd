//! The requests and responses of the REST API, shared by the server and the editor.
//!
//! Routes are named here without their common start, `/api/buckets/{bucket}`.

mod audit;
mod compact;
mod documents;
mod jobs;
mod migrations;
mod problem;
mod schemas;
mod transfer;

pub use audit::AuditRequest;
pub use compact::{
    BatchQuery, BucketForms, CompactRequest, Compaction, LayoutPublished, LayoutRequest,
    NotRewritten, ReadOptions, Rewritten, Sizes, TieRequest,
};
pub use documents::{DocumentPage, DocumentQuery, ListedDocument, Written};
pub use jobs::{Job, JobState};
pub use migrations::{
    MigrateRequest, Migrated, Migrations, Preview, PreviewRequest, Previewed, ProposalQuery,
    Proposed, SubjectQuery,
};
pub use problem::Problem;
pub use schemas::{
    AffectedRequest, BucketHistory, Buckets, CheckRequest, Publication, PublishRequest, Published,
    RestoreRequest,
};
pub use transfer::{ExportRequest, ImportMode, ImportOptions, Imported, LeftOut, OnError};

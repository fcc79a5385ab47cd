//! The requests and responses of the REST API, shared by the server and the editor.
//!
//! Routes are named here without their common start, `/api/buckets/{bucket}`.

mod audit;
mod compact;
mod database;
mod documents;
mod enforcement;
mod fixes;
mod inference;
mod jobs;
mod migrations;
mod problem;
mod relations;
mod schemas;
mod search;
mod transfer;

pub use audit::AuditRequest;
pub use compact::{
    BatchQuery, BucketEncodings, CompactRequest, Compaction, LayoutPublished, LayoutRequest,
    NotRewritten, OtherEncoding, ReadOptions, Rewritten, Sizes, TieRequest,
};
pub use database::{ByBucket, DatabaseAudit, DatabaseAuditRequest, DatabaseRelations};
pub use documents::{DeleteQuery, DocumentPage, DocumentQuery, ListedDocument, Written};
pub use enforcement::{Database, Enforcement, EnforcementState, Unenforced};
pub use fixes::{FixAction, FixRequest, Fixed};
pub use inference::{AdoptAction, AdoptRequest, AdoptedKind, Adoption, InferRequest};
pub use jobs::{Job, JobState};
pub use migrations::{
    MigrateRequest, Migrated, Migrations, Preview, PreviewRequest, Previewed, ProposalQuery,
    Proposed, RetireRequest, Retirement, SubjectQuery,
};
pub use problem::Problem;
pub use relations::{
    BucketRelations, FindRequest, Found, FoundPage, Included, JoinChild, JoinGroup, JoinIndexState,
    JoinPage, JoinQuery, JoinRow, Linked, ReferenceSummary, SaveOutcome, SaveRequest, TypesQuery,
    Unsaved,
};
pub use schemas::{
    AffectedRequest, BucketHistory, Buckets, CheckRequest, Publication, PublishRequest, Published,
    RestoreRequest,
};
pub use search::{SearchCount, SearchPage, SearchRequest};
pub use transfer::{
    ExportFormat, ExportRequest, FilePreview, ImportMode, ImportOptions, Imported, LeftOut,
    OnError, PreviewOptions,
};

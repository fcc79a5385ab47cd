//! Why a store could not do what was asked.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("there is no bucket named {0:?}")]
    NoBucket(String),
    /// A name, key or value that this database does not take.
    #[error("{0}")]
    Invalid(String),
    /// The database cannot be opened, reached, read or written.
    #[error("{store}: {cause}")]
    Unavailable { store: String, cause: String },
}

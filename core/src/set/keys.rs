//! The keys of a bucket that do not hold data.

use std::fmt;

/// The current schema set.
pub const SET: &str = "docSchemas";
pub const SETTINGS: &str = "docschema:settings";
/// Followed by `NAME@VERSION`: when and why that version was published.
pub const PUBLICATION_PREFIX: &str = "docschema:publication:";
/// Followed by a hash: what a run of history documents changed.
pub const DIGEST_PREFIX: &str = "docschema:digest:";
/// The encoding that each schema's documents are written in.
pub const ENCODINGS: &str = "docschema:forms";
/// The table of short names.
pub const NAMES: &str = "docschema:names";
pub const MIGRATIONS: &str = "docschema:migrations";
/// The summaries of the recorded audits.
pub const AUDITS: &str = "docschema:audits";
/// The migrations whose originals are kept.
pub const RUNS: &str = "docschema:runs";
/// In the annex, followed by `NAME@VERSION@HASH`: a document before its migration to that version.
pub const ORIGINAL_PREFIX: &str = "docschema:original:";
/// Followed by `NAME@VERSION@ID`: many such documents, as release 0.1.0 kept them in the bucket.
pub const ORIGINALS_PREFIX: &str = "docschema:originals:";
/// Followed by a fingerprint of its documents: an import that has not finished.
pub const IMPORT_PREFIX: &str = "docschema:import:";
/// The convention's two ways to begin the key of an earlier state.
pub const HISTORY_PREFIXES: [&str; 2] = [SET, "doc-schemas-"];

/// Our own documents, CouchDB's, and those of Couchbase's sync and transaction layers.
const RESERVED_PREFIXES: [&str; 5] = ["docschema:", "_design/", "_local/", "_sync:", "_txn:"];

pub fn is_reserved(key: &str) -> bool {
    key == SET
        || HistoryKey::parse(key).is_some()
        || crate::compact::LayoutId::of_key(key).is_some()
        || RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// Matches the reserved keys, in any dialect of regular expressions.
pub fn reserved_pattern() -> String {
    let (history, prefixes) = (HISTORY_PREFIXES.join("|"), RESERVED_PREFIXES.join("|"));
    format!("^(?:(?:{history})[0-9]*$|datatype/.+/v[0-9]+$|{prefixes})")
}

/// The key of an earlier state of the set. Ordered by number, which text order is not past 9999.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct HistoryKey {
    number: u64,
    prefix: &'static str,
}

impl HistoryKey {
    pub const FIRST: Self = Self { number: 1, prefix: SET };

    pub fn parse(key: &str) -> Option<Self> {
        HISTORY_PREFIXES.into_iter().find_map(|prefix| {
            let digits = key.strip_prefix(prefix).filter(|digits| !digits.starts_with('+'))?;
            Some(Self { number: digits.parse().ok()?, prefix })
        })
    }

    /// The key after this one, in the same spelling.
    #[must_use]
    pub fn next(self) -> Self {
        Self { number: self.number.saturating_add(1), ..self }
    }
}

impl fmt::Display for HistoryKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{:04}", self.prefix, self.number)
    }
}

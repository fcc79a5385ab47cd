//! Which documents an operation is about, and which of their fields.

mod condition;
mod fields;
mod search;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use condition::{Condition, ConditionError};
pub use fields::Projection;
pub use search::{Matcher, Search, SearchError, Status};

use crate::set::{Settings, Tags};

/// Documents by what they are. An empty list lets all through.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Filter {
    pub kinds: Vec<String>,
    pub schemas: Vec<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty() && self.schemas.is_empty()
    }

    /// A deletion stub never passes.
    pub fn passes(&self, tags: &Tags<'_>, settings: &Settings) -> bool {
        let lists = |names: &[String], own: Option<&str>| {
            names.is_empty() || names.iter().any(|name| Some(name.as_str()) == own)
        };
        !tags.deleted
            && lists(&self.kinds, tags.kind.as_deref())
            && (self.schemas.is_empty() || lists(&self.schemas, tags.schema_name(settings)))
    }
}

/// A random choice of documents, which is the same for the same seed and keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Sample {
    pub size: usize,
    #[serde(default)]
    pub seed: u64,
}

/// One of several equal shares of a bucket, written `K/N` and counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Split {
    pub number: u32,
    pub of: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a split such as 2/8, whose first number is from 1 to the second")]
pub struct SplitError(String);

impl FromStr for Split {
    type Err = SplitError;

    fn from_str(text: &str) -> Result<Self, SplitError> {
        let read = || {
            let (number, of) = text.split_once('/')?;
            Some(Self { number: number.parse().ok()?, of: of.parse().ok()? })
        };
        let split = read().filter(|split| (1..=split.of).contains(&split.number));
        split.ok_or_else(|| SplitError(text.to_owned()))
    }
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.of)
    }
}

impl TryFrom<String> for Split {
    type Error = SplitError;

    fn try_from(text: String) -> Result<Self, SplitError> {
        text.parse()
    }
}

impl From<Split> for String {
    fn from(split: Split) -> Self {
        split.to_string()
    }
}

//! How a layout, or a range of its versions, is named.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::EncodingError;
use crate::version::Version;

/// A name and a version, written `triangle/v1`. Ordered by number, so `v10` is after `v2`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct LayoutId {
    pub name: String,
    pub version: u32,
}

impl LayoutId {
    /// Begins the key of every layout document.
    pub const KEY_PREFIX: &str = "datatype/";

    #[inline]
    pub(super) fn split(text: &str) -> Option<(&str, u32)> {
        let digits = text.bytes().rev().take_while(u8::is_ascii_digit).count();
        let (name, number) = text.split_at(text.len() - digits);
        let name = name.strip_suffix("/v").filter(|name| !name.is_empty())?;
        Some((name, number.parse().ok().filter(|_| digits == 1 || !number.starts_with('0'))?))
    }

    /// The layout whose document has this key.
    #[inline]
    pub fn of_key(key: &str) -> Option<Self> {
        key.strip_prefix(Self::KEY_PREFIX)?.parse().ok()
    }

    /// As migrations count it: `v2` is 2.0.0.
    pub fn as_version(&self) -> Version {
        Version::new(self.version.into(), 0, 0)
    }

    pub fn key(&self) -> String {
        format!("{}{self}", Self::KEY_PREFIX)
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for LayoutId {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        String::schema()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for LayoutId {}

impl FromStr for LayoutId {
    type Err = EncodingError;

    fn from_str(text: &str) -> Result<Self, EncodingError> {
        let (name, version) =
            Self::split(text).ok_or_else(|| EncodingError::NotALayoutId(text.into()))?;
        Ok(Self { name: name.to_owned(), version })
    }
}

impl fmt::Display for LayoutId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/v{}", self.name, self.version)
    }
}

impl TryFrom<String> for LayoutId {
    type Error = EncodingError;

    fn try_from(text: String) -> Result<Self, EncodingError> {
        text.parse()
    }
}

impl From<LayoutId> for String {
    fn from(id: LayoutId) -> Self {
        id.to_string()
    }
}

/// Some versions of one layout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LayoutRange {
    pub name: String,
    versions: RangeInclusive<u32>,
}

impl LayoutRange {
    /// `triangle`, `triangle/v2` or `triangle/v2..v10`, where either end may be left out.
    pub fn parse(text: &str) -> Self {
        let bounded = text.rsplit_once('/').and_then(|(name, range)| {
            let (first, last) = range.split_once("..").unwrap_or((range, range));
            let end = |text: &str, open| match text {
                "" => Some(open),
                _ => text.strip_prefix('v')?.parse().ok(),
            };
            Some((name, end(first, 0)?..=end(last, u32::MAX)?))
        });
        let (name, versions) = bounded.unwrap_or((text, 0..=u32::MAX));
        Self { name: name.to_owned(), versions }
    }

    pub fn is_empty(&self) -> bool {
        self.versions.is_empty()
    }

    pub fn holds(&self, id: &LayoutId) -> bool {
        id.name == self.name && self.versions.contains(&id.version)
    }
}

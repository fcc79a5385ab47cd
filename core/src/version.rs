//! Version numbers, and the `NAME | VERSION` titles that carry them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Which of a version's three numbers a change raises.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Bump {
    Patch,
    Minor,
    Major,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a version such as 1.0.4")]
pub struct VersionError(String);

impl Version {
    pub const FIRST: Self = Self::new(1, 0, 0);

    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self { major, minor, patch }
    }

    #[must_use]
    pub fn next(self, bump: Bump) -> Self {
        match bump {
            Bump::Patch => Self { patch: self.patch.saturating_add(1), ..self },
            Bump::Minor => Self::new(self.major, self.minor.saturating_add(1), 0),
            Bump::Major => Self::new(self.major.saturating_add(1), 0, 0),
        }
    }

    /// The version in a schema's title, if it has one.
    pub fn of(schema: &Value) -> Option<Self> {
        Self::in_title(schema.get("title")?.as_str()?)
    }

    pub(crate) fn in_title(title: &str) -> Option<Self> {
        split_title(title)?.1.parse().ok()
    }

    pub fn title(self, name: &str) -> String {
        format!("{name} | {self}")
    }
}

/// The name in a schema's title, if it has one.
pub fn titled_name(schema: &Value) -> Option<&str> {
    Some(split_title(schema.get("title")?.as_str()?)?.0)
}

/// Whether the title of `new` says that it is meant to break with `old`.
pub fn raises_major(old: &Value, new: &Value) -> bool {
    Version::of(old).zip(Version::of(new)).is_some_and(|(old, new)| old.major < new.major)
}

fn split_title(title: &str) -> Option<(&str, &str)> {
    title.rsplit_once('|').map(|(name, version)| (name.trim(), version.trim()))
}

/// People who keep sets without a tool also write `2`, `1.1` and `v1.0.4`.
impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        let mut parts = text.strip_prefix(['v', 'V']).unwrap_or(text).splitn(3, '.');
        let mut number =
            || parts.next().map_or(Ok(0), str::parse).map_err(|_| VersionError(text.to_owned()));
        Ok(Self::new(number()?, number()?, number()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

impl TryFrom<String> for Version {
    type Error = VersionError;

    fn try_from(text: String) -> Result<Self, VersionError> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for Version {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        utoipa::openapi::ObjectBuilder::new()
            .schema_type(utoipa::openapi::Type::String)
            .pattern(Some("^[0-9]+[.][0-9]+[.][0-9]+$"))
            .into()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for Version {}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn titles_give_versions() {
        let of = |title: &str| Version::of(&json!({ "title": title })).map(String::from);
        assert_eq!(of("hr-person | 1.0.14").as_deref(), Some("1.0.14"));
        assert_eq!(of("hr-person|v2.1").as_deref(), Some("2.1.0"));
        for title in ["Person", "1.0.0", "a | b", "a | ", "a | 1.2.3.4"] {
            assert_eq!(of(title), None, "{title}");
        }
    }
}

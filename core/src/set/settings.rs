//! What a bucket's owners decide beyond the stored convention.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::compat::Policy;

/// In place of a kind: every document that names no schema, and has no kind that is mapped.
pub const ANY_KIND: &str = "*";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The top-level field that holds a document's kind.
    pub kind_field: String,
    /// The schema of each kind, for documents that name none. The kind `*` covers all the others.
    pub kinds: BTreeMap<String, String>,
    /// By schema name. A schema that is not listed has the policy `both`.
    pub policies: BTreeMap<String, Policy>,
    /// By schema name, the highest major version that is retired. Only retiring changes it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub retired: BTreeMap<String, u64>,
}

impl Default for Settings {
    fn default() -> Self {
        let (kinds, policies, retired) = Default::default();
        Self { kind_field: "docType".to_owned(), kinds, policies, retired }
    }
}

impl Settings {
    /// The schema of the documents that name nothing else.
    pub fn default_schema(&self) -> Option<&str> {
        self.kinds.get(ANY_KIND).map(String::as_str)
    }

    /// Each kind but `*`, with its schema.
    pub fn named_kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        let kinds = self.kinds.iter().map(|(kind, name)| (kind.as_str(), name.as_str()));
        kinds.filter(|(kind, _)| *kind != ANY_KIND)
    }

    pub fn policy(&self, name: &str) -> Policy {
        self.policies.get(name).copied().unwrap_or_default()
    }
}

//! The settings that a project gives a bucket, and how two states of them differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::compat::Policy;
use crate::set::Settings;

/// What the database's own validator does with an invalid document.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Enforce {
    Off,
    Warn,
    Reject,
}

/// What a project leaves out stays as the bucket has it.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub kind_field: Option<String>,
    pub kinds: Option<BTreeMap<String, String>>,
    pub policies: Option<BTreeMap<String, Policy>>,
    pub enforcement: Option<Enforce>,
}

impl Choices {
    /// What `stored` says of a schema that has no file is not the project's to remove.
    pub fn over(&self, stored: &Settings, has_file: impl Fn(&str) -> bool) -> Settings {
        let mut next = stored.clone();
        next.kind_field = self.kind_field.clone().unwrap_or(next.kind_field);
        if let Some(kinds) = &self.kinds {
            next.kinds.retain(|_, schema| !has_file(schema));
            next.kinds.extend(kinds.clone());
        }
        if let Some(policies) = &self.policies {
            next.policies.retain(|schema, _| !has_file(schema));
            next.policies.extend(policies.clone());
        }
        next
    }
}

/// Named as in the project's file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    KindField,
    Kinds,
    Policies,
    Enforcement,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SettingChange {
    pub setting: Setting,
    /// The kind, or for a policy the schema.
    pub name: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
}

pub(super) fn changes(from: (&Settings, Enforce), to: (&Settings, Enforce)) -> Vec<SettingChange> {
    let (from, to) = (entries(from), entries(to));
    let keys: BTreeSet<_> = from.keys().chain(to.keys()).collect();
    let change = |key: &(Setting, Option<String>)| SettingChange {
        setting: key.0,
        name: key.1.clone(),
        from: from.get(key).cloned(),
        to: to.get(key).cloned(),
    };
    keys.into_iter().filter(|key| from.get(*key) != to.get(*key)).map(change).collect()
}

fn entries(
    (settings, enforce): (&Settings, Enforce),
) -> BTreeMap<(Setting, Option<String>), String> {
    let mut entries = BTreeMap::from([
        ((Setting::KindField, None), settings.kind_field.clone()),
        ((Setting::Enforcement, None), word(enforce)),
    ]);
    for (kind, schema) in &settings.kinds {
        entries.insert((Setting::Kinds, Some(kind.clone())), schema.clone());
    }
    for (schema, policy) in &settings.policies {
        entries.insert((Setting::Policies, Some(schema.clone())), word(policy));
    }
    entries
}

pub(super) fn word(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}

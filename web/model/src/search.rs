//! A search as an address holds it, and as a person reads and writes it.

use std::collections::BTreeSet;

use docschema_core::schema::ENVELOPE_FIELDS;
use docschema_core::schema::graph::NodeId;
use docschema_core::select::{Search, Status};
use docschema_core::set::Catalog;
use serde_json::{Map, Value};

const MAX_COLUMNS: usize = 30;
const MAX_LETTERS: usize = 60;

/// Each with its name in an address, and for a person.
pub const STATUSES: [(Status, &str, &str); 9] = [
    (Status::Valid, "valid", "Valid"),
    (Status::Invalid, "invalid", "Invalid"),
    (Status::Dangling, "dangling", "Dangling reference"),
    (Status::WrongKind, "wrong_kind", "Reference to the wrong kind"),
    (Status::Duplicate, "duplicate", "Duplicate relationship"),
    (Status::Undeclared, "undeclared", "Undeclared field"),
    (Status::UnknownVersion, "unknown_version", "Unknown version"),
    (Status::Ambiguous, "ambiguous", "Version unclear"),
    (Status::Untagged, "untagged", "No schema"),
];

pub fn status_named(name: &str) -> Option<Status> {
    STATUSES.into_iter().find(|(_, own, _)| *own == name).map(|(status, ..)| status)
}

/// Its name in an address, and for a person.
pub fn status_names(status: Status) -> (&'static str, &'static str) {
    let found = STATUSES.into_iter().find(|(own, ..)| *own == status);
    found.map(|(_, name, label)| (name, label)).unwrap_or_default()
}

pub(crate) fn from_query(query: &str) -> Search {
    let mut search = Search::ALL;
    for (name, value) in form_urlencoded::parse(query.as_bytes()).into_owned() {
        match &*name {
            "text" => search.text = Some(value),
            "schema" => search.schema = Some(value),
            "version" => search.version = Some(value),
            "kind" => search.kind = Some(value),
            "where" => search.conditions.push(value),
            "status" => search.status = status_named(&value),
            "field" => search.field = Some(value),
            "keyword" => search.keyword = Some(value),
            _ => {}
        }
    }
    search
}

pub(crate) fn to_query(search: &Search) -> Vec<(&str, Option<&str>)> {
    let Search { text, schema, version, kind, conditions, status, field, keyword } = search;
    let mut query = vec![
        ("text", text.as_deref()),
        ("schema", schema.as_deref()),
        ("version", version.as_deref()),
        ("kind", kind.as_deref()),
        ("status", status.map(|status| status_names(status).0)),
        ("field", field.as_deref()),
        ("keyword", keyword.as_deref()),
    ];
    query.extend(conditions.iter().map(|condition| ("where", Some(condition.as_str()))));
    query
}

/// The condition that compares a field with what was typed, which may itself hold signs.
pub fn comparison(field: &str, sign: &str, typed: &str) -> String {
    let is_json = serde_json::from_str::<Value>(typed).is_ok();
    match is_json || !(typed.is_empty() || typed.contains(['=', '<', '>'])) {
        true => format!("{field} {sign} {typed}"),
        false => format!("{field} {sign} {}", Value::from(typed)),
    }
}

/// Whether steps could mend what a search finds.
pub fn can_be_fixed(search: &Search) -> bool {
    use Status::{Dangling, Invalid, Undeclared, WrongKind};
    search.schema.is_some()
        && matches!(search.status, Some(Invalid | Undeclared | Dangling | WrongKind))
}

/// Whether a top-level field is the document's own, and not a tag or the database's.
pub fn is_data(field: &str) -> bool {
    !ENVELOPE_FIELDS.contains(&field)
}

/// The first top-level fields: those that the current version of a schema declares, and then
/// the others that `documents` have, as during a rollout.
pub fn columns(catalog: &Catalog, schema: &str, documents: &[Map<String, Value>]) -> Vec<String> {
    let graph = catalog.history().current(schema).and_then(|release| release.graph().ok());
    let fields = graph.into_iter().flat_map(|it| it.declared_fields(&[NodeId::ROOT]).into_keys());
    let is_shown = |name: &&str| is_data(name) || **name == catalog.settings().kind_field;
    let held = documents.iter().flat_map(Map::keys).map(String::as_str);
    let is_own = |name: &&str| is_data(name) && **name != catalog.settings().kind_field;
    let mut seen = BTreeSet::new();
    let all = fields.filter(is_shown).chain(held.filter(is_own));
    all.filter(|name| seen.insert(*name)).take(MAX_COLUMNS).map(str::to_owned).collect()
}

/// A value in a few words, for a table.
pub fn cell(value: &Value) -> String {
    let mut text = match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.is_empty() => {
            items.iter().take(MAX_LETTERS).map(cell).collect::<Vec<_>>().join(", ")
        }
        Value::Object(members) if !members.is_empty() => {
            let member = |(name, value)| format!("{name}: {}", cell(value));
            members.iter().take(MAX_LETTERS).map(member).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    };
    if let Some((end, _)) = text.char_indices().nth(MAX_LETTERS) {
        text.replace_range(end.., "…");
    }
    text
}

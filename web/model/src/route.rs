//! The address of every view.

use docschema_core::select::Search;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::search::{from_query, to_query};

#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(clippy::large_enum_variant, reason = "there is one route at a time")]
pub enum Route {
    Buckets,
    Compare,
    Bucket(String, Page),
    Unknown,
}

/// A view of one bucket.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Page {
    Overview,
    Schema(String, Tab),
    /// With the number of the page, from 1.
    Documents(Search, u32),
    Fix(Search),
    Load,
    Document(String),
    Fields {
        kind: Option<String>,
    },
    Storage {
        name: Option<String>,
    },
    LayoutForm(String),
}

/// A view of one schema.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tab {
    Edit,
    History { from: Option<String>, to: Option<String> },
    Lineage,
    Migration,
    Form,
    Usage,
}

impl Tab {
    pub const HISTORY: Self = Self::History { from: None, to: None };
}

impl Page {
    pub const STORAGE: Self = Self::Storage { name: None };
    pub const FIELDS: Self = Self::Fields { kind: None };
    pub const DOCUMENTS: Self = Self::found(Search::ALL);

    pub const fn found(search: Search) -> Self {
        Self::Documents(search, 1)
    }

    pub fn documents_of(schema: &str) -> Self {
        Self::found(Search { schema: Some(schema.to_owned()), ..Search::ALL })
    }
}

impl Route {
    pub fn parse(path: &str, query: &str) -> Self {
        let steps = path.split('/').filter(|step| !step.is_empty());
        let steps: Vec<_> =
            steps.map(|step| percent_decode_str(step).decode_utf8_lossy()).collect();
        let query = query.trim_start_matches('?');
        let parameter = |wanted: &str| {
            let mut pairs = form_urlencoded::parse(query.as_bytes());
            pairs.find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned())
        };
        let steps: Vec<&str> = steps.iter().map(AsRef::as_ref).collect();
        let (bucket, rest) = match &steps[..] {
            [] => return Self::Buckets,
            ["compare"] => return Self::Compare,
            ["buckets", bucket, rest @ ..] => (bucket, rest),
            _ => return Self::Unknown,
        };
        let schema = |name: &str, tab| Page::Schema(name.to_owned(), tab);
        let page = match rest {
            [] => Page::Overview,
            ["schemas", name] => schema(name, Tab::Edit),
            ["schemas", name, "lineage"] => schema(name, Tab::Lineage),
            ["schemas", name, "migration"] => schema(name, Tab::Migration),
            ["schemas", name, "use"] => schema(name, Tab::Usage),
            ["schemas", name, "form"] => schema(name, Tab::Form),
            ["schemas", name, "history"] => {
                schema(name, Tab::History { from: parameter("from"), to: parameter("to") })
            }
            ["documents"] => {
                let page = parameter("page").and_then(|number| number.parse().ok());
                Page::Documents(from_query(query), page.unwrap_or(1).max(1))
            }
            ["fix"] => Page::Fix(from_query(query)),
            ["load"] => Page::Load,
            ["documents", key] => Page::Document((*key).to_owned()),
            ["storage"] => Page::Storage { name: parameter("name") },
            ["layouts", id, "form"] => Page::LayoutForm((*id).to_owned()),
            ["fields"] => Page::Fields { kind: parameter("kind") },
            _ => return Self::Unknown,
        };
        Self::Bucket((*bucket).to_owned(), page)
    }

    pub fn href(&self) -> String {
        let (bucket, page) = match self {
            Self::Buckets | Self::Unknown => return "/".into(),
            Self::Compare => return "/compare".into(),
            Self::Bucket(bucket, page) => (bucket, page),
        };
        let within = |steps: &[&str], query: &[(&str, Option<&str>)]| {
            url(&[&["buckets", bucket], steps].concat(), query)
        };
        match page {
            Page::Overview => within(&[], &[]),
            Page::Schema(name, Tab::Edit) => within(&["schemas", name], &[]),
            Page::Schema(name, Tab::Lineage) => within(&["schemas", name, "lineage"], &[]),
            Page::Schema(name, Tab::Migration) => within(&["schemas", name, "migration"], &[]),
            Page::Schema(name, Tab::Usage) => within(&["schemas", name, "use"], &[]),
            Page::Schema(name, Tab::Form) => within(&["schemas", name, "form"], &[]),
            Page::Schema(name, Tab::History { from, to }) => within(
                &["schemas", name, "history"],
                &[("from", from.as_deref()), ("to", to.as_deref())],
            ),
            Page::Documents(search, page) => {
                let page = (*page > 1).then(|| page.to_string());
                within(
                    &["documents"],
                    &[to_query(search), vec![("page", page.as_deref())]].concat(),
                )
            }
            Page::Fix(search) => within(&["fix"], &to_query(search)),
            Page::Load => within(&["load"], &[]),
            Page::Fields { kind } => within(&["fields"], &[("kind", kind.as_deref())]),
            Page::Storage { name } => within(&["storage"], &[("name", name.as_deref())]),
            Page::LayoutForm(id) => within(&["layouts", id, "form"], &[]),
            Page::Document(key) => within(&["documents", key], &[]),
        }
    }
}

/// Whether a name or key can be a step of a path. A browser takes dots for directions.
pub fn has_address(step: &str) -> bool {
    !["", ".", ".."].contains(&step)
}

/// An absolute path in which each step and each parameter stays one, whatever it holds.
pub fn url(steps: &[&str], query: &[(&str, Option<&str>)]) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':');
    let path: String =
        steps.iter().map(|step| format!("/{}", utf8_percent_encode(step, RESERVED))).collect();
    let given = query.iter().filter_map(|(name, value)| Some((name, (*value)?)));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { path } else { format!("{path}?{query}") }
}

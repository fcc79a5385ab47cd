//! Counts documents by what they have in common, in bounded memory.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Detail, Outline};
use crate::json::Document;
use crate::validate::{Fault, Issue, Messages, Validator};

const EXAMPLES: usize = 5;
/// The most groups in one list of a report.
pub const MAX_GROUPS: usize = 1000;

/// Documents that share a cause. Which of the first five members it has depends on its list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Group {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// A JSON Pointer, with `*` for any item of a list or entry of a map.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keyword: Option<String>,
    /// As worded for the first example.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// A document counts once, however often it has the cause.
    pub count: u64,
    /// The keys of a few of the documents.
    pub examples: Vec<String>,
}

/// What tells groups apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupKey<'a> {
    pub schema: Option<&'a str>,
    pub version: Option<&'a str>,
    pub kind: Option<&'a str>,
    pub field: Option<&'a str>,
    pub keyword: Option<&'a str>,
}

impl Group {
    fn cause(&self) -> GroupKey<'_> {
        let [schema, version, kind, field, keyword] =
            [&self.schema, &self.version, &self.kind, &self.field, &self.keyword]
                .map(Option::as_deref);
        GroupKey { schema, version, kind, field, keyword }
    }
}

/// Which document fails which schema.
pub(crate) struct Rejection<'a> {
    pub key: &'a str,
    pub schema: &'a str,
    pub validator: &'a Validator,
    pub outline: &'a Outline,
}

/// The groups of one batch of documents.
#[derive(Default)]
pub(crate) struct Groups {
    /// In the order of their causes, each with the key it counted last.
    sorted: Vec<(Group, String)>,
}

impl Groups {
    /// Only a group's first document is asked for its `message`.
    pub fn count(
        &mut self,
        cause: GroupKey<'_>,
        key: &str,
        message: impl FnOnce() -> Option<String>,
    ) {
        let index = match self.sorted.binary_search_by(|(group, _)| group.cause().cmp(&cause)) {
            Ok(index) if self.sorted[index].1 == key => return,
            Ok(index) => index,
            // One more than a list holds, so that merging notices the loss.
            Err(_) if self.sorted.len() > MAX_GROUPS => return,
            Err(index) => {
                let [schema, version, kind, field, keyword] =
                    [cause.schema, cause.version, cause.kind, cause.field, cause.keyword]
                        .map(|text| text.map(str::to_owned));
                let group = Group {
                    schema,
                    version,
                    kind,
                    field,
                    keyword,
                    message: message(),
                    ..Group::default()
                };
                self.sorted.insert(index, (group, String::new()));
                index
            }
        };
        let (group, last) = &mut self.sorted[index];
        key.clone_into(last);
        group.count += 1;
        if group.examples.len() < EXAMPLES {
            group.examples.push(key.to_owned());
        }
    }

    /// Counts a document that `validator` rejects, under each of its causes. Wording them costs more
    /// than finding them, so the issues are given only if `detail` asks.
    pub fn explain(
        &mut self,
        Rejection { key, schema, validator, outline }: Rejection<'_>,
        document: &Document<'_>,
        detail: Detail,
    ) -> Option<Vec<Issue>> {
        let word = |fault: &Fault<'_>| Issue::of(fault, &Messages::default());
        let mut issues = (detail == Detail::Documents).then(Vec::new);
        validator.each_fault(document, |fault| {
            let field = outline.field(fault.path.iter().copied());
            let [schema, field, keyword] = [schema, &field, fault.keyword()].map(Some);
            let cause = GroupKey { schema, field, keyword, ..GroupKey::default() };
            self.count(cause, key, || Some(word(fault).message));
            issues.iter_mut().for_each(|issues| issues.push(word(fault)));
        });
        issues
    }

    pub fn into_list(self) -> Vec<Group> {
        self.sorted.into_iter().map(|(group, _)| group).collect()
    }
}

/// Leaves the commonest first, whatever the order of merging. True if rare ones had to go.
pub(crate) fn merge(groups: &mut Vec<Group>, more: Vec<Group>) -> bool {
    if more.is_empty() {
        return false;
    }
    groups.extend(more);
    groups.sort_by(|a, b| (a.cause(), &a.examples).cmp(&(b.cause(), &b.examples)));
    groups.dedup_by(|later, kept| {
        let same = later.cause() == kept.cause();
        if same {
            kept.count = kept.count.saturating_add(later.count);
            kept.examples.append(&mut later.examples);
            kept.examples.sort();
            kept.examples.truncate(EXAMPLES);
        }
        same
    });
    groups.sort_by_key(|group| Reverse(group.count));
    let overflows = groups.len() > MAX_GROUPS;
    groups.truncate(MAX_GROUPS);
    overflows
}

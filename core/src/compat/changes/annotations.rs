//! Changes that do not alter which documents are valid.

use super::catalogue::Kind;
use super::constraints::RULES;
use super::shown;
use super::view::View;
use super::walk::{Views, Walk};
use crate::compat::logic::{Family, Lit};
use crate::compat::{NEW, OLD};

/// Keywords that other parts of the walk compare, beside those in `RULES`.
const STRUCTURAL: [&str; 8] = [
    "const",
    "dependencies",
    "dependentRequired",
    "enum",
    "maxContains",
    "minContains",
    "required",
    "type",
];

impl<'a> Walk<'_, 'a> {
    pub(super) fn annotations(&mut self, views: &Views<'a>, at_root: bool) {
        let mut differing: Vec<&str> = Vec::new();
        for (keyword, _) in views.iter().flat_map(View::nodes).flat_map(|node| node.keywords.iter())
        {
            let [old, new] = views.each_ref().map(|view| view.keyword(keyword));
            if old != new && is_annotation(views, keyword) && !differing.contains(&keyword) {
                differing.push(keyword);
            }
        }
        // A bucket schema's title holds its version, which publishing sets.
        let versioned = |view: &View<'_>| {
            view.keyword("title")
                .and_then(|title| title.as_str())
                .is_some_and(|it| it.contains('|'))
        };
        differing
            .retain(|keyword| !(at_root && *keyword == "title" && views.iter().any(versioned)));

        let places = |keywords: &[&str]| views.each_ref().map(|view| view.keyword_place(keywords));
        let mut descriptive = Vec::new();
        for keyword in differing {
            let values = views.each_ref().map(|view| view.keyword(keyword));
            let drafts = views.each_ref().map(|view| view.node(view.anchor).draft);
            let kind = match keyword {
                "default" => Kind::Default(values.map(|value| value.map(shown))),
                crate::relations::KEYWORD => Kind::Reference(values.map(|value| value.map(shown))),
                "deprecated" if values[NEW].is_some_and(|flag| *flag == true) => Kind::Deprecated,
                "$schema" if drafts[OLD] != drafts[NEW] => Kind::DraftChanged,
                _ => {
                    descriptive.push(keyword);
                    continue;
                }
            };
            self.report(kind, places(&[keyword]), [Lit::FALSE; 2]);
        }
        if !descriptive.is_empty() {
            let names =
                descriptive.iter().map(|it| format!("`{it}`")).collect::<Vec<_>>().join(", ");
            self.report(Kind::Annotations(names), places(&descriptive), [Lit::FALSE; 2]);
        }
    }
}

fn is_annotation(views: &Views<'_>, keyword: &str) -> bool {
    if keyword == "format" {
        return !views.iter().any(|view| view.has(Family::Format));
    }
    let mut limits = RULES.iter().flat_map(|(.., wording)| *wording);
    !STRUCTURAL.contains(&keyword) && !limits.any(|(limit, _)| limit.name() == keyword)
}

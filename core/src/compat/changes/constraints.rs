//! Changes to a value's own rules: its type, its listed values and its limits.

use serde_json::Value;

use super::catalogue::{Kind, Shift};
use super::view::View;
use super::walk::{Step, Views, Walk, breaking};
use super::{listed, shown};
use crate::compat::logic::{Family, Kinds, Lit};
use crate::compat::search::{Outcome, Scope};
use crate::compat::{NEW, OLD};
use crate::schema::graph::{Edge, Keyword};

/// Keywords, and what a value must do under each; `{}` stands for the keyword's value.
type Wording = &'static [(Keyword, &'static str)];

/// The rules that are compared as a whole, with the stem of their change ids.
pub const RULES: [(Family, &str, Wording); 17] = [
    (Family::StringType, "bson-type", &[(Keyword::BsonType, "have the BSON type {}")]),
    (Family::NumberType, "bson-type", &[(Keyword::BsonType, "have the BSON type {}")]),
    (
        Family::Minimum,
        "minimum",
        &[(Keyword::ExclusiveMinimum, "be more than {}"), (Keyword::Minimum, "be at least {}")],
    ),
    (
        Family::Maximum,
        "maximum",
        &[(Keyword::ExclusiveMaximum, "be less than {}"), (Keyword::Maximum, "be at most {}")],
    ),
    (Family::MultipleOf, "multiple-of", &[(Keyword::MultipleOf, "be a multiple of {}")]),
    (Family::MinLength, "min-length", &[(Keyword::MinLength, "have a length of at least {}")]),
    (Family::MaxLength, "max-length", &[(Keyword::MaxLength, "have a length of at most {}")]),
    (Family::Pattern, "pattern", &[(Keyword::Pattern, "match the pattern {}")]),
    (Family::Format, "format", &[(Keyword::Format, "be in the format {}")]),
    (Family::MinItems, "min-items", &[(Keyword::MinItems, "have {} or more items")]),
    (Family::MaxItems, "max-items", &[(Keyword::MaxItems, "have {} or fewer items")]),
    (Family::UniqueItems, "unique-items", &[(Keyword::UniqueItems, "have no repeated items")]),
    (
        Family::MinProperties,
        "min-properties",
        &[(Keyword::MinProperties, "have {} or more fields")],
    ),
    (
        Family::MaxProperties,
        "max-properties",
        &[(Keyword::MaxProperties, "have {} or fewer fields")],
    ),
    (Family::Contains, "contains", &[]),
    (Family::PropertyNames, "property-names", &[]),
    (Family::Not, "not", &[]),
];

impl<'a> Walk<'_, 'a> {
    /// Whether either side accepts nothing here, which leaves nothing more to compare.
    pub(super) fn prohibition(&mut self, views: &Views<'a>) -> bool {
        let forbids =
            |view: &View<'_>| view.ids.iter().any(|id| view.schema.lit(*id) == Lit::FALSE);
        let (before, after) = (forbids(&views[OLD]), forbids(&views[NEW]));
        if before != after {
            let kind = if after { Kind::ValueForbidden } else { Kind::ValueAllowed };
            self.report(kind, views.each_ref().map(|view| view.place(None)), [Lit::TRUE; 2]);
        }
        before || after
    }

    /// The kinds both sides allow, or `None` if the type changed so that nothing else matters.
    pub(super) fn types(&mut self, views: &Views<'a>) -> Option<Kinds> {
        let [old, new] = views.each_ref().map(View::kinds);
        let common = old & new;
        if old != new {
            let lits = [old, new].map(|kinds| self.terms().kinds(kinds));
            let places = views.each_ref().map(|view| view.keyword_place(&["type"]));
            self.report(Kind::Type { old, new }, places, breaking(lits));
        }
        (old == new || common.meets(!Kinds::NULL)).then_some(common)
    }

    pub(super) fn values(&mut self, views: &Views<'a>, common: Kinds) {
        let lits = views.each_ref().map(|view| view.family(Family::Values, self.terms()));
        if lits[OLD] == lits[NEW] {
            return;
        }
        let places = || views.each_ref().map(|view| view.keyword_place(&["const", "enum"]));
        let kept_type = self.terms().kinds(common);
        let shows = breaking(lits).map(|lit| self.terms().all([lit, kept_type]));
        let [Some(old), Some(new)] = views.each_ref().map(View::listed_values) else {
            let phrases = views.each_ref().map(|view| {
                view.listed_values().map(|values| format!("be {}", listed(values.iter())))
            });
            return self.report_rule("enum", lits, phrases, places());
        };
        let missing = |values: &'a [Value], other: Lit| -> Vec<&'a Value> {
            let typed = values.iter().filter(|value| common.meets(Kinds::of(value)));
            typed.filter(|value| !self.solver.holds(other, value)).collect()
        };
        let (removed, added) = (missing(old, lits[NEW]), missing(new, lits[OLD]));
        if self.solver.checker.steps_left() == 0 {
            let kind = Kind::Rule { stem: "enum", shift: Shift::Changed, phrases: [None, None] };
            return self.report(kind, places(), shows);
        }
        if let ([old], [new], false) = (old, new, removed.is_empty()) {
            return self.report(Kind::ConstChanged([old, new].map(shown)), places(), shows);
        }
        if !removed.is_empty() {
            let kind = Kind::ValuesRemoved(listed(removed.into_iter()));
            self.report(kind, places(), [shows[OLD], Lit::FALSE]);
        }
        if !added.is_empty() {
            let kind = Kind::ValuesAdded(listed(added.into_iter()));
            self.report(kind, places(), [Lit::FALSE, shows[NEW]]);
        }
    }

    pub(super) fn constraints(&mut self, views: &Views<'a>, common: Kinds) {
        for (family, stem, wording) in RULES {
            if !common.meets(family.subject()) || !views.iter().any(|view| view.has(family)) {
                continue;
            }
            let lits = views.each_ref().map(|view| view.family(family, self.terms()));
            if lits[OLD] == lits[NEW] {
                continue;
            }
            let keywords: Vec<_> = wording.iter().map(|(keyword, _)| keyword.name()).collect();
            let places = views.each_ref().map(|view| match family {
                Family::Contains => view.place(view.children(|it| *it == Edge::Contains).pop()),
                Family::PropertyNames => {
                    view.place(view.children(|it| *it == Edge::PropertyNames).pop())
                }
                Family::Not => view.place(view.children(|it| *it == Edge::Not).pop()),
                _ => view.keyword_place(&keywords),
            });
            self.report_rule(stem, lits, views.each_ref().map(|it| phrase(it, wording)), places);
        }
    }

    /// Reports that one rule became another, unless both accept the same values.
    pub(super) fn report_rule(
        &mut self,
        stem: &'static str,
        lits @ [old, new]: [Lit; 2],
        phrases: [Option<String>; 2],
        places: [crate::compat::Place; 2],
    ) {
        let mut implies = |left: Lit, right: Lit| {
            matches!(self.solver.solve(vec![left, !right], Scope::ANY), Outcome::Impossible)
        };
        let shift = match (old, new) {
            (Lit::TRUE, _) => Shift::Added,
            (_, Lit::TRUE) => Shift::Removed,
            _ => match (implies(new, old), implies(old, new)) {
                (true, true) => return,
                (true, false) => Shift::Tightened,
                (false, true) => Shift::Relaxed,
                (false, false) => Shift::Changed,
            },
        };
        self.report(Kind::Rule { stem, shift, phrases }, places, breaking(lits));
    }

    pub(super) fn items(&mut self, views: &Views<'a>) {
        let nodes = views.iter().flat_map(View::nodes);
        let prefix = nodes.map(|node| node.prefix()).max().unwrap_or(0);
        for index in 0..=prefix {
            let starts = views.each_ref().map(|view| {
                let own = view.nodes().filter_map(|node| {
                    node.child(&Edge::Item(index)).or_else(|| node.child(&Edge::Items))
                });
                let own: Vec<_> = own.collect();
                if own.is_empty() { view.children(|it| *it == Edge::UnevaluatedItems) } else { own }
            });
            let step = if index < prefix { Step::Item(index) } else { Step::ItemsFrom(index) };
            self.descend(views, step, starts);
        }
    }
}

fn phrase(view: &View<'_>, wording: Wording) -> Option<String> {
    let mut phrases = Vec::new();
    for node in view.nodes() {
        for (keyword, words) in wording {
            phrases.extend(node.operand(*keyword).map(|value| words.replace("{}", &shown(value))));
        }
    }
    (!phrases.is_empty()).then(|| phrases.join(" and "))
}

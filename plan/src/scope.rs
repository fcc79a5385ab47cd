//! Which subschemas describe a value: what labels, the choice of a branch and forms ask of a plan.

use alloc::vec::Vec;

use docschema_json::{Name, Node, Table};

use crate::evaluate::Evaluator;
use crate::form::means;
use crate::layout::{DECLARED, Id, Keyword};
use crate::{Plan, text};

/// One step from a document toward one of its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Segment<'a> {
    Field(&'a str),
    Index(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The subschemas that surely apply.
    Certain,
    /// Also those that may.
    Possible,
}

impl Plan {
    /// `seeds` and, nearest first, the subschemas that apply with them. The tags that a form's
    /// `input` fills in decide between branches.
    pub(crate) fn scope(&self, seeds: &[Id], reach: Reach, input: Option<Node<'_>>) -> Vec<Id> {
        let (mut scope, mut seen, mut next) = (Vec::new(), Table::default(), 0);
        let mut add = |scope: &mut Vec<Id>, ids: &[Id]| {
            for id in ids.iter().filter(|id| **id != 0 && seen.is_new((**id).into())) {
                scope.push(*id);
            }
        };
        add(&mut scope, seeds);
        let is_possible = reach == Reach::Possible;
        while let Some(&id) = scope.get(next) {
            next += 1;
            for &[keyword, operand] in self.checks(id) {
                match Keyword::of(keyword) {
                    Keyword::AllOf => add(&mut scope, self.list(operand)),
                    Keyword::DependentSchemas if is_possible => {
                        self.pairs(operand).iter().for_each(|[_, id]| add(&mut scope, &[*id]));
                    }
                    Keyword::AnyOf | Keyword::OneOf => {
                        let (branches, mut open) = (self.list(self.word(operand)), Vec::new());
                        for id in
                            branches.iter().filter(|id| self.agrees(**id, input) != Some(false))
                        {
                            open.push(*id);
                        }
                        if is_possible || open.len() == 1 {
                            add(&mut scope, if open.is_empty() { branches } else { &open });
                        }
                    }
                    Keyword::If => {
                        let [condition, then, otherwise] = *self.record(operand);
                        let holds = self.agrees(condition, input);
                        let if_so = |id, applies| if applies { id } else { 0 };
                        let then = if_so(then, holds.unwrap_or(is_possible));
                        add(
                            &mut scope,
                            &[then, if_so(otherwise, is_possible || holds == Some(false))],
                        );
                    }
                    _ => {}
                }
            }
        }
        scope
    }

    /// Whether the tags of `id` that `input` fills in all have one of their values.
    fn agrees(&self, id: Id, input: Option<Node<'_>>) -> Option<bool> {
        let mut agreement = None;
        for [name, listing] in self.pairs(self.operand(id, Keyword::Tags)) {
            let given = input?.member(self.text(*name)).map_or("", Node::text);
            if !text::trimmed(given).is_empty() {
                let is_listed = self.listed(*listing)?.any(|it| means(given, self.constant(it)));
                agreement = Some(is_listed && agreement != Some(false));
            }
        }
        agreement
    }

    /// The subschemas that those in `scope` give to one member or item.
    pub(crate) fn step(&self, scope: &[Id], segment: Segment<'_>) -> Vec<Id> {
        let (mut found, mut evaluator) = (Vec::new(), Evaluator::new(self, self.constant(0)));
        for id in scope {
            match (segment, self.operand(*id, Keyword::Items)) {
                (Segment::Field(name), _) => {
                    evaluator.each_applying(
                        &self.properties_of(*id),
                        Name::new(name),
                        &mut |_, id| {
                            found.push(id);
                            true
                        },
                    );
                }
                (Segment::Index(_), 0) => {}
                (Segment::Index(index), items) => found.push(self.item(items, index)),
            }
        }
        found
    }

    /// Whether a subschema in `scope` names the field in one of the ways that `flags` picks.
    pub(crate) fn names(&self, scope: &[Id], name: &str, flags: u32) -> bool {
        let field = |id: &Id| self.properties_of(*id).field(Name::new(name));
        scope.iter().filter_map(field).any(|[own, _]| own & flags != 0)
    }

    pub(crate) fn declares(&self, scope: &[Id], name: &str) -> bool {
        self.names(scope, name, DECLARED)
    }
}

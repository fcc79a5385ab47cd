//! Picks the branch of a failed `anyOf` or `oneOf` that the value was meant for.

use std::cmp::Reverse;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Error;

use super::fault::{Expected, Fault};
use super::{Context, place};
use crate::json::Node;
use crate::schema::graph::{Edge, NodeId};
use crate::validate::Segment;
use crate::validate::structure::Structure;

struct Branch<'e> {
    id: Option<NodeId>,
    faults: Vec<Fault>,
    /// All its errors, while `faults` has only those that can rule it out.
    unread: Option<&'e [ValidationError<'e>]>,
}

impl Branch<'_> {
    fn fault(&self, path: &[Segment], keywords: &[&str]) -> Option<&Fault> {
        self.faults.iter().find(|fault| keywords.contains(&fault.keyword) && fault.path == path)
    }
}

impl Context<'_> {
    /// The faults that stand for `union`, whose branches failed with `errors`.
    pub(super) fn union(
        self,
        union: Fault,
        edge: &Edge,
        errors: &[Vec<ValidationError<'_>>],
    ) -> Vec<Fault> {
        if !self.has_branches {
            return vec![union];
        }
        let holder = self.holder(&union);
        let mut ids = holder.into_iter().flat_map(|holder| holder.children(edge));
        let branches =
            errors.iter().map(|errors| self.branch(ids.next(), errors, union.path.len()));
        let mut branches: Vec<_> = branches.collect();
        branches.retain(|branch| branch.fault(&union.path, &["falseSchema"]).is_none());
        let faults = self.choose(&union.path, branches);
        if faults.is_empty() { vec![union] } else { faults }
    }

    /// Most branches are ruled out by a fault on the value at `depth` or on one of its fields, so
    /// their other errors are left unread.
    fn branch<'e>(
        self,
        id: Option<NodeId>,
        errors: &'e [ValidationError<'e>],
        depth: usize,
    ) -> Branch<'e> {
        let near = errors.iter().filter(|error| {
            error.instance_path().as_str().bytes().filter(|byte| *byte == b'/').count() <= depth + 1
        });
        let is_union = |error: &ValidationError<'_>| {
            matches!(error.kind(), Error::AnyOf { .. } | Error::OneOfNotValid { .. })
        };
        // Reading a union twice would double the work with each level of them.
        if errors.len() == 1 || near.clone().any(is_union) {
            return Branch { id, faults: self.faults(errors), unread: None };
        }
        let telling = near.filter(|error| {
            use Error::{Constant, Enum, FalseSchema, Required, Type};
            matches!(
                error.kind(),
                Type { .. } | Constant { .. } | Enum { .. } | Required { .. } | FalseSchema
            )
        });
        Branch { id, faults: self.faults(telling), unread: Some(errors) }
    }

    fn read_on(self, branches: &mut [Branch<'_>]) {
        for branch in branches {
            if let Some(errors) = branch.unread.take() {
                branch.faults = self.faults(errors);
            }
        }
    }

    /// Rules branches out by type, by value and by tag, then takes the nearest miss.
    fn choose(self, path: &[Segment], mut branches: Vec<Branch<'_>>) -> Vec<Fault> {
        if let Some(merged) = self
            .rule_out(&mut branches, path, &["type"])
            .or_else(|| self.rule_out(&mut branches, path, &["const", "enum"]))
        {
            return vec![merged];
        }
        let ids = branches.iter().filter_map(|branch| branch.id);
        for tag in self.structure.map(|structure| tags(structure, ids)).unwrap_or_default() {
            let tag_path = [path, &[Segment::Field(tag.to_owned())]].concat();
            if let Some(merged) =
                self.rule_out(&mut branches, &tag_path, &["const", "enum", "type"])
            {
                return vec![merged];
            }
            // Until the tag is given, nothing says which other fields are wanted.
            if branches.iter().all(|branch| branch.fault(&tag_path, &["required"]).is_some()) {
                self.read_on(&mut branches);
                return shared(&branches);
            }
        }
        if branches.len() > 1 {
            let value = place::value_at(self.root, path);
            let fit = |branch: &Branch<'_>| Reverse(self.fields_known(branch, value));
            let best = branches.iter().map(fit).min();
            branches.retain(|branch| Some(fit(branch)) == best);
        }
        self.read_on(&mut branches);
        if let Some(either) = either_field(&branches, path) {
            return vec![either];
        }
        let deepest =
            |branch: &Branch<'_>| branch.faults.iter().map(|fault| fault.path.len()).min();
        let nearest = branches
            .into_iter()
            .min_by_key(|branch| (branch.faults.len(), Reverse(deepest(branch))));
        nearest.map(|branch| branch.faults).unwrap_or_default()
    }

    /// Drops the branches that fail one of `keywords` at `path`. If all do, it returns instead one
    /// fault that lists what any of them expects.
    fn rule_out(
        self,
        branches: &mut Vec<Branch<'_>>,
        path: &[Segment],
        keywords: &[&str],
    ) -> Option<Fault> {
        let faults: Option<Vec<_>> =
            branches.iter().map(|branch| branch.fault(path, keywords)).collect();
        let Some(faults) = faults else {
            branches.retain(|branch| branch.fault(path, keywords).is_none());
            return None;
        };
        let mut merged = Fault { expected: Vec::new(), ..(*faults.first()?).clone() };
        for fault in &faults {
            for expected in self.titled(fault) {
                // Longer lists are cut short when they are worded.
                if !merged.expected.iter().take(64).any(|known| *known == expected) {
                    merged.expected.push(expected);
                }
            }
        }
        if faults.len() > 1 {
            // Only what leads to the union describes the merged fault; a branch's title does not.
            let is_common = |(index, step): &(usize, &_)| {
                faults.iter().all(|f| f.trail.get(*index) == Some(*step))
            };
            let common = merged.trail.iter().enumerate().take_while(is_common).count();
            if merged.trail.get(common).is_some_and(|(depth, _)| *depth == path.len()) {
                merged.trail.truncate(common);
            }
            if merged.keyword == "const" && merged.expected.len() > 1 {
                merged.keyword = "enum";
            }
        }
        Some(merged)
    }

    /// A union of titled constants is how a schema labels the options of a list.
    fn titled(self, fault: &Fault) -> Vec<Expected> {
        let title = self.structure.and_then(|structure| {
            let [.., (parent_depth, _), (depth, id)] = fault.trail[..] else { return None };
            structure[id].keywords.get("title").filter(|_| parent_depth == depth)?.as_str()
        });
        match (&fault.expected[..], title) {
            ([Expected::Value(value, None)], Some(title)) => {
                vec![Expected::Value(value.clone(), Some(title.to_owned()))]
            }
            (expected, _) => expected.to_vec(),
        }
    }

    /// How many of the value's fields the branch mentions.
    fn fields_known(self, branch: &Branch<'_>, value: Option<Node<'_>>) -> usize {
        let Some(((structure, id), value)) = self.structure.zip(branch.id).zip(value) else {
            return 0;
        };
        let scope = structure.possible(&[id]);
        value
            .children()
            .filter(|member| scope.iter().any(|id| structure[*id].names(member.name())))
            .count()
    }
}

/// The fields to which two branches give different lists of values, the shortest lists first.
pub(super) fn tags(structure: &Structure, branches: impl Iterator<Item = NodeId>) -> Vec<&str> {
    let mut listed: Vec<_> = branches.flat_map(|id| structure.tags(id)).collect();
    let mut tags = Vec::new();
    while let Some(&(name, values)) = listed.iter().min_by_key(|(_, values)| values.len()) {
        if listed.iter().any(|(other, others)| *other == name && *others != values) {
            tags.push(name);
        }
        listed.retain(|(other, _)| *other != name);
    }
    tags
}

/// The faults that every branch has.
fn shared(branches: &[Branch<'_>]) -> Vec<Fault> {
    let faults = branches.iter().take(1).flat_map(|first| &first.faults);
    let is_shared = |fault: &&Fault| {
        branches.iter().all(|branch| branch.fault(&fault.path, &[fault.keyword]).is_some())
    };
    faults.filter(is_shared).cloned().collect()
}

/// One fault for branches that each lack just one field: "Email or Phone is required".
fn either_field(branches: &[Branch<'_>], path: &[Segment]) -> Option<Fault> {
    let mut expected = Vec::new();
    for branch in branches {
        let [fault] = &branch.faults[..] else { return None };
        let (Segment::Field(name), parent) = fault.path.split_last()? else { return None };
        if fault.keyword != "required" || parent != path || !fault.expected.is_empty() {
            return None;
        }
        let field = Expected::Field(name.clone());
        if !expected.contains(&field) {
            expected.push(field);
        }
    }
    let first = branches.first()?.faults.first().filter(|_| expected.len() > 1)?;
    Some(Fault { case: "either".into(), expected, ..first.clone() })
}

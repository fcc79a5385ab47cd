//! Suggests the steps of a migration from the changes between two versions.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Op, Step};
use crate::compact::{self, Definition, SlotChangeKind};
use crate::compat::{self, Change, CheckError, Direction, Place, Rule};
use crate::json::pointer::{self, is_within};
use crate::schema::bson::Type;
use crate::schema::graph::{Graph, Node, NodeId};
use crate::schema::{Options, Schema};

const CONVERTIBLE: [&str; 5] = ["number", "integer", "string", "boolean", "array"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposal {
    pub steps: Vec<Step>,
    /// What the steps only guess at, and what they leave for a person to decide.
    pub notes: Vec<String>,
}

impl Proposal {
    /// `added` are the new fields beside it that nothing fills.
    fn remove(&mut self, path: &str, added: &[&str]) {
        let advice = match added {
            [] => String::new(),
            _ => format!(": if it became {}, rename it instead", added.join(" or ")),
        };
        self.notes.push(format!("{path} is removed, with its values{advice}"));
        self.steps.push(Step::new(Op::Remove, path));
    }

    fn guess_rename(&mut self, path: &str, name: &str) {
        let advice = "if its unit or meaning changed too, compute it instead";
        self.notes.push(format!("{path} is taken to be renamed to {name}: {advice}"));
        self.steps.push(Step::towards(Op::Rename, path, name));
    }
}

pub(super) struct Side {
    graph: Arc<Graph>,
    pub paths: IndexMap<String, Vec<NodeId>>,
}

impl Side {
    pub fn new(graph: Arc<Graph>) -> Self {
        Self { paths: graph.declared_paths(), graph }
    }

    /// A definition that is used in several places is one change, but needs a step for each.
    fn uses(&self, place: &Place, path: &str) -> Vec<String> {
        let is_there = |id: &NodeId| {
            (&self.graph[*id].document, &self.graph[*id].pointer)
                == (&place.document, &place.pointer)
        };
        let others = self.paths.iter().filter(|(other, nodes)| {
            *other != path && self.graph.describing(nodes).iter().any(is_there)
        });
        [path.to_owned()].into_iter().chain(others.map(|(path, _)| path.clone())).collect()
    }

    /// What `read` finds in the nearest subschema at `path` that has it.
    pub fn find<'s, T>(&'s self, path: &str, read: impl Fn(&'s Node) -> Option<T>) -> Option<T> {
        let nodes = self.graph.describing(self.paths.get(path)?);
        nodes.into_iter().find_map(|node| read(&self.graph[node]))
    }

    pub fn default_at(&self, path: &str) -> Option<&Value> {
        self.find(path, |node| node.keywords.get("default"))
    }

    pub fn has_type(&self, path: &str, name: &str) -> bool {
        self.find(path, Node::named_types).is_some_and(|types| types.names().any(|it| it == name))
    }

    /// The `to` of the step that gives a value the one type that its `bsonType` names.
    pub fn conversion_at(&self, path: &str) -> Option<&'static str> {
        self.find(path, Node::only_bson_type).and_then(Type::conversion)
    }

    fn only_here<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = &'s str> {
        self.paths.keys().map(String::as_str).filter(|path| !other.paths.contains_key(*path))
    }
}

pub fn propose(old: &Schema, new: &Schema, options: Options) -> Result<Proposal, CheckError> {
    let changes = compat::check(old, new, options, Rule::default())?.changes;
    let old = Side::new(Graph::new(old, options).map_err(CheckError::Old)?.into());
    let new = Side::new(Graph::new(new, options).map_err(CheckError::New)?.into());
    let mut proposer = Proposer { old: &old, new: &new, proposal: Proposal::default() };
    let (renames, others): (Vec<_>, Vec<_>) =
        changes.iter().partition(|it| it.id == "field-renamed");
    renames.into_iter().for_each(|change| proposer.rename(change));
    proposer.moves();
    others.into_iter().for_each(|change| proposer.follow(change));
    proposer.proposal.steps.sort_by_key(|step| step.op == Op::Remove);
    Ok(proposer.proposal)
}

struct Proposer<'p> {
    old: &'p Side,
    new: &'p Side,
    proposal: Proposal,
}

/// The part of a path that a value cannot move out of, and the field's name.
fn scope_and_name(path: &str) -> (&str, &str) {
    (path.rsplit_once("/*").map_or("", |it| it.0), path.rsplit('/').next().unwrap_or(path))
}

fn destination(step: &Step) -> Option<String> {
    match step.op {
        Op::Rename => Some(pointer::join(step.path.rsplit_once('/')?.0, step.to.as_ref()?)),
        _ => step.to.clone().filter(|_| step.op == Op::Move),
    }
}

impl Proposer<'_> {
    fn is_taken(&self, path: &str) -> bool {
        self.proposal.steps.iter().any(|it| destination(it).is_some() && is_within(path, &it.path))
    }

    fn is_filled(&self, path: &str) -> bool {
        let mut destinations = self.proposal.steps.iter().filter_map(destination);
        destinations.any(|filled| is_within(path, &filled) || is_within(&filled, path))
    }

    fn rename(&mut self, change: &Change) {
        let Some(name) = pointer::segments(&change.new.pointer).last() else { return };
        for path in self.old.uses(&change.old, &change.path) {
            let step = Step::towards(Op::Rename, &path, &name);
            if destination(&step).is_some_and(|to| self.new.paths.contains_key(&to))
                && !self.new.paths.contains_key(&path)
            {
                self.proposal.guess_rename(&path, &name);
            }
        }
    }

    /// A name that leaves one place and appears in exactly one other.
    fn moves(&mut self) {
        for path in self.old.only_here(self.new).filter(|path| !path.ends_with("/*")) {
            let is_alike = |other: &&str| scope_and_name(other) == scope_and_name(path);
            let gone = self.old.only_here(self.new).filter(is_alike).count();
            let come: Vec<_> = self.new.only_here(self.old).filter(is_alike).collect();
            if let (1, [to]) = (gone, &come[..])
                && !self.is_taken(path)
                && !self.is_filled(to)
            {
                self.proposal.steps.push(Step::towards(Op::Move, path, to));
            }
        }
    }

    fn follow(&mut self, change: &Change) {
        let hurts = change.hurts_declared.contains(&Direction::OldInNew);
        match change.id.as_str() {
            "field-removed" | "required-field-removed" => {
                for path in self.old.uses(&change.old, &change.path) {
                    if !self.is_taken(&path) && !self.new.paths.contains_key(&path) {
                        let (old, new) = (self.old, self.new);
                        let is_beside = |other: &&str| {
                            other.rsplit_once('/').map(|it| it.0)
                                == path.rsplit_once('/').map(|it| it.0)
                        };
                        let added = new.only_here(old).filter(is_beside);
                        let added = Vec::from_iter(added.filter(|it| !self.is_filled(it)));
                        self.proposal.remove(&path, &added);
                    }
                }
            }
            "required-field-added" | "field-made-required" => {
                self.new.uses(&change.new, &change.path).iter().for_each(|path| self.fill(path));
            }
            id if hurts
                && (["type-changed", "type-narrowed"].contains(&id)
                    || id.starts_with("bson-type-")) =>
            {
                for path in self.new.uses(&change.new, &change.path) {
                    let of_json =
                        || CONVERTIBLE.into_iter().find(|name| self.new.has_type(&path, name));
                    let to = self.new.conversion_at(&path).or_else(of_json);
                    match to.map(|to| Step::towards(Op::Convert, &path, to)) {
                        Some(step) if self.proposal.steps.contains(&step) => {}
                        Some(step) => self.proposal.steps.push(step),
                        None => self.proposal.notes.push(change.message.clone()),
                    }
                }
            }
            _ if hurts => self.proposal.notes.push(change.message.clone()),
            _ => {}
        }
    }

    fn fill(&mut self, path: &str) {
        let value = self.new.default_at(path).or_else(|| self.new.find(path, Node::constant));
        if value.is_some() {
            self.proposal
                .steps
                .push(Step { value: value.cloned(), ..Step::new(Op::Default, path) });
        } else if !self.is_filled(path) {
            self.proposal.notes.push(needs_value(path));
        }
    }
}

fn needs_value(path: &str) -> String {
    format!("{path} needs a value: add a `default` or `compute` step")
}

/// Layouts hold only names, so a slot that has a new one may have been renamed.
pub fn propose_for_layouts(old: &Definition, new: &Definition) -> Proposal {
    let changes = compact::check(old, new).changes;
    let at = |kind, slot| changes.iter().find(|it| (it.kind, it.slot) == (kind, slot));
    let mut proposal = Proposal::default();
    for change in &changes {
        let path = pointer::join("", &change.field);
        match change.kind {
            SlotChangeKind::Removed => match at(SlotChangeKind::Reused, change.slot) {
                Some(new) => proposal.guess_rename(&path, &new.field),
                None => proposal.remove(&path, &[]),
            },
            SlotChangeKind::Reused if at(SlotChangeKind::Removed, change.slot).is_some() => {}
            SlotChangeKind::Reused | SlotChangeKind::Appended => {
                proposal.notes.push(needs_value(&path))
            }
            SlotChangeKind::ItemsChanged => proposal.notes.push(change.message.clone()),
            SlotChangeKind::Moved => {}
        }
    }
    proposal
}

//! Turns renames into steps, and makes them in the old schema, so that only the rest is guessed.

use std::collections::{BTreeMap, BTreeSet};

use docschema_core::compat::CheckError;
use docschema_core::json::pointer::{self, is_within};
use docschema_core::migrate::{self, Op, Proposal, Step};
use docschema_core::schema::Schema;
use docschema_core::set;
use serde_json::Value;

use super::{Renames, carry, declarations, parent};
use crate::edit::{Edit, apply};
use crate::kind::Kind;
use crate::merge::{Choose, Merged, merge_schemas};

impl Renames {
    /// A migration that starts with these renames.
    pub fn propose(&self, old: &Schema, new: &Schema) -> Result<Proposal, CheckError> {
        if self.0.is_empty() {
            return migrate::propose(old, new, set::OPTIONS);
        }
        let Replay { schema, mut proposal, .. } = self.replay(old.value(), new.value());
        let old = Schema::new(schema).with_resources(old.resources().clone());
        let rest = migrate::propose(&old, new, set::OPTIONS)?;
        proposal.steps.extend(rest.steps);
        proposal.notes.extend(rest.notes);
        Ok(proposal)
    }

    /// Merges schemas, so that their changes to a field that I renamed follow it.
    pub fn merge(&self, [base, mine, theirs]: [&Value; 3], choose: Choose<'_>) -> Merged {
        let (was, is) = (declarations(base), declarations(theirs));
        // Where they removed the field or took its new name, the two do conflict.
        let is_free = |(from, to): &&(String, String)| {
            let count = |all: &BTreeMap<_, Vec<_>>| all.get(from).map(Vec::len);
            count(&was) == count(&is) && !was.contains_key(to) && !is.contains_key(to)
        };
        let free = Self(self.0.iter().filter(is_free).cloned().collect());
        let [base, theirs] = [base, theirs].map(|side| free.replay(side, mine).schema);
        merge_schemas(&base, mine, &theirs, choose)
    }

    fn replay(&self, old: &Value, new: &Value) -> Replay {
        let (was, is) = (declarations(old), declarations(new));
        // A step acts on every variant, so it suits only a field that all of them renamed alike.
        let holds = |(from, to): &&(String, String)| {
            was.get(from).zip(is.get(to)).is_some_and(|(old, new)| old.len() == new.len())
        };
        let mut replay = Replay {
            pending: self.0.iter().filter(holds).cloned().collect(),
            taken: was.keys().cloned().collect(),
            schema: old.clone(),
            renamed: BTreeSet::new(),
            proposal: Proposal::default(),
        };
        replay.run(|path| is.contains_key(path));
        replay
    }
}

struct Replay {
    /// Where each field is after the steps so far, and where it must go.
    pending: Vec<(String, String)>,
    /// The paths that may hold a value after the steps so far.
    taken: BTreeSet<String>,
    /// The old schema, after the steps so far.
    schema: Value,
    /// A definition is renamed in once, although each of its uses takes a step.
    renamed: BTreeSet<(String, String)>,
    proposal: Proposal,
}

impl Replay {
    fn run(&mut self, is_wanted: impl Fn(&str) -> bool) {
        // Outer fields go first, so that an inner one finds its object in place.
        while let Some(next) = (0..self.pending.len()).min_by_key(|index| {
            (self.pending[*index].1.matches('/').count(), self.obstacle(*index).is_some())
        }) {
            if let Some(mut spare) = self.obstacle(next) {
                let obstacle = spare.clone();
                while self.taken.contains(&spare) || is_wanted(&spare) {
                    spare.push_str("_old");
                }
                self.shift(&obstacle, &spare);
                continue;
            }
            let (from, to) = self.pending.remove(next);
            if from != to && scope(&from) == scope(&to) {
                if self.taken.contains(&to) && !is_within(&to, &from) {
                    self.remove(&to, &from);
                }
                self.shift(&from, &to);
            }
        }
    }

    /// What stands in the way of a pending move, and holds values that are still needed.
    fn obstacle(&self, index: usize) -> Option<String> {
        let (from, to) = &self.pending[index];
        if from == to || is_within(to, from) {
            return None;
        }
        self.pending.iter().find_map(|(held, goal)| match held != goal {
            true if is_within(to, held) => Some(held.clone()),
            _ => is_within(held, to).then(|| to.clone()),
        })
    }

    fn remove(&mut self, path: &str, successor: &str) {
        let note = format!("{path} is removed, with its values, and {successor} takes its name");
        self.proposal.notes.push(note);
        self.proposal.steps.push(Step::new(Op::Remove, path));
        self.taken.retain(|taken| !is_within(taken, path));
        for at in self.declaring(path) {
            self.edit(&at, &Edit::Remove);
        }
    }

    fn shift(&mut self, from: &str, to: &str) {
        let name = last_name(to);
        let is_rename = parent(from) == parent(to) && !name.starts_with('/');
        self.proposal.steps.push(match is_rename {
            true => Step::towards(Op::Rename, from, &name),
            false => Step::towards(Op::Move, from, to),
        });
        self.pending.iter_mut().for_each(|(held, _)| carry(held, from, to));
        let mut taken = Vec::from_iter(std::mem::take(&mut self.taken));
        taken.iter_mut().for_each(|path| carry(path, from, to));
        self.taken = taken.into_iter().collect();
        for at in self.declaring(from) {
            if !is_rename {
                self.relocate(&at, to);
            } else if self.renamed.insert((at.clone(), name.clone())) {
                self.edit(&at, &Edit::Rename(name.clone()));
            }
        }
    }

    fn relocate(&mut self, at: &str, to: &str) -> Option<String> {
        // Neither its old name nor its new one need be free on the way.
        let at = self.edit(at, &Edit::Rename(to.to_owned()))?;
        let object = self.object(parent(to))?;
        let at = self.edit(&at, &Edit::MoveInto(object))?;
        self.edit(&at, &Edit::Rename(last_name(to)))
    }

    /// The schema of the object at `path`, which is added if the old schema lacks it.
    fn object(&mut self, path: &str) -> Option<String> {
        if let Some(at) = self.declaring(path).into_iter().next() {
            return Some(at);
        }
        let outer = self.object(parent(path))?;
        let edits = [Edit::AddField, Edit::Rename(last_name(path)), Edit::Retype(Kind::Object)];
        edits.iter().try_fold(outer, |at, edit| self.edit(&at, edit))
    }

    fn declaring(&self, path: &str) -> Vec<String> {
        declarations(&self.schema).remove(path).unwrap_or_default()
    }

    /// An edit that the old schema does not allow leaves more for the proposal to say.
    fn edit(&mut self, at: &str, edit: &Edit) -> Option<String> {
        let edited = apply(&self.schema.to_string(), at, edit).ok()?;
        self.schema = serde_json::from_str(&edited.text).ok()?;
        Some(edited.focus)
    }
}

fn last_name(path: &str) -> String {
    pointer::segments(path).last().unwrap_or_default().into_owned()
}

/// The item or entry that a value cannot move out of.
fn scope(path: &str) -> &str {
    path.rsplit_once("/*/").map_or("", |(scope, _)| scope)
}

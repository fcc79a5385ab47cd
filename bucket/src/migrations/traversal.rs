//! Takes one document, and each that is nested in it in a team's layout, through its migrations.

use std::collections::BTreeMap;
use std::ops::Bound;

use docschema_core::compact::{EncodingError, Layout, NestedDocument};
use docschema_core::json::{MAX_DEPTH, pointer};
use docschema_core::migrate::{Effects, Move, Subject};
use docschema_core::set::{SCHEMA_FIELD, VERSION_FIELD};
use docschema_core::version::Version;
use serde_json::Value;

use super::findings::Steps;
use super::upgrader::{Upgrader, VersionChange, subject_of};
use crate::encodings::StoredDetails;
use crate::{Error, Result, Snapshot};

/// Steps can copy nested documents, and each copy is migrated in its turn.
const MAX_RUNS_PER_NESTED: usize = 16;

pub(super) struct Traversal<'p, 's> {
    upgrader: &'p Upgrader,
    snapshot: &'s Snapshot,
    document: &'p mut Value,
    details: &'p mut StoredDetails<'s>,
    runs_left: usize,
    steps: Steps,
}

impl<'p, 's> Traversal<'p, 's> {
    pub fn new(
        upgrader: &'p Upgrader,
        snapshot: &'s Snapshot,
        document: &'p mut Value,
        details: &'p mut StoredDetails<'s>,
    ) -> Self {
        let runs_left = 1 + MAX_RUNS_PER_NESTED * details.nested.0.len();
        Self { upgrader, snapshot, document, details, runs_left, steps: Steps::new() }
    }

    /// Outer documents go first, as their steps were written for what they then held.
    pub fn run(mut self, change: Option<&VersionChange>) -> Result<Steps> {
        match change {
            Some(&VersionChange { subject: Subject::Layout(ref name), from, to, .. }) => {
                let (old, new) =
                    (self.snapshot.layout(name, from)?, self.snapshot.layout(name, to)?);
                self.change_layout("", old, new)?;
                retag(self.document, old, new);
            }
            Some(VersionChange { subject, from, to, .. }) => {
                drop(self.steps("", subject, *from, *to)?)
            }
            None => {}
        }
        let mut last = String::new();
        while let Some((place, layout)) = self.nested_after(&last) {
            if let Some(to) = self.upgrader.goal(layout).filter(|to| layout.id.as_version() < *to) {
                self.change_layout(&place, layout, self.snapshot.layout(&layout.id.name, to)?)?;
            }
            last = place;
        }
        Ok(self.steps)
    }

    fn nested_after(&self, place: &str) -> Option<(String, &'s Layout)> {
        let mut later =
            self.details.nested.0.range::<str, _>((Bound::Excluded(place), Bound::Unbounded));
        later.next().map(|(place, nested)| (place.clone(), nested.layout))
    }

    fn change_layout(&mut self, place: &str, old: &Layout, new: &'s Layout) -> Result<()> {
        let inside = self.details.nested.0.range(pointer::inside(place));
        let value = |(at, _): (&String, _)| Some((at.clone(), self.document.pointer(at)?.clone()));
        let mut before: BTreeMap<String, Value> = inside.filter_map(value).collect();
        let own = self.details.nested.0.remove(place);
        let moves =
            self.steps(place, &subject_of(old), old.id.as_version(), new.id.as_version())?;
        moves.iter().for_each(|moved| moved.follow(&mut before));
        let own = own.map(|own| (place.to_owned(), NestedDocument { layout: new, ..own }));
        self.details.nested.0.extend(own);
        for (inner, was) in &before {
            if let Some(declared) = pointer::within(inner, place).and_then(|it| new.declared(it)) {
                self.conform(inner, was, self.snapshot.storage.encodings.layouts.get(declared)?)?;
            }
        }
        Ok(())
    }

    /// Brings a nested document to the layout that its outer one now declares for it.
    fn conform(&mut self, place: &str, was: &Value, declared: &'s Layout) -> Result<()> {
        let (Some(nested), Some(now)) =
            (self.details.nested.0.get_mut(place), self.document.pointer(place))
        else {
            return Ok(());
        };
        let own = nested.layout;
        let is_left_over =
            |name: &String| own.slot(name).is_some() && declared.slot(name).is_none();
        let is_converted =
            now != was && now.as_object().is_some_and(|it| !it.keys().any(is_left_over));
        if own.id.name != declared.id.name {
            nested.layout = if nested.names_itself { own } else { declared };
        } else if own.id.version < declared.id.version {
            // The outer document's steps may have done the work.
            match is_converted {
                true => nested.layout = declared,
                false => self.change_layout(place, own, declared)?,
            }
        }
        Ok(())
    }

    fn steps(
        &mut self,
        place: &str,
        subject: &Subject,
        from: Version,
        to: Version,
    ) -> Result<Vec<Move>> {
        if self.runs_left == 0 || place.matches('/').count() > MAX_DEPTH {
            return Err(Error::Inconvertible("its steps keep copying nested documents".to_owned()));
        }
        self.runs_left -= 1;
        let unknown = || EncodingError::UnknownLayout(subject.name().to_owned());
        let chain = self.upgrader.chains.get(subject).ok_or_else(unknown)?;
        // A step may have put something else there.
        let Some(value) = self.document.pointer_mut(place).filter(|it| it.is_object()) else {
            return Ok(Vec::new());
        };
        let Effects { moves, steps } = chain.run(value, place, from, to)?;
        self.steps.push((subject.clone(), steps));
        moves.iter().for_each(|moved| self.details.follow(moved));
        Ok(moves)
    }
}

/// A tied layout stands for its documents' tags.
fn retag(document: &mut Value, old: &Layout, new: &Layout) {
    let Some(members) = document.as_object_mut() else { return };
    if old.definition.tied_to.is_some() {
        members.retain(|field, _| ![SCHEMA_FIELD, VERSION_FIELD].contains(&field.as_str()));
    }
    if let Some(tie) = &new.definition.tied_to {
        members.insert(SCHEMA_FIELD.to_owned(), tie.schema.as_str().into());
        members.insert(VERSION_FIELD.to_owned(), tie.version.to_string().into());
    }
}

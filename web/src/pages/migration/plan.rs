//! A migration that is not stored yet.

use docschema_core::migrate::{Migration, Step, Subject};
use docschema_core::version::Version;
use docschema_web_model::renames::Renames;
use docschema_web_model::steps::{Planned, is_complete};
use leptos::prelude::*;

use crate::bucket::Bucket;

#[derive(Clone, Copy)]
pub struct Plan {
    pub(super) bucket: Bucket,
    pub(super) name: StoredValue<String>,
    pub(super) from: Version,
    to: Version,
    pub(super) planned: RwSignal<Planned>,
    /// Those of the draft that it leads to. The steps then follow the proposal as that changes.
    pub(super) renames: StoredValue<Option<Renames>>,
    /// Whether the proposal has been taken in.
    pub(super) is_ready: RwSignal<bool>,
    /// Whether the user has changed the steps.
    pub(super) is_edited: RwSignal<bool>,
}

impl Plan {
    pub fn new(
        bucket: Bucket,
        name: String,
        [from, to]: [Version; 2],
        planned: RwSignal<Planned>,
        renames: Option<Renames>,
    ) -> Self {
        let is_ready = RwSignal::new(renames.is_none() && planned.read_untracked().steps.is_some());
        let (name, renames) = (StoredValue::new(name), StoredValue::new(renames));
        Self { bucket, name, from, to, planned, renames, is_ready, is_edited: RwSignal::new(false) }
    }

    /// `None` until they are proposed.
    pub(super) fn steps(self) -> Option<Vec<Step>> {
        self.planned.read().steps.clone().filter(|_| self.is_ready.get())
    }

    /// `None` while a step lacks something.
    pub fn migration(self) -> Option<Migration> {
        let steps = self.steps().filter(|steps| steps.iter().all(is_complete))?;
        Some(Subject::Schema(self.name.get_value()).migration(self.from, self.to, steps))
    }

    /// Takes in the proposal, or with `None`, that none could be made.
    pub(super) fn propose(self, proposal: Option<Vec<Step>>) {
        self.planned.update(|planned| match proposal {
            Some(steps) if self.renames.read_value().is_some() => planned.follow(steps),
            steps => _ = planned.steps.get_or_insert(steps.unwrap_or_default()),
        });
        self.is_ready.set(true);
    }

    pub(super) fn change(self, change: impl FnOnce(&mut Vec<Step>)) {
        self.planned.update(|planned| change(planned.steps.get_or_insert_default()));
        self.is_edited.set(true);
    }
}

//! A migration that is not stored yet. Like a draft, this browser keeps it meanwhile.

use docschema_core::migrate::{Migration, Step, Subject};
use docschema_core::version::Version;
use docschema_web_model::steps::is_complete;
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::storage;

#[derive(Clone, Copy)]
pub struct Plan {
    pub(super) bucket: Bucket,
    pub(super) name: StoredValue<String>,
    pub(super) from: Version,
    to: Version,
    /// `None` until there are some, written or proposed.
    pub(super) steps: RwSignal<Option<Vec<Step>>>,
}

impl Plan {
    pub fn new(
        bucket: Bucket,
        name: String,
        [from, to]: [Version; 2],
        stored: Option<Vec<Step>>,
    ) -> Self {
        let plan =
            Self { bucket, name: StoredValue::new(name), from, to, steps: RwSignal::new(stored) };
        if let Some(Ok(kept)) = storage::read(&plan.key()).map(|text| serde_json::from_str(&text)) {
            plan.steps.set(Some(kept));
        }
        plan
    }

    fn key(self) -> String {
        format!("steps:{:?}:{}:{}", self.bucket.name(), self.name.read_value(), self.to)
    }

    /// `None` while a step lacks something.
    pub fn migration(self) -> Option<Migration> {
        let steps = self.steps.get().filter(|steps| steps.iter().all(is_complete))?;
        Some(Subject::Schema(self.name.get_value()).migration(self.from, self.to, steps))
    }

    /// For when the bucket has stored it.
    pub fn forget(self) {
        storage::write(&self.key(), None);
    }

    pub(super) fn change(self, change: impl FnOnce(&mut Vec<Step>)) {
        self.steps.update(|steps| change(steps.get_or_insert_default()));
        storage::write(&self.key(), serde_json::to_string(&*self.steps.read()).ok().as_deref());
    }

    pub(super) fn len(self) -> usize {
        self.steps.read().as_ref().map_or(0, Vec::len)
    }
}

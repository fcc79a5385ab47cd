//! Which of an export's chosen fields its documents have.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use docschema_core::json::Document;
use docschema_core::select::Projection;

pub struct ChosenFields(Vec<Field>);

struct Field {
    name: String,
    alone: Projection,
    is_found: AtomicBool,
}

impl ChosenFields {
    /// Every document gets its `key_field`.
    pub(super) fn new(names: &[String], key_field: Option<&String>) -> Self {
        let field = |name: &String| Field {
            name: name.clone(),
            alone: Projection::new(std::slice::from_ref(name)),
            is_found: (key_field == Some(name)).into(),
        };
        Self(names.iter().map(field).collect())
    }

    pub(super) fn observe(&self, document: &Document<'_>) {
        for Field { alone, is_found, .. } in &self.0 {
            if !is_found.load(Relaxed) && alone.is_in(document) {
                is_found.store(true, Relaxed);
            }
        }
    }

    /// Those that no document has had so far, as they may be misspelt.
    pub fn missing(&self) -> Vec<&str> {
        self.0.iter().filter(|it| !it.is_found.load(Relaxed)).map(|it| it.name.as_str()).collect()
    }
}

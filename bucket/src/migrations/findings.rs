//! What a run tells besides its counts: what each step did, and some documents to show for it.

use std::collections::BTreeMap;

use docschema_api::Previewed;
use docschema_core::json::Document;
use docschema_core::migrate::{Chain, Effect, StepId, StepUse, Subject};
use docschema_core::version::Version;

const EXAMPLES: usize = 3;
/// With one more for each step that the first few do not show.
const MAX_EXAMPLES: usize = 20;

/// What the steps of each chain did to one document.
pub(super) type Steps = Vec<(Subject, Vec<(StepId, Effect)>)>;

#[derive(Default)]
pub(super) struct Findings {
    steps: BTreeMap<Subject, BTreeMap<StepId, StepUse>>,
    examples: Vec<Previewed>,
    pub unversioned: BTreeMap<Version, u64>,
}

impl Findings {
    /// `change` is the document before and after, if they differ.
    pub fn note(&mut self, key: &str, steps: Steps, change: Option<[&Document<'_>; 2]>) {
        for (subject, steps) in steps {
            let uses = self.steps.entry(subject).or_default();
            for (id, Effect { values, mismatched }) in steps {
                // Steps that cancel each other out change nothing.
                let values = if change.is_some() { values } else { 0 };
                add(uses.entry(id).or_default(), values, mismatched, (values > 0).then_some(key));
            }
        }
        if let Some([before, after]) = change.filter(|_| self.wants(key)) {
            let (key, before, after) = (key.into(), before.to_value(), Some(after.to_value()));
            self.examples.push(Previewed { key, before, after, error: None, issues: Vec::new() });
        }
    }

    pub fn merge(&mut self, later: Self) {
        for (subject, steps) in later.steps {
            let uses = self.steps.entry(subject).or_default();
            for (id, StepUse { values, mismatched, examples, .. }) in steps {
                add(
                    uses.entry(id).or_default(),
                    values,
                    mismatched,
                    examples.iter().map(|it| &**it),
                );
            }
        }
        for example in later.examples {
            if self.wants(&example.key) {
                self.examples.push(example);
            }
        }
        for (version, count) in later.unversioned {
            *self.unversioned.entry(version).or_default() += count;
        }
    }

    fn wants(&self, key: &str) -> bool {
        let mut uses = self.steps.values().flat_map(BTreeMap::values);
        self.examples.len() < EXAMPLES
            || (self.examples.len() < MAX_EXAMPLES
                && uses.any(|step| step.examples.first().is_some_and(|first| first == key)))
    }

    pub fn finish<'c>(
        mut self,
        chains: impl IntoIterator<Item = &'c Chain>,
    ) -> (Vec<StepUse>, Vec<Previewed>) {
        let uses = chains.into_iter().flat_map(|chain| {
            let own = self.steps.remove(&chain.subject).into_iter().flatten();
            own.map(|(id, it)| StepUse { step: chain.describe(id), ..it })
        });
        (uses.collect(), self.examples)
    }
}

fn add<'k>(
    step: &mut StepUse,
    values: u64,
    mismatched: u64,
    keys: impl IntoIterator<Item = &'k str>,
) {
    step.values += values;
    step.mismatched += mismatched;
    let remaining = EXAMPLES.saturating_sub(step.examples.len());
    step.examples.extend(keys.into_iter().take(remaining).map(str::to_owned));
}

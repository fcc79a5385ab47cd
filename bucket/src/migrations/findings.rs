//! What a run tells besides its counts: what each step did, and some documents to show for it.

use std::collections::BTreeMap;

use docschema_api::{Migrated, Previewed};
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
    /// `example` shows the document, if it has changed.
    pub fn note(&mut self, key: &str, steps: Steps, example: Option<impl FnOnce() -> Previewed>) {
        for (subject, steps) in steps {
            let uses = self.steps.entry(subject).or_default();
            for (id, Effect { values, mismatched }) in steps {
                // Steps that cancel each other out change nothing.
                let values = if example.is_some() { values } else { 0 };
                add(uses.entry(id).or_default(), values, mismatched, (values > 0).then_some(key));
            }
        }
        self.examples.extend(example.filter(|_| self.wants(key)).map(|example| example()));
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

    pub fn add_to(self, report: &mut Migrated, chains: &BTreeMap<Subject, Chain>) {
        for (subject, uses) in self.steps {
            let Some(chain) = chains.get(&subject) else { continue };
            let described =
                uses.into_iter().map(|(id, it)| StepUse { step: chain.describe(id), ..it });
            report.steps.extend(described);
        }
        (report.examples, report.unversioned) = (self.examples, self.unversioned);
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
    let room = EXAMPLES.saturating_sub(step.examples.len());
    step.examples.extend(keys.into_iter().take(room).map(str::to_owned));
}

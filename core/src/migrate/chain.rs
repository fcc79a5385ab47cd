//! The migrations of one schema or layout, and the way through them from any version to a later one.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use super::steps::Compiled;
use super::{Migration, MigrationError, Move, Step, StepUse, Subject};
use crate::set::{SCHEMA_FIELD, VERSION_FIELD};
use crate::version::Version;

const MAX_STEPS: usize = 1000;

pub(super) struct Link {
    pub from: Version,
    pub to: Version,
    pub steps: Vec<Compiled>,
}

pub struct Chain {
    pub subject: Subject,
    pub(super) links: Vec<Link>,
}

impl Chain {
    /// Takes those of `migrations` that are about `subject`.
    pub fn new(subject: Subject, migrations: &[Migration]) -> Result<Self, MigrationError> {
        let mut chain = Self { subject, links: Vec::new() };
        for migration in migrations {
            if migration.subject()? != chain.subject {
                continue;
            }
            let [from, to] = migration.versions()?;
            if migration.steps.len() > MAX_STEPS {
                return Err(MigrationError(format!("a migration has at most {MAX_STEPS} steps")));
            }
            let compile = |(index, step)| {
                Compiled::new(step).map_err(|cause| chain.failure([from, to], index, step, &cause))
            };
            let steps =
                migration.steps.iter().enumerate().map(compile).collect::<Result<_, _>>()?;
            chain.links.push(Link { from, to, steps });
        }
        Ok(chain)
    }

    /// Lets documents of `from` pass as `to` as they are, unless a migration starts there.
    pub fn allow(&mut self, from: Version, to: Version) {
        if self.links.iter().all(|link| link.from != from) {
            self.links.push(Link { from, to, steps: Vec::new() });
        }
    }

    /// The highest version that any migration leads to.
    pub fn last(&self) -> Option<Version> {
        self.links.iter().map(|link| link.to).max()
    }

    /// Versions with the same major number are compatible, so a migration from one of them serves
    /// all that precede its result, and a step between them needs none.
    pub(super) fn route(&self, from: Version, to: Version) -> Result<Vec<&Link>, MigrationError> {
        let (mut at, mut route) = (from, Vec::new());
        loop {
            let leads_on =
                |link: &&Link| link.from.major == at.major && at < link.to && link.to <= to;
            // The nearest result first, so that no migration on the way is passed over.
            let rank = |link: &&Link| (link.to, std::cmp::Reverse(link.from.min(at)), link.from);
            let Some(link) = self.links.iter().filter(leads_on).min_by_key(rank) else { break };
            route.push(link);
            at = link.to;
        }
        if at.major == to.major && at <= to {
            return Ok(route);
        }
        let [at, to] = [at, to].map(|version| self.subject.label(version));
        Err(MigrationError(format!("{} has no migration from {at} towards {to}", self.subject)))
    }

    /// Runs the migrations between two versions. A schema's documents are then tagged with `to`.
    /// After an error `document` is of no use. `place` is where it is in an outer one, or empty.
    pub fn upgrade(
        &self,
        document: &mut Value,
        place: &str,
        from: Version,
        to: Version,
    ) -> Result<Vec<Move>, MigrationError> {
        let located = |error: MigrationError| match place {
            "" => error,
            _ => MigrationError(format!("at {place}: {error}")),
        };
        let mut moves = Vec::new();
        for link in self.route(from, to).map_err(located)? {
            for (index, step) in link.steps.iter().enumerate() {
                let failure =
                    |cause: String| self.failure([link.from, link.to], index, &step.source, &cause);
                step.run(document, place, &mut moves).map_err(failure).map_err(located)?;
            }
        }
        if let (Subject::Schema(name), Some(members)) = (&self.subject, document.as_object_mut()) {
            members.insert(SCHEMA_FIELD.to_owned(), name.as_str().into());
            members.insert(VERSION_FIELD.to_owned(), to.to_string().into());
        }
        Ok(moves)
    }

    /// What each step that has run has done so far.
    pub fn uses(&self) -> Vec<StepUse> {
        let mut uses = Vec::new();
        for Link { from, to, steps } in &self.links {
            for (index, step) in steps.iter().enumerate() {
                let [documents, values] = step.counts.each_ref().map(|count| count.load(Relaxed));
                let step = self.label([*from, *to], index, &step.source);
                uses.extend((documents > 0).then_some(StepUse { step, values }));
            }
        }
        uses
    }

    fn label(&self, ends: [Version; 2], index: usize, step: &Step) -> String {
        let ([from, to], number) = (ends.map(|end| self.subject.label(end)), index + 1);
        format!("{from} to {to}, step {number} ({} {})", step.op, step.path)
    }

    fn failure(
        &self,
        ends: [Version; 2],
        index: usize,
        step: &Step,
        cause: &str,
    ) -> MigrationError {
        MigrationError(format!("{}: {cause}", self.label(ends, index, step)))
    }
}

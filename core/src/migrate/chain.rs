//! The migrations of one schema or layout, run from any version to a later one.

use std::cmp::Ordering;

use serde_json::Value;

use super::error::StepError;
use super::steps::{Compiled, Effect};
use super::{Migration, MigrationError, Move, Step, Subject};
use crate::set::set_tags;
use crate::version::Version;

pub const MAX_STEPS: usize = 1000;

pub(super) struct Link {
    pub from: Version,
    pub to: Version,
    pub steps: Vec<Compiled>,
    pub reverse: Vec<Compiled>,
    /// Whether a person gave the reverse steps.
    pub is_reverse_written: bool,
}

/// One step of one of a chain's migrations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepId {
    ends: [Version; 2],
    index: usize,
}

/// What the steps did to one document.
#[derive(Debug, Default)]
pub struct Effects {
    pub moves: Vec<Move>,
    pub steps: Vec<(StepId, Effect)>,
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
            let steps = chain.compile([from, to], &migration.steps)?;
            let written = migration.reverse.as_deref();
            let reverse = chain.compile([to, from], written.unwrap_or_default())?;
            let is_reverse_written = written.is_some();
            chain.links.push(Link { from, to, steps, reverse, is_reverse_written });
        }
        Ok(chain)
    }

    /// Steps that lead to no other version, for [`Chain::run_all`].
    pub fn of_steps(subject: Subject, steps: &[Step]) -> Result<Self, MigrationError> {
        let (mut chain, [from, to]) = (Self { subject, links: Vec::new() }, [Version::FIRST; 2]);
        let steps = chain.compile([from, to], steps)?;
        chain.links.push(Link { from, to, steps, reverse: Vec::new(), is_reverse_written: false });
        Ok(chain)
    }

    pub fn run_all(&self, document: &mut Value) -> Result<Effects, MigrationError> {
        self.run_links(&self.links, document, "")
    }

    fn compile(&self, ends: [Version; 2], steps: &[Step]) -> Result<Vec<Compiled>, MigrationError> {
        if steps.len() > MAX_STEPS {
            return Err(MigrationError(format!("a migration has at most {MAX_STEPS} steps")));
        }
        let compile = |(index, step)| {
            Compiled::new(step).map_err(|cause| self.failure(StepId { ends, index }, step, &cause))
        };
        steps.iter().enumerate().map(compile).collect()
    }

    /// Lets documents of `from` pass as `to` as they are, unless a migration starts there.
    pub fn allow(&mut self, from: Version, to: Version) {
        if self.links.iter().all(|link| link.from != from) {
            let (steps, reverse) = Default::default();
            self.links.push(Link { from, to, steps, reverse, is_reverse_written: false });
        }
    }

    /// The highest version that any migration leads to.
    pub fn last(&self) -> Option<Version> {
        self.links.iter().map(|link| link.to).max()
    }

    /// Like [`Chain::run`], and a schema's documents are then tagged with `to`.
    pub fn upgrade(
        &self,
        document: &mut Value,
        place: &str,
        from: Version,
        to: Version,
    ) -> Result<Effects, MigrationError> {
        let effects = self.run(document, place, from, to)?;
        if let Subject::Schema(name) = &self.subject {
            set_tags(document, name, to);
        }
        Ok(effects)
    }

    /// Runs the migrations between two versions. After an error `document` is of no use. `place` is
    /// where it is in an outer one, or empty.
    pub fn run(
        &self,
        document: &mut Value,
        place: &str,
        from: Version,
        to: Version,
    ) -> Result<Effects, MigrationError> {
        let located = |error: MigrationError| match place {
            "" => error,
            _ => MigrationError(format!("at {place}: {error}")),
        };
        self.run_links(self.route(from, to).map_err(located)?, document, place).map_err(located)
    }

    fn run_links<'l>(
        &self,
        links: impl IntoIterator<Item = &'l Link>,
        document: &mut Value,
        place: &str,
    ) -> Result<Effects, MigrationError> {
        let mut effects = Effects::default();
        for Link { from, to, steps, .. } in links {
            self.run_steps([*from, *to], steps, document, place, &mut effects)?;
        }
        Ok(effects)
    }

    pub(super) fn run_steps(
        &self,
        ends: [Version; 2],
        steps: &[Compiled],
        document: &mut Value,
        place: &str,
        effects: &mut Effects,
    ) -> Result<(), MigrationError> {
        for (index, step) in steps.iter().enumerate() {
            let (id, effect) =
                (StepId { ends, index }, step.run(document, place, &mut effects.moves));
            effects
                .steps
                .push((id, effect.map_err(|cause| self.failure(id, &step.source, &cause))?));
        }
        Ok(())
    }

    /// A step that has run forwards, as people know it.
    pub fn describe(&self, id: StepId) -> String {
        let link = self.links.iter().find(|link| [link.from, link.to] == id.ends);
        let step = link.and_then(|link| link.steps.get(id.index));
        step.map(|step| self.label(id, &step.source)).unwrap_or_default()
    }

    fn label(&self, StepId { ends, index }: StepId, step: &Step) -> String {
        let ([from, to], number) = (ends.map(|end| self.subject.label(end)), index + 1);
        let within = match ends[0].cmp(&ends[1]) {
            Ordering::Less => format!("{from} to {to}, "),
            Ordering::Greater => format!("{from} to {to}, reverse "),
            Ordering::Equal => String::new(),
        };
        format!("{within}step {number} ({} {})", step.op, step.path)
    }

    fn failure(&self, id: StepId, step: &Step, cause: &StepError) -> MigrationError {
        MigrationError(format!("{}: {cause}", self.label(id, step)))
    }
}

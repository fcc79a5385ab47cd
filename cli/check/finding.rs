//! Turns reports into findings: what to say, how gravely, and where.

use docschema_core::compat::{Change, Direction, Lint, Place, Report, Rule, SetReport, Verdict};
use docschema_core::evolution::project::{Action, SchemaPlan};
use docschema_core::evolution::{Decision, Review};
use docschema_core::set::Settings;

use super::side::{Index, Location, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    /// It fails the check.
    Error,
}

pub struct Finding<'a> {
    pub severity: Severity,
    pub id: String,
    pub message: String,
    pub new: Option<Location<'a>>,
    pub old: Option<Location<'a>>,
    pub notes: Vec<String>,
    pub advice: Option<String>,
}

impl Finding<'_> {
    fn new(severity: Severity, id: &str, schema: &str, message: &str) -> Self {
        let message =
            if schema.is_empty() { message.into() } else { format!("{schema}: {message}") };
        Self { severity, id: id.into(), message, new: None, old: None, notes: vec![], advice: None }
    }
}

pub struct Reporter<'a> {
    rule: Rule,
    old: Index<'a>,
    new: Index<'a>,
}

impl<'a> Reporter<'a> {
    pub fn new(rule: Rule, [old, new]: [&'a Side; 2]) -> Self {
        Self { rule, old: old.index(), new: new.index() }
    }

    /// Nothing fails the check in a change that `is_accepted`.
    pub fn report(&self, name: &str, report: &Report, is_accepted: bool) -> Vec<Finding<'a>> {
        let changes = report.changes.iter().map(|change| self.change(name, change));
        let undecided = Direction::BOTH.map(|direction| self.undecided(name, report, direction));
        let lint = report.lint.iter().map(|lint| self.lint(name, lint));
        let worst = if is_accepted { Severity::Warning } else { Severity::Error };
        let all = changes.chain(undecided.into_iter().flatten()).chain(lint);
        all.map(|it| Finding { severity: it.severity.min(worst), ..it }).collect()
    }

    pub fn sets(&self, report: &SetReport) -> Vec<Finding<'a>> {
        let kept = report
            .schemas
            .iter()
            .flat_map(|(name, it)| self.report(name, it, report.raised.contains(name)));
        let added = report.added.iter().flat_map(|(name, lint)| self.added(name, lint));
        kept.chain(added).chain(report.removed.iter().map(|name| self.removed(name))).collect()
    }

    /// Each schema is judged by its own policy.
    pub fn set_review(
        mut self,
        review: &SetReport<Review>,
        settings: &Settings,
    ) -> Vec<Finding<'a>> {
        let mut findings = Vec::new();
        for (name, review) in &review.schemas {
            self.rule.policy = review.policy;
            findings.extend(self.review(name, review));
        }
        findings.extend(review.added.iter().flat_map(|(name, lint)| self.added(name, lint)));
        for name in &review.removed {
            self.rule.policy = settings.policy(name);
            findings.push(self.removed(name));
        }
        findings
    }

    pub fn review(&self, name: &str, review: &Review) -> Vec<Finding<'a>> {
        // A scan has shown that no stored document is hurt, or the break is intended.
        let mut findings = self.report(name, &review.report, review.decision != Decision::Refused);
        findings.extend(review.reasons.iter().map(|reason| Finding {
            new: Some(Location { excerpt: None, ..self.new.locate(name, &Place::default()) }),
            ..Finding::new(Severity::Error, "refused", name, reason)
        }));
        findings
    }

    /// `advice` says what has to happen to the file.
    pub fn planned(&mut self, schema: &SchemaPlan, advice: Option<String>) -> Vec<Finding<'a>> {
        let (review, name) = (&schema.review, &schema.review.name);
        self.rule.policy = review.policy;
        let mut findings = match schema.action {
            Action::Remove => vec![self.removed(name)],
            _ if review.current.is_none() => self.added(name, &review.report.lint),
            _ => self.review(name, review),
        };
        let severity =
            if schema.verdict == Verdict::Yes { Severity::Warning } else { Severity::Error };
        let title = Place { pointer: "/title".to_owned(), ..Place::default() };
        findings.extend(advice.filter(|_| schema.action != Action::Remove).map(|advice| Finding {
            new: Some(self.new.locate(name, &title)),
            ..Finding::new(severity, "version", name, &advice)
        }));
        findings
    }

    fn added(&self, name: &str, lint: &[Lint]) -> Vec<Finding<'a>> {
        let added = Finding::new(Severity::Note, "schema-added", name, "The schema is new.");
        let added = Finding { new: Some(self.new.locate(name, &Place::default())), ..added };
        [added].into_iter().chain(lint.iter().map(|lint| self.lint(name, lint))).collect()
    }

    fn removed(&self, name: &str) -> Finding<'a> {
        let severity = self.severity(&[Direction::OldInNew]);
        Finding {
            old: Some(self.old.locate(name, &Place::default())),
            advice: Some("Keep it for as long as any document names it.".into()),
            ..Finding::new(severity, "schema-removed", name, "The schema was removed.")
        }
    }

    fn severity(&self, hurts: &[Direction]) -> Severity {
        match hurts.iter().any(|direction| self.rule.policy.guards(*direction)) {
            true => Severity::Error,
            false if hurts.is_empty() => Severity::Note,
            false => Severity::Warning,
        }
    }

    fn change(&self, name: &str, change: &Change) -> Finding<'a> {
        let hurts = if self.rule.strict { &change.hurts } else { &change.hurts_declared };
        let mut finding = Finding::new(self.severity(hurts), &change.id, name, &change.message);
        finding.new = Some(self.new.locate(name, &change.new));
        // The opening brace of the old schema would show nothing.
        finding.old = (!change.old.pointer.is_empty()).then(|| self.old.locate(name, &change.old));
        if change.to.is_some() {
            finding.severity = finding.severity.max(Severity::Warning);
        }
        finding.notes = breakages(change, self.rule.strict);
        finding.advice = change.advice.clone().filter(|_| change.to.is_some() || !hurts.is_empty());
        finding
    }

    fn undecided(&self, name: &str, report: &Report, direction: Direction) -> Option<Finding<'a>> {
        let answer = report.answer(direction);
        let reason =
            answer.reason.as_ref().filter(|_| self.rule.read(answer) == Verdict::Unknown)?;
        let place = answer.place.as_deref().filter(|place| !place.is_empty());
        let message = format!("{} That could not be decided.", direction.question());
        Some(Finding {
            notes: vec![place.map_or(reason.clone(), |place| format!("at {place}: {reason}"))],
            ..Finding::new(self.severity(&[direction]), "undecided", name, &message)
        })
    }

    fn lint(&self, name: &str, lint: &Lint) -> Finding<'a> {
        let finding = Finding::new(Severity::Warning, &lint.id, name, &lint.message);
        Finding { new: Some(self.new.locate(name, &lint.place)), ..finding }
    }
}

/// What the change breaks, with a document that shows it.
pub fn breakages(change: &Change, strict: bool) -> Vec<String> {
    let shown = change.hurts_declared.first().or(change.hurts.first());
    let harm = |direction: &Direction| {
        let broken = match direction {
            Direction::OldInNew => "existing documents can fail the new schema",
            Direction::NewInOld => "new documents can fail the previous schema",
        };
        match change.witness.as_ref().filter(|_| shown == Some(direction)) {
            Some(witness) => format!("{broken}, like {}", super::summary::shortened(witness)),
            None => broken.to_owned(),
        }
    };
    if strict { &change.hurts } else { &change.hurts_declared }.iter().map(harm).collect()
}

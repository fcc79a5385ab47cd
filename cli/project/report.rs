//! A plan in words, and as JSON.

use docschema_core::compat::{Policy, Rule, Verdict};
use docschema_core::evolution::Review;
use docschema_core::evolution::project::{
    Action, BucketPlan, MigrationPlan, SchemaPlan, Setting, SettingChange,
};
use serde_json::{Map, Value, json};

use crate::output::count;
use crate::{check, impact, migrations};

pub struct Section<'a> {
    pub bucket: &'a str,
    pub exists: bool,
    pub plan: &'a BucketPlan,
}

pub struct Report<'a> {
    /// The store or the commit that the files are compared with.
    pub base: &'a str,
    pub is_commit: bool,
    pub sections: Vec<Section<'a>>,
}

/// One thing that a plan does, or that stops it.
pub struct Item {
    /// `+` adds, `~` changes, `-` removes, `!` stops the plan, and `?` is left as it is.
    pub mark: char,
    /// Names things of the user's.
    pub subject: String,
    /// Holds no text of the user's.
    pub outcome: &'static str,
    pub details: Vec<String>,
}

impl Item {
    fn new(mark: char, subject: String, outcome: &'static str) -> Self {
        Self { mark, subject, outcome, details: Vec::new() }
    }

    pub fn heading(&self) -> String {
        let colon = if self.outcome.is_empty() { "" } else { ": " };
        format!("{} {}{colon}{}", self.mark, self.subject, self.outcome)
    }
}

impl Report<'_> {
    pub fn verdict(&self) -> Verdict {
        self.sections.iter().map(|it| it.plan.verdict()).max().unwrap_or(Verdict::Yes)
    }

    pub fn json(&self) -> Value {
        let bucket = |Section { bucket, exists, plan }: &Section<'_>| {
            let mut value = json!(plan);
            (value["exists"], value["verdict"]) = (json!(exists), json!(plan.verdict()));
            (bucket.to_string(), value)
        };
        let buckets: Map<_, _> = self.sections.iter().map(bucket).collect();
        let base = if self.is_commit { "against" } else { "store" };
        json!({base: self.base, "verdict": self.verdict(), "buckets": buckets})
    }

    /// Without `details`, a line for each item.
    pub fn lines(&self, details: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for section in &self.sections {
            let items = self.items(section);
            if items.is_empty() {
                continue;
            }
            lines.push(format!("Bucket {} in {}", section.bucket, self.base));
            for item in items {
                lines.push(format!("  {}", item.heading()));
                lines.extend(
                    item.details.iter().filter(|_| details).map(|it| format!("      {it}")),
                );
            }
            lines.push(String::new());
        }
        lines.push(self.summary());
        lines
    }

    pub fn items(&self, Section { bucket, exists, plan }: &Section<'_>) -> Vec<Item> {
        let created =
            (!exists).then(|| Item::new('+', format!("bucket {bucket}"), "it does not exist yet"));
        let without_file = plan.without_file.iter().map(|name| {
            let outcome = match self.is_commit {
                true => "its file is gone, and a store keeps it",
                false => "it has no file, and stays; `docschema pull` writes one",
            };
            Item::new('?', name.clone(), outcome)
        });
        (created.into_iter().chain(plan.schemas.iter().map(|it| self.schema(it))))
            .chain(without_file)
            .chain(plan.settings.iter().map(setting))
            .chain(plan.migrations.iter().map(migration))
            .chain(plan.notes.iter().map(|note| Item::new('?', note.clone(), "")))
            .collect()
    }

    pub fn summary(&self) -> String {
        let total = |of: fn(&BucketPlan) -> usize| {
            self.sections.iter().map(|it| of(it.plan) as u64).sum::<u64>()
        };
        let stopping = total(|plan| {
            let refused = plan.migrations.iter().filter(|it| it.refusal.is_some()).count();
            refused + plan.schemas.iter().filter(|it| it.verdict != Verdict::Yes).count()
        });
        let counts = [
            (self.sections.iter().filter(|it| !it.exists).count() as u64, "new bucket"),
            (total(|plan| plan.versions().count()), "new version"),
            (
                total(|plan| {
                    plan.schemas.iter().filter(|it| it.action == Action::Unchanged).count()
                }),
                "changed title",
            ),
            (total(|plan| plan.settings.len()), "changed setting"),
            (total(|plan| plan.migrations.len()), "migration"),
        ];
        let counts: Vec<_> =
            counts.iter().filter(|it| it.0 > 0).map(|it| count(it.0, it.1)).collect();
        let unchanged = count(total(|plan| plan.unchanged), "schema");
        match self.verdict() {
            Verdict::No => format!("Refused, because of {}.", count(stopping, "change")),
            Verdict::Unknown => {
                format!("Undecided: no proof was found for {}.", count(stopping, "change"))
            }
            Verdict::Yes if counts.is_empty() => format!("No changes; {unchanged} up to date."),
            Verdict::Yes => format!("Plan: {}; {unchanged} unchanged.", counts.join(", ")),
        }
    }

    fn schema(&self, schema: &SchemaPlan) -> Item {
        let review = &schema.review;
        let Review { name, current, version, .. } = review;
        let step =
            current.map_or(format!("{name} {version}"), |it| format!("{name} {it} -> {version}"));
        let standing = format!("{name} {}", current.unwrap_or(*version));
        let mut item = match schema.action {
            Action::Unchanged => Item::new('~', standing, "only its file changes"),
            Action::Publish if current.is_none() => Item::new('+', step, "new"),
            Action::Publish if review.opens_rollout() => {
                Item::new('~', step, "a new major version, which opens a rollout")
            }
            Action::Publish => Item::new('~', step, why_it_passes(review)),
            Action::Refuse if schema.verdict == Verdict::Unknown => {
                Item::new('!', standing, "refused, for lack of a proof")
            }
            Action::Refuse => Item::new('!', standing, "refused, as a breaking change"),
            Action::Renumber => Item::new('!', standing, "its title does not hold its version"),
            Action::Pull => Item::new('!', standing, "its file is behind"),
            Action::Remove => Item::new('!', standing, "refused, as its file is gone"),
        };
        item.details = [evidence(review), Vec::from_iter(self.advice(schema))].concat();
        item
    }

    /// What the author has to do, or what will be done to the file.
    pub fn advice(&self, schema: &SchemaPlan) -> Option<String> {
        let Review { name, version, .. } = &schema.review;
        let Some(file) = &schema.file else {
            if schema.action == Action::Remove {
                return Some(format!(
                    "If no document needs {name} any more, give it the policy none."
                ));
            }
            let is_refused = schema.action == Action::Refuse;
            return is_refused.then(|| {
                format!("{name} refers to what changes, and has no file: run `docschema pull`.")
            });
        };
        let title = version.title(name);
        Some(match schema.action {
            Action::Refuse => format!("If it is intended, make the title of {file} {title:?}."),
            Action::Pull if self.is_commit => {
                format!("{} has {name} {version}, which {file} lacks: merge it first.", self.base)
            }
            Action::Pull => {
                format!(
                    "{name} {version} was published with changes that {file} lacks: run `docschema pull`."
                )
            }
            Action::Remove => return None,
            _ if !schema.lacks_version() => return None,
            Action::Renumber => {
                format!("The title of {file} must be {title:?}: --write makes it so.")
            }
            Action::Publish | Action::Unchanged => {
                format!("The title of {file} becomes {title:?}, by --write or `docschema apply`.")
            }
        })
    }
}

fn why_it_passes(Review { report, policy, .. }: &Review) -> &'static str {
    let passes = |policy| report.verdict(Rule { policy, strict: false }) == Verdict::Yes;
    match (passes(Policy::Both), passes(*policy)) {
        (true, _) => "compatible",
        (false, true) => "not compatible, but its policy allows that",
        (false, false) => "stricter, but it breaks no stored document",
    }
}

/// The changes, a document that each break refuses, and what the stored documents say.
fn evidence(review: &Review) -> Vec<String> {
    let mut lines = Vec::new();
    for change in &review.report.changes {
        lines.push(change.message.clone());
        lines.extend(check::breakages(change, false).iter().map(|harm| format!("  {harm}")));
    }
    lines.extend(review.report.lint.iter().map(|lint| format!("Warning: {}", lint.message)));
    match review.impact.as_ref().filter(|_| review.current.is_none()) {
        Some(impact) if impact.is_blind() => {
            let untagged = count(impact.untagged, "stored document");
            lines.push(format!(
                "No document answers to it, and {untagged} to no schema; `kinds` maps those"
            ));
        }
        Some(impact) if impact.scanned == 0 => {}
        Some(impact) => {
            let stored = count(impact.scanned, &format!("stored {} document", review.name));
            lines.push(format!("Of {stored}, {} would not match", impact.drifted));
        }
        None => lines.extend(impact::lines(review)),
    }
    lines.extend(review.reasons.iter().map(|reason| format!("Refused: {reason}")));
    lines
}

pub fn setting(SettingChange { setting, name, from, to }: &SettingChange) -> Item {
    let name = name.as_deref().unwrap_or_default();
    let what = match setting {
        Setting::KindField => "kind field".to_owned(),
        Setting::Kinds => format!("kind {name}"),
        Setting::Policies => format!("policy of {name}"),
        Setting::Enforcement => "enforcement".to_owned(),
    };
    let (mark, values) = match (from, to) {
        (Some(from), Some(to)) => ('~', format!("{from} -> {to}")),
        (Some(from), None) => ('-', from.clone()),
        (None, to) => ('+', to.clone().unwrap_or_default()),
    };
    Item::new(mark, format!("{what}: {values}"), "")
}

fn migration(MigrationPlan { file, replaces, refusal, migration }: &MigrationPlan) -> Item {
    let subject = format!("migration {}", migrations::summary(migration));
    let mut item = match (refusal, replaces) {
        (Some(_), _) => Item::new('!', subject, "refused"),
        (None, true) => Item::new('~', subject, "in place of the stored one"),
        (None, false) => Item::new('+', subject, ""),
    };
    item.details.extend(migration.steps.iter().map(|step| json!(step).to_string()));
    item.details.extend(refusal.iter().map(|cause| format!("Refused: {file}: {cause}")));
    item
}

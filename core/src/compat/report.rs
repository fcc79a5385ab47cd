//! What a comparison of two schemas reports.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::{Span, pointer, present};
use crate::schema::graph::Node;
use crate::version::Bump;

/// Ordered from best to worst, so the verdict of several questions is their maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Yes,
    Unknown,
    No,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    OldInNew,
    NewInOld,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::OldInNew, Self::NewInOld];

    pub fn question(self) -> &'static str {
        match self {
            Self::OldInNew => "Does every existing document match the new schema?",
            Self::NewInOld => "Does every new document match the previous schema?",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    #[default]
    Both,
    Backward,
    Forward,
    None,
}

impl Policy {
    pub fn guards(self, direction: Direction) -> bool {
        match self {
            Self::Both => true,
            Self::Backward => direction == Direction::OldInNew,
            Self::Forward => direction == Direction::NewInOld,
            Self::None => false,
        }
    }
}

/// A place in a schema.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Place {
    /// The schema that holds it, when that is one the compared schema refers to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document: Option<String>,
    pub pointer: String,
    /// Present when the schema was given as text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
}

impl Place {
    /// The member of `node` that `segments` lead to.
    pub(super) fn within(node: &Node, segments: &[&str]) -> Self {
        let mut pointer = node.pointer.clone();
        segments.iter().for_each(|segment| pointer::push(&mut pointer, segment));
        Self { document: node.document.clone(), pointer, span: None }
    }
}

/// The answer to one of the two questions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Answer {
    pub verdict: Verdict,
    /// The verdict for documents that do not use, undeclared, a name that the other schema lists.
    pub declared: Verdict,
    /// Present when `verdict` is `no`. It refutes `declared` too when that is `no`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub witness: Option<Value>,
    /// Why a verdict is `unknown`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The field at which a verdict became `unknown`, written like the path of a change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
}

impl Answer {
    pub const YES: Self = Self::bare(Verdict::Yes);

    const fn bare(verdict: Verdict) -> Self {
        Self { verdict, declared: verdict, witness: None, reason: None, place: None }
    }

    pub(super) fn unknown(reason: &str, place: String) -> Self {
        Self { reason: Some(reason.to_owned()), place: Some(place), ..Self::bare(Verdict::Unknown) }
    }

    /// Records a confirmed witness, unless one that shows as much is known.
    pub(super) fn refute(&mut self, witness: &Value, only_declared_fields: bool) {
        if self.verdict != Verdict::No || (only_declared_fields && self.declared != Verdict::No) {
            self.witness = Some(witness.clone());
        }
        self.verdict = Verdict::No;
        if only_declared_fields {
            self.declared = Verdict::No;
        }
        if self.declared != Verdict::Unknown {
            (self.reason, self.place) = (None, None);
        }
    }
}

/// One difference between the schemas. Changes explain; only the verdicts decide.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Change {
    /// A stable name from the catalogue, such as `type-changed`.
    pub id: String,
    /// A JSON Pointer into documents; `*` stands for any item or any key of a map.
    pub path: String,
    pub old: Place,
    pub new: Place,
    /// The questions this change turns to `no`.
    pub hurts: Vec<Direction>,
    /// Those of `hurts` that hold for the `declared` verdict too.
    pub hurts_declared: Vec<Direction>,
    pub message: String,
    /// The path to which a removed field seems to have been renamed or moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// With `to`: the subschema whose `x-dropped` can say that the field went nowhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped_in: Option<Place>,
    /// A way out, for a change that hurts or has `to`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// A confirmed document for the first of `hurts_declared`, or else of `hurts`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub witness: Option<Value>,
}

/// Something in a valid schema that its author is unlikely to have meant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Lint {
    pub id: String,
    pub place: Place,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Report {
    pub old_in_new: Answer,
    pub new_in_old: Answer,
    pub changes: Vec<Change>,
    /// The least version step under the policy, judged from the two schemas alone.
    pub bump: Bump,
    /// Findings in the new schema.
    pub lint: Vec<Lint>,
}

impl Report {
    /// Whether the policy of `rule` passes.
    pub fn verdict(&self, rule: Rule) -> Verdict {
        rule.judge(&self.old_in_new, &self.new_in_old)
    }

    pub fn answer(&self, direction: Direction) -> &Answer {
        match direction {
            Direction::OldInNew => &self.old_in_new,
            Direction::NewInOld => &self.new_in_old,
        }
    }
}

/// How a comparison is judged when there is no bucket to scan.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rule {
    pub policy: Policy,
    /// Judge by the strict verdicts instead of the declared ones.
    pub strict: bool,
}

impl Rule {
    /// The one of an answer's two verdicts that counts.
    pub fn read(self, answer: &Answer) -> Verdict {
        if self.strict { answer.verdict } else { answer.declared }
    }

    /// Whether the policy passes.
    fn judge(self, old_in_new: &Answer, new_in_old: &Answer) -> Verdict {
        let answers = Direction::BOTH.into_iter().zip([old_in_new, new_in_old]);
        answers
            .filter(|(direction, _)| self.policy.guards(*direction))
            .map(|(_, answer)| self.read(answer))
            .max()
            .unwrap_or(Verdict::Yes)
    }

    pub fn bump(self, old_in_new: &Answer, new_in_old: &Answer) -> Bump {
        if old_in_new.verdict == Verdict::Yes && new_in_old.verdict == Verdict::Yes {
            Bump::Patch
        } else if self.judge(old_in_new, new_in_old) == Verdict::Yes {
            Bump::Minor
        } else {
            Bump::Major
        }
    }
}

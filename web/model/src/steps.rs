//! The steps of a migration as a form shows them: each has a field and at most one argument.

use docschema_core::migrate::{Op, Step};
use serde::{Deserialize, Serialize};

use crate::kind::Kind;

/// The steps of a migration that is being written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    /// `None` until there are some, written or proposed.
    pub steps: Option<Vec<Step>>,
    /// The proposal that they were made from.
    proposed: Vec<Step>,
}

impl Planned {
    pub fn new(steps: Option<Vec<Step>>) -> Self {
        Self { steps, proposed: Vec::new() }
    }

    /// Gains and loses the steps that the proposal has. Those written by hand stay.
    pub fn follow(&mut self, proposal: Vec<Step>) {
        let steps = self.steps.get_or_insert_default();
        if *steps == self.proposed {
            steps.clone_from(&proposal);
        }
        steps.retain(|step| proposal.contains(step) || !self.proposed.contains(step));
        let mut place = 0;
        for step in &proposal {
            match steps.iter().position(|held| held == step) {
                Some(found) => place = found + 1,
                None if self.proposed.contains(step) => {}
                None => {
                    steps.insert(place, step.clone());
                    place += 1;
                }
            }
        }
        self.proposed = proposal;
    }
}

/// Each with its name, and an example of its argument if it takes one.
pub const OPERATIONS: [(Op, &str, Option<&str>); 6] = [
    (Op::Rename, "Rename", Some("New name")),
    (Op::Move, "Move", Some("New place, as /address/zip")),
    (
        Op::Convert,
        "Convert",
        Some("string, integer, number, boolean, array, date, objectId or decimal"),
    ),
    (Op::Default, "Fill in", Some("Value where it is missing")),
    (Op::Compute, "Compute", Some("Expression, as price * 100")),
    (Op::Remove, "Remove", None),
];

pub fn argument(step: &Step) -> String {
    let value = step.value.as_ref().map(|value| Kind::Any.write(value));
    step.to.clone().or(step.expression.clone()).or(value).unwrap_or_default()
}

/// `step` as the operation `op`, with this argument.
pub fn with_argument(step: &Step, op: Op, text: &str) -> Step {
    let given = Some(text.to_owned()).filter(|text| !text.is_empty());
    let bare = Step { when: step.when.clone(), ..Step::new(op, &step.path) };
    match op {
        Op::Convert if text == "decimal" => Step { to: given, scale: step.scale, ..bare },
        Op::Rename | Op::Move | Op::Convert => Step { to: given, ..bare },
        Op::Default => Step { value: given.map(|text| Kind::Any.read(&text)), ..bare },
        Op::Compute => Step { expression: given, ..bare },
        Op::Remove => bare,
    }
}

pub fn is_complete(step: &Step) -> bool {
    let has_argument = step.to.is_some() || step.value.is_some() || step.expression.is_some();
    !step.path.is_empty() && (has_argument || step.op == Op::Remove)
}

//! Finds what is wrong with an invalid document: one fault for each cause, on the field it concerns.

mod collect;
mod label;
mod union;
mod wording;

use alloc::vec::Vec;

use docschema_json::{Document, Node};

use crate::evaluate::Evaluator;
use crate::layout::{Id, Keyword, Type};
use crate::{Plan, Segment};

/// The most issues reported for one document.
pub const MAX_ISSUES: usize = 100;

/// One subschema entered on the way to a fault, or with no subschema the field that it is about.
#[derive(Clone, Copy)]
struct Step<'a> {
    /// An index into the steps. The first is its own parent.
    parent: u32,
    id: Id,
    /// The length of its path.
    depth: u32,
    /// Equal for equal paths.
    place: u64,
    segment: Segment<'a>,
    /// The constant of the name in `segment`, if it comes from the schema.
    name: u32,
}

#[derive(Clone, Copy)]
struct Cause {
    step: u32,
    keyword: Keyword,
    case: Case,
    /// A count or a constant, as the keyword's operand is.
    limit: u32,
    /// A range of [`Explanation::expected`].
    expected: [u32; 2],
}

/// Picks among a keyword's messages.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Usual,
    Finite,
    Several,
    Complex,
    Field,
    Together,
    Either,
}

/// What would have been accepted. The numbers are constants.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Type(Type),
    /// With its title, if a branch is there just to give it one.
    Value(u32, u32),
    /// A field beside the one at fault.
    Field(u32),
}

struct Explanation<'a> {
    evaluator: Evaluator<'a>,
    steps: Vec<Step<'a>>,
    causes: Vec<Cause>,
    expected: Vec<Expected>,
    /// Collecting stops at this many causes.
    capacity: usize,
}

/// An issue that has not been put into words yet.
pub struct Fault<'a> {
    pub path: Vec<Segment<'a>>,
    /// Whether labels are the names in the path, even where those are data or there are titles.
    pub labels_by_name: bool,
    /// Whether it is worded for a form, where people neither read patterns nor type `null`.
    pub(crate) in_form: bool,
    cause: Cause,
    explanation: &'a Explanation<'a>,
}

impl Plan {
    /// Gives `found` the faults of a document that is not [accepted](Self::accepts): at least one,
    /// and at most [`MAX_ISSUES`]. No two share both path and keyword.
    pub fn explain(&self, document: &Document<'_>, found: &mut dyn FnMut(&mut Fault<'_>)) {
        let visible = self.visible(document);
        let root = visible.as_ref().unwrap_or(document).root();
        let mut explanation = Explanation::of(self, root, document);
        explanation.causes.truncate(MAX_ISSUES);
        for cause in &explanation.causes {
            let mut path =
                alloc::vec![Segment::Index(0); explanation.step(cause.step).depth as usize];
            for step in explanation.trail(cause.step) {
                if let Some(segment) = path.get_mut((step.depth as usize).wrapping_sub(1)) {
                    *segment = step.segment;
                }
            }
            found(&mut Fault {
                path,
                labels_by_name: false,
                in_form: false,
                cause: *cause,
                explanation: &explanation,
            });
        }
    }
}

impl Fault<'_> {
    pub fn keyword(&self) -> &'static str {
        self.cause.keyword.name()
    }
}

impl<'a> Explanation<'a> {
    fn of(plan: &'a Plan, root: Node<'a>, document: &Document<'_>) -> Self {
        let (steps, causes, expected) = Default::default();
        let evaluator = Evaluator::new(plan, root);
        let mut own = Self { evaluator, steps, causes, expected, capacity: collect::MAX_CAUSES };
        let (place, segment) = (crate::evaluate::key(0, root), Segment::Index(0));
        own.steps.push(Step { parent: 0, id: plan.root(), depth: 0, place, segment, name: 0 });
        if !document.is_finite() {
            own.collect_not_finite(0, root);
        }
        if document.depth() > plan.depth_limit() as usize {
            own.add(0, Keyword::Depth, plan.depth_limit());
        } else {
            own.collect(0, root);
        }
        own.keep_one_per_cause(0);
        if own.causes.is_empty() {
            own.add(0, Keyword::Invalid, 0);
        }
        own
    }

    fn step(&self, index: u32) -> &Step<'a> {
        &self.steps[index as usize]
    }

    /// From a step back to the root.
    fn trail(&self, from: u32) -> impl Iterator<Item = &Step<'a>> {
        let back = |index: &u32| (*index != 0).then(|| self.step(*index).parent);
        core::iter::successors(Some(from), back).map(|index| self.step(index))
    }

    fn place(&self, cause: &Cause) -> u64 {
        self.step(cause.step).place
    }

    fn expected(&self, cause: &Cause) -> &[Expected] {
        self.expected
            .get(cause.expected[0] as usize..cause.expected[1] as usize)
            .unwrap_or_default()
    }

    /// From `start` on, drops repeats and whatever else is said of a value of the wrong type.
    fn keep_one_per_cause(&mut self, start: usize) {
        let (end, mut kept) = (self.causes.len(), start);
        for index in start..end {
            let cause = self.causes[index];
            let has = |range, keyword| self.find(range, self.place(&cause), &[keyword]).is_some();
            let is_mistyped =
                has([start, kept], Keyword::Type) || has([index + 1, end], Keyword::Type);
            if !has([start, kept], cause.keyword)
                && (cause.keyword == Keyword::Type || !is_mistyped)
            {
                self.causes[kept] = cause;
                kept += 1;
            }
        }
        self.causes.truncate(kept);
    }

    /// The first cause in a range that has one of `keywords` at `place`.
    fn find(&self, [start, end]: [usize; 2], place: u64, keywords: &[Keyword]) -> Option<Cause> {
        let mut causes = self.causes.get(start..end)?.iter();
        causes.find(|it| keywords.contains(&it.keyword) && self.place(it) == place).copied()
    }
}

//! What the search holds true, and the choices to blame when that leads nowhere.

use std::rc::Rc;

use serde_json::Value;

use super::{Gap, Outcome};
use crate::compat::logic::{Bound, Lit, Op, Term};

/// A set of choices, one bit for each.
pub type Why = u128;

#[derive(Clone)]
pub struct Fact {
    pub lit: Lit,
    pub term: Rc<Term>,
    pub why: Why,
}

pub enum Failure {
    Impossible(Why),
    Unknown(Gap),
}

pub type Attempt<T> = Result<T, Failure>;

impl Outcome {
    /// The value for a field or item, which `why` made necessary.
    pub(super) fn for_part(self, segment: &str, why: Why) -> Attempt<Rc<Value>> {
        match self {
            Self::Found(value) => Ok(value),
            Self::Impossible => Err(Failure::Impossible(why)),
            Self::Unknown(gap) => Err(Failure::Unknown(gap.inside(segment))),
        }
    }
}

/// The failure of a set of alternatives, all of which failed.
#[derive(Default)]
pub struct Failures {
    why: Why,
    gap: Option<Gap>,
}

impl Failures {
    pub fn because(why: Why) -> Self {
        Self { why, gap: None }
    }

    pub fn add(&mut self, failure: Failure) {
        match failure {
            Failure::Impossible(why) => self.why |= why,
            Failure::Unknown(gap) => self.gap = self.gap.take().or(Some(gap)),
        }
    }

    pub fn into_failure(self) -> Failure {
        self.gap.map_or(Failure::Impossible(self.why), Failure::Unknown)
    }
}

pub fn why_of<'a>(facts: impl IntoIterator<Item = &'a Fact>) -> Why {
    facts.into_iter().fold(0, |why, fact| why | fact.why)
}

/// The sizes that the facts about one kind of value allow.
pub struct Sizes {
    pub least: usize,
    pub most: usize,
    pub why: Why,
}

impl Sizes {
    pub fn new(facts: &[&Fact]) -> Attempt<Self> {
        let (mut least, mut most, mut why) = (0, u64::MAX, 0);
        for fact in facts {
            let Op::Size(_, bound) = fact.term.op else { continue };
            why |= fact.why;
            match bound.as_stated_by(fact.lit) {
                Bound::Min(limit) => least = least.max(limit),
                Bound::Max(limit) => most = most.min(limit),
            }
        }
        if least > most {
            return Err(Failure::Impossible(why));
        }
        let [least, most] = [least, most].map(|size| size.try_into().unwrap_or(usize::MAX));
        Ok(Self { least, most, why })
    }
}

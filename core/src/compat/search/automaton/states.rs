//! Compiles patterns, as the validator's own engine parses them, into states.
//!
//! A state stands for a claim about the rest of the string.

use std::collections::VecDeque;

use ahash::AHashMap;
use fancy_regex::{Assertion, Expr, LookAround};
use indexmap::IndexSet;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

const MAX_STATES: usize = 50_000;
/// Each has a bit in a word, as has the start of the string.
const MAX_LOOK_BEHINDS: usize = 63;

pub enum State {
    Match,
    /// Nothing is left.
    End,
    /// The next character is in the class with this index, and `next` holds after it.
    Take {
        class: usize,
        next: usize,
    },
    Either(Vec<usize>),
    /// `body` holds or fails here, as `wanted`, and `next` holds.
    Ahead {
        body: usize,
        wanted: bool,
        next: usize,
    },
    /// The fact about the text so far that has this bit is as `wanted`, and `next` holds.
    Behind {
        bit: usize,
        wanted: bool,
        next: usize,
    },
}

pub const MATCH: usize = 0;
pub const END: usize = 1;
/// The bit for "no character came before". Look-behinds have the following ones.
pub const AT_START: usize = 0;

pub struct States {
    pub all: Vec<State>,
    pub classes: Vec<ClassUnicode>,
    /// For each look-behind, the state that holds for a whole string that ends in its match. One
    /// that holds another comes after it.
    pub look_behinds: Vec<(Expr, usize)>,
    class_indexes: AHashMap<(String, bool), usize>,
}

impl States {
    pub fn new() -> Self {
        let any = ClassUnicode::new([ClassUnicodeRange::new('\0', char::MAX)]);
        let (look_behinds, class_indexes) = Default::default();
        Self {
            all: vec![State::Match, State::End],
            classes: vec![any],
            look_behinds,
            class_indexes,
        }
    }

    /// The state that holds for a string in which `pattern` finds a match. `None` for a pattern
    /// that no automaton can read, such as one with a back-reference, or that is too large.
    pub fn pattern(&mut self, pattern: &str) -> Option<usize> {
        let tree = Expr::parse_tree(pattern).ok()?;
        let before = (self.all.len(), self.look_behinds.len());
        let start = self.anywhere(&tree.expr, MATCH);
        if start.is_none() {
            self.all.truncate(before.0);
            self.look_behinds.truncate(before.1);
        }
        start
    }

    /// The states of each pattern in turn, by the fewest characters that lead to them. Those that
    /// count the same characters then lie side by side, which keeps the diagrams small.
    pub fn in_order(&self, patterns: impl Iterator<Item = usize>) -> IndexSet<usize> {
        let mut order = IndexSet::from([END]);
        for start in patterns.chain(self.look_behinds.iter().map(|(_, start)| *start)) {
            let mut pending = VecDeque::from([start]);
            while let Some(state) = pending.pop_front() {
                match &self.all[state] {
                    _ if !order.insert(state) => {}
                    State::Match | State::End => {}
                    State::Take { next, .. } => pending.push_back(*next),
                    State::Either(options) => options.iter().for_each(|it| pending.push_front(*it)),
                    State::Ahead { body, next, .. } => {
                        [body, next].into_iter().for_each(|it| pending.push_front(*it))
                    }
                    State::Behind { next, .. } => pending.push_front(*next),
                }
            }
        }
        order
    }

    fn add(&mut self, state: State) -> Option<usize> {
        self.all.push(state);
        (self.all.len() <= MAX_STATES).then_some(self.all.len() - 1)
    }

    fn anywhere(&mut self, expr: &Expr, next: usize) -> Option<usize> {
        let here = self.compile(expr, next)?;
        self.repeated(&Expr::Any { newline: true, crlf: false }, here)
    }

    fn repeated(&mut self, expr: &Expr, next: usize) -> Option<usize> {
        let start = self.add(State::Either(Vec::new()))?;
        self.all[start] = State::Either(vec![self.compile(expr, start)?, next]);
        Some(start)
    }

    fn compile(&mut self, expr: &Expr, next: usize) -> Option<usize> {
        let state = match expr {
            Expr::Empty => State::Either(vec![next]),
            Expr::Any { newline: true, .. } => State::Take { class: 0, next },
            Expr::Delegate { inner, casei } => {
                State::Take { class: self.class(inner, *casei)?, next }
            }
            Expr::Literal { val, casei } => {
                return val.chars().try_rfold(next, |next, character| {
                    let class =
                        self.class(&format!("\\x{{{:x}}}", u32::from(character)), *casei)?;
                    self.add(State::Take { class, next })
                });
            }
            Expr::Concat(parts) => {
                return parts.iter().try_rfold(next, |next, part| self.compile(part, next));
            }
            Expr::Alt(options) => State::Either(
                options.iter().map(|it| self.compile(it, next)).collect::<Option<_>>()?,
            ),
            Expr::Group(inner) => return self.compile(inner, next),
            Expr::Repeat { child, lo, hi, .. } => {
                let optional = match *hi {
                    usize::MAX => self.repeated(child, next)?,
                    _ => (*lo..*hi).try_fold(next, |rest, _| {
                        let again = self.compile(child, rest)?;
                        self.add(State::Either(vec![again, next]))
                    })?,
                };
                let required = (0..*lo).try_fold(optional, |rest, _| self.compile(child, rest))?;
                // A state for each count, so that even counts of nothing meet the limit.
                State::Either(vec![required])
            }
            Expr::Assertion(Assertion::StartText) => {
                State::Behind { bit: AT_START, wanted: true, next }
            }
            Expr::Assertion(Assertion::EndText) => State::Ahead { body: END, wanted: true, next },
            Expr::LookAround(body, way @ (LookAround::LookAhead | LookAround::LookAheadNeg)) => {
                let wanted = *way == LookAround::LookAhead;
                State::Ahead { body: self.compile(body, MATCH)?, wanted, next }
            }
            Expr::LookAround(body, way) => State::Behind {
                bit: self.look_behind(body)?,
                wanted: *way == LookAround::LookBehind,
                next,
            },
            _ => return None,
        };
        self.add(state)
    }

    fn look_behind(&mut self, body: &Expr) -> Option<usize> {
        if let Some(index) = self.look_behinds.iter().position(|(known, _)| known == body) {
            return Some(index + 1);
        }
        let first = self.all.len();
        let start = self.anywhere(body, END)?;
        // The text so far must settle it.
        if self.all[first..].iter().any(|state| matches!(state, State::Ahead { .. })) {
            return None;
        }
        self.look_behinds.push((body.clone(), start));
        Some(self.look_behinds.len()).filter(|bit| *bit <= MAX_LOOK_BEHINDS)
    }

    fn class(&mut self, written: &str, ignore_case: bool) -> Option<usize> {
        let key = (written.to_owned(), ignore_case);
        if let Some(known) = self.class_indexes.get(&key) {
            return Some(*known);
        }
        let parsed =
            ParserBuilder::new().case_insensitive(ignore_case).build().parse(written).ok()?;
        self.classes.push(match parsed.into_kind() {
            HirKind::Class(Class::Unicode(class)) => class,
            HirKind::Class(Class::Bytes(class)) => class.to_unicode_class()?,
            HirKind::Literal(bytes) => {
                let only: char = str::from_utf8(&bytes.0).ok()?.parse().ok()?;
                ClassUnicode::new([ClassUnicodeRange::new(only, only)])
            }
            _ => return None,
        });
        self.class_indexes.insert(key, self.classes.len() - 1);
        Some(self.classes.len() - 1)
    }
}

//! Finds a string that matches some patterns and fails others, look-arounds included.
//!
//! The patterns become one alternating automaton. What the rest of the string must do is a Boolean
//! function of its states, which each character turns into the next such function. There are
//! finitely many, so a breadth-first search either finds a string or proves that there is none.

mod diagram;
mod states;

use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use ahash::{AHashMap, AHashSet};
use indexmap::IndexSet;
use jsonschema_regex::StringSearch;
use regex_syntax::hir::ClassUnicode;

use diagram::{Diagrams, Function};
use states::{AT_START, END, State, States};

/// Tried before other characters, so that a witness is easy to read.
const PLAIN: &str = "a1A-_.";

/// Patterns are in the syntax that `to_rust_regex` gives. One that cannot be read is left out, so
/// the caller must check a string that is found. The work done is taken off `steps`.
pub fn search(
    matching: &[String],
    failing: &[String],
    lengths: RangeInclusive<usize>,
    steps: &mut usize,
) -> StringSearch {
    let mut states = States::new();
    let wanted = matching.iter().map(|it| (it, true)).chain(failing.iter().map(|it| (it, false)));
    let starts: Vec<_> =
        wanted.filter_map(|(pattern, wanted)| Some((states.pattern(pattern)?, wanted))).collect();
    let mut diagrams = Diagrams::new(*steps);
    diagrams.spend(states.all.len());
    let letters = letters(&states.classes, &mut diagrams);
    let order = states.in_order(starts.iter().map(|(start, _)| *start));
    let (claims, successors) = Default::default();
    let mut automaton =
        Automaton { states: &states, letters: &letters, order, diagrams, claims, successors };
    let found = automaton.shortest(&starts, lengths);
    *steps = automaton.diagrams.steps_left;
    match found {
        _ if *steps == 0 => StringSearch::Undecided,
        Some(text) => StringSearch::Found(text),
        None => StringSearch::NoString,
    }
}

/// A character, and which classes hold it. It stands for all that the classes treat alike.
type Letter = (char, Vec<bool>);

fn letters(classes: &[ClassUnicode], diagrams: &mut Diagrams) -> Vec<Letter> {
    let ranges = classes.iter().flat_map(ClassUnicode::ranges);
    let bounds = ranges.flat_map(|range| [Some(range.start()), (range.end()..=char::MAX).nth(1)]);
    let bounds: BTreeSet<char> = bounds.flatten().collect();
    let (mut letters, mut seen) = (Vec::new(), AHashSet::new());
    for character in PLAIN.chars().chain(' '..='~').chain(bounds) {
        if !diagrams.spend(1 + classes.len() / 4) {
            break;
        }
        let holds = |class: &ClassUnicode| {
            let after = class.ranges().partition_point(|range| range.end() < character);
            class.ranges().get(after).is_some_and(|range| range.start() <= character)
        };
        let within: Vec<_> = classes.iter().map(holds).collect();
        if seen.insert(within.clone()) {
            letters.push((character, within));
        }
    }
    letters
}

/// The facts about the text so far, a bit for each.
type Past = u64;

struct Automaton<'a> {
    states: &'a States,
    letters: &'a [Letter],
    /// The state of each variable. Only [`END`] and those that take a character are used.
    order: IndexSet<usize>,
    diagrams: Diagrams,
    claims: AHashMap<(usize, Past), Function>,
    successors: AHashMap<(Function, usize, Past), Function>,
}

impl Automaton<'_> {
    fn shortest(
        &mut self,
        starts: &[(usize, bool)],
        lengths: RangeInclusive<usize>,
    ) -> Option<String> {
        let states = self.states;
        // A position has a function for each look-behind, and last the one for the patterns.
        let (mut first, past) = self.look_behinds(1 << AT_START, |own, index, past| {
            own.claim(states.look_behinds[index].1, past)
        });
        let goal = starts.iter().fold(Function::TRUE, |goal, (start, wanted)| {
            let claim = self.signed_claim(*start, *wanted, past);
            self.diagrams.and(goal, claim)
        });
        first.push(goal);

        // For each position but the first, the one before it and the character between them.
        let mut trail: Vec<(Option<usize>, char)> = Vec::new();
        let mut seen = AHashSet::new();
        let mut pending = VecDeque::from([(first, 0, None)]);
        while let Some((position, length, way)) = pending.pop_front() {
            let (&goal, behind) = position.split_last()?;
            if lengths.contains(&length) && self.holds_at_end(goal) {
                let steps = std::iter::successors(way, |index: &usize| trail[*index].0);
                let backwards: Vec<_> = steps.map(|index| trail[index].1).collect();
                return Some(backwards.into_iter().rev().collect());
            }
            for letter in (0..self.letters.len()).filter(|_| length < *lengths.end()) {
                if !self.diagrams.spend(position.len()) {
                    return None;
                }
                let (mut next, past) =
                    self.look_behinds(0, |own, index, past| own.after(behind[index], letter, past));
                let goal = self.after(goal, letter, past);
                next.push(goal);
                // Past the least length, the first visit is the shortest and so the best.
                if goal != Function::FALSE
                    && seen.insert((next.clone(), (length + 1).min(*lengths.start())))
                {
                    trail.push((way, self.letters[letter].0));
                    pending.push_back((next, length + 1, Some(trail.len() - 1)));
                }
            }
        }
        None
    }

    /// The function of each look-behind at one position, and `past` with their bits added.
    fn look_behinds(
        &mut self,
        mut past: Past,
        mut function: impl FnMut(&mut Self, usize, Past) -> Function,
    ) -> (Vec<Function>, Past) {
        let mut functions = Vec::new();
        for index in 0..self.states.look_behinds.len() {
            functions.push(function(self, index, past));
            past |= Past::from(self.holds_at_end(functions[index])) << (index + 1);
        }
        (functions, past)
    }

    fn holds_at_end(&self, mut function: Function) -> bool {
        while let Some(decision) = self.diagrams.decision(function) {
            function = if self.order[decision.variable] == END {
                decision.if_true
            } else {
                decision.if_false
            };
        }
        function == Function::TRUE
    }

    /// What `function` asks of the text that follows the letter with this index.
    fn after(&mut self, function: Function, letter: usize, past: Past) -> Function {
        let Some(decision) = self.diagrams.decision(function) else { return function };
        if let Some(known) = self.successors.get(&(function, letter, past)) {
            return *known;
        }
        if !self.diagrams.spend(1) {
            return Function::FALSE;
        }
        let mut successor = self.after(decision.if_false, letter, past);
        if let State::Take { class, next } = self.states.all[self.order[decision.variable]]
            && self.letters[letter].1[class]
        {
            let (rest, if_true) =
                (self.claim(next, past), self.after(decision.if_true, letter, past));
            successor = self.diagrams.choose(rest, if_true, successor);
        }
        self.successors.insert((function, letter, past), successor);
        successor
    }

    fn signed_claim(&mut self, state: usize, wanted: bool, past: Past) -> Function {
        let claim = self.claim(state, past);
        if wanted { claim } else { self.diagrams.not(claim) }
    }

    /// `start` in terms of the variables. Moves that take no character can go in circles, so the
    /// condition under which each state is reached grows until none changes.
    fn claim(&mut self, start: usize, past: Past) -> Function {
        if let Some(known) = self.claims.get(&(start, past)) {
            return *known;
        }
        let (states, mut claim) = (self.states, Function::FALSE);
        let (mut reached, mut pending) = (AHashMap::new(), vec![(start, Function::TRUE)]);
        while let Some((state, condition)) = pending.pop().filter(|_| self.diagrams.spend(1)) {
            let known = reached.entry(state).or_insert(Function::FALSE);
            let wider = self.diagrams.or(*known, condition);
            if std::mem::replace(known, wider) == wider {
                continue;
            }
            match &states.all[state] {
                State::Match => claim = self.diagrams.or(claim, condition),
                State::End | State::Take { .. } => {
                    let variable = self.diagrams.variable(self.order.insert_full(state).0);
                    let here = self.diagrams.and(condition, variable);
                    claim = self.diagrams.or(claim, here);
                }
                State::Either(options) => pending.extend(options.iter().map(|it| (*it, condition))),
                State::Ahead { body, wanted, next } => {
                    let ahead = self.signed_claim(*body, *wanted, past);
                    pending.push((*next, self.diagrams.and(condition, ahead)));
                }
                State::Behind { bit, wanted, next } => {
                    pending
                        .extend(((past >> bit & 1 == 1) == *wanted).then_some((*next, condition)));
                }
            }
        }
        self.claims.insert((start, past), claim);
        claim
    }
}

//! Compiles patterns into the programs that [`docschema_plan::pattern`] runs.

mod parse;
mod set;
mod whole_runs;

use ahash::AHashMap;
use docschema_plan::pattern::{Op, Power, UNBOUNDED};

use super::words::Words;
use crate::schema::pattern::{MAX_PATTERN_BYTES, respell};
use parse::{Parsed, Term};
use set::Set;
pub use set::{UnicodeProperty, unicode_tables};
use whole_runs::Starts;

/// For all of a schema's patterns. Each takes 16 bytes, and a repeated group is written out.
const MAX_INSTRUCTIONS: usize = 1_000_000;

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Error {
    #[error("the pattern is not a valid regular expression")]
    Invalid,
    #[error("the pattern is too large, or uses a feature that cannot be matched here")]
    Unsupported,
    #[error("the pattern is longer than {MAX_PATTERN_BYTES} bytes")]
    TooLong,
    #[error(
        "the patterns are too large: with their repeated groups written out, they pass \
         {MAX_INSTRUCTIONS} parts here; limit lengths with maxLength instead"
    )]
    TooMany,
}

/// The programs of one plan. Each pattern and each set is written once.
pub struct Programs<'g> {
    unicode: UnicodeProperty,
    programs: AHashMap<&'g str, u32>,
    sets: AHashMap<Set, u32>,
    instructions: usize,
}

impl<'g> Programs<'g> {
    pub fn new(unicode: UnicodeProperty) -> Self {
        Self { unicode, programs: AHashMap::new(), sets: AHashMap::new(), instructions: 0 }
    }

    pub fn compile(&mut self, pattern: &'g str, words: &mut Words<'g>) -> Result<u32, Error> {
        if let Some(known) = self.programs.get(pattern) {
            return Ok(*known);
        }
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(Error::TooLong);
        }
        let parsed = parse::parse(&respell(pattern), self.unicode)?;
        let captures = !parsed.references.is_empty();
        let mut program = Program {
            code: vec![[0; 4]],
            starts: Starts::default(),
            capacity: MAX_INSTRUCTIONS.saturating_sub(self.instructions),
            power: if captures { Power::Backreferences } else { Power::Regular },
            slots: if captures { 2 * parsed.groups } else { 0 },
            parsed: &parsed,
            sets: &mut self.sets,
            words,
        };
        if !parsed.term.is_anchored() {
            program.run(&Set::any(), 0, UNBOUNDED);
        }
        program.term(&parsed.term)?;
        program.push(Op::Match, [0; 3]);
        let Program { mut code, power, slots, starts, .. } = program;
        whole_runs::mark(&mut code, &starts);
        code[0] = [power as u32, slots, 0, 0];
        self.instructions += code.len();
        let place = words.list(code.as_flattened());
        self.programs.insert(pattern, place);
        Ok(place)
    }
}

struct Program<'a, 'g> {
    code: Vec<[u32; 4]>,
    starts: Starts,
    capacity: usize,
    power: Power,
    slots: u32,
    parsed: &'a Parsed,
    sets: &'a mut AHashMap<Set, u32>,
    words: &'a mut Words<'g>,
}

impl Program<'_, '_> {
    fn push(&mut self, op: Op, [a, b, c]: [u32; 3]) -> usize {
        self.code.push([op as u32, a, b, c]);
        self.code.len() - 1
    }

    /// Makes one operand of the instruction `from` lead to the next one that is written.
    fn lead_here(&mut self, from: usize, operand: usize) {
        self.code[from][operand] = (self.code.len() - from - 1) as u32;
    }

    fn new_slot(&mut self) -> u32 {
        self.slots += 1;
        self.slots - 1
    }

    /// Without backreferences, it does not matter which of several matches is found.
    fn captures(&self) -> bool {
        self.power == Power::Backreferences
    }

    fn run(&mut self, set: &Set, least: u32, most: u32) {
        let place = self.sets.get(set).copied().unwrap_or_else(|| {
            let changes = self.words.list(&set.changes());
            let place = self.words.record(
                [0, 32, 64, 96]
                    .map(|shift| (set.ascii_bits() >> shift) as u32)
                    .into_iter()
                    .chain([changes]),
            );
            self.sets.insert(set.clone(), place);
            place
        });
        self.starts.add_set(place, set);
        self.push(Op::Run, [place, least, most]);
    }

    fn term(&mut self, term: &Term) -> Result<(), Error> {
        if let Some(set) = self.as_set(term).filter(|_| !matches!(term, Term::Character(_))) {
            self.run(&set, 1, 1);
            return Ok(());
        }
        match term {
            Term::Character(_) | Term::Set(_) => self.sequence(std::slice::from_ref(term))?,
            Term::Sequence(terms) => self.sequence(terms)?,
            Term::Choice(options) => self.choice(options)?,
            Term::Repeat { body, least, most, is_lazy } => {
                self.repeat(body, *least, *most, *is_lazy && self.captures())?;
            }
            Term::Group(number, body) if self.captures() => {
                self.push(Op::Save, [2 * number, 0, 0]);
                self.term(body)?;
                self.push(Op::Save, [2 * number + 1, 0, 0]);
            }
            Term::Group(_, body) => self.term(body)?,
            Term::Lookaround { body, is_behind, is_negated } => {
                self.power = self.power.max(Power::Lookaround);
                let slot = self.new_slot();
                let start = self.push(Op::Lookaround, [(*is_negated).into(), 0, slot]);
                if *is_behind {
                    self.push(Op::Rewind, [body.longest(), 0, 0]);
                }
                self.term(body)?;
                self.push(Op::Match, [(*is_behind).into(), 0, 0]);
                self.lead_here(start, 2);
            }
            Term::Start => drop(self.push(Op::Start, [0; 3])),
            Term::End => drop(self.push(Op::End, [0; 3])),
            Term::Backreference(index) => {
                self.push(Op::Backreference, [2 * self.parsed.references[*index], 0, 0]);
            }
        }
        self.check_room()
    }

    fn check_room(&self) -> Result<(), Error> {
        (self.code.len() <= self.capacity).then_some(()).ok_or(Error::TooMany)
    }

    /// The characters that a term matches, if it always matches one.
    fn as_set(&self, term: &Term) -> Option<Set> {
        match term {
            Term::Character(only) => Some(Set::new(vec![((*only).into(), (*only).into())])),
            Term::Set(set) => Some(set.clone()),
            Term::Group(_, body) if !self.captures() => self.as_set(body),
            Term::Choice(options) => {
                let mut ranges = Vec::new();
                for option in options {
                    ranges.extend(self.as_set(option)?.ranges());
                }
                Some(Set::new(ranges))
            }
            _ => None,
        }
    }

    fn sequence(&mut self, terms: &[Term]) -> Result<(), Error> {
        let character = |term: &Term| if let Term::Character(it) = term { Some(*it) } else { None };
        for run in terms.chunk_by(|a, b| character(a).and(character(b)).is_some()) {
            match run.iter().map(character).collect::<Option<String>>() {
                Some(text) => {
                    let (first, constant) = (text.as_bytes()[0], self.words.text(text));
                    self.starts.add_text(constant, first);
                    self.push(Op::Text, [constant, 0, 0]);
                }
                None => self.term(&run[0])?,
            }
        }
        Ok(())
    }

    fn choice(&mut self, options: &[Term]) -> Result<(), Error> {
        let mut exits = Vec::new();
        for (index, option) in options.iter().enumerate() {
            let split = (index + 1 < options.len()).then(|| self.push(Op::Split, [0; 3]));
            self.term(option)?;
            if let Some(split) = split {
                exits.push(self.push(Op::Jump, [0; 3]));
                self.lead_here(split, 2);
            }
        }
        exits.into_iter().for_each(|exit| self.lead_here(exit, 1));
        Ok(())
    }

    fn repeat(&mut self, body: &Term, least: u32, most: u32, is_lazy: bool) -> Result<(), Error> {
        if let Some(set) = self.as_set(body).filter(|_| !is_lazy) {
            self.run(&set, least, most);
            return Ok(());
        }
        // Distances are relative, so the body's code is the same wherever it stands.
        let start = self.code.len();
        self.term(body)?;
        let once = self.code.split_off(start);
        if once.is_empty() {
            return Ok(());
        }
        for _ in 0..least {
            self.code.extend(&once);
            self.check_room()?;
        }
        let guard = (most == UNBOUNDED && body.may_be_empty()).then(|| [self.new_slot(), 0, 0]);
        let mut splits = Vec::new();
        for _ in 0..if most == UNBOUNDED { 1 } else { most - least } {
            splits.push(self.push(Op::Split, [0; 3]));
            self.code.extend(guard.map(|[slot, ..]| [Op::Save as u32, slot, 0, 0]));
            self.code.extend(&once);
            self.code.extend(guard.map(|[slot, ..]| [Op::Progress as u32, slot, 0, 0]));
            self.check_room()?;
        }
        if most == UNBOUNDED {
            let back = (splits[0] as u32).wrapping_sub(self.code.len() as u32 + 1);
            self.push(Op::Jump, [back, 0, 0]);
        }
        splits.into_iter().for_each(|split| self.lead_here(split, if is_lazy { 1 } else { 2 }));
        Ok(())
    }
}

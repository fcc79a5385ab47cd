//! Matches compiled patterns.
//!
//! A program is a list of instructions, each an [`Op`] and three operands. It is run by plain
//! backtracking, which is quickest on ordinary patterns. If that takes more than a few steps for
//! each character, it starts again and remembers where it has been, and so takes linear time.

use alloc::vec::Vec;

use docschema_json::Table;

use crate::Plan;

/// The operands follow each name. An *instruction* among them is a wrapping distance from the next
/// one, and a *slot* holds a position or a counter.
#[derive(Clone, Copy)]
pub enum Op {
    /// Set, least, most: a run of characters, as long as possible. A set is a record of 128 bits
    /// for ASCII, and the list of the code points at which membership changes.
    Run,
    /// The same, where no shorter run could be followed by what comes next.
    WholeRun,
    /// Constant: that text.
    Text,
    /// First, second: goes on at one instruction, and failing that at the other.
    Split,
    /// Instruction.
    Jump,
    Start,
    End,
    /// Whether it looks behind: the end of the program, or of a lookaround.
    Match,
    /// Whether it is negated, the instruction after it, and a slot of its own.
    Lookaround,
    /// Bytes: goes on from each position up to that far back.
    Rewind,
    /// Slot: notes the position.
    Save,
    /// Slot: fails at the noted position, which ends a loop that matches nothing.
    Progress,
    /// Slot: the text between the positions in it and in the next one.
    Backreference,
}

/// The first word of a program's first instruction. The second is its number of slots.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Power {
    Regular,
    Lookaround,
    /// Where it has been says nothing about how it would end, so it is never linear.
    Backreferences,
}

pub const UNBOUNDED: u32 = u32::MAX;

/// Steps for a pattern that may not be linear, besides those for each byte of the text.
const MAX_STEPS: i64 = 4_000_000;
/// Choices that are open at once, and blocks of positions remembered: 200 and 270 MB.
const MAX_CHOICES: usize = 16 << 20;
const MAX_REMEMBERED: usize = 8 << 20;
/// In a choice's `next`, it says that a slot is to be restored.
const RESTORE: u32 = 1 << 31;

/// Somewhere to go on after a failure: at `next`, from each position from `last` down to `first`.
struct Choice {
    next: u32,
    first: u32,
    last: u32,
}

/// Holds its buffers from one text to the next.
#[derive(Default)]
pub(crate) struct Matcher {
    choices: Vec<Choice>,
    slots: Vec<u32>,
    /// Positions as bits, by instruction.
    visited: Option<Table>,
    steps_left: i64,
    /// Whether the last text was too complex to check.
    pub is_too_complex: bool,
    /// Whether any was, so that no verdict can be trusted.
    pub gave_up: bool,
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    plan: &'a Plan,
    program: &'a [[u32; 4]],
    text: &'a str,
}

impl Matcher {
    pub fn matches(&mut self, plan: &Plan, program: u32, text: &str) -> bool {
        let program = plan.list(program).as_chunks::<4>().0;
        let Some(&[power, slots, ..]) = program.first() else { return false };
        let length = text.len() as i64;
        self.steps_left = 1000 + 16 * length;
        for is_last_try in [false, true] {
            self.choices.clear();
            self.slots.clear();
            for _ in 0..slots.min(1 << 18) {
                self.slots.push(0);
            }
            let found = self.run(&Subject { plan, program, text }, 1, 0, 0);
            self.visited = None;
            self.is_too_complex = self.steps_left < 0;
            if !self.is_too_complex {
                return found;
            }
            let is_regular = power == Power::Regular as u32;
            // One hopeless text has decided the verdict, and a document may hold thousands.
            if is_last_try || self.gave_up && !is_regular {
                break;
            }
            self.steps_left = if is_regular { i64::MAX } else { MAX_STEPS + 256 * length };
            self.visited = (power != Power::Backreferences as u32).then(Table::default);
        }
        self.gave_up = true;
        false
    }

    /// Notes a visit, and tells whether it is the first. Those of another `round` do not count.
    #[inline(always)]
    fn is_first_visit(&mut self, next: u32, at: u32, round: u32) -> bool {
        self.visited.is_none() || self.note_visit(next, at, round)
    }

    #[cold]
    fn note_visit(&mut self, next: u32, at: u32, round: u32) -> bool {
        let Some(visited) = &mut self.visited else { return true };
        if visited.used() > MAX_REMEMBERED {
            self.steps_left = -1;
            return false;
        }
        let place = u64::from(next) << 32 | u64::from(at >> 5);
        let bits = visited.entry(place ^ u64::from(round).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let earlier = *bits;
        *bits |= 1 << (at & 31);
        *bits != earlier
    }

    fn offer(&mut self, next: u32, first: u32, last: u32) {
        if self.choices.len() >= MAX_CHOICES {
            self.steps_left = -1;
        } else {
            self.choices.push(Choice { next, first, last });
        }
    }

    fn slot(&self, slot: u32) -> u32 {
        self.slots.get(slot as usize).copied().unwrap_or(0)
    }

    fn set_slot(&mut self, slot: u32, value: u32) {
        if let Some(slot) = self.slots.get_mut(slot as usize) {
            *slot = value;
        }
    }

    fn run(&mut self, subject: &Subject<'_>, mut next: u32, origin: u32, round: u32) -> bool {
        const OPS: [Op; 13] = {
            use Op::*;
            [
                Run,
                WholeRun,
                Text,
                Split,
                Jump,
                Start,
                End,
                Match,
                Lookaround,
                Rewind,
                Save,
                Progress,
                Backreference,
            ]
        };
        const {
            let mut code = 0;
            while code < OPS.len() {
                assert!(OPS[code] as usize == code, "each must stand at its own code");
                code += 1;
            }
        }
        let (bytes, base, mut at) = (subject.text.as_bytes(), self.choices.len(), origin);
        while let Some(&[op, a, b, c]) = subject.program.get(next as usize) {
            self.steps_left -= 1;
            let Some(op) = OPS.get(op as usize).filter(|_| self.steps_left >= 0) else { break };
            next += 1;
            let goes_on = match op {
                Op::Run | Op::WholeRun => {
                    let end =
                        self.read_run(subject, [next, a, b, c], matches!(op, Op::Run), at, round);
                    end.map(|end| at = end).is_some()
                }
                Op::Text => subject.reads(subject.plan.text(a).as_bytes(), &mut at),
                Op::Split | Op::Rewind if !self.is_first_visit(next, at, round) => false,
                Op::Split => {
                    self.offer(next.wrapping_add(b), at, at);
                    next = next.wrapping_add(a);
                    true
                }
                Op::Jump => {
                    next = next.wrapping_add(a);
                    true
                }
                Op::Start => at == 0,
                Op::End => at as usize == bytes.len(),
                Op::Match if a != 0 && at != origin => false,
                Op::Match => {
                    self.choices.truncate(base);
                    return true;
                }
                Op::Lookaround => {
                    let found = self.run(subject, next, at, self.slot(c));
                    // Only a search ahead that failed would fail again from the same places.
                    let looks_behind = subject.program.get(next as usize);
                    if found || looks_behind.is_some_and(|[op, ..]| *op == Op::Rewind as u32) {
                        self.set_slot(c, self.slot(c).wrapping_add(1));
                    }
                    next = next.wrapping_add(b);
                    found != (a != 0)
                }
                Op::Rewind => {
                    self.offer(next, at.saturating_sub(a), at);
                    false
                }
                Op::Save => {
                    self.offer(RESTORE | a, self.slot(a), 0);
                    self.set_slot(a, at);
                    true
                }
                Op::Progress => self.slot(a) != at,
                Op::Backreference => {
                    let group = self.slot(a) as usize..self.slot(a.wrapping_add(1)) as usize;
                    self.steps_left -= group.len() as i64 / 16;
                    subject.reads(bytes.get(group).unwrap_or_default(), &mut at)
                }
            };
            if !goes_on {
                let Some(choice) = self.backtrack(subject.text, base) else { break };
                (next, at) = choice;
            }
        }
        false
    }

    /// The instruction and the position of the latest choice after the first `base`.
    fn backtrack(&mut self, text: &str, base: usize) -> Option<(u32, u32)> {
        loop {
            let choice = self.choices.get_mut(base..)?.last_mut()?;
            let Choice { next, first, last } = *choice;
            if next & RESTORE == 0 && last > first {
                choice.last -= 1;
            } else {
                self.choices.pop();
            }
            if next & RESTORE != 0 {
                self.set_slot(next & !RESTORE, first);
            } else if text.is_char_boundary(last as usize) {
                return Some((next, last));
            }
        }
    }

    /// Takes the longest run and perhaps offers the shorter ones. Gives where it ends.
    #[inline(always)]
    fn read_run(
        &mut self,
        subject: &Subject<'_>,
        [next, set, least, most]: [u32; 4],
        offers: bool,
        start: u32,
        round: u32,
    ) -> Option<u32> {
        let set = subject.plan.record(set);
        let (shortest, count) = subject.skip(set, start, least);
        self.steps_left -= i64::from(count);
        if count < least || least == most {
            return (count == least).then_some(shortest);
        }
        let (mut end, mut is_new) = (shortest, self.is_first_visit(next, shortest, round));
        if most == UNBOUNDED && self.visited.is_some() {
            // An unbounded run is the same from wherever it began, so each position is visited once.
            while is_new && let (further, 1) = subject.skip(set, end, 1) {
                (end, is_new) = (further, self.note_visit(next, further, round));
            }
        } else if is_new {
            end = subject.skip(set, shortest, most.wrapping_sub(least)).0;
        }
        self.steps_left -= i64::from(end - shortest);
        if offers && end > shortest {
            self.offer(next, shortest, end - 1);
        }
        is_new.then_some(end)
    }
}

impl Subject<'_> {
    /// Moves past `expected`, and tells whether it was there.
    #[inline(always)]
    fn reads(&self, expected: &[u8], at: &mut u32) -> bool {
        let found =
            self.text.as_bytes().get(*at as usize..).and_then(|it| it.get(..expected.len()));
        *at = at.wrapping_add(expected.len() as u32);
        found.is_some_and(|found| found.iter().zip(expected).all(|(own, other)| own == other))
    }

    /// Passes up to `most` characters of a set. Gives where they end, and how many there were.
    #[inline]
    fn skip(&self, set: &[u32; 5], mut at: u32, most: u32) -> (u32, u32) {
        let (bytes, mut count) = (self.text.as_bytes(), 0);
        while count < most {
            at += match bytes.get(at as usize) {
                Some(byte @ ..0x80) if set[usize::from(byte >> 5)] >> (byte & 31) & 1 != 0 => 1,
                Some(0x80..) if let Some(length) = self.wide_member(set[4], at) => length,
                _ => break,
            };
            count += 1;
        }
        (at, count)
    }

    /// The length of the character at `at`, if a set with these `changes` has it.
    #[cold]
    fn wide_member(&self, changes: u32, at: u32) -> Option<u32> {
        let character = self.text.get(at as usize..)?.chars().next()?;
        let passed = self.plan.list(changes).partition_point(|it| *it <= u32::from(character));
        (passed % 2 == 1).then_some(character.len_utf8() as u32)
    }
}

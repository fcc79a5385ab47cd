//! Loads any words and constants as a plan, and runs it. It must not panic or misuse memory.
//!
//! The input is a line of constants, a line with a document, and then the words.

#![no_main]

use docschema_json::Document;
use docschema_plan::layout::{Header, Keyword, PREAMBLE};
use docschema_plan::pattern::Op;
use docschema_plan::{Fault, MAX_ISSUES, Plan, form};
use libfuzzer_sys::Corpus;

const MESSAGES: &[u8] = include_bytes!("../../core/src/validate/messages/en.json");

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    run(input).map_or(Corpus::Reject, |()| Corpus::Keep)
});

fn run(input: &[u8]) -> Option<()> {
    let mut lines = input.splitn(3, |byte| *byte == b'\n');
    let constants =
        or_else(lines.next()?, br#"[null,"a","b",1,0.5,"",{"*":"{label}"},[1],"email"]"#);
    let document = or_else(lines.next()?, br#"{"a":[1,"b",{"a":null}],"b":"1"}"#);
    let words = words(lines.next()?);
    Reach { words: &words, left: 200 }.subschema(*words.get(PREAMBLE as usize)?)?;

    let plan = Plan::new(words, constants.to_vec(), |_| true).ok()?;
    let (document, messages) =
        (Document::read(document, true).ok()?, Document::read(MESSAGES, false).ok()?);
    let word = |fault: &mut Fault<'_>| drop(fault.message(&[messages.root()]));
    if !plan.accepts(&document) {
        let mut count = 0;
        plan.explain(&document, &mut |fault| {
            word(fault);
            count += 1;
        });
        assert!((1..=MAX_ISSUES).contains(&count));
    }
    for entries in [false, true] {
        let options =
            form::Options { entries, keep_empty_strings: entries, zone_offset: Some(|_| 90) };
        drop(plan.submit(document.root(), options, &mut |fault| word(fault)));
    }
    Some(())
}

/// An empty line stands for a usual one, so that the search can start with the words.
fn or_else<'a>(line: &'a [u8], usual: &'a [u8]) -> &'a [u8] {
    if line.is_empty() { usual } else { line }
}

/// Most bytes are a small word or a plain header, as most words of real plans are.
fn words(bytes: &[u8]) -> Vec<u32> {
    let (mut words, mut bytes) = (vec![0], bytes.iter().map(|byte| u32::from(*byte)));
    while let Some(byte) = bytes.next() {
        words.push(match byte {
            ..0xe0 => byte,
            0xff => bytes.by_ref().take(4).fold(0, |word, byte| word << 8 | byte),
            _ => (byte & 7) << Header::CHECKS | (byte >> 3 & 3) << Header::ANNOTATIONS,
        });
    }
    words
}

/// Walks all that a plan can reach, and gives `None` if it may go round in a circle. A plan is a
/// program, and the evaluator relies on the compiler to write only loops that end.
struct Reach<'a> {
    words: &'a [u32],
    left: u32,
}

impl<'a> Reach<'a> {
    fn after(&self, at: u32) -> &'a [u32] {
        self.words.get(at as usize..).unwrap_or_default()
    }

    fn list(&self, at: u32) -> &'a [u32] {
        let words = self.after(at).split_first();
        words.and_then(|(length, rest)| rest.get(..*length as usize)).unwrap_or_default()
    }

    fn column(&self, at: u32, index: usize) -> Vec<u32> {
        self.list(at).as_chunks::<2>().0.iter().map(|pair| pair[index]).collect()
    }

    fn subschema(&mut self, id: u32) -> Option<()> {
        use Keyword::*;
        self.left = self.left.checked_sub(1)?;
        let Some((header, rest)) = self.after(id).split_first() else { return Some(()) };
        let count = (header >> Header::CHECKS & 63) + (header >> Header::ANNOTATIONS);
        for &[keyword, operand] in rest.as_chunks().0.iter().take(count as usize) {
            let [a, b, c, d, e] =
                [0, 1, 2, 3, 4].map(|it| *self.after(operand).get(it).unwrap_or(&0));
            let (subschemas, programs) = match Keyword::of(keyword) {
                Pattern | Format => (vec![], vec![b]),
                Properties => {
                    ([self.column(a, 1), self.column(d, 1), vec![e]].concat(), self.column(d, 0))
                }
                PropertyNames | UnevaluatedProperties | UnevaluatedItems => (vec![operand], vec![]),
                Items => ([self.list(a), &[b]].concat(), vec![]),
                Contains | Not => (vec![a], vec![]),
                DependentSchemas | Tags => (self.column(operand, 1), vec![]),
                AllOf => (self.list(operand).to_vec(), vec![]),
                AnyOf | OneOf => ([self.list(a), self.list(c)].concat(), vec![]),
                If => (vec![a, b, c], vec![]),
                _ => continue,
            };
            programs.into_iter().all(|at| self.only_goes_forward(at)).then_some(())?;
            subschemas.into_iter().try_for_each(|id| self.subschema(id))?;
        }
        Some(())
    }

    fn only_goes_forward(&self, program: u32) -> bool {
        let jumps = [Op::Split, Op::Jump, Op::Lookaround].map(|op| op as u32);
        let mut instructions = self.list(program).as_chunks().0.iter().skip(1);
        instructions.all(|[op, a, b, _]| !jumps.contains(op) || a | b < 1 << 30)
    }
}

//! The module behind `docschema/runtime`. It has plain exports and no generated bindings, which
//! would be a tenth of what a form downloads. `../ts/runtime/engine.ts` is the other side.
//!
//! JavaScript writes text into the input buffer, and each call says which bytes to read. Answers go
//! back as JSON text, through the import `answer`.

#![cfg(target_family = "wasm")]
#![no_std]

extern crate alloc;

mod heap;

use alloc::vec::Vec;
use core::cell::UnsafeCell;

use docschema_json::{Document, Node, OwnedDocument, Refusal, Text};
use docschema_plan::{Fault, Plan, Segment, decimal_digits, form};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn answer(text: *const u8, length: usize);
    safe fn isRegex(text: *const u8, length: usize) -> bool;
    safe fn zoneOffset(text: *const u8, length: usize) -> i32;
}

/// The bits of a call's `mode`.
const LIVE: u32 = 1;
const FORM: u32 = 2;
const ENTRIES: u32 = 4;
const KEEP_EMPTY_STRINGS: u32 = 8;

/// What a call returns.
#[repr(u32)]
enum Outcome {
    Invalid,
    Valid,
    /// The rest answer with a number: an offset in the text, or the index of an entry.
    Malformed,
    TooDeep,
    Conflict,
    LongName,
    FormTooDeep,
}

struct Loaded {
    plan: Plan,
    /// A list of catalogues.
    messages: OwnedDocument,
}

struct State {
    input: Vec<u8>,
    plans: Vec<Loaded>,
}

struct Global(UnsafeCell<State>);

// SAFETY: this target has one thread.
unsafe impl Sync for Global {}

/// Each export calls this once, and no import calls an export.
fn state() -> &'static mut State {
    static STATE: Global = Global(UnsafeCell::new(State { input: Vec::new(), plans: Vec::new() }));
    // SAFETY: so no other reference to it is in use.
    unsafe { &mut *STATE.0.get() }
}

#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}

/// Gives the address of an input buffer of `capacity` bytes.
#[unsafe(no_mangle)]
extern "C" fn reserve(capacity: usize) -> *mut u8 {
    let input = &mut state().input;
    input.resize(capacity, 0);
    input.as_mut_ptr()
}

/// The input holds a plan's words, constants and catalogues, which end at these offsets. Gives its
/// number, or -1 if it is damaged.
#[unsafe(no_mangle)]
extern "C" fn load(words_end: usize, constants_end: usize, end: usize) -> i32 {
    let State { input, plans } = state();
    let mut words = Vec::new();
    for word in input[..words_end].as_chunks().0 {
        words.push(u32::from_le_bytes(*word));
    }
    let is_regex = |text: &str| isRegex(text.as_ptr(), text.len());
    let plan = Plan::new(words, input[words_end..constants_end].to_vec(), is_regex);
    let (Ok(plan), Ok(messages)) = (plan, OwnedDocument::new(input[constants_end..end].to_vec()))
    else {
        return -1;
    };
    plans.push(Loaded { plan, messages });
    plans.len() as i32 - 1
}

#[unsafe(no_mangle)]
extern "C" fn unloadAll() {
    state().plans.clear();
}

#[unsafe(no_mangle)]
extern "C" fn accepts(plan: usize, length: usize, mode: u32) -> Outcome {
    let State { input, plans } = state();
    match Document::read(&input[..length], mode & LIVE != 0) {
        Ok(document) if plans[plan].plan.accepts(&document) => Outcome::Valid,
        Ok(_) => Outcome::Invalid,
        Err(refusal) => refuse(refusal),
    }
}

/// The input holds a document up to `length`, and then perhaps one more catalogue up to `end`.
/// It answers with the issues of a document that is not accepted; or for a form with its issues,
/// and then with the document that it stands for.
#[unsafe(no_mangle)]
extern "C" fn explain(plan: usize, length: usize, mode: u32, end: usize) -> Outcome {
    let State { input, plans } = state();
    let Loaded { plan, messages } = &plans[plan];
    let document = match Document::read(&input[..length], mode & LIVE != 0) {
        Ok(document) => document,
        Err(refusal) => return refuse(refusal),
    };
    let (overrides, mut catalogues) = (Document::read(&input[length..end], false), Vec::new());
    for catalogue in messages.root().children().chain(overrides.iter().map(Document::root)) {
        catalogues.push(catalogue);
    }
    let mut issues = Text::default();
    let mut found = |fault: &mut Fault<'_>| write_issue(fault, &catalogues, &mut issues);
    let mut value = Text::default();
    if mode & FORM == 0 {
        plan.explain(&document, &mut found);
    } else {
        let options = form::Options {
            entries: mode & ENTRIES != 0,
            keep_empty_strings: mode & KEEP_EMPTY_STRINGS != 0,
            zone_offset: Some(|text| zoneOffset(text.as_ptr(), text.len())),
        };
        value = match plan.submit(document.root(), options, &mut found) {
            Ok(value) => value,
            Err(form::Error::Conflict(index)) => return fail(Outcome::Conflict, index as usize),
            Err(form::Error::LongName(index)) => return fail(Outcome::LongName, index as usize),
            Err(form::Error::TooDeep) => return fail(Outcome::FormTooDeep, 0),
        };
    }
    for Text(text) in [&issues, &value] {
        answer(text.as_ptr(), text.len());
    }
    Outcome::Invalid
}

/// A list of the keyword, the message and the path's segments.
fn write_issue(fault: &Fault<'_>, catalogues: &[Node<'_>], out: &mut Text) {
    out.list(|out| {
        out.string(fault.keyword());
        out.string(&fault.message(catalogues));
        for segment in &fault.path {
            match segment {
                Segment::Field(name) => out.string(name),
                Segment::Index(index) => out.raw(decimal_digits(*index)),
            }
        }
    });
}

#[cold]
fn refuse(refusal: Refusal) -> Outcome {
    match refusal {
        Refusal::TooDeep(offset) => fail(Outcome::TooDeep, offset),
        Refusal::Malformed(offset) => fail(Outcome::Malformed, offset),
        Refusal::TooLong => fail(Outcome::Malformed, 0),
    }
}

#[cold]
fn fail(outcome: Outcome, number: usize) -> Outcome {
    let digits = decimal_digits(number as u32);
    answer(digits.as_ptr(), digits.len());
    outcome
}

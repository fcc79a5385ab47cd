//! Finds the runs that never have to give a character back, such as the first in `\d+-\d+`.

use ahash::AHashMap;
use docschema_plan::pattern::Op;

use super::set::Set;

/// Instructions looked at for one run. Past them it keeps its choices, which is always right.
const MAX_LOOKED_AT: u32 = 40;

/// The characters that each set and each text may start with, as bits for ASCII. Bit 0 also stands
/// for all characters beyond it.
#[derive(Default)]
pub struct Starts {
    sets: AHashMap<u32, u128>,
    texts: AHashMap<u32, u128>,
}

impl Starts {
    pub fn add_set(&mut self, place: u32, set: &Set) {
        self.sets.insert(place, set.ascii_bits() | u128::from(set.goes_beyond_ascii()));
    }

    pub fn add_text(&mut self, constant: u32, first_byte: u8) {
        self.texts.insert(constant, 1_u128.checked_shl(first_byte.into()).unwrap_or(1));
    }
}

pub fn mark(code: &mut [[u32; 4]], starts: &Starts) {
    for at in 1..code.len() {
        let ([op, set, least, most], mut budget) = (code[at], MAX_LOOKED_AT);
        if op == Op::Run as u32
            && least < most
            && !may_read(code, at as u32 + 1, starts.sets[&set], starts, &mut budget)
        {
            code[at][0] = Op::WholeRun as u32;
        }
    }
}

/// Whether the code from `at` on may succeed before one of `characters`, and fail further on.
fn may_read(
    code: &[[u32; 4]],
    at: u32,
    characters: u128,
    starts: &Starts,
    budget: &mut u32,
) -> bool {
    let Some(left) = budget.checked_sub(1) else { return true };
    *budget = left;
    let [op, a, b, _] = code[at as usize];
    let mut from =
        |distance: u32| may_read(code, (at + 1).wrapping_add(distance), characters, starts, budget);
    match op {
        _ if op == Op::Run as u32 || op == Op::WholeRun as u32 => {
            starts.sets[&a] & characters != 0 || b == 0 && from(0)
        }
        _ if op == Op::Text as u32 => starts.texts[&a] & characters != 0,
        _ if op == Op::Split as u32 => from(a) || from(b),
        _ if op == Op::Jump as u32 => from(a),
        _ if op == Op::End as u32 => false,
        // What ends without reading does so after the whole run too, unless it looks behind.
        _ if op == Op::Match as u32 => a != 0,
        _ => true,
    }
}

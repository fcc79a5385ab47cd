//! Foresees the memory that a schema's patterns take together in `jsonschema`, which limits only each one's.

use ahash::AHashSet;
use jsonschema_regex::Search;

use super::{MAX_PATTERN_BYTES, next_atom};

/// Sizes count plain characters, each of which compiles to about 250 bytes.
const MAX_SIZE: u64 = 1_000_000;
const WIDE_SET: u64 = 10;
const PROPERTY: u64 = 200;
/// About the most that the engine compiles into one automaton.
const LARGEST_AUTOMATON: u64 = 50_000;

#[derive(Default)]
pub struct Budget<'a> {
    spent: u64,
    /// A pattern is compiled once, however often it is used.
    seen: AHashSet<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum TooCostly {
    #[error("the pattern is longer than {MAX_PATTERN_BYTES} bytes")]
    Long,
    #[error(
        "the patterns are too large: with their counts written out, they pass {MAX_SIZE} \
         characters here; limit lengths with maxLength instead"
    )]
    Large,
}

impl<'a> Budget<'a> {
    pub fn spend(&mut self, written: &'a str, respelt: &str) -> Result<(), TooCostly> {
        if written.len() > MAX_PATTERN_BYTES {
            return Err(TooCostly::Long);
        }
        if self.seen.insert(written) {
            self.spent = self.spent.saturating_add(compiled_size(respelt));
        }
        (self.spent <= MAX_SIZE).then_some(()).ok_or(TooCostly::Large)
    }
}

fn compiled_size(pattern: &str) -> u64 {
    let size = written_out(pattern);
    let shortcut =
        || jsonschema_regex::search_form(pattern, &jsonschema_regex::to_rust_regex(pattern).ok()?);
    match (size > 5 * PROPERTY).then(shortcut).flatten() {
        Some(Search::RepeatedClass(_)) => PROPERTY,
        Some(Search::Collapsed(_)) => size.min(LARGEST_AUTOMATON),
        None => size,
    }
}

/// In a respelt pattern, every brace that is not escaped opens a count.
fn written_out(mut rest: &str) -> u64 {
    let (mut outer, mut sum, mut last) = (Vec::new(), 0_u64, 0_u64);
    while let Some(atom) = next_atom(&mut rest, Some(usize::MAX)) {
        last = match &*atom {
            "(" => {
                outer.push(std::mem::take(&mut sum));
                0
            }
            ")" => std::mem::replace(&mut sum, outer.pop().unwrap_or(0)),
            "[" => {
                let negation = if rest.starts_with('^') { WIDE_SET } else { 0 };
                let atoms = std::iter::from_fn(|| next_atom(&mut rest, None));
                let inside = atoms.take_while(|atom| atom != "]").map(|atom| weight(&atom));
                negation + inside.sum::<u64>()
            }
            "{" => {
                let counts;
                (counts, rest) = rest.split_once('}').unwrap_or_default();
                let most = counts.split(',').filter_map(|count| count.parse::<u64>().ok()).max();
                last.saturating_mul(most.unwrap_or(0).saturating_sub(1))
            }
            "." => WIDE_SET,
            atom => weight(atom),
        };
        sum = sum.saturating_add(last);
    }
    sum
}

fn weight(atom: &str) -> u64 {
    match atom.as_bytes() {
        [b'\\', b'p' | b'P', ..] => PROPERTY,
        [b'\\', b's' | b'S' | b'D' | b'W'] => WIDE_SET,
        _ => 1,
    }
}

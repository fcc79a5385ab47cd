//! Candidate strings: plain words, samples of each format, and matches of the patterns.

use jsonschema_regex::{StringSearch, string_matching};
use serde_json::Value;

use super::fact::{Attempt, Fact, Failure, Sizes, why_of};
use super::format::Format;
use super::{Gap, Outcome, Solver, automaton};
use crate::compat::logic::Op;

const MAX_LENGTH: usize = 1 << 24;
/// The pattern search spends a state on each counted character.
const MAX_COUNTED: usize = 300;
const SEARCH_COST: usize = 2_000;
/// What one search with look-arounds may take of a verdict's budget.
const MAX_AUTOMATON_STEPS: u64 = 2_000_000;

const WORDS: [&str; 12] =
    ["example", "a", "b", "A", "1", "", "two words", "%", "é", "(", "{", "\n"];

#[derive(Default)]
struct Wanted<'a> {
    formats: Vec<&'static Format>,
    not_formats: Vec<&'static Format>,
    matching: Vec<&'a str>,
    failing: Vec<&'a str>,
    excluded: Vec<&'a str>,
}

impl Solver<'_> {
    pub(super) fn string(&mut self, facts: &[&Fact]) -> Attempt<Value> {
        let sizes = Sizes::new(facts)?;
        let mut lits: Vec<_> = facts.iter().map(|fact| fact.lit).collect();
        lits.sort_unstable();
        let known = self.strings.get(&lits).cloned();
        let outcome = known.unwrap_or_else(|| self.find_string(facts, &sizes));
        if self.checker.steps_left() > 0 {
            self.strings.insert(lits, outcome.clone());
        }
        match outcome {
            Outcome::Found(text) => Ok(self.copy(&text)),
            Outcome::Impossible => Err(Failure::Impossible(why_of(facts.iter().copied()))),
            Outcome::Unknown(gap) => Err(Failure::Unknown(gap)),
        }
    }

    fn find_string(&self, facts: &[&Fact], sizes: &Sizes) -> Outcome {
        let wanted = self.wanted(facts);
        self.checker.spend(wanted.excluded.len());
        let conflicts = |format: &&Format| {
            sizes.least > format.max_length
                || wanted.not_formats.iter().any(|other| format.within.contains(&other.name))
        };
        if wanted.formats.iter().any(conflicts) {
            return Outcome::Impossible;
        }
        if sizes.least > MAX_LENGTH {
            return Outcome::Unknown(Gap::TOO_LARGE);
        }
        let fit = |seeds: &[String]| {
            let as_they_are = seeds.iter().cloned();
            let resized = seeds.iter().flat_map(|seed| resized(seed, sizes));
            let paid = as_they_are.chain(resized).inspect(|it| self.checker.spend(it.len() / 64));
            self.first_fit(facts, paid.map(Value::String)).map(|text| Outcome::Found(text.into()))
        };
        if let Some(found) = fit(&seeds(&wanted, sizes)) {
            return found;
        }
        // The library's search is the quicker, but it leaves out look-arounds and gives up sooner.
        let quick = Round::ALL.into_iter().map(|round| {
            self.checker.spend(SEARCH_COST);
            (round, round.search(&wanted, sizes))
        });
        let thorough = (Round::ALL.into_iter().filter(|round| *round != Round::Lengths))
            .map(|round| (round, self.search_automaton(round, &wanted, sizes)));
        for (round, searched) in quick.chain(thorough) {
            match searched {
                StringSearch::Found(text) => {
                    if let Some(found) = fit(&[text]) {
                        return found;
                    }
                }
                StringSearch::NoString if round != Round::InsideFormats => {
                    return Outcome::Impossible;
                }
                StringSearch::NoString | StringSearch::Undecided => {}
            }
        }
        Outcome::Unknown(Gap::here(
            "no string was found for these patterns, formats and lengths, and none was ruled out",
        ))
    }

    fn search_automaton(&self, round: Round, wanted: &Wanted<'_>, sizes: &Sizes) -> StringSearch {
        if !round.adds_to(wanted, sizes) {
            return StringSearch::Undecided;
        }
        let [matching, failing] = round.patterns(wanted, sizes);
        let allowed = self.checker.steps_left().min(MAX_AUTOMATON_STEPS) as usize;
        let mut left = allowed;
        let searched = automaton::search(&matching, &failing, sizes.least..=sizes.most, &mut left);
        self.checker.spend(allowed - left);
        searched
    }

    fn wanted<'f>(&'f self, facts: &[&'f Fact]) -> Wanted<'f> {
        let mut wanted = Wanted::default();
        for fact in facts {
            match (&fact.term.op, fact.lit.is_positive()) {
                (Op::Test("format", Value::String(name)), positive) => {
                    let list = if positive { &mut wanted.formats } else { &mut wanted.not_formats };
                    list.push(Format::named(name));
                }
                (Op::Test("pattern", Value::String(text)), true) => wanted.matching.push(text),
                (Op::Test("pattern", Value::String(text)), false) => wanted.failing.push(text),
                (Op::Values { strings, .. }, _) => {
                    wanted.excluded.extend(strings.iter().map(|name| self.terms.text(*name)));
                }
                _ => {}
            }
        }
        wanted
    }
}

fn seeds(wanted: &Wanted<'_>, sizes: &Sizes) -> Vec<String> {
    let samples = wanted.formats.iter().flat_map(|format| format.samples);
    let mut seeds: Vec<_> = samples.map(ToString::to_string).collect();
    seeds.extend(wanted.formats.iter().filter_map(|format| format.long_sample(sizes.least)));
    seeds.push(WORDS[0].to_owned());
    for pattern in &wanted.matching {
        seeds.extend(jsonschema_regex::pattern_example(pattern).filter(|it| !it.is_empty()));
        seeds.extend(jsonschema_regex::pattern_example_through_optional_parts(pattern));
    }
    seeds.extend(WORDS[1..].iter().map(ToString::to_string));
    if !wanted.excluded.is_empty() {
        let count = wanted.excluded.len().to_string();
        let numbered = seeds.iter().take(4).flat_map(|seed| {
            let overwritten = seed.chars().take(seed.chars().count().saturating_sub(count.len()));
            [format!("{seed}{count}"), overwritten.chain(count.chars()).collect()]
        });
        seeds.extend(numbered.collect::<Vec<_>>());
    }
    seeds
}

/// `seed` brought to the least length by repeating one of its characters, last first.
fn resized<'a>(seed: &'a str, sizes: &Sizes) -> impl Iterator<Item = String> + 'a {
    let missing = sizes.least.saturating_sub(seed.chars().count());
    seed.char_indices().rev().filter(move |_| missing > 0).map(move |(at, repeated)| {
        [&seed[..at], &repeated.to_string().repeat(missing), &seed[at..]].concat()
    })
}

/// Each round states more of the facts as patterns, and costs more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Round {
    Patterns,
    Lengths,
    ExcludedValues,
    /// Looks only at strings that are sure to fit the formats, so finding none proves nothing.
    InsideFormats,
}

impl Round {
    const ALL: [Self; 4] =
        [Self::Patterns, Self::Lengths, Self::ExcludedValues, Self::InsideFormats];

    fn adds_to(self, wanted: &Wanted<'_>, sizes: &Sizes) -> bool {
        match self {
            Self::Patterns => true,
            Self::Lengths => length_pattern(sizes).is_some(),
            Self::ExcludedValues => !wanted.excluded.is_empty(),
            Self::InsideFormats => !wanted.formats.is_empty(),
        }
    }

    /// Those to match and those to fail, for all but the lengths.
    fn patterns(self, wanted: &Wanted<'_>, sizes: &Sizes) -> [Vec<String>; 2] {
        let [mut matching, mut failing] = [&wanted.matching, &wanted.failing].map(|patterns| {
            let translated =
                patterns.iter().filter_map(|it| jsonschema_regex::to_rust_regex(it).ok());
            translated.map(String::from).collect::<Vec<_>>()
        });
        matching.extend(wanted.formats.iter().map(|format| format.outer.to_owned()));
        let inner_applies = wanted.not_formats.iter().filter(|it| sizes.most <= it.inner_length);
        failing.extend(inner_applies.map(|format| format.inner.to_owned()));
        if self >= Self::ExcludedValues {
            failing.extend(wanted.excluded.chunks(32).map(|texts| {
                let literals: Vec<_> = texts.iter().map(|it| regex_syntax::escape(it)).collect();
                format!("^(?:{})$", literals.join("|"))
            }));
        }
        if self == Self::InsideFormats {
            matching.extend(wanted.formats.iter().map(|format| format.inner.to_owned()));
        }
        [matching, failing]
    }

    fn search(self, wanted: &Wanted<'_>, sizes: &Sizes) -> StringSearch {
        if !self.adds_to(wanted, sizes) {
            return StringSearch::Undecided;
        }
        let mut patterns = self.patterns(wanted, sizes);
        patterns[0].extend(length_pattern(sizes).filter(|_| self >= Self::Lengths));
        // Leaving out a pattern that the search cannot read only widens the search.
        let [matching, failing] = patterns.each_ref().map(|list| {
            let readable = list.iter().filter(|pattern| regex_syntax::parse(pattern).is_ok());
            readable.map(String::as_str).collect::<Vec<_>>()
        });
        string_matching(&matching, &failing)
    }
}

fn length_pattern(sizes: &Sizes) -> Option<String> {
    let least = sizes.least.min(MAX_COUNTED);
    match sizes.most {
        most @ ..=MAX_COUNTED => Some(format!("^(?s:.){{{least},{most}}}$")),
        _ => (least > 0).then(|| format!("^(?s:.){{{least}}}")),
    }
}

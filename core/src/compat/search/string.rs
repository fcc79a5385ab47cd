//! Candidate strings: plain words, samples of each format, and matches of the patterns.

use jsonschema_regex::{StringSearch, string_matching};
use serde_json::Value;

use super::branch::{Attempt, Fact, Failure, Sizes, why_of};
use super::{Gap, Solver};
use crate::compat::logic::Op;

const MAX_LENGTH: usize = 1 << 24;
/// The pattern search spends a state on each counted character.
const MAX_COUNTED: usize = 300;
const SEARCH_COST: usize = 2_000;

const WORDS: [&str; 12] =
    ["example", "a", "b", "A", "1", "", "two words", "%", "é", "(", "{", "\n"];

/// The first sample is the natural one; the others vary length and alphabet.
const FORMAT_SAMPLES: [(&str, &[&str]); 17] = [
    ("date", &["2024-01-31"]),
    ("date-time", &["2024-01-31T09:30:00Z", "2024-01-31T09:30:00.5+01:00", "2024-01-31t09:30:00z"]),
    ("duration", &["P1D", "PT1H30M"]),
    ("email", &["name@example.com", "a@b.c", "a@b", "A+1@Example.COM", "\"a b\"@example.com"]),
    ("hostname", &["example.com", "a", "A-1.Example"]),
    ("ipv4", &["192.0.2.1", "0.0.0.0", "203.110.113.255"]),
    ("ipv6", &["2001:db8::1", "::", "2001:0DB8:0000:0000:0000:ffff:192.110.112.100"]),
    ("iri", &["https://example.com/é", "a:"]),
    ("iri-reference", &["/é"]),
    ("json-pointer", &["/a", "/a b"]),
    ("regex", &["^a+$"]),
    ("relative-json-pointer", &["0/a", "0"]),
    ("time", &["09:30:00Z", "09:30:00.5+01:00"]),
    ("uri", &["https://example.com/a", "http://example.com/a", "urn:a:b", "a:", "A://A?%20#!"]),
    ("uri-reference", &["/a", "#a"]),
    ("uri-template", &["/a/{b}"]),
    ("uuid", &["123e4567-e89b-42d3-a456-426614174000", "ABCDEFAB-0000-0000-0000-000000000000"]),
];

#[derive(Default)]
struct Wanted<'a> {
    formats: Vec<&'a str>,
    matching: Vec<&'a str>,
    failing: Vec<&'a str>,
    excluded: Vec<&'a str>,
}

impl Solver<'_> {
    pub(super) fn string(&self, facts: &[&Fact]) -> Attempt<Value> {
        let sizes = Sizes::new(facts)?;
        if sizes.least > MAX_LENGTH {
            return Err(Failure::Unknown(Gap::TOO_LARGE));
        }
        let wanted = self.wanted(facts);
        let fit = |seeds: &[String]| {
            let as_they_are = seeds.iter().cloned();
            let resized = seeds.iter().flat_map(|seed| resized(seed, &sizes));
            let paid = as_they_are.chain(resized).inspect(|it| self.truth.spend(it.len() / 64));
            self.first_fit(facts, paid.map(Value::String))
        };
        if let Some(found) = fit(&seeds(&wanted)) {
            return Ok(found);
        }
        // Each round states more of the facts as patterns, and costs more.
        for round in Round::ALL {
            self.truth.spend(SEARCH_COST);
            match round.search(&wanted, &sizes) {
                StringSearch::Found(text) => {
                    if let Some(found) = fit(&[text]) {
                        return Ok(found);
                    }
                }
                StringSearch::NoString if round.proves() => {
                    return Err(Failure::Impossible(why_of(facts.iter().copied())));
                }
                StringSearch::NoString | StringSearch::Undecided => {}
            }
        }
        Err(Failure::Unknown(Gap::here(
            "no string was found for these patterns, formats and lengths, and none was ruled out",
        )))
    }

    fn wanted<'f>(&'f self, facts: &[&'f Fact]) -> Wanted<'f> {
        let mut wanted = Wanted::default();
        for fact in facts {
            match (&fact.term.op, fact.lit.is_positive()) {
                (Op::Test("format", Value::String(name)), true) => wanted.formats.push(name),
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

fn seeds(wanted: &Wanted<'_>) -> Vec<String> {
    let samples = FORMAT_SAMPLES.iter().filter(|(name, _)| wanted.formats.contains(name));
    let mut seeds: Vec<_> = samples.flat_map(|(_, it)| *it).map(ToString::to_string).collect();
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

#[derive(Clone, Copy, PartialEq)]
enum Round {
    Patterns,
    Lengths,
    ExcludedValues,
    /// Narrows the search to the look of a format, so finding nothing proves nothing.
    FormatShapes,
}

impl Round {
    const ALL: [Self; 4] =
        [Self::Patterns, Self::Lengths, Self::ExcludedValues, Self::FormatShapes];

    fn proves(self) -> bool {
        self != Self::FormatShapes
    }

    fn search(self, wanted: &Wanted<'_>, sizes: &Sizes) -> StringSearch {
        // Leaving out a pattern that does not translate only widens the search.
        let translated = |patterns: &[&str]| -> Vec<String> {
            let translate =
                |pattern: &&str| jsonschema_regex::to_rust_regex(pattern).ok().map(Into::into);
            patterns
                .iter()
                .filter_map(translate)
                .filter(|it: &String| regex_syntax::parse(it).is_ok())
                .collect()
        };
        let (mut matching, mut failing) =
            (translated(&wanted.matching), translated(&wanted.failing));
        let lengths = sizes.least > 0 || sizes.most <= MAX_COUNTED;
        let shapes: Vec<_> = wanted.formats.iter().filter_map(|it| format_shape(it)).collect();
        let adds_something = match self {
            Self::Patterns => !(matching.is_empty() && failing.is_empty()),
            Self::Lengths => lengths,
            Self::ExcludedValues => !wanted.excluded.is_empty(),
            Self::FormatShapes => !shapes.is_empty(),
        };
        if !adds_something {
            return StringSearch::Undecided;
        }
        if self != Self::Patterns && lengths {
            let most =
                if sizes.most <= MAX_COUNTED { sizes.most.to_string() } else { String::new() };
            matching.push(format!("^(?s:.){{{},{most}}}$", sizes.least.min(MAX_COUNTED)));
        }
        if matches!(self, Self::ExcludedValues | Self::FormatShapes) {
            let groups = wanted.excluded.chunks(32).map(|texts| {
                let literals: Vec<_> = texts.iter().map(|it| regex_syntax::escape(it)).collect();
                format!("^(?:{})$", literals.join("|"))
            });
            failing.extend(groups);
        }
        if self == Self::FormatShapes {
            matching.extend(shapes.into_iter().map(ToString::to_string));
        }
        let [matching, failing] =
            [&matching, &failing].map(|list| list.iter().map(String::as_str).collect::<Vec<_>>());
        string_matching(&matching, &failing)
    }
}

/// A pattern whose matches are nearly all valid in the format.
fn format_shape(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])$",
        "date-time" => concat!(
            "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])[Tt][01][0-9]:[0-5][0-9]:[0-5][0-9]",
            r"(\.[0-9]+)?([Zz]|[+-]0[0-9]:[0-5][0-9])$"
        ),
        "time" => r"^[01][0-9]:[0-5][0-9]:[0-5][0-9](\.[0-9]+)?([Zz]|[+-]0[0-9]:[0-5][0-9])$",
        "email" => r"^[A-Za-z0-9_+-]+(\.[a-z0-9]+)*@[A-Za-z0-9]+([.-][A-Za-z0-9]+)*$",
        "hostname" => "^[A-Za-z0-9]+([.-][A-Za-z0-9]+)*$",
        "ipv4" => r"^(1?[1-9]?[0-9]\.){3}1?[1-9]?[0-9]$",
        "uri" | "iri" => "^[A-Za-z][A-Za-z0-9+.-]*:[A-Za-z0-9/?=&._~!$+,;-]*(#[A-Za-z0-9/]*)?$",
        "uri-reference" | "iri-reference" | "uri-template" => {
            "^([A-Za-z][A-Za-z0-9+.-]*:)?[A-Za-z0-9/?=&._~!$+,;-]*(#[A-Za-z0-9/]*)?$"
        }
        "uuid" => "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
        _ => return None,
    })
}

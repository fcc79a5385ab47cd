//! What is known about the strings of each format, beyond a check that accepts or rejects one.

pub(super) struct Format {
    pub name: &'static str,
    /// Formats that accept every string of this one.
    pub within: &'static [&'static str],
    /// The first is the natural one; the others vary length and alphabet.
    pub samples: &'static [&'static str],
    /// Every string of the format matches this.
    pub outer: &'static str,
    /// Every string that matches this, and is no longer than `inner_length`, is of the format.
    pub inner: &'static str,
    pub inner_length: usize,
    pub max_length: usize,
}

const UNKNOWN: Format = Format {
    name: "",
    within: &[],
    samples: &[],
    outer: "",
    inner: "[^\\s\\S]",
    inner_length: usize::MAX,
    max_length: usize::MAX,
};

macro_rules! date {
    (outer) => {
        "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
    };
    (inner) => {
        "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"
    };
}
macro_rules! time {
    ($seconds:literal) => {
        concat!(
            "([01][0-9]|2[0-3]):[0-5][0-9]:",
            $seconds,
            r"(\.[0-9]+)?([Zz]|[+-]([01][0-9]|2[0-3]):[0-5][0-9])"
        )
    };
}
const UUID: &str = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$";
const URI: &str = concat!(
    "^[A-Za-z][A-Za-z0-9+.-]*:(//[A-Za-z0-9.-]+(:[0-9]+)?|[A-Za-z0-9._~-]+)?",
    "(/[A-Za-z0-9._~!$&+,;=:@-]+)*/?(\\?[A-Za-z0-9=&._~-]*)?(#[A-Za-z0-9/._~-]*)?$"
);
const RELATIVE_URI: &str = "^(/?[A-Za-z0-9._~-]+)*/?(\\?[A-Za-z0-9=&]*)?(#[A-Za-z0-9/._~-]*)?$";

const FORMATS: [Format; 17] = [
    Format {
        name: "date",
        samples: &["2024-01-31"],
        outer: concat!("^", date!(outer), "$"),
        inner: concat!("^", date!(inner), "$"),
        ..UNKNOWN
    },
    Format {
        name: "date-time",
        samples: &["2024-01-31T09:30:00Z", "2024-01-31T09:30:00.5+01:00", "2024-01-31t09:30:00z"],
        outer: concat!("^", date!(outer), "[Tt]", time!("[0-6][0-9]"), "$"),
        inner: concat!("^", date!(inner), "[Tt]", time!("[0-5][0-9]"), "$"),
        ..UNKNOWN
    },
    Format {
        name: "time",
        samples: &["09:30:00Z", "09:30:00.5+01:00"],
        outer: concat!("^", time!("[0-6][0-9]"), "$"),
        inner: concat!("^", time!("[0-5][0-9]"), "$"),
        ..UNKNOWN
    },
    Format { name: "duration", samples: &["P1D", "PT1H30M"], outer: "^P[0-9A-Z]+$", ..UNKNOWN },
    Format {
        name: "email",
        samples: &["name@example.com", "a@b.c", "a@b", "A+1@Example.COM", "\"a b\"@example.com"],
        outer: "(?s:.)@(?s:.)",
        inner: r"^[A-Za-z0-9_+-]+(\.[A-Za-z0-9_+-]+)*@[A-Za-z0-9]+([.-][A-Za-z0-9]+)*$",
        inner_length: 65,
        max_length: 64 + 1 + 253,
        ..UNKNOWN
    },
    Format {
        name: "hostname",
        samples: &["example.com", "a", "A-1.Example"],
        outer: "^[A-Za-z0-9][A-Za-z0-9.-]*$",
        inner: "^[A-Za-z0-9]+([.-][A-Za-z0-9]+)*$",
        inner_length: 63,
        max_length: 253,
        ..UNKNOWN
    },
    Format {
        name: "ipv4",
        samples: &["192.0.2.1", "0.0.0.0", "203.110.113.255"],
        outer: r"^([0-9]{1,3}\.){3}[0-9]{1,3}$",
        inner: r"^(([1-9]?|1[0-9]|2[0-4])[0-9]\.){3}([1-9]?|1[0-9]|2[0-4])[0-9]$",
        ..UNKNOWN
    },
    Format {
        name: "ipv6",
        samples: &["2001:db8::1", "::", "2001:0DB8:0000:0000:0000:ffff:192.110.112.100"],
        outer: "^[0-9a-fA-F]*:[0-9a-fA-F:.]+$",
        inner: "^([0-9a-fA-F]{1,4}:){7}[0-9a-fA-F]{1,4}$",
        max_length: 45,
        ..UNKNOWN
    },
    Format {
        name: "uuid",
        samples: &["123e4567-e89b-42d3-a456-426614174000", "ABCDEFAB-0000-0000-0000-000000000000"],
        outer: UUID,
        inner: UUID,
        ..UNKNOWN
    },
    Format {
        name: "uri",
        within: &["uri-reference", "iri", "iri-reference"],
        samples: &["https://example.com/a", "http://example.com/a", "urn:a:b", "a:", "A://A?%20#!"],
        outer: "^[A-Za-z][A-Za-z0-9+.-]*:[!-~]*$",
        inner: URI,
        ..UNKNOWN
    },
    Format {
        name: "iri",
        within: &["iri-reference"],
        samples: &["https://example.com/a", "https://example.com/é", "a:"],
        outer: "^[A-Za-z][A-Za-z0-9+.-]*:[^ ]*$",
        inner: URI,
        ..UNKNOWN
    },
    Format {
        name: "uri-reference",
        within: &["iri-reference"],
        samples: &["/a", "https://example.com/a", "#a"],
        outer: "^[!-~]*$",
        inner: RELATIVE_URI,
        ..UNKNOWN
    },
    Format {
        name: "iri-reference",
        samples: &["/a", "https://example.com/a", "/é"],
        inner: RELATIVE_URI,
        ..UNKNOWN
    },
    Format { name: "uri-template", samples: &["/a/{b}"], inner: RELATIVE_URI, ..UNKNOWN },
    Format {
        name: "json-pointer",
        samples: &["/a", "/a b"],
        outer: "^(/|$)",
        inner: "^(/[^~]*)?$",
        ..UNKNOWN
    },
    Format { name: "relative-json-pointer", samples: &["0/a", "0"], outer: "^[0-9]", ..UNKNOWN },
    Format { name: "regex", samples: &["^a+$"], inner: "^[A-Za-z0-9 ]*$", ..UNKNOWN },
];

impl Format {
    pub fn named(name: &str) -> &'static Self {
        FORMATS.iter().find(|format| format.name == name).unwrap_or(&UNKNOWN)
    }

    /// A string of `length` that repeating one character cannot give, as labels have a limit.
    pub fn long_sample(&self, length: usize) -> Option<String> {
        let host = |length: usize| -> String {
            (1..=length).map(|at| if at % 64 == 0 && at < length { '.' } else { 'a' }).collect()
        };
        match self.name {
            "hostname" if length <= self.max_length => Some(host(length)),
            "email" if length <= self.max_length => {
                Some(format!("{}@{}", "a".repeat(64), host(length.checked_sub(65)?)))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::TestRunner;
    use serde_json::json;

    use super::*;
    use crate::schema::{Options, Schema};
    use crate::validate::Validator;

    fn check(keyword: &str, argument: &str) -> impl Fn(&str) -> bool + use<> {
        let schema = Schema::new(json!({keyword: argument}));
        let validator = Validator::new(&schema, Options::default()).unwrap();
        move |text| validator.is_valid(json!(text).to_string().as_bytes()).unwrap()
    }

    fn matches_of(pattern: &str) -> impl Strategy<Value = String> + use<> {
        proptest::string::string_regex(&pattern[1..pattern.len() - 1]).unwrap()
    }

    #[test]
    fn what_matches_the_inner_pattern_is_of_the_format() {
        for format in FORMATS.iter().filter(|format| format.inner != UNKNOWN.inner) {
            let is_valid = check("format", format.name);
            let short = format.inner.replace(")*", "){0,2}").replace("]+", "]{1,20}");
            let outcome = TestRunner::deterministic().run(&matches_of(&short), |text| {
                prop_assert!(text.len() > format.inner_length || is_valid(&text));
                Ok(())
            });
            assert_eq!(outcome, Ok(()), "{}", format.name);
        }
    }

    #[test]
    fn what_is_of_the_format_matches_the_outer_pattern() {
        let edits =
            (0..=b'~').map(|byte| char::from(byte).to_string()).chain(["é".into(), "".into()]);
        let edits: Vec<_> = edits.collect();
        for format in &FORMATS {
            let is_valid = check("format", format.name);
            let is_outer = check("pattern", &format.outer.replace("(?s:.)", "[\\s\\S]"));
            let wider: Vec<_> = format.within.iter().map(|name| check("format", name)).collect();
            let is_outer = |text: &str| is_outer(text) && wider.iter().all(|check| check(text));
            for sample in format.samples {
                assert!(is_valid(sample), "{sample}");
                for (at, replaced) in sample.char_indices().chain([(sample.len(), 'x')]) {
                    let rests =
                        [&sample[at..], sample.get(at + replaced.len_utf8()..).unwrap_or("")];
                    for (edit, rest) in edits.iter().flat_map(|edit| rests.map(|rest| (edit, rest)))
                    {
                        let text = format!("{}{edit}{rest}", &sample[..at]);
                        assert!(!is_valid(&text) || is_outer(&text), "{}: {text:?}", format.name);
                    }
                }
            }
        }
    }

    #[test]
    fn the_longest_names_are_as_long_as_stated() {
        for format in ["email", "hostname"].map(Format::named) {
            let (is_valid, longest) = (check("format", format.name), format.max_length);
            let sample = format.long_sample(longest).unwrap();
            assert!(is_valid(&sample) && sample.len() == longest);
            for longer in [format!("a{sample}"), format!("{sample}a"), format!("A <{sample}>")] {
                assert!(!is_valid(&longer), "{longer}");
            }
        }
    }
}

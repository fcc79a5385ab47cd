//! The evaluator agrees with `jsonschema` on generated schemas, documents, patterns and formats.

use docschema_core::schema::{Dialect, Options, Schema};
use docschema_core::validate::{Reference, Validator};
use fastrand::Rng;
use serde_json::{Map, Value, json};

const NAMES: [&str; 5] = ["a", "b", "kind", "x-1", "_id"];
const TEXTS: [&str; 8] = ["", "a", "ab", "x-1", "é😀", "2030-02-28", "a@example.com", "1"];
const NUMBERS: [&str; 10] =
    ["0", "1", "1.0", "2", "-3", "2.5", "1e1", "0.1", "10", "9007199254740993"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const DIALECTS: [Dialect; 5] =
    [Dialect::Draft4, Dialect::Draft6, Dialect::Draft7, Dialect::Draft201909, Dialect::Draft202012];

/// For a longer run on other cases, set `CASES` to a multiple and `SEED`.
fn runs(usual: usize) -> (Rng, usize) {
    let number = |name| std::env::var(name).map_or(1, |it| it.parse().unwrap());
    (Rng::with_seed(number("SEED")), usual * number("CASES") as usize)
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn several<T>(rng: &mut Rng, most: usize, mut one: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(1..=most)).map(|_| one(rng)).collect()
}

fn number(rng: &mut Rng) -> Value {
    pick(rng, &NUMBERS).parse().unwrap()
}

fn document(rng: &mut Rng, depth: u32) -> Value {
    match rng.u32(..if depth == 0 { 6 } else { 12 }) {
        0 => pick(rng, &["null", "true", "false", "[]", "{}"]).parse().unwrap(),
        1..3 => number(rng),
        3..6 => pick(rng, &TEXTS).into(),
        6..8 => {
            several(rng, if depth == 1 { 12 } else { 3 }, |rng| document(rng, depth - 1)).into()
        }
        _ => several(rng, 4, |rng| (pick(rng, &NAMES), document(rng, depth - 1)))
            .into_iter()
            .collect(),
    }
}

fn names(rng: &mut Rng) -> Value {
    let first = rng.usize(..NAMES.len());
    NAMES[first..].iter().take(rng.usize(1..3)).copied().collect()
}

/// References lie only under a field or an item, as a cycle at one value has no defined verdict.
fn schema(rng: &mut Rng, depth: u32, may_refer: bool) -> Value {
    let mut members = Map::new();
    for _ in 0..rng.usize(1..4) {
        let beside = |rng: &mut Rng| schema(rng, depth - 1, may_refer);
        let below = |rng: &mut Rng| {
            if rng.u32(..6) == 0 { rng.bool().into() } else { schema(rng, depth - 1, true) }
        };
        let by_name = |rng: &mut Rng, names: &[&str], one: &dyn Fn(&mut Rng) -> Value| -> Value {
            several(rng, 3, |rng| (pick(rng, names), one(rng))).into_iter().collect()
        };
        let tagged = |rng: &mut Rng| json!({"properties": {"kind": {"const": pick(rng, &TEXTS)}}, "allOf": [beside(rng)]});
        let (keywords, value): (&[&str], Value) = match rng.u32(..if depth == 0 { 12 } else { 26 })
        {
            0 => (&["type"], pick(rng, &TYPES).into()),
            1 => (&["type"], TYPES[rng.usize(..5)..].iter().step_by(2).copied().collect()),
            2 => (&["const"], document(rng, 1)),
            3 => (&["enum"], several(rng, 24, |rng| document(rng, 1)).into()),
            4 => (
                &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
                number(rng),
            ),
            5 => (&["minLength", "maxLength", "minItems", "maxItems"], rng.u32(..4).into()),
            6 => (
                &["minProperties", "maxProperties", "minContains", "maxContains"],
                rng.u32(..3).into(),
            ),
            7 => (&["required"], names(rng)),
            8 => (&["dependentRequired", "dependencies"], by_name(rng, &NAMES, &names)),
            9 => (&["pattern", "format"], pick(rng, &["^a", "date", "email", r"\d"]).into()),
            10 if may_refer => (&["$ref"], pick(rng, &["#", "#/definitions/shared"]).into()),
            10 | 11 => (&["uniqueItems"], true.into()),
            12..15 => (&["properties"], by_name(rng, &NAMES, &below)),
            15 => (&["patternProperties"], by_name(rng, &["^x-", "^.$", "i"], &below)),
            16 => (&["dependentSchemas", "dependencies"], by_name(rng, &NAMES, &beside)),
            17 | 18 => {
                (&["additionalProperties", "unevaluatedProperties", "propertyNames"], below(rng))
            }
            19 | 20 => (&["items", "additionalItems", "unevaluatedItems", "contains"], below(rng)),
            21 => (&["prefixItems", "items"], several(rng, 2, below).into()),
            22 => (&["allOf", "anyOf", "oneOf"], several(rng, 3, beside).into()),
            23 => (&["anyOf", "oneOf"], several(rng, 3, tagged).into()),
            24 => (&["not"], beside(rng)),
            _ => {
                members.insert("if".into(), beside(rng));
                (&["then", "else"], beside(rng))
            }
        };
        members.insert(pick(rng, keywords).into(), value);
    }
    members.into()
}

#[test]
fn verdicts_agree_and_each_failure_is_explained() {
    let (mut rng, cases) = runs(2500);
    let (rng, mut verdicts) = (&mut rng, [0, 0]);
    for _ in 0..cases {
        let mut value = schema(rng, 3, false);
        value["definitions"] = json!({"shared": schema(rng, 1, false)});
        let options = Options { formats: true, dialect: pick(rng, &DIALECTS), stored: rng.bool() };
        let schema = Schema::new(value.clone());
        let (ours, reference) =
            (Validator::new(&schema, options), Reference::new(&schema, options));
        let Ok(ours) = ours else {
            assert_eq!(reference.accepts(&Value::Null), None, "{value} {options:?}");
            continue;
        };
        for document in (0..30).map(|_| document(rng, 3)) {
            let issues = ours.issues(document.to_string().as_bytes()).unwrap();
            let is_worded =
                issues.iter().all(|it| it.keyword != "invalid" && !it.message.is_empty());
            let expected = (reference.accepts(&document), true);
            assert_eq!(
                (Some(issues.is_empty()), is_worded),
                expected,
                "{value} {options:?} {document}"
            );
            verdicts[usize::from(issues.is_empty())] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count > 4 * cases), "{verdicts:?}");
}

/// Counts the texts that both refuse, and those that both accept.
fn compare(schema: Value, texts: impl Iterator<Item = String>) -> [usize; 2] {
    let schema = Schema::new(schema);
    let ours = Validator::new(&schema, Options::default()).unwrap();
    let (reference, mut counts) = (Reference::new(&schema, Options::default()), [0, 0]);
    for text in texts.map(Value::from) {
        let verdict = ours.is_valid(text.to_string().as_bytes()).unwrap();
        assert_eq!(Some(verdict), reference.accepts(&text), "{} {text}", schema.value());
        counts[usize::from(verdict)] += 1;
    }
    counts
}

fn pattern(rng: &mut Rng, depth: u32) -> String {
    let term = |rng: &mut Rng| {
        let atom = match rng.u32(..if depth == 0 { 7 } else { 12 }) {
            0 => return pick(rng, &["^", "$", r"\b", "(?<=a)", "(?<!é)"]).to_owned(),
            1..7 => pick(rng, &["a", "a", "b", "é", ".", "[ab]", "[^a]", r"\w", r"\s"]).to_owned(),
            7 => return format!("(?{}{})", pick(rng, &["=", "!"]), pattern(rng, depth - 1)),
            8 | 9 => format!("(?:{}|[ab]{})", pattern(rng, depth - 1), pattern(rng, depth - 1)),
            _ => format!("(a?{})", pattern(rng, depth - 1)),
        };
        atom + pick(rng, &["", "", "", "*", "+", "?", "{2}", "{1,3}", "*?"])
    };
    several(rng, 3, term).concat()
}

#[test]
fn patterns_agree() {
    let (mut rng, cases) = runs(600);
    let (rng, mut accepted) = (&mut rng, 0);
    for _ in 0..cases {
        let whole =
            format!("{}{}{}", pick(rng, &["", "^"]), pattern(rng, 2), pick(rng, &["", "$"]));
        let texts = (0..25)
            .map(|_| several(rng, 9, |rng| pick(rng, &["a", "a", "b", "é", " ", ""])).concat());
        accepted += compare(json!({"pattern": whole}), texts)[1];
    }
    assert!((5 * cases..20 * cases).contains(&accepted), "{accepted}");
}

#[test]
fn a_pattern_keeps_its_verdict_where_plain_backtracking_would_never_end() {
    let long = |end: &str| "a".repeat(3000) + end;
    for pattern in [
        "^(a+)+$",
        "^(a|aa)*$",
        "^(a*)*b",
        "(a{1,9}){2,40}b",
        "^(?=(a+)+$)a",
        "a*a*a*a*b",
        "^(?:(a+)+x|a+!)$",
    ] {
        let [refused, accepted] =
            compare(json!({"pattern": pattern}), ["", "!", "b"].map(long).into_iter());
        assert!(refused > 0 && accepted > 0, "{pattern}");
    }
}

const FORMATS: [(&str, &[&str]); 17] = [
    ("date", &["2030-12-31", "2000-02-29", "1900-02-28", "2024-02-29"]),
    ("time", &["14:30:00Z", "23:59:60z", "01:29:60.25+01:30", "15:59:60-08:00"]),
    ("date-time", &["2030-12-31T14:30:00.5-01:00", "1998-12-31t23:59:60Z"]),
    ("duration", &["P1Y2M3DT4H5M6S", "P2W", "PT1M", "P1DT12H"]),
    (
        "email",
        &[
            "a.b+c@example.com",
            r#""a \" b"@a-b.c"#,
            "a@[127.0.0.1]",
            "a@[IPv6:::1]",
            "a@xn--b-0ga.de",
        ],
    ),
    ("hostname", &["www.example.com", "a-b.1", "xn--b-0ga.de"]),
    ("ipv4", &["192.168.0.255", "10.249.99.0"]),
    ("ipv6", &["::", "1:2:3:4:5:6:7:8", "a::b:1.2.3.4", "1:2:3:4:5:6::7", "1:2:3:4:5:6:1.2.3.4"]),
    (
        "uri",
        &[
            "https://u:p@example.com:80/a%20b?c=d#e",
            "urn:a:b",
            "a://[::1]/",
            "a://[v1.a]",
            "a:/b//c",
        ],
    ),
    ("uri-reference", &["../a?b#c", "//a/b", "a/b:c", "a:b"]),
    ("iri", &["https://é.example/ü?\u{e000}#語", "a://[::1]:1"]),
    ("iri-reference", &["é/語?a#b", "//é"]),
    ("uri-template", &["/a/{b}{?c.d,e:12,f*}%20é"]),
    ("uuid", &["123e4567-E89B-12d3-a456-426614174000"]),
    ("json-pointer", &["/a~0b/~1/é", "/"]),
    ("relative-json-pointer", &["0#", "12/a~0"]),
    ("regex", &["^(a|b)+[c-d]{2}$"]),
];

#[test]
fn formats_agree_on_samples_with_a_few_edits() {
    let letters: Vec<char> =
        "0123456690afgvxnZzTPMDWHS-+.::/@#?%~[]{}<>\"\\,*_ \n\té\u{e000}".chars().collect();
    let (mut rng, cases) = runs(2500);
    for (format, samples) in FORMATS {
        let edited = |_| {
            let mut text: Vec<char> = pick(&mut rng, samples).chars().collect();
            for _ in 0..rng.usize(..4) {
                let at = rng.usize(..=text.len());
                let end = text.len().min(at + pick(&mut rng, &[0, 0, 1, 1, 3]));
                let copies = pick(&mut rng, &[0, 1, 1, 1, 1, 1, 2, 62]);
                let new = if rng.u32(..5) == 0 {
                    text[at..end].repeat(copies)
                } else {
                    vec![pick(&mut rng, &letters); copies]
                };
                text.splice(at..end, new);
            }
            text.into_iter().collect()
        };
        let counts = compare(json!({"format": format}), (0..cases).map(edited));
        assert!(counts.iter().all(|count| *count > cases / 20), "{format}: {counts:?}");
    }
}

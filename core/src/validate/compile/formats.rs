//! The formats that are asserted. Most are patterns, so a plan carries only those that it uses.

use std::sync::LazyLock;

use docschema_plan::layout::CodedFormat;

#[derive(Clone, Copy)]
pub enum Check<'a> {
    Coded(CodedFormat),
    Pattern(&'a str),
}

const CODED: [(&str, CodedFormat); 4] = [
    ("format.date", CodedFormat::Date),
    ("format.time", CodedFormat::Time),
    ("format.date-time", CodedFormat::DateTime),
    ("format.regex", CodedFormat::Regex),
];

const HEX: &str = r"[\dA-Fa-f]";
const IPV4: &str =
    r"(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)";
/// RFC 5891 keeps hyphens in the third and fourth places for Punycode, which is not decoded here.
const LABEL: &str = r"(?!(?!xn)[^.]{2}--)[A-Za-z\d](?:[A-Za-z\d-]{0,61}[A-Za-z\d])?";
const POINTER: &str = r"(?:/[^~]*(?:~[01][^~]*)*)?";

static PATTERNS: LazyLock<[(&str, String); 13]> = LazyLock::new(|| {
    let hostname = format!(r"(?=.{{1,253}}$){LABEL}(?:\.{LABEL})*");
    let patterns = [
        ("format.email", email(&hostname)),
        ("format.hostname", hostname),
        ("format.ipv4", IPV4.to_owned()),
        ("format.ipv6", ipv6()),
        ("format.uri", address(false, false)),
        ("format.uri-reference", address(false, true)),
        ("format.iri", address(true, false)),
        ("format.iri-reference", address(true, true)),
        ("format.uri-template", uri_template()),
        ("format.uuid", format!("{HEX}{{8}}(?:-{HEX}{{4}}){{3}}-{HEX}{{12}}")),
        ("format.duration", duration()),
        ("format.json-pointer", POINTER.to_owned()),
        ("format.relative-json-pointer", format!(r"(?:0|[1-9]\d*)(?:#|{POINTER})")),
    ];
    patterns.map(|(key, pattern)| (key, format!("^(?:{pattern})$")))
});

/// The key of a format's message, and its check. An unknown format has none.
pub fn find(name: &str) -> Option<(&'static str, Check<'static>)> {
    let is_it = |key: &str| key.strip_prefix("format.") == Some(name);
    let coded =
        CODED.into_iter().find(|(key, _)| is_it(key)).map(|(key, it)| (key, Check::Coded(it)));
    coded.or_else(|| {
        PATTERNS.iter().find(|(key, _)| is_it(key)).map(|(key, it)| (*key, Check::Pattern(it)))
    })
}

pub fn asserted_formats() -> impl Iterator<Item = &'static str> {
    let keys = CODED.into_iter().map(|it| it.0).chain(PATTERNS.iter().map(|it| it.0));
    keys.filter_map(|key| key.strip_prefix("format."))
}

/// RFC 3986, section 3.2.2.
fn ipv6() -> String {
    let group = format!("{HEX}{{1,4}}");
    let before = |most: usize| match most {
        0 => "::".to_owned(),
        _ => format!("(?:(?:{group}:){{0,{}}}{group})?::", most - 1),
    };
    let heads = (0..6).map(|most| format!("|{}(?:{group}:){{{}}}", before(most), 5 - most));
    let heads: String = heads.collect();
    format!(
        "(?:(?:{group}:){{6}}{heads})(?:{group}:{group}|{IPV4})|{}{group}|{}",
        before(6),
        before(7)
    )
}

/// RFC 5321's mailbox.
fn email(hostname: &str) -> String {
    let atom = r"[\w!#$%&'*+/=?^`{|}~-]+";
    let local = format!(r#"{atom}(?:\.{atom})*|"(?:[\t !#-\[\]-~]|\\[!-~])*""#);
    let literal = format!(r"\[(?:{IPV4}|[Ii][Pp][Vv]6:(?:{}))\]", ipv6());
    format!("(?=.{{1,64}}@[^@]*$)(?:{local})@(?:{hostname}|{literal})")
}

/// RFC 3986, or if it `is_international` RFC 3987.
fn address(is_international: bool, may_be_relative: bool) -> String {
    let plane = |number: u32| format!(r"\u{{{number:x}0000}}-\u{{{number:x}fffd}}");
    let (mut letters, mut private) = (String::new(), String::new());
    if is_international {
        letters = r"\xa0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef\u{e1000}-\u{efffd}".to_owned();
        letters.extend((1..=13).map(plane));
        private = format!(r"\ue000-\uf8ff{}{}", plane(15), plane(16));
    }
    let run = |more: &str| {
        let class = format!(r"[\w.~!$&'()*+,;=\-{letters}{more}]*");
        format!("{class}(?:%{HEX}{{2}}{class})*")
    };
    let future = format!(r"[Vv]{HEX}+\.[\w.~!$&'()*+,;=:\-]+");
    let authority =
        format!(r"(?:{}@)?(?:{}|\[(?:{}|{future})\])(?::\d*)?", run(":"), run(""), ipv6());
    let scheme = if may_be_relative {
        r"(?:[A-Za-z][A-Za-z\d+.-]*:|(?![^/?#]*:))"
    } else {
        r"[A-Za-z][A-Za-z\d+.-]*:"
    };
    let (path, query, fragment) = (run(":@/"), run(&format!(":@/?{private}")), run(":@/?"));
    format!(r"{scheme}(?://{authority}(?:/{path})?|(?!//){path})(?:\?{query})?(?:#{fragment})?")
}

/// RFC 6570.
fn uri_template() -> String {
    let name = format!(r"(?:\w|%{HEX}{{2}})+");
    let variable = format!(r"{name}(?:\.{name})*(?::[1-9]\d{{0,3}}|\*)?");
    let literal = r#"[^\x00- "<>%\\^`{|}\x7f]*"#;
    format!(
        r"{literal}(?:(?:%{HEX}{{2}}|\{{[+#./;?&=,!@|]?{variable}(?:,{variable})*\}}){literal})*"
    )
}

/// RFC 3339, appendix A.
fn duration() -> String {
    let units = |[a, b, c]: [char; 3]| {
        format!(r"(?:\d+{a}(?:\d+{b}(?:\d+{c})?)?|\d+{b}(?:\d+{c})?|\d+{c})")
    };
    let (date, time) = (units(['Y', 'M', 'D']), units(['H', 'M', 'S']));
    format!(r"P(?:\d+W|{date}(?:T{time})?|T{time})")
}

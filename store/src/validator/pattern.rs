//! Rewrites a pattern so that the database's regular expressions read it as ours do.
//!
//! Every class is spelt out, since `\s`, `.` and `$` mean something else in each dialect.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::Database;
use docschema_core::schema::pattern::respell;

pub const UNTRANSLATABLE: &str = "the pattern looks around, refers back or is too large";
/// MongoDB limits a pattern's compiled size, in which a repeated group counts each time.
const MAX_LENGTH: usize = 12_000;
const MAX_COUNT: u32 = 65_535;

pub fn translate(pattern: &str, database: Database) -> Option<String> {
    let respelt = respell(pattern);
    let tree = regex_syntax::parse(&jsonschema_regex::to_rust_regex(&respelt).ok()?).ok()?;
    print(&tree, database)
        .filter(|printed| printed.len() <= MAX_LENGTH && weight(&tree) <= MAX_LENGTH / 8)
}

pub fn literal(text: &str, database: Database) -> String {
    text.chars().map(|letter| escaped(letter, database)).collect()
}

fn print(tree: &Hir, database: Database) -> Option<String> {
    let each =
        |trees: &[Hir]| trees.iter().map(|it| print(it, database)).collect::<Option<Vec<_>>>();
    Some(match tree.kind() {
        HirKind::Empty => String::new(),
        HirKind::Literal(bytes) => literal(str::from_utf8(&bytes.0).ok()?, database),
        HirKind::Class(Class::Unicode(class)) => {
            let end = |letter| if letter == '-' { r"\-".into() } else { escaped(letter, database) };
            let ranges = class.iter().map(|range| match range.start() == range.end() {
                true => end(range.start()),
                false => format!("{}-{}", end(range.start()), end(range.end())),
            });
            format!("[{}]", ranges.collect::<String>())
        }
        HirKind::Look(Look::Start) => "^".to_owned(),
        HirKind::Look(Look::End) if database == Database::MongoDb => r"\z".to_owned(),
        HirKind::Look(Look::End) => "$".to_owned(),
        HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repeated) => {
            let count = match (repeated.min, repeated.max) {
                (least, most) if most.unwrap_or(least) > MAX_COUNT => return None,
                (least, None) => format!("{{{least},}}"),
                (least, Some(most)) => format!("{{{least},{most}}}"),
            };
            let inner = print(&repeated.sub, database)?;
            if is_class(&repeated.sub) { inner + &count } else { format!("(?:{inner}){count}") }
        }
        HirKind::Capture(group) => print(&group.sub, database)?,
        HirKind::Concat(parts) => each(parts)?.concat(),
        HirKind::Alternation(choices) => format!("(?:{})", each(choices)?.join("|")),
    })
}

fn is_class(tree: &Hir) -> bool {
    matches!(tree.kind(), HirKind::Class(_))
}

/// How many pieces it has once its repeated groups are written out.
fn weight(tree: &Hir) -> usize {
    let inner = tree.kind().subs().iter().map(weight).fold(1, usize::saturating_add);
    match tree.kind() {
        HirKind::Repetition(repeated) if !is_class(&repeated.sub) => {
            inner.saturating_mul(repeated.max.unwrap_or(repeated.min).max(1) as usize)
        }
        _ => inner,
    }
}

fn escaped(letter: char, database: Database) -> String {
    match (letter, database) {
        _ if r"^$\.*+?()[]{}|".contains(letter) => format!(r"\{letter}"),
        (' '..='~', _) => letter.to_string(),
        (_, Database::CouchDb) => format!(r"\u{{{:x}}}", u32::from(letter)),
        (_, Database::MongoDb) => format!(r"\x{{{:x}}}", u32::from(letter)),
    }
}

//! Writes schema files: a new title into one that people keep, or a whole one.

use std::ops::Range;

use serde_json::Value;

use crate::json::Position;
use crate::schema::file::SchemaFile;
use crate::schema::{Schema, Spans};
use crate::syntax::{YAML_EXTENSIONS, has_extension};

/// Text to put in the place of some bytes.
pub type Splice = (Range<usize>, String);

/// The least change to the text of its file that gives `schema` this title. `None` if no such
/// change leaves all else as it is, as when other values are aliases of the title.
pub fn retitle(schema: &Schema, title: &str) -> Option<Splice> {
    let origin = schema.origins().first()?;
    let (file, text, spans) = (&origin.file, origin.file.text(), Spans::default());
    let range = |pointer: &str| {
        let span = spans.of(schema, pointer)?;
        Some(offset(text, span.start)..offset(text, span.end))
    };
    let mut wanted = Value::clone(file.value());
    let members = wanted.pointer_mut(&origin.pointer)?.as_object_mut()?;
    let first = members.keys().next().map(|name| crate::json::pointer::join("", name));
    let mut splices = match members.insert("title".to_owned(), title.into()) {
        Some(old) => replacements(text, range("/title")?, old.as_str(), title),
        None => insertions(text, range("")?.start, first.and_then(|it| range(&it)), title),
    };
    // Reading the result is the one sure way to tell which spelling fits at that place.
    splices.retain(|(range, new)| {
        let edited = format!("{}{new}{}", &text[..range.start], &text[range.end..]);
        SchemaFile::parse(file.name(), edited.as_bytes()).is_ok_and(|it| **it.value() == wanted)
    });
    splices.into_iter().next()
}

fn replacements(text: &str, member: Range<usize>, old: Option<&str>, title: &str) -> Vec<Splice> {
    let Some(written) = text.get(member.clone()) else { return Vec::new() };
    let value = written.split_once(':').map_or("", |(_, value)| value.trim_start());
    let start = member.end - value.len();
    let old = old.filter(|old| !old.is_empty());
    let within = old.and_then(|old| Some((start + value.find(old)?, old.len())));
    let within = within.map(|(at, length)| (at..at + length, title.to_owned()));
    let whole = (start..start + value.trim_end().len(), Value::from(title).to_string());
    within.into_iter().chain([whole]).collect()
}

fn insertions(text: &str, start: usize, first: Option<Range<usize>>, title: &str) -> Vec<Splice> {
    let quoted = Value::from(title);
    let first = first.map(|member| member.start);
    let before = first.and_then(|at| text[..at].rsplit('\n').next());
    let gap = match before.filter(|before| before.trim().is_empty()) {
        Some(indent) if text.contains("\r\n") => format!("\r\n{indent}"),
        Some(indent) => format!("\n{indent}"),
        None => String::new(),
    };
    let mut splices = Vec::new();
    if let Some(at) = first {
        splices.push((at..at, format!("title: {}{gap}", yaml_text(title))));
    }
    if let Some(at) = text[start..].find('{').map(|brace| start + brace + 1) {
        let is_tight = gap.is_empty() && !text[at..].starts_with(' ');
        let comma = first.map_or("", |_| if is_tight { ", " } else { "," });
        splices.push((at..at, format!("{gap}\"title\": {quoted}{comma}")));
    }
    splices
}

fn offset(text: &str, Position { line, column }: Position) -> usize {
    let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    text[start..].char_indices().nth(column - 1).map_or(text.len(), |(at, _)| start + at)
}

/// The text of the file `name` that holds `value`: YAML if it is named so, and else JSON.
pub fn whole(name: &str, value: &Value) -> String {
    if !has_extension(name, &YAML_EXTENSIONS) {
        return format!("{value:#}\n");
    }
    yaml_lines(value).into_iter().map(|line| line + "\n").collect()
}

/// Whether writing the file anew could lose more than its layout.
pub fn may_have_comments(file: &SchemaFile) -> bool {
    match has_extension(file.name(), &YAML_EXTENSIONS) {
        true => file.text().split_whitespace().any(|word| word.starts_with('#')),
        false => crate::syntax::comments::blanked("", file.text()).is_some(),
    }
}

fn yaml_lines(value: &Value) -> Vec<String> {
    let is_block = |value: &Value| {
        value.as_object().is_some_and(|it| !it.is_empty())
            || value.as_array().is_some_and(|it| !it.is_empty())
    };
    let mut lines = Vec::new();
    match value {
        Value::Object(members) if is_block(value) => {
            for (name, value) in members {
                let (name, inner) = (yaml_text(name), yaml_lines(value));
                if is_block(value) {
                    lines.push(format!("{name}:"));
                    lines.extend(inner.iter().map(|line| format!("  {line}")));
                } else {
                    lines.push(format!("{name}: {}", inner.concat()));
                }
            }
        }
        Value::Array(items) if is_block(value) => {
            for (index, line) in items.iter().flat_map(|it| yaml_lines(it).into_iter().enumerate())
            {
                lines.push(format!("{} {line}", if index == 0 { '-' } else { ' ' }));
            }
        }
        Value::String(text) => lines.push(yaml_text(text)),
        other => lines.push(other.to_string()),
    }
    lines
}

/// Without quotes only where every version of YAML reads it as this text.
fn yaml_text(text: &str) -> String {
    const WORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '$')
        && text.chars().all(|it| it.is_ascii_alphanumeric() || " _-./|$".contains(it))
        && !text.ends_with(' ')
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.to_owned();
    }
    // JSON leaves some characters as they are that YAML forbids, or takes for line breaks.
    let escape = |it: char| match it.is_control()
        || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(it)
    {
        true => format!("\\u{:04x}", u32::from(it)),
        false => it.to_string(),
    };
    Value::from(text).to_string().chars().map(escape).collect()
}

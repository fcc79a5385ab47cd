//! Writes users' text into TypeScript so that it stays text.

use std::collections::BTreeSet;

use serde_json::Value;

/// The names of types, each given once.
pub struct Names(BTreeSet<String>);

impl Names {
    pub fn reserving<const N: usize>(names: [&str; N]) -> Self {
        Self(names.map(str::to_owned).into())
    }

    /// It starts with a capital, so it is never a keyword.
    pub fn fresh(&mut self, text: &str) -> String {
        let words =
            text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let mut stem: String =
            words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
        if !stem.starts_with(|letter: char| letter.is_ascii_uppercase()) {
            stem.insert_str(0, "Type");
        }
        let numbered = (2..).map(|number| format!("{stem}{number}"));
        let mut choices = std::iter::once(stem.clone()).chain(numbered);
        choices.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

/// The type that has only this value. JSON spells it as TypeScript does, but for two line breaks.
pub fn literal(value: &Value) -> String {
    value.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

pub fn member_name(name: &str) -> String {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_' || letter == '$';
    match name.chars().all(plain) && name.starts_with(|first: char| !first.is_ascii_digit()) {
        true => name.to_owned(),
        false => literal(&name.into()),
    }
}

/// Empty without any text. Each line starts with `indent`.
pub fn comment(paragraphs: &[String], indent: &str) -> String {
    let text = paragraphs.join("\n").replace("*/", "*\\/");
    let lines = text.split(['\n', '\r', '\u{2028}', '\u{2029}']).filter(|it| !it.trim().is_empty());
    match lines.collect::<Vec<_>>()[..] {
        [] => String::new(),
        [line] => format!("{indent}/** {line} */\n"),
        ref lines => {
            let body: String = lines.iter().map(|line| format!("{indent} * {line}\n")).collect();
            format!("{indent}/**\n{body}{indent} */\n")
        }
    }
}

pub fn union(mut choices: Vec<String>) -> String {
    let mut seen = BTreeSet::from(["never".to_owned()]);
    choices.retain(|choice| seen.insert(choice.clone()));
    match choices[..] {
        [] => "never".to_owned(),
        _ if seen.contains("unknown") => "unknown".to_owned(),
        _ => choices.join(" | "),
    }
}

pub fn intersection(mut parts: Vec<String>) -> String {
    parts.retain(|part| part != "unknown");
    match &parts[..] {
        [] => "unknown".to_owned(),
        [only] => only.clone(),
        _ => parts.iter().map(|part| grouped(part)).collect::<Vec<_>>().join(" & "),
    }
}

/// In parentheses if it may hold an operator.
pub fn grouped(text: &str) -> String {
    if text.contains(['|', '&']) { format!("({text})") } else { text.to_owned() }
}

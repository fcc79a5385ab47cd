//! What commands print, and the status they exit with.

use std::io::{self, Write};

use docschema_core::validate::Issue;
use serde::Serialize;

pub const STATUS_HELP: &str =
    "Exit status: 0 fine, 1 breaking or invalid, 2 could not run, 3 undecided.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Fine = 0,
    /// A change breaks something, or a document is invalid.
    Rejected = 1,
    Failed = 2,
    Undecided = 3,
}

#[derive(Debug, Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `value` under `--json`, and otherwise the lines for people.
    pub fn print(
        self,
        value: &impl Serialize,
        lines: impl FnOnce() -> Vec<String>,
    ) -> anyhow::Result<()> {
        let text = match self.json {
            true => serde_json::to_string_pretty(value)? + "\n",
            false => lines().iter().map(|line| printable(line) + "\n").collect(),
        };
        write(text.as_bytes())?;
        Ok(())
    }

    pub fn fail(self, error: &anyhow::Error) -> Status {
        eprintln!("error: {}", printable(&format!("{error:#}")));
        Status::Failed
    }
}

/// False once the reader has gone, as `head` does. That is no failure and changes no status.
pub fn write(bytes: &[u8]) -> io::Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// Text from documents and schemas must not steer the terminal.
pub fn printable(line: &str) -> String {
    let escape = |letter: char| match letter.is_control() {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    };
    line.chars().map(escape).collect()
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn describe(issue: &Issue) -> String {
    let path = issue.pointer();
    if path.is_empty() { issue.message.clone() } else { format!("{path}: {}", issue.message) }
}

/// One finding of a report, with the first few of its examples.
pub fn counted_line(count: u64, what: &str, examples: impl Iterator<Item = String>) -> String {
    format!("{count:>9}  {what} ({})", FirstFew::of(examples, count, 3).joined(", ..."))
}

/// The start of a list that may be too long to show.
pub struct FirstFew {
    pub shown: Vec<String>,
    pub more: u64,
}

impl FirstFew {
    /// `items` may be only the first of the `total`.
    pub fn of(items: impl IntoIterator<Item: ToString>, total: u64, most: usize) -> Self {
        let shown = items.into_iter().take(most).map(|item| item.to_string()).collect();
        Self { shown, more: total.saturating_sub(most as u64) }
    }

    /// On one line, which ends with `if_more` if some are left out.
    pub fn joined(&self, if_more: &str) -> String {
        self.shown.join(", ") + if self.more > 0 { if_more } else { "" }
    }
}

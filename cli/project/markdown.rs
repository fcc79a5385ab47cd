//! A plan as a comment for a pull request. All text of the user's stands in code, where it can
//! neither format, link nor mention.

use super::report::{Item, Report};
use crate::output::{count, printable};

/// GitHub takes 65,536 characters in one comment.
const MAX_BYTES: usize = 60_000;

impl Report<'_> {
    pub fn markdown(&self) -> String {
        let mut text = format!("### docschema\n\n**{}**\n", self.summary());
        let mut left_out = 0;
        for section in &self.sections {
            let mut items = self.items(section);
            // What stops the plan must not be what is left out.
            items.sort_by_key(|item| item.mark != '!');
            let (bucket, base) = (code(section.bucket), code(self.base));
            let mut heading = Some(format!("\n#### Bucket {bucket} in {base}\n\n"));
            for item in &items {
                let entries = [line(item) + &block(&item.details), line(item)];
                match entries.into_iter().find(|entry| text.len() + entry.len() < MAX_BYTES) {
                    Some(entry) => text.extend(heading.take().into_iter().chain([entry])),
                    None => left_out += 1,
                }
            }
        }
        if left_out > 0 {
            text += &format!("\nThere is no room here for {}.\n", count(left_out, "more change"));
        }
        text
    }
}

fn line(Item { mark, subject, outcome, .. }: &Item) -> String {
    let verb = match mark {
        '+' => "Add",
        '~' => "Change",
        '-' => "Remove",
        '!' => "**Stop**",
        _ => "Note",
    };
    let colon = if outcome.is_empty() { "" } else { ": " };
    format!("- {verb} {}{colon}{outcome}\n", code(subject))
}

fn block(lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let text: String = lines.iter().map(|line| format!("  {}\n", printable(line))).collect();
    let fence = fence(&text, 3);
    format!("  {fence}text\n{text}  {fence}\n")
}

fn code(text: &str) -> String {
    let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", printable(text))
}

/// More backticks than follow each other anywhere in `text`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

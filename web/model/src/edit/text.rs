//! Splices JSON text, leaving every byte outside the splice as it was.

use std::ops::Range;

use docschema_core::json::pointer;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use super::EditError;

/// Valid JSON. Fragments passed in and out are indented as if they began a line of their own.
pub struct Text(pub String);

/// A member of an object, or an item of an array.
struct Entry {
    key: String,
    whole: Range<usize>,
    /// Empty for an item.
    name: Range<usize>,
    value: Range<usize>,
}

struct Container {
    whole: Range<usize>,
    is_object: bool,
    entries: Vec<Entry>,
}

impl Container {
    /// Of repeated names, parsers keep the last.
    fn position(&self, key: &str) -> Result<usize, EditError> {
        self.entries.iter().rposition(|entry| entry.key == key).ok_or(EditError::Gone)
    }
}

impl Text {
    pub fn fragment(&self, parent: &str, key: &str) -> Result<String, EditError> {
        let container = self.container(parent)?;
        let value = container.entries[container.position(key)?].value.clone();
        let margin = format!("\n{}", self.margin(value.start));
        Ok(self.0[value].replace(&margin, "\n"))
    }

    /// `value` in this text's indentation.
    pub fn format(&self, value: &Value) -> String {
        let indent = self.indent();
        let lines = format!("{value:#}");
        let lines = lines.lines().map(|line| {
            let content = line.trim_start();
            indent.repeat((line.len() - content.len()) / 2) + content
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    pub fn set(&mut self, parent: &str, key: &str, value: &Value) -> Result<(), EditError> {
        self.put(parent, key, &self.format(value))
    }

    /// Replaces the value at `key`, or else adds it last.
    pub fn put(&mut self, parent: &str, key: &str, fragment: &str) -> Result<(), EditError> {
        let container = self.container(parent)?;
        if let Ok(position) = container.position(key) {
            let value = container.entries[position].value.clone();
            let inline = !self.0[container.whole].contains('\n');
            let margin = (!inline).then(|| self.margin(value.start));
            self.0.replace_range(value, &fit(fragment, margin));
            return Ok(());
        }
        let colon = match container.entries.last() {
            Some(last) => &self.0[last.name.end..last.value.start],
            None => ": ",
        };
        let name =
            if container.is_object { Value::from(key).to_string() + colon } else { "".into() };
        self.append(&container, &(name + fragment));
        Ok(())
    }

    pub fn push(&mut self, array: &str, value: &Value) -> Result<(), EditError> {
        self.set(array, "-", value)
    }

    /// Does nothing when `key` is absent.
    pub fn remove(&mut self, parent: &str, key: &str) -> Result<(), EditError> {
        loop {
            let container = self.container(parent)?;
            let Ok(position) = container.position(key) else { return Ok(()) };
            let Container { whole, entries, is_object } = container;
            let entry = &entries[position].whole;
            let cut = match (position.checked_sub(1), entries.get(position + 1)) {
                (Some(previous), _) => entries[previous].whole.end..entry.end,
                (None, Some(next)) => entry.start..next.whole.start,
                (None, None) => whole.start + 1..whole.end - 1,
            };
            self.0.replace_range(cut, "");
            if !is_object {
                return Ok(());
            }
        }
    }

    pub fn rename(&mut self, parent: &str, key: &str, name: &str) -> Result<(), EditError> {
        let container = self.container(parent)?;
        let old = container.entries[container.position(key)?].name.clone();
        self.0.replace_range(old, &Value::from(name).to_string());
        Ok(())
    }

    /// Moves an entry to position `to`. Commas and white space stay where they are.
    pub fn reorder(&mut self, parent: &str, key: &str, to: usize) -> Result<(), EditError> {
        let container = self.container(parent)?;
        let from = container.position(key)?;
        let slots: Vec<_> = container.entries.into_iter().map(|entry| entry.whole).collect();
        let mut order = slots.clone();
        let moved = order.remove(from);
        order.insert(to.min(order.len()), moved);
        let (mut text, mut done) = (String::new(), 0);
        for (slot, entry) in slots.into_iter().zip(order) {
            text.extend([&self.0[done..slot.start], &self.0[entry]]);
            done = slot.end;
        }
        self.0 = text + &self.0[done..];
        Ok(())
    }

    fn append(&mut self, container: &Container, entry: &str) {
        let whole = &container.whole;
        let Some(last) = container.entries.last() else {
            let inside = if self.0.trim().contains('\n') {
                let outer = self.margin(whole.start);
                let inner = format!("{outer}{}", self.indent());
                format!("\n{inner}{}\n{outer}", fit(entry, Some(&inner)))
            } else {
                fit(entry, None)
            };
            return self.0.replace_range(whole.start + 1..whole.end - 1, &inside);
        };
        let gap = &self.0[self.0[..last.whole.start].trim_end().len()..last.whole.start];
        let margin = gap.contains('\n').then(|| self.margin(last.whole.start));
        let lone = gap.is_empty() && container.entries.len() == 1 && self.0.contains("\": ");
        let addition = format!(",{}{}", if lone { " " } else { gap }, fit(entry, margin));
        self.0.insert_str(last.whole.end, &addition);
    }

    /// The white space that opens the line holding `offset`.
    fn margin(&self, offset: usize) -> &str {
        margin(self.0[..offset].rsplit('\n').next().unwrap_or_default())
    }

    fn indent(&self) -> &str {
        self.0.lines().map(margin).find(|margin| !margin.is_empty()).unwrap_or("  ")
    }

    fn container(&self, at: &str) -> Result<Container, EditError> {
        let parsed = jsonc_parser::parse_to_ast(&self.0, &Default::default(), &Default::default());
        let root = parsed.ok().and_then(|parsed| parsed.value).ok_or(EditError::Gone)?;
        let found = pointer::segments(at).try_fold(&root, |value, key| match value {
            ast::Value::Object(object) => {
                let member = object.properties.iter().rfind(|member| member.name.as_str() == key);
                member.map(|member| &member.value)
            }
            ast::Value::Array(array) => array.elements.get(key.parse::<usize>().ok()?),
            _ => None,
        });
        match found {
            Some(ast::Value::Object(object)) => {
                let entries = object.properties.iter().map(|member| Entry {
                    key: member.name.as_str().to_owned(),
                    whole: bytes(member),
                    name: bytes(&member.name),
                    value: bytes(&member.value),
                });
                Ok(Container { whole: bytes(object), is_object: true, entries: entries.collect() })
            }
            Some(ast::Value::Array(array)) => {
                let entries = array.elements.iter().enumerate().map(|(index, item)| Entry {
                    key: index.to_string(),
                    whole: bytes(item),
                    name: item.start()..item.start(),
                    value: bytes(item),
                });
                Ok(Container { whole: bytes(array), is_object: false, entries: entries.collect() })
            }
            _ => Err(EditError::Gone),
        }
    }
}

fn bytes(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn margin(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Indents a fragment to `margin`, or with none puts it on one line.
fn fit(fragment: &str, margin: Option<&str>) -> String {
    match margin {
        Some(margin) => fragment.replace('\n', &format!("\n{margin}")),
        None => fragment.lines().map(str::trim).collect::<Vec<_>>().join(" "),
    }
}

//! Turns JSON Pointers into lines and columns.

use jsonc_parser::ast::Value;
use jsonc_parser::common::{Range, Ranged};
use serde::{Deserialize, Serialize};

use super::pointer;

/// Both count from 1; columns count characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// `end` is just past the last character.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

/// Finds values in one JSON text.
pub struct Locator<'a> {
    text: &'a str,
    root: Option<Value<'a>>,
    line_starts: Vec<usize>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self {
            text,
            root: parsed.ok().and_then(|parsed| parsed.value),
            line_starts: std::iter::once(0).chain(breaks).collect(),
        }
    }

    /// The member (name and value) or item at `pointer`, or its nearest ancestor that exists.
    pub fn span(&self, pointer: &str) -> Option<Span> {
        let mut value = self.root.as_ref()?;
        let mut range = value.range();
        for segment in pointer::segments(pointer) {
            let Some(found) = child(value, &segment) else { break };
            (value, range) = found;
        }
        Some(Span { start: self.position(range.start), end: self.position(range.end) })
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let before = &self.text[self.line_starts[line - 1]..offset];
        Position { line, column: before.chars().count() + 1 }
    }
}

fn child<'v, 'a>(parent: &'v Value<'a>, segment: &str) -> Option<(&'v Value<'a>, Range)> {
    match parent {
        Value::Object(object) => {
            // Of repeated names, the parser keeps the last.
            let member =
                object.properties.iter().rfind(|member| member.name.as_str() == segment)?;
            Some((&member.value, member.range()))
        }
        Value::Array(array) => {
            let item = array.elements.get(segment.parse::<usize>().ok()?)?;
            Some((item, item.range()))
        }
        _ => None,
    }
}

//! Turns JSON Pointers into lines and columns.

use jsonc_parser::ast::Value;
use jsonc_parser::common::{Range, Ranged};
use serde::{Deserialize, Serialize};

use super::{Position, pointer};

/// `end` is just past the last character.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

/// Bytes between the positions that a locator keeps. A minified text has no lines to count from.
const STRIDE: usize = 512;

/// Finds values in one JSON text.
pub struct Locator<'a> {
    text: &'a str,
    root: Option<Value<'a>>,
    marks: Vec<Position>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        let mut root = parsed.ok().and_then(|parsed| parsed.value);
        root.iter_mut().for_each(sort_members);
        let mut marks = vec![Position::START];
        for stretch in text.as_bytes().chunks(STRIDE) {
            marks.push(marks[marks.len() - 1].after(stretch));
        }
        Self { text, root, marks }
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
        self.marks[offset / STRIDE].after(&self.text.as_bytes()[offset - offset % STRIDE..offset])
    }
}

fn sort_members(value: &mut Value<'_>) {
    match value {
        Value::Object(object) => {
            object.properties.sort_unstable_by(|a, b| {
                (a.name.as_str(), a.range().start).cmp(&(b.name.as_str(), b.range().start))
            });
            object.properties.iter_mut().for_each(|member| sort_members(&mut member.value));
        }
        Value::Array(array) => array.elements.iter_mut().for_each(sort_members),
        _ => {}
    }
}

fn child<'v, 'a>(parent: &'v Value<'a>, segment: &str) -> Option<(&'v Value<'a>, Range)> {
    match parent {
        Value::Object(object) => {
            // Of repeated names, the parser keeps the last.
            let end = object.properties.partition_point(|member| member.name.as_str() <= segment);
            let member =
                object.properties[..end].last().filter(|it| it.name.as_str() == segment)?;
            Some((&member.value, member.range()))
        }
        Value::Array(array) => {
            let item = array.elements.get(segment.parse::<usize>().ok()?)?;
            Some((item, item.range()))
        }
        _ => None,
    }
}

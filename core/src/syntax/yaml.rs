//! YAML 1.2 as JSON's values, with the place of each. Numbers keep their digits.

use std::sync::Arc;

use ahash::AHashMap;
use indexmap::IndexMap;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};
use serde_json::{Map, Number, Value};

use crate::json::{MAX_DEPTH, Position, Span, SyntaxError, pointer};

/// Aliases of aliases grow exponentially, so what one document copies is limited.
const MAX_COPIED_BYTES: usize = 64 << 20;
const BYTES_PER_VALUE: usize = 64;

/// Where a value and everything in it is written.
#[derive(Debug, Clone)]
pub struct Places {
    pub span: Span,
    inner: Option<Arc<IndexMap<String, Places>>>,
}

impl Places {
    /// The member (name and value) or item at `pointer`, or its nearest ancestor that exists.
    pub fn span(&self, pointer: &str) -> Span {
        let mut places = self;
        for segment in pointer::segments(pointer) {
            let Some(found) = places.inner.as_ref().and_then(|it| it.get(&*segment)) else { break };
            places = found;
        }
        places.span
    }

    fn holding(span: Span, inner: IndexMap<String, Self>) -> Self {
        Self { span, inner: Some(Arc::new(inner)) }
    }
}

#[derive(Debug, Clone)]
pub struct Node {
    pub value: Value,
    pub places: Places,
    height: usize,
    bytes: usize,
}

impl Node {
    /// `items` as one list.
    pub fn list(span: Span, items: Vec<Self>) -> Self {
        let height = items.iter().map(|item| item.height).max().unwrap_or(0) + 1;
        let bytes = items.iter().map(|item| item.bytes).sum::<usize>() + BYTES_PER_VALUE;
        let split = |(index, item): (usize, Self)| (item.value, (index.to_string(), item.places));
        let (values, inner): (Vec<_>, _) = items.into_iter().enumerate().map(split).unzip();
        Self { value: values.into(), places: Places::holding(span, inner), height, bytes }
    }
}

/// The documents of a YAML text, without the empty ones. An error ends them.
pub fn documents(text: &str) -> impl Iterator<Item = Result<Node, SyntaxError>> {
    let events = Parser::new_from_str(text.strip_prefix('\u{feff}').unwrap_or(text));
    let mut reader = Some(Reader { events, anchors: AHashMap::new(), copied: 0 });
    std::iter::from_fn(move || {
        let document = reader.as_mut()?.document().transpose();
        reader.take_if(|_| !matches!(document, Some(Ok(_))));
        document
    })
}

/// The documents of a YAML text as JSON text. Each document, and each item of one that is a list,
/// starts on the line and in the column where it starts in `text`.
pub fn to_json(text: &str) -> Result<String, SyntaxError> {
    let (mut json, mut end) = (String::new(), Position::START);
    let mut write = |at: Position, part: &str| {
        let column = if at.line > end.line { 1 } else { end.column };
        let gap = "\n".repeat(at.line.saturating_sub(end.line))
            + &" ".repeat(if at.line < end.line { 0 } else { at.column.saturating_sub(column) });
        end = end.after(gap.as_bytes()).after(part.as_bytes());
        json.extend([&gap, part]);
    };
    for document in documents(text) {
        let Node { value, places, .. } = document?;
        let Value::Array(items) = value else {
            write(places.span.start, &value.to_string());
            continue;
        };
        write(Position { column: 1, ..places.span.start }, "[");
        for (index, item) in items.iter().enumerate() {
            let comma = if index + 1 < items.len() { "," } else { "" };
            write(places.span(&format!("/{index}")).start, &format!("{item}{comma}"));
        }
        write(Position::START, "]");
    }
    Ok(json)
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    anchors: AHashMap<usize, Node>,
    copied: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Span), SyntaxError> {
        match self.events.next_event() {
            Some(Ok((event, span))) => {
                Ok((event, Span { start: position(&span.start), end: position(&span.end) }))
            }
            Some(Err(error)) => Err(SyntaxError::at(position(error.marker()), error.info())),
            None => Ok((Event::StreamEnd, Span { start: Position::START, end: Position::START })),
        }
    }

    fn document(&mut self) -> Result<Option<Node>, SyntaxError> {
        (self.anchors, self.copied) = Default::default();
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(None),
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (Event::Scalar(text, ScalarStyle::Plain, _, None), _) if text.is_empty() => {}
                (event, span) => return self.node(event, span, 0).map(Some),
            }
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, SyntaxError> {
        let refuse = |cause: String| SyntaxError::at(span.start, cause);
        let too_deep = || refuse(format!("nested more than {MAX_DEPTH} levels deep"));
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let value =
                    scalar(&text, style, tag.as_deref()).map_err(|it| refuse(it.to_string()))?;
                let (places, bytes) = (Places { span, inner: None }, text.len() + BYTES_PER_VALUE);
                (Node { value, places, height: 0, bytes }, anchor)
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned();
                let mut node = node.ok_or_else(|| refuse("an alias cannot hold itself".into()))?;
                self.copy(&node, span)?;
                node.places.span = span;
                (node, 0)
            }
            _ if depth == MAX_DEPTH => return Err(too_deep()),
            Event::SequenceStart(_, Some(tag)) | Event::MappingStart(_, Some(tag))
                if !matches!(core_type(&tag), Some("seq" | "map" | "")) =>
            {
                return Err(refuse(foreign(&tag).to_string()));
            }
            Event::SequenceStart(anchor, _) => (self.list(span, depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.object(span, depth + 1)?, anchor),
            _ => return Err(refuse("expected a value".into())),
        };
        if depth + node.height > MAX_DEPTH {
            return Err(too_deep());
        }
        if anchor > 0 {
            self.copy(&node, span)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn copy(&mut self, node: &Node, span: Span) -> Result<(), SyntaxError> {
        self.copied += node.bytes;
        (self.copied <= MAX_COPIED_BYTES).then_some(()).ok_or_else(|| {
            let most = MAX_COPIED_BYTES >> 20;
            SyntaxError::at(span.start, format!("the aliases expand to more than {most} MiB"))
        })
    }

    fn list(&mut self, mut span: Span, depth: usize) -> Result<Node, SyntaxError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Node::list(span, items)),
                (event, at) => {
                    let item = self.node(event, at, depth)?;
                    span.end = item.places.span.end;
                    items.push(item);
                }
            }
        }
    }

    fn object(&mut self, mut span: Span, depth: usize) -> Result<Node, SyntaxError> {
        let (mut members, mut inner) = (Map::new(), IndexMap::new());
        let (mut merged, mut height, mut bytes) = (Vec::new(), 0, BYTES_PER_VALUE);
        loop {
            let (event, at) = self.next()?;
            if event == Event::MappingEnd {
                break;
            }
            let is_merge =
                matches!(&event, Event::Scalar(text, ScalarStyle::Plain, _, None) if text == "<<");
            let name = self.name(event, at, depth)?;
            let (event, start) = self.next()?;
            let mut node = self.node(event, start, depth)?;
            (height, bytes) = (height.max(node.height), bytes + name.len() + node.bytes);
            node.places.span.start = at.start;
            span.end = node.places.span.end;
            if is_merge {
                merged.extend(merge(node)?);
            } else if members.insert(name.clone(), node.value).is_some() {
                return Err(SyntaxError::at(at.start, format!("the key {name:?} is repeated")));
            } else {
                inner.insert(name, node.places);
            }
        }
        // The object's own members come before merged ones, and earlier merges before later ones.
        for (name, value, places) in merged {
            members.entry(&name).or_insert(value);
            inner.entry(name).or_insert(places);
        }
        let places = Places::holding(span, inner);
        Ok(Node { value: members.into(), places, height: height + 1, bytes })
    }

    /// A key such as `200` or `true` is the name that it is written as.
    fn name(&mut self, event: Event<'a>, at: Span, depth: usize) -> Result<String, SyntaxError> {
        if let Event::Scalar(text, _, 0, None) = event {
            return Ok(text.into_owned());
        }
        match self.node(event, at, depth)?.value {
            Value::String(name) => Ok(name),
            Value::Array(_) | Value::Object(_) => {
                Err(SyntaxError::at(at.start, "a key must be text, not a list or a mapping"))
            }
            other => Ok(other.to_string()),
        }
    }
}

/// The members that `<<` brings, from one mapping or a list of them.
fn merge(Node { value, places, .. }: Node) -> Result<Vec<(String, Value, Places)>, SyntaxError> {
    let within = |places: &Places, name: &str| {
        places.inner.as_ref().and_then(|inner| inner.get(name)).unwrap_or(places).clone()
    };
    let sources = match value {
        Value::Array(items) => (items.into_iter().enumerate())
            .map(|(index, item)| (item, within(&places, &index.to_string())))
            .collect(),
        value => vec![(value, places)],
    };
    let mut merged = Vec::new();
    for (source, places) in sources {
        let Value::Object(members) = source else {
            return Err(SyntaxError::at(places.span.start, "<< merges only mappings"));
        };
        for (name, value) in members {
            let places = within(&places, &name);
            merged.push((name, value, places));
        }
    }
    Ok(merged)
}

fn position(marker: &Marker) -> Position {
    Position { line: marker.line().max(1), column: marker.col() + 1 }
}

/// The name of a tag such as `!!str`. It is empty for a lone `!`.
fn core_type(tag: &Tag) -> Option<&str> {
    match tag.is_yaml_core_schema() {
        true => Some(&tag.suffix),
        false => (tag.handle.is_empty() && tag.suffix == "!").then_some(""),
    }
}

#[derive(Debug, thiserror::Error)]
enum NotJson {
    #[error("the tag {0} has no meaning in JSON")]
    Tag(String),
    #[error("{text:?} is not a !!{tag}")]
    Mistagged { text: String, tag: String },
    #[error("JSON has no NaN or Infinity")]
    NotFinite,
}

fn foreign(tag: &Tag) -> NotJson {
    NotJson::Tag(format!("{}{}", tag.handle, tag.suffix))
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, NotJson> {
    let Some(tag) = tag else {
        return if style == ScalarStyle::Plain { plain(text) } else { Ok(text.into()) };
    };
    let fits: fn(&Value) -> bool = match core_type(tag) {
        Some("" | "str" | "binary" | "timestamp") => return Ok(text.into()),
        Some("int" | "float") => Value::is_number,
        Some("bool") => Value::is_boolean,
        Some("null") => Value::is_null,
        _ => return Err(foreign(tag)),
    };
    Some(plain(text)?)
        .filter(fits)
        .ok_or_else(|| NotJson::Mistagged { text: text.into(), tag: tag.suffix.to_string() })
}

/// YAML 1.2's core schema, in which `no`, `on` and dates are text.
fn plain(text: &str) -> Result<Value, NotJson> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Err(NotJson::NotFinite);
    }
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => number(text, unsigned).map_or_else(|| text.into(), Value::Number),
    })
}

fn number(text: &str, unsigned: &str) -> Option<Number> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|it| !it.starts_with(['+', '-'])) {
            return bigdecimal::num_bigint::BigUint::parse_bytes(digits.as_bytes(), radix)
                .filter(|_| !digits.contains('_'))
                .and_then(|number| number.to_string().parse().ok());
        }
    }
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = whole.bytes().chain(fraction.bytes()).peekable();
    digits.peek()?;
    if !digits.all(|digit| digit.is_ascii_digit()) || exponent.contains(char::is_whitespace) {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let whole = Some(whole.trim_start_matches('0')).filter(|it| !it.is_empty()).unwrap_or("0");
    let point = match (mantissa.contains('.'), fraction) {
        (false, _) => "",
        (true, "") => ".0",
        (true, _) => ".",
    };
    format!("{sign}{whole}{point}{fraction}{exponent}").parse().ok()
}

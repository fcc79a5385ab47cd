//! Which control a form shows for a value, and what it starts with.

mod layout;
mod picking;
mod shape;
mod switching;

use docschema_core::json::pointer;
use docschema_core::schema::graph::Type;
use docschema_core::validate::{Issue, Segment};
use serde_json::{Map, Value};

use crate::kind::Kind;
pub use layout::schema_of_layout;
pub use picking::{name_of, named_like};
pub use shape::{Field, Shape};
pub use switching::Switching;

/// A schema may require itself; starting values stop at this depth.
const MAX_STARTING_DEPTH: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub enum Control {
    /// A line of text, read as a value of this kind.
    Line(Kind),
    Choice(Vec<Value>),
    /// The key of a document of this schema.
    Key(String),
    Object,
    List,
    Variants,
}

impl Shape {
    pub fn control(&self) -> Control {
        if let Some(values) = self.listed_values() {
            return Control::Choice(values.to_vec());
        }
        if self.offers_variants() {
            return Control::Variants;
        }
        match (self.kind(), self.get("x-references").as_str()) {
            (Kind::Object, _) => Control::Object,
            (Kind::List, _) => Control::List,
            (Kind::Boolean, _) => Control::Choice(vec![true.into(), false.into()]),
            (Kind::Null, _) => Control::Choice(vec![Value::Null]),
            (Kind::Text | Kind::Integer | Kind::Any, Some(schema)) => {
                Control::Key(schema.to_owned())
            }
            (kind, _) => Control::Line(kind),
        }
    }

    /// How to read what is typed over `value`. Text stays text wherever text is allowed.
    pub fn reading(&self, value: Option<&Value>) -> Kind {
        let is_text = value.and_then(Value::as_str).is_some_and(|text| !text.is_empty());
        let is_other = value.is_some_and(|value| !value.is_string() && !value.is_null());
        match self.control() {
            Control::Line(Kind::Any) if is_text => Kind::Text,
            Control::Line(Kind::Mixed) if !is_other && self.names_type(Type::String) => Kind::Text,
            Control::Line(kind) => kind,
            Control::Key(_) if self.kind() == Kind::Integer => Kind::Integer,
            Control::Key(_) => Kind::Text,
            _ => Kind::Any,
        }
    }

    /// What a value starts as when it is added: its default, or the least it must hold.
    pub fn starting_value(&self) -> Value {
        self.start(0).unwrap_or_else(|| "".into())
    }

    fn start(&self, depth: usize) -> Option<Value> {
        if let Some(default) = self.find("default") {
            return Some(default.clone());
        }
        match self.control() {
            _ if depth > MAX_STARTING_DEPTH => None,
            Control::Choice(mut values) if values.len() == 1 => values.pop(),
            Control::List => Some(Value::Array(Vec::new())),
            Control::Variants => self.variants().first()?.start(depth + 1),
            Control::Object => {
                let wanted =
                    |field: &Field| field.required || field.shape.find("default").is_some();
                let fields = self.fields().into_iter().filter(wanted);
                let members =
                    fields.filter_map(|field| Some((field.name, field.shape.start(depth + 1)?)));
                Some(members.collect::<Map<_, _>>().into())
            }
            Control::Line(_) | Control::Choice(_) | Control::Key(_) => None,
        }
    }

    /// The variant that `value` most resembles. It need not be valid.
    pub fn variant_of(&self, value: &Value) -> usize {
        let distance = |variant: &Shape| {
            let (mut wrong_tags, mut missing, mut undeclared) =
                (0, 0, value.as_object().map_or(0, Map::len));
            for field in variant.fields() {
                let Some(held) = value.get(&field.name) else {
                    missing += usize::from(field.required);
                    continue;
                };
                undeclared -= 1;
                wrong_tags += usize::from(field.shape.rules_out(held));
            }
            (variant.rules_out(value), wrong_tags, missing + undeclared)
        };
        let ranked = self.variants().into_iter().enumerate();
        ranked.min_by_key(|(_, variant)| distance(variant)).map_or(0, |(index, _)| index)
    }

    fn rules_out(&self, value: &Value) -> bool {
        match self.control() {
            Control::Choice(values) => !values.contains(value),
            _ => !self.kind().admits(value),
        }
    }
}

/// Sets or, with `None`, removes the value at `at`, whose parent must exist. A step past the end of
/// a list appends to it.
pub fn write(document: &mut Value, at: &str, value: Option<Value>) {
    let Some(((parent, _), key)) = at.rsplit_once('/').zip(pointer::segments(at).last()) else {
        return *document = value.unwrap_or_else(|| Map::new().into());
    };
    match (document.pointer_mut(parent), value) {
        (Some(Value::Object(members)), Some(value)) => drop(members.insert(key.into(), value)),
        (Some(Value::Object(members)), None) => drop(members.shift_remove(&*key)),
        (Some(Value::Array(items)), value) => {
            match (key.parse::<usize>().ok().filter(|index| *index < items.len()), value) {
                (Some(index), Some(value)) => items[index] = value,
                (Some(index), None) => drop(items.remove(index)),
                (None, value) => items.extend(value),
            }
        }
        _ => {}
    }
}

pub fn pointer_of(issue: &Issue) -> String {
    issue.path.iter().fold(String::new(), |at, step| match step {
        Segment::Field(name) => pointer::join(&at, name),
        Segment::Index(index) => format!("{at}/{index}"),
    })
}

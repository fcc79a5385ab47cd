//! What a schema expects of one input, and what the text in it then means.

use serde_json::{Number, Value};

use crate::json::{Kind, Node};
use crate::schema::graph::{self, Edge, NodeId};
use crate::validate::Segment;
use crate::validate::structure::{Structure, plain};

pub struct Field<'a> {
    structure: &'a Structure,
    /// The subschemas that may apply, less the branches that the form's own choices rule out.
    possible: Vec<NodeId>,
    /// Those of them that surely do.
    certain: Vec<NodeId>,
}

impl<'a> Field<'a> {
    pub fn new(structure: &'a Structure, seeds: &[NodeId], input: Option<Node<'_>>) -> Self {
        // For each tag of a subschema that the form fills in, whether it has one of its values.
        let agreement = |id| {
            let tags = structure.tags(id);
            tags.filter_map(|(name, values)| {
                let given = input?.member(name).filter(|given| !given.text().trim().is_empty())?;
                Some(values.iter().any(|value| means(given.text(), value)))
            })
        };
        let is_open = |id| agreement(id).all(|agrees| agrees);
        let condition = |holder: &graph::Node| {
            let id = holder.child(&Edge::If)?;
            agreement(id).reduce(|all, agrees| all && agrees)
        };
        let open =
            |holder: &graph::Node, edge| holder.children(edge).filter(|id| is_open(*id)).count();
        let possible = structure.expand(seeds, |holder, edge, id| match edge {
            Edge::Not | Edge::If => false,
            Edge::Then => condition(holder) != Some(false),
            Edge::AnyOf | Edge::OneOf => {
                is_open(id) || holder.children(edge).all(|id| !is_open(id))
            }
            _ => true,
        });
        let certain = structure.expand(seeds, |holder, edge, id| match edge {
            Edge::Then => condition(holder) == Some(true),
            Edge::Else => condition(holder) == Some(false),
            Edge::AnyOf => is_open(id) && open(holder, &Edge::AnyOf) == 1,
            Edge::OneOf => is_open(id) && open(holder, &Edge::OneOf) == 1,
            _ => false,
        });
        Self { structure, possible, certain }
    }

    pub fn child(&self, segment: &Segment, input: Option<Node<'_>>) -> Self {
        Self::new(self.structure, &self.structure.step(&self.possible, segment), input)
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> {
        self.certain.iter().flat_map(|id| self.structure[*id].required())
    }

    /// Whether some subschema asks for this type, by name or by describing its contents.
    pub fn takes(&self, kind: &str) -> bool {
        // Listed texts and lists are choices, and take no others.
        let is_open = |node: &&graph::Node| {
            node.listed_values().is_none() || matches!(kind, "null" | "boolean" | "number")
        };
        self.nodes().filter(is_open).any(|node| node.types().any(|own| own == kind))
    }

    pub fn takes_scalar(&self) -> bool {
        ["string", "number", "integer", "boolean"].iter().any(|kind| self.takes(kind))
    }

    /// Whether the schema is silent about the type.
    pub fn takes_anything(&self) -> bool {
        self.nodes()
            .all(|node| node.listed_values().is_none() && !node.keywords.contains_key("type"))
    }

    pub fn lists(&self, text: &str) -> bool {
        self.choices().any(|choice| choice == text)
    }

    /// Whether an item at this index has a meaning of its own.
    pub fn is_positional(&self, index: usize) -> bool {
        self.nodes().any(|node| node.child(&Edge::Item(index)).is_some())
    }

    pub fn needs_items(&self) -> bool {
        self.structure.values(&self.possible, "minItems").any(|least| least != 0)
    }

    /// Text stays text wherever the schema takes it, and where it spells nothing else.
    pub fn read(&self, text: &str) -> Value {
        if self.takes("string") || self.lists(text) {
            return text.into();
        }
        let takes_number = self.takes("number") || self.takes("integer");
        (number(text).filter(|_| takes_number).map(Value::Number))
            .or_else(|| checkbox(text).filter(|_| self.takes("boolean")).map(Value::Bool))
            .or_else(|| self.choices().find(|choice| means(text, choice)).cloned())
            .unwrap_or_else(|| text.into())
    }

    /// A hidden input followed by a checkbox of the same name: the last one counts.
    pub fn read_checkbox(&self, repeats: Node<'_>) -> Option<bool> {
        let all_text = repeats.children().all(|repeat| repeat.kind() == Kind::String);
        let last = repeats.children().last().filter(|_| all_text && self.takes("boolean"))?;
        checkbox(last.text())
    }

    fn nodes(&self) -> impl Iterator<Item = &'a graph::Node> {
        self.possible.iter().map(|id| &self.structure[*id])
    }

    fn choices(&self) -> impl Iterator<Item = &'a Value> {
        self.nodes().filter_map(graph::Node::listed_values).flatten()
    }
}

fn means(text: &str, value: &Value) -> bool {
    match value {
        Value::Bool(value) => checkbox(text) == Some(*value),
        _ => plain(value) == text,
    }
}

pub fn checkbox(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" | "1" => Some(true),
        "off" | "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// Takes what JSON does not but a number input sends or a person types: `+7`, `007`, `.5`, `5.`.
pub fn number(text: &str) -> Option<Number> {
    let text = text.trim();
    let sign = if text.starts_with('-') { "-" } else { "" };
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    digits.strip_prefix('.').unwrap_or(digits).chars().next().filter(char::is_ascii_digit)?;
    let digits = digits
        .strip_suffix('.')
        .filter(|whole| !whole.contains('.'))
        .unwrap_or(digits)
        .trim_start_matches('0');
    let zero = if digits.starts_with(|first: char| first.is_ascii_digit()) { "" } else { "0" };
    format!("{sign}{zero}{digits}").parse().ok()
}

//! What the text of a cell means in its field.

use serde_json::{Value, json};

use super::{DateOrder, Notation, TableError, date, number};
use crate::json;
use crate::schema::graph::{Applies, Graph, Node, NodeId, Type};
use crate::validate::typed_boolean;

const LEADING_ZEROS: &str =
    "a number would lose the leading zeros; make the field text, or remove them";
const ABRIDGED: &str = "its last digits were lost, as when a spreadsheet saves a long number; \
    save the column as text";

/// What a schema takes in one column. The default is any text.
#[derive(Default)]
pub(super) struct Takes {
    types: Vec<String>,
    /// The only texts, if it lists them. Sorted.
    choices: Vec<String>,
    is_date: bool,
    /// What the column itself shows of its dates.
    order: Option<DateOrder>,
}

impl Takes {
    pub fn new(graph: &Graph, seeds: Vec<NodeId>) -> Self {
        let nodes: Vec<_> =
            graph.applying(seeds, Applies::AsTest).into_iter().map(|id| &graph[id]).collect();
        let mut types: Vec<_> =
            nodes.iter().flat_map(|it| it.types().names()).map(str::to_owned).collect();
        types.sort_unstable();
        types.dedup();
        // Text is respelt only where nothing else would be valid.
        let texts = || nodes.iter().filter(|node| node.types().has(Type::String));
        let has_dates = |node: &&Node| node.format() == Some("date");
        let listed: Option<Vec<_>> = texts().map(|node| node.listed_values()).collect();
        let listed = listed.into_iter().flatten().flatten().filter_map(Value::as_str);
        let mut choices: Vec<_> = listed.map(str::to_owned).collect();
        choices.sort_unstable();
        choices.dedup();
        let is_date = texts().next().is_some() && texts().all(has_dates);
        Self { types, choices, is_date, order: None }
    }

    pub fn only(name: &str) -> Self {
        Self { types: vec![name.to_owned()], ..Self::default() }
    }

    pub fn dates(order: Option<DateOrder>) -> Self {
        Self { is_date: true, order, ..Self::default() }
    }

    /// Text stays text wherever the schema takes it. What fits no type stays text too, for
    /// validation to report.
    pub fn read(
        &self,
        field: &str,
        cell: &str,
        notation: Notation,
    ) -> Result<Option<Value>, TableError> {
        let takes = |name: &str| self.types.iter().any(|own| own == name);
        let is_text = self.types.is_empty() || takes("string");
        if cell.is_empty() || (!is_text && cell.trim().is_empty()) {
            return Ok(takes("null").then_some(Value::Null));
        }
        let ask =
            |question| TableError::Ambiguous { field: field.into(), cell: cell.into(), question };
        let value = if self.is_date {
            let question = "say whether the day or the month comes first, with the option `dates`";
            let order = notation.dates.or(self.order);
            date::read(cell, order).map_err(|_| ask(question))?.map(Value::from)
        } else if is_text {
            self.choice(cell).map(Value::from).or_else(|| object_id(cell))
        } else {
            let question = match notation.decimal {
                Some(_) => "that is not the decimal mark that the option `decimal` gives",
                None => {
                    "say whether the decimal mark is a point or a comma, with the option `decimal`"
                }
            };
            let number =
                (takes("number") || takes("integer")).then(|| number::read(cell, notation));
            let number = number.transpose().map_err(|_| ask(question))?.flatten();
            if number.is_some() && number::has_leading_zero(cell) {
                return Err(ask(LEADING_ZEROS));
            }
            if !takes("number") && number.as_ref().is_some_and(number::is_abridged) {
                return Err(ask(ABRIDGED));
            }
            (number.map(Value::Number))
                .or_else(|| takes("boolean").then(|| typed_boolean(cell).map(Value::Bool))?)
                .or_else(|| json::parse(cell.as_bytes()).ok().filter(|it: &Value| !it.is_number()))
        };
        Ok(Some(value.unwrap_or_else(|| cell.into())))
    }

    /// The one listed text that `cell` is, but for letter case and the space around it.
    fn choice(&self, cell: &str) -> Option<&str> {
        if self.choices.is_empty()
            || self.choices.binary_search_by(|own| own.as_str().cmp(cell)).is_ok()
        {
            return None;
        }
        let wanted = cell.trim().to_lowercase();
        let mut alike = self.choices.iter().filter(|own| own.to_lowercase() == wanted);
        alike.next().filter(|_| alike.next().is_none()).map(String::as_str)
    }
}

/// As `mongoexport` and Compass write one, with or without quotes.
fn object_id(cell: &str) -> Option<Value> {
    let digits = cell.strip_prefix("ObjectId(")?.strip_suffix(')')?.trim_matches(['"', '\'']);
    let is_id = digits.len() == 24 && digits.bytes().all(|it| it.is_ascii_hexdigit());
    is_id.then(|| json!({"$oid": digits}))
}

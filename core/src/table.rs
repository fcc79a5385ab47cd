//! Reads the rows of a table as documents, with the types that a schema gives its columns.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::json;
use crate::schema::Schema;
use crate::schema::graph::{Edge, Graph, NodeId};
use crate::set::OPTIONS;
use crate::validate::{typed_boolean, typed_number};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    #[error("the header names the field {0:?} twice, or both it and a field inside it")]
    Repeated(String),
    #[error("the header has {header} columns and this row has {row}")]
    Width { header: usize, row: usize },
    #[error("column {0} holds a value, but has no name in the header")]
    Unnamed(usize),
}

/// What each column of a header stands for.
pub struct Columns {
    fields: Fields,
    width: usize,
    unnamed: Vec<usize>,
}

type Fields = IndexMap<String, Field>;

enum Field {
    Cell { column: usize, types: Vec<String> },
    Group(Fields),
}

impl Columns {
    /// Without a schema every cell is text.
    pub fn new(header: &[&str], schema: Option<&Schema>) -> Result<Self, TableError> {
        let graph = schema.and_then(|schema| Graph::new(schema, OPTIONS).ok());
        let (mut fields, mut unnamed) = (Fields::new(), Vec::new());
        for (column, name) in header.iter().map(|name| name.trim()).enumerate() {
            if name.is_empty() {
                unnamed.push(column);
                continue;
            }
            let declared = graph.as_ref().and_then(|graph| locate(graph, vec![NodeId::ROOT], name));
            let (path, types) = declared.unwrap_or_else(|| (vec![name], Vec::new()));
            insert(&mut fields, &path, Field::Cell { column, types })
                .ok_or_else(|| TableError::Repeated(name.to_owned()))?;
        }
        Ok(Self { fields, width: header.len(), unnamed })
    }

    pub fn document(&self, row: &[&str]) -> Result<Value, TableError> {
        if row.len() != self.width {
            return Err(TableError::Width { header: self.width, row: row.len() });
        }
        match self.unnamed.iter().find(|column| !row[**column].trim().is_empty()) {
            Some(column) => Err(TableError::Unnamed(column + 1)),
            None => Ok(members(&self.fields, row).into()),
        }
    }
}

/// The path and types of the declared field that a column's name means: the name itself, the name
/// in another letter case, or names joined by dots.
fn locate<'g>(
    graph: &'g Graph,
    seeds: Vec<NodeId>,
    name: &str,
) -> Option<(Vec<&'g str>, Vec<String>)> {
    let scope = graph.applying(seeds);
    let declared = || scope.iter().flat_map(|id| graph[*id].properties());
    let find = |wanted: &str| {
        let exact = declared().find(|(own, _)| *own == wanted);
        let (found, _) =
            exact.or_else(|| declared().find(|(own, _)| own.eq_ignore_ascii_case(wanted)))?;
        Some((found, declared().filter(|(own, _)| *own == found).map(|(_, id)| id).collect()))
    };
    if let Some((found, seeds)) = find(name) {
        return Some((vec![found], types(graph, seeds)));
    }
    let (first, rest) =
        name.split_once('.').filter(|_| name.matches('.').count() < json::MAX_DEPTH)?;
    let (group, seeds) = find(first)?;
    let (mut path, types) = locate(graph, seeds, rest)?;
    path.insert(0, group);
    Some((path, types))
}

fn types(graph: &Graph, seeds: Vec<NodeId>) -> Vec<String> {
    let mut types: Vec<&str> = Vec::new();
    for node in graph.applying(seeds).into_iter().map(|id| &graph[id]) {
        match (node.listed_values(), node.keywords.get("type")) {
            (Some(values), _) => types.extend(values.iter().map(|value| match value {
                Value::Null => "null",
                Value::Bool(_) => "boolean",
                Value::Number(_) => "number",
                Value::String(_) => "string",
                Value::Array(_) => "array",
                Value::Object(_) => "object",
            })),
            (None, Some(Value::Array(names))) => {
                types.extend(names.iter().filter_map(Value::as_str))
            }
            (None, Some(name)) => types.extend(name.as_str()),
            (None, None) => types.extend(node.edges.iter().find_map(|(edge, _)| match edge {
                Edge::Property(_) => Some("object"),
                Edge::Item(_) | Edge::Items => Some("array"),
                _ => None,
            })),
        }
    }
    types.sort_unstable();
    types.dedup();
    types.into_iter().map(str::to_owned).collect()
}

/// `None` if the place is taken.
fn insert(fields: &mut Fields, path: &[&str], cell: Field) -> Option<()> {
    match path.split_first()? {
        (name, []) => fields.insert((*name).to_owned(), cell).is_none().then_some(()),
        (name, rest) => {
            match fields.entry((*name).to_owned()).or_insert(Field::Group(Fields::new())) {
                Field::Group(inner) => insert(inner, rest, cell),
                Field::Cell { .. } => None,
            }
        }
    }
}

fn members(fields: &Fields, row: &[&str]) -> Map<String, Value> {
    let value = |field: &Field| match field {
        Field::Cell { column, types } => read(row[*column], types),
        Field::Group(inner) => {
            let members = members(inner, row);
            members.values().any(|member| !member.is_null()).then(|| members.into())
        }
    };
    fields.iter().filter_map(|(name, field)| Some((name.clone(), value(field)?))).collect()
}

/// Text stays text wherever the schema takes it. What fits no type stays text too, for validation
/// to report.
fn read(cell: &str, types: &[String]) -> Option<Value> {
    let takes = |name: &str| types.iter().any(|own| own == name);
    let is_text = types.is_empty() || takes("string");
    if cell.is_empty() || (!is_text && cell.trim().is_empty()) {
        return takes("null").then_some(Value::Null);
    }
    let typed = || {
        let number = (takes("number") || takes("integer")).then(|| typed_number(cell)).flatten();
        (number.map(Value::Number))
            .or_else(|| takes("boolean").then(|| typed_boolean(cell).map(Value::Bool))?)
            .or_else(|| json::parse(cell.as_bytes()).ok())
    };
    Some((!is_text).then(typed).flatten().unwrap_or_else(|| cell.into()))
}

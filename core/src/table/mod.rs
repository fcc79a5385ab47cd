//! Reads the rows of a table as documents, with the types that a schema gives its columns.

mod number;

use indexmap::IndexMap;
use serde_json::{Map, Value};

pub use number::{DecimalMark, Notation};

use crate::json;
use crate::schema::Schema;
use crate::schema::graph::{Graph, NodeId};
use crate::set::OPTIONS;
use crate::validate::typed_boolean;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    #[error("the header names the field {0:?} twice, or both it and a field inside it")]
    Repeated(String),
    #[error("the header has {header} columns and this row has {row}{}", if *header == 1 { FIRST_ROW } else { "" })]
    Width { header: usize, row: usize },
    #[error("column {0} holds a value, but has no name in the header{FIRST_ROW}")]
    Unnamed(usize),
    #[error("the header names none of the schema's fields{FIRST_ROW}")]
    Foreign,
    #[error(
        "{field} is {cell:?}: say whether the file's decimal mark is a point or a comma (--decimal)"
    )]
    Ambiguous { field: String, cell: String },
}

const FIRST_ROW: &str = "; the file's first row must name the columns";

/// What each column of a header stands for.
pub struct Columns {
    fields: Fields,
    width: usize,
    unnamed: Vec<usize>,
    notation: Notation,
}

type Fields = IndexMap<String, Field>;

enum Field {
    Cell { column: usize, types: Vec<String> },
    Group(Fields),
}

impl Columns {
    /// Without a schema every cell is text.
    pub fn new(
        header: &[&str],
        schema: Option<&Schema>,
        notation: Notation,
    ) -> Result<Self, TableError> {
        let graph = schema.and_then(|schema| Graph::new(schema, OPTIONS).ok());
        let (mut fields, mut unnamed) = (Fields::new(), Vec::new());
        let has_fields = |graph: &Graph| !graph.declared_fields(&[NodeId::ROOT]).is_empty();
        let mut is_foreign = !header.is_empty() && graph.as_ref().is_some_and(has_fields);
        for (column, name) in header.iter().map(|name| name.trim()).enumerate() {
            if name.is_empty() {
                unnamed.push(column);
                continue;
            }
            let declared = graph.as_ref().and_then(|graph| locate(graph, vec![NodeId::ROOT], name));
            is_foreign &= declared.is_none();
            let (path, types) = declared.unwrap_or_else(|| (vec![name], Vec::new()));
            insert(&mut fields, &path, Field::Cell { column, types })
                .ok_or_else(|| TableError::Repeated(name.to_owned()))?;
        }
        (!is_foreign)
            .then_some(Self { fields, width: header.len(), unnamed, notation })
            .ok_or(TableError::Foreign)
    }

    pub fn document(&self, row: &[&str]) -> Result<Value, TableError> {
        if row.len() != self.width {
            return Err(TableError::Width { header: self.width, row: row.len() });
        }
        match self.unnamed.iter().find(|column| !row[**column].trim().is_empty()) {
            Some(column) => Err(TableError::Unnamed(column + 1)),
            None => Ok(members(&self.fields, row, self.notation)?.into()),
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
    let mut types: Vec<_> =
        graph.applying(seeds).into_iter().flat_map(|id| graph[id].types()).collect();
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

fn members(
    fields: &Fields,
    row: &[&str],
    notation: Notation,
) -> Result<Map<String, Value>, TableError> {
    let mut found = Map::with_capacity(fields.len());
    for (name, field) in fields {
        let value = match field {
            Field::Cell { column, types } => read(name, row[*column], types, notation)?,
            Field::Group(inner) => {
                let members = members(inner, row, notation)?;
                members.values().any(|member| !member.is_null()).then(|| members.into())
            }
        };
        found.extend(value.map(|value| (name.clone(), value)));
    }
    Ok(found)
}

/// Text stays text wherever the schema takes it. Words that fit no type stay text too, for
/// validation to report.
fn read(
    field: &str,
    cell: &str,
    types: &[String],
    notation: Notation,
) -> Result<Option<Value>, TableError> {
    let takes = |name: &str| types.iter().any(|own| own == name);
    let is_text = types.is_empty() || takes("string");
    if cell.is_empty() || (!is_text && cell.trim().is_empty()) {
        return Ok(takes("null").then_some(Value::Null));
    }
    if is_text {
        return Ok(Some(cell.into()));
    }
    let ambiguous = |_| TableError::Ambiguous { field: field.to_owned(), cell: cell.to_owned() };
    let number = (takes("number") || takes("integer")).then(|| notation.read(cell));
    let typed = (number.transpose().map_err(ambiguous)?.flatten().map(Value::Number))
        .or_else(|| takes("boolean").then(|| typed_boolean(cell).map(Value::Bool))?)
        .or_else(|| json::parse(cell.as_bytes()).ok().filter(|it: &Value| !it.is_number()));
    Ok(Some(typed.unwrap_or_else(|| cell.into())))
}

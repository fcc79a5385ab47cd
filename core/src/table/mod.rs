//! Reads the rows of a table as documents, with the types that a schema gives its columns.

mod cell;
mod date;
mod number;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use cell::Takes;
pub use date::DateOrder;
pub use number::DecimalMark;

use crate::json;
use crate::schema::Schema;
use crate::schema::graph::{Edge, Graph, NodeId};
use crate::set::OPTIONS;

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
    #[error("{field} is {cell:?}: {question}")]
    Ambiguous { field: String, cell: String, question: &'static str },
}

const FIRST_ROW: &str = "; the file's first row must name the columns";

/// What is known about how a file spells numbers and dates.
#[derive(Debug, Clone, Copy, Default)]
pub struct Notation {
    pub decimal: Option<DecimalMark>,
    pub dates: Option<DateOrder>,
    /// Spreadsheets put semicolons between cells where the decimal mark is a comma.
    pub has_semicolons: bool,
}

/// A cell that could mean two values.
struct Ambiguous;

/// What each column of a header stands for.
pub struct Columns {
    fields: Fields,
    width: usize,
    unnamed: Vec<usize>,
    notation: Notation,
}

type Fields = IndexMap<String, Field>;

enum Field {
    Cell { column: usize, takes: Takes },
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
        let mut is_foreign = !header.is_empty() && graph.as_ref().is_some_and(names_its_fields);
        for (column, name) in header.iter().map(|name| name.trim()).enumerate() {
            if name.is_empty() {
                unnamed.push(column);
                continue;
            }
            let declared = graph.as_ref().and_then(|graph| locate(graph, vec![NodeId::ROOT], name));
            is_foreign &= declared.is_none();
            let (path, takes) = declared.unwrap_or_else(|| (vec![name], Takes::default()));
            insert(&mut fields, &path, Field::Cell { column, takes })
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

/// Whether the schema is of a record rather than a map.
fn names_its_fields(graph: &Graph) -> bool {
    let mut edges = graph.applying(vec![NodeId::ROOT]).into_iter().flat_map(|id| &graph[id].edges);
    let is_map = edges.any(|(edge, child)| {
        matches!(edge, Edge::PatternProperty(_) | Edge::AdditionalProperties)
            && !graph[*child].is_boolean()
    });
    !is_map && !graph.declared_fields(&[NodeId::ROOT]).is_empty()
}

/// The path and types of the declared field that a column's name means: the name itself, the name
/// as a heading spells it, or names joined by dots.
fn locate<'g>(graph: &'g Graph, seeds: Vec<NodeId>, name: &str) -> Option<(Vec<&'g str>, Takes)> {
    let scope = graph.applying(seeds);
    let declared = || scope.iter().flat_map(|id| graph[*id].properties());
    let find = |wanted: &str| {
        let exact = declared().find(|(own, _)| *own == wanted);
        // `_id` and the like are the database's.
        let is_alike = |own: &str| {
            own.starts_with('_') == wanted.starts_with('_') && folded(own).eq(folded(wanted))
        };
        let (found, _) = exact.or_else(|| declared().find(|(own, _)| is_alike(own)))?;
        Some((found, declared().filter(|(own, _)| *own == found).map(|(_, id)| id).collect()))
    };
    if let Some((found, seeds)) = find(name) {
        return Some((vec![found], Takes::new(graph, seeds)));
    }
    let (first, rest) =
        name.split_once('.').filter(|_| name.matches('.').count() < json::MAX_DEPTH)?;
    let (group, seeds) = find(first)?;
    let (mut path, takes) = locate(graph, seeds, rest)?;
    path.insert(0, group);
    Some((path, takes))
}

/// `First Name` is `firstName` and `first_name`.
fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|it| !it.is_whitespace() && !"_-".contains(*it))
        .flat_map(char::to_lowercase)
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
            Field::Cell { column, takes } => takes.read(name, row[*column], notation)?,
            Field::Group(inner) => {
                let members = members(inner, row, notation)?;
                members.values().any(|member| !member.is_null()).then(|| members.into())
            }
        };
        found.extend(value.map(|value| (name.clone(), value)));
    }
    Ok(found)
}

//! Reads the rows of a table as documents, with the types that a schema gives its columns.

mod cell;
mod date;
pub mod formula;
mod guess;
mod header;
mod number;

use std::collections::BTreeMap;

use ahash::AHashMap;
use indexmap::IndexMap;
use serde_json::{Map, Value};

use cell::Takes;
pub use date::DateOrder;
use guess::Guess;
use header::{Place, Step};
pub use number::DecimalMark;

use crate::schema::graph::{Applies, Edge, Graph, NodeId};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    #[error("the header names the field {0:?} twice")]
    Repeated(String),
    #[error("the header names {0:?} but not the item before it; the items of a list count from 0")]
    Gap(String),
    #[error("this row fills {0:?} or its field in two ways, such as with a value and with a list")]
    Twice(String),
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
    root: Field,
    columns: Vec<Column>,
    notation: Notation,
}

struct Column {
    /// Empty for a column that must be.
    name: String,
    takes: Takes,
    /// The first column of the same field, as `tags[0]` is for `tags[1]`.
    family: usize,
}

/// Rows may differ in what a field is, so a header can give it a cell, members and items.
#[derive(Default)]
struct Field {
    /// The first column that is in it.
    first: usize,
    cell: Option<usize>,
    members: IndexMap<String, Field>,
    items: BTreeMap<usize, Field>,
}

/// What the rows so far show of each column's type.
#[derive(Default)]
pub struct Guesses(Vec<Guess>);

impl Columns {
    /// Without a schema every cell is text.
    pub fn new(
        header: &[&str],
        graph: Option<&Graph>,
        notation: Notation,
    ) -> Result<Self, TableError> {
        let names: Vec<_> = header.iter().map(|name| name.trim()).collect();
        let places = header::places(&names, graph);
        let is_foreign = !places.is_empty() && !places.iter().any(|place| place.is_declared);
        let (mut root, mut columns, mut families) = (Field::default(), Vec::new(), AHashMap::new());
        for (column, (name, Place { mut path, takes, .. })) in names.iter().zip(places).enumerate()
        {
            if !name.is_empty() && root.at(&path, column).cell.replace(column).is_some() {
                return Err(TableError::Repeated((*name).to_owned()));
            }
            path.iter_mut().for_each(|step| {
                if let Step::Index(index) = step {
                    *index = 0;
                }
            });
            let family = *families.entry(path).or_insert(column);
            columns.push(Column { name: (*name).to_owned(), takes, family });
        }
        if is_foreign && graph.is_some_and(names_its_fields) {
            return Err(TableError::Foreign);
        }
        match root.after_gap() {
            Some(column) => Err(TableError::Gap(names[column].to_owned())),
            None => Ok(Self { root, columns, notation }),
        }
    }

    /// The same header, with the types that another schema gives it.
    pub fn under(&self, graph: &Graph) -> Result<Self, TableError> {
        let header: Vec<_> = self.columns.iter().map(|column| &*column.name).collect();
        Self::new(&header, Some(graph), self.notation)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// An `ObjectId(…)` in it is in Extended JSON.
    pub fn document(&self, row: &[&str]) -> Result<Value, TableError> {
        if row.len() != self.columns.len() {
            return Err(TableError::Width { header: self.columns.len(), row: row.len() });
        }
        let is_stray =
            |(own, cell): (&Column, &&str)| own.name.is_empty() && !cell.trim().is_empty();
        match self.columns.iter().zip(row).position(is_stray) {
            Some(column) => Err(TableError::Unnamed(column + 1)),
            None => Ok(self.members(&self.root, row)?.into()),
        }
    }

    pub fn observe(&self, row: &[&str], Guesses(guesses): &mut Guesses) {
        // Its cells may be under other columns than their own.
        if row.len() != self.columns.len() {
            return;
        }
        guesses.resize_with(self.columns.len(), Guess::default);
        for (column, cell) in self.columns.iter().zip(row) {
            guesses[column.family].add(cell, self.notation);
        }
    }

    /// Gives each column the type that all its cells have.
    pub fn adopt(&mut self, Guesses(guesses): &Guesses) {
        for column in &mut self.columns {
            column.takes = guesses.get(column.family).map(Guess::takes).unwrap_or_default();
        }
    }

    fn members(&self, field: &Field, row: &[&str]) -> Result<Map<String, Value>, TableError> {
        let mut found = Map::with_capacity(field.members.len());
        for (name, member) in &field.members {
            found.extend(self.value(member, row)?.map(|value| (name.clone(), value)));
        }
        Ok(found)
    }

    fn value(&self, field: &Field, row: &[&str]) -> Result<Option<Value>, TableError> {
        let read = |column: usize| {
            let Column { name, takes, .. } = &self.columns[column];
            takes.read(name, row[column], self.notation)
        };
        let cell = field.cell.map(read).transpose()?.flatten();
        if field.members.is_empty() && field.items.is_empty() {
            return Ok(cell);
        }
        let members = self.members(field, row)?;
        let object = members.values().any(|member| !member.is_null()).then(|| members.into());
        // An empty cell among the items keeps the later ones in their places.
        let item = |item| self.value(item, row).map(Option::unwrap_or_default);
        let mut items: Vec<Value> = field.items.values().map(item).collect::<Result<_, _>>()?;
        while items.pop_if(|last| last.is_null()).is_some() {}
        let list = (!items.is_empty()).then(|| items.into());
        match (cell, object, list) {
            (cell, None, None) => Ok(cell),
            (None | Some(Value::Null), inner, None) | (None | Some(Value::Null), None, inner) => {
                Ok(inner)
            }
            _ => Err(TableError::Twice(self.columns[field.first].name.clone())),
        }
    }
}

impl Field {
    fn at(&mut self, path: &[Step<'_>], column: usize) -> &mut Self {
        let new = || Self { first: column, ..Self::default() };
        path.iter().fold(self, |field, step| match *step {
            Step::Name(name) => field.members.entry(name.to_owned()).or_insert_with(new),
            Step::Index(index) => field.items.entry(index).or_insert_with(new),
        })
    }

    /// The column of an item whose list lacks the one before it.
    fn after_gap(&self) -> Option<usize> {
        let stray = self.items.iter().enumerate().find(|(expected, (index, _))| expected != *index);
        let mut inner = self.members.values().chain(self.items.values());
        stray.map(|(_, (_, item))| item.first).or_else(|| inner.find_map(Self::after_gap))
    }
}

/// Whether the schema is of a record rather than a map.
fn names_its_fields(graph: &Graph) -> bool {
    let mut edges =
        graph.applying([NodeId::ROOT], Applies::AsTest).into_iter().flat_map(|id| &graph[id].edges);
    let is_map = edges.any(|(edge, child)| {
        matches!(edge, Edge::PatternProperty(_) | Edge::AdditionalProperties)
            && !graph[*child].is_boolean()
    });
    !is_map && !graph.declared_fields(&[NodeId::ROOT]).is_empty()
}

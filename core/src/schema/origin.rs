//! Which file each part of a schema was read from, and where in it.

use std::cell::RefCell;
use std::sync::Arc;

use super::Schema;
use super::file::SchemaFile;
use crate::json::{Locator, Span, pointer};

#[derive(Debug, Clone)]
pub struct Origin {
    /// The pointer to the part in the schema.
    pub at: String,
    pub file: Arc<SchemaFile>,
    /// The pointer to it in the file.
    pub pointer: String,
}

impl Origin {
    /// The part as a command's argument would name it: `FILE` or `FILE#POINTER`.
    pub fn name(&self) -> String {
        let separator = if self.pointer.is_empty() { "" } else { "#" };
        format!("{}{separator}{}", self.file.name(), self.pointer)
    }
}

impl Schema {
    /// The whole comes first, and then what it refers to. A schema that is in no file has none.
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    /// The part that holds `pointer`, and the pointer within that part.
    pub fn origin<'p>(&self, pointer: &'p str) -> Option<(&Origin, &'p str)> {
        self.origins.iter().rev().find_map(|it| Some((it, pointer::within(pointer, &it.at)?)))
    }

    pub fn locator(&self) -> Option<SchemaLocator<'_>> {
        (!self.origins.is_empty()).then(|| SchemaLocator(self, Spans::default()))
    }
}

/// Finds lines and columns in any number of files, and indexes each file once.
#[derive(Default)]
pub struct Spans<'a>(RefCell<Vec<(&'a SchemaFile, Locator<'a>)>>);

impl<'a> Spans<'a> {
    /// The span of `pointer` in the file that its [`Schema::origin`] names.
    pub fn of(&self, schema: &'a Schema, pointer: &str) -> Option<Span> {
        let (origin, rest) = schema.origin(pointer)?;
        self.in_file(&origin.file, &format!("{}{rest}", origin.pointer))
    }

    pub(super) fn in_file(&self, file: &'a SchemaFile, pointer: &str) -> Option<Span> {
        #[cfg(feature = "yaml")]
        if let Some(places) = &file.yaml {
            return Some(places.span(pointer));
        }
        let mut indexed = self.0.borrow_mut();
        let known = indexed.iter().position(|(own, _)| std::ptr::eq(*own, file));
        let index = known.unwrap_or_else(|| {
            indexed.push((file, Locator::new(file.text())));
            indexed.len() - 1
        });
        indexed[index].1.span(pointer)
    }
}

/// [`Spans`] for one schema.
pub struct SchemaLocator<'a>(&'a Schema, Spans<'a>);

impl SchemaLocator<'_> {
    pub fn span(&self, pointer: &str) -> Option<Span> {
        self.1.of(self.0, pointer)
    }
}

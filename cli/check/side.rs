//! One side of a comparison: its schemas, and the files that they lie in.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use docschema_core::compat::Place;
use docschema_core::json::Span;
use docschema_core::schema::file::{Contents, SchemaFile};
use docschema_core::schema::{Resources, Schema, SchemaError, Spans};
use docschema_core::set::{Catalog, Release};

use crate::files::{self, Names, Reading};

pub struct Side {
    pub label: String,
    pub content: Contents,
}

impl Side {
    pub fn pair(old: &Path, new: &Path, reading: &Reading) -> Result<[Self; 2]> {
        let [before, after] = reading.sources.sides(old, new)?;
        let side = |path, content| Self { label: files::label(path), content };
        Ok([side(old, before), side(new, after)])
    }

    /// With each schema as it would be published.
    pub fn drafts(path: &Path, reading: &Reading) -> Result<Self> {
        let content = reading.sources.contents(path, None, Names::Bucket)?;
        Ok(Self { label: files::label(path), content })
    }

    pub fn stored(label: &str, release: &Release) -> Self {
        Self { label: label.to_owned(), content: Contents::One(release.schema()) }
    }

    pub fn stored_set(catalog: &Catalog) -> Self {
        let history = catalog.history();
        let current = |name: &str| Some((name.to_owned(), history.current(name)?.schema()));
        let content = Contents::Set(history.set().names().filter_map(current).collect());
        Self { label: "the bucket".to_owned(), content }
    }

    pub fn with_resources(mut self, resources: Resources) -> Self {
        if let Contents::One(schema) = self.content {
            self.content = Contents::One(schema.with_resources(resources));
        }
        self
    }

    /// A lone schema's name is empty.
    fn schema(&self, name: &str) -> Option<&Schema> {
        match &self.content {
            Contents::One(schema) => name.is_empty().then_some(schema),
            Contents::Set(schemas) => schemas.get(name),
        }
    }

    pub fn invalid(&self, name: &str, error: SchemaError) -> anyhow::Error {
        match self.schema(name).filter(|schema| !schema.origins().is_empty()) {
            Some(schema) => {
                let span = || Spans::default().of(schema, &error.pointer);
                let position = error.position.or_else(|| Some(span()?.start));
                files::blame(schema, SchemaError { position, ..error })
            }
            None => {
                let schema = if name.is_empty() { &self.label } else { name };
                anyhow::Error::from(error).context(schema.to_owned())
            }
        }
    }

    pub fn index(&self) -> Index<'_> {
        Index { side: self, spans: Spans::default(), lines: RefCell::default() }
    }
}

/// Finds places in a side's files.
pub struct Index<'a> {
    side: &'a Side,
    spans: Spans<'a>,
    lines: RefCell<HashMap<&'a str, Vec<&'a str>>>,
}

pub struct Location<'a> {
    /// A file, or for a schema that is in none, its name and a pointer.
    pub label: String,
    pub excerpt: Option<Excerpt<'a>>,
}

pub struct Excerpt<'a> {
    pub span: Span,
    /// The line on which the span starts.
    pub line: &'a str,
}

impl<'a> Index<'a> {
    /// `place` is from the report on the schema `name`.
    pub fn locate(&self, name: &str, place: &Place) -> Location<'a> {
        let Some((file, span)) = self.find(name, place) else {
            let own = if name.is_empty() { &self.side.label } else { name };
            let label = format!("{}#{}", place.document.as_deref().unwrap_or(own), place.pointer);
            return Location { label, excerpt: None };
        };
        let mut lines = self.lines.borrow_mut();
        let lines = lines.entry(file.name()).or_insert_with(|| file.text().lines().collect());
        let excerpt =
            span.and_then(|span| Some(Excerpt { span, line: lines.get(span.start.line - 1)? }));
        Location { label: file.name().to_owned(), excerpt }
    }

    /// A place's `document` is a part that the schema took from elsewhere, or another of its set.
    fn find(&self, name: &str, place: &Place) -> Option<(&'a SchemaFile, Option<Span>)> {
        let own = self.side.schema(name)?;
        let document = place.document.as_deref();
        if let Some(origin) = own.origins().iter().find(|it| document == Some(&it.name())) {
            return Some((&origin.file, place.span));
        }
        let holder = document.map_or(Some(own), |name| self.side.schema(name))?;
        let span = place.span.or_else(|| self.spans.of(holder, &place.pointer));
        Some((&holder.origin(&place.pointer)?.0.file, span))
    }
}

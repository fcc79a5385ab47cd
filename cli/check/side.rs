//! One side of a comparison: its schemas, and the files that they lie in.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use docschema_core::compat::{self, Place};
use docschema_core::json::{Locator, Span, pointer};
use docschema_core::schema::{Resources, Schema, SchemaError};
use docschema_core::set::{Catalog, Release, SchemaSet};

use crate::files::{self, Reading};

pub enum Content {
    One(Schema),
    Set(SchemaSet),
}

pub struct Side {
    pub label: String,
    pub content: Content,
    /// Labels and texts; none for schemas from a bucket.
    files: Vec<(String, Schema)>,
    /// For each schema, its file and the pointer to it there. A lone schema's name is empty.
    homes: HashMap<String, (usize, String)>,
}

impl Side {
    fn new(label: String, content: Content) -> Self {
        Self { label, content, files: Vec::new(), homes: HashMap::new() }
    }

    pub fn read(path: &Path, reading: &Reading) -> Result<Self> {
        if path.is_dir() {
            return Self::folder(path);
        }
        let (label, file) = (files::label(path), files::schema(path)?);
        let (content, homes) = match compat::as_set(file.value()) {
            Some(set) => {
                let home = |name: &str| (name.to_owned(), (0, pointer::join("", name)));
                let homes = set.names().map(home).collect();
                (Content::Set(set), homes)
            }
            None => {
                let schema = file.clone().with_resources(reading.resources()?);
                (Content::One(schema), HashMap::from([Default::default()]))
            }
        };
        Ok(Self { files: vec![(label.clone(), file)], homes, ..Self::new(label, content) })
    }

    /// Each `.json` file below `root` is a schema, named by its path without that ending.
    fn folder(root: &Path) -> Result<Self> {
        let (mut set, mut files, mut homes) = (SchemaSet::default(), Vec::new(), HashMap::new());
        for entry in walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
            {
                let inside = path.strip_prefix(root)?.with_extension("");
                let name = inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                let file = files::schema(&path)?;
                set.insert(&name, file.value().clone());
                homes.insert(name, (files.len(), String::new()));
                files.push((files::label(&path), file));
            }
        }
        ensure!(!files.is_empty(), "{} holds no .json file", root.display());
        Ok(Self { files, homes, ..Self::new(files::label(root), Content::Set(set)) })
    }

    pub fn stored(label: &str, release: &Release) -> Self {
        Self::new(label.to_owned(), Content::One(release.schema()))
    }

    pub fn stored_set(catalog: &Catalog) -> Self {
        Self::new("the bucket".to_owned(), Content::Set(catalog.history().set().clone()))
    }

    pub fn with_resources(mut self, resources: Resources) -> Self {
        if let Content::One(schema) = self.content {
            self.content = Content::One(schema.with_resources(resources));
        }
        self
    }

    pub fn invalid(&self, name: &str, error: SchemaError) -> anyhow::Error {
        let place = Place { pointer: error.pointer.clone(), ..Place::default() };
        let Location { label, excerpt } = self.index().locate(name, &place);
        let position = error.position.or(excerpt.map(|excerpt| excerpt.span.start));
        anyhow!(SchemaError { position, ..error }).context(label)
    }

    pub fn index(&self) -> Index<'_> {
        let texts = self.files.iter().map(|(_, file)| file.text().unwrap_or_default());
        let texts = texts.map(|text| text.trim_start_matches('\u{feff}'));
        let files = texts.map(|text| (Locator::new(text), text.lines().collect())).collect();
        Index { side: self, files }
    }
}

/// Finds places in a side's files.
pub struct Index<'a> {
    side: &'a Side,
    files: Vec<(Locator<'a>, Vec<&'a str>)>,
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
        let name = place.document.as_deref().unwrap_or(name);
        let Some((file, prefix)) = self.side.homes.get(name) else {
            let schema = if name.is_empty() { &self.side.label } else { name };
            return Location { label: format!("{schema}#{}", place.pointer), excerpt: None };
        };
        let (locator, lines) = &self.files[*file];
        let span = place.span.or_else(|| locator.span(&format!("{prefix}{}", place.pointer)));
        let excerpt =
            span.and_then(|span| Some(Excerpt { span, line: lines.get(span.start.line - 1)? }));
        Location { label: self.side.files[*file].0.clone(), excerpt }
    }
}

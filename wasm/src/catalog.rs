//! A bucket's schemas: which one a document answers to, and what is needed to compile it.

use docschema_core::json::{self, Document};
use docschema_core::set::{self, History, Release, Settings, Unresolved};
use docschema_core::validate::{Issue, Segment};
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::to_value;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::input;

#[wasm_bindgen]
pub struct Catalog(set::Catalog);

/// The part of the server's answer to `GET /history` that decides verdicts.
#[derive(Deserialize)]
struct Fetched {
    history: History,
    settings: Settings,
}

#[derive(Serialize)]
struct Named<'a> {
    name: &'a str,
    version: String,
}

impl<'a> From<&'a Release> for Named<'a> {
    fn from(release: &'a Release) -> Self {
        Self { name: &release.name, version: release.version.to_string() }
    }
}

#[derive(Serialize)]
struct Sources<'a> {
    version: String,
    text: String,
    schemas: Vec<(&'a str, String)>,
}

#[derive(Serialize)]
struct Resolution<'a> {
    release: Option<Named<'a>>,
    issue: Option<Issue>,
}

#[wasm_bindgen]
impl Catalog {
    #[wasm_bindgen(constructor)]
    pub fn new(text: &str) -> Result<Self, Failure> {
        let Fetched { history, settings } = json::parse(text.as_bytes())?;
        Ok(Self(set::Catalog::new(history, settings)))
    }

    pub fn releases(&self) -> Result<JsValue, Failure> {
        let history = self.0.history();
        let current = history.names().filter_map(|name| history.current(name));
        Ok(to_value(&current.map(Named::from).collect::<Vec<_>>())?)
    }

    pub fn schema(&self, name: &str, version: Option<String>) -> Result<JsValue, Failure> {
        let release = self.0.release(name, version.as_deref())?;
        let schemas = release.state.iter().map(|(name, schema)| (name, schema.to_string()));
        let (version, text) = (release.version.to_string(), release.value.to_string());
        Ok(to_value(&Sources { version, text, schemas: schemas.collect() })?)
    }

    pub fn resolve(&self, length: usize) -> Result<JsValue, Failure> {
        let resolved = input::read(length, |text| {
            Document::parse_live(text).map(|document| self.0.resolve(&self.0.tags(&document)))
        })?;
        let resolution = match resolved {
            Ok(release) => Resolution { release: release.map(Named::from), issue: None },
            Err(unresolved) => Resolution { release: None, issue: Some(issue(&unresolved)) },
        };
        Ok(to_value(&resolution)?)
    }

    pub fn stamp(&self, length: usize, name: &str) -> Result<String, Failure> {
        let release = self.0.release(name, None)?;
        input::read(length, |text| {
            let document = Document::parse_live(text)?;
            let tags = self.0.tags(&document);
            let stamped = match tags.schema {
                Some(_) => text.to_vec(),
                None => set::stamp(text, &tags, name, release.version),
            };
            Ok(String::from_utf8_lossy(&stamped).into_owned())
        })
    }
}

impl From<Unresolved> for Failure {
    fn from(error: Unresolved) -> Self {
        Self::input(error)
    }
}

/// Puts the fault on the tag that names what the bucket lacks.
fn issue(error: &Unresolved) -> Issue {
    let tag =
        if matches!(error, Unresolved::Schema(_)) { set::SCHEMA_FIELD } else { set::VERSION_FIELD };
    Issue {
        path: vec![Segment::Field(tag.into())],
        keyword: tag.into(),
        message: error.to_string(),
    }
}

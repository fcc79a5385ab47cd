//! A compiled schema. Each document is the first `length` bytes of the input buffer.

use std::borrow::Cow;

use docschema_core::json::{self, Document, SyntaxError};
use docschema_core::validate::{self, FormOptions, Issue, Messages, Validator};
use serde::Serialize;
use serde_json::Value;
use serde_wasm_bindgen::{from_value, to_value};
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::input;
use crate::source::{Settings, schema_of};

#[wasm_bindgen]
pub struct Compiled {
    validator: Validator,
    messages: Messages,
}

#[derive(Serialize)]
struct Submission {
    text: String,
    issues: Vec<Issue>,
}

#[wasm_bindgen]
impl Compiled {
    /// The input holds the schema. `wording` holds the JSON text of sets of messages, each laid over the one before.
    #[wasm_bindgen(constructor)]
    pub fn new(
        length: usize,
        written: bool,
        settings: JsValue,
        wording: JsValue,
    ) -> Result<Self, Failure> {
        let settings: Settings = from_value(settings)?;
        let schema = input::read(length, |text| schema_of(text, written))?;
        let schema = schema.with_resources(settings.resources()?);
        let validator = Validator::new(&schema, settings.options(&schema))?;
        let layers: Vec<String> = from_value(wording)?;
        let messages =
            layers.iter().try_fold(Messages::default(), |under, text| over(under, text))?;
        Ok(Self { validator, messages })
    }

    /// `live` is for the text of a JavaScript value, which may hold `NaN`. Malformed text gives
    /// `None`, and `explain` says why: a `Result` would cost every call a JavaScript array.
    pub fn accepts(&self, length: usize, live: bool) -> Option<bool> {
        input::read(length, |text| Some(self.validator.accepts(&document(text, live).ok()?)))
    }

    pub fn explain(
        &self,
        length: usize,
        live: bool,
        wording: Option<String>,
    ) -> Result<JsValue, Failure> {
        let messages = self.messages_with(wording)?;
        let issues = input::read(length, |text| {
            document(text, live).map(|it| self.validator.explain(&it, &messages))
        })?;
        Ok(to_value(&issues)?)
    }

    /// The input holds the fields as an object or, with `entries`, as pairs of name and value.
    #[wasm_bindgen(js_name = checkForm)]
    pub fn check_form(
        &self,
        length: usize,
        entries: bool,
        keep_empty_strings: bool,
        wording: Option<String>,
    ) -> Result<JsValue, Failure> {
        let (messages, options) =
            (self.messages_with(wording)?, FormOptions { keep_empty_strings });
        let checked = input::read(length, |text| -> Result<_, SyntaxError> {
            Ok(if entries {
                let entries: Vec<(String, Value)> = json::parse(text)?;
                self.validator.check_entries(&entries, options, &messages)
            } else {
                self.validator.check_form(&Document::parse_live(text)?, options, &messages)
            })
        })?;
        let read = checked.map_err(Failure::input)?;
        Ok(to_value(&Submission { text: read.value.to_string(), issues: read.issues })?)
    }
}

impl Compiled {
    fn messages_with(&self, wording: Option<String>) -> Result<Cow<'_, Messages>, Failure> {
        let Some(text) = wording else { return Ok(Cow::Borrowed(&self.messages)) };
        over(self.messages.clone(), &text).map(Cow::Owned)
    }
}

fn over(under: Messages, text: &str) -> Result<Messages, Failure> {
    let invalid = |error: SyntaxError| Failure::input(format!("invalid messages: {}", error.cause));
    Ok(under.with(json::parse(text.as_bytes()).map_err(invalid)?))
}

fn document(text: &[u8], live: bool) -> Result<Document<'_>, SyntaxError> {
    if live { Document::parse_live(text) } else { Document::parse(text) }
}

/// JSON Lines that arrive in pieces. `push` and `finish` give the failures they found.
#[wasm_bindgen]
pub struct Lines {
    lines: validate::Lines,
    messages: Messages,
}

#[wasm_bindgen]
impl Lines {
    #[wasm_bindgen(constructor)]
    pub fn new(compiled: &Compiled, wording: Option<String>) -> Result<Self, Failure> {
        let messages = compiled.messages_with(wording)?.into_owned();
        Ok(Self { lines: validate::Lines::default(), messages })
    }

    pub fn push(&mut self, compiled: &Compiled, length: usize) -> Result<JsValue, Failure> {
        let push = |piece: &[u8]| self.lines.push(&compiled.validator, &self.messages, piece);
        Ok(to_value(&input::read(length, push))?)
    }

    pub fn finish(&mut self, compiled: &Compiled) -> Result<JsValue, Failure> {
        Ok(to_value(&self.lines.finish(&compiled.validator, &self.messages))?)
    }

    #[wasm_bindgen(getter)]
    pub fn valid(&self) -> f64 {
        self.lines.valid as f64
    }

    #[wasm_bindgen(getter)]
    pub fn invalid(&self) -> f64 {
        self.lines.invalid as f64
    }
}

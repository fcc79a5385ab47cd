//! The exports behind `docschema/compact`: stored encodings.

use docschema_core::compact::{self, Encoding, EncodingError, EncodingKind, Nested};
use docschema_core::json::{self, Document};
use serde_json::json;
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::input;

pub fn text(bytes: Vec<u8>) -> Result<String, Failure> {
    String::from_utf8(bytes).map_err(|error| Failure::input(error.to_string()))
}

#[wasm_bindgen]
pub struct Encodings(compact::Encodings);

#[wasm_bindgen]
impl Encodings {
    #[wasm_bindgen(constructor)]
    pub fn new(text: &str) -> Result<Self, Failure> {
        Ok(Self(json::parse(text.as_bytes())?))
    }

    pub fn encode(
        &self,
        length: usize,
        encoding: JsValue,
        layout: Option<String>,
    ) -> Result<String, Failure> {
        let (encoding, layout): (EncodingKind, _) =
            (from_value(encoding)?, layout.map(|id| self.0.layouts.get(&id)));
        if encoding.has_layout() && layout.is_none() {
            return Err(Failure::input(format!("the {encoding} form needs a layout")));
        }
        input::read(length, |given| {
            let document = Document::parse(given)?;
            let encoding = Encoding::new(encoding, layout.transpose()?);
            let stored = self.0.encode(&document, encoding, &Nested::default())?;
            text(stored.unwrap_or_else(|| document.to_text()))
        })
    }

    /// Unless these encodings are known to be `current`, what they lack gives nothing, not an error.
    pub fn decode(&self, length: usize, current: bool) -> Result<Option<String>, Failure> {
        input::read(length, |stored| {
            let mut document = Document::parse(stored)?;
            match self.0.decode(&mut document) {
                Err(error) if error.may_be_stale() && !current => return Ok(None),
                decoded => decoded.or_else(|error| self.0.settle(&document, error))?,
            };
            text(document.to_text()).map(Some)
        })
    }
}

#[wasm_bindgen(js_name = checkLayout)]
pub fn check_layout(old: &str, new: &str) -> Result<String, Failure> {
    let report = compact::check(&json::parse(old.as_bytes())?, &json::parse(new.as_bytes())?);
    Ok(json!(report).to_string())
}

impl From<EncodingError> for Failure {
    fn from(error: EncodingError) -> Self {
        match error {
            EncodingError::Syntax(error) => error.into(),
            _ => Self::input(error.to_string()),
        }
    }
}

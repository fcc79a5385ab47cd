//! The exports behind `docschema/compact`: stored forms and batches.

use docschema_core::compact::batch::{self, Batch, BatchForm, Column, Labels, Paging};
use docschema_core::compact::{self, Encoding, Form, FormError};
use docschema_core::json::{self, Document};
use serde_json::json;
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::input;

fn text(bytes: Vec<u8>) -> Result<String, Failure> {
    String::from_utf8(bytes).map_err(|error| Failure::input(error.to_string()))
}

#[wasm_bindgen]
pub struct Forms(compact::Forms);

#[wasm_bindgen]
impl Forms {
    #[wasm_bindgen(constructor)]
    pub fn new(text: &str) -> Result<Self, Failure> {
        Ok(Self(json::parse(text.as_bytes())?))
    }

    pub fn encode(
        &self,
        length: usize,
        form: JsValue,
        layout: Option<String>,
    ) -> Result<String, Failure> {
        let (form, layout): (Form, _) =
            (from_value(form)?, layout.map(|id| self.0.layouts.get(&id)));
        if form.has_layout() && layout.is_none() {
            return Err(Failure::input(format!("the {form} form needs a layout")));
        }
        input::read(length, |given| {
            let document = Document::parse(given)?;
            let stored = self.0.encode(&document, Encoding::new(form, layout.transpose()?))?;
            text(stored.unwrap_or_else(|| document.to_text()))
        })
    }

    /// Unless these forms are known to be `current`, what they lack gives nothing, not an error.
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

#[wasm_bindgen(js_name = encodeBatch)]
pub fn encode_batch(length: usize, form: JsValue) -> Result<Vec<u8>, Failure> {
    let form: BatchForm = from_value(form)?;
    Ok(input::read(length, |documents| batch::encode(documents, &Paging::default(), form))?)
}

/// The JSON of what the server said beside the documents, and of the documents.
#[wasm_bindgen(js_name = decodeBatch)]
pub fn decode_batch(length: usize) -> Result<Vec<String>, Failure> {
    input::read(length, |bytes| {
        let batch = Batch::read(bytes)?;
        Ok(vec![json!(batch.paging).to_string(), text(batch.documents()?)?])
    })
}

#[wasm_bindgen]
extern "C" {
    /// Takes copies: the slices are views of this module's memory.
    pub type ColumnSink;

    #[wasm_bindgen(method)]
    fn numbers(this: &ColumnSink, field: &str, numbers: &[f64]);

    #[wasm_bindgen(method)]
    fn coded(this: &ColumnSink, field: &str, codes: &[i32], labels: &str, is_json: bool);
}

/// Gives each column to `sink`, and returns the JSON of the batch's count and paging.
#[wasm_bindgen(js_name = readColumns)]
pub fn read_columns(
    length: usize,
    fields: Option<Vec<String>>,
    sink: &ColumnSink,
) -> Result<String, Failure> {
    input::read(length, |bytes| {
        let batch = Batch::read(bytes)?;
        let chosen = fields.as_ref().map(|fields| fields.iter().map(String::as_str).collect());
        let fields = chosen.unwrap_or_else(|| batch.fields());
        for (field, column) in fields.iter().zip(batch.columns(&fields)?) {
            match column {
                Column::Numbers(numbers) => sink.numbers(field, &numbers),
                Column::Coded { labels: Labels::Lines(lines), codes } => {
                    sink.coded(field, &codes, &lines, false)
                }
                Column::Coded { labels: Labels::Json(list), codes } => {
                    sink.coded(field, &codes, &text(list)?, true)
                }
            }
        }
        let Paging { keys, next } = &batch.paging;
        Ok(json!({"count": batch.count, "keys": keys, "next": next}).to_string())
    })
}

impl From<FormError> for Failure {
    fn from(error: FormError) -> Self {
        match error {
            FormError::Syntax(error) => error.into(),
            _ => Self::input(error.to_string()),
        }
    }
}

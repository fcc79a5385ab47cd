//! Inference, for `docschema/tools`.

use docschema_core::infer::{Options, Survey};
use docschema_core::json::Document;
use serde::Deserialize;
use serde_json::json;
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Choices {
    kind_field: Option<String>,
    enums: bool,
}

/// Gives the report on some JSON Lines, with the one schema for all kinds as `schema`.
#[wasm_bindgen]
pub fn infer(lines: &str, choices: JsValue) -> Result<String, Failure> {
    let Choices { kind_field, enums } = from_value(choices)?;
    let mut survey = Survey::new(Options { kind_field, enums, ..Options::default() });
    for (index, line) in lines.lines().enumerate() {
        let unusable = |cause| Failure::input(format!("document {index}: {cause}"));
        let document = Document::parse(line.as_bytes()).map_err(|error| unusable(error.cause))?;
        survey.add(&document).map_err(|error| unusable(error.to_string()))?;
    }
    let inferred = survey.finish();
    let mut report = json!(inferred);
    report["schema"] = inferred.schema();
    Ok(report.to_string())
}

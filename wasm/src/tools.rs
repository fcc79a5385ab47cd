//! The exports behind `docschema/tools`. Reports cross as JSON text, as witnesses keep their digits.

use docschema_core::compat::{self, CheckError, Policy, Rule, SetError};
use docschema_core::schema::Schema;
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::source::{Settings, Source};

#[derive(Deserialize)]
struct Judging {
    policy: Option<Policy>,
    strict: Option<bool>,
}

#[wasm_bindgen]
pub fn check(
    old: JsValue,
    new: JsValue,
    settings: JsValue,
    judging: JsValue,
) -> Result<String, Failure> {
    let (settings, judging): (Settings, Judging) = (from_value(settings)?, from_value(judging)?);
    let resources = settings.resources()?;
    let read = |side, source| {
        let schema = from_value::<Source>(source)?.contents(&resources);
        schema.map_err(|error| Failure::on_side(side, error))
    };
    let (old, new) = (read("old", old)?, read("new", new)?);
    let rule = Rule {
        policy: judging.policy.unwrap_or_default(),
        strict: judging.strict.unwrap_or(false),
    };
    // The tools always say whether documents are stored, so no title is needed to tell.
    let options = settings.options(&Schema::new(serde_json::Value::Bool(true)));
    match compat::compare(&old, &new, options, rule).map_err(SetError::flatten) {
        Ok(report) => text_of(&report),
        Err(CheckError::Old(error)) => Err(Failure::on_side("old", error)),
        Err(CheckError::New(error)) => Err(Failure::on_side("new", error)),
    }
}

#[wasm_bindgen]
pub fn lint(source: JsValue, settings: JsValue) -> Result<String, Failure> {
    let settings: Settings = from_value(settings)?;
    let schema = from_value::<Source>(source)?.read(settings.resources()?)?;
    text_of(&compat::lint(&schema, settings.options(&schema))?)
}

fn text_of(report: &impl Serialize) -> Result<String, Failure> {
    serde_json::to_string(report).map_err(Failure::input)
}

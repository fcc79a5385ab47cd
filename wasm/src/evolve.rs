//! The exports of `docschema/tools` that make layouts and migrations from schemas.

use docschema_core::compact::{self, Definition, Definitions, Layouts};
use docschema_core::migrate;
use docschema_core::schema::graph::Graph;
use serde_json::json;
use serde_wasm_bindgen::from_value;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;
use crate::source::{Settings, Source};

#[wasm_bindgen(js_name = deriveLayouts)]
pub fn derive_layouts(name: &str, source: JsValue, settings: JsValue) -> Result<String, Failure> {
    let settings: Settings = from_value(settings)?;
    let schema = from_value::<Source>(source)?.read(settings.resources()?)?;
    let graph = Graph::new(&schema, settings.options(&schema))?;
    let all = |fields: Vec<&str>| fields.into_iter().map(str::to_owned).collect();
    let (_, layouts) =
        compact::derive(name, &graph, &Layouts::default(), &Definition::default(), all);
    Ok(json!(Definitions::from_iter(layouts)).to_string())
}

#[wasm_bindgen(js_name = proposeMigration)]
pub fn propose_migration(old: JsValue, new: JsValue, settings: JsValue) -> Result<String, Failure> {
    let settings: Settings = from_value(settings)?;
    let resources = settings.resources()?;
    let old = from_value::<Source>(old)?.read(resources.clone())?;
    let new = from_value::<Source>(new)?.read(resources)?;
    let proposal = migrate::propose(&old, &new, settings.options(&old));
    Ok(json!(proposal.map_err(Failure::input)?).to_string())
}

//! The export behind `npx docschema compile` and the bundlers' plugins. JavaScript reads the files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use docschema_core::compat;
use docschema_core::schema::Dialect;
use docschema_core::schema::file::{FileError, Files, LookupError, SchemaFile};
use docschema_core::typescript::{ModuleOptions, ValidatorModule, module_name};
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::{from_value, to_value};
use wasm_bindgen::prelude::*;

use crate::failure::Failure;

#[wasm_bindgen]
extern "C" {
    pub type Text;

    #[wasm_bindgen(method, getter)]
    fn name(this: &Text) -> String;
    #[wasm_bindgen(method, getter)]
    fn uri(this: &Text) -> String;
    #[wasm_bindgen(method, getter)]
    fn text(this: &Text) -> Vec<u8>;

    pub type Folder;

    #[wasm_bindgen(method, catch)]
    fn find(
        this: &Folder,
        holder: &str,
        address: &str,
        uri: &str,
    ) -> Result<Option<Text>, js_sys::Error>;
}

#[derive(Deserialize)]
struct Settings {
    fragment: String,
    form: bool,
    locale: String,
    formats: bool,
    draft: Option<Dialect>,
}

#[derive(Serialize)]
struct Generated {
    name: String,
    script: String,
    declarations: String,
    warnings: Vec<String>,
}

/// Parses each file once.
struct Finder {
    folder: Folder,
    draft: Option<Dialect>,
    loaded: RefCell<BTreeMap<String, Arc<SchemaFile>>>,
}

impl Finder {
    fn load(&self, text: &Text) -> Result<Arc<SchemaFile>, FileError> {
        let (name, uri) = (text.name(), text.uri());
        if let Some(file) = self.loaded.borrow().get(&uri) {
            return Ok(file.clone());
        }
        let file = SchemaFile::parse(&name, &text.text())
            .map_err(|error| FileError { file: name, error })?;
        let file = Arc::new(file.placed(Some(&uri), self.draft));
        self.loaded.borrow_mut().insert(uri, file.clone());
        Ok(file)
    }
}

impl Files for Finder {
    fn find(
        &self,
        holder: &SchemaFile,
        address: &str,
        uri: &str,
    ) -> Result<Option<Arc<SchemaFile>>, LookupError> {
        let found = self
            .folder
            .find(holder.uri(), address, uri)
            .map_err(|error| String::from(error.message()))?;
        found.map(|text| self.load(&text).map_err(|error| error.to_string().into())).transpose()
    }
}

#[wasm_bindgen(js_name = generateModule)]
pub fn generate_module(file: &Text, folder: Folder, settings: JsValue) -> Result<JsValue, Failure> {
    let Settings { fragment, form, locale, formats, draft } = from_value(settings)?;
    let finder = Finder { folder, draft, loaded: RefCell::default() };
    let schema = finder.load(file)?.schema(&fragment, &finder)?;
    let (name, options) =
        (module_name(&file.name(), &fragment), ModuleOptions { form, locale: &locale, formats });
    let module =
        schema.require_rules().and_then(|()| ValidatorModule::new(&name, &schema, options));
    let ValidatorModule { script, declarations } =
        module.map_err(|error| FileError::of(&schema, error))?;
    let warnings = compat::warnings(&schema, options.reading(&schema));
    Ok(to_value(&Generated { name, script, declarations, warnings })?)
}

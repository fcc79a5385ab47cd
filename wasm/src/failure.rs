//! Errors as they cross to JavaScript, where `errors.ts` gives each kind its class.

use docschema_core::json::SyntaxError;
use docschema_core::schema::SchemaError;
use serde::Serialize;
use wasm_bindgen::JsValue;

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Schema,
    Input,
}

#[derive(Serialize)]
pub struct Failure {
    kind: Kind,
    message: String,
    pointer: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    side: Option<&'static str>,
}

impl Failure {
    pub fn input(cause: impl ToString) -> Self {
        let message = cause.to_string();
        Self { kind: Kind::Input, message, pointer: None, line: None, column: None, side: None }
    }

    /// Names the one of two compared schemas that is at fault.
    #[cfg(feature = "tools")]
    pub fn on_side(side: &'static str, error: SchemaError) -> Self {
        let message = format!("the {side} schema is invalid: {error}");
        Self { message, side: Some(side), ..error.into() }
    }
}

impl From<SchemaError> for Failure {
    fn from(error: SchemaError) -> Self {
        Self {
            kind: Kind::Schema,
            message: error.to_string(),
            pointer: Some(error.pointer),
            line: error.position.map(|position| position.line),
            column: error.position.map(|position| position.column),
            side: None,
        }
    }
}

#[cfg(feature = "tools")]
impl From<docschema_core::schema::file::FileError> for Failure {
    fn from(fault: docschema_core::schema::file::FileError) -> Self {
        Self { message: fault.to_string(), ..fault.error.into() }
    }
}

impl From<SyntaxError> for Failure {
    fn from(error: SyntaxError) -> Self {
        Self { line: Some(error.line), column: Some(error.column), ..Self::input(error) }
    }
}

impl From<serde_wasm_bindgen::Error> for Failure {
    fn from(error: serde_wasm_bindgen::Error) -> Self {
        Self::input(format!("invalid options: {}", error.to_string().trim_start_matches("Error: ")))
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        serde_wasm_bindgen::to_value(&failure).unwrap_or_else(Self::from)
    }
}

//! Validation of JSON text.

use jsonschema::json::JsonText;
use jsonschema::paths::LocationSegment;
use serde::{Deserialize, Serialize};

use crate::json::{self, SyntaxError};
use crate::schema::{Options, Schema, SchemaError};

/// One step from a document toward one of its values.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Segment {
    Field(String),
    Index(u64),
}

/// One thing wrong with a document.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Issue {
    pub path: Vec<Segment>,
    pub keyword: String,
    pub message: String,
}

pub struct Validator {
    compiled: jsonschema::Validator<JsonText>,
}

impl Validator {
    pub fn new(schema: &Schema, options: Options) -> Result<Self, SchemaError> {
        let compiled = options.compiler(schema).build(schema.value());
        Ok(Self { compiled: compiled.map_err(|error| SchemaError::from_compiler(schema, &error))? })
    }

    pub fn is_valid(&self, text: &[u8]) -> Result<bool, SyntaxError> {
        let text = json::without_byte_order_mark(text);
        let document = JsonText::parse(text).map_err(|error| SyntaxError::new(&error, text))?;
        Ok(self.compiled.is_valid(document.root()))
    }

    /// Empty for a valid document.
    pub fn issues(&self, text: &[u8]) -> Result<Vec<Issue>, SyntaxError> {
        let text = json::without_byte_order_mark(text);
        let document = JsonText::parse(text).map_err(|error| SyntaxError::new(&error, text))?;
        let issues = self.compiled.iter_errors(document.root()).map(|error| Issue {
            path: error
                .instance_path()
                .segments()
                .map(|segment| match segment {
                    LocationSegment::Property(name) => Segment::Field(name.into_owned()),
                    LocationSegment::Index(index) => Segment::Index(index as u64),
                })
                .collect(),
            keyword: error.kind().keyword().to_owned(),
            message: error.to_string(),
        });
        Ok(issues.collect())
    }
}

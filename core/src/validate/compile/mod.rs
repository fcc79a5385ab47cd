//! Compiles a schema into a plan, laid out as [`docschema_plan::layout`] describes.

mod admission;
mod formats;
mod meta;
mod pattern;
mod subschema;
mod words;

use std::borrow::Borrow;
use std::collections::BTreeSet;

use docschema_plan::Plan;
use docschema_plan::layout::{FORMAT, PREAMBLE};
use serde::{Deserialize, Serialize};

use super::{depth, messages};
use crate::schema::graph::{Graph, NodeId};
use crate::schema::{Options, Schema, SchemaError};
use crate::set::{OPTIONS, Release};
pub(crate) use formats::asserted_formats;
pub use pattern::{UnicodeProperty, unicode_tables};
use subschema::Compiler;

/// A schema, ready to run.
pub struct Compiled {
    pub words: Vec<u32>,
    /// The text of a JSON array.
    pub constants: String,
    /// The keywords that can fail, and the cases of `format` among them.
    message_keys: BTreeSet<&'static str>,
}

/// Which documents a plan is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    /// Plain JSON, which is all that the npm package's runtime reads.
    Json,
    /// Also documents that are labelled with their BSON types.
    Labelled,
}

/// A plan as it travels to `docschema/runtime`. Its members are not for reading: they change
/// between releases, and the runtime refuses a `format` that is not its own.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PortablePlan {
    pub format: u32,
    pub words: Vec<u32>,
    pub constants: String,
    /// The text of a catalogue, with only the messages that the schema can give.
    pub messages: String,
    /// The text of the schema, which form libraries may ask for.
    pub schema: String,
}

/// The graph that `build` gives, of a schema that is within the limits and passes its meta-schema.
pub fn checked_graph<G: Borrow<Graph>>(
    schema: &Schema,
    options: Options,
    build: impl FnOnce() -> Result<G, SchemaError>,
) -> Result<G, SchemaError> {
    admission::check(schema)?;
    meta::check_root(schema, options)?;
    let graph = build()?;
    meta::check_targets(schema, graph.borrow())?;
    Ok(graph)
}

impl Compiled {
    pub fn new(schema: &Schema, options: Options) -> Result<Self, SchemaError> {
        Self::with_unicode(schema, options, unicode_tables)
    }

    /// For a host that knows Unicode's properties, and so need not download our tables of them.
    pub fn with_unicode(
        schema: &Schema,
        options: Options,
        unicode: UnicodeProperty,
    ) -> Result<Self, SchemaError> {
        let graph = checked_graph(schema, options, || Graph::new(schema, options))?;
        Self::of_graph(schema, &graph, options, unicode, Input::Json)
    }

    /// From the graph that `release` keeps.
    pub(crate) fn of_release(release: &Release, input: Input) -> Result<Self, SchemaError> {
        let schema = release.schema();
        let graph = checked_graph(&schema, OPTIONS, || release.graph().cloned())?;
        Self::of_graph(&schema, &graph, OPTIONS, unicode_tables, input)
    }

    pub(super) fn of_graph(
        schema: &Schema,
        graph: &Graph,
        options: Options,
        unicode: UnicodeProperty,
        input: Input,
    ) -> Result<Self, SchemaError> {
        let order = depth::Order::of(graph);
        let depth_limit = depth::limit(graph, &order).ok_or_else(|| depth::too_long(schema))?;
        let mut compiler = Compiler::new(graph, &order, options.formats, unicode);
        compiler.checks_bson_types = input == Input::Labelled;
        for (id, node) in graph.nodes() {
            (compiler.subschema(id))
                .map_err(|(place, cause)| SchemaError::within(schema, node, &place, cause))?;
        }
        // Hiding copies each document's tokens, so it is done only where it can matter.
        let hides = options.stored && graph.sees_unnamed_fields();
        let hidden = if hides { compiler.names(&graph.undeclared_envelope()) } else { 0 };
        let (root, message_keys) = (compiler.place_of(NodeId::ROOT), compiler.message_keys());
        let (mut words, constants) = compiler.finish();
        words[PREAMBLE as usize..][..3].copy_from_slice(&[root, depth_limit as u32, hidden]);
        Ok(Self { words, constants, message_keys })
    }

    pub(super) fn names_bson_types(&self) -> bool {
        self.message_keys.contains(crate::schema::bson::KEYWORD)
    }

    pub(super) fn load(self) -> Result<Plan, SchemaError> {
        self.load_with(jsonschema_regex::is_valid_ecma_regex)
    }

    fn load_with(self, is_regex: fn(&str) -> bool) -> Result<Plan, SchemaError> {
        Plan::new(self.words, self.constants.into_bytes(), is_regex).map_err(|_| SchemaError {
            pointer: String::new(),
            position: None,
            cause: "the schema's values are too large or nested too deeply".to_owned(),
        })
    }

    /// With the messages of a language tag such as `de-CH`. One without a catalogue gets English.
    pub fn portable(self, locale: &str, schema: String) -> PortablePlan {
        let is_used = |key: &str| {
            let keyword = key.split('.').next().filter(|it| *it != "format").unwrap_or(key);
            matches!(keyword, "locale" | "label" | "word") || self.message_keys.contains(keyword)
        };
        let messages = messages::excerpt(locale, is_used);
        PortablePlan {
            format: FORMAT,
            words: self.words,
            constants: self.constants,
            messages,
            schema,
        }
    }
}

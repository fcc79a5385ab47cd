//! Validation of documents and forms, with issues fit to show a person.

mod depth;
mod expansion;
mod explain;
mod form;
mod issue;
mod lines;
mod messages;
mod structure;

use std::sync::OnceLock;

use explain::Narrowing;
pub(crate) use explain::{Fault, first_issue};
pub(crate) use form::field::{checkbox as typed_boolean, number as typed_number};
pub use form::{FormError, FormOptions, Submission};
pub use issue::{Issue, MAX_ISSUES, Segment};
pub use lines::{Failure, Lines, MAX_LINE_BYTES};
pub use messages::Messages;
use structure::Structure;

use crate::json::{Document, Node, Representation, SyntaxError};
use crate::schema::graph::Graph;
use crate::schema::{Options, Schema, SchemaError};

/// A compiled schema. Threads can share it.
pub struct Validator {
    compiled: jsonschema::Validator<Representation>,
    schema: Schema,
    options: Options,
    /// The top-level fields the schema does not see.
    hidden: Vec<&'static str>,
    /// Documents nested no deeper than this surely fit the stack.
    safe_depth: usize,
    /// Built on first use: a verdict alone does not need it.
    structure: OnceLock<Option<Structure>>,
    narrowing: OnceLock<Option<Narrowing>>,
}

impl Validator {
    pub fn new(schema: &Schema, options: Options) -> Result<Self, SchemaError> {
        let estimate = depth::estimate(schema)?;
        let graph = (options.stored || estimate.is_none()).then(|| Graph::new(schema, options));
        let safe_depth = match &graph {
            Some(Ok(graph)) => depth::limit(graph).ok_or_else(|| depth::too_long(schema))?,
            // The compiler has no such limit.
            Some(Err(error)) if error.is_excessive_expansion() => return Err(error.clone()),
            _ => estimate.unwrap_or_default(),
        };
        // Where both fail, the compiler's error says more.
        let compiled = options.compile(schema)?;
        let graph = graph.transpose()?;
        // Hiding copies each document's tokens, so it is done only where it can matter.
        let hides = |graph: &&Graph| options.stored && graph.sees_unnamed_fields();
        let hidden = graph.as_ref().filter(hides).map(Graph::undeclared_envelope);
        Ok(Self {
            compiled,
            schema: schema.clone(),
            options,
            hidden: hidden.unwrap_or_default(),
            safe_depth,
            narrowing: OnceLock::new(),
            structure: graph
                .map_or_else(OnceLock::new, |graph| Some(Structure::new(graph, options)).into()),
        })
    }

    pub fn is_valid(&self, text: &[u8]) -> Result<bool, SyntaxError> {
        Ok(self.accepts(&Document::parse(text)?))
    }

    /// In English. Empty for a valid document.
    pub fn issues(&self, text: &[u8]) -> Result<Vec<Issue>, SyntaxError> {
        Ok(self.explain(&Document::parse(text)?, &Messages::default()))
    }

    #[inline]
    pub fn accepts(&self, document: &Document<'_>) -> bool {
        document.is_finite()
            && self.fits_stack(document)
            && document.hiding(&self.hidden, |root| root.satisfies(&self.compiled))
    }

    /// Judges one value inside `document`.
    pub(crate) fn accepts_part(&self, document: &Document<'_>, part: Node<'_>) -> bool {
        self.fits_stack(document) && part.satisfies(&self.compiled)
    }

    /// At most [`MAX_ISSUES`], and none exactly when the document is valid.
    pub fn explain(&self, document: &Document<'_>, messages: &Messages) -> Vec<Issue> {
        if self.accepts(document) {
            return Vec::new();
        }
        explain::issues(self, document, explain::not_finite(document), messages, None)
    }

    /// The issues of one of many documents known to be invalid, not yet in words.
    pub(crate) fn faults(&self, document: &Document<'_>) -> Vec<Fault> {
        let narrowing = self.narrowing.get_or_init(|| Narrowing::of(self.structure()?)).as_ref();
        let narrowed =
            narrowing.and_then(|it| it.for_failure(document, &self.schema, self.options));
        explain::faults(
            self,
            narrowed.unwrap_or(&self.compiled),
            document,
            explain::not_finite(document),
        )
    }

    #[inline]
    fn fits_stack(&self, document: &Document<'_>) -> bool {
        document.depth() <= self.safe_depth || document.depth() <= self.depth_limit()
    }

    fn depth_limit(&self) -> usize {
        self.structure().and_then(Structure::depth_limit).unwrap_or(self.safe_depth)
    }

    /// `None` for a schema too large to have a graph, whose issues then go without titles.
    fn structure(&self) -> Option<&Structure> {
        let build = || Graph::new(&self.schema, self.options).ok();
        self.structure.get_or_init(|| Some(Structure::new(build()?, self.options))).as_ref()
    }
}

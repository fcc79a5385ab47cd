//! Validation of documents and forms, with issues fit to show a person.

mod compile;
mod depth;
mod form;
mod issue;
mod messages;
mod reference;
mod typing;

pub use compile::{Compiled, PortablePlan, UnicodeProperty};
pub(crate) use compile::{Input, asserted_formats};
pub(crate) use docschema_plan::Fault;
pub use docschema_plan::MAX_ISSUES;
use docschema_plan::Plan;
pub use docschema_plan::form::checkbox as typed_boolean;
pub use docschema_plan::layout::FORMAT as PLAN_FORMAT;
pub use form::{FormError, FormOptions, Submission, typed_number};
pub use issue::{Issue, Segment};
pub use messages::{Messages, MessagesError};
pub use reference::Reference;

use crate::json::{Document, Node, SyntaxError};
use crate::schema::graph::Graph;
use crate::schema::{Options, Schema, SchemaError};
use crate::set::Release;

/// A compiled schema. Threads can share it.
pub struct Validator {
    plan: Plan,
    names_bson_types: bool,
}

impl Validator {
    pub fn new(schema: &Schema, options: Options) -> Result<Self, SchemaError> {
        Ok(Self::with_graph(schema, options)?.0)
    }

    /// Also gives the graph that it was compiled from.
    pub fn with_graph(schema: &Schema, options: Options) -> Result<(Self, Graph), SchemaError> {
        let graph = compile::checked_graph(schema, options, || Graph::new(schema, options))?;
        let unicode = compile::unicode_tables;
        let compiled = Compiled::of_graph(schema, &graph, options, unicode, Input::Labelled)?;
        Ok((Self::load(compiled)?, graph))
    }

    pub(crate) fn of_release(release: &Release) -> Result<Self, SchemaError> {
        Self::load(Compiled::of_release(release, Input::Labelled)?)
    }

    fn load(compiled: Compiled) -> Result<Self, SchemaError> {
        Ok(Self { names_bson_types: compiled.names_bson_types(), plan: compiled.load()? })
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
        self.plan.accepts(document)
    }

    /// Judges one value inside `document`.
    pub(crate) fn accepts_part(&self, document: &Document<'_>, part: Node<'_>) -> bool {
        self.plan.accepts_part(document, part)
    }

    /// At most [`MAX_ISSUES`], and none exactly when the document is valid.
    pub fn explain(&self, document: &Document<'_>, messages: &Messages) -> Vec<Issue> {
        let mut issues = Vec::new();
        if !self.accepts(document) {
            self.each_fault(document, |fault| issues.push(Issue::of(fault, messages)));
        }
        issues
    }

    /// The issues of a document known to be invalid, not yet in words.
    pub(crate) fn each_fault(&self, document: &Document<'_>, mut found: impl FnMut(&Fault<'_>)) {
        self.plan.explain(document, &mut |fault| found(fault));
    }
}

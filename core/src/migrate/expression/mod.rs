//! Expressions in the Common Expression Language, which has no recursion and no endless loop.
//!
//! A name is a field of `self`: the document, or the item that a path's last `*` stands for.
//! `doc` is always the whole document.

mod decimal;
mod error;
mod functions;
mod inverse;
mod syntax;
mod values;

use std::mem::discriminant;

use cel::{ExecutionError, IdedExpr};
pub(super) use error::ExpressionError;
pub(super) use inverse::{invert, spell};
use serde_json::Value;

const MAX_SOURCE_BYTES: usize = 4096;
const MAX_NESTING: u16 = 32;

const DOCUMENT: &str = "doc";
const SCOPE: &str = "self";

pub(super) struct Expression {
    tree: IdedExpr,
    variables: Vec<String>,
    pub reads: Vec<Read>,
    /// The fields that it tests for being equal to a literal, each with a value of that type.
    compared: Vec<(Read, Value)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    Holds,
    /// It is false, or reads a field that is missing.
    Fails,
    /// It reads a value of a type that it does not apply to.
    Mismatched,
}

/// A place that an expression reads.
pub(super) struct Read {
    pub in_document: bool,
    pub fields: Vec<String>,
}

impl Read {
    fn new(mut fields: Vec<String>) -> Self {
        let in_document = fields[0] == DOCUMENT;
        if in_document || fields[0] == SCOPE {
            fields.remove(0);
        }
        Self { in_document, fields }
    }

    fn value<'v>(&self, document: &'v Value, scope: &'v Value) -> Option<&'v Value> {
        let start = if self.in_document { document } else { scope };
        self.fields.iter().try_fold(start, |value, name| value.get(name))
    }
}

fn parse(source: &str) -> Result<IdedExpr, ExpressionError> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(ExpressionError::TooLong);
    }
    let parser = functions::environment()?.parser().max_recursion_depth(MAX_NESTING);
    parser.parse(source).map_err(|errors| {
        let first = errors.errors.first();
        let place = first.map_or_else(String::new, |it| {
            // The rest lists every token of the grammar.
            let cause = it.msg.split(" expecting {").next().unwrap_or_default();
            format!(" at column {}: {}", it.pos.1, cause.replace("input '<EOF>'", "end"))
        });
        ExpressionError::Syntax(place)
    })
}

impl Expression {
    pub fn new(source: &str) -> Result<Self, ExpressionError> {
        let mut tree = parse(source)?;
        let references = tree.references();
        if let Some(unknown) = references.functions().into_iter().find(|it| !functions::exists(it))
        {
            return Err(ExpressionError::UnknownFunction(unknown.to_owned()));
        }
        let variables = Vec::from_iter(references.variables().into_iter().map(str::to_owned));
        syntax::check_calls(&mut tree)?;
        let compared = syntax::comparisons(&mut tree).into_iter();
        let compared = compared.filter(|(chain, _)| variables.contains(&chain[0]));
        let compared = compared.map(|(chain, like)| (Read::new(chain), like)).collect();
        syntax::adapt(&mut tree);
        let chains = syntax::selections(&tree).into_iter();
        let reads = chains.filter(|chain| variables.contains(&chain[0])).map(Read::new).collect();
        Ok(Self { tree, variables, reads, compared })
    }

    pub fn reads_document(&self) -> bool {
        self.variables.iter().any(|name| name == DOCUMENT)
    }

    /// Also gives the field that the result is a copy of, if the expression just chooses one. A copy
    /// has its field's digits and order, which the language's values lack.
    pub fn evaluate(
        &self,
        document: &Value,
        scope: &Value,
    ) -> Result<(Value, Option<Read>), ExpressionError> {
        let holds = |condition: &IdedExpr| match self.run(condition, document, scope) {
            Ok(Ok(cel::Value::Bool(truth))) => Some(truth),
            _ => None,
        };
        let chosen = syntax::chosen_field(&self.tree, &holds).map(Read::new);
        match chosen.as_ref().and_then(|read| read.value(document, scope)) {
            Some(value) => Ok((value.clone(), chosen)),
            None => {
                let result = self.run(&self.tree, document, scope)?;
                let result = result.map_err(|error| ExpressionError::Failed {
                    error: error.into(),
                    null: self.null_field(document, scope),
                })?;
                Ok((values::to_json(&result)?, None))
            }
        }
    }

    /// A field that it reads, and that is null.
    fn null_field(&self, document: &Value, scope: &Value) -> Option<String> {
        let null = self.reads.iter().find(|it| it.value(document, scope) == Some(&Value::Null));
        null.map(|it| it.fields.join("."))
    }

    pub fn test(&self, document: &Value, scope: &Value) -> Result<Condition, ExpressionError> {
        use ExecutionError::*;
        // The language finds values of different types unequal, without an error.
        let is_unlike = |(read, like): &(Read, Value)| {
            let value = read.value(document, scope).filter(|value| !value.is_null());
            value.is_some_and(|value| discriminant(value) != discriminant(like))
        };
        match self.run(&self.tree, document, scope)? {
            Ok(cel::Value::Bool(true)) => Ok(Condition::Holds),
            Ok(cel::Value::Bool(false)) if self.compared.iter().any(is_unlike) => {
                Ok(Condition::Mismatched)
            }
            Ok(cel::Value::Bool(false) | cel::Value::Null)
            | Err(NoSuchKey(_) | UndeclaredReference(_) | IndexOutOfBounds(_)) => {
                Ok(Condition::Fails)
            }
            Err(NoSuchOverload(_) | ValuesNotComparable(..) | UnexpectedType { .. })
            | Err(UnsupportedBinaryOperator(..)) => Ok(Condition::Mismatched),
            Ok(other) => Err(ExpressionError::NoBoolean(other.type_of().to_string())),
            Err(error) => Err(ExpressionError::Failed { error: error.into(), null: None }),
        }
    }

    fn run(
        &self,
        tree: &IdedExpr,
        document: &Value,
        scope: &Value,
    ) -> Result<cel::ResolveResult, ExpressionError> {
        functions::with_context(|context| {
            for name in &self.variables {
                let value = match name.as_str() {
                    DOCUMENT => Some(document),
                    SCOPE => Some(scope),
                    field => scope.get(field),
                };
                if let Some(value) = value {
                    context.add_variable_from_value(name, values::from_json(value));
                }
            }
            context.resolve(tree)
        })
    }
}

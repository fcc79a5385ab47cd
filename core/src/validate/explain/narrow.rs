//! Spares a schema that is a tagged union the errors of the branches that a document's tag rules out.
//!
//! `jsonschema` collects the errors of every branch. For a tag that fails often, a copy of the schema
//! is compiled in which the other branches check only the tag, so the faults are the same.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::union;
use crate::json::{Document, Representation, equal, pointer};
use crate::schema::graph::{Edge, NodeId};
use crate::schema::{Options, Schema};
use crate::validate::structure::Structure;

/// Compiling a copy takes about as long as explaining this many documents.
const FAILURES_BEFORE_COMPILING: usize = 100;
/// Each may get a copy of its own.
const MAX_TAG_VALUES: usize = 64;

type Compiled = jsonschema::Validator<Representation>;

pub struct Narrowing {
    keyword: &'static str,
    tag: String,
    /// For each branch, the values of the tag if it lists them.
    listed: Vec<Option<Vec<Value>>>,
    cases: Vec<Case>,
}

struct Case {
    value: Value,
    failures: AtomicUsize,
    compiled: OnceLock<Option<Compiled>>,
}

impl Narrowing {
    pub fn of(structure: &Structure) -> Option<Self> {
        let root = &structure[NodeId::ROOT];
        let unions = [("oneOf", Edge::OneOf), ("anyOf", Edge::AnyOf)];
        let (keyword, edge) = unions.into_iter().find(|(_, edge)| root.child(edge).is_some())?;
        // A reference would find the narrowed union, where another tag may be meant.
        let place = pointer::join("", keyword);
        let holds_union = |id: NodeId| {
            let node = &structure[id];
            node.document.is_none()
                && (node.pointer.is_empty() || pointer::is_within(&node.pointer, &place))
        };
        if structure.referenced().any(holds_union) {
            return None;
        }

        let tag = *union::tags(structure, root.children(&edge)).first()?;
        let listing = |id| structure.tags(id).find(|it| it.0 == tag).map(|it| it.1.to_vec());
        let listed: Vec<_> = root.children(&edge).map(listing).collect();
        let case = |value: &Value| Case {
            value: value.clone(),
            failures: AtomicUsize::new(0),
            compiled: OnceLock::new(),
        };
        let cases = listed.iter().flatten().flatten().take(MAX_TAG_VALUES).map(case).collect();
        Some(Self { keyword, tag: tag.to_owned(), listed, cases })
    }

    /// Counts a document that fails `schema`, and gives the copy for its tag once that is worthwhile.
    pub fn for_failure(
        &self,
        document: &Document<'_>,
        schema: &Schema,
        options: Options,
    ) -> Option<&Compiled> {
        let given = document.member(&self.tag)?;
        let case = self.cases.iter().find(|case| equal(&case.value, &given))?;
        if case.failures.fetch_add(1, Ordering::Relaxed) < FAILURES_BEFORE_COMPILING {
            return None;
        }
        case.compiled.get_or_init(|| options.compile(&self.narrowed(schema, &given)?).ok()).as_ref()
    }

    fn narrowed(&self, schema: &Schema, given: &Value) -> Option<Schema> {
        let mut copy = Value::clone(schema.value());
        let branches = copy.get_mut(self.keyword)?.as_array_mut()?;
        for (branch, values) in branches.iter_mut().zip(&self.listed) {
            if let Some(values) = values.as_ref().filter(|it| !it.iter().any(|it| equal(it, given)))
            {
                *branch = json!({"properties": {self.tag.as_str(): {"enum": values}}});
            }
        }
        Some(Schema::new(copy).with_resources(schema.resources().clone()))
    }
}

//! Builds the graph with the resolver that `jsonschema` uses.

use std::collections::VecDeque;

use ahash::{AHashMap, AHashSet};
use referencing::{Draft, Registry, Resolver};
use serde_json::Value;

use super::{Edge, Graph, Keywords, Node, NodeId, edges};
use crate::json::pointer;
use crate::schema::diagnosis::not_a_schema;
use crate::schema::resources::DEFAULT_BASE;
use crate::schema::{Options, Schema, SchemaError};

/// Dynamic references make one subschema several nodes, so a small schema could be a huge graph.
const MAX_NODES: usize = 500_000;
/// Each further node of a subschema also counts for its scope, and once for this much of its text.
const BYTES_PER_NODE: usize = 100;

impl Graph {
    /// Does not check the schema against its meta-schema; compiling a validator does.
    pub fn new(schema: &Schema, options: Options) -> Result<Self, SchemaError> {
        let whole = |error: referencing::Error| SchemaError::unresolved(schema, &error);
        let draft = options.draft_of(schema);
        let resource = draft.create_resource_ref(schema.standard());
        let absolute_id = resource.id().filter(|id| !referencing::uri::is_relative(id));
        let base =
            referencing::uri::from_str(absolute_id.unwrap_or(DEFAULT_BASE)).map_err(whole)?;
        let registry = Registry::new()
            .add(base.as_str(), resource)
            .map_err(whole)?
            .retriever(schema.resources().clone())
            .draft(draft)
            .skip_ignored_conditionals()
            .prepare()
            .map_err(whole)?;
        let resolver = registry.resolver(base).in_subresource(resource).map_err(whole)?;

        let mut builder = Builder { dynamic: registry.has_dynamic_anchors(), ..Builder::default() };
        builder.has_vocabularies = schema.resources().has_vocabulary();
        builder.documents.push((None, schema.standard()));
        builder.visit(schema.standard(), resolver, draft);
        let outcome = builder.run(schema);
        let graph = builder.finish();
        outcome.map_err(|(id, fault)| match fault {
            Fault::TooLarge => SchemaError::at(
                schema,
                "",
                format!("the schema expands to more than {MAX_NODES} subschemas"),
            ),
            Fault::Unresolved(error) => whole(error),
            Fault::Misdirected(keyword, cause) => {
                SchemaError::misdirected(schema, &graph[id], &keyword, &cause)
            }
        })?;
        Ok(graph)
    }
}

/// Why a subschema has no place in a graph.
enum Fault {
    TooLarge,
    Unresolved(referencing::Error),
    /// The keyword of a reference, and what it leads to in place of a schema.
    Misdirected(String, String),
}

impl From<referencing::Error> for Fault {
    fn from(error: referencing::Error) -> Self {
        Self::Unresolved(error)
    }
}

#[derive(Default)]
struct Builder<'r> {
    nodes: Vec<Node>,
    /// By address and, where anchors are dynamic, the resources entered on the way.
    ids: AHashMap<(*const Value, Vec<String>), NodeId>,
    pending: VecDeque<(NodeId, &'r Value, Resolver<'r>)>,
    documents: Vec<(Option<String>, &'r Value)>,
    dynamic: bool,
    /// Whether a custom meta-schema may be in reach.
    has_vocabularies: bool,
    custom_vocabulary: bool,
}

impl<'r> Builder<'r> {
    fn visit(&mut self, schema: &'r Value, resolver: Resolver<'r>, draft: Draft) -> NodeId {
        let scope = if self.dynamic || draft == Draft::Draft201909 {
            dynamic_scope(&resolver)
        } else {
            Vec::new()
        };
        *self.ids.entry((schema, scope)).or_insert_with(|| {
            let id = NodeId(self.nodes.len());
            self.custom_vocabulary |= draft.detect(schema) == Draft::Unknown;
            self.nodes.push(Node {
                document: None,
                pointer: String::new(),
                draft: resolver.detect_draft(draft, schema),
                rejects_all: schema.as_bool() == Some(false),
                accepts_all: schema.as_bool() == Some(true),
                keywords: Keywords::default(),
                ignored: Vec::new(),
                edges: Vec::new(),
            });
            self.pending.push_back((id, schema, resolver));
            id
        })
    }

    fn run(&mut self, root: &Schema) -> Result<(), (NodeId, Fault)> {
        let (mut expanded, mut copied) = (AHashSet::new(), 0);
        while let Some((id, schema, resolver)) = self.pending.pop_front() {
            if self.nodes.len() + copied > MAX_NODES {
                return Err((NodeId::ROOT, Fault::TooLarge));
            }
            self.expand(root, id, schema, &resolver).map_err(|error| (id, error))?;
            if !expanded.insert(std::ptr::from_ref(schema)) {
                let texts = self.nodes[id.0].keywords.iter().map(|(_, it)| it.to_string().len());
                copied += dynamic_scope(&resolver).len() + texts.sum::<usize>() / BYTES_PER_NODE;
            }
        }
        Ok(())
    }

    fn expand(
        &mut self,
        root: &Schema,
        id: NodeId,
        schema: &'r Value,
        resolver: &Resolver<'r>,
    ) -> Result<(), Fault> {
        let Value::Object(object) = schema else { return Ok(()) };
        let draft = self.nodes[id.0].draft;
        let mut members = edges::split(object, draft);
        if self.has_vocabularies && draft >= Draft::Draft201909 {
            members.keep_to(&resolver.find_vocabularies(draft, schema));
        }
        let mut edges = Vec::with_capacity(members.subschemas.len() + members.references.len());
        for (keyword, uri) in members.references {
            let resolved = match keyword {
                "$dynamicRef" => resolver.lookup_dynamic_ref(uri)?,
                "$recursiveRef" => resolver.lookup_recursive_ref()?,
                _ => resolver.lookup(uri)?,
            };
            if !uri.starts_with('#') {
                self.note_document(root, resolver, uri)?;
            }
            let (target, resolver, draft) = resolved.into_inner();
            if let Some(cause) = not_a_schema(target) {
                return Err(Fault::Misdirected(keyword.to_owned(), cause));
            }
            edges.push((Edge::Ref, self.visit(target, resolver, draft)));
        }
        for (edge, child) in members.subschemas {
            let resource = resolver.detect_draft(draft, child).create_resource_ref(child);
            edges.push((edge, self.visit(child, resolver.descend_into(resource)?, draft)));
        }
        let node = &mut self.nodes[id.0];
        node.keywords = Keywords::new(members.keywords, draft);
        (node.ignored, node.edges) = (members.ignored, edges);
        Ok(())
    }

    fn note_document(
        &mut self,
        root: &Schema,
        resolver: &Resolver<'r>,
        reference: &str,
    ) -> Result<(), referencing::Error> {
        let address = reference.split('#').next().unwrap_or(reference);
        let contents = resolver.lookup(address)?.contents();
        if !self.documents.iter().any(|(_, known)| std::ptr::eq(*known, contents)) {
            let uri = resolver.resolve_uri(&resolver.base_uri().borrow(), address)?;
            let name = root.resources().find(uri.as_str()).map_or(uri.as_str(), |(name, _)| name);
            self.documents.push((Some(name.to_owned()), contents));
        }
        Ok(())
    }

    fn finish(mut self) -> Graph {
        let mut unplaced: AHashMap<*const Value, Vec<NodeId>> = AHashMap::new();
        for ((address, _), id) in self.ids {
            unplaced.entry(address).or_default().push(id);
        }
        for (name, document) in self.documents {
            each_schema_shaped(document, &mut String::new(), &mut |value, pointer| {
                for id in unplaced.remove(&std::ptr::from_ref(value)).unwrap_or_default() {
                    self.nodes[id.0].document.clone_from(&name);
                    pointer.clone_into(&mut self.nodes[id.0].pointer);
                }
            });
        }
        Graph { nodes: self.nodes, custom_vocabulary: self.custom_vocabulary }
    }
}

/// Outermost first. Only a resource's first entry can bind an anchor, which keeps scopes finite.
fn dynamic_scope(resolver: &Resolver<'_>) -> Vec<String> {
    let entered = resolver.dynamic_scope();
    let mut innermost_first = vec![resolver.base_uri().as_str().to_owned()];
    innermost_first.extend(entered.iter().map(|uri| uri.as_str().to_owned()));
    let mut scope = Vec::new();
    for uri in innermost_first.into_iter().rev() {
        if !scope.contains(&uri) {
            scope.push(uri);
        }
    }
    scope
}

fn each_schema_shaped(value: &Value, at: &mut String, visit: &mut impl FnMut(&Value, &str)) {
    if value.is_object() || value.is_boolean() {
        visit(value, at);
    }
    let length = at.len();
    let mut descend = |segment: &str, child: &Value| {
        if matches!(child, Value::Object(_) | Value::Array(_) | Value::Bool(_)) {
            pointer::push(at, segment);
            each_schema_shaped(child, at, visit);
            at.truncate(length);
        }
    };
    match value {
        Value::Object(members) => members.iter().for_each(|(name, child)| descend(name, child)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| descend(&index.to_string(), item));
        }
        _ => {}
    }
}

//! Lists of objects inside a document: children that have no keys of their own.

use serde_json::Value;

use crate::field::{FieldPath, Step};
use crate::json::{Document, Kind, Node};
use crate::schema::graph::{Edge, NodeId, Type, Types};
use crate::set::Release;

/// How many objects may enclose such a list.
const MAX_NESTING: usize = 3;
/// At each depth. Fields that refer back to their own schema multiply from one to the next.
const MAX_FIELDS: usize = 20_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Embedded {
    pub schema: String,
    /// Of the list. It has only fields.
    pub path: FieldPath,
    /// The schema of the set that the items refer to, if any.
    pub item_schema: Option<String>,
}

impl Embedded {
    pub(super) fn all_of(release: &Release) -> Vec<Self> {
        // No document is valid under a version that has no graph.
        let Ok(graph) = release.graph() else { return Vec::new() };
        let parts = |id| {
            let applies =
                |edge: &Edge| matches!(edge, Edge::Ref | Edge::AllOf | Edge::AnyOf | Edge::OneOf);
            graph.reach(id, applies).into_iter().map(|part| &graph[part])
        };
        let mut found: Vec<Self> = Vec::new();
        let mut places = vec![(NodeId::ROOT, FieldPath::default())];
        for _ in 0..MAX_NESTING {
            let fields = places.iter().flat_map(|(id, path)| {
                let fields = parts(*id).flat_map(|node| node.properties());
                fields.map(|(name, field)| (field, path.then(Step::Field(name.to_owned()))))
            });
            places = fields.take(MAX_FIELDS).collect();
            for (id, path) in &places {
                let mut items = parts(*id).filter_map(|it| it.child(&Edge::Items)).flat_map(parts);
                let object = items.find(|node| {
                    node.properties().next().is_some()
                        || node.named_types().and_then(Types::only) == Some(Type::Object)
                });
                if let Some(object) = object.filter(|_| found.iter().all(|it| it.path != *path)) {
                    let item_schema = object.document.clone().filter(|_| object.pointer.is_empty());
                    found.push(Self {
                        schema: release.name.to_string(),
                        path: path.clone(),
                        item_schema,
                    });
                }
            }
        }
        found
    }

    fn list<'a>(&self, document: &'a Document<'_>) -> Option<Node<'a>> {
        let list = self.path.0.iter().try_fold(document.root(), |node, step| match step {
            Step::Field(name) => node.member(name),
            Step::Items | Step::Values => None,
        });
        list.filter(|list| list.kind() == Kind::Array)
    }

    pub fn count(&self, document: &Document<'_>) -> usize {
        self.list(document).map_or(0, |list| list.children().len())
    }

    pub fn items(&self, document: &Document<'_>) -> Vec<Value> {
        self.list(document).into_iter().flat_map(Node::children).map(Node::value).collect()
    }
}

//! Layouts from a schema: one for its documents, and one for each object that its fields declare.

use super::{Definition, Field, LayoutId, Layouts};
use crate::schema::graph::{Edge, Fields, Graph, NodeId};

/// Deeper objects keep their names. A schema that repeats itself could ask for any number.
const MAX_NESTING: usize = 4;
const MAX_LAYOUTS: usize = 64;

/// Gives the version of the layout `name` that suits the documents of `schema`, and the layouts
/// that `known` lacks for it, each after those it uses.
///
/// `choose` gets the declared top-level fields and gives the ones that are to have slots.
pub fn derive(
    name: &str,
    schema: &Graph,
    known: &Layouts,
    template: &Definition,
    choose: impl FnOnce(Vec<&str>) -> Vec<String>,
) -> (LayoutId, Vec<(LayoutId, Definition)>) {
    let mut deriver = Deriver { schema, known, template, derived: Vec::new(), open: Vec::new() };
    let mut declared = schema.declared_fields(&[NodeId::ROOT]);
    // The database's own fields stay where it expects them.
    declared.retain(|field, _| !field.starts_with('_'));
    let chosen = choose(declared.keys().copied().collect());
    let schemas = |field: &str| declared.get(field).cloned().unwrap_or_default();
    let id =
        deriver.layout(name, chosen.iter().map(|field| (field.as_str(), schemas(field))).collect());
    deriver.derived.retain(|(id, _)| known.get(&id.to_string()).is_err());
    (id, deriver.derived)
}

struct Deriver<'d> {
    schema: &'d Graph,
    known: &'d Layouts,
    template: &'d Definition,
    derived: Vec<(LayoutId, Definition)>,
    /// The subschemas of the fields of each layout being derived, to notice recursion.
    open: Vec<Vec<NodeId>>,
}

impl Deriver<'_> {
    fn layout(&mut self, name: &str, mut members: Fields<'_>) -> LayoutId {
        // Fields keep the order they had, so that a schema that only gains some gives an append.
        let versions = self.known.versions(name);
        let same = versions.iter().rfind(|it| {
            it.slots().len() == members.len()
                && members.keys().all(|field| it.slot(field).is_some())
        });
        if let Some(last) = same.or(versions.last()) {
            members.sort_by_cached_key(|field, _| last.slot(field).unwrap_or(usize::MAX));
        }
        let mut definition = self.template.clone();
        definition.tied_to.take_if(|_| !self.open.is_empty());
        self.open.push(members.values().flatten().copied().collect());
        for (field, nodes) in members {
            let items = self.schema.declared_under(&nodes, &Edge::Items);
            let nested = self.nested(name, field, if items.is_empty() { &nodes } else { &items });
            definition.fields.push(match &nested {
                Some(id) if !items.is_empty() => Field::List([id.clone()]),
                _ => Field::Named(field.to_owned()),
            });
            definition.nested.extend(nested.map(|id| (field.to_owned(), id)));
        }
        self.open.pop();
        let id = self.known.place(name, &definition);
        self.derived.push((id.clone(), definition));
        id
    }

    fn nested(&mut self, outer: &str, field: &str, nodes: &[NodeId]) -> Option<LayoutId> {
        let members = self.schema.declared_fields(nodes);
        let is_open = |node| self.open.iter().any(|open| open.contains(node));
        // The field becomes part of a key, and must not make two layouts' names alike.
        let suits_key = field.len() <= 24
            && field.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
        let suits = suits_key
            && !members.is_empty()
            // Extended JSON, as MongoDB's timestamps appear, would lose its type with its name.
            && !members.keys().any(|member| member.starts_with('$'))
            && !members.values().flatten().any(is_open)
            && self.open.len() <= MAX_NESTING
            && self.derived.len() < MAX_LAYOUTS;
        suits.then(|| self.layout(&format!("{outer}.{field}"), members))
    }
}

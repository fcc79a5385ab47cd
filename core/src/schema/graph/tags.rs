//! Tags: the fields with listed values by which the branches of a union are told apart.

use indexmap::IndexMap;
use serde_json::Value;

use super::{Graph, NodeId};

/// The fields that a subschema limits to listed values, each with the subschema that lists them.
pub type Tags<'g> = Vec<(&'g str, NodeId)>;

impl Graph {
    pub fn tags(&self, id: NodeId) -> Tags<'_> {
        let fields = self.always(id).into_iter().flat_map(|id| self[id].properties());
        let listing =
            |field| self.always(field).into_iter().find(|id| self[*id].listed_values().is_some());
        fields.filter_map(|(name, field)| Some((name, listing(field)?))).collect()
    }

    /// The fields to which two branches give different lists of values, the shortest lists first.
    pub fn telling<'g>(&self, branches: &[&Tags<'g>]) -> Vec<&'g str> {
        let mut lists = IndexMap::<&str, Vec<&[Value]>, ahash::RandomState>::default();
        for (name, listing) in branches.iter().copied().flatten() {
            lists.entry(name).or_default().extend(self[*listing].listed_values());
        }
        lists.retain(|_, lists| lists.iter().any(|list| *list != lists[0]));
        lists.sort_by_key(|_, lists| lists.iter().map(|list| list.len()).min());
        lists.into_keys().collect()
    }
}

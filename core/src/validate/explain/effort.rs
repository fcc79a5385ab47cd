//! Foresees when collecting errors would take too long, for the build that cannot interrupt it.

use ahash::AHashMap;

use super::place;
use crate::json::Node;
use crate::schema::graph::NodeId;
use crate::validate::structure::Structure;

/// Visits allowed beyond one for each pair of subschema and value.
const MAX_REPEATS: u64 = 200_000;

/// `jsonschema` collects every error of every branch, which nested unions make exponential.
pub fn is_excessive(structure: &Structure, root: Node<'_>) -> bool {
    let mut known = AHashMap::new();
    visits(structure, NodeId::ROOT, root, &mut known) > MAX_REPEATS + known.len() as u64
}

fn visits(
    structure: &Structure,
    id: NodeId,
    value: Node<'_>,
    known: &mut AHashMap<(NodeId, usize), u64>,
) -> u64 {
    let key = (id, value.address());
    if let Some(count) = known.get(&key) {
        return *count;
    }
    // Ends cycles.
    known.insert(key, 0);
    let in_place = structure[id].edges.iter().filter(|(edge, _)| edge.is_in_place());
    let mut next: Vec<_> = in_place.map(|(_, child)| (*child, value)).collect();
    for (segment, child) in place::children(value).filter(|(_, child)| child.is_container()) {
        next.extend(structure.step(&[id], &segment).into_iter().map(|id| (id, child)));
    }
    let count = next
        .into_iter()
        .fold(1, |sum: u64, (id, value)| sum.saturating_add(visits(structure, id, value, known)));
    known.insert(key, count);
    count
}

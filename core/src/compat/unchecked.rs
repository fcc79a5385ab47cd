//! Withdraws a proof where two schemas differ in the rules that only Kubernetes checks.

use ahash::AHashSet;
use serde_json::Value;

use super::{Answer, Verdict};
use crate::json::pointer;
use crate::schema::graph::{Applies, Edge, Graph, Node, NodeId};

pub const UNCHECKED: [&str; 2] = ["x-kubernetes-validations", "x-kubernetes-list-map-keys"];

const MAX_PLACES: usize = 200_000;
/// Ends the reason of each withdrawn proof.
const BEYOND_JSON: &str = "which JSON documents cannot show";

impl Answer {
    /// Whether reading the stored documents as JSON cannot settle it either.
    pub fn is_beyond_json(&self) -> bool {
        self.reason.as_ref().is_some_and(|reason| reason.ends_with(BEYOND_JSON))
    }
}

/// `answers` are for old in new, and for new in old.
pub fn qualify(answers: &mut [Answer; 2], [old, new]: [&Graph; 2]) {
    let has = |node: &Node| UNCHECKED.iter().any(|keyword| node.keywords.contains_key(keyword));
    if !old.nodes().chain(new.nodes()).any(|(_, node)| has(node)) {
        return;
    }
    for (answer, graphs) in answers.iter_mut().zip([[old, new], [new, old]]) {
        if answer.declared == Verdict::No {
            continue;
        }
        if let Some((place, difference)) = difference(graphs) {
            answer.declared = Verdict::Unknown;
            if answer.verdict == Verdict::Yes {
                answer.verdict = Verdict::Unknown;
            }
            answer.reason = Some(format!("{difference}, {BEYOND_JSON}"));
            answer.place = Some(place);
        }
    }
}

/// A place in documents where the second schema may refuse what the first allows, and how.
fn difference(graphs: [&Graph; 2]) -> Option<(String, String)> {
    let mut pending = vec![(String::new(), [vec![NodeId::ROOT], vec![NodeId::ROOT]])];
    let mut seen = AHashSet::new();
    while let Some((place, seeds)) = pending.pop() {
        if seeds.iter().any(Vec::is_empty) || !seen.insert(seeds.clone()) {
            continue;
        }
        if seen.len() > MAX_PLACES {
            return Some((String::new(), "there are too many rules to compare".to_owned()));
        }
        let nodes = [0, 1].map(|side| -> Vec<&Node> {
            let graph = graphs[side];
            let reached =
                seeds[side].iter().flat_map(|seed| graph.applying([*seed], Applies::Negated));
            reached.map(|id| &graph[id]).collect()
        });
        let edges = || nodes.iter().flatten().flat_map(|node| &node.edges).map(|(edge, _)| edge);
        if let Some(difference) = other_rule(&nodes) {
            return Some((place, difference));
        }
        let inside = nodes.each_ref().map(|nodes| Inside::of(nodes));
        let mut followed = AHashSet::new();
        for edge in edges().filter(|edge| !edge.is_in_place() && followed.insert(*edge)) {
            let segment = if let Edge::Property(name) = edge { name } else { "*" };
            let children = inside.each_ref().map(|inside| inside.under(edge));
            pending.push((pointer::join(&place, segment), children));
        }
    }
    None
}

/// The subschemas for what is inside one value.
#[derive(Default)]
struct Inside<'g> {
    by_edge: ahash::AHashMap<&'g Edge, Vec<NodeId>>,
    other_fields: Vec<NodeId>,
    other_items: Vec<NodeId>,
}

impl<'g> Inside<'g> {
    fn of(nodes: &[&'g Node]) -> Self {
        use Edge::*;
        let mut inside = Self::default();
        for (edge, child) in nodes.iter().flat_map(|node| &node.edges) {
            inside.by_edge.entry(edge).or_default().push(*child);
            match edge {
                PatternProperty(_) | AdditionalProperties | UnevaluatedProperties => {
                    inside.other_fields.push(*child);
                }
                Items | UnevaluatedItems => inside.other_items.push(*child),
                _ => {}
            }
        }
        inside
    }

    fn under(&self, edge: &Edge) -> Vec<NodeId> {
        use Edge::*;
        let others = match edge {
            Item(_) | Items | UnevaluatedItems | Contains => &self.other_items[..],
            PropertyNames => &[],
            _ => &self.other_fields,
        };
        self.by_edge.get(edge).map_or(others, Vec::as_slice).to_vec()
    }
}

fn other_rule(nodes: &[Vec<&Node>; 2]) -> Option<String> {
    UNCHECKED.into_iter().find_map(|keyword| {
        let [from, to] = nodes.each_ref().map(|nodes| -> Vec<&Value> {
            let values = nodes.iter().filter_map(|node| node.keywords.get(keyword));
            let rules = values.flat_map(|value| match value.as_array() {
                // Only a validation's rule decides, and not its message.
                Some(all) if keyword == UNCHECKED[0] => all.iter().map(|it| &it["rule"]).collect(),
                _ => vec![value],
            });
            rules.collect()
        });
        let rule = to.iter().find(|rule| !from.contains(rule))?;
        Some(format!("only one of the schemas has {rule} in {keyword}"))
    })
}

//! Follows an error's paths through the document and the schema.

use jsonschema::paths::{Location, LocationSegment};

use crate::json::{Kind, Node, pointer};
use crate::schema::graph::{Edge, NodeId};
use crate::schema::pattern;
use crate::validate::Segment;
use crate::validate::structure::Structure;

/// The subschemas that validation entered on its way to an error, each with the depth of its value.
pub type Trail = Vec<(usize, NodeId)>;

pub fn path(location: &Location) -> Vec<Segment> {
    let segments = location.segments().map(|segment| match segment {
        LocationSegment::Property(name) => Segment::Field(name.into_owned()),
        LocationSegment::Index(index) => Segment::Index(index as u64),
    });
    segments.collect()
}

pub fn value_at<'a>(root: Node<'a>, path: &[Segment]) -> Option<Node<'a>> {
    path.iter().try_fold(root, |node, segment| match segment {
        Segment::Field(name) => node.member(name),
        Segment::Index(index) => node.children().nth(usize::try_from(*index).ok()?),
    })
}

pub fn children(value: Node<'_>) -> impl Iterator<Item = (Segment, Node<'_>)> {
    (0..).zip(value.children()).map(move |(index, child)| match value.kind() {
        Kind::Object => (Segment::Field(child.name().into()), child),
        _ => (Segment::Index(index), child),
    })
}

/// `location` is an error's evaluation path.
pub fn trail(structure: &Structure, location: &Location) -> Trail {
    let (mut depth, mut id) = (0, NodeId::ROOT);
    let mut trail = Vec::with_capacity(8);
    trail.push((depth, id));
    let mut segments = pointer::segments(location.as_str()).peekable();
    while let Some(keyword) = segments.next() {
        let next = segments.peek().map(|segment| segment.to_string()).unwrap_or_default();
        let index = next.parse::<usize>().ok();
        // The edge, which of its kind, and whether `next` belongs to it.
        let (edge, nth, takes_next) = match (&*keyword, index) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", _) => (Edge::Ref, 0, false),
            ("allOf", Some(nth)) => (Edge::AllOf, nth, true),
            ("anyOf", Some(nth)) => (Edge::AnyOf, nth, true),
            ("oneOf", Some(nth)) => (Edge::OneOf, nth, true),
            ("then", _) => (Edge::Then, 0, false),
            ("else", _) => (Edge::Else, 0, false),
            ("dependencies" | "dependentSchemas", _) => (Edge::Dependent(next), 0, true),
            ("properties", _) => (Edge::Property(next), 0, true),
            ("patternProperties", _) => {
                let written: Vec<_> =
                    structure[id].patterns().map(|(written, _)| written).collect();
                (
                    Edge::PatternProperty(
                        pattern::original(&written, &next).unwrap_or_default().to_owned(),
                    ),
                    0,
                    true,
                )
            }
            ("additionalProperties", _) => (Edge::AdditionalProperties, 0, false),
            ("items" | "prefixItems", Some(index)) => (Edge::Item(index), 0, true),
            ("items" | "additionalItems", None) => (Edge::Items, 0, false),
            _ => break,
        };
        let Some(child) = structure[id].children(&edge).nth(nth) else { break };
        (depth, id) = (depth + usize::from(!edge.is_in_place()), child);
        trail.push((depth, id));
        segments.next_if(|_| takes_next);
    }
    trail
}

/// The subschemas that describe the value at `path`, the most particular to that place first.
pub fn scope(structure: &Structure, path: &[Segment], trail: &Trail) -> Vec<NodeId> {
    let entered = |depth| trail.iter().filter(move |(own, _)| *own == depth).map(|(_, id)| *id);
    let mut scope = structure.certain(&entered(0).chain([NodeId::ROOT]).collect::<Vec<_>>());
    for (depth, segment) in (1..).zip(path) {
        let mut seeds = structure.certain(&structure.step(&scope, segment));
        seeds.extend(entered(depth));
        scope = structure.certain(&seeds);
    }
    scope
}

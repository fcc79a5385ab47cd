//! Where one schema's documents hold keys.

use std::borrow::Cow;

use ahash::AHashSet;
use serde_json::{Value, json};

use super::unrolling::{Mark, Move, Place, Unrolling};
use super::{KEYWORD, Link, RELATIONSHIP_KEYWORD, Reference};
use crate::json::{self, Document, Kind, Node};
use crate::schema::graph::{Graph, NodeId, Type, Types};
use crate::schema::{Schema, SchemaError, refers_outward};
use crate::set::{History, Release};

/// Longer than any key, and short enough to parse at no cost.
const MAX_SPELLING: usize = 400;

/// The root comes first. Empty for a schema without references.
#[derive(Default)]
pub(super) struct Places {
    places: Vec<Place>,
    /// Whether several places may find the same value.
    overlapping: bool,
    /// Its references, as indexes into the bucket's.
    pub references: Vec<usize>,
    /// Set for a schema of relationship documents.
    pub pair: Option<Pair>,
}

#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub references: [usize; 2],
    pub unique: bool,
}

impl Places {
    /// Adds the references that `known` lacks. If `release` cannot be read, an earlier version of
    /// its major stands in, as documents may be valid under that. Without one, none is valid.
    pub fn new(history: &History, release: &Release, known: &mut Vec<Reference>) -> Self {
        let newest = release.version;
        (history.releases(&release.name).rev())
            .filter(|it| it.version.major == newest.major && it.version <= newest)
            .find_map(|it| Self::of(it, known).ok())
            .unwrap_or_default()
    }

    fn of(release: &Release, known: &mut Vec<Reference>) -> Result<Self, SchemaError> {
        let (name, schema) = (&*release.name, release.schema());
        let may_have =
            schema.mentions(|name, value| name == KEYWORD || refers_outward(name, value));
        let graph = may_have.then(|| release.graph()).transpose()?;
        let Some(graph) = graph.filter(|it| has_references(it)) else { return Ok(Self::default()) };
        let Unrolling { mut places, marks, .. } = Unrolling::of(&schema, graph);
        let mut references = Vec::new();
        for mark in &marks {
            // Alternatives that nothing tells apart accept each other's targets.
            let same = |other: &&Mark| {
                other.path == mark.path
                    && (other.place == mark.place || !(other.conditional || mark.conditional))
            };
            let mut targets: Vec<_> =
                marks.iter().filter(same).map(|it| it.target.clone()).collect();
            targets.sort();
            targets.dedup();
            let (schema, path) = (name.to_owned(), mark.path.clone());
            let reference = Reference { schema, path, targets, recursive: mark.recursive };
            let index = known.iter().position(|it| *it == reference).unwrap_or_else(|| {
                known.push(reference);
                known.len() - 1
            });
            places[mark.place].reference = Some(index);
            references.extend((!references.contains(&index)).then_some(index));
        }
        let declared = schema.value().get(RELATIONSHIP_KEYWORD).and_then(Value::as_bool);
        let pair = <[usize; 2]>::try_from(&references[..]).ok().filter(|&[first, second]| {
            let (first, second) = (&known[first], &known[second]);
            declared != Some(false)
                && first.is_single()
                && second.is_single()
                && first.path != second.path
        });
        let overlapping = |(at, mark): (usize, &Mark)| {
            mark.recursive || marks[..at].iter().any(|it| it.path == mark.path)
        };
        Ok(Self {
            places,
            overlapping: marks.iter().enumerate().any(overlapping),
            references,
            pair: pair.map(|references| Pair { references, unique: declared == Some(true) }),
        })
    }

    pub fn links<'a>(&self, document: &'a Document<'_>) -> Vec<Link<'a>> {
        let mut links = Vec::new();
        if !self.places.is_empty() {
            let mut visited = self.overlapping.then(AHashSet::new);
            self.walk(document, 0, document.root(), &mut links, &mut visited);
        }
        links
    }

    /// `visited` keeps alternatives from finding a key twice, or taking exponential time.
    fn walk<'a>(
        &self,
        document: &Document<'_>,
        index: usize,
        value: Node<'a>,
        links: &mut Vec<Link<'a>>,
        visited: &mut Option<AHashSet<(Option<usize>, usize)>>,
    ) {
        let (place, address) = (&self.places[index], value.address());
        let mut is_new = |place| visited.as_mut().is_none_or(|it| it.insert((place, address)));
        if !is_new(Some(index)) {
            return;
        }
        if let Some(reference) = place.reference
            && let Some(key) = key_in(value)
            && is_new(None)
        {
            links.push(Link { reference, key, address });
        }
        for (step, next) in &place.moves {
            let mut go = |child| self.walk(document, *next, child, links, visited);
            match (step, value.kind()) {
                (Move::When(condition), _) if condition.holds(value) => go(value),
                (Move::Tested(test, verdict), _)
                    if test.accepts_part(document, value) == *verdict =>
                {
                    go(value)
                }
                (Move::Field(name), _) => value.member(name).into_iter().for_each(go),
                (Move::Items { skip, count }, Kind::Array) => {
                    value.children().skip(*skip).take(*count).for_each(go);
                }
                (Move::Members(names), Kind::Object) => {
                    let chosen = |member: &Node<'_>| {
                        let name = || json!(member.name()).to_string();
                        names.as_ref().is_none_or(|it| it.is_valid(name().as_bytes()) == Ok(true))
                    };
                    value.children().filter(chosen).for_each(go);
                }
                _ => {}
            }
        }
    }
}

/// `7.0` and `7e0` are integers to a schema, so they hold the key `7`.
fn key_in(value: Node<'_>) -> Option<Cow<'_, str>> {
    let text = value.text();
    match value.kind() {
        Kind::String | Kind::Integer => Some(text.into()),
        Kind::Decimal if text.contains(['e', 'E']) => Some(text)
            .filter(|text| text.len() <= MAX_SPELLING)
            .and_then(json::whole)
            .map(Cow::from),
        Kind::Decimal => text.trim_end_matches('0').strip_suffix('.').map(Cow::from),
        _ => None,
    }
}

fn has_references(graph: &Graph) -> bool {
    graph.nodes().any(|(_, node)| node.keywords.contains_key(KEYWORD))
}

/// Whether every reference of a draft stands where a key can. Only the store can tell whether its
/// target exists, as that may be in another bucket.
pub(crate) fn check_targets(draft: &Schema, graph: &Graph) -> Result<(), SchemaError> {
    if !has_references(graph) {
        return Ok(());
    }
    for (id, node) in graph.nodes().filter(|(_, node)| node.document.is_none()) {
        let Some(target) = node.keywords.get(KEYWORD) else { continue };
        let cause = match (target.as_str(), node.named_types().and_then(Types::only)) {
            (None, _) => format!("{KEYWORD} is the name of a schema, as a string"),
            (_, Some(Type::Array)) => format!("for a list of keys, {KEYWORD} belongs in `items`"),
            (_, kind)
                if id == NodeId::ROOT && kind.is_none()
                    || matches!(kind, Some(Type::Object | Type::Boolean)) =>
            {
                format!("{KEYWORD} belongs on the string or integer that holds the key")
            }
            _ => continue,
        };
        return Err(SchemaError::at(draft, &json::pointer::join(&node.pointer, KEYWORD), cause));
    }
    match Unrolling::of(draft, graph).cut_short {
        true => {
            Err(SchemaError::at(draft, "", format!("there are too many ways to reach {KEYWORD}")))
        }
        false => Ok(()),
    }
}

//! The place in a document that a column's name means, such as `shots[0].year`.

use ahash::AHashSet;

use super::cell::Takes;
use crate::json;
use crate::schema::graph::{Applies, Edge, Graph, Node, NodeId};

const SEPARATORS: [char; 2] = ['.', '['];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step<'a> {
    Name(&'a str),
    Index(usize),
}

pub(super) struct Place<'a> {
    pub path: Vec<Step<'a>>,
    pub takes: Takes,
    /// Whether the schema names the first step.
    pub is_declared: bool,
}

/// One for each name.
pub(super) fn places<'a>(names: &[&'a str], graph: Option<&'a Graph>) -> Vec<Place<'a>> {
    let starts = |name: &'a str| {
        let ends = name.match_indices(SEPARATORS).map(|(at, _)| at).take(json::MAX_DEPTH);
        ends.chain([name.len()]).map(move |end| &name[..end])
    };
    let starts = names.iter().copied().flat_map(starts).collect();
    let header = Header { graph, starts, has_ids: names.contains(&"_id") };
    let found: Vec<_> = names.iter().map(|name| header.place(name)).collect();
    // Only what a database wrote nests undeclared names. Elsewhere `Sepal.Length` is one name.
    let is_nested = header.has_ids
        || found.iter().flatten().flat_map(|it| &it.path).any(|it| matches!(it, Step::Index(_)));
    let place = |(found, name): (Option<Place<'a>>, &&'a str)| {
        found.filter(|it| it.is_declared || is_nested).unwrap_or_else(|| Place {
            path: vec![Step::Name(name)],
            takes: Takes::default(),
            is_declared: false,
        })
    };
    found.into_iter().zip(names).map(place).collect()
}

struct Header<'a> {
    graph: Option<&'a Graph>,
    /// Each name up to each of its separators, and whole.
    starts: AHashSet<&'a str>,
    has_ids: bool,
}

impl<'a> Header<'a> {
    fn place(&self, name: &'a str) -> Option<Place<'a>> {
        let (mut seeds, mut rest) = (vec![NodeId::ROOT], name);
        let (mut path, mut is_declared) = (Vec::new(), false);
        while !rest.is_empty() {
            let nodes: Vec<&Node> = (self.graph.iter().copied())
                .flat_map(|graph| {
                    graph.applying(seeds.clone(), Applies::AsTest).into_iter().map(|id| &graph[id])
                })
                .collect();
            let takes =
                |wanted| nodes.iter().any(|node| node.types().names().any(|it| it == wanted));
            let is_open = nodes.iter().all(|node| node.types().is_empty());
            let before = &name[..name.len() - rest.len()];
            let step;
            (step, seeds, rest) = match index(rest).filter(|_| !path.is_empty()) {
                Some((at, after))
                    if takes("array") || (is_open && self.counts(before, rest, at)) =>
                {
                    let own = |node: &&Node| {
                        node.child(&Edge::Item(at)).or_else(|| node.child(&Edge::Items))
                    };
                    (Step::Index(at), nodes.iter().filter_map(own).collect(), after)
                }
                _ => {
                    let text = if path.is_empty() { rest } else { rest.strip_prefix('.')? };
                    let (first, after) = text.split_at(text.find(SEPARATORS).unwrap_or(text.len()));
                    let whole = declared(&nodes, text).map(|found| (found, ""));
                    match whole.or_else(|| Some((declared(&nodes, first)?, after))) {
                        Some(((own, seeds), after)) => {
                            is_declared |= path.is_empty();
                            (Step::Name(own), seeds, after)
                        }
                        None if first.is_empty() || first.trim() != first => return None,
                        None if path.is_empty() || is_open || takes("object") => {
                            let others = nodes.iter().filter(|_| !path.is_empty());
                            let seeds = others.flat_map(|it| it.other_properties()).collect();
                            (Step::Name(first), seeds, after)
                        }
                        None => return None,
                    }
                }
            };
            path.push(step);
            if path.len() >= json::MAX_DEPTH {
                return None;
            }
        }
        let graph = self.graph.filter(|_| !path.is_empty());
        let takes = graph.map(|graph| Takes::new(graph, seeds)).unwrap_or_default();
        Some(Place { path, takes, is_declared })
    }

    /// Whether the header numbers the items of `list` from 0, spelt as `rest` starts.
    fn counts(&self, list: &str, rest: &str, at: usize) -> bool {
        let has_brackets = rest.starts_with('[');
        let has = |at: usize| {
            let item = if has_brackets { format!("{list}[{at}]") } else { format!("{list}.{at}") };
            self.starts.contains(&*item)
        };
        let last = list.rsplit('.').next().unwrap_or_default();
        let is_version = last.ends_with(|it: char| it.is_ascii_digit()) && !is_digits(last);
        (has_brackets || self.has_ids || !is_version) && has(0) && has(at.saturating_sub(1))
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|it| it.is_ascii_digit())
}

/// The `[0]` or `.0` that `text` starts with, and what follows it.
fn index(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = match text.strip_prefix('.') {
        Some(text) => text.split_at(text.find(SEPARATORS).unwrap_or(text.len())),
        None => text.strip_prefix('[')?.split_once(']')?,
    };
    Some((digits.parse().ok().filter(|_| is_digits(digits))?, rest))
}

/// The field that `wanted` names, itself or as a heading spells it.
fn declared<'a>(nodes: &[&'a Node], wanted: &str) -> Option<(&'a str, Vec<NodeId>)> {
    let all = || nodes.iter().flat_map(|node| node.properties());
    // `_id` and the like are the database's.
    let is_alike = |own: &str| {
        own.starts_with('_') == wanted.starts_with('_') && folded(own).eq(folded(wanted))
    };
    let exact = all().find(|(own, _)| *own == wanted);
    let (found, _) = exact.or_else(|| all().find(|(own, _)| is_alike(own)))?;
    Some((found, all().filter(|(own, _)| *own == found).map(|(_, id)| id).collect()))
}

/// `First Name` is `firstName` and `first_name`.
fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|it| !it.is_whitespace() && !"_-".contains(*it))
        .flat_map(char::to_lowercase)
}

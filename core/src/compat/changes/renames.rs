//! Tells where a removed field went, as its stored values do not follow by themselves.

use std::collections::VecDeque;

use ahash::{AHashMap, AHashSet};
use serde_json::Value;

use super::fields::Field;
use super::view::View;
use super::walk::{Views, Walk, path_and_label};
use crate::compat::logic::{Kinds, Lit};
use crate::compat::{NEW, OLD, Place};
use crate::schema::ENVELOPE_FIELDS;
use crate::schema::graph::Node;

/// Lists, on an object's schema, the removed fields whose values are given up.
pub const DROPPED: &str = "x-dropped";

/// Comparing every removed name with every added one is quadratic.
const MAX_PAIRS: usize = 10_000;
const LIKE_NAMES: f64 = 0.6;

/// Where a removed field seems to have gone.
pub struct Destination {
    pub path: String,
    pub label: String,
    /// The new schema of the object that lost it.
    pub left: Place,
}

/// For each removed field of one object that has one, the added field that succeeds it. Both are
/// indexes into the object's fields.
#[derive(Default)]
pub struct Successors {
    /// Each other's clear best match, with the same rules.
    pub renamed: AHashMap<usize, usize>,
    /// Alike in name, description or type.
    pub possible: AHashMap<usize, usize>,
    /// The removed fields that may have gone anywhere.
    pub missing: AHashSet<usize>,
}

/// Fields that left an object or came to one, to be matched by name when all are known.
#[derive(Default)]
pub struct Moves<'a> {
    /// A finding, the object's new place, and the names of the field and of its own fields.
    departures: Vec<(usize, Place, Vec<&'a str>)>,
    /// By name: the site, and the fields that lead on from it.
    arrivals: AHashMap<&'a str, (usize, Vec<&'a str>)>,
}

/// What a removed or added field is recognised by.
struct Traits<'a> {
    index: usize,
    name: &'a str,
    rules: Lit,
    kinds: Kinds,
    words: [Option<&'a Value>; 2],
    required: bool,
}

fn likeness(names: [&str; 2]) -> f64 {
    let [from, to] = names.map(|name| name.to_lowercase().replace(['_', '-', ' '], ""));
    let is_part = from.len().min(to.len()) >= 3 && (from.contains(&to) || to.contains(&from));
    let likeness = strsim::sorensen_dice(&from, &to);
    // As in `arch` and `architecture`.
    if is_part { likeness.max(LIKE_NAMES) } else { likeness }
}

pub fn are_like_names(names: [&str; 2]) -> bool {
    likeness(names) >= LIKE_NAMES
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn successors(&mut self, views: &Views<'a>, fields: &[Field<'a>]) -> Successors {
        let new = views[NEW].nodes().chain([views[NEW].node(views[NEW].anchor)]);
        let lists = new.filter_map(|node| node.keywords.get(DROPPED)?.as_array());
        let mut excused: AHashSet<_> = lists.flatten().filter_map(Value::as_str).collect();
        excused.extend(ENVELOPE_FIELDS.into_iter().filter(|_| self.current == 0));
        let [removed, added] = [OLD, NEW].map(|side| {
            let only_here = fields.iter().enumerate().filter(|(_, it)| it.is_only_in(side));
            let open = only_here.filter(|(_, it)| side == NEW || !excused.contains(it.name));
            let traits = open.map(|(index, field)| {
                let view = field.view(views, side);
                Traits {
                    index,
                    name: field.name,
                    rules: view.all(&view.ids, self.terms()),
                    kinds: view.kinds() & !Kinds::NULL,
                    words: ["title", "description"].map(|keyword| view.keyword(keyword)),
                    required: field.required[side].is_some(),
                }
            });
            traits.collect::<Vec<_>>()
        });

        let mut found = Successors::default();
        let pairs = removed.len() * added.len();
        let (mut same_rules, mut alike) = (Vec::new(), Vec::new());
        if pairs <= MAX_PAIRS && self.solver.checker.steps_left() > 0 {
            self.solver.checker.spend(pairs * 10);
            for (from, to) in removed.iter().flat_map(|from| added.iter().map(move |to| (from, to)))
            {
                let likeness = likeness([from.name, to.name]);
                let same_words =
                    from.words.iter().zip(to.words).any(|it| it.1.is_some() && *it.0 == it.1);
                let scored = (likeness + f64::from(u8::from(same_words)), from.index, to.index);
                let is_alike = likeness >= LIKE_NAMES || same_words;
                alike.extend(is_alike.then_some(scored));
                // A rename hides other changes to the field, so it needs the same rules.
                if from.rules == to.rules
                    && (is_alike || (pairs == 1 && from.required == to.required))
                {
                    same_rules.push(scored);
                }
            }
        }
        for &(score, from, to) in &same_rules {
            let mut rivals = same_rules.iter().filter(|other| (other.1 == from) != (other.2 == to));
            if rivals.all(|rival| rival.0 < score) {
                found.renamed.insert(from, to);
            }
        }

        let mut taken: AHashSet<_> = found.renamed.values().copied().collect();
        // The best comes last, and so stays.
        alike.sort_by(|left, right| left.0.total_cmp(&right.0));
        found
            .possible
            .extend(alike.iter().filter(|it| !taken.contains(&it.2)).map(|it| (it.1, it.2)));
        found.possible.retain(|from, _| !found.renamed.contains_key(from));
        taken.extend(found.possible.values());
        let mut by_kinds: AHashMap<_, VecDeque<_>> = AHashMap::new();
        for to in added.iter().filter(|to| !taken.contains(&to.index)) {
            by_kinds.entry(to.kinds).or_default().push_back(to.index);
        }
        for from in removed.iter().filter(|from| !found.renamed.contains_key(&from.index)) {
            found.missing.insert(from.index);
            // Those of one type pair off in order, and the last stands for any that are left.
            if let Some(queue) = by_kinds.get_mut(&from.kinds)
                && !found.possible.contains_key(&from.index)
            {
                found.possible.insert(from.index, queue[0]);
                if queue.len() > 1 {
                    queue.pop_front();
                }
            }
        }
        found
    }

    /// Notes that the field of the last finding became its sibling `name`.
    pub(super) fn went_to(&mut self, views: &Views<'a>, name: &str) {
        let (path, label) = path_and_label(&self.sites, self.current, [name]);
        if let Some(finding) = self.findings.last_mut() {
            finding.destination = Some(Destination { path, label, left: views[NEW].place(None) });
        }
    }

    /// Notes the removed field of the last finding.
    pub(super) fn departed(&mut self, views: &Views<'a>, field: &Field<'a>) {
        let names = [field.name].into_iter().chain(inner_names(&field.view(views, OLD))).collect();
        self.moves.departures.push((self.findings.len() - 1, views[NEW].place(None), names));
    }

    pub(super) fn arrived(&mut self, views: &Views<'a>, field: &Field<'a>) {
        let arrivals = &mut self.moves.arrivals;
        arrivals.entry(field.name).or_insert((self.current, vec![field.name]));
        for inner in inner_names(&field.view(views, NEW)) {
            arrivals.entry(inner).or_insert((self.current, vec![field.name, inner]));
        }
    }

    /// A name that left one object and came to another is a better guess than any sibling.
    pub(super) fn match_moves(&mut self) {
        for (index, left, names) in std::mem::take(&mut self.moves.departures) {
            let finding = &mut self.findings[index];
            let (from, _) = finding.path_and_label(&self.sites);
            let arrivals = names.iter().filter_map(|name| self.moves.arrivals.get(name));
            let mut places = arrivals
                .map(|(site, fields)| path_and_label(&self.sites, *site, fields.iter().copied()));
            match places.next() {
                // Only the subschema that lists it changed.
                Some((path, _)) if path == from => finding.destination = None,
                // A renamed object takes its fields along.
                Some((path, _))
                    if finding.destination.as_ref().is_some_and(|it| {
                        names.len() > 1 && crate::json::pointer::is_within(&path, &it.path)
                    }) => {}
                Some((path, label)) => {
                    finding.destination = Some(Destination { path, label, left })
                }
                None => {}
            }
        }
    }
}

fn inner_names<'a>(view: &View<'a>) -> Vec<&'a str> {
    let graph = &view.schema.graph;
    let nodes = graph.describing(&view.ids).into_iter().map(|id| &graph[id]);
    nodes.flat_map(Node::properties).map(|(name, _)| name).collect()
}

//! Changes to an object's fields.

use ahash::AHashMap;
use serde_json::Value;

use super::catalogue::{Kind, Presence};
use super::view::View;
use super::walk::{Step, Views, Walk, breaking};
use crate::compat::logic::{Family, Lit};
use crate::compat::{NEW, OLD, Place};
use crate::schema::graph::{Edge, Node, NodeId};

/// Comparing every removed name with every added one is quadratic.
const MAX_RENAME_PAIRS: usize = 10_000;

struct Field<'a> {
    name: &'a str,
    schemas: [Vec<NodeId>; 2],
    /// The node that requires the field, and its index in `required`.
    required: [Option<(&'a Node, usize)>; 2],
}

impl Field<'_> {
    fn is_only_in(&self, side: usize) -> bool {
        !self.schemas[side].is_empty() && self.schemas[1 - side].is_empty()
    }

    fn place(&self, views: &Views<'_>, side: usize) -> Place {
        views[side].place(self.schemas[side].first().copied())
    }
}

fn fields_of<'a>(views: &Views<'a>) -> Vec<Field<'a>> {
    let (mut fields, mut indexes) = (Vec::new(), AHashMap::new());
    let mut index_of = |fields: &mut Vec<Field<'a>>, name: &'a str| {
        *indexes.entry(name).or_insert_with(|| {
            fields.push(Field { name, schemas: Default::default(), required: [None; 2] });
            fields.len() - 1
        })
    };
    for side in [NEW, OLD] {
        for node in views[side].nodes() {
            for (name, child) in node.properties() {
                let index = index_of(&mut fields, name);
                fields[index].schemas[side].push(child);
            }
            for (position, name) in node.required().enumerate() {
                let index = index_of(&mut fields, name);
                fields[index].required[side].get_or_insert((node, position));
            }
        }
    }
    fields
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn fields(&mut self, views: &Views<'a>) {
        let fields = fields_of(views);
        let renames = self.renames(views, &fields);
        for (index, field) in fields.iter().enumerate() {
            let places = || [OLD, NEW].map(|side| field.place(views, side));
            if let Some((_, to)) = renames.iter().find(|(from, _)| *from == index) {
                let to = &fields[*to];
                let [gone, come] = [field, to].map(|field| self.breaks_at(views, field));
                let shows = [OLD, NEW].map(|side| self.terms().any([gone[side], come[side]]));
                let places = [field.place(views, OLD), to.place(views, NEW)];
                self.report_field(
                    field.name,
                    Kind::FieldRenamed(to.name.to_owned()),
                    places,
                    shows,
                );
            } else if renames.iter().any(|(_, to)| *to == index) {
                continue;
            } else if let Some(side) = [OLD, NEW].into_iter().find(|side| field.is_only_in(*side)) {
                let presence = match field.required.map(|required| required.is_some()) {
                    required if required[side] && !required[1 - side] => Presence::Required,
                    _ => Presence::Optional,
                };
                let kind = [Kind::FieldRemoved, Kind::FieldAdded][side](presence);
                let shows = self.breaks_at(views, field);
                self.report_field(field.name, kind, places(), shows);
            } else {
                self.requirement(views, field);
                self.descend(views, Step::Field(field.name.to_owned()), field.schemas.clone());
            }
        }
    }

    fn requirement(&mut self, views: &Views<'a>, field: &Field<'a>) {
        let kind = match field.required {
            [None, Some(_)] => Kind::FieldMadeRequired,
            [Some(_), None] => Kind::FieldMadeOptional,
            _ => return,
        };
        let places = [OLD, NEW].map(|side| match field.required[side] {
            Some((node, index)) => Place::within(node, &["required", &index.to_string()]),
            None => field.place(views, side),
        });
        let absent = !self.terms().required(field.name);
        self.report_field(field.name, kind, places, [absent; 2]);
    }

    /// For each side, what holds when the other side rejects an object because of `field`.
    fn breaks_at(&mut self, views: &Views<'a>, field: &Field<'a>) -> [Lit; 2] {
        let key = Value::from(field.name);
        breaking([OLD, NEW].map(|side| {
            let mut applying = field.schemas[side].clone();
            for node in views[side].nodes().filter(|_| field.schemas[side].is_empty()) {
                let mut matched = false;
                for (pattern, child) in node.patterns() {
                    let pattern = self.terms().test("pattern", pattern);
                    if self.solver.holds(pattern, &key) {
                        matched = true;
                        applying.push(child);
                    }
                }
                applying.extend(node.other_properties().filter(|_| !matched));
            }
            if applying.is_empty() {
                applying.extend(&views[side].enclosing);
            }
            let terms = self.terms();
            let value = views[side].all(&applying, terms);
            let required = field.required[side].map(|_| terms.required(field.name));
            let rules = [terms.property(field.name, value), required.unwrap_or(Lit::TRUE)];
            terms.all(rules)
        }))
    }

    /// Pairs of a removed and an added field that are each other's clear best match.
    fn renames(&mut self, views: &Views<'a>, fields: &[Field<'a>]) -> Vec<(usize, usize)> {
        let only_in = |side| (0..fields.len()).filter(move |index| fields[*index].is_only_in(side));
        let [removed, added] = [OLD, NEW].map(|side| only_in(side).collect::<Vec<_>>());
        if removed.len() * added.len() > MAX_RENAME_PAIRS {
            return Vec::new();
        }
        let alone = removed.len() == 1 && added.len() == 1;
        let mut scored = Vec::new();
        for (from, to) in removed.iter().flat_map(|from| added.iter().map(move |to| (*from, *to))) {
            let score = self.rename_score(views, [&fields[from], &fields[to]], alone);
            scored.extend(score.map(|score| (score, from, to)));
        }
        let best = |&&(score, from, to): &&(f64, usize, usize)| {
            let mut rivals = scored.iter().filter(|other| (other.1 == from) != (other.2 == to));
            rivals.all(|rival| rival.0 < score)
        };
        scored.iter().filter(best).map(|(_, from, to)| (*from, *to)).collect()
    }

    fn rename_score(
        &mut self,
        views: &Views<'a>,
        pair: [&Field<'a>; 2],
        alone: bool,
    ) -> Option<f64> {
        let [old, new] = [OLD, NEW].map(|side| {
            View::new(views[side].schema, &pair[side].schemas[side], views[side].anchor)
        });
        let same_rules = old.all(&old.ids, self.terms()) == new.all(&new.ids, self.terms());
        let same_words = ["title", "description"]
            .iter()
            .any(|keyword| old.keyword(keyword).is_some_and(|it| Some(it) == new.keyword(keyword)));
        let [from, to] = pair.map(|field| field.name.to_lowercase().replace(['_', '-', ' '], ""));
        let likeness = strsim::sorensen_dice(&from, &to);
        let same_presence = pair[OLD].required[OLD].is_some() == pair[NEW].required[NEW].is_some();
        // A rename hides other changes to the field, so it needs the same rules.
        let likely = same_rules && (likeness >= 0.6 || same_words || (alone && same_presence));
        likely.then_some(likeness + f64::from(u8::from(same_words)))
    }

    /// `patternProperties`, `additionalProperties` and `unevaluatedProperties`.
    pub(super) fn other_fields(&mut self, views: &Views<'a>) {
        if !views.iter().any(|view| view.has(Family::OtherProperties)) {
            return;
        }
        self.key_patterns(views);
        let unlisted = self.terms().unlisted_key(views.iter().flat_map(View::nodes));
        let starts =
            views.each_ref().map(|it| it.nodes().flat_map(Node::other_properties).collect());
        let starts: [Vec<NodeId>; 2] = starts;
        let kind = match [OLD, NEW].map(|it| views[it].all(&starts[it], self.terms()) == Lit::FALSE)
        {
            [false, true] => Kind::ObjectClosed,
            [true, false] => Kind::ObjectOpened,
            _ => return self.descend(views, Step::Keys(unlisted), starts),
        };
        let has_unlisted = !self.terms().members(unlisted, Lit::FALSE);
        let places = [OLD, NEW].map(|side| views[side].place(starts[side].first().copied()));
        self.report(kind, places, [has_unlisted; 2]);
    }

    fn key_patterns(&mut self, views: &Views<'a>) {
        let patterns =
            views.each_ref().map(|it| it.nodes().flat_map(Node::patterns).collect::<Vec<_>>());
        let mut unmatched: [Vec<_>; 2] = Default::default();
        for (side, &(pattern, child)) in
            [OLD, NEW].into_iter().flat_map(|side| patterns[side].iter().map(move |it| (side, it)))
        {
            let edge = Edge::PatternProperty(pattern.to_owned());
            let starts = views.each_ref().map(|view| view.children(|other| *other == edge));
            if starts[1 - side].is_empty() {
                unmatched[side].push((pattern, child));
            } else {
                let key = self.terms().test("pattern", pattern);
                self.descend(views, Step::Keys(key), starts);
            }
        }
        let pairs = match unmatched.each_ref().map(Vec::as_slice) {
            [[old], [new]] => vec![[Some(*old), Some(*new)]],
            [old, new] => {
                let removed = old.iter().map(|it| [Some(*it), None]);
                removed.chain(new.iter().map(|it| [None, Some(*it)])).collect()
            }
        };
        for pair in pairs {
            let terms = self.terms();
            let keys: Vec<_> =
                pair.iter().flatten().map(|it| terms.test("pattern", it.0)).collect();
            let key = terms.any(keys);
            let has_key = !terms.members(key, Lit::FALSE);
            let rules = views.each_ref().map(|view| view.family(Family::OtherProperties, terms));
            let shows = breaking(rules).map(|broken| terms.all([has_key, broken]));
            let places = [OLD, NEW].map(|side| views[side].place(pair[side].map(|it| it.1)));
            self.report(
                Kind::KeyPattern(pair.map(|it| it.map(|it| it.0.to_owned()))),
                places,
                shows,
            );
        }
    }

    pub(super) fn dependencies(&mut self, views: &Views<'a>) {
        if !views.iter().any(|view| view.has(Family::Dependencies)) {
            return;
        }
        let pairs =
            views.each_ref().map(|it| it.nodes().flat_map(Node::dependent_required).collect());
        let pairs: [Vec<_>; 2] = pairs;
        for side in [OLD, NEW] {
            for (trigger, field) in pairs[side].iter().filter(|it| !pairs[1 - side].contains(it)) {
                let cases = [!self.terms().required(trigger), self.terms().required(field)];
                let (mut lits, mut phrases) = ([Lit::TRUE; 2], [None, None]);
                lits[side] = self.terms().any(cases);
                phrases[side] = Some(format!("have `{field}` when it has `{trigger}`"));
                let keywords = ["dependentRequired", "dependencies"];
                let places = views.each_ref().map(|view| view.keyword_place(&keywords));
                self.report_rule("dependency", lits, phrases, places);
            }
            for (edge, _) in views[side].edges() {
                let Edge::Dependent(trigger) = edge else { continue };
                let present = !self.terms().property(trigger, Lit::FALSE);
                let starts = views.each_ref().map(|view| view.children(|other| other == edge));
                self.descend(views, Step::Branch(present), starts);
            }
        }
    }
}

//! Changes to an object's fields.

use ahash::{AHashMap, AHashSet};
use serde_json::Value;

use super::catalogue::{Kind, Presence};
use super::view::View;
use super::walk::{Step, Views, Walk, breaking};
use crate::compat::logic::{Family, Lit};
use crate::compat::{NEW, OLD, Place};
use crate::schema::graph::{Edge, Node, NodeId};

pub struct Field<'a> {
    pub name: &'a str,
    schemas: [Vec<NodeId>; 2],
    /// The node that requires the field, and its index in `required`.
    pub required: [Option<(&'a Node, usize)>; 2],
}

impl<'a> Field<'a> {
    pub fn is_only_in(&self, side: usize) -> bool {
        !self.schemas[side].is_empty() && self.schemas[1 - side].is_empty()
    }

    pub fn view(&self, views: &Views<'a>, side: usize) -> View<'a> {
        View::new(views[side].schema, &self.schemas[side], views[side].anchor)
    }

    fn place(&self, views: &Views<'_>, side: usize) -> Place {
        views[side].place(self.schemas[side].first().copied())
    }
}

/// One subschema's `patternProperties`, and its rules for the fields that match none of them.
type Unlisted = (Vec<(Lit, NodeId)>, Vec<NodeId>);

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
        let successors = self.successors(views, &fields);
        let new_names: AHashSet<_> = successors.renamed.values().collect();
        let unlisted = views.each_ref().map(|view| {
            let of_node = |node: &Node| -> Unlisted {
                let patterns = node.patterns().map(|it| (self.terms().test("pattern", it.0), it.1));
                (patterns.collect(), node.other_properties().collect())
            };
            view.nodes().map(of_node).collect()
        });
        for (index, field) in fields.iter().enumerate() {
            let places = || [OLD, NEW].map(|side| field.place(views, side));
            if let Some(to) = successors.renamed.get(&index) {
                let to = &fields[*to];
                let [gone, come] = [field, to].map(|field| self.breaks_at(views, &unlisted, field));
                let shows = [OLD, NEW].map(|side| self.terms().any([gone[side], come[side]]));
                let places = [field.place(views, OLD), to.place(views, NEW)];
                self.report_field(
                    field.name,
                    Kind::FieldRenamed(to.name.to_owned()),
                    places,
                    shows,
                );
                self.went_to(views, to.name);
            } else if new_names.contains(&index) {
                continue;
            } else if let Some(side) = [OLD, NEW].into_iter().find(|side| field.is_only_in(*side)) {
                let presence = match field.required.map(|required| required.is_some()) {
                    required if required[side] && !required[1 - side] => Presence::Required,
                    _ => Presence::Optional,
                };
                let kind = [Kind::FieldRemoved, Kind::FieldAdded][side](presence);
                let shows = self.breaks_at(views, &unlisted, field);
                self.report_field(field.name, kind, places(), shows);
                if side == NEW {
                    self.arrived(views, field);
                } else if successors.missing.contains(&index) {
                    if let Some(to) = successors.possible.get(&index) {
                        self.went_to(views, fields[*to].name);
                    }
                    self.departed(views, field);
                }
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
    fn breaks_at(
        &mut self,
        views: &Views<'a>,
        unlisted: &[Vec<Unlisted>; 2],
        field: &Field<'a>,
    ) -> [Lit; 2] {
        let key = Value::from(field.name);
        breaking([OLD, NEW].map(|side| {
            let mut applying = field.schemas[side].clone();
            for (patterns, others) in
                unlisted[side].iter().filter(|_| field.schemas[side].is_empty())
            {
                let before = applying.len();
                let matching = patterns.iter().filter(|it| self.solver.holds(it.0, &key));
                applying.extend(matching.map(|it| it.1));
                if applying.len() == before {
                    applying.extend(others);
                }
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

//! Changes to alternatives: `anyOf`, `oneOf` and conditions.

use serde_json::Value;

use super::catalogue::Kind;
use super::view::{Union, View};
use super::walk::{Step, Views, Walk};
use super::{listed, shown};
use crate::compat::logic::{Family, Kinds, Lit, Op};
use crate::compat::{NEW, OLD};
use crate::schema::graph::{Edge, Node, NodeId};

/// Comparing every changed branch with every other is quadratic.
const MAX_PAIRS: usize = 40_000;

/// What tells one branch from its siblings.
struct Traits<'a> {
    kinds: Kinds,
    fields: Vec<&'a str>,
    /// Fields with one possible value.
    tags: Vec<(&'a str, &'a Value)>,
    values: Option<&'a [Value]>,
    title: Option<&'a str>,
    definition: Option<&'a str>,
}

impl<'a> Traits<'a> {
    fn of_branch(parent: &View<'a>, branch: NodeId) -> Self {
        Self::of(&View::new(parent.schema, &[branch], branch))
    }

    fn of(view: &View<'a>) -> Self {
        let tags = view.nodes().flat_map(Node::properties).filter_map(|(field, child)| {
            match View::new(view.schema, &[child], child).listed_values()? {
                [only] => Some((field, only)),
                _ => None,
            }
        });
        let values = view.listed_values();
        let target = view.nodes().next().and_then(|node| node.child(&Edge::Ref));
        let of_values = values.map(|it| it.iter().fold(Kinds::NONE, |all, it| all | Kinds::of(it)));
        Self {
            kinds: view.kinds() & of_values.unwrap_or(Kinds::ANY),
            fields: view.nodes().flat_map(Node::fields).collect(),
            tags: tags.collect(),
            values,
            title: view.keyword("title").and_then(Value::as_str),
            definition: target.and_then(|id| view.node(id).pointer.rsplit('/').next()),
        }
    }

    /// `None` for branches that describe different things.
    fn likeness(&self, other: &Self) -> Option<f64> {
        let same = |left: Option<&str>, right| u8::from(left.is_some() && left == right);
        let named = same(self.definition, other.definition) + same(self.title, other.title);
        let clash = |(field, value): &(&str, &Value)| {
            other.tags.iter().any(|(own, tag)| own == field && tag != value)
        };
        let shared = self.fields.iter().filter(|field| other.fields.contains(field)).count();
        let most = self.fields.len().max(other.fields.len());
        let distinct = !self.kinds.meets(other.kinds)
            || self.tags.iter().any(clash)
            || (shared == 0 && !self.fields.is_empty() && !other.fields.is_empty())
            || self
                .values
                .zip(other.values)
                .is_some_and(|(a, b)| !a.iter().any(|it| b.contains(it)));
        let typed_alike = f64::from(u8::from(self.kinds == other.kinds)) / 2.0;
        (named > 0 || !distinct)
            .then(|| f64::from(named) + typed_alike + shared as f64 / most.max(1) as f64)
    }

    fn description(&self) -> String {
        match (self.tags.first(), self.values, self.title.or(self.definition)) {
            (Some((field, tag)), ..) => format!("the variant whose `{field}` is {}", shown(tag)),
            (_, Some(values), _) => listed(values.iter()),
            (.., Some(name)) => format!("the variant `{name}`"),
            _ if self.kinds == Kinds::ANY && !self.fields.is_empty() => {
                format!("the variant with `{}`", self.fields[0])
            }
            _ => format!("a variant that is {}", super::catalogue::kinds_in_words(self.kinds)),
        }
    }
}

impl<'a> Walk<'_, 'a> {
    /// Where a schema became one branch of a union, or the reverse, compares it with that branch.
    /// Returns the unions that are left to compare.
    pub(super) fn unwrap_unions(&mut self, views: &mut Views<'a>) -> [Vec<Union>; 2] {
        let mut unwrapped: [Vec<Union>; 2] = Default::default();
        loop {
            let mut unions = views.each_ref().map(View::unions);
            [OLD, NEW]
                .into_iter()
                .for_each(|it| unions[it].retain(|union| !unwrapped[it].contains(union)));
            let bare = |view: &View<'_>| !view.has(Family::Type) && !view.has(Family::Properties);
            let host = match unions.each_ref().map(Vec::as_slice) {
                [[_], []] if bare(&views[OLD]) => OLD,
                [[], [_]] if bare(&views[NEW]) => NEW,
                _ => return unions,
            };
            let (union, guest) = (&unions[host][0], Traits::of(&views[1 - host]));
            let scored = union.branches.iter().filter_map(|branch| {
                Some((Traits::of_branch(&views[host], *branch).likeness(&guest)?, *branch))
            });
            let best = scored.rev().max_by(|left, right| left.0.total_cmp(&right.0));
            let says_something =
                views[1 - host].all(&views[1 - host].ids, self.terms()) != Lit::TRUE;
            let Some((_, best)) = best.filter(|_| says_something) else { return unions };
            for branch in union.branches.iter().filter(|branch| **branch != best) {
                self.lone_branch(views, host, *branch, [Lit::FALSE; 2]);
            }
            views[host].include(best);
            unwrapped[host].push(union.clone());
        }
    }

    pub(super) fn unions(&mut self, views: &Views<'a>, unions: [Vec<Union>; 2]) {
        let lit = |side: usize, union: &Union| {
            views[side].schema.family(union.owner, union.family).unwrap_or(Lit::TRUE)
        };
        for pair in pair_up(&unions, lit) {
            let lits = [OLD, NEW].map(|side| pair[side].map_or(Lit::TRUE, |it| lit(side, it)));
            if let [Some(old), Some(new)] = pair {
                self.branches(views, [old, new], lits);
            } else {
                let places =
                    [OLD, NEW].map(|side| views[side].place(pair[side].map(|it| it.owner)));
                self.report_rule("alternatives", lits, [None, None], places);
            }
        }
    }

    fn branches(&mut self, views: &Views<'a>, unions: [&Union; 2], lits: [Lit; 2]) {
        let mut left = unions.map(|union| union.branches.clone());
        let mut matched = take_equal(&mut left, |side, branch| views[side].schema.lit(*branch));
        if left[OLD].len() * left[NEW].len() <= MAX_PAIRS {
            matched.extend(take_alike(views, &mut left));
        }
        for pair in &matched {
            self.descend(views, Step::Branch(Lit::TRUE), pair.map(|branch| vec![branch]));
        }
        for side in [OLD, NEW] {
            left[side].iter().for_each(|branch| self.lone_branch(views, side, *branch, lits));
        }
        if lits[OLD] != lits[NEW] && unions.iter().any(|union| union.family == Family::OneOf) {
            let shows = [NEW, OLD].map(|other| {
                let mut parts: Vec<_> =
                    matched.iter().map(|it| views[other].schema.lit(it[other])).collect();
                parts.sort_unstable();
                let exclusive = unions[other].family == Family::OneOf;
                if exclusive { !self.terms().add(Op::AtMostOne, parts) } else { Lit::FALSE }
            });
            let places = [OLD, NEW].map(|side| views[side].place(Some(unions[side].owner)));
            self.report(Kind::VariantsOverlap, places, shows);
        }
    }

    /// A branch that only `side` has. In a `oneOf` it can also reject what it matches.
    fn lone_branch(&mut self, views: &Views<'a>, side: usize, branch: NodeId, unions: [Lit; 2]) {
        let lit = views[side].schema.lit(branch);
        let shows = [NEW, OLD].map(|other| self.terms().all([lit, !unions[other]]));
        let places = [OLD, NEW].map(|it| views[it].place((it == side).then_some(branch)));
        let description = Traits::of_branch(&views[side], branch).description();
        self.report([Kind::VariantRemoved, Kind::VariantAdded][side](description), places, shows);
    }

    pub(super) fn conditions(&mut self, views: &Views<'a>) {
        let conditionals = views.each_ref().map(|view| {
            let conditional = |id: &NodeId| Some((*id, view.node(*id).child(&Edge::If)?));
            view.ids.iter().filter_map(conditional).collect::<Vec<_>>()
        });
        let condition = |side: usize, it: &(NodeId, NodeId)| views[side].schema.lit(it.1);
        for pair in pair_up(&conditionals, condition) {
            match pair {
                [Some(old), Some(new)] if condition(OLD, old) == condition(NEW, new) => {
                    for (edge, negate) in [(Edge::Then, false), (Edge::Else, true)] {
                        let outcome =
                            |side: usize, id| views[side].node(id).children(&edge).collect();
                        let step = Step::Branch(condition(OLD, old).negated_if(negate));
                        self.descend(views, step, [outcome(OLD, old.0), outcome(NEW, new.0)]);
                    }
                }
                _ => {
                    let lits = [OLD, NEW].map(|side| {
                        let rule =
                            |it: &(NodeId, _)| views[side].schema.family(it.0, Family::Condition);
                        pair[side].and_then(rule).unwrap_or(Lit::TRUE)
                    });
                    let places =
                        [OLD, NEW].map(|side| views[side].place(pair[side].map(|it| it.1)));
                    if lits[OLD] != lits[NEW] {
                        self.report_rule("condition", lits, [None, None], places);
                    }
                }
            }
        }
    }
}

/// Pairs those that are equal, then the rest in order.
fn pair_up<T>(lists: &[Vec<T>; 2], lit: impl Fn(usize, &T) -> Lit) -> Vec<[Option<&T>; 2]> {
    let mut left = lists.each_ref().map(|list| list.iter().collect::<Vec<_>>());
    let equal = take_equal(&mut left, |side, item| lit(side, item));
    let rest = 0..left[OLD].len().max(left[NEW].len());
    let rest = rest.map(|index| left.each_ref().map(|list| list.get(index).copied()));
    equal.into_iter().map(|pair| pair.map(Some)).chain(rest).collect()
}

fn take_equal<T: Copy>(lists: &mut [Vec<T>; 2], lit: impl Fn(usize, &T) -> Lit) -> Vec<[T; 2]> {
    let [old, new] = lists;
    let mut pairs = Vec::new();
    old.retain(|item| {
        let equal = new.iter().position(|other| lit(NEW, other) == lit(OLD, item));
        pairs.extend(equal.map(|index| [*item, new.remove(index)]));
        equal.is_none()
    });
    pairs
}

fn take_alike(views: &Views<'_>, branches: &mut [Vec<NodeId>; 2]) -> Vec<[NodeId; 2]> {
    let [old, new] = [OLD, NEW].map(|side| {
        let with_traits = |branch: &NodeId| (*branch, Traits::of_branch(&views[side], *branch));
        branches[side].iter().map(with_traits).collect::<Vec<_>>()
    });
    let candidates = old.iter().flat_map(|left| new.iter().map(move |right| (left, right)));
    let mut scored: Vec<_> = candidates
        .filter_map(|(left, right)| Some((left.1.likeness(&right.1)?, [left.0, right.0])))
        .collect();
    scored.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut pairs = Vec::new();
    for (_, pair) in scored {
        if [OLD, NEW].iter().all(|side| branches[*side].contains(&pair[*side])) {
            [OLD, NEW].iter().for_each(|side| branches[*side].retain(|it| *it != pair[*side]));
            pairs.push(pair);
        }
    }
    pairs
}

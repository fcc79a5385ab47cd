//! Translates a schema's graph into terms.

use jsonschema::Draft;

use super::{Bound, Family, Kinds, Lit, Op, TermChecker, Terms};
use crate::schema::bson::TypeSet;
use crate::schema::graph::{Constraint, Edge, Graph, Keyword, Node, NodeId};

/// Longer chains of references and combinators on one value would exhaust the stack.
const MAX_IN_PLACE_DEPTH: usize = 64;

/// A schema and the terms that stand for its subschemas.
pub struct Lowered {
    pub graph: Graph,
    pub(super) lits: Vec<Lit>,
    pub(super) families: Vec<Vec<(Family, Lit)>>,
}

/// Why the terms cannot state a schema exactly. Each text is a pointer to the subschema.
#[derive(Debug, thiserror::Error)]
pub enum Inexpressible {
    #[error("a custom meta-schema may change what the keywords mean")]
    CustomVocabulary,
    #[error("#{0} applies itself to the same value")]
    Circular(String),
    #[error("#{0} nests over {MAX_IN_PLACE_DEPTH} schemas on one value")]
    TooDeep(String),
    #[error("what counts as evaluated at #{0} depends on too many branches")]
    TooBranched(String),
}

impl Lowered {
    pub fn new(
        graph: Graph,
        terms: &mut Terms,
        checker: &TermChecker,
    ) -> Result<Self, Inexpressible> {
        if graph.has_custom_vocabulary() {
            return Err(Inexpressible::CustomVocabulary);
        }
        check_in_place_depth(&graph)?;
        let count = graph.nodes().len();
        let mut lowering = Lowering { graph: &graph, terms, checker, lits: vec![None; count] };
        let mut families = vec![Vec::new(); count];
        for id in children_first(&graph, [NodeId::ROOT], |_, _| true) {
            let parts = lowering.families(id)?;
            let mut lits: Vec<_> = parts.iter().map(|(_, lit)| *lit).collect();
            lits.extend(graph[id].rejects_all.then_some(Lit::FALSE));
            match lowering.lits[id.index()] {
                Some(reserved) => lowering.terms.define(reserved, lits),
                None => lowering.lits[id.index()] = Some(lowering.terms.all(lits)),
            }
            families[id.index()] = parts;
        }
        let lits = lowering.lits.into_iter().flatten().collect();
        Ok(Self { graph, lits, families })
    }

    pub fn lit(&self, id: NodeId) -> Lit {
        self.lits[id.index()]
    }

    pub fn families(&self, id: NodeId) -> impl Iterator<Item = Family> {
        self.families[id.index()].iter().map(|(family, _)| *family)
    }

    /// What the node's keywords of one family state.
    pub fn family(&self, id: NodeId, family: Family) -> Option<Lit> {
        self.families[id.index()].iter().find(|(own, _)| *own == family).map(|(_, lit)| *lit)
    }
}

/// Depth-first post-order, without recursion as references can chain without limit.
fn children_first(
    graph: &Graph,
    starts: impl IntoIterator<Item = NodeId>,
    follow: impl Fn(NodeId, &(Edge, NodeId)) -> bool,
) -> Vec<NodeId> {
    let mut seen = vec![false; graph.nodes().len()];
    let (mut order, mut stack) = (Vec::with_capacity(seen.len()), Vec::new());
    for start in starts {
        if !std::mem::replace(&mut seen[start.index()], true) {
            stack.push((start, graph[start].edges.iter()));
        }
        while let Some((id, edges)) = stack.last_mut() {
            match edges.find(|edge| follow(*id, edge) && !seen[edge.1.index()]) {
                Some((_, child)) => {
                    seen[child.index()] = true;
                    stack.push((*child, graph[*child].edges.iter()));
                }
                None => {
                    order.push(*id);
                    stack.pop();
                }
            }
        }
    }
    order
}

/// Whether `edge` is a bare reference to its own holder in an `allOf`, a slip that adds no rule.
fn includes_itself(graph: &Graph, id: NodeId, (edge, child): &(Edge, NodeId)) -> bool {
    let part = &graph[*child];
    *edge == Edge::AllOf && part.keywords.is_empty() && part.edges == [(Edge::Ref, id)]
}

fn check_in_place_depth(graph: &Graph) -> Result<(), Inexpressible> {
    let mut depths = vec![usize::MAX; graph.nodes().len()];
    let nests =
        |id, edge: &(Edge, NodeId)| edge.0.is_in_place() && !includes_itself(graph, id, edge);
    for id in children_first(graph, graph.nodes().map(|(id, _)| id), nests) {
        let in_place = graph[id].edges.iter().filter(|edge| nests(id, edge));
        let deepest = in_place.map(|(_, child)| depths[child.index()]).max().unwrap_or(0);
        let at = &graph[id].pointer;
        depths[id.index()] = match deepest {
            usize::MAX => return Err(Inexpressible::Circular(at.clone())),
            MAX_IN_PLACE_DEPTH => return Err(Inexpressible::TooDeep(at.clone())),
            depth => depth + 1,
        };
    }
    Ok(())
}

pub(super) struct Lowering<'a> {
    pub graph: &'a Graph,
    pub terms: &'a mut Terms,
    checker: &'a TermChecker,
    lits: Vec<Option<Lit>>,
}

impl Lowering<'_> {
    /// A subschema not lowered yet is one that the current subschema is inside of.
    pub fn lit(&mut self, id: NodeId) -> Lit {
        *self.lits[id.index()].get_or_insert_with(|| self.terms.reserve())
    }

    fn families(&mut self, id: NodeId) -> Result<Vec<(Family, Lit)>, Inexpressible> {
        let node = &self.graph[id];
        let mut found = Vec::new();
        for constraint in node.constraints() {
            found.extend(self.constraint(constraint, node.draft));
        }
        let alike =
            [(Family::StringType, TypeSet::STRINGS), (Family::NumberType, TypeSet::NUMBERS)];
        for (family, all) in alike.into_iter().filter(|_| self.checker.sees_bson_types) {
            if let Some(own) =
                node.bson_types().and_then(|it| it.among(all)).filter(|it| *it != all)
            {
                found.push((family, self.terms.add(Op::Bson(family.subject(), own), Vec::new())));
            }
        }
        for field in node.required() {
            found.push((Family::Required, self.terms.required(field)));
        }
        for (trigger, field) in node.dependent_required() {
            let cases = [!self.terms.required(trigger), self.terms.required(field)];
            found.push((Family::Dependencies, self.terms.any(cases)));
        }
        let graph = self.graph;
        for (edge, child) in node.edges.iter().filter(|edge| !includes_itself(graph, id, edge)) {
            found.extend(self.applicator(id, edge, *child)?);
        }
        for (edge, family) in [(Edge::AnyOf, Family::AnyOf), (Edge::OneOf, Family::OneOf)] {
            let branches: Vec<_> = node.children(&edge).map(|child| self.lit(child)).collect();
            match family {
                _ if branches.is_empty() => {}
                Family::AnyOf => found.push((family, self.terms.any(branches))),
                _ => found.push((family, self.terms.exactly_one(branches))),
            }
        }
        found.sort_by_key(|(family, _)| *family as u8);
        let groups = found.chunk_by(|left, right| left.0 == right.0);
        Ok(groups.map(|group| (group[0].0, self.terms.all(group.iter().map(|it| it.1)))).collect())
    }

    fn constraint(&mut self, constraint: Constraint<'_>, draft: Draft) -> Option<(Family, Lit)> {
        use Keyword::*;
        let terms = &mut *self.terms;
        Some(match constraint {
            Constraint::Types(types) => (Family::Type, terms.kinds(Kinds::of_types(types, draft))),
            Constraint::Enum(values) => (Family::Values, terms.values(values)),
            Constraint::Const(value) => (Family::Values, terms.values([value])),
            Constraint::Number(keyword, limit) => {
                let family = match keyword {
                    Minimum | ExclusiveMinimum => Family::Minimum,
                    Maximum | ExclusiveMaximum => Family::Maximum,
                    _ => Family::MultipleOf,
                };
                (family, terms.test(keyword.name(), limit.clone()))
            }
            Constraint::Count(keyword, count) => {
                let (family, bound) = match keyword {
                    MinLength => (Family::MinLength, Bound::Min(count)),
                    MaxLength => (Family::MaxLength, Bound::Max(count)),
                    MinItems => (Family::MinItems, Bound::Min(count)),
                    MaxItems => (Family::MaxItems, Bound::Max(count)),
                    MinProperties => (Family::MinProperties, Bound::Min(count)),
                    MaxProperties => (Family::MaxProperties, Bound::Max(count)),
                    // The others belong to `contains`.
                    _ => return None,
                };
                (family, terms.size(family.subject(), bound))
            }
            Constraint::Pattern(pattern) => (Family::Pattern, terms.test("pattern", pattern)),
            Constraint::Format(name) if self.checker.asserts(name) => {
                (Family::Format, terms.test("format", name))
            }
            Constraint::Format(_) | Constraint::BsonTypes(_) => return None,
            Constraint::UniqueItems => (Family::UniqueItems, terms.add(Op::Unique, Vec::new())),
        })
    }

    fn applicator(
        &mut self,
        id: NodeId,
        edge: &Edge,
        child: NodeId,
    ) -> Result<Option<(Family, Lit)>, Inexpressible> {
        let node = &self.graph[id];
        let lit = self.lit(child);
        Ok(Some(match edge {
            Edge::AnyOf | Edge::OneOf | Edge::If => return Ok(None),
            Edge::Ref | Edge::AllOf => (Family::Parts, lit),
            Edge::Not => (Family::Not, !lit),
            Edge::Then | Edge::Else => {
                let condition = self.condition(node).negated_if(*edge == Edge::Else);
                (Family::Condition, self.terms.any([!condition, lit]))
            }
            Edge::Dependent(trigger) => {
                let absent = self.terms.property(trigger, Lit::FALSE);
                (Family::Dependencies, self.terms.any([absent, lit]))
            }
            Edge::Property(field) => (Family::Properties, self.terms.property(field, lit)),
            Edge::PatternProperty(pattern) => {
                let key = self.terms.test("pattern", pattern.as_str());
                (Family::OtherProperties, self.terms.members(key, lit))
            }
            Edge::AdditionalProperties => {
                let key = self.terms.unlisted_key([node]);
                (Family::OtherProperties, self.terms.members(key, lit))
            }
            Edge::UnevaluatedProperties => {
                (Family::OtherProperties, self.unevaluated_properties(id, lit)?)
            }
            Edge::PropertyNames => (Family::PropertyNames, self.terms.members(!lit, Lit::FALSE)),
            Edge::Item(index) => (Family::Items, self.terms.within(Op::Item(*index), lit)),
            Edge::Items => (Family::Items, self.terms.within(Op::ItemsFrom(node.prefix()), lit)),
            Edge::UnevaluatedItems => (Family::Items, self.unevaluated_items(id, lit)?),
            Edge::Contains => {
                let least =
                    Some(node.count(Keyword::MinContains).unwrap_or(1)).filter(|least| *least > 0);
                let bounds =
                    [least.map(Bound::Min), node.count(Keyword::MaxContains).map(Bound::Max)];
                let terms = &mut *self.terms;
                let parts = bounds.into_iter().flatten();
                let parts: Vec<_> =
                    parts.map(|it| terms.add(Op::Contains(it), vec![lit])).collect();
                (Family::Contains, terms.all(parts))
            }
        }))
    }

    pub fn condition(&mut self, node: &Node) -> Lit {
        node.child(&Edge::If).map_or(Lit::TRUE, |condition| self.lit(condition))
    }
}

impl Terms {
    /// Holds for a key that no `properties` or `patternProperties` of `nodes` covers.
    pub fn unlisted_key<'a>(&mut self, nodes: impl IntoIterator<Item = &'a Node>) -> Lit {
        let (mut names, mut listed) = (Vec::new(), Vec::new());
        for node in nodes {
            names.extend(node.properties().map(|(field, _)| self.name(field)));
            listed.extend(node.patterns().map(|(pattern, _)| self.test("pattern", pattern)));
        }
        listed.push(self.scalars(names, Vec::new()));
        !self.any(listed)
    }
}

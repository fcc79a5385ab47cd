//! Restates `unevaluatedProperties` and `unevaluatedItems` without annotations.
//!
//! Each subschema applied in place evaluates some fields or items, under a condition. Evaluating
//! more only helps, so the keyword holds if it does for some set of subschemas that apply.

use jsonschema::Draft;

use super::lower::{Inexpressible, Lowering};
use super::{Lit, Op};
use crate::schema::graph::{Edge, Node, NodeId};

const MAX_APPLIED: usize = 4096;
/// Every subset of these is spelt out.
const MAX_CONDITIONAL: usize = 8;

/// A subschema, and when its annotations count.
type Applied<'a> = (Lit, &'a Node);

impl<'a> Lowering<'a> {
    pub fn unevaluated_properties(&mut self, id: NodeId, rest: Lit) -> Result<Lit, Inexpressible> {
        let (mut cases, applied) =
            self.applied(id, &Edge::AdditionalProperties, &Edge::UnevaluatedProperties)?;
        let (always, sometimes): (Vec<_>, Vec<_>) =
            applied.into_iter().partition(|(when, _)| *when == Lit::TRUE);
        let unlisted = self.terms.unlisted_key(always.iter().map(|(_, node)| *node));
        let mut listed: Vec<_> = sometimes
            .iter()
            .flat_map(|(when, node)| node.properties().map(|(field, _)| (field, *when)))
            .collect();
        listed.sort_unstable();
        let never_listed = !self.terms.strings(listed.iter().map(|(field, _)| *field));
        let patterned = sometimes.iter().filter(|(_, node)| node.patterns().next().is_some());

        for chosen in self.subsets(id, &patterned.copied().collect::<Vec<_>>())? {
            let mut parts: Vec<_> = chosen.iter().map(|(when, _)| *when).collect();
            let patterns = chosen.iter().flat_map(|(_, node)| node.patterns());
            let mut key: Vec<_> = patterns.map(|(it, _)| !self.terms.test("pattern", it)).collect();
            key.push(unlisted);
            let key = self.terms.all(key);
            for group in listed.chunk_by(|left, right| left.0 == right.0) {
                let field = self.terms.strings([group[0].0]);
                let field = self.terms.all([key, field]);
                let as_rest = self.terms.members(field, rest);
                parts.push(self.terms.any(group.iter().map(|(_, when)| *when).chain([as_rest])));
            }
            let other = self.terms.all([key, never_listed]);
            parts.push(self.terms.members(other, rest));
            cases.push(self.terms.all(parts));
        }
        Ok(self.terms.any(cases))
    }

    pub fn unevaluated_items(&mut self, id: NodeId, rest: Lit) -> Result<Lit, Inexpressible> {
        let (mut cases, mut applied) = self.applied(id, &Edge::Items, &Edge::UnevaluatedItems)?;
        let contains =
            |node: &Node| node.child(&Edge::Contains).filter(|_| node.draft >= Draft::Draft202012);
        applied.retain(|(_, node)| node.prefix() > 0 || contains(node).is_some());
        let (always, sometimes): (Vec<_>, Vec<_>) =
            applied.into_iter().partition(|(when, _)| *when == Lit::TRUE);
        for chosen in self.subsets(id, &sometimes)? {
            let nodes = || always.iter().chain(&chosen).map(|(_, node)| *node);
            let mut excuses: Vec<_> = nodes().filter_map(contains).map(|it| self.lit(it)).collect();
            excuses.push(rest);
            let item = self.terms.any(excuses);
            let first = nodes().map(Node::prefix).max().unwrap_or(0);
            let items = self.terms.within(Op::ItemsFrom(first), item);
            cases.push(self.terms.all(chosen.iter().map(|(when, _)| *when).chain([items])));
        }
        Ok(self.terms.any(cases))
    }

    /// The conditions under which everything is evaluated, and the subschemas that evaluate less.
    fn applied(
        &mut self,
        id: NodeId,
        additional: &Edge,
        unevaluated: &Edge,
    ) -> Result<(Vec<Lit>, Vec<Applied<'a>>), Inexpressible> {
        let graph = self.graph;
        let (mut complete, mut partial) = (Vec::new(), Vec::new());
        let mut pending = vec![(Lit::TRUE, id)];
        while let Some((when, current)) = pending.pop() {
            let node = &graph[current];
            let nested = current != id && node.child(unevaluated).is_some();
            if nested || node.child(additional).is_some() {
                complete.push(when);
                continue;
            }
            partial.push((when, node));
            if partial.len() > MAX_APPLIED {
                return Err(self.too_branched(id));
            }
            for (edge, child) in &node.edges {
                let condition = match edge {
                    Edge::Ref | Edge::AllOf => Lit::TRUE,
                    Edge::AnyOf | Edge::OneOf | Edge::If => self.lit(*child),
                    Edge::Then => self.condition(node),
                    Edge::Else => !self.condition(node),
                    Edge::Dependent(trigger) => !self.terms.property(trigger, Lit::FALSE),
                    _ => continue,
                };
                pending.push((self.terms.all([when, condition]), *child));
            }
        }
        Ok((complete, partial))
    }

    fn subsets(
        &self,
        id: NodeId,
        of: &[Applied<'a>],
    ) -> Result<Vec<Vec<Applied<'a>>>, Inexpressible> {
        if of.len() > MAX_CONDITIONAL {
            return Err(self.too_branched(id));
        }
        let subset = |mask: usize| {
            let members = of.iter().enumerate().filter(|(index, _)| mask >> index & 1 == 1);
            members.map(|(_, applied)| *applied).collect()
        };
        Ok((0..1 << of.len()).map(subset).collect())
    }

    fn too_branched(&self, id: NodeId) -> Inexpressible {
        Inexpressible::TooBranched(self.graph[id].pointer.clone())
    }
}

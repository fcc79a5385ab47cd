//! Finds what a valid schema's author is unlikely to have meant.

use jsonschema::Draft;
use serde_json::Value;

use super::logic::{Family, Lit, Lowered};
use super::search::{Outcome, Scope, Solver};
use super::{Lint, Place};
use crate::schema::graph::{Edge, Graph, Node, NodeId};

/// Steps for the whole schema. Past them, findings are missed, never made up.
const BUDGET: u64 = 2_000_000;

/// Each keyword that decides validity, with the first draft that defines it.
const ASSERTING: [(Draft, &str); 5] = [
    (
        Draft::Draft4,
        "$ref additionalItems additionalProperties allOf anyOf dependencies enum exclusiveMaximum \
         exclusiveMinimum format items maxItems maxLength maxProperties maximum minItems minLength \
         minProperties minimum multipleOf not oneOf pattern patternProperties properties required \
         type uniqueItems",
    ),
    (Draft::Draft6, "const contains propertyNames"),
    (Draft::Draft7, "if then else"),
    (
        Draft::Draft201909,
        "dependentRequired dependentSchemas maxContains minContains unevaluatedItems \
         unevaluatedProperties",
    ),
    (Draft::Draft202012, "prefixItems $dynamicRef"),
];
const ANNOTATING: &str = "$anchor $comment $defs $dynamicAnchor $id $recursiveAnchor $recursiveRef \
    $schema $vocabulary contentEncoding contentMediaType contentSchema default definitions \
    deprecated description examples id readOnly title writeOnly x-references";
/// In wide use by editors and OpenAPI, and one or two letters from a keyword.
const FOREIGN: [&str; 4] = ["comment", "example", "defaults", "enums"];

fn known() -> impl Iterator<Item = (&'static str, Draft)> {
    let asserting =
        ASSERTING.iter().flat_map(|(since, names)| names.split(' ').map(|it| (it, *since)));
    asserting.chain(ANNOTATING.split(' ').map(|name| (name, Draft::Draft4)))
}

pub fn is_keyword(name: &str) -> bool {
    known().any(|(keyword, _)| keyword == name)
}

fn finding(id: &str, node: &Node, segments: &[&str], message: String) -> Lint {
    Lint { id: id.to_owned(), place: Place::within(node, segments), message }
}

/// Those of another schema are reported for that schema.
fn own_nodes(graph: &Graph) -> impl Iterator<Item = (NodeId, &Node)> {
    let mut seen = ahash::AHashSet::new();
    graph.nodes().filter(move |(_, node)| node.document.is_none() && seen.insert(&node.pointer))
}

/// Keywords that have no effect.
pub fn keywords(graph: &Graph) -> Vec<Lint> {
    let known: Vec<_> = known().collect();
    let mut verdicts = ahash::AHashMap::new();
    let mut findings = Vec::new();
    for (_, node) in own_nodes(graph) {
        for keyword in &node.ignored {
            let message = format!("`{keyword}` is ignored beside `$ref` before draft 2019-09.");
            findings.push(finding("keyword-ignored", node, &[keyword], message));
        }
        for keyword in node.keywords.keys() {
            match *verdicts.entry(keyword).or_insert_with(|| closest(keyword, &known)) {
                Some((name, _)) if name != keyword => {
                    let message = format!("`{keyword}` is not a keyword; did you mean `{name}`?");
                    findings.push(finding("keyword-misspelt", node, &[keyword], message));
                }
                Some((_, since)) if node.draft < since => {
                    let message =
                        format!("`{keyword}` is ignored, as this draft is older than it.");
                    findings.push(finding("keyword-ignored", node, &[keyword], message));
                }
                _ => {}
            }
        }
    }
    findings
}

fn closest<'a>(word: &str, known: &[(&'a str, Draft)]) -> Option<(&'a str, Draft)> {
    if let Some(exact) = known.iter().find(|(name, _)| *name == word) {
        return Some(*exact);
    }
    if FOREIGN.contains(&word) {
        return None;
    }
    let word = word.to_lowercase();
    let near = known.iter().filter(|(name, _)| {
        name.len().abs_diff(word.len()) <= 2 && name.starts_with("x-") == word.starts_with("x-")
    });
    near.map(|keyword| (strsim::osa_distance(&word, &keyword.0.to_lowercase()), *keyword))
        .filter(|(distance, (name, _))| *distance <= (name.len() / 4).min(2))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, keyword)| keyword)
}

/// Subschemas that nothing satisfies, and samples that fail their own schema.
pub fn meaning(solver: &mut Solver<'_>, schema: &Lowered) -> Vec<Lint> {
    solver.truth.allow(BUDGET);
    let mut findings = Vec::new();
    for (id, node) in own_nodes(&schema.graph) {
        if may_conflict(schema, id) && is_empty(solver, &[schema.lit(id)]) {
            findings.extend(is_cause(solver, schema, id).then(|| {
                finding("unsatisfiable", node, &[], "No value can satisfy this schema.".to_owned())
            }));
            continue;
        }
        for branch in node.children(&Edge::AnyOf).chain(node.children(&Edge::OneOf)) {
            let lit = schema.lit(branch);
            let constrained = schema.families(id).count() > 1 || node.child(&Edge::OneOf).is_some();
            if constrained && is_empty(solver, &[schema.lit(id), lit]) && !is_empty(solver, &[lit])
            {
                let message = "No value can match through this branch: it conflicts with the \
                               schema around it, or always matches together with another.";
                findings.push(finding(
                    "dead-branch",
                    &schema.graph[branch],
                    &[],
                    message.to_owned(),
                ));
            }
        }
        for (index, sample) in node.samples() {
            if !solver.holds(schema.lit(id), sample) && solver.truth.steps_left() > 0 {
                findings.push(failing_sample(node, index, sample));
            }
        }
    }
    findings
}

/// It takes two rules to conflict, and `type` cannot conflict with one about a single type.
fn may_conflict(schema: &Lowered, id: NodeId) -> bool {
    use Family::*;
    let harmless = [Type, Properties, OtherProperties, Items, MaxItems, MaxProperties, UniqueItems];
    let mut others = schema.families(id).filter(|family| !harmless.contains(family));
    match (others.next(), others.next()) {
        (
            None | Some(Minimum | Maximum | MultipleOf | MinLength | MaxLength | Pattern | Format),
            None,
        ) => false,
        _ => !schema.graph[id].rejects_all,
    }
}

fn is_empty(solver: &mut Solver<'_>, lits: &[Lit]) -> bool {
    matches!(solver.solve(lits.to_vec(), Scope::ANY), Outcome::Impossible)
}

/// Whether an empty schema is so by accident, and not because a schema inside it is.
fn is_cause(solver: &mut Solver<'_>, schema: &Lowered, id: NodeId) -> bool {
    let node = &schema.graph[id];
    let mut inherited = |edge: &Edge, child: NodeId| match edge {
        // `{"not": {}}` is how draft 4 writes `false`.
        Edge::Not => schema.lit(child) == Lit::TRUE,
        Edge::Ref => is_empty(solver, &[schema.lit(child)]),
        // What leads back here is empty because this is.
        _ => {
            schema.lit(child) != Lit::FALSE
                && is_empty(solver, &[schema.lit(child)])
                && !schema.graph.reach(child, |_| true).contains(&id)
        }
    };
    !node.edges.iter().any(|(edge, child)| inherited(edge, *child))
}

fn failing_sample(node: &Node, index: Option<usize>, sample: &Value) -> Lint {
    let shown = super::changes::shown(sample);
    match index {
        Some(index) => {
            let message = format!("The example {shown} does not match its own schema.");
            finding("example-invalid", node, &["examples", &index.to_string()], message)
        }
        None => {
            let message = format!("The default {shown} does not match its own schema.");
            finding("default-invalid", node, &["default"], message)
        }
    }
}

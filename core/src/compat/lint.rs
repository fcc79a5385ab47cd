//! Finds what a valid schema's author is unlikely to have meant.

use serde_json::Value;

use super::logic::{Family, Lit, Lowered};
use super::search::{Outcome, Scope, Solver};
use super::unchecked::UNCHECKED;
use super::{Lint, Place};
use crate::schema::graph::{Edge, Graph, Node, NodeId};
use crate::schema::keywords::closest;
use crate::schema::{Options, Schema, SchemaError, bson, pattern};
use crate::validate::asserted_formats;

/// Steps for the whole schema. Past them, findings are missed, never made up.
const BUDGET: u64 = 2_000_000;

fn finding(id: &str, node: &Node, segments: &[&str], message: String) -> Lint {
    Lint { id: id.to_owned(), place: Place::within(node, segments), message }
}

/// Those of another schema are reported for that schema.
fn own_nodes(graph: &Graph) -> impl Iterator<Item = (NodeId, &Node)> {
    let mut seen = ahash::AHashSet::new();
    graph.nodes().filter(move |(_, node)| node.document.is_none() && seen.insert(&node.pointer))
}

/// The part of the lint that takes no proof, and so no time: keywords that have no effect.
pub fn ignored_keywords(schema: &Schema, options: Options) -> Result<Vec<Lint>, SchemaError> {
    let mut findings = keywords(&Graph::new(schema, options)?);
    super::locate(schema, findings.iter_mut().map(|finding| &mut finding.place));
    Ok(findings)
}

/// The same as lines for a person, each with its file, line and column.
pub fn warnings(schema: &Schema, options: Options) -> Vec<String> {
    let line = |lint: &Lint| {
        let place = match (schema.origin(&lint.place.pointer), lint.place.span) {
            (Some((origin, _)), Some(span)) => {
                format!("{}:{}:{}", origin.file.name(), span.start.line, span.start.column)
            }
            _ => format!("#{}", lint.place.pointer),
        };
        format!("warning[{}]: {place}: {}", lint.id, lint.message)
    };
    // A schema without a graph is refused by whoever compiles it.
    ignored_keywords(schema, options).iter().flatten().map(line).collect()
}

/// Keywords that have no effect.
pub fn keywords(graph: &Graph) -> Vec<Lint> {
    let mut verdicts = ahash::AHashMap::new();
    let mut findings = Vec::new();
    for (_, node) in own_nodes(graph) {
        findings.extend(dialects(node));
        findings.extend(misspelt_format(node));
        for keyword in &node.ignored {
            let message = format!("`{keyword}` is ignored beside `$ref` before draft 2019-09.");
            findings.push(finding("keyword-ignored", node, &[keyword], message));
        }
        for (keyword, _) in node.keywords.iter() {
            match *verdicts.entry(keyword).or_insert_with(|| closest(keyword)) {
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

fn misspelt_format(node: &Node) -> Option<Lint> {
    let written = node.keywords.get("format")?.as_str()?;
    let lower = written.to_lowercase();
    let near = asserted_formats().filter(|name| name.len().abs_diff(lower.len()) <= 2);
    let (distance, name) = near.map(|name| (strsim::osa_distance(&lower, name), name)).min()?;
    (name != written && distance <= (name.len() / 4).clamp(1, 2)).then(|| {
        let message = format!("The format `{written}` is not checked; did you mean `{name}`?");
        finding("format-misspelt", node, &["format"], message)
    })
}

/// What OpenAPI, Kubernetes or another language's patterns mean, and is not so here.
fn dialects(node: &Node) -> Vec<Lint> {
    let mut findings = Vec::new();
    if node.keywords.get("nullable").is_some_and(|flag| *flag == true) {
        let message = "`nullable` is ignored without a `type` beside it.".to_owned();
        findings.push(finding("keyword-ignored", node, &["nullable"], message));
    }
    // Only a stored schema can have one, as reading a draft refuses it.
    if let Some(Err(cause)) = node.keywords.get(bson::KEYWORD).map(bson::TypeSet::of_keyword) {
        findings.push(finding("keyword-ignored", node, &[bson::KEYWORD], format!("{cause}.")));
    }
    for keyword in UNCHECKED.into_iter().filter(|keyword| node.keywords.contains_key(keyword)) {
        let message = format!("`{keyword}` is not checked; only Kubernetes checks it.");
        findings.push(finding("keyword-ignored", node, &[keyword], message));
    }
    let own = node.pattern().map(|it| (vec!["pattern"], it));
    let of_names = node.patterns().map(|(it, _)| (vec!["patternProperties", it], it));
    for (place, pattern) in own.into_iter().chain(of_names) {
        findings.extend(pattern::foreign(pattern).map(|construct| {
            let message = format!("`{construct}` is only its characters in a JavaScript pattern.");
            finding("pattern-foreign", node, &place, message)
        }));
    }
    findings
}

/// Subschemas that nothing satisfies, and samples that fail their own schema.
pub fn meaning(solver: &mut Solver<'_>, schema: &Lowered) -> Vec<Lint> {
    solver.checker.allow(BUDGET);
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
            if !solver.holds(schema.lit(id), sample) && solver.checker.steps_left() > 0 {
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

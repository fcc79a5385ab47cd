//! Checks a schema against the meta-schema of its draft.

use std::sync::OnceLock;

use ahash::{AHashMap, AHashSet};
use docschema_plan::Plan;
use jsonschema::Draft;
use serde_json::{Value, json};

use super::Compiled;
use crate::json::{Document, pointer};
use crate::schema::graph::{Edge, Graph, Node, NodeId};
use crate::schema::keywords::{Within, subschemas};
use crate::schema::{Options, Schema, SchemaError};
use crate::validate::{Issue, Messages, Segment};

const META_SCHEMAS: [(Draft, &str); 5] = [
    (Draft::Draft4, "http://json-schema.org/draft-04/schema"),
    (Draft::Draft6, "http://json-schema.org/draft-06/schema"),
    (Draft::Draft7, "http://json-schema.org/draft-07/schema"),
    (Draft::Draft201909, "https://json-schema.org/draft/2019-09/schema"),
    (Draft::Draft202012, "https://json-schema.org/draft/2020-12/schema"),
];

/// Comes before references are resolved, as a malformed keyword is the likelier cause of both.
pub fn check_root(schema: &Schema, options: Options) -> Result<(), SchemaError> {
    match first_issue(schema.standard(), options.draft_of(schema))? {
        Some(issue) => {
            let (place, cause) = explain(schema.standard(), issue);
            Err(SchemaError::at(schema, &place, cause))
        }
        None => Ok(()),
    }
}

/// References may lead where the root's check did not look, and so may a custom meta-schema.
pub fn check_targets(schema: &Schema, graph: &Graph) -> Result<(), SchemaError> {
    let targets = graph.nodes().flat_map(|(_, node)| node.children(&Edge::Ref));
    let custom = graph.has_custom_vocabulary().then_some(NodeId::ROOT);
    let (mut seen, mut holders) = (AHashSet::new(), AHashMap::new());
    for node in
        custom.into_iter().chain(targets.filter(|id| !is_checked(&graph[*id]))).map(|id| &graph[id])
    {
        let document = node.document.as_deref();
        if seen.insert((document, &node.pointer))
            && let Some(holder) = holders.entry(document).or_insert_with(|| schema.holder_of(node))
            && let Some(value) = holder.pointer(&node.pointer)
            && let Some(issue) = first_issue(value, node.draft)?
        {
            let (place, cause) = explain(value, issue);
            return Err(SchemaError::within(schema, node, &place, cause));
        }
    }
    Ok(())
}

/// The pointer from `root`, and the cause.
fn explain(root: &Value, issue: Issue) -> (String, String) {
    let names: Vec<_> = issue.path.iter().map(ToString::to_string).collect();
    let place = names.iter().fold(String::new(), |place, name| pointer::join(&place, name));
    let keyword = names.last().map_or("", String::as_str);
    let advice = |draft: &str, instead: &str| {
        let declare =
            format!("declare \"$schema\": \"http://json-schema.org/draft-{draft}/schema#\"");
        format!("{keyword} is written as in draft-{draft}: {instead}, or {declare}")
    };
    let cause = match (keyword, root.pointer(&place)) {
        ("minimum", None) => "exclusiveMinimum needs a minimum beside it in draft-04".to_owned(),
        ("maximum", None) => "exclusiveMaximum needs a maximum beside it in draft-04".to_owned(),
        _ if issue.keyword != "type" => issue.message,
        ("exclusiveMinimum" | "exclusiveMaximum", Some(Value::Bool(_))) => {
            advice("04", "give it the bound itself")
        }
        ("items", Some(Value::Array(_))) => advice("07", "name a list of schemas prefixItems"),
        ("required", Some(Value::Bool(_))) => {
            "required must be a list of names, on the object that has the field".to_owned()
        }
        ("", _) => "a schema must be an object".to_owned(),
        _ if issue.message.ends_with("true or false or an object") => {
            format!("{keyword} must be a schema, such as {{\"type\": \"string\"}}")
        }
        _ => issue.message,
    };
    (place, cause)
}

fn is_checked(node: &Node) -> bool {
    let modern = node.pointer.strip_prefix("/$defs/").filter(|_| node.draft >= Draft::Draft201909);
    let name = modern.or(node.pointer.strip_prefix("/definitions/"));
    node.document.is_none() && (node.pointer.is_empty() || name.is_some_and(|it| !it.contains('/')))
}

/// A subschema that names another draft answers to that draft's meta-schema.
fn first_issue(value: &Value, draft: Draft) -> Result<Option<Issue>, SchemaError> {
    if first_issue_in_one_draft(value, draft)?.is_none() {
        return Ok(None);
    }
    let mut rest = value.clone();
    for place in subschemas(value, Within::Keywords, |it| it["$schema"].is_string()) {
        let is_foreign = |inner: &&mut Value| !place.is_empty() && draft.detect(inner) != draft;
        let Some(inner) = rest.pointer_mut(&place).filter(is_foreign) else { continue };
        let inner = std::mem::replace(inner, json!({}));
        if let Some(mut issue) = first_issue(&inner, draft.detect(&inner))? {
            issue
                .path
                .splice(..0, pointer::segments(&place).map(|name| Segment::Field(name.into())));
            return Ok(Some(issue));
        }
    }
    first_issue_in_one_draft(&rest, draft)
}

fn first_issue_in_one_draft(value: &Value, draft: Draft) -> Result<Option<Issue>, SchemaError> {
    static PLANS: [OnceLock<Result<Plan, SchemaError>>; 5] = [const { OnceLock::new() }; 5];
    let Some(index) = META_SCHEMAS.iter().position(|(own, _)| *own == draft) else {
        return Ok(None);
    };
    let plan = PLANS[index]
        .get_or_init(|| compile(META_SCHEMAS[index].1))
        .as_ref()
        .map_err(Clone::clone)?;
    let (document, mut first) = (Document::of_value(value), None);
    // Draft 4 has no boolean schemas, but its references may lead to `additionalProperties: true`.
    if !value.is_boolean() && !plan.accepts(&document) {
        plan.explain(&document, &mut |fault| {
            fault.labels_by_name = true;
            first.get_or_insert_with(|| Issue::of(fault, &Messages::default()));
        });
    }
    Ok(first)
}

fn compile(uri: &str) -> Result<Plan, SchemaError> {
    let schema = Schema::new(json!({"$schema": uri, "$ref": uri}));
    let options = Options { formats: false, ..Options::default() };
    let mut compiled = Compiled::of_graph(
        &schema,
        &Graph::new(&schema, options)?,
        options,
        |_| None,
        super::Input::Json,
    )?;
    // The meta-schemas are shallow enough for any schema, however cautious the estimate is.
    compiled.words[docschema_plan::layout::PREAMBLE as usize + 1] = u32::MAX;
    compiled.load_with(|_| true)
}

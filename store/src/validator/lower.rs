//! Relaxes a schema into the keywords that a database has: references, logic and arrays.

use ahash::AHashMap;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::Database;
use docschema_core::json::pointer;
use docschema_core::schema::graph::{Edge, Graph, Keyword, Node, NodeId};

/// Subschemas within subschemas. Each can take several of the 180 levels that MongoDB allows.
const MAX_NESTING: usize = 20;
const MAX_CHAIN: usize = 200;
/// Copying what references point to can multiply a schema's size.
const MAX_SUBSCHEMAS: usize = 10_000;

/// Accepts every document that the schema does.
#[derive(Debug, Default, PartialEq)]
pub struct Relaxed {
    pub schema: Map<String, Value>,
    /// What each `$ref` names. MongoDB has none.
    pub definitions: Map<String, Value>,
    /// The top-level fields that the schema does not see.
    pub hidden: Vec<&'static str>,
    /// Whether rounding an integer to a double could make a valid document fail.
    pub needs_exact_integers: bool,
    /// Each place where it accepts more, and why.
    pub gaps: IndexSet<(String, &'static str)>,
}

impl Relaxed {
    pub fn new(graph: &Graph, database: Database) -> Self {
        if graph.has_custom_vocabulary() {
            return Self::anything("it has its own meta-schema");
        }
        let mut lowering = Lowering {
            graph,
            database,
            relaxed: Self { hidden: graph.undeclared_envelope(), ..Self::default() },
            chain: Vec::new(),
            defined: AHashMap::new(),
            spent: 0,
        };
        // In CouchDB our own code takes the hidden fields away first.
        let root = lowering.node(NodeId::ROOT, 0, database == Database::MongoDb);
        Self { schema: root.keywords, ..lowering.relaxed }
    }

    pub fn anything(reason: &'static str) -> Self {
        Self { gaps: [(String::new(), reason)].into(), ..Self::default() }
    }
}

/// One relaxed subschema.
pub struct Part<'g> {
    pub node: &'g Node,
    pub keywords: Map<String, Value>,
    /// Whether it accepts nothing more than the original. Only then can it be negated.
    pub exact: bool,
    /// Whether its value is a whole document with the hidden fields still in it.
    pub sees_hidden: bool,
    nesting: usize,
}

impl Part<'_> {
    pub fn set(&mut self, keyword: &str, value: impl Into<Value>) {
        match self.keywords.contains_key(keyword) {
            true => self.require(json!({keyword: value.into()})),
            false => drop(self.keywords.insert(keyword.to_owned(), value.into())),
        }
    }

    pub fn require(&mut self, schema: Value) {
        if schema != json!({})
            && let Value::Array(all) = self.keywords.entry("allOf").or_insert_with(|| json!([]))
        {
            all.push(schema);
        }
    }
}

pub struct Lowering<'g> {
    pub graph: &'g Graph,
    pub database: Database,
    pub relaxed: Relaxed,
    /// The subschemas being lowered, outermost first.
    chain: Vec<NodeId>,
    /// Whether each definition is exact. One still being lowered counts as not.
    defined: AHashMap<NodeId, bool>,
    spent: usize,
}

impl<'g> Lowering<'g> {
    pub fn gap(&mut self, part: &mut Part<'_>, keyword: &str, reason: &'static str) {
        let Node { document, pointer: at, .. } = part.node;
        let document = document.as_ref().map(|name| format!("{name}#")).unwrap_or_default();
        let at = if keyword.is_empty() { at.clone() } else { pointer::join(at, keyword) };
        self.relaxed.gaps.insert((document + &at, reason));
        part.exact = false;
    }

    pub fn needs_exact_integers(&mut self, part: &mut Part<'_>, keyword: &str) {
        self.relaxed.needs_exact_integers = true;
        self.gap(part, keyword, "a document with a number beyond 2^53 passes unchecked");
    }

    /// A subschema of `part`, which is no more exact than it.
    pub fn child(&mut self, part: &mut Part<'_>, edge: &Edge, id: NodeId) -> Value {
        let child = self.branch(part, edge, id);
        part.exact &= child.exact;
        child.keywords.into()
    }

    fn branch(&mut self, part: &Part<'_>, edge: &Edge, id: NodeId) -> Part<'g> {
        self.node(id, part.nesting + 1, part.sees_hidden && edge.is_in_place())
    }

    fn node(&mut self, id: NodeId, nesting: usize, sees_hidden: bool) -> Part<'g> {
        let node = &self.graph[id];
        let mut part = Part { node, keywords: Map::new(), exact: true, sees_hidden, nesting };
        self.spent += 1;
        if nesting > MAX_NESTING || self.chain.len() > MAX_CHAIN || self.spent > MAX_SUBSCHEMAS {
            self.gap(&mut part, "", "the schema is too deep or too large from here on");
        } else if node.rejects_all {
            part.set("not", json!({}));
        } else {
            self.chain.push(id);
            self.scalars(&mut part);
            // A whole document is a real object.
            if self.database == Database::MongoDb && !sees_hidden {
                self.bson_objects(&mut part);
            }
            self.objects(&mut part);
            self.arrays(&mut part);
            self.logic(&mut part);
            self.chain.pop();
        }
        if part.keywords.len() == 1
            && let Some([Value::Object(only)]) =
                part.keywords.get_mut("allOf").and_then(Value::as_array_mut).map(Vec::as_mut_slice)
        {
            part.keywords = std::mem::take(only);
        }
        part
    }

    fn logic(&mut self, part: &mut Part<'g>) {
        for (edge, id) in &part.node.edges {
            let required = match edge {
                Edge::Ref if self.database == Database::CouchDb => self.define(part, *id),
                Edge::Ref if self.chain.contains(id) => {
                    self.gap(part, "$ref", "MongoDB cannot follow a reference in a circle");
                    continue;
                }
                Edge::Ref | Edge::AllOf => self.child(part, edge, *id),
                Edge::If => self.conditional(part, *id),
                Edge::Not => match self.branch(part, edge, *id) {
                    Part { exact: true, keywords, .. } => json!({"not": keywords}),
                    _ => {
                        self.gap(part, "not", "what it excludes cannot be checked exactly");
                        continue;
                    }
                },
                _ => continue,
            };
            part.require(required);
        }
        for edge in [Edge::AnyOf, Edge::OneOf] {
            let branches: Vec<_> =
                part.node.children(&edge).map(|id| self.branch(part, &edge, id)).collect();
            let exact = branches.iter().all(|branch| branch.exact);
            part.exact &= exact;
            if edge == Edge::OneOf && !exact {
                self.gap(part, "oneOf", "a value that matches several branches passes");
            }
            if !branches.is_empty() {
                let keyword = if edge == Edge::OneOf && exact { "oneOf" } else { "anyOf" };
                part.set(keyword, branches.into_iter().map(|it| it.keywords).collect::<Value>());
            }
        }
    }

    fn conditional(&mut self, part: &mut Part<'g>, condition: NodeId) -> Value {
        let condition = self.branch(part, &Edge::If, condition);
        let [then, otherwise] = [Edge::Then, Edge::Else]
            .map(|edge| part.node.child(&edge).map_or(json!({}), |id| self.child(part, &edge, id)));
        let met = json!({"allOf": [condition.keywords, then]});
        if !condition.exact {
            self.gap(part, "if", "it cannot be checked exactly, so `else` is always allowed");
            return json!({"anyOf": [met, otherwise]});
        }
        json!({"anyOf": [met, {"allOf": [{"not": condition.keywords}, otherwise]}]})
    }

    fn define(&mut self, part: &mut Part<'_>, id: NodeId) -> Value {
        let name = id.index().to_string();
        if !self.defined.contains_key(&id) {
            self.defined.insert(id, false);
            let definition = self.node(id, 0, false);
            self.defined.insert(id, definition.exact);
            self.relaxed.definitions.insert(name.clone(), definition.keywords.into());
        }
        part.exact &= self.defined[&id];
        json!({"$ref": name})
    }

    fn arrays(&mut self, part: &mut Part<'g>) {
        let node = part.node;
        self.counts(part, [Keyword::MinItems, Keyword::MaxItems]);
        if node.has_unique_items() {
            part.set("uniqueItems", true);
            match self.database {
                Database::CouchDb => self.needs_exact_integers(part, "uniqueItems"),
                // An id and its digits differ there.
                Database::MongoDb => part.exact = false,
            }
        }
        let leading = node.edges.iter().filter(|(edge, _)| matches!(edge, Edge::Item(_)));
        let leading: Vec<_> = leading.map(|(edge, id)| self.child(part, edge, *id)).collect();
        let rest = if leading.is_empty() { "items" } else { "additionalItems" };
        if !leading.is_empty() {
            part.set("items", leading);
        }
        if let Some(id) = node.child(&Edge::Items) {
            let schema = self.child(part, &Edge::Items, id);
            part.set(rest, schema);
        }
        if let Some(id) = node.child(&Edge::Contains) {
            let least = node.count(Keyword::MinContains).unwrap_or(1);
            if least != 1 || node.count(Keyword::MaxContains).is_some() {
                self.gap(part, "contains", "matching items are not counted");
            }
            if least >= 1 {
                let none = json!({"not": self.child(part, &Edge::Contains, id)});
                part.require(json!({"not": {"type": "array", "items": none}}));
            }
        }
        if node.child(&Edge::UnevaluatedItems).is_some() {
            self.gap(part, "unevaluatedItems", "the database has nothing like it");
        }
    }

    /// Copies limits on a length, which databases want as plain integers.
    pub fn counts(&mut self, part: &mut Part<'_>, keywords: [Keyword; 2]) {
        for keyword in keywords {
            if let Some(count) = part.node.count(keyword) {
                // No document is this long, so the limit means the same.
                part.set(keyword.name(), i32::try_from(count).unwrap_or(i32::MAX));
            }
        }
    }
}

//! The type of each subschema of one schema.

use std::collections::BTreeMap;

use ahash::AHashSet;
use indexmap::IndexMap;
use serde_json::Value;

use super::spelling::{Names, comment, grouped, intersection, literal, member_name, union};
use crate::json::pointer;
use crate::relations::KEYWORD;
use crate::schema::bson::wrapper;
use crate::schema::graph::{Edge, Graph, Keyword, Node, NodeId, Type};

/// Optional members of the root that the schema need not declare, with their types.
type Tags<'a> = [(&'a str, String)];

/// The BSON types that the driver gives as JSON would.
const AS_IN_JSON: [&str; 7] = ["double", "int", "string", "object", "array", "bool", "null"];

/// What MongoDB's driver for Node.js gives for a BSON type that holds no other values.
pub fn driver_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "double" | "int" => "number",
        "long" => "number | mongodb.Long",
        "decimal" => "mongodb.Decimal128",
        "string" | "symbol" => "string",
        "objectId" => "mongodb.ObjectId",
        "date" => "Date",
        "binData" => "mongodb.Binary",
        "timestamp" => "mongodb.Timestamp",
        "regex" => "RegExp",
        "javascript" | "javascriptWithScope" => "mongodb.Code",
        "dbPointer" => "mongodb.DBRef",
        "undefined" => "undefined",
        "minKey" => "mongodb.MinKey",
        "maxKey" => "mongodb.MaxKey",
        "bool" => "boolean",
        "null" => "null",
        _ => return None,
    })
}

pub struct Writer<'a> {
    graph: &'a Graph,
    /// The types of the set's schemas.
    schemas: &'a BTreeMap<&'a str, String>,
    names: &'a mut Names,
    /// The root, and what references lead to. Naming those lets types be recursive.
    named: IndexMap<NodeId, String>,
    /// Whether values are as MongoDB's driver gives them, and not as JSON does.
    pub for_driver: bool,
    /// Whether values come from a form, where a string of the format `binary` is a file input.
    pub for_form: bool,
}

impl<'a> Writer<'a> {
    pub fn new(
        graph: &'a Graph,
        root: &str,
        schemas: &'a BTreeMap<&str, String>,
        names: &'a mut Names,
    ) -> Self {
        Self {
            graph,
            schemas,
            names,
            named: [(NodeId::ROOT, root.to_owned())].into(),
            for_driver: false,
            for_form: false,
        }
    }

    pub fn declarations(mut self, tags: &Tags<'_>) -> Vec<String> {
        let mut declarations = Vec::new();
        while let Some((&id, name)) = self.named.get_index(declarations.len()) {
            let (name, about) = (name.clone(), self.about(id, ""));
            let body = self.type_of(id, "", if id == NodeId::ROOT { tags } else { &[] });
            declarations.push(format!("{about}export type {name} = {body};\n"));
        }
        declarations
    }

    fn name_of(&mut self, id: NodeId) -> String {
        let node = &self.graph[id];
        let whole = node.document.as_deref().filter(|_| node.pointer.is_empty());
        if let Some(name) = whole.and_then(|name| self.schemas.get(name)).or(self.named.get(&id)) {
            return name.clone();
        }
        let last = pointer::segments(&node.pointer).last().unwrap_or_default();
        let name = self.names.fresh(&format!("{} {last}", self.named[0]));
        self.named.insert(id, name.clone());
        name
    }

    fn about(&self, id: NodeId, indent: &str) -> String {
        let node = &self.graph[id];
        let text = |keyword| node.keywords.get(keyword).and_then(Value::as_str);
        let items =
            node.child(&Edge::Items).and_then(|it| self.graph[it].keywords.get(KEYWORD)?.as_str());
        let paragraphs = [
            text("title").map(str::to_owned),
            text("description").map(str::to_owned),
            text(KEYWORD).map(|target| format!("The key of one {target}.")),
            items.map(|target| format!("Each is the key of one {target}.")),
            node.keywords.get("deprecated").filter(|it| **it == true).map(|_| "@deprecated".into()),
        ];
        comment(&paragraphs.into_iter().flatten().collect::<Vec<_>>(), indent)
    }

    fn type_of(&mut self, id: NodeId, indent: &str, tags: &Tags<'_>) -> String {
        let node = &self.graph[id];
        if node.rejects_all {
            return "never".to_owned();
        }
        if let Some(types) = node.bson_types().filter(|_| self.for_driver) {
            let spell = |name| match driver_type(name) {
                Some(own) => Some(own.to_owned()),
                None if name == "array" => Some(self.list(node, indent)),
                None if name == "object" && !self.is_special_value(node) => {
                    Some(self.object(node, indent, tags))
                }
                None => None,
            };
            // Its other keywords describe the JSON of such a value.
            if types.names().any(|name| !AS_IN_JSON.contains(&name)) {
                return union(types.names().filter_map(spell).collect());
            }
        }
        let mut parts = vec![self.own_type(node, indent, tags)];
        parts.extend(node.children(&Edge::Ref).map(|target| self.name_of(target)));
        parts.extend(node.children(&Edge::AllOf).map(|part| self.type_of(part, indent, &[])));
        for edge in [Edge::AnyOf, Edge::OneOf] {
            let choices: Vec<_> =
                node.children(&edge).map(|it| self.type_of(it, indent, &[])).collect();
            parts.extend((!choices.is_empty()).then(|| union(choices)));
        }
        intersection(parts)
    }

    fn own_type(&mut self, node: &'a Node, indent: &str, tags: &Tags<'_>) -> String {
        if let Some(values) = node.listed_values() {
            return union(values.iter().map(literal).collect());
        }
        let has_members =
            node.fields().next().is_some() || self.other_values(node).next().is_some();
        let mut kinds: Vec<_> = match node.named_types() {
            Some(types) if !types.is_empty() => types.iter().collect(),
            None if has_members || !tags.is_empty() => vec![Type::Object],
            None if node.types().has(Type::Array) => vec![Type::Array],
            _ => return "unknown".to_owned(),
        };
        kinds.retain(|kind| *kind != Type::Object || !self.is_special_value(node));
        let spell = |kind| match kind {
            Type::Object => self.object(node, indent, tags),
            Type::Array => self.list(node, indent),
            Type::Integer | Type::Number => "number".to_owned(),
            Type::String
                if self.for_form
                    && node.keywords.get("format").is_some_and(|it| it == "binary") =>
            {
                union(vec!["globalThis.File".to_owned(), "string".to_owned()])
            }
            Type::String => "string".to_owned(),
            Type::Boolean => "boolean".to_owned(),
            Type::Null => "null".to_owned(),
        };
        union(kinds.into_iter().map(spell).collect())
    }

    /// Whether its objects are only how NaN or a far date appears, which the driver gives as it
    /// does any other number or date.
    fn is_special_value(&self, node: &Node) -> bool {
        let is_one_of_several = node.named_types().is_some_and(|it| it.iter().count() > 1);
        self.for_driver
            && is_one_of_several
            && wrapper::are_special_values(node.properties().map(|it| it.0))
    }

    fn list(&mut self, node: &Node, indent: &str) -> String {
        let rest = node
            .child(&Edge::Items)
            .map_or("unknown".to_owned(), |it| self.type_of(it, indent, &[]));
        if node.prefix() == 0 {
            return format!("{}[]", grouped(&rest));
        }
        let least = node.count(Keyword::MinItems).unwrap_or(0);
        let leading =
            (0..node.prefix()).filter_map(|index| node.child(&Edge::Item(index))).zip(0..);
        let mut items: Vec<_> = leading
            .map(|(item, index)| {
                grouped(&self.type_of(item, indent, &[])) + if index < least { "" } else { "?" }
            })
            .collect();
        let full = node.count(Keyword::MaxItems) == Some(items.len() as u64);
        items.extend((rest != "never" && !full).then(|| format!("...{}[]", grouped(&rest))));
        format!("[{}]", items.join(", "))
    }

    /// The schemas for undeclared members, other than `true` and `false`.
    fn other_values(&self, node: &'a Node) -> impl Iterator<Item = NodeId> + use<'a> {
        let graph = self.graph;
        let says_something = move |id: &NodeId| !graph[*id].is_boolean();
        node.patterns().map(|(_, id)| id).chain(node.other_properties().filter(says_something))
    }

    fn object(&mut self, node: &'a Node, indent: &str, tags: &Tags<'_>) -> String {
        let (graph, inner) = (self.graph, format!("{indent}  "));
        let mut fields: IndexMap<&str, Vec<NodeId>> =
            node.properties().map(|(name, id)| (name, vec![id])).collect();
        // What a condition adds is optional here, and of any of the types it may be given.
        let is_conditional =
            |edge: &Edge| matches!(edge, Edge::Then | Edge::Else | Edge::Dependent(_));
        let branches = node.edges.iter().filter(|(edge, _)| is_conditional(edge));
        let declared = fields.len();
        for (name, id) in branches.flat_map(|(_, branch)| graph[*branch].properties()) {
            let entry = fields.entry(name);
            if entry.index() >= declared {
                entry.or_default().push(id);
            }
        }
        let required: AHashSet<&str> = node.required().collect();
        for name in node.required() {
            let entry = fields.entry(name);
            if entry.index() >= declared {
                // Unless a pattern may take it, it is one of the other members.
                let other =
                    self.other_values(node).next().filter(|_| node.patterns().next().is_none());
                *entry.or_default() = other
                    .filter(|it| node.child(&Edge::AdditionalProperties) == Some(*it))
                    .into_iter()
                    .collect();
            }
        }

        let mut body = String::new();
        for (name, kind) in tags.iter().filter(|(name, _)| !fields.contains_key(name)) {
            body += &format!("{inner}{}?: {kind};\n", member_name(name));
        }
        for (name, ids) in &fields {
            let kinds: Vec<_> = ids.iter().map(|id| self.type_of(*id, &inner, &[])).collect();
            let kind = if kinds.is_empty() { "unknown".to_owned() } else { union(kinds) };
            let mark = if required.contains(name) { "" } else { "?" };
            body += &ids.first().map(|id| self.about(*id, &inner)).unwrap_or_default();
            body += &format!("{inner}{}{mark}: {kind};\n", member_name(name));
        }
        let others: Vec<_> = self.other_values(node).collect();
        let is_composed = node.edges.iter().any(|(edge, _)| edge.is_in_place());
        let other = match (others.is_empty(), body.is_empty()) {
            (true, false) => return format!("{{\n{body}{indent}}}"),
            (true, true) if is_composed => return "object".to_owned(),
            (false, true) => {
                union(others.into_iter().map(|id| self.type_of(id, indent, &[])).collect())
            }
            // An index signature must cover the named members too.
            (false, false) => {
                return format!("{{\n{body}{inner}[key: string]: unknown;\n{indent}}}");
            }
            (true, true) => "unknown".to_owned(),
        };
        format!("{{ [key: string]: {other} }}")
    }
}

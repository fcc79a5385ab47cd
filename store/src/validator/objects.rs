//! Relaxes the keywords about objects.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::lower::{Lowering, Part};
use super::{Database, pattern};
use docschema_core::schema::graph::{Applies, Edge, Keyword, Node};

const ODD_NAME: &str = "MongoDB cannot require a name that is empty, has a dot or starts with $";

/// Whether MongoDB would read `name` as a path or an operator.
pub fn is_odd(name: &str) -> bool {
    name.is_empty() || name.starts_with('$') || name.contains(['.', '\0'])
}

/// The schemas of an object's members.
#[derive(Default)]
pub struct Fields {
    named: Map<String, Value>,
    matched: Map<String, Value>,
    /// Whether a pattern had to be left out, which leaves it open what the other members are.
    incomplete: bool,
}

impl Fields {
    pub fn name(&mut self, database: Database, name: &str, schema: Value) {
        match database == Database::MongoDb && is_odd(name) {
            true => {
                self.pattern(database, format!(r"^{}\z", pattern::literal(name, database)), schema)
            }
            false => drop(self.named.insert(name.to_owned(), schema)),
        }
    }

    fn pattern(&mut self, database: Database, pattern: String, schema: Value) {
        // MongoDB matches names, unlike values, byte by byte.
        let pattern =
            if database == Database::MongoDb { format!("(*UTF){pattern}") } else { pattern };
        // Two patterns can come out the same.
        let both = self.matched.get(&pattern).map(|earlier| json!({"allOf": [earlier, schema]}));
        self.matched.insert(pattern, both.unwrap_or(schema));
    }

    pub fn into_keywords(self) -> Map<String, Value> {
        let both = [("properties", self.named), ("patternProperties", self.matched)].into_iter();
        both.filter(|(_, map)| !map.is_empty())
            .map(|(name, map)| (name.into(), map.into()))
            .collect()
    }
}

impl<'g> Lowering<'g> {
    pub(super) fn objects(&mut self, part: &mut Part<'g>) {
        let node = part.node;
        let fields = self.fields(part, node, true);
        let members = self.with_others(part, fields, &Edge::AdditionalProperties);
        part.keywords.extend(members);
        self.unevaluated(part);

        let required = self.plain_names(part, "required", node.required());
        if !required.is_empty() {
            part.set("required", required);
        }
        for (field, needed) in node.dependent_required() {
            if self.plain_names(part, "dependentRequired", [field, needed]).len() == 2 {
                part.set("dependencies", json!({field: [needed]}));
            }
        }
        for (edge, id) in &node.edges {
            match edge {
                Edge::Dependent(field)
                    if !self.plain_names(part, "dependentSchemas", [field.as_str()]).is_empty() =>
                {
                    let schema = self.child(part, edge, *id);
                    part.set("dependencies", json!({field: schema}));
                }
                Edge::PropertyNames if self.database == Database::CouchDb => {
                    let schema = self.child(part, edge, *id);
                    part.set("propertyNames", schema);
                }
                Edge::PropertyNames => {
                    self.gap(part, "propertyNames", "MongoDB has nothing like it")
                }
                _ => {}
            }
        }
        let sizes = [Keyword::MinProperties, Keyword::MaxProperties];
        if !part.sees_hidden {
            self.counts(part, sizes);
        } else if let Some(size) = sizes.into_iter().find(|it| node.count(*it).is_some()) {
            self.gap(part, size.name(), "MongoDB would count _id and the tags too");
        }
    }

    /// The members that `node` declares: with their schemas, or else accepting anything.
    fn fields(&mut self, part: &mut Part<'g>, node: &Node, with_schemas: bool) -> Fields {
        let mut fields = Fields::default();
        self.declare(&mut fields, part, node, with_schemas);
        fields
    }

    fn declare(
        &mut self,
        fields: &mut Fields,
        part: &mut Part<'g>,
        node: &Node,
        with_schemas: bool,
    ) {
        for (edge, id) in &node.edges {
            let (Edge::Property(text) | Edge::PatternProperty(text)) = edge else { continue };
            let schema = if with_schemas { self.child(part, edge, *id) } else { json!({}) };
            if matches!(edge, Edge::Property(_)) {
                fields.name(self.database, text, schema);
            } else if let Some(pattern) = pattern::translate(text, self.database) {
                let unless_hidden = || {
                    format!(r"^(?!(?:{})\z)[\s\S]*?(?:{pattern})", self.relaxed.hidden.join("|"))
                };
                fields.pattern(
                    self.database,
                    if part.sees_hidden { unless_hidden() } else { pattern },
                    schema,
                );
            } else {
                self.gap(part, "patternProperties", pattern::UNTRANSLATABLE);
                fields.incomplete = true;
            }
        }
    }

    /// `fields`, with the schema along `edge` for all the members that they leave.
    fn with_others(
        &mut self,
        part: &mut Part<'g>,
        mut fields: Fields,
        edge: &Edge,
    ) -> Map<String, Value> {
        let Some(id) = part.node.child(edge).filter(|_| !fields.incomplete) else {
            return fields.into_keywords();
        };
        let others =
            if self.graph[id].rejects_all { false.into() } else { self.child(part, edge, id) };
        if part.sees_hidden {
            self.relaxed.hidden.iter().for_each(|name| fields.name(self.database, name, json!({})));
        }
        let mut keywords = fields.into_keywords();
        keywords.insert("additionalProperties".to_owned(), others);
        keywords
    }

    /// A member that no subschema declares is surely unevaluated.
    fn unevaluated(&mut self, part: &mut Part<'g>) {
        const KEYWORD: &str = "unevaluatedProperties";
        let (graph, node) = (self.graph, part.node);
        if node.child(&Edge::UnevaluatedProperties).is_none() {
            return;
        }
        let in_place = node.edges.iter().filter(|(edge, _)| edge.is_in_place());
        let inner: IndexSet<_> =
            in_place.flat_map(|(_, id)| graph.applying([*id], Applies::Negated)).collect();
        let inner: Vec<&Node> = inner.into_iter().map(|id| &graph[id]).collect();
        if node.child(&Edge::AdditionalProperties).is_some() {
            return;
        }
        if inner.iter().any(|node| node.other_properties().next().is_some()) {
            return self.gap(part, KEYWORD, "the database has nothing like it");
        }
        let mut edges = inner.iter().chain([&node]).flat_map(|node| &node.edges);
        if edges.any(|(edge, _)| edge.applies() > Some(Applies::Always)) {
            self.gap(part, KEYWORD, "a field passes if any branch declares it");
        }
        let mut fields = self.fields(part, node, false);
        inner.iter().for_each(|node| self.declare(&mut fields, part, node, false));
        let closed = self.with_others(part, fields, &Edge::UnevaluatedProperties);
        part.require(closed.into());
    }

    /// Those of `names` that the database can ask for, each once.
    fn plain_names<'n>(
        &mut self,
        part: &mut Part<'_>,
        keyword: &str,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Vec<&'n str> {
        let mut names: IndexSet<&str> = names.into_iter().collect();
        if self.database == Database::MongoDb && names.iter().any(|name| is_odd(name)) {
            names.retain(|name| !is_odd(name));
            self.gap(part, keyword, ODD_NAME);
        }
        names.into_iter().collect()
    }
}

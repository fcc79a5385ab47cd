//! Holds the BSON values that schemas see as objects to the keywords about objects.
//!
//! A timestamp appears as `{"$timestamp": …}` and NaN as `{"$numberDouble": "NaN"}`, while MongoDB
//! takes the first for no object and the second for a number.

use serde_json::{Value, json};

use super::lower::{Lowering, Part};
use docschema_core::schema::graph::{Edge, Keyword, NodeId, Type};

/// Each BSON type that always appears as an object, and the name of that object's one member.
const TYPES: [(&str, &str); 8] = [
    ("timestamp", "$timestamp"),
    ("regex", "$regularExpression"),
    ("javascript", "$code"),
    ("javascriptWithScope", "$code"),
    ("dbPointer", "$dbPointer"),
    ("undefined", "$undefined"),
    ("minKey", "$minKey"),
    ("maxKey", "$maxKey"),
];
/// The members of NaN and the infinities.
const NON_FINITE: [&str; 2] = ["$numberDouble", "$numberDecimal"];
/// The types that have them.
const FRACTIONS: [&str; 3] = ["number", "double", "decimal"];
/// The member of a date beyond the year 9999.
const FAR_DATE: &str = "$date";

fn non_finite() -> Value {
    json!({"enum": (["NaN", "Infinity", "-Infinity"].map(|name| json!({"$numberDouble": name})))})
}

impl Lowering<'_> {
    /// `part` has only the keywords about scalars so far.
    pub(super) fn bson_objects(&mut self, part: &mut Part<'_>) {
        // It lists no object with such a member.
        if part.keywords.contains_key("enum") {
            return;
        }
        let (taken, refused): (Vec<_>, Vec<_>) =
            TYPES.into_iter().partition(|(_, member)| self.takes(part, member));
        let [doubles, decimals] = NON_FINITE.map(|member| self.takes(part, member));
        // MongoDB cannot tell such a date from any other.
        let dates = part.node.names(FAR_DATE) && self.takes(part, FAR_DATE);
        part.exact &= doubles == decimals && !dates;

        let (sees_numbers, mut excluded) = (
            part.keywords
                .get("bsonType")
                .and_then(Value::as_array)
                .is_none_or(|it| it.iter().any(|name| FRACTIONS.iter().any(|own| name == own))),
            Vec::new(),
        );
        match part.keywords.get_mut("bsonType").and_then(Value::as_array_mut) {
            Some(types) => {
                types.extend(taken.iter().map(|(name, _)| Value::from(*name)));
                types.extend((dates && !types.contains(&"date".into())).then(|| "date".into()));
            }
            None if refused.is_empty() => {}
            None => {
                excluded.push(json!({"bsonType": refused.iter().map(|it| it.0).collect::<Value>()}))
            }
        }
        let limits = ["minimum", "maximum", "anyOf", "allOf"];
        let limits_numbers =
            !sees_numbers || limits.iter().any(|it| part.keywords.contains_key(*it));
        match doubles || decimals {
            true if limits_numbers => {
                let finite = std::mem::take(&mut part.keywords);
                part.set("anyOf", json!([finite, non_finite()]));
            }
            false if sees_numbers => excluded.push(non_finite()),
            _ => {}
        }
        excluded.into_iter().for_each(|schema| part.set("not", schema));
    }

    /// Whether the node's own keywords may accept an object whose one member is named `member`.
    /// What lies inside that member is not checked.
    fn takes(&self, part: &mut Part<'_>, member: &str) -> bool {
        let node = part.node;
        let is_named = node.properties().any(|(name, _)| name == member);
        let is_other = !is_named && node.patterns().next().is_none();
        let is_closed =
            node.child(&Edge::AdditionalProperties).is_some_and(|id| self.graph[id].rejects_all);
        let takes = node.named_types().is_none_or(|types| types.has(Type::Object))
            && node.required().all(|name| name == member)
            && node.count(Keyword::MinProperties).is_none_or(|least| least <= 1)
            && node.count(Keyword::MaxProperties).is_none_or(|most| most >= 1)
            && !(is_other && is_closed);
        let looks_inside = |(edge, id): &(Edge, NodeId)| match edge {
            Edge::Property(name) | Edge::Dependent(name) => name == member,
            Edge::AdditionalProperties | Edge::UnevaluatedProperties => {
                let other = &self.graph[*id];
                other.rejects_all || !other.is_boolean()
            }
            Edge::PatternProperty(_) | Edge::PropertyNames => true,
            _ => false,
        };
        part.exact &= !takes || !node.edges.iter().any(looks_inside);
        takes
    }
}

//! A schema as the rows of a tree.

use docschema_core::json::pointer::{self, is_within};
use serde_json::Value;

use crate::kind::{Kind, types, variant_label};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Root,
    Field {
        required: bool,
    },
    Definition,
    /// One of a list of schemas, such as a variant.
    Listed,
    /// Any other schema inside a schema, such as that of a list's items.
    Part,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Row {
    pub pointer: String,
    /// Where it applies in documents, written like the path of a change. Definitions have none.
    pub path: Option<String>,
    pub role: Role,
    pub label: String,
    pub kind: Kind,
    /// The type in a word or two, such as `email` or `text or null`.
    pub summary: String,
    pub depth: usize,
    /// Its position among the schemas beside it, and their number.
    pub siblings: (usize, usize),
    pub has_children: bool,
}

/// How a keyword holds schemas, and where in a document they apply.
enum Holds {
    Fields,
    Definitions,
    /// Under this label, for any item or member.
    Children(&'static str),
    /// Under this label, for the value itself.
    Same(&'static str),
    Patterns,
}

fn holds(keyword: &str) -> Option<Holds> {
    Some(match keyword {
        "properties" => Holds::Fields,
        "$defs" | "definitions" => Holds::Definitions,
        "patternProperties" => Holds::Patterns,
        "items" | "prefixItems" => Holds::Children("each item"),
        "additionalProperties" => Holds::Children("any other field"),
        "contains" => Holds::Children("some item"),
        "oneOf" => Holds::Same("one of"),
        "anyOf" => Holds::Same("any of"),
        "allOf" => Holds::Same("all of"),
        "if" => Holds::Same("if"),
        "then" => Holds::Same("then"),
        "else" => Holds::Same("else"),
        "not" => Holds::Same("not"),
        _ => return None,
    })
}

/// Every schema in `root`, in the order of its text.
pub fn outline(root: &Value) -> Vec<Row> {
    let mut rows = Vec::new();
    let top = Row::new(root, String::new(), Some(String::new()), Role::Root, "document".into());
    descend(root, top, &mut rows);
    rows
}

fn descend(schema: &Value, row: Row, rows: &mut Vec<Row>) {
    let members = schema.as_object().into_iter().flatten();
    let inner: Vec<_> =
        members.flat_map(|(key, value)| children(schema, &row, key, value)).collect();
    let depth = row.depth + 1;
    rows.push(Row { has_children: !inner.is_empty(), ..row });
    for (child, row) in inner {
        descend(child, Row { depth, ..row }, rows);
    }
}

fn children<'a>(
    schema: &Value,
    parent: &Row,
    keyword: &str,
    value: &'a Value,
) -> Vec<(&'a Value, Row)> {
    let Some(holds) = holds(keyword) else { return Vec::new() };
    let at = pointer::join(&parent.pointer, keyword);
    let below = |step: &str| parent.path.as_ref().map(|path| pointer::join(path, step));
    let required: std::collections::BTreeSet<&str> = match (&holds, schema["required"].as_array()) {
        (Holds::Fields, Some(names)) => names.iter().filter_map(Value::as_str).collect(),
        _ => Default::default(),
    };
    let member = |(name, child): (&String, &'a Value)| {
        let (path, role, label) = match holds {
            Holds::Definitions => (None, Role::Definition, name.clone()),
            Holds::Patterns => (below("*"), Role::Part, format!("fields like {name}")),
            _ => (below(name), Role::Field { required: required.contains(&**name) }, name.clone()),
        };
        (child, Row::new(child, pointer::join(&at, name), path, role, label))
    };
    let item = |(index, child): (usize, &'a Value)| {
        let (path, label) = match holds {
            Holds::Same(word) => (parent.path.clone(), format!("{word}: {}", variant_label(child))),
            _ => (below(&index.to_string()), format!("item {}", index + 1)),
        };
        (child, Row::new(child, format!("{at}/{index}"), path, Role::Listed, label))
    };
    let part =
        |path, label: &str| (value, Row::new(value, at.clone(), path, Role::Part, label.into()));
    let mut found: Vec<_> = match (&holds, value) {
        (Holds::Children(label), Value::Object(_)) => vec![part(below("*"), label)],
        (Holds::Same(label), Value::Object(_)) => vec![part(parent.path.clone(), label)],
        (Holds::Children(_) | Holds::Same(_), Value::Array(items)) => {
            items.iter().enumerate().map(item).collect()
        }
        (_, Value::Object(members)) => members.iter().map(member).collect(),
        _ => Vec::new(),
    };
    let count = found.len();
    found.iter_mut().enumerate().for_each(|(index, (_, row))| row.siblings = (index, count));
    found
}

impl Row {
    fn new(
        schema: &Value,
        pointer: String,
        path: Option<String>,
        role: Role,
        label: String,
    ) -> Self {
        let kind = Kind::of(schema);
        let summary = summary(schema, kind);
        let (depth, siblings, has_children) = (0, (0, 1), false);
        Self { pointer, path, role, label, kind, summary, depth, siblings, has_children }
    }

    pub fn is_movable(&self) -> bool {
        self.is_named() || self.role == Role::Listed
    }

    pub fn can_move_into(&self, other: &Self) -> bool {
        let is_field = matches!(self.role, Role::Field { .. });
        let is_there =
            self.pointer == pointer::join(&format!("{}/properties", other.pointer), &self.label);
        is_field
            && !is_there
            && other.kind == Kind::Object
            && !is_within(&other.pointer, &self.pointer)
    }

    /// Whether its label is a name that the schema gives it.
    pub fn is_named(&self) -> bool {
        matches!(self.role, Role::Field { .. } | Role::Definition)
    }
}

fn summary(schema: &Value, kind: Kind) -> String {
    let text = |keyword: &str| schema[keyword].as_str();
    let words = match (kind, schema["enum"].as_array()) {
        (Kind::Shared, _) => return variant_label(&serde_json::json!({"$ref": schema["$ref"]})),
        (Kind::Mixed, _) => return types(schema).join(" or "),
        (Kind::Null, _) => return "null".into(),
        (_, Some(values)) if values.len() > 1 => format!("{} choices", values.len()),
        _ => match (crate::kind::constant(schema), text("x-references"), text("format")) {
            (Some(value), ..) => value.to_string(),
            (_, Some(target), _) => format!("key of {target}"),
            (.., Some(format)) => format.to_owned(),
            _ => kind.label().to_lowercase(),
        },
    };
    if types(schema).contains(&"null") { words + " or null" } else { words }
}

/// The pointers of a schema's own definitions.
pub fn definitions(root: &Value) -> Vec<String> {
    let of = |keyword: &'static str| {
        let names = root[keyword].as_object().into_iter().flat_map(|members| members.keys());
        names.map(move |name| pointer::join(&format!("/{keyword}"), name))
    };
    of("$defs").chain(of("definitions")).collect()
}

/// The innermost row that holds `at`.
pub fn enclosing<'a>(rows: &'a [Row], at: &str) -> Option<&'a Row> {
    rows.iter().rfind(|row| is_within(at, &row.pointer))
}

/// The row that a change is about. Making a field required changes its parent's text, so a child
/// at the change's path is preferred to the row that holds the changed keyword.
pub fn row_of_change<'a>(rows: &'a [Row], at: &str, path: &str) -> Option<&'a Row> {
    let holder = enclosing(rows, at)?;
    let named = rows
        .iter()
        .find(|row| row.path.as_deref() == Some(path) && is_within(&row.pointer, &holder.pointer));
    named.or(Some(holder))
}

/// Indices of the rows on show: those outside folded rows or, when searching, the matches and
/// their ancestors.
pub fn visible(rows: &[Row], is_folded: impl Fn(&str) -> bool, search: &str) -> Vec<usize> {
    let search = search.trim().to_lowercase();
    if search.is_empty() {
        let mut hidden_below = usize::MAX;
        let shown = |index: &usize| {
            let row = &rows[*index];
            if row.depth > hidden_below {
                return false;
            }
            hidden_below = if is_folded(&row.pointer) { row.depth } else { usize::MAX };
            true
        };
        return (0..rows.len()).filter(shown).collect();
    }
    let mut wanted_above = 0;
    let shown = |index: &usize| {
        let row = &rows[*index];
        let keep = row.depth < wanted_above || row.label.to_lowercase().contains(&search);
        if keep {
            wanted_above = row.depth;
        }
        keep
    };
    let mut found: Vec<usize> = (0..rows.len()).rev().filter(shown).collect();
    found.reverse();
    found
}

//! What the tree has renamed and moved, so that a migration carries the values along.

mod replay;

use std::collections::BTreeMap;

use docschema_core::json::pointer::{self, is_within};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edit::Edit;
use crate::kind::local_target;

/// Definitions that use each other can spell out to far more paths than anyone has data for.
const MAX_VISITS: usize = 50_000;

/// Pairs of paths in documents: where a field was in the draft's base, and where it is now.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Renames(Vec<(String, String)>);

impl Renames {
    /// Notes an edit that took the schema at one pointer of `before` to another of `after`.
    pub fn record(
        &mut self,
        [base, before, after]: [&Value; 3],
        edit: &Edit,
        [at, now]: [&str; 2],
    ) {
        let paths = |root: &Value, at: &str| -> Vec<String> {
            let found = declarations(root).into_iter();
            found.filter(|(_, all)| all.iter().any(|it| it == at)).map(|(path, _)| path).collect()
        };
        let moves: Vec<(String, String)> = match edit {
            Edit::Rename(name) => {
                let renamed = |path: String| (path.clone(), pointer::join(parent(&path), name));
                paths(before, at).into_iter().map(renamed).collect()
            }
            Edit::MoveInto(_) => match (&paths(before, at)[..], &paths(after, now)[..]) {
                ([from], [to]) => vec![(from.clone(), to.clone())],
                _ => Vec::new(),
            },
            Edit::Remove if !self.0.is_empty() => {
                let left = declarations(after);
                return self.0.retain(|(_, now)| left.contains_key(now));
            }
            _ => return,
        };
        let known = declarations(base);
        for (from, to) in moves {
            let origin = self.origin(&from);
            if known.contains_key(&origin) && self.0.iter().all(|(old, _)| *old != origin) {
                self.0.push((origin, from.clone()));
            }
            self.0.iter_mut().for_each(|(_, now)| carry(now, &from, &to));
        }
    }

    /// The old paths of the fields that `schema` still has under another.
    pub fn moved(&self, schema: &Value) -> Vec<&str> {
        let declared = declarations(schema);
        let moved = self.0.iter().filter(|(old, now)| old != now && declared.contains_key(now));
        moved.map(|(old, _)| &**old).collect()
    }

    /// Where `path` was, going by the nearest field around it that has moved.
    fn origin(&self, path: &str) -> String {
        let around = self.0.iter().filter(|(_, now)| is_within(path, now));
        let mut origin = path.to_owned();
        if let Some((old, now)) = around.max_by_key(|(_, now)| now.len()) {
            carry(&mut origin, now, old);
        }
        origin
    }
}

/// Takes `path` along, if it is within what moves.
fn carry(path: &mut String, from: &str, to: &str) {
    if let Some(rest) = pointer::within(path, from) {
        *path = format!("{to}{rest}");
    }
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// For each path in documents, the pointers of the schemas that declare it.
fn declarations(root: &Value) -> BTreeMap<String, Vec<String>> {
    let mut walk = Walk { root, found: BTreeMap::new(), entered: Vec::new(), visits: 0 };
    walk.declare(String::new(), "");
    walk.found
}

struct Walk<'a> {
    root: &'a Value,
    found: BTreeMap<String, Vec<String>>,
    entered: Vec<String>,
    visits: usize,
}

impl Walk<'_> {
    fn declare(&mut self, at: String, path: &str) {
        self.found.entry(path.to_owned()).or_default().push(at.clone());
        self.visit(at, path);
    }

    fn visit(&mut self, at: String, path: &str) {
        let Some(schema @ Value::Object(_)) = self.root.pointer(&at) else { return };
        self.visits += 1;
        if self.visits > MAX_VISITS || self.entered.contains(&at) {
            return;
        }
        self.entered.push(at.clone());
        let fields = schema["properties"].as_object().into_iter().flat_map(|it| it.keys());
        // In a step, `*` can only mean each item.
        for name in fields.filter(|name| *name != "*") {
            let field = pointer::join(&format!("{at}/properties"), name);
            self.declare(field, &pointer::join(path, name));
        }
        for keyword in ["items", "additionalProperties"] {
            if schema[keyword].is_object() {
                self.declare(format!("{at}/{keyword}"), &format!("{path}/*"));
            }
        }
        for keyword in ["allOf", "anyOf", "oneOf"] {
            for index in 0..schema[keyword].as_array().map_or(0, Vec::len) {
                self.visit(format!("{at}/{keyword}/{index}"), path);
            }
        }
        let others = ["then", "else"].map(|keyword| format!("{at}/{keyword}"));
        for other in others.into_iter().chain(schema["$ref"].as_str().and_then(local_target)) {
            self.visit(other, path);
        }
        self.entered.pop();
    }
}

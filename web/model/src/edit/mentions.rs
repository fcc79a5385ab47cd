//! The other places in a schema that name a field, and keeping them in step with it.

use docschema_core::json::pointer::{self, is_within};
use serde_json::{Value, json};

use super::fields::references;
use super::{EditError, Editing, position, split};

const DEPENDENCY_KEYWORDS: [&str; 3] = ["dependencies", "dependentRequired", "dependentSchemas"];

/// A list that holds the field's name, or an object with a member of that name.
pub struct Mention {
    holder: String,
    /// The outermost `if` or `not` around it, where it is a test and not a demand.
    test: Option<String>,
}

/// Where a field is declared, as seen from the outermost schema that can speak of it.
#[derive(Default)]
pub(super) struct Scope {
    top: String,
    /// From `top` to the field's object: the names of fields, and `None` for a list's items.
    way: Vec<Option<String>>,
    /// The innermost variant or condition that holds the declaration.
    branch: String,
}

impl Scope {
    /// Whether the two describe different objects of a document.
    pub(super) fn is_apart_from(&self, other: &Self) -> bool {
        (&self.top, &self.way) != (&other.top, &other.way)
    }

    pub(super) fn of(root: &Value, object: &str) -> Self {
        let (mut scope, mut at) = (Self::default(), String::new());
        let mut steps = pointer::segments(object);
        while let Some(keyword) = steps.next() {
            pointer::push(&mut at, &keyword);
            let is_list = root.pointer(&at).is_some_and(Value::is_array);
            let is_map = ["properties", "patternProperties", "$defs", "definitions"]
                .iter()
                .chain(&DEPENDENCY_KEYWORDS)
                .any(|name| *name == keyword);
            let member = if is_list || is_map { steps.next() } else { None };
            member.iter().for_each(|member| pointer::push(&mut at, member));
            match &*keyword {
                "properties" => scope.way.push(member.map(Into::into)),
                "items" if !is_list => scope.way.push(None),
                "allOf" => {}
                "oneOf" | "anyOf" | "if" | "then" | "else" | "not" | "dependencies"
                | "dependentSchemas" => scope.branch = at.clone(),
                _ => scope = Self { top: at.clone(), ..Self::default() },
            }
        }
        scope
    }
}

/// Every mention of the field `name` of the schema at `object`, its declaration among them.
pub fn mentions(root: &Value, object: &str, name: &str) -> Vec<Mention> {
    let Scope { top, way, branch } = Scope::of(root, object);
    let mut search = Search { root, name, found: Vec::new() };
    search.visit(&top, &way, None);
    // Another variant's field of the same name is another field.
    let is_rival = |it: &Mention| it.is_declaration() && !is_within(&it.holder, &branch);
    if search.found.iter().any(is_rival) {
        search.found.retain(|it| is_within(&it.holder, &branch));
    } else if !top.is_empty() {
        for (user, _) in references(root).iter().filter(|(_, target)| *target == top) {
            let whole = split(user).ok().and_then(|(list, _)| list.strip_suffix("/allOf"));
            search.visit(whole.unwrap_or(user), &way, None);
        }
    }
    search.found
}

impl Mention {
    fn is_declaration(&self) -> bool {
        self.holder.ends_with("/properties")
    }
}

struct Search<'a> {
    root: &'a Value,
    name: &'a str,
    found: Vec<Mention>,
}

impl Search<'_> {
    fn visit(&mut self, at: &str, way: &[Option<String>], test: Option<&str>) {
        let Some(schema @ Value::Object(_)) = self.root.pointer(at) else { return };
        let below = |keyword: &str, member: &str| pointer::join(&format!("{at}/{keyword}"), member);
        let dependencies = DEPENDENCY_KEYWORDS.into_iter().flat_map(|keyword| {
            let members = schema[keyword].as_object().into_iter().flatten();
            members.map(move |(field, _)| below(keyword, field))
        });
        let dependencies: Vec<String> = dependencies.collect();
        for keyword in ["if", "not", "then", "else"] {
            let inner = pointer::join(at, keyword);
            let own = matches!(keyword, "if" | "not").then_some(&*inner);
            self.visit(&inner, way, test.or(own));
        }
        for keyword in ["allOf", "anyOf", "oneOf"] {
            for index in 0..schema[keyword].as_array().map_or(0, Vec::len) {
                self.visit(&below(keyword, &index.to_string()), way, test);
            }
        }
        dependencies.iter().for_each(|inner| self.visit(inner, way, test));
        match way.split_first() {
            Some((Some(field), rest)) => self.visit(&below("properties", field), rest, test),
            Some((None, rest)) => self.visit(&pointer::join(at, "items"), rest, test),
            None => {
                let own = ["required", "properties"].into_iter().chain(DEPENDENCY_KEYWORDS);
                for holder in own.map(|keyword| pointer::join(at, keyword)).chain(dependencies) {
                    let is_map = split(&holder).is_ok_and(|(parent, _)| parent == at);
                    let held = self.root.pointer(&holder).unwrap_or(&Value::Null);
                    if position(held, self.name).is_some()
                        || (is_map && held.get(self.name).is_some())
                    {
                        self.found.push(Mention { holder, test: test.map(str::to_owned) });
                    }
                }
            }
        }
    }
}

impl Editing {
    /// Gives the field its new name wherever it is declared or mentioned.
    pub(super) fn rename_field(
        &mut self,
        object: &str,
        old: &str,
        new: &str,
    ) -> Result<(), EditError> {
        let mut found = mentions(&self.before, object, old);
        // The innermost go first, while the way to them still has the old name.
        found.sort_by(|a, b| b.holder.cmp(&a.holder));
        found.dedup_by(|a, b| a.holder == b.holder);
        let mut moves = Vec::new();
        for Mention { holder, .. } in found {
            let held = self.old(&holder);
            match (position(held, old), position(held, new)) {
                (Some(index), None) => self.text.set(&holder, &index.to_string(), &new.into())?,
                (Some(index), Some(_)) => self.text.remove(&holder, &index.to_string())?,
                (None, _) if held.get(new).is_some() => return Err(EditError::Taken(new.into())),
                (None, _) => {
                    self.text.rename(&holder, old, new)?;
                    moves.push((pointer::join(&holder, old), pointer::join(&holder, new)));
                }
            }
        }
        self.redirect(&moves)
    }

    /// Drops what is still said of a field that is gone, and the rules that turned on it.
    pub(super) fn forget_field(&mut self, object: &str, name: &str) -> Result<(), EditError> {
        loop {
            self.before = self.current()?;
            let Some(Mention { holder, test }) = mentions(&self.before, object, name).pop() else {
                return Ok(());
            };
            let (parent, keyword) = split(&holder)?;
            match test.filter(|test| !is_within(object, test)) {
                Some(test) => self.drop_test(&test)?,
                None if self.is_choice_of_fields(parent) => drop(self.remove(parent)?),
                None if self.old(&holder).is_array() => {
                    self.list(parent, &keyword, &name.into(), false)?;
                }
                None => self.text.remove(&holder, name)?,
            }
        }
    }

    /// Whether it is an alternative that only requires fields, which emptied would admit anything.
    fn is_choice_of_fields(&self, at: &str) -> bool {
        let list = split(at).map_or("", |(list, _)| list);
        (list.ends_with("/anyOf") || list.ends_with("/oneOf"))
            && self.old(at).as_object().is_some_and(|members| members.keys().eq(["required"]))
    }

    /// A test of a field that is gone never holds, so only `else` still applies.
    fn drop_test(&mut self, test: &str) -> Result<(), EditError> {
        let (holder, keyword) = split(test)?;
        if keyword == "if" {
            match (self.old(holder).get("else").cloned(), self.old(holder).get("allOf")) {
                (Some(rest), Some(_)) => self.text.push(&format!("{holder}/allOf"), &rest)?,
                (Some(rest), None) => self.text.set(holder, "allOf", &json!([rest]))?,
                (None, _) => {}
            }
            self.text.remove(holder, "then")?;
            self.text.remove(holder, "else")?;
        }
        self.text.remove(holder, &keyword)
    }
}

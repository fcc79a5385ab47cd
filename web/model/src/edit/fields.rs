//! Edits that add, move and remove schemas, and keep whatever names them in step.

use docschema_core::json::pointer::{self, is_within};
use serde_json::{Value, json};

use super::mentions::Scope;
use super::{EditError, Editing, position, split};
use crate::keywords::Draft;
use crate::kind::{local_reference, local_target, variants};

impl Editing {
    pub(super) fn require(&mut self, field: &str, required: bool) -> Result<(), EditError> {
        let (object, name) = owner(field).ok_or(EditError::Gone)?;
        self.list(object, "required", &name.into(), required)
    }

    pub(super) fn rename(&mut self, at: &str, name: &str) -> Result<String, EditError> {
        let (parent, old_name) = split(at)?;
        if name == old_name {
            return Ok(at.to_owned());
        }
        if self.old(parent).get(name).is_some() {
            return Err(EditError::Taken(name.to_owned()));
        }
        let renamed = pointer::join(parent, name);
        if let Some((object, _)) = owner(at) {
            self.rename_field(object, &old_name, name)?;
        } else {
            self.text.rename(parent, &old_name, name)?;
            self.redirect(&[(at.to_owned(), renamed.clone())])?;
        }
        Ok(renamed)
    }

    pub(super) fn remove(&mut self, at: &str) -> Result<String, EditError> {
        let (parent, key) = split(at)?;
        let siblings = self.old(parent).as_array().map(Vec::len);
        if siblings == Some(1) {
            // An empty list of variants is not a valid schema.
            return self.remove(parent);
        }
        self.text.remove(parent, &key)?;
        if let Some((object, name)) = owner(at) {
            self.forget_field(object, &name)?;
        }
        if let (Some(length), Ok(index)) = (siblings, key.parse::<usize>()) {
            self.renumber(parent, (index + 1..length).map(|later| (later, later - 1)))?;
        }
        Ok(parent.to_owned())
    }

    pub(super) fn reorder(&mut self, at: &str, to: usize) -> Result<String, EditError> {
        let (parent, key) = split(at)?;
        self.text.reorder(parent, &key, to)?;
        let (Some(items), Ok(from)) = (self.old(parent).as_array(), key.parse::<usize>()) else {
            return Ok(at.to_owned());
        };
        let to = to.min(items.len() - 1);
        let mut order: Vec<usize> = (0..items.len()).filter(|index| *index != from).collect();
        order.insert(to, from);
        self.renumber(parent, order.into_iter().zip(0..))?;
        Ok(format!("{parent}/{to}"))
    }

    pub(super) fn move_into(&mut self, field: &str, object: &str) -> Result<String, EditError> {
        let (old_object, name) = owner(field).ok_or(EditError::Gone)?;
        if is_within(object, field) {
            return Err(EditError::IntoItself);
        }
        if self.old(object)["properties"].get(&name).is_some() {
            return Err(EditError::Taken(name));
        }
        let required = position(&self.old(old_object)["required"], &name).is_some();
        let fragment = self.text.fragment(split(field)?.0, &name)?;
        self.text.remove(split(field)?.0, &name)?;
        let moved = self.add_member(object, "properties", &name, &fragment)?;
        self.list(object, "required", &name.as_str().into(), required)?;
        self.redirect(&[(field.to_owned(), moved.clone())])?;
        if Scope::of(&self.before, object).is_apart_from(&Scope::of(&self.before, old_object)) {
            self.forget_field(old_object, &name)?;
        } else {
            self.list(old_object, "required", &name.into(), false)?;
        }
        Ok(moved)
    }

    pub(super) fn add_field(&mut self, object: &str) -> Result<String, EditError> {
        let name = unused_name(&self.old(object)["properties"], "field");
        let fragment = self.text.format(&json!({"type": "string"}));
        self.add_member(object, "properties", &name, &fragment)
    }

    pub(super) fn add_variant(&mut self, at: &str) -> Result<String, EditError> {
        let (keyword, existing) = variants(self.old(at)).ok_or(EditError::Gone)?;
        let (list, count) = (pointer::join(at, keyword), existing.len());
        self.text.push(&list, &json!({"type": "object"}))?;
        Ok(format!("{list}/{count}"))
    }

    pub(super) fn extract(&mut self, at: &str) -> Result<String, EditError> {
        let (parent, key) = split(at)?;
        let usual = if Draft::of(&self.before) < Draft::D2019 { "definitions" } else { "$defs" };
        let present = ["$defs", "definitions"].into_iter().find(|key| self.before[key].is_object());
        let keyword = present.unwrap_or(usual);
        let name = unused_name(&self.before[keyword], &shape_name(at));
        let fragment = self.text.fragment(parent, &key)?;
        let definition = self.add_member("", keyword, &name, &fragment)?;
        self.redirect(&[(at.to_owned(), definition.clone())])?;
        self.text.set(parent, &key, &json!({"$ref": local_reference(&definition)}))?;
        Ok(definition)
    }

    fn add_member(
        &mut self,
        at: &str,
        keyword: &str,
        name: &str,
        fragment: &str,
    ) -> Result<String, EditError> {
        if self.old(at).get(keyword).is_none() {
            self.set(at, keyword, &json!({}))?;
        }
        let members = pointer::join(at, keyword);
        self.text.put(&members, name, fragment)?;
        Ok(pointer::join(&members, name))
    }

    fn renumber(
        &mut self,
        list: &str,
        moves: impl Iterator<Item = (usize, usize)>,
    ) -> Result<(), EditError> {
        let moves = moves.map(|(from, to)| (format!("{list}/{from}"), format!("{list}/{to}")));
        self.redirect(&moves.collect::<Vec<_>>())
    }

    /// Points each `$ref` at the place its target has moved to.
    pub(super) fn redirect(&mut self, moves: &[(String, String)]) -> Result<(), EditError> {
        for (holder, target) in references(&self.current()?) {
            let moved = moves.iter().find(|(from, to)| from != to && is_within(&target, from));
            if let Some((from, to)) = moved {
                let reference = local_reference(&format!("{to}{}", &target[from.len()..]));
                self.text.set(&holder, "$ref", &reference.into())?;
            }
        }
        Ok(())
    }
}

/// The object schema that declares `field`, and the field's name.
fn owner(field: &str) -> Option<(&str, String)> {
    let (parent, name) = split(field).ok()?;
    Some((parent.strip_suffix("/properties")?, name))
}

fn unused_name(members: &Value, stem: &str) -> String {
    let names =
        std::iter::once(stem.to_owned()).chain((2..usize::MAX).map(|n| format!("{stem}{n}")));
    names.into_iter().find(|name| members.get(name).is_none()).unwrap_or_default()
}

/// A field's own name, or for a part of it, such as a list's item, one made from that.
fn shape_name(at: &str) -> String {
    match (owner(at), split(at)) {
        (Some((_, name)), _) => name,
        (None, Ok((list, key))) if key == "items" => format!("{}_item", shape_name(list)),
        (None, Ok((parent, _))) => shape_name(parent),
        (None, Err(_)) => "shape".to_owned(),
    }
}

/// Each `$ref` within the schema: the pointer of what holds it, and that of its target.
pub(super) fn references(root: &Value) -> Vec<(String, String)> {
    let mut found = Vec::new();
    collect_references(root, &mut String::new(), &mut found);
    found
}

fn collect_references(value: &Value, at: &mut String, found: &mut Vec<(String, String)>) {
    found.extend(value["$ref"].as_str().and_then(local_target).map(|target| (at.clone(), target)));
    let mut visit = |key: &str, child: &Value| {
        let length = at.len();
        pointer::push(at, key);
        collect_references(child, at, found);
        at.truncate(length);
    };
    match value {
        Value::Object(members) => members.iter().for_each(|(key, child)| visit(key, child)),
        Value::Array(items) => (0..).zip(items).for_each(|(n, item)| visit(&n.to_string(), item)),
        _ => {}
    }
}

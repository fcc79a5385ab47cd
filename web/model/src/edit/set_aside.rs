//! Keeps what a menu or a switch displaced, so that turning it back restores the schema.

use std::collections::BTreeMap;

use docschema_core::json::{self, pointer};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::references;
use super::text::Text;
use super::{Edit, EditError, Edited, apply, split};
use crate::kind::Kind;

/// Keywords that suit any type, so that setting one does not settle on the new type.
const NEUTRAL: [&str; 3] = ["title", "description", "deprecated"];

/// By pointer: that of a schema for a new type, and that of a keyword for a switch.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetAside(BTreeMap<String, Displaced>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Displaced {
    before: String,
    after: String,
    /// The definition that the edit made.
    definition: Option<String>,
}

impl SetAside {
    /// Like [`apply`], but each type in a run of choices is derived from the schema before the run.
    pub fn apply(&mut self, text: &str, at: &str, edit: &Edit) -> Result<Edited, EditError> {
        let root: Value = json::parse(text.as_bytes())?;
        let edited = match edit {
            Edit::Retype(kind) => return self.retype(text, &root, at, *kind),
            Edit::Set(keyword, value) => match self.0.remove(&pointer::join(at, keyword)) {
                Some(old) if value.is_none() && old.is_at(&root, &pointer::join(at, keyword)) => {
                    let text = put(text, &pointer::join(at, keyword), &old.before)?;
                    Edited { text, focus: at.to_owned() }
                }
                _ => apply(text, at, edit)?,
            },
            _ => apply(text, at, edit)?,
        };
        match edit {
            Edit::Set(keyword, Some(Value::Bool(_))) => {
                let place = pointer::join(at, keyword);
                if root.pointer(&place).is_some_and(Value::is_object) {
                    self.keep(&place, text, &edited.text, None)?;
                }
            }
            Edit::Rename(_) | Edit::MoveInto(_) => {
                let follow = |(place, old): (String, Displaced)| match pointer::within(&place, at) {
                    Some(rest) => (format!("{}{rest}", edited.focus), old),
                    None => (place, old),
                };
                self.0 = std::mem::take(&mut self.0).into_iter().map(follow).collect();
            }
            Edit::Remove | Edit::Reorder(_) => {
                let list = split(at)?.0;
                let is_list = root.pointer(list).is_some_and(Value::is_array);
                if is_list || *edit == Edit::Remove {
                    let stale = if is_list { list } else { at };
                    self.0.retain(|place, _| !pointer::is_within(place, stale));
                }
            }
            _ => {}
        }
        Ok(edited)
    }

    fn retype(
        &mut self,
        text: &str,
        root: &Value,
        at: &str,
        kind: Kind,
    ) -> Result<Edited, EditError> {
        let start = match self.0.remove(at).filter(|old| old.is_at(root, at)) {
            Some(old) => old.restore(text, root, at)?,
            None => text.to_owned(),
        };
        let Edited { text, focus } = apply(&start, at, &Edit::Retype(kind))?;
        if text != start {
            self.keep(at, &start, &text, Some(focus).filter(|made| made != at))?;
        }
        Ok(Edited { text, focus: at.to_owned() })
    }

    fn keep(
        &mut self,
        at: &str,
        before: &str,
        after: &str,
        definition: Option<String>,
    ) -> Result<(), EditError> {
        let (before, after) = (fragment(before, at)?, fragment(after, at)?);
        self.0.insert(at.to_owned(), Displaced { before, after, definition });
        Ok(())
    }
}

impl Displaced {
    /// Whether what took its place is still there, and nothing has been built on that.
    fn is_at(&self, root: &Value, at: &str) -> bool {
        let holds = |at: &str, text: &str| {
            let parsed = serde_json::from_str(text).ok();
            root.pointer(at).cloned().map(essence) == parsed.map(essence)
        };
        let is_spare = |definition: &String| {
            let uses = references(root).into_iter();
            let uses = uses.filter(|(_, target)| pointer::is_within(target, definition));
            holds(definition, &self.before) && uses.count() == 1
        };
        holds(at, &self.after) && self.definition.iter().all(is_spare)
    }

    fn restore(&self, text: &str, root: &Value, at: &str) -> Result<String, EditError> {
        let mut text = put(text, at, &self.before)?;
        let after: Value = json::parse(self.after.as_bytes())?;
        for keyword in NEUTRAL {
            let now = root.pointer(&pointer::join(at, keyword));
            if now != after.get(keyword) {
                text = apply(&text, at, &Edit::Set(keyword, now.cloned()))?.text;
            }
        }
        let Some(definition) = &self.definition else { return Ok(text) };
        let all = split(definition)?.0;
        let is_alone = root.pointer(all).and_then(Value::as_object).is_some_and(|it| it.len() == 1);
        Ok(apply(&text, if is_alone { all } else { definition }, &Edit::Remove)?.text)
    }
}

fn essence(mut schema: Value) -> Value {
    if let Value::Object(members) = &mut schema {
        members.retain(|keyword, _| !NEUTRAL.contains(&keyword.as_str()));
    }
    schema
}

fn fragment(text: &str, at: &str) -> Result<String, EditError> {
    match split(at) {
        Ok((parent, key)) => Text(text.into()).fragment(parent, &key),
        Err(_) => Ok(text.to_owned()),
    }
}

fn put(text: &str, at: &str, fragment: &str) -> Result<String, EditError> {
    let Ok((parent, key)) = split(at) else { return Ok(fragment.to_owned()) };
    let mut text = Text(text.into());
    text.put(parent, &key, fragment)?;
    Ok(text.0)
}

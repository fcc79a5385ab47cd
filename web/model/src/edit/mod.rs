//! The actions of the field tree, as the smallest changes to a schema's text.

mod fields;
mod mentions;
mod retype;
mod set_aside;
mod text;

use docschema_core::json::{self, SyntaxError, pointer};
use serde_json::{Value, json};

use crate::kind::Kind;
pub(crate) use mentions::mentions;
pub use set_aside::SetAside;
use text::Text;

#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    /// Sets a keyword, or with `None` removes it.
    Set(&'static str, Option<Value>),
    Retype(Kind),
    AllowNull(bool),
    /// Adds a value to those that `enum` allows, or takes it away.
    Offer(Value, bool),
    /// Says of an object that the stored values of a field it has lost are not wanted.
    DropValues(String),
    Require(bool),
    Rename(String),
    Remove,
    /// To this position among its siblings.
    Reorder(usize),
    /// Makes a field a member of the object at this pointer.
    MoveInto(String),
    AddField,
    AddVariant,
    /// Moves a schema among the definitions and leaves a `$ref` in its place.
    Extract,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("Mend the text first: {0}")]
    Syntax(#[from] SyntaxError),
    #[error("The text no longer has that field in a form the tree can change")]
    Gone,
    #[error("The name “{0}” is already in use there")]
    Taken(String),
    #[error("A field cannot move into itself")]
    IntoItself,
    #[error("Only the text can give a field that type")]
    NoSuchType,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edited {
    pub text: String,
    /// The schema to select afterwards.
    pub focus: String,
}

/// Applies `edit` to the schema at pointer `at`.
pub fn apply(text: &str, at: &str, edit: &Edit) -> Result<Edited, EditError> {
    let mut editing = Editing { before: json::parse(text.as_bytes())?, text: Text(text.into()) };
    editing.before.pointer(at).ok_or(EditError::Gone)?;
    let mut focus = at.to_owned();
    match edit {
        Edit::Set(keyword, Some(value)) => editing.set(at, keyword, value)?,
        Edit::Set(keyword, None) => editing.unset(at, keyword)?,
        // With no shape to share yet, this schema becomes the first.
        Edit::Retype(Kind::Shared) if editing.is_first_shape(at) => focus = editing.extract(at)?,
        Edit::Retype(kind) => editing.retype(at, *kind)?,
        Edit::AllowNull(allowed) => editing.allow_null(at, *allowed)?,
        Edit::Offer(value, offered) => editing.offer(at, value, *offered)?,
        Edit::DropValues(name) => editing.list(at, "x-dropped", &name.as_str().into(), true)?,
        Edit::Require(required) => editing.require(at, *required)?,
        Edit::Rename(name) => focus = editing.rename(at, name)?,
        Edit::Remove => focus = editing.remove(at)?,
        Edit::Reorder(position) => focus = editing.reorder(at, *position)?,
        Edit::MoveInto(object) => focus = editing.move_into(at, object)?,
        Edit::AddField => focus = editing.add_field(at)?,
        Edit::AddVariant => focus = editing.add_variant(at)?,
        Edit::Extract => focus = editing.extract(at)?,
    }
    Ok(Edited { text: editing.text.0, focus })
}

struct Editing {
    /// The schema as it was before this edit.
    before: Value,
    text: Text,
}

impl Editing {
    fn old(&self, at: &str) -> &Value {
        self.before.pointer(at).unwrap_or(&Value::Null)
    }

    fn current(&self) -> Result<Value, EditError> {
        Ok(json::parse(self.text.0.as_bytes())?)
    }

    fn set(&mut self, at: &str, keyword: &str, value: &Value) -> Result<(), EditError> {
        self.spell_out(at)?;
        if self.old(at).get(keyword) == Some(value) {
            return Ok(());
        }
        self.text.set(at, keyword, value)
    }

    fn unset(&mut self, at: &str, keyword: &str) -> Result<(), EditError> {
        if self.old(at).get(keyword).is_some() { self.text.remove(at, keyword) } else { Ok(()) }
    }

    /// Has the list under `keyword` hold `item`, or not hold it.
    fn list(&mut self, at: &str, keyword: &str, item: &Value, held: bool) -> Result<(), EditError> {
        let items = &self.old(at)[keyword];
        let list = pointer::join(at, keyword);
        match (position(items, item), held, items.as_array().map(Vec::len)) {
            (Some(_), true, _) | (None, false, _) => Ok(()),
            (None, true, None) => self.set(at, keyword, &json!([item])),
            (None, true, Some(_)) => self.text.push(&list, item),
            // Draft 4 forbids an empty list.
            (Some(_), false, Some(1)) => self.text.remove(at, keyword),
            (Some(index), false, _) => self.text.remove(&list, &index.to_string()),
        }
    }

    /// The schemas `true` and `false` have no room for keywords until written as objects.
    fn spell_out(&mut self, at: &str) -> Result<(), EditError> {
        let Some(schema) = self.before.pointer_mut(at) else { return Ok(()) };
        let Value::Bool(accepts) = *schema else { return Ok(()) };
        *schema = if accepts { json!({}) } else { json!({"not": {}}) };
        match split(at) {
            Ok((parent, key)) => self.text.set(parent, &key, schema)?,
            Err(_) => self.text.0 = schema.to_string(),
        }
        Ok(())
    }
}

fn position<T: ?Sized>(list: &Value, item: &T) -> Option<usize>
where
    Value: PartialEq<T>,
{
    list.as_array()?.iter().position(|listed| listed == item)
}

/// A pointer's parent and its last step.
fn split(at: &str) -> Result<(&str, String), EditError> {
    let (parent, _) = at.rsplit_once('/').ok_or(EditError::Gone)?;
    Ok((parent, pointer::segments(at).last().unwrap_or_default().into_owned()))
}

/// `text` with another title, or as it is if it cannot hold one.
pub fn retitle(text: &str, title: &str) -> String {
    let edit = Edit::Set("title", Some(title.into()));
    apply(text, "", &edit).map_or_else(|_| text.to_owned(), |edited| edited.text)
}

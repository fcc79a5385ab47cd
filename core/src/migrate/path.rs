//! The places in a document that a step works on.

use serde_json::{Map, Value};

use super::error::StepError;
use super::expression::spell;
use super::{Op, Step};
use crate::field;
use crate::json::pointer;
use crate::relations::Reference;

const EACH: &str = "*";

/// A JSON Pointer, cut after its last `*`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Path {
    /// Leads to the values that the step is run on, one after the other. Empty for the document.
    pub scope: Vec<String>,
    /// Leads on from each of those.
    pub fields: Vec<String>,
}

impl Path {
    pub fn parse(text: &str) -> Result<Self, StepError> {
        if !text.starts_with('/') {
            return Err(StepError::NoPointer(text.to_owned()));
        }
        let mut scope: Vec<String> = pointer::segments(text).map(Into::into).collect();
        if scope.len() > crate::json::MAX_DEPTH {
            return Err(StepError::TooDeep);
        }
        let cut = scope.iter().rposition(|segment| segment == EACH).map_or(0, |last| last + 1);
        Ok(Self { fields: scope.split_off(cut), scope })
    }

    /// The path with the same scope that `fields` lead on to.
    pub fn pointer(&self, fields: &[String]) -> String {
        joined("", self.scope.iter().chain(fields))
    }

    /// The value in `scope`, if there is one.
    pub fn get<'v>(&self, scope: &'v mut Value) -> Option<&'v mut Value> {
        descend(scope, &self.fields)
    }

    /// The object in `scope` that holds the value or would, and the value's name.
    pub fn holder<'v>(&self, scope: &'v mut Value) -> Option<(&'v mut Map<String, Value>, &str)> {
        let (name, parents) = self.fields.split_last()?;
        Some((descend(scope, parents)?.as_object_mut()?, name))
    }

    /// Sets the value, making the objects on the way to it.
    pub fn set(&self, scope: &mut Value, value: Value) -> Result<(), StepError> {
        let mut place = scope;
        for (depth, name) in self.fields.iter().enumerate() {
            let blocked = || StepError::NoObject(self.pointer(&self.fields[..depth]));
            let object = place.as_object_mut().ok_or_else(blocked)?;
            place = object.entry(name).or_insert_with(|| Map::new().into());
        }
        *place = value;
        Ok(())
    }
}

impl Step {
    /// For documents that each hold a broken key in `reference`. Where one can hold several, only
    /// those among `keys` go. `None` for a place that no step can shorten, such as a map.
    pub fn unlinking(reference: &Reference, keys: &[&str]) -> Option<Self> {
        let (place, keys) = (reference.path.pointer(), serde_json::json!(keys));
        if reference.is_single() {
            return Some(Self::new(Op::Remove, &place));
        }
        let list = place
            .strip_suffix("/*")
            .filter(|_| reference.path.0.last() == Some(&field::Step::Items));
        let field = list.unwrap_or(&place);
        let own = spell(&Some(Path::parse(field).ok()?.fields).filter(|it| !it.is_empty())?);
        Some(match list {
            Some(_) => Self {
                expression: Some(format!("{own}.filter(key, !(string(key) in {keys}))")),
                when: Some(format!("{own}.exists(key, string(key) in {keys})")),
                ..Self::new(Op::Compute, field)
            },
            None => Self {
                when: Some(format!("string({own}) in {keys}")),
                ..Self::new(Op::Remove, field)
            },
        })
    }
}

fn descend<'v>(value: &'v mut Value, fields: &[String]) -> Option<&'v mut Value> {
    fields.iter().try_fold(value, |value, name| value.as_object_mut()?.get_mut(name))
}

/// Calls `visit` with each value that `scope` leads to from `value`, and with its place.
pub(super) fn each(
    value: &mut Value,
    place: &str,
    scope: &[String],
    visit: &mut dyn FnMut(&mut Value, &str) -> Result<(), StepError>,
) -> Result<(), StepError> {
    let Some((next, rest)) = scope.split_first() else { return visit(value, place) };
    let mut enter = |name: &str, it: &mut Value| each(it, &pointer::join(place, name), rest, visit);
    match (value, next == EACH) {
        (Value::Array(items), true) => {
            items.iter_mut().enumerate().try_for_each(|(index, it)| enter(&index.to_string(), it))
        }
        (Value::Object(map), true) => map.iter_mut().try_for_each(|(name, it)| enter(name, it)),
        (Value::Object(map), false) => map.get_mut(next).map_or(Ok(()), |it| enter(next, it)),
        _ => Ok(()),
    }
}

/// The place that `fields` lead to from `place`.
pub(super) fn joined<'f>(place: &str, fields: impl IntoIterator<Item = &'f String>) -> String {
    fields.into_iter().fold(place.to_owned(), |place, next| pointer::join(&place, next))
}

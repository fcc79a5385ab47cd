//! Checks a step and runs it. No step overwrites or drops a value unless that is what it is for.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use serde_json::Value;

use super::convert::{MAX_SCALE, Type, convert};
use super::error::StepError;
use super::expression::{Condition, Expression, Read};
use super::path::{self, Path};
use super::{Move, Op, Step};
use crate::json;
use crate::schema::is_database_field;

pub(super) enum Action {
    /// To another name in the same object, where the field keeps its place.
    Rename(Path),
    Move(Path),
    Remove,
    Default(Value),
    Convert(Type),
    Compute(Expression),
}

pub(super) struct Compiled {
    pub source: Step,
    pub path: Path,
    pub action: Action,
    pub when: Option<Expression>,
}

/// What one step did to one document.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Effect {
    /// How many it changed, moved or removed.
    pub values: u64,
    /// How often its condition met a value of a type that it does not apply to.
    pub mismatched: u64,
}

impl Compiled {
    pub fn new(step: &Step) -> Result<Self, StepError> {
        let path = Path::parse(&step.path)?;
        let action = match (step.op, &step.to, &step.value, &step.expression) {
            (Op::Rename, Some(name), None, None) if name.starts_with('/') => {
                return Err(StepError::NoName);
            }
            (Op::Rename, Some(name), None, None) => {
                let mut to = path.clone();
                to.fields.pop();
                to.fields.push(name.clone());
                Action::Rename(to)
            }
            (Op::Move, Some(to), None, None) => Action::Move(Path::parse(to)?),
            (Op::Remove, None, None, None) => Action::Remove,
            (Op::Default, None, Some(value), None) => Action::Default(value.clone()),
            (Op::Convert, Some(to), None, None) => {
                let to = Type::deserialize(StrDeserializer::<Error>::new(to));
                Action::Convert(to?)
            }
            (Op::Compute, None, None, Some(source)) => Action::Compute(Expression::new(source)?),
            (Op::Rename | Op::Move | Op::Convert, ..) => {
                return Err(StepError::Members("`path` and `to`"));
            }
            (Op::Remove, ..) => return Err(StepError::Members("only `path`")),
            (Op::Default, ..) => return Err(StepError::Members("`path` and `value`")),
            (Op::Compute, ..) => return Err(StepError::Members("`path` and `expression`")),
        };
        let is_to_decimal = matches!(action, Action::Convert(Type::Decimal));
        if step.scale.is_some_and(|scale| !is_to_decimal || scale > MAX_SCALE) {
            return Err(StepError::Scale);
        }
        check_target(&path, step.op)?;
        if let Action::Rename(to) | Action::Move(to) = &action {
            check_target(to, step.op)?;
            if to.scope != path.scope {
                return Err(StepError::LeavesItem);
            }
        }
        let when = step.when.as_deref().map(Expression::new).transpose()?;
        Ok(Self { source: step.clone(), path, action, when })
    }

    /// `place` is where `document` is, and so starts the places of `moves`.
    pub fn run(
        &self,
        document: &mut Value,
        place: &str,
        moves: &mut Vec<Move>,
    ) -> Result<Effect, StepError> {
        let mut effect = Effect::default();
        // Expressions see the document as it was before this step.
        let computed = if let Action::Compute(it) = &self.action { Some(it) } else { None };
        let reads_document = computed.into_iter().chain(&self.when).any(Expression::reads_document);
        let before = (reads_document && !self.path.scope.is_empty()).then(|| document.clone());
        path::each(document, place, &self.path.scope, &mut |scope, inner| {
            let test = |when: &Expression| when.test(before.as_ref().unwrap_or(scope), scope);
            match self.when.as_ref().map_or(Ok(Condition::Holds), test)? {
                Condition::Holds => {
                    let changed = self.run_in(scope, before.as_ref(), [place, inner], moves)?;
                    effect.values += u64::from(changed);
                }
                Condition::Mismatched => effect.mismatched += 1,
                Condition::Fails => {}
            }
            Ok(())
        })?;
        Ok(effect)
    }

    /// Tells whether a value changed.
    fn run_in(
        &self,
        scope: &mut Value,
        document: Option<&Value>,
        [document_place, scope_place]: [&str; 2],
        moves: &mut Vec<Move>,
    ) -> Result<bool, StepError> {
        let place = |path: &Path| path::joined(scope_place, &path.fields);
        let taken = |to: &Path| StepError::Occupied(to.pointer(&to.fields));
        let remove = |scope: &mut Value| {
            let (holder, name) = self.path.holder(scope)?;
            let position = holder.keys().position(|key| key == name)?;
            Some((position, holder.shift_remove(name)?))
        };
        let own = place(&self.path);
        let (changed, moved) = match &self.action {
            Action::Rename(to) | Action::Move(to) => {
                let Some((position, value)) = remove(scope) else { return Ok(false) };
                to.get(scope).map_or(Ok(()), |_| Err(taken(to)))?;
                match (&self.action, to.holder(scope)) {
                    (Action::Rename(_), Some((holder, name))) => {
                        holder.shift_insert(position, name.to_owned(), value);
                    }
                    _ => to.set(scope, value)?,
                }
                (true, Some(Move::Moved { from: own, to: place(to) }))
            }
            Action::Remove => {
                remove(scope).map_or((false, None), |_| (true, Some(Move::Removed(own))))
            }
            Action::Default(value) => {
                let lacking = self.path.holder(scope).filter(|(it, name)| !it.contains_key(*name));
                let set =
                    lacking.map(|(holder, name)| holder.insert(name.to_owned(), value.clone()));
                (set.is_some(), None)
            }
            Action::Convert(to) => {
                let Some(value) = self.path.get(scope) else { return Ok(false) };
                let (converted, item) =
                    (convert(value, *to, self.source.scale.unwrap_or(0))?, format!("{own}/0"));
                let old = std::mem::replace(value, converted);
                moves.extend(match (old.is_array(), value.is_array()) {
                    (false, true) => Some(Move::Moved { from: own.clone(), to: item }),
                    (true, false) => Some(Move::Moved { from: item, to: own.clone() }),
                    _ => None,
                });
                let typed = to.in_bson().filter(|_| !value.is_null());
                // Whether a value had such a type before cannot be seen here.
                let changed = old != *value || (typed.is_some() && *to != Type::String);
                let retyped = match (typed, to.number_types()) {
                    (Some(typed), _) => Some(Move::Converted(own, typed)),
                    (None, kept) => kept.map(|kept| Move::ConvertedToNumber(own, kept)),
                };
                (changed, retyped)
            }
            Action::Compute(expression) => {
                let (value, source) = expression.evaluate(document.unwrap_or(scope), scope)?;
                // A number that would only be respelt stays.
                let changes = self.path.get(scope).is_none_or(|old| !json::equal(old, &value));
                if changes {
                    self.path.set(scope, value)?;
                }
                let copied = source.map(|read| {
                    let start = if read.in_document { document_place } else { scope_place };
                    Move::Copied { from: path::joined(start, &read.fields), to: own }
                });
                (changes, copied)
            }
        };
        moves.extend(moved);
        Ok(changed)
    }

    /// The place that it works on, with `*` for each item or entry.
    pub fn pointer(&self) -> String {
        self.path.pointer(&self.path.fields)
    }

    /// The places that one of its expressions reads.
    pub fn reads(&self, expression: &Expression) -> Vec<String> {
        let place = |read: &Read| match read.in_document {
            true => path::joined("", &read.fields),
            false => self.path.pointer(&read.fields),
        };
        expression.reads.iter().map(place).collect()
    }
}

fn check_target(path: &Path, op: Op) -> Result<(), StepError> {
    let first = path.scope.iter().chain(&path.fields).next().map_or("", String::as_str);
    if first == "*" || is_database_field(first) {
        return Err(StepError::DatabaseField);
    }
    if path.fields.is_empty() && !matches!(op, Op::Convert | Op::Compute) {
        return Err(StepError::NoField);
    }
    Ok(())
}

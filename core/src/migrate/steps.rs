//! Checks a step and runs it. No step overwrites or drops a value unless that is what it is for.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use serde_json::Value;

use super::convert::{Type, convert};
use super::expression::Expression;
use super::path::{self, Path};
use super::{Move, Op, Step};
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
    /// How many documents it has run on, and how many values it has acted on.
    pub counts: [AtomicU64; 2],
}

impl Compiled {
    pub fn new(step: &Step) -> Result<Self, String> {
        let path = Path::parse(&step.path)?;
        let action = match (step.op, &step.to, &step.value, &step.expression) {
            (Op::Rename, Some(name), None, None) if name.starts_with('/') => {
                return Err("`to` is the new name; for a path, use `move`".to_owned());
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
                Action::Convert(to.map_err(|error| error.to_string())?)
            }
            (Op::Compute, None, None, Some(source)) => Action::Compute(Expression::new(source)?),
            (Op::Rename | Op::Move | Op::Convert, ..) => return Err(takes("`path` and `to`")),
            (Op::Remove, ..) => return Err(takes("only `path`")),
            (Op::Default, ..) => return Err(takes("`path` and `value`")),
            (Op::Compute, ..) => return Err(takes("`path` and `expression`")),
        };
        check_target(&path, step.op)?;
        if let Action::Rename(to) | Action::Move(to) = &action {
            check_target(to, step.op)?;
            if to.scope != path.scope {
                return Err("a value can move only within the item that `*` stands for".to_owned());
            }
        }
        let when = step.when.as_deref().map(Expression::new).transpose()?;
        Ok(Self { source: step.clone(), path, action, when, counts: Default::default() })
    }

    /// `place` is where `document` is, and so starts the places of `moves`.
    pub fn run(
        &self,
        document: &mut Value,
        place: &str,
        moves: &mut Vec<Move>,
    ) -> Result<(), String> {
        self.counts[0].fetch_add(1, Relaxed);
        // Expressions see the document as it was before this step.
        let computed = if let Action::Compute(it) = &self.action { Some(it) } else { None };
        let reads_document = computed.into_iter().chain(&self.when).any(Expression::reads_document);
        let before = (reads_document && !self.path.scope.is_empty()).then(|| document.clone());
        path::each(document, place, &self.path.scope, &mut |scope, inner| {
            let holds = |when: &Expression| when.holds(before.as_ref().unwrap_or(scope), scope);
            if self.when.as_ref().map_or(Ok(true), holds)? {
                moves.extend(self.run_in(scope, before.as_ref(), [place, inner])?);
            }
            Ok(())
        })
    }

    fn run_in(
        &self,
        scope: &mut Value,
        document: Option<&Value>,
        [document_place, scope_place]: [&str; 2],
    ) -> Result<Option<Move>, String> {
        let place = |path: &Path| path::joined(scope_place, &path.fields);
        let taken = |to: &Path| format!("{} has a value already", to.pointer(&to.fields));
        let remove = |scope: &mut Value| {
            let (holder, name) = self.path.holder(scope)?;
            let position = holder.keys().position(|key| key == name)?;
            Some((position, holder.shift_remove(name)?))
        };
        let own = place(&self.path);
        let acts = match self.action {
            Action::Compute(_) => true,
            Action::Default(_) => {
                self.path.holder(scope).is_some_and(|(it, name)| !it.contains_key(name))
            }
            _ => self.path.get(scope).is_some(),
        };
        self.counts[1].fetch_add(acts.into(), Relaxed);
        Ok(match &self.action {
            Action::Rename(to) | Action::Move(to) => {
                let Some((position, value)) = remove(scope) else { return Ok(None) };
                to.get(scope).map_or(Ok(()), |_| Err(taken(to)))?;
                match (&self.action, to.holder(scope)) {
                    (Action::Rename(_), Some((holder, name))) => {
                        holder.shift_insert(position, name.to_owned(), value);
                    }
                    _ => to.set(scope, value)?,
                }
                Some(Move::Moved { from: own, to: place(to) })
            }
            Action::Remove => remove(scope).map(|_| Move::Removed(own)),
            Action::Default(value) => {
                if let Some((holder, name)) = self.path.holder(scope) {
                    holder.entry(name).or_insert_with(|| value.clone());
                }
                None
            }
            Action::Convert(to) => {
                let Some(value) = self.path.get(scope) else { return Ok(None) };
                let (was_list, item) = (value.is_array(), format!("{own}/0"));
                *value = convert(value, *to)?;
                match (was_list, value.is_array()) {
                    (false, true) => Some(Move::Moved { from: own, to: item }),
                    (true, false) => Some(Move::Moved { from: item, to: own }),
                    _ => None,
                }
            }
            Action::Compute(expression) => {
                let (value, source) = expression.evaluate(document.unwrap_or(scope), scope)?;
                self.path.set(scope, value)?;
                source.map(|read| {
                    let start = if read.in_document { document_place } else { scope_place };
                    Move::Copied { from: path::joined(start, &read.fields), to: own }
                })
            }
        })
    }
}

fn takes(members: &str) -> String {
    format!("this step takes {members}")
}

fn check_target(path: &Path, op: Op) -> Result<(), String> {
    let first = path.scope.iter().chain(&path.fields).next().map_or("", String::as_str);
    if first == "*" || is_database_field(first) {
        return Err("a step cannot touch the database's own fields, such as /_id".to_owned());
    }
    if path.fields.is_empty() && !matches!(op, Op::Convert | Op::Compute) {
        return Err("the path must end in a field's name, not in `*`".to_owned());
    }
    Ok(())
}

//! Checks a step and runs it. No step overwrites or drops a value unless that is what it is for.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use serde_json::Value;

use super::convert::{Type, convert};
use super::expression::Expression;
use super::path::{self, Path};
use super::{Op, Step};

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
        Ok(Self { source: step.clone(), path, action, when })
    }

    pub fn run(&self, document: &mut Value) -> Result<(), String> {
        // Expressions see the document as it was before this step.
        let computed = if let Action::Compute(it) = &self.action { Some(it) } else { None };
        let reads_document = computed.into_iter().chain(&self.when).any(Expression::reads_document);
        let before = (reads_document && !self.path.scope.is_empty()).then(|| document.clone());
        path::each(document, &self.path.scope, &mut |scope| {
            let holds = |when: &Expression| when.holds(before.as_ref().unwrap_or(scope), scope);
            match self.when.as_ref().map_or(Ok(true), holds)? {
                true => self.run_in(scope, before.as_ref()),
                false => Ok(()),
            }
        })
    }

    fn run_in(&self, scope: &mut Value, document: Option<&Value>) -> Result<(), String> {
        let taken = |to: &Path| format!("{} has a value already", to.pointer(&to.fields));
        let remove = |scope: &mut Value| {
            let (holder, name) = self.path.holder(scope)?;
            let position = holder.keys().position(|key| key == name)?;
            Some((position, holder.shift_remove(name)?))
        };
        match &self.action {
            Action::Rename(to) => {
                if let Some((position, value)) = remove(scope)
                    && let Some((holder, name)) = to.holder(scope)
                {
                    if holder.contains_key(name) {
                        return Err(taken(to));
                    }
                    holder.shift_insert(position, name.to_owned(), value);
                }
            }
            Action::Move(to) => {
                if let Some((_, value)) = remove(scope) {
                    to.get(scope).map_or(Ok(()), |_| Err(taken(to)))?;
                    to.set(scope, value)?;
                }
            }
            Action::Remove => drop(remove(scope)),
            Action::Default(value) => {
                if let Some((holder, name)) = self.path.holder(scope) {
                    holder.entry(name).or_insert_with(|| value.clone());
                }
            }
            Action::Convert(to) => {
                if let Some(value) = self.path.get(scope) {
                    *value = convert(value, *to)?;
                }
            }
            Action::Compute(expression) => {
                let value = expression.evaluate(document.unwrap_or(scope), scope)?;
                self.path.set(scope, value)?;
            }
        }
        Ok(())
    }
}

fn takes(members: &str) -> String {
    format!("this step takes {members}")
}

fn check_target(path: &Path, op: Op) -> Result<(), String> {
    let first = path.scope.iter().chain(&path.fields).next().map_or("", String::as_str);
    if first == "*" || (first.starts_with('_') && crate::schema::ENVELOPE_FIELDS.contains(&first)) {
        return Err("a step cannot touch the database's own fields, such as /_id".to_owned());
    }
    if path.fields.is_empty() && !matches!(op, Op::Convert | Op::Compute) {
        return Err("the path must end in a field's name, not in `*`".to_owned());
    }
    Ok(())
}

//! Takes a document back through migrations, by written steps or by derived ones.
//!
//! A derived step is only a likely one. Its result counts once the migration, run on it, has been
//! seen to give every value back.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::expression::{invert, spell};
use super::steps::{Action, Compiled};
use super::{Chain, Effects, MigrationError, Op, Step};
use crate::json::{self, pointer};
use crate::version::Version;

/// The paths that a version declares, each with its type if it has just one.
pub type Declared = BTreeMap<String, Option<String>>;

impl Chain {
    /// Derives the reverse steps of the migrations that have no written ones.
    pub fn derive_reverse<E>(
        &mut self,
        declared: impl Fn(Version) -> Result<Declared, E>,
    ) -> Result<(), E> {
        for link in self.links.iter_mut().filter(|link| !link.is_reverse_written) {
            let (mut fields, mut each) = (declared(link.from)?, Vec::new());
            for step in &link.steps {
                each.push(reverse(step, &fields));
                follow(step, &mut fields);
            }
            let steps = each.iter().rev().flatten();
            link.reverse = steps.filter_map(|step| Compiled::new(step).ok()).collect();
        }
        Ok(())
    }

    /// Runs the reverse steps from the version `from` to the earlier `to`.
    pub fn run_back(
        &self,
        document: &mut Value,
        from: Version,
        to: Version,
    ) -> Result<Effects, MigrationError> {
        let mut effects = Effects::default();
        for link in self.route(to, from)?.into_iter().rev() {
            self.run_steps([link.to, link.from], &link.reverse, document, "", &mut effects)?;
        }
        Ok(effects)
    }

    /// Whether a person gave all the steps from the version `from` back to `to`.
    pub fn is_reverse_written(&self, from: Version, to: Version) -> bool {
        let route = self.route(to, from);
        route.is_ok_and(|it| it.iter().all(|link| link.is_reverse_written || link.steps.is_empty()))
    }
}

/// Makes `fields` those that a document may have after `step`.
fn follow(step: &Compiled, fields: &mut Declared) {
    let path = step.pointer();
    match &step.action {
        Action::Rename(to) | Action::Move(to) => {
            let moved = super::Move::Moved { from: path, to: to.pointer(&to.fields) };
            moved.follow(fields);
        }
        Action::Remove => super::Move::Removed(path).follow(fields),
        Action::Convert(_) => drop(fields.insert(path, step.source.to.clone())),
        Action::Default(_) | Action::Compute(_) => drop(fields.entry(path).or_default()),
    }
}

/// The steps that undo `step`, as far as any do. `fields` are those that there were before it.
fn reverse(step: &Compiled, fields: &Declared) -> Vec<Step> {
    let (path, own) = (step.pointer(), spell(&step.path.fields));
    let is_new = !fields.contains_key(&path);
    // A condition on the value that the step changes would now see the changed one.
    let condition = step.when.as_ref().filter(|when| {
        let overlap = |read: &String| pointer::is_within(read, &path);
        !step.reads(when).iter().any(overlap)
    });
    let condition = condition.and(step.source.when.as_ref());
    let when = |test: Option<String>, step: Step| {
        let parts =
            Vec::from_iter(condition.cloned().into_iter().chain(test).map(|it| format!("({it})")));
        Step { when: (!parts.is_empty()).then(|| parts.join(" && ")), ..step }
    };
    // The objects that the step made on the way to a new field go with it.
    let emptied = |made: &[String]| {
        let parents = (1..made.len()).rev().map(|length| &made[..length]);
        let new = parents.filter(|parent| !fields.contains_key(&step.path.pointer(parent)));
        Vec::from_iter(new.map(|parent| Step {
            when: Some(format!("{} == {{}}", spell(parent))),
            ..Step::new(Op::Remove, &step.path.pointer(parent))
        }))
    };
    match &step.action {
        Action::Remove => Vec::new(),
        Action::Rename(to) => {
            let name = step.path.fields.last().map_or("", String::as_str);
            vec![when(None, Step::towards(Op::Rename, &to.pointer(&to.fields), name))]
        }
        Action::Move(to) if to.fields.starts_with(&step.path.fields) => {
            let expression = Some(spell(&to.fields));
            // Unlike a test against null, this holds for any value that is there.
            let is_there = Some(format!("type({}) == type({0})", spell(&to.fields)));
            vec![when(is_there, Step { expression, ..Step::new(Op::Compute, &path) })]
        }
        Action::Move(to) => {
            let back = when(None, Step::towards(Op::Move, &to.pointer(&to.fields), &path));
            [vec![back], emptied(&to.fields)].concat()
        }
        Action::Default(value) if is_new => {
            vec![when(Some(format!("{own} == {value}")), Step::new(Op::Remove, &path))]
        }
        Action::Default(_) => Vec::new(),
        Action::Convert(_) => {
            let old = fields.get(&path).cloned().flatten();
            let unscaled = step.source.scale.map(|scale| {
                let expression = Some(format!("{own} * 1e{scale}"));
                when(
                    Some(format!("{own} != null")),
                    Step { expression, ..Step::new(Op::Compute, &path) },
                )
            });
            let back = old.map(|old| when(None, Step::towards(Op::Convert, &path, &old)));
            unscaled.into_iter().chain(back).collect()
        }
        Action::Compute(_) => {
            let inverse = step.source.expression.as_ref().and_then(|it| invert(it, &own));
            let restore = inverse.map(|(source, expression)| {
                let restore = Step::new(Op::Compute, &step.path.pointer(&source));
                when(
                    Some(format!("{own} != null")),
                    Step { expression: Some(expression), ..restore },
                )
            });
            let is_in_place = restore.as_ref().is_some_and(|restore| restore.path == path);
            let mut steps = Vec::from_iter(restore);
            if is_new && !is_in_place {
                steps.push(when(None, Step::new(Op::Remove, &path)));
                steps.extend(emptied(&step.path.fields));
            }
            steps
        }
    }
}

/// Whether `whole` has every value of `part`, and perhaps further fields.
pub fn preserves(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(name, part)| whole.get(name).is_some_and(|it| preserves(it, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len()
                && whole.iter().zip(part).all(|(it, part)| preserves(it, part))
        }
        _ => json::equal(whole, part),
    }
}

/// `original`, with the edits that made `edited` of `base`.
pub fn merge(original: &Value, base: &Value, edited: &Value) -> Value {
    match (original, base, edited) {
        _ if json::equal(base, edited) => original.clone(),
        (Value::Object(original), Value::Object(base), Value::Object(edited)) => {
            let names =
                original.keys().chain(edited.keys().filter(|it| !original.contains_key(*it)));
            let member = |name: &String| {
                let value = match (original.get(name), base.get(name), edited.get(name)) {
                    (Some(original), Some(base), Some(edited)) => merge(original, base, edited),
                    (None, Some(base), Some(edited)) if json::equal(base, edited) => return None,
                    (original, None, None) => original?.clone(),
                    (_, _, edited) => edited?.clone(),
                };
                Some((name.clone(), value))
            };
            names.filter_map(member).collect::<Map<_, _>>().into()
        }
        (Value::Array(original), Value::Array(base), Value::Array(edited))
            if original.len() == base.len() =>
        {
            merge_items(original, base, edited)
        }
        _ => edited.clone(),
    }
}

/// Items have no keys. One is matched with its own if it is as it was, wherever it is now, or else
/// if it has kept its place and at least half of its fields.
fn merge_items(original: &[Value], base: &[Value], edited: &[Value]) -> Value {
    let mut unused = Vec::from_iter(base.iter().zip(original).map(Some));
    let take_same = |(place, item): (usize, &Value)| {
        let is_same = |at: &usize| {
            unused.get(*at).copied().flatten().is_some_and(|it| json::equal(it.0, item))
        };
        let at = std::iter::once(place).chain(0..base.len()).find(is_same)?;
        unused[at].take()
    };
    let same = Vec::from_iter(edited.iter().enumerate().map(take_same));
    let item = |(place, (item, same)): (usize, (&Value, Option<_>))| {
        let is_alike = |(base, _): &(&Value, &Value)| {
            let fields = base.as_object().into_iter().flatten();
            let kept = fields
                .clone()
                .filter(|(name, old)| item.get(name).is_some_and(|it| json::equal(it, old)));
            base.is_object() && 2 * kept.count() >= fields.count()
        };
        let own = same.or_else(|| unused.get(place).copied().flatten().filter(is_alike));
        own.map_or_else(|| item.clone(), |(base, original)| merge(original, base, item))
    };
    edited.iter().zip(same).enumerate().map(item).collect()
}

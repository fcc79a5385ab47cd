//! Finds an object, field by field.

use std::rc::Rc;

use serde_json::{Map, Value};

use super::fact::{Attempt, Fact, Failure, Failures, Sizes, Why, why_of};
use super::{Gap, Outcome, Scope, Solver};
use crate::compat::logic::{Kinds, Lit, Name, Op};

const MAX_FIELDS: usize = 5_000;

/// What the facts say about an object's fields.
#[derive(Default)]
struct Rules {
    /// Sorted. An absent field has the rule `false`.
    by_name: Vec<(Name, Lit, Why)>,
    /// Key, value and reason of the rules for all fields.
    by_key: Vec<(Lit, Lit, Why)>,
    required: Vec<(Name, Why)>,
    /// Key, value and reason of fields that must exist under some name.
    wanted: Vec<(Lit, Lit, Why)>,
    scope: Scope,
}

#[derive(Clone)]
struct Field {
    name: Name,
    value: Rc<Value>,
    /// What the field was chosen to show, beyond the rules.
    shows: Vec<Lit>,
}

impl Rules {
    fn new(facts: &[&Fact], scope: Scope) -> Self {
        let mut rules = Self { scope, ..Self::default() };
        for Fact { lit, term, why } in facts {
            match (&term.op, lit.is_positive(), &term.parts[..]) {
                (Op::Required(name), true, _) => rules.required.push((*name, *why)),
                (Op::Required(name), false, _) => rules.by_name.push((*name, Lit::FALSE, *why)),
                (Op::Property(name), true, [value]) => rules.by_name.push((*name, *value, *why)),
                (Op::Property(name), false, [value]) => {
                    rules.required.push((*name, *why));
                    rules.by_name.push((*name, !*value, *why));
                }
                (Op::Members, true, [key, value]) => rules.by_key.push((*key, *value, *why)),
                (Op::Members, false, [key, value]) => rules.wanted.push((*key, !*value, *why)),
                _ => {}
            }
        }
        rules.by_name.sort_unstable();
        rules.required.sort_unstable();
        rules.required.dedup_by_key(|(name, _)| *name);
        rules
    }
}

impl Solver<'_> {
    pub(super) fn object(&mut self, facts: &[&Fact], scope: Scope) -> Attempt<Value> {
        let (rules, sizes) = (Rules::new(facts, scope), Sizes::new(facts)?);
        let why_full = rules.required.iter().fold(sizes.why, |all, (_, why)| all | why);
        if rules.required.len() > sizes.most {
            return Err(Failure::Impossible(why_full));
        }
        // One impossible demand settles it, so an undecided one does not end the search for it.
        let (mut required, mut gap) = (Vec::new(), None);
        for (name, why) in &rules.required {
            match self.field(&rules, *name, Vec::new(), *why) {
                Ok(field) => required.push(field),
                Err(Failure::Unknown(unknown)) => gap = gap.or(Some(unknown)),
                Err(impossible) => return Err(impossible),
            }
        }
        let mut fields = required.clone();
        for (index, &(key, value, why)) in rules.wanted.iter().enumerate() {
            let mut place = |fields: &[Field]| {
                let full = fields.len() == sizes.most;
                self.place(
                    &rules,
                    fields,
                    full,
                    (key, value, if full { why | why_full } else { why }),
                )
            };
            // Only a failure that owes nothing to earlier picks is a proof.
            match place(&fields) {
                Ok(field) => match fields.iter_mut().find(|other| other.name == field.name) {
                    Some(other) => *other = field,
                    None => fields.push(field),
                },
                Err(Failure::Unknown(unknown)) => gap = gap.or(Some(unknown)),
                Err(impossible) if index == 0 => return Err(impossible),
                Err(_) => match place(&required) {
                    Err(impossible @ Failure::Impossible(_)) => return Err(impossible),
                    _ => gap = gap.or(Some(Gap::here("the rules for unlisted fields interact"))),
                },
            }
        }
        if let Some(gap) = gap.or((sizes.least > MAX_FIELDS).then_some(Gap::TOO_LARGE)) {
            return Err(Failure::Unknown(gap));
        }
        while fields.len() < sizes.least && self.checker.steps_left() > 0 {
            let another =
                !self.terms.scalars(fields.iter().map(|it| it.name).collect(), Vec::new());
            let wanted = (another, Lit::TRUE, why_of(facts.iter().copied()));
            fields.push(self.add_field(&rules, &fields, wanted)?);
        }
        let member =
            |field: &Field| (self.terms.text(field.name).to_owned(), self.copy(&field.value));
        Ok(Value::Object(fields.iter().map(member).collect::<Map<_, _>>()))
    }

    /// A value for the field `name`, which `why` makes present.
    fn field(
        &mut self,
        rules: &Rules,
        name: Name,
        shows: Vec<Lit>,
        mut why: Why,
    ) -> Attempt<Field> {
        let text = self.terms.text(name).to_owned();
        let key = Value::from(text.as_str());
        let Some(scope) = self.field_scope(rules.scope, name) else {
            return Err(Failure::Impossible(why));
        };
        let first = rules.by_name.partition_point(|(other, ..)| *other < name);
        let named = rules.by_name[first..].iter().take_while(|(other, ..)| *other == name);
        let keyed = rules.by_key.iter().filter(|(lit, ..)| self.holds(*lit, &key));
        let mut goal = shows.clone();
        for (lit, reason) in named.map(|it| (it.1, it.2)).chain(keyed.map(|it| (it.1, it.2))) {
            goal.push(lit);
            why |= reason;
        }
        let found = self.solve(goal.clone(), scope).for_part(&text, why)?;
        let fits = |hint: &&Value| goal.iter().all(|lit| self.holds(*lit, hint));
        let value = self.hints.of(&text).find(fits).map_or(found, |hint| Rc::new(hint.clone()));
        Ok(Field { name, value, shows })
    }

    /// A field with the wanted key and value: one of `fields` or, unless `full`, a new one.
    fn place(
        &mut self,
        rules: &Rules,
        fields: &[Field],
        full: bool,
        wanted: (Lit, Lit, Why),
    ) -> Attempt<Field> {
        let mut failures = Failures::because(wanted.2);
        let present = fields.iter().map(|field| (field.name, field.shows.as_slice()));
        if let Some(field) = self.first_named(rules, present, wanted, &mut failures) {
            return Ok(field);
        }
        if !full {
            match self.add_field(rules, fields, wanted) {
                Ok(field) => return Ok(field),
                Err(failure) => failures.add(failure),
            }
        }
        Err(failures.into_failure())
    }

    fn first_named<'f>(
        &mut self,
        rules: &Rules,
        names: impl Iterator<Item = (Name, &'f [Lit])>,
        (key, value, why): (Lit, Lit, Why),
        failures: &mut Failures,
    ) -> Option<Field> {
        for (name, shown) in names {
            if self.holds(key, &self.terms.text(name).into()) {
                match self.field(rules, name, [shown, &[value]].concat(), why) {
                    Ok(field) => return Some(field),
                    Err(failure) => failures.add(failure),
                }
            }
        }
        None
    }

    /// A field that is not among `fields`: under a name that some rule mentions, or else any other.
    fn add_field(
        &mut self,
        rules: &Rules,
        fields: &[Field],
        wanted @ (key, value, why): (Lit, Lit, Why),
    ) -> Attempt<Field> {
        let mut present: Vec<_> = fields.iter().map(|field| field.name).collect();
        present.sort_unstable();
        let outline = self.outline_keys(rules.scope);
        let mut mentioned: Vec<_> = rules.by_name.iter().map(|(name, ..)| *name).collect();
        mentioned.extend(&outline.names);
        mentioned.sort_unstable();
        mentioned.dedup();
        self.checker.spend(present.len() + mentioned.len());

        let mut failures = Failures::because(why);
        let absent = mentioned.iter().filter(|name| present.binary_search(name).is_err());
        let absent = absent.map(|name| (*name, &[][..]));
        if let Some(field) = self.first_named(rules, absent, wanted, &mut failures) {
            return Ok(field);
        }

        let unmentioned = !self.terms.scalars([present, mentioned].concat(), Vec::new());
        let mut goal = vec![self.terms.kinds(Kinds::STRING), key, unmentioned];
        while let Some(key) = self.fresh_key(&goal, fields.len(), &mut failures) {
            let name = self.terms.name(key.as_str().unwrap_or_default());
            match self.field(rules, name, vec![value], why) {
                Ok(field) => return Ok(field),
                Err(failure) => failures.add(failure),
            }
            // Any key under the same rules, or more of them, would fail in the same way.
            let applied = rules.by_key.iter().map(|it| it.0).filter(|it| self.holds(*it, &key));
            let outlined = outline.patterns.iter().map(|it| it.negated_if(!self.holds(*it, &key)));
            let alike: Vec<_> = applied.chain(outlined).collect();
            goal.push(!self.terms.all(alike));
        }
        Err(failures.into_failure())
    }

    fn fresh_key(&mut self, goal: &[Lit], count: usize, failures: &mut Failures) -> Option<Value> {
        let natural = ["extra".to_owned(), format!("extra{count}")].map(Value::String);
        let fits = |key: &Value| goal.iter().all(|lit| self.holds(*lit, key));
        natural.into_iter().find(fits).or_else(|| match self.solve(goal.to_vec(), Scope::ANY) {
            Outcome::Found(key) => Some(Value::clone(&key)),
            Outcome::Impossible => None,
            Outcome::Unknown(gap) => {
                failures.add(Failure::Unknown(gap.inside("*")));
                None
            }
        })
    }
}

//! Edits that change what type of value a schema describes.

use serde_json::{Value, json};

use super::{EditError, Editing};
use crate::keywords::KEYWORDS;
use crate::kind::{Kind, local_reference, types};
use crate::outline::definitions;

impl Editing {
    /// Drops the standard keywords that only served the old type. Nothing else is touched.
    pub(super) fn retype(&mut self, at: &str, kind: Kind) -> Result<(), EditError> {
        if Kind::of(self.old(at)) == kind {
            return Ok(());
        }
        if !Kind::CHOICES.contains(&kind) {
            return Err(EditError::NoSuchType);
        }
        if self.old(at) == false {
            self.before.pointer_mut(at).into_iter().for_each(|schema| *schema = true.into());
        }
        self.spell_out(at)?;
        let old = self.old(at).clone();
        let old_kind = Kind::of(&old);
        let mut dropped: Vec<&str> = KEYWORDS
            .iter()
            .filter(|keyword| keyword.kinds.contains(&old_kind) && !keyword.kinds.contains(&kind))
            .map(|keyword| keyword.name)
            .collect();
        let fits = |value: &Value| value.is_null() || kind.admits(value);
        dropped.extend(["const", "default"].into_iter().filter(|name| !fits(&old[name])));
        if old["enum"].as_array().is_some_and(|values| !values.iter().all(fits)) {
            dropped.push("enum");
        }
        match kind.type_name() {
            Some(name)
                if kind != Kind::Null
                    && types(&old).contains(&"null")
                    && old_kind != Kind::Null =>
            {
                self.set(at, "type", &json!([name, "null"]))?;
            }
            Some(name) => self.set(at, "type", &name.into())?,
            None => dropped.push("type"),
        }
        if let Some((keyword, value)) = self.starter(kind, &old, &dropped)
            && old.get(keyword).is_none()
        {
            self.set(at, keyword, &value)?;
        }
        dropped.into_iter().try_for_each(|keyword| self.unset(at, keyword))
    }

    pub(super) fn is_first_shape(&self, at: &str) -> bool {
        !at.is_empty()
            && Kind::of(self.old(at)) != Kind::Shared
            && definitions(&self.before).is_empty()
    }

    /// A field that may be null has null among its allowed values, for as long as it has others.
    pub(super) fn offer(
        &mut self,
        at: &str,
        value: &Value,
        offered: bool,
    ) -> Result<(), EditError> {
        let (old, null) = (self.old(at), &Value::Null);
        let is_nullable = types(old).contains(&"null");
        match &old["enum"] {
            _ if !is_nullable => self.list(at, "enum", value, offered),
            _ if value == null && !offered => self.allow_null(at, false),
            Value::Null if offered && value != null => self.set(at, "enum", &json!([value, null])),
            Value::Array(all) if !offered && all.iter().all(|it| it == value || it == null) => {
                self.unset(at, "enum")
            }
            _ => self.list(at, "enum", value, offered),
        }
    }

    pub(super) fn allow_null(&mut self, at: &str, allowed: bool) -> Result<(), EditError> {
        let old = self.old(at).clone();
        let mut names = types(&old);
        if names.is_empty() || names == ["null"] {
            return Ok(());
        }
        if names.contains(&"null") != allowed {
            names.retain(|name| *name != "null");
            names.extend(allowed.then_some("null"));
            let value = if let [only] = names[..] { json!(only) } else { json!(names) };
            self.set(at, "type", &value)?;
        }
        if old["enum"].is_array() { self.list(at, "enum", &Value::Null, allowed) } else { Ok(()) }
    }

    /// The keyword without which a schema would not be of `kind`, or would have nothing to edit.
    /// What a schema loses by becoming variants is its first variant.
    fn starter(&self, kind: Kind, old: &Value, dropped: &[&str]) -> Option<(&'static str, Value)> {
        match kind {
            Kind::List => Some(("items", json!({"type": "string"}))),
            Kind::Variants => {
                let members = old.as_object()?.clone().into_iter();
                let first: Value = members.filter(|(name, _)| dropped.contains(&&**name)).collect();
                Some(("oneOf", json!([first])))
            }
            Kind::Shared => {
                let first = definitions(&self.before).into_iter().next().unwrap_or_default();
                Some(("$ref", local_reference(&first).into()))
            }
            _ => None,
        }
    }
}

//! Takes the `$jsonSchema` that a MongoDB collection has already as its first version.

use docschema_api::{AdoptAction, AdoptedKind, Adoption};
use docschema_core::infer;
use docschema_core::relations::KEYWORD;
use docschema_core::schema::{Schema, from_draft4_dialect};
use docschema_core::set::OPTIONS;
use docschema_core::validate::Validator;
use serde_json::{Value, json};

use crate::{Bucket, Error, Result};

impl Bucket {
    /// Puts that schema in place of the inferred ones, unless the bucket has schemas or kinds.
    pub(super) async fn prefer_own_schema(
        &self,
        plan: &mut Adoption,
        name: Option<&str>,
    ) -> Result<()> {
        let Some(enforcer) = self.store.enforcer().filter(|_| self.store.has_types()) else {
            return Ok(());
        };
        let (snapshot, name) =
            (self.snapshot().await?, infer::schema_name(name.unwrap_or(&self.name)));
        let (history, settings) = (snapshot.catalog.history(), snapshot.catalog.settings());
        if !settings.kinds.is_empty() || history.names().any(|other| other != name) {
            return Ok(());
        }
        let mut schema =
            from_draft4_dialect(&match &enforcer.installed(&self.name).await?.others[..] {
                [] => return Ok(()),
                [only] => only.clone(),
                several => json!({"allOf": several}),
            });
        Validator::new(&Schema::new(schema.clone()), OPTIONS).map_err(|error| {
            Error::Blocked(format!(
                "the $jsonSchema of {} cannot be adopted: {error}; with --kind-field, a schema is \
                 inferred instead",
                self.name
            ))
        })?;
        // Publishing writes the version into the title.
        if let Some(title) = schema.get("title").filter(|_| schema.get("description").is_none()) {
            schema["description"] = title.clone();
        }
        let is_published =
            |target: &str| target == name || plan.kinds.iter().all(|it| it.name != target);
        plan.kinds
            .iter()
            .for_each(|kind| copy_references(&kind.schema, &mut schema, &is_published));
        let action = history.latest(&name).map_or(AdoptAction::Publish, |_| AdoptAction::Map);
        plan.kind_field.clone_from(&settings.kind_field);
        plan.kinds = vec![AdoptedKind {
            kind: None,
            covers_rest: true,
            name,
            documents: plan.scanned,
            action,
            schema,
            from_validator: true,
            variants: Vec::new(),
        }];
        Ok(())
    }
}

/// MongoDB's schemas cannot say what a field refers to, so that is still inferred.
fn copy_references(inferred: &Value, own: &mut Value, is_published: &impl Fn(&str) -> bool) {
    let Some(own) = own.as_object_mut() else { return };
    if let Some(target) = inferred[KEYWORD].as_str().filter(|target| is_published(target)) {
        own.insert(KEYWORD.to_owned(), target.into());
    }
    if let Some(items) = own.get_mut("items") {
        copy_references(&inferred["items"], items, is_published);
    }
    for (name, field) in
        own.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten()
    {
        copy_references(&inferred["properties"][name], field, is_published);
    }
}

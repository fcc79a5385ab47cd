//! Gives schemas to a bucket that has documents already: infers, publishes, maps and stamps.
//!
//! Every step skips what is done, so running it again finishes an adoption that was cut short.

mod stamp;
mod validator;

use std::collections::BTreeSet;

use docschema_api::{AdoptAction, AdoptRequest, AdoptedKind, Adoption, InferRequest};
use docschema_core::infer::{self, InferredKind, KindFields};
use docschema_core::relations::KEYWORD;
use docschema_core::select::Sample;
use docschema_core::set::{self, ANY_KIND, Settings, Tags};
use docschema_core::version::Version;
use docschema_store::{Batch, Expect};
use futures_util::TryStreamExt;
use serde_json::Value;

use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result};

const KIND_FIELD_SAMPLE: Sample = Sample { size: 1000, seed: 0 };

impl Bucket {
    pub async fn adopt(&self, request: AdoptRequest, progress: &Progress) -> Result<Adoption> {
        let dry_run = request.dry_run;
        let plan = self.plan_adoption(request, progress).await?;
        if dry_run { Ok(plan) } else { self.carry_out(plan, progress).await }
    }

    pub async fn plan_adoption(
        &self,
        request: AdoptRequest,
        progress: &Progress,
    ) -> Result<Adoption> {
        let (name, is_by_kind) = (request.name.clone(), request.kind_field.is_some());
        let mut plan = self.plan_by_inference(request, progress).await?;
        if !is_by_kind {
            self.prefer_own_schema(&mut plan, name.as_deref()).await?;
        }
        Ok(plan)
    }

    async fn plan_by_inference(
        &self,
        request: AdoptRequest,
        progress: &Progress,
    ) -> Result<Adoption> {
        let AdoptRequest { stamp, kind_field, name, sample, seed, no_enums, .. } = request;
        name.as_deref()
            .map(set::check_name)
            .transpose()
            .map_err(|it| Error::InvalidOption(it.to_string()))?;
        let snapshot = self.snapshot().await?;
        let mut settings = snapshot.catalog.settings().clone();
        let kind_field = match kind_field {
            Some(field) if field.is_empty() => {
                return Err(Error::InvalidSettings("the kind field needs a name".into()));
            }
            Some(field)
                if field != settings.kind_field && settings.named_kinds().next().is_some() =>
            {
                let cause =
                    format!("the bucket's kinds are mapped by {:?} already", settings.kind_field);
                return Err(Error::InvalidSettings(cause));
            }
            None => self.guess_kind_field(progress).await?,
            given => given,
        };
        settings.kind_field = kind_field.unwrap_or(settings.kind_field);

        let (kind_field, request) = (
            settings.kind_field.clone(),
            InferRequest { sample, seed, no_enums, ..Default::default() },
        );
        // Stamping also rewrites the documents whose kind is mapped already, so the plan has them.
        let chosen: fn(&Tags<'_>, &Settings) -> bool = match stamp {
            true => |tags, _| tags.schema.is_none(),
            false => |tags, settings| tags.schema_name(settings).is_none(),
        };
        let mapped = settings.kinds.clone();
        let inferred = self.infer_where(request, settings, chosen, progress).await?;
        let (mut kinds, mut names) = (Vec::new(), BTreeSet::new());
        let (history, is_named) = (snapshot.catalog.history(), name.is_some());
        let has_kinds = inferred.kinds.iter().any(|it| it.kind.is_some())
            || mapped.keys().any(|it| it != ANY_KIND);
        // Those without a kind come first, but have the last pick of a name.
        for InferredKind { kind, documents, schema, variants, .. } in
            inferred.kinds.into_iter().rev()
        {
            let own = kind.as_deref().or(name.as_deref()).unwrap_or(&self.name);
            let given = kind.as_ref().and_then(|kind| mapped.get(kind)).or(mapped.get(ANY_KIND));
            let mut name = given.cloned().unwrap_or_else(|| infer::schema_name(own));
            while given.is_none() && !names.insert(name.clone()) {
                name.push_str("-2");
            }
            // Among documents that have kinds or tags, those without are more likely strays.
            let is_alone = !has_kinds && history.names().all(|other| other == name);
            let covers_rest = kind.is_none()
                && (is_alone || (is_named && !stamp) || KindFields::spares_base_kind(&kind_field));
            let action = match history.latest(&name) {
                _ if kind.is_none() && !stamp && !covers_rest => AdoptAction::Skip,
                Some(_) => AdoptAction::Map,
                None => AdoptAction::Publish,
            };
            kinds.insert(
                0,
                AdoptedKind {
                    kind,
                    covers_rest,
                    name,
                    documents,
                    action,
                    schema,
                    from_validator: false,
                    variants,
                },
            );
        }
        names.extend(self.store.buckets().await.unwrap_or_default());
        let exists = |name: &str| {
            name == self.name
                || name.contains('/')
                || names.contains(name)
                || history.current(name).is_some()
        };
        kinds.iter_mut().for_each(|kind| keep_references(&mut kind.schema, &exists));
        let (scanned, rejected_keys) = (inferred.documents, Vec::new());
        Ok(Adoption {
            dry_run: true,
            stamp,
            kind_field,
            scanned,
            kinds,
            stamped: 0,
            rejected: 0,
            rejected_keys,
        })
    }

    /// `None` in a bucket whose settings say anything about kinds.
    pub(crate) async fn guess_kind_field(&self, progress: &Progress) -> Result<Option<String>> {
        let snapshot = self.snapshot().await?;
        let Settings { kind_field, kinds, .. } = snapshot.catalog.settings();
        if !kinds.is_empty() || *kind_field != Settings::default().kind_field {
            return Ok(None);
        }
        let work = |reader: &Reader<'_>, batch: &Batch| {
            let mut fields = KindFields::default();
            scan::data(batch)
                .filter_map(|it| reader.open(it.text).ok())
                .for_each(|it| fields.add(&it));
            Ok(fields)
        };
        let mut parts = self.scan(Selection::Sample(KIND_FIELD_SAMPLE), progress).await?.map(work);
        let mut fields = KindFields::default();
        while let Some(part) = parts.try_next().await? {
            fields.merge(&part);
        }
        let field = if self.is_collection() { fields.discriminator() } else { fields.likeliest() };
        Ok(field.map(str::to_owned))
    }

    /// Does just what `plan` says, so that a person can look at it first.
    pub async fn carry_out(&self, mut plan: Adoption, progress: &Progress) -> Result<Adoption> {
        progress.check_cancelled()?;
        plan.dry_run = false;
        let new = plan.kinds.iter().filter(|kind| kind.action == AdoptAction::Publish);
        self.publish_first_versions(new.collect()).await?;

        let snapshot = self.snapshot().await?;
        let mut settings = snapshot.catalog.settings().clone();
        settings.kind_field = plan.kind_field.clone();
        for AdoptedKind { kind, covers_rest, name, .. } in &plan.kinds {
            let kind = kind.as_deref().or(covers_rest.then_some(ANY_KIND));
            settings.kinds.extend(kind.map(|kind| (kind.to_owned(), name.clone())));
        }
        if settings != *snapshot.catalog.settings() {
            self.put_settings(&settings, Expect::unchanged(snapshot.settings_revision())).await?;
        }
        if plan.stamp {
            self.stamp_all(&mut plan, progress).await?;
        }
        Ok(plan)
    }

    /// In one commit, as they may refer to each other.
    async fn publish_first_versions(&self, kinds: Vec<&AdoptedKind>) -> Result<()> {
        if kinds.is_empty() {
            return Ok(());
        }
        let snapshot = self.snapshot().await?;
        let titled = |AdoptedKind { name, schema, .. }: &&AdoptedKind| {
            let mut schema = schema.clone();
            schema["title"] = Version::FIRST.title(name).into();
            (name.clone(), schema)
        };
        let taken =
            kinds.iter().any(|kind| snapshot.catalog.history().latest(&kind.name).is_some());
        if taken || !self.swap_set(&snapshot, kinds.iter().map(titled).collect()).await? {
            return Err(Error::Contended);
        }
        let origin = match kinds.iter().any(|kind| kind.from_validator) {
            true => "Taken from the collection's own $jsonSchema",
            false => "Inferred from the stored documents",
        };
        let versions = kinds.iter().map(|kind| (kind.name.clone(), Version::FIRST)).collect();
        self.note(versions, Some(origin)).await?;
        self.keep_validator_in_step().await
    }
}

/// Drops references to kinds that a sample missed, and that so get no schema.
fn keep_references(schema: &mut Value, exists: &impl Fn(&str) -> bool) {
    let Value::Object(members) = schema else { return };
    members.retain(|name, value| name != KEYWORD || value.as_str().is_none_or(exists));
    members.values_mut().for_each(|member| keep_references(member, exists));
}

//! Shows what a migration would make of a few documents.

use docschema_api::{Preview, PreviewRequest, Previewed};
use docschema_core::evolution::DraftError;
use docschema_core::json::Document;
use docschema_core::migrate::Subject;
use docschema_core::schema::Schema;
use docschema_core::set;
use docschema_core::validate::{Messages, Validator};
use docschema_store::{Batch, Entry, Types};
use futures_util::TryStreamExt;

use super::upgrader::VersionChange;
use super::{UpgradeState, Upgrader, put};
use crate::parallel::blocking;
use crate::scan::{self, Selection};
use crate::stored::Reader;
use crate::{Bucket, Error, Progress, Result};

const DEFAULT_PREVIEWS: usize = 5;
const MAX_PREVIEWS: usize = 100;

impl Bucket {
    /// Tries a migration, which need not be stored, on the first documents it applies to.
    pub async fn preview(&self, request: PreviewRequest, progress: &Progress) -> Result<Preview> {
        let PreviewRequest { migration, schema, limit } = request;
        let limit = limit.unwrap_or(DEFAULT_PREVIEWS).clamp(1, MAX_PREVIEWS);
        let (known, mut stored) = (self.full_snapshot().await?, self.migrations().await?);

        let previewer = blocking(move || {
            let (subject, [from, to]) = (migration.subject()?, migration.versions()?);
            known.version(
                &subject,
                Some(if schema.is_some() { &migration.from } else { &migration.to }),
            )?;
            put(&mut stored.migrations, &migration);
            let resources = known.catalog.history().set().resources();
            let draft = schema
                .map(|it| Validator::new(&Schema::new(it).with_resources(resources), set::OPTIONS));
            let draft = draft.transpose().map_err(DraftError::Schema)?;
            let goals = [(subject, to)].into();
            let mut upgrader = Upgrader::new(&known, goals, &stored.migrations, &[])?;
            upgrader.answer = Some(from);
            Ok((upgrader, draft))
        })
        .await?;

        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let (upgrader, draft) = &previewer;
            let each =
                scan::data(batch).filter_map(|it| upgrader.preview(reader, it, draft.as_ref()));
            Ok(each.take(limit).collect::<Vec<_>>())
        };
        let mut parts = self.scan(Selection::IN_ORDER, progress).await?.map(work);
        let mut preview = Preview::default();
        while preview.documents.len() < limit
            && let Some(part) = parts.try_next().await?
        {
            preview.documents.extend(part);
        }
        preview.documents.truncate(limit);
        Ok(preview)
    }
}

impl Upgrader {
    fn preview(
        &self,
        reader: &Reader<'_>,
        entry: Entry<'_>,
        draft: Option<&Validator>,
    ) -> Option<Previewed> {
        let (document, stored) = reader.decode_typed(entry).ok()?;
        let mut details = reader.snapshot.storage.details(entry, &document).ok()?;
        let state = self.upgrade_state(reader.snapshot, &document, stored, &details.nested);
        let Ok(UpgradeState::Outdated(change)) = state else { return None };
        let (key, before) = (entry.key.to_owned(), document.to_value());
        let mut previewed = Previewed { key, before, after: None, error: None, issues: Vec::new() };
        let after =
            self.run(reader.snapshot, previewed.before.clone(), change.as_ref(), &mut details);
        let judged = after.and_then(|(mut after, _)| {
            let schema = change.filter(|change| matches!(change.subject, Subject::Schema(_)));
            if let Some(VersionChange { subject, to, named: Some(_), .. }) = &schema {
                set::set_tags(&mut after, subject.name(), *to);
            }
            let text = previewed.after.insert(after).to_string();
            let (snapshot, mut result) = (reader.snapshot, Document::parse(text.as_bytes())?);
            match (draft, schema) {
                (Some(draft), _) => {
                    if let Some(types) = &mut details.types {
                        draft.choose_types(&mut result, types, Types::is_of_key);
                    }
                    return Ok(draft.explain(&result, &Messages::default()));
                }
                (None, Some(VersionChange { subject, to, .. })) => {
                    snapshot.conform(
                        snapshot.release(subject.name(), to)?,
                        &mut result,
                        &mut details,
                    )?;
                }
                (None, None) => snapshot.conform_to_own(&mut result, &mut details)?,
            }
            Ok(Vec::new())
        });
        match judged {
            Ok(issues) | Err(Error::Invalid { issues, .. }) => previewed.issues = issues,
            Err(error) => previewed.error = Some(error.to_string()),
        }
        Some(previewed)
    }
}

//! Writes the schema tags into stored documents that have none.

use std::sync::Arc;

use docschema_api::Adoption;
use docschema_core::set;
use docschema_store::{Batch, Entry};

use crate::encodings::Encoded;
use crate::scan::rewrite::{Edits, Rewrite};
use crate::snapshot::corrupt;
use crate::stored::{Reader, parse};
use crate::{Bucket, Error, Progress, Result, scan};

const MAX_LISTED_KEYS: usize = 10;

impl Bucket {
    pub(super) async fn stamp_all(&self, plan: &mut Adoption, progress: &Progress) -> Result<()> {
        let kindless = plan.kinds.iter().find(|it| it.kind.is_none()).map(|it| it.name.clone());
        let edit = move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
            for entry in scan::data(batch) {
                match stamped(reader, entry, kindless.as_deref()) {
                    Ok(Some(encoded)) => edits.replace(entry, encoded),
                    Ok(None) => {}
                    Err(error) => edits.fail(entry.key, error),
                }
            }
            Result::Ok(())
        };
        let snapshot = self.snapshot_for_writing(true).await?;
        let rewrite = Rewrite { snapshot, dry_run: false, originals: None, edit: Arc::new(edit) };
        let counts = self.rewrite(&rewrite, progress, drop).await?;
        (plan.stamped, plan.rejected) = (counts.changed, counts.failed);
        plan.rejected_keys =
            counts.failures.into_iter().take(MAX_LISTED_KEYS).map(|it| it.key).collect();
        Ok(())
    }
}

/// `None` for a document that is stamped already, or has no schema to be stamped with.
fn stamped(
    reader: &Reader<'_>,
    entry: Entry<'_>,
    kindless: Option<&str>,
) -> Result<Option<Encoded>> {
    let (catalog, storage) = (reader.catalog, &reader.snapshot.storage);
    let (document, previous) = reader.decode_typed(entry).map_err(corrupt(entry.key))?;
    let tags = catalog.tags(&document);
    let has_kind = tags.kind.as_deref().is_some_and(|kind| !["", "null"].contains(&kind));
    let name = tags.schema_name(catalog.settings()).or(kindless.filter(|_| !has_kind));
    let release = name.and_then(|name| catalog.history().current(name));
    let Some(release) = release.filter(|_| tags.schema.is_none() && !tags.deleted) else {
        return Ok(None);
    };

    let told = catalog.tell(&tags, &document);
    if told.as_ref().is_some_and(|told| told.is_ambiguous) {
        return Err(Error::AmbiguousVersion("it fits several major versions".to_owned()));
    }
    let release = told.map_or(release, |told| told.release);
    let plain = reader.plain(entry.text).map_err(corrupt(entry.key))?;
    let text = set::stamp(&plain, &tags, &release.name, release.version);
    let (details, mut document) = (storage.details(entry, &document)?, parse(&text)?);
    details.label(&mut document);
    let encoding = storage.encoding(&document, reader.snapshot.validate(&document)?, previous);
    storage.encode(&document, || text.clone(), encoding, &details).map(Some)
}

//! Gives many documents as one compact batch.

use docschema_api::{BatchQuery, ExportRequest};
use docschema_core::compact::batch::{self, Paging};
use docschema_core::json;
use docschema_store::Batch;
use futures_util::TryStreamExt;

use crate::export::Export;
use crate::parallel::blocking;
use crate::stored::Reader;
use crate::{Bucket, Progress, Result, scan};

const DEFAULT_DOCUMENTS: usize = 10_000;
const MAX_DOCUMENTS: usize = 1_000_000;
/// A batch ends early once its documents take this much as plain JSON.
const FULL_BYTES: usize = 64 << 20;

/// The keys of some documents, and a line for each.
type Found = (Vec<String>, Vec<u8>);

impl Bucket {
    pub async fn batch(&self, query: BatchQuery, progress: &Progress) -> Result<Vec<u8>> {
        let BatchQuery { encoding, schema, layout, condition, fields, upgrade, keys, after, limit } =
            query;
        if limit == Some(0) {
            return Err(crate::Error::InvalidOption("the limit is at least 1".to_owned()));
        }
        let limit = limit.unwrap_or(DEFAULT_DOCUMENTS).min(MAX_DOCUMENTS);
        let export = self.plan_export(ExportRequest {
            schemas: schema.into_iter().collect(),
            conditions: condition.into_iter().collect(),
            fields: fields.iter().flat_map(|all| all.split(',')).map(str::to_owned).collect(),
            layout,
            upgrade,
            ..ExportRequest::default()
        });
        let export = export.await?;
        let scan = self.scan(export.view.selection(after, None), progress).await?;
        let mut parts = scan.map(move |reader, batch| find(&export, reader, batch));

        let (mut list, mut found, mut next) = (b"[".to_vec(), Vec::<String>::new(), None);
        'reading: while let Some((keys, lines)) = parts.try_next().await? {
            for (key, line) in keys.into_iter().zip(json::lines::split(&lines)) {
                if found.len() == limit || list.len() >= FULL_BYTES {
                    next = found.last().cloned();
                    break 'reading;
                }
                list.extend(found.first().map(|_| b','));
                list.extend_from_slice(line);
                found.push(key);
            }
        }
        list.push(b']');
        let paging = Paging { keys: keys.then_some(found), next };
        blocking(move || Ok(batch::encode(&list, &paging, encoding)?)).await
    }
}

fn find(export: &Export, reader: &Reader<'_>, batch: &Batch) -> Result<Found> {
    let (mut keys, mut lines) = Found::default();
    let seen = export.view.apply(reader, batch, &export.only)?;
    for entry in scan::data(seen.as_ref().unwrap_or(batch)) {
        let before = lines.len();
        export.write(reader, entry, &mut lines)?;
        keys.extend((lines.len() > before).then(|| entry.key.to_owned()));
    }
    Ok((keys, lines))
}

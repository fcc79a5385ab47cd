//! A bucket's layouts, short names and the encodings its schemas are written in.

mod admit;
mod batches;
mod compact;
mod conversion;
mod encode;
mod layouts;
mod preamble;
mod provide;
mod view;

use std::sync::Arc;

use docschema_api::BucketEncodings;
use docschema_core::compact::{Definition, Encodings, LayoutId, Layouts, Names, Targets};
use docschema_core::json;
use docschema_core::set::keys;
use docschema_store::{Revision, Scan, Stored};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};

pub(crate) use encode::{Encoded, StoredDetails};
pub(crate) use layouts::unversioned;
pub(crate) use preamble::Preamble;
pub(crate) use provide::graph;
pub(crate) use view::View;

use crate::own_documents::parsed;
use crate::{Bucket, Result, Snapshot};

/// The document that holds the short names.
#[derive(Default, Serialize, Deserialize)]
struct Table {
    names: Names,
}

/// How a bucket's documents are stored.
#[derive(Clone, Default)]
pub(crate) struct Storage {
    pub encodings: Encodings,
    pub targets: Targets,
    /// Whether the database has more types than JSON.
    pub has_types: bool,
    /// Of the table and of each layout. Other programs add layouts without telling anyone.
    revisions: Vec<(String, Revision)>,
}

impl Snapshot {
    /// Whether any document may be in another encoding than the plain one.
    pub fn may_hold_compact(&self) -> bool {
        let Encodings { layouts, names } = &self.storage.encodings;
        !layouts.is_empty() || !names.is_empty()
    }
}

impl Bucket {
    /// `targets` was read first, so the layouts and names it relies on are there.
    pub(crate) async fn load_storage(&self, targets: Option<&Stored>) -> Result<Storage> {
        let targets: Targets = parsed(keys::ENCODINGS, targets)?;
        let table = self.read(keys::NAMES).await?;
        let Table { names } = parsed(keys::NAMES, table.as_ref())?;
        let mut revisions = Vec::from_iter(table.map(|it| (keys::NAMES.to_owned(), it.revision)));
        let mut read = Vec::new();
        self.each_layout(false, |id, revision, text| {
            revisions.push((id.key(), revision.to_owned()));
            let definition = json::parse(text).map(|own: Definition| Definition {
                tied_to: targets.ties.get(&id).cloned().or(own.tied_to.clone()),
                ..own
            });
            read.push((id, definition.map_err(|error| error.cause)));
        })
        .await?;
        let encodings = Encodings { layouts: Layouts::new(read), names };
        Ok(Storage { encodings, targets, has_types: self.store.has_types(), revisions })
    }

    async fn each_layout(
        &self,
        keys_only: bool,
        mut visit: impl FnMut(LayoutId, &str, &[u8]),
    ) -> Result<()> {
        let mut batches = self.pages(Scan { keys_only, ..Scan::prefix(LayoutId::KEY_PREFIX) });
        while let Some(batch) = batches.try_next().await? {
            for entry in batch.iter() {
                if let Some(id) = LayoutId::of_key(entry.key) {
                    visit(id, entry.revision, entry.text);
                }
            }
        }
        Ok(())
    }

    /// Like [`Bucket::snapshot`], and with every layout and short name there is. That costs more
    /// reads, and matters only to who has met one it lacks or is about to add some.
    pub(crate) async fn full_snapshot(&self) -> Result<Arc<Snapshot>> {
        let table = self.store.revisions(&self.name, &[keys::NAMES]).await?.pop().flatten();
        let mut revisions = Vec::from_iter(table.map(|it| (keys::NAMES.to_owned(), it)));
        self.each_layout(true, |id, revision, _| revisions.push((id.key(), revision.into())))
            .await?;
        self.cached.lock().await.take_if(|cached| cached.storage.revisions != revisions);
        self.snapshot().await
    }

    pub async fn encodings(&self) -> Result<BucketEncodings> {
        let Storage { encodings, targets, .. } = &self.full_snapshot().await?.storage;
        let all = encodings.layouts.all().into_iter();
        Ok(BucketEncodings {
            layouts: encodings.layouts.definitions(),
            broken: all.filter_map(|(id, it)| Some((id.into(), it.err()?.to_string()))).collect(),
            names: encodings.names.iter().map(str::to_owned).collect(),
            schemas: targets.schemas.clone(),
        })
    }
}

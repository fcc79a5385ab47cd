//! A bucket's layouts, short names and the forms its schemas are written in.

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

use docschema_api::BucketForms;
use docschema_core::compact::{Definition, Forms, LayoutId, Layouts, Names, Targets};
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
    pub forms: Forms,
    pub targets: Targets,
    /// Whether the database has more types than JSON.
    pub has_types: bool,
    /// Of the table and of each layout. Other programs add layouts without telling anyone.
    revisions: Vec<(String, Revision)>,
}

impl Snapshot {
    /// Whether any document may be in another form than the plain one.
    pub fn may_hold_compact(&self) -> bool {
        let Forms { layouts, names } = &self.storage.forms;
        !layouts.is_empty() || !names.is_empty()
    }
}

impl Bucket {
    /// `targets` was read first, so the layouts and names it relies on are there.
    pub(crate) async fn load_storage(&self, targets: Option<&Stored>) -> Result<Storage> {
        let targets: Targets = parsed(keys::FORMS, targets)?;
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
        let forms = Forms { layouts: Layouts::new(read), names };
        Ok(Storage { forms, targets, has_types: self.store.has_types(), revisions })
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

    pub async fn forms(&self) -> Result<BucketForms> {
        let Storage { forms, targets, .. } = &self.full_snapshot().await?.storage;
        let all = forms.layouts.all().into_iter();
        Ok(BucketForms {
            layouts: forms.layouts.definitions(),
            broken: all.filter_map(|(id, it)| Some((id.into(), it.err()?.to_string()))).collect(),
            names: forms.names.iter().map(str::to_owned).collect(),
            schemas: targets.schemas.clone(),
        })
    }
}

//! Admits an import's documents under the bucket's schemas and encodings of one moment.

use std::sync::Arc;

use docschema_api::{ImportOptions, LeftOut, OnError};
use docschema_core::compact::LayoutId;
use docschema_core::json::{Document, Position, SyntaxError};
use docschema_core::set::{self, Catalog, Release, Unresolved};
use docschema_store::Record;

use super::item::{Item, items};
use super::spool::Run;
use crate::input::extended;
use crate::stored::parse;
use crate::{Error, Result, Snapshot};

/// Documents that are left out, with their text.
pub type Rejected = Vec<(LeftOut, String)>;

pub struct Admission {
    pub snapshot: Arc<Snapshot>,
    pub stamp: Option<Release>,
    on_error: OnError,
}

impl Admission {
    pub fn new(snapshot: Arc<Snapshot>, options: &ImportOptions) -> Result<Self> {
        let stamp = options.schema.as_deref().map(|schema| stamp_for(&snapshot.catalog, schema));
        let stamp = stamp.transpose().map_err(Error::NoSchema)?.cloned();
        Ok(Self { snapshot, stamp, on_error: options.on_error })
    }

    /// The file was made for the major version that the import began with, so the stamp stays in it.
    pub fn under(&self, snapshot: Arc<Snapshot>) -> Self {
        let newest = |first: &Release| {
            let mut releases = snapshot.catalog.history().releases(&first.name);
            releases.rfind(|it| it.version.major == first.version.major).unwrap_or(first).clone()
        };
        let stamp = self.stamp.as_ref().map(newest);
        Self { snapshot, stamp, on_error: self.on_error }
    }

    /// Writes `item` to `out` with its stored encoding. `document` is its text, parsed.
    pub fn admit(&self, item: &Item<'_>, document: Document<'_>, out: &mut Vec<u8>) -> Result<()> {
        let (text, snapshot) = (&*item.text, &self.snapshot);
        if let Some(id) = LayoutId::of_key(item.key) {
            Item { stored: &snapshot.admit_layout(&id, text)?, ..item.clone() }.write(out);
            return Ok(());
        }
        let (Record { text: stored, types }, is_stamped) =
            self.record(item, document, &Record::default())?;
        // Then only white space tells them apart, and the spool need not hold both.
        let text = if !is_stamped && !snapshot.may_hold_compact() { &stored } else { text };
        let types = (!types.is_empty()).then(|| serde_json::to_vec(&types));
        let types = types.transpose().map_err(std::io::Error::from)?.unwrap_or_default();
        Item { text: text.into(), stored: &stored, stored_types: &types, ..*item }.write(out);
        Ok(())
    }

    /// What to store for `item` in place of `replaced`, and whether that got a stamp.
    pub fn record(
        &self,
        item: &Item<'_>,
        document: Document<'_>,
        replaced: &Record,
    ) -> Result<(Record, bool)> {
        let (text, snapshot, stated) =
            (&*item.text, &self.snapshot, extended::types(item.extended)?);
        let stamped = self.stamp.as_ref().and_then(|Release { name, version, .. }| {
            let tags = snapshot.catalog.tags(&document);
            tags.schema.is_none().then(|| set::stamp(text, &tags, name, *version))
        });
        let admitted = match &stamped {
            Some(stamped) => {
                // Frees the buffers that the next parse reuses.
                drop(document);
                snapshot.admit(parse(stamped)?, stamped, &stated, replaced)?
            }
            None => snapshot.admit(document, text, &stated, replaced)?,
        };
        Ok((admitted.record, stamped.is_some()))
    }

    /// Admits documents that were admitted under an earlier snapshot.
    pub fn readmit(&self, run: &Run) -> Result<(Run, Rejected)> {
        let (mut bytes, mut rejected) = (Vec::with_capacity(run.bytes.len()), Rejected::new());
        for item in items(&run.bytes) {
            if item.is_left_out() {
                item.write(&mut bytes);
            } else if let Err(error) = self.admit(&item, parse(&item.text)?, &mut bytes) {
                let Position { line, column } = item.position;
                let error = Error::Record { line, column, error: Box::new(error) };
                rejected.push((self.skip(error)?, item.shown()));
                Item::at(item.position).write(&mut bytes);
            }
        }
        Ok((Run { bytes, ..*run }, rejected))
    }

    /// Fails unless the error is one document's, and those are skipped.
    pub fn skip(&self, error: Error) -> Result<LeftOut> {
        match (&error, self.on_error) {
            (
                Error::Syntax(SyntaxError { line, .. }) | Error::Record { line, .. },
                OnError::Skip,
            ) => Ok(LeftOut { line: Some(*line), key: None, error: error.to_string() }),
            _ => Err(error),
        }
    }
}

/// The current version of `NAME`, or for `NAME@MAJOR` the newest of a major version in use.
fn stamp_for<'c>(
    catalog: &'c Catalog,
    schema: &str,
) -> std::result::Result<&'c Release, Unresolved> {
    let Some((name, major)) = schema.rsplit_once('@') else { return catalog.release(schema, None) };
    catalog.release(name, None)?;
    let found = catalog.open(name).find(|it| major.parse() == Ok(it.version.major));
    found.ok_or_else(|| Unresolved::Major { name: name.into(), major: major.into() })
}

//! Converts one batch of documents to another encoding, and measures it.

use std::collections::BTreeMap;
use std::io::Write as _;

use docschema_api::Sizes;
use docschema_core::compact::{Encoding, EncodingKind};
use docschema_core::json::Document;
use docschema_core::migrate::Subject;
use docschema_core::set::{Catalog, Release};
use docschema_store::{Batch, Entry};

use super::{Encoded, Storage};
use crate::scan::rewrite::Edits;
use crate::stored::Reader;
use crate::{Result, scan};

pub(super) struct Conversion {
    pub subject: Subject,
    pub encoding: EncodingKind,
    pub storage: Storage,
    pub compresses: bool,
}

#[derive(Default)]
pub(super) struct Measures {
    pub before: Sizes,
    pub after: Sizes,
    /// How many documents have each encoding other than the one asked for.
    pub other_encodings: BTreeMap<EncodingKind, u64>,
}

impl Measures {
    pub fn add(&mut self, more: Self) {
        for (all, part) in [(&mut self.before, more.before), (&mut self.after, more.after)] {
            all.raw += part.raw;
            all.compressed = part.compressed.map(|part| part + all.compressed.unwrap_or_default());
        }
        for (encoding, count) in more.other_encodings {
            *self.other_encodings.entry(encoding).or_default() += count;
        }
    }
}

/// `None` for a document of another schema, and then `None` for a version that does not exist.
pub(super) fn release_in<'c>(
    schema: &str,
    catalog: &'c Catalog,
    document: &Document<'_>,
) -> Option<Option<&'c Release>> {
    let tags = catalog.tags(document);
    let is_own = !tags.deleted && tags.schema_name(catalog.settings()) == Some(schema);
    is_own.then(|| catalog.resolve(&tags).ok().flatten())
}

impl Conversion {
    pub fn batch(&self, reader: &Reader<'_>, batch: &Batch, edits: &mut Edits) -> Result<Measures> {
        let (mut before, mut after, mut other_encodings) =
            (Vec::new(), Vec::new(), BTreeMap::new());
        for entry in scan::data(batch) {
            let converted = self.convert(reader, entry);
            let converted = converted.inspect_err(|error| edits.fail(entry.key, error));
            let Ok(Some((encoded, is_stored_so))) = converted else { continue };
            if encoded.encoding != self.encoding {
                *other_encodings.entry(encoded.encoding).or_default() += 1;
            }
            before.extend_from_slice(entry.text);
            after.extend_from_slice(if is_stored_so { entry.text } else { &encoded.record.text });
            match is_stored_so {
                true => edits.counts.unchanged += 1,
                false => edits.replace(entry, encoded),
            }
        }
        Ok(Measures {
            before: self.measure(&before)?,
            after: self.measure(&after)?,
            other_encodings,
        })
    }

    /// Also tells whether it is stored so already. `None` for one of another schema or layout.
    fn convert(&self, reader: &Reader<'_>, entry: Entry<'_>) -> Result<Option<(Encoded, bool)>> {
        let Some((document, stored)) = reader.decode_for(&[self.subject.name()], entry.text)?
        else {
            return Ok(None);
        };
        let wanted = match &self.subject {
            Subject::Layout(name) => match stored.layout().filter(|own| own.id.name == *name) {
                Some(own) => Encoding::new(self.encoding, Some(own)),
                None => return Ok(None),
            },
            Subject::Schema(name) => {
                let Some(release) = release_in(name, reader.catalog, &document) else {
                    return Ok(None);
                };
                // A document that names no known version is stored like those of the latest.
                let release = release.or_else(|| reader.catalog.history().latest(name));
                self.storage.encoding(&document, release, stored)
            }
        };
        let details = reader.snapshot.storage.details(entry, &document)?;
        let encoded = self.storage.encode(&document, || document.to_text(), wanted, &details)?;
        let is_alike = stored.kind() == encoded.encoding
            && stored.layout().is_none_or(|layout| Some(layout) == wanted.layout());
        // A database may respell what it stores, so the same encoding is written again only to shrink.
        let shrinks = stored != Encoding::Plain && encoded.record.text.len() < entry.text.len();
        Ok(Some((encoded, is_alike && !shrinks)))
    }

    pub fn measure(&self, text: &[u8]) -> Result<Sizes> {
        let deflated = || {
            let mut encoder =
                flate2::write::DeflateEncoder::new(std::io::sink(), Default::default());
            encoder.write_all(text)?;
            encoder.try_finish().map(|()| if text.is_empty() { 0 } else { encoder.total_out() })
        };
        let compressed = self.compresses.then(deflated).transpose()?;
        Ok(Sizes { raw: text.len() as u64, compressed })
    }
}

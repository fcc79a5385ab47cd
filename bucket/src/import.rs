//! Loads a file of documents. All are checked before any is written, so bad input changes nothing.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write as _};
use std::pin::pin;
use std::sync::Arc;

use docschema_core::json::{self, Document};
use docschema_core::set::{self, Catalog};
use docschema_core::version::Version;
use docschema_store::{Expect, Outcome, Write};
use futures_util::TryStreamExt;
use serde::Serialize;
use serde_json::Value;

use crate::documents::{admit, check_key, minify, parse};
use crate::input::{Chunk, Input};
use crate::parallel::{self, blocking};
use crate::{Bucket, Error, Progress, Result};

const BATCH_DOCUMENTS: usize = 20_000;
const BATCH_BYTES: usize = 4 << 20;
const MAX_LISTED_KEYS: usize = 10;

#[derive(Debug, Clone, Default)]
pub struct Import {
    /// The field that holds each key. Otherwise a text `_id` is the key, or one is made up that
    /// keeps the order of the file.
    pub key: Option<String>,
    /// Documents that name no schema are stamped with the current version of this one.
    pub schema: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Imported {
    pub imported: u64,
    /// Documents left out because their key was taken. What it held is untouched.
    pub conflicts: u64,
    /// The first few of those keys.
    pub conflict_keys: Vec<String>,
}

impl Bucket {
    /// `tally` is kept exact as batches are written, so it holds after an error too.
    pub async fn import(
        &self,
        input: Input,
        options: Import,
        progress: &Progress,
        tally: &mut Imported,
    ) -> Result<()> {
        let catalog = self.snapshot().await?.catalog.clone();
        let stamp = options.schema.map(|name| {
            let version = catalog.release(&name, None).map_err(Error::NoSchema)?.version;
            Result::Ok((name, version))
        });
        let checker = Checker { stamp: stamp.transpose()?, key: options.key, catalog };
        let spool = spool(input, checker, progress).await?;
        progress.begin(progress.done());

        // The next batch is read while this one is written.
        let mut spool = Spool::new(spool);
        let mut batches = pin!(parallel::pull(move || spool.batch()));
        let mut next = batches.try_next().await?;
        while let Some(writes) = next {
            let keys: Vec<String> = writes.iter().map(|write| write.key.clone()).collect();
            let (outcomes, following) =
                tokio::join!(self.store.write(&self.name, writes), batches.try_next());
            let count = keys.len();
            keys.into_iter().zip(outcomes?).for_each(|(key, outcome)| tally.add(key, &outcome));
            progress.advance(count)?;
            next = following?;
        }
        Ok(())
    }
}

impl Imported {
    fn add(&mut self, key: String, outcome: &Outcome) {
        if *outcome != Outcome::Conflict {
            self.imported += 1;
            return;
        }
        self.conflicts += 1;
        if self.conflict_keys.len() < MAX_LISTED_KEYS {
            self.conflict_keys.push(key);
        }
    }
}

/// Checks the input into a temporary file: a line of key, tab and document for each.
async fn spool(input: Input, checker: Checker, progress: &Progress) -> Result<File> {
    let counter = progress.clone();
    let mut parts = pin!(parallel::ordered(input.chunks(), move |chunk| {
        let (lines, count) = checker.lines(&chunk)?;
        counter.advance(count).map(|()| lines)
    }));
    let mut file = tempfile::tempfile()?;
    while let Some(lines) = parts.try_next().await? {
        file = blocking(move || Ok(file.write_all(&lines).map(|()| file)?)).await?;
    }
    file.rewind()?;
    Ok(file)
}

struct Checker {
    catalog: Arc<Catalog>,
    key: Option<String>,
    stamp: Option<(String, Version)>,
}

impl Checker {
    fn lines(&self, chunk: &Chunk) -> Result<(Vec<u8>, usize)> {
        let (mut lines, mut count) = (Vec::new(), 0);
        for record in chunk.records() {
            let (key, text) = self.prepare(record.text).map_err(|error| record.locate(error))?;
            [key.as_bytes(), b"\t", &text, b"\n"].iter().for_each(|part| lines.extend(*part));
            count += 1;
        }
        Ok((lines, count))
    }

    /// The key is empty when one is to be made up.
    fn prepare(&self, text: &[u8]) -> Result<(String, Vec<u8>)> {
        let text = json::without_byte_order_mark(text);
        let document = parse(text)?;
        let key = self.key(&document)?;
        key.as_deref().map(check_key).transpose()?;
        let stamped = self.stamp.as_ref().and_then(|(name, version)| {
            let tags = self.catalog.tags(&document);
            tags.schema.is_none().then(|| set::stamp(text, &tags, name, *version))
        });
        match &stamped {
            Some(stamped) => {
                // Frees the buffers that the next parse reuses.
                drop(document);
                admit(&self.catalog, &parse(stamped)?)?
            }
            None => admit(&self.catalog, &document)?,
        };
        Ok((key.unwrap_or_default(), minify(stamped.as_deref().unwrap_or(text))))
    }

    fn key(&self, document: &Document<'_>) -> Result<Option<String>> {
        match (document.member(self.key.as_deref().unwrap_or("_id")), &self.key) {
            (Some(Value::String(key)), _) => Ok(Some(key)),
            (_, None) => Ok(None),
            (Some(Value::Number(key)), _) => Ok(Some(key.to_string())),
            (found, Some(field)) => Err(Error::Unusable(match found {
                Some(_) => format!("the key field {field:?} is not a string or number"),
                None => format!("the key field {field:?} is missing"),
            })),
        }
    }
}

struct Spool {
    reader: BufReader<File>,
    /// Starts with the time, so made-up keys also sort in the order of the imports.
    prefix: String,
    read: u64,
}

impl Spool {
    fn new(file: File) -> Self {
        let mut prefix = uuid::Uuid::now_v7().simple().to_string();
        prefix.truncate(20);
        Self { reader: BufReader::with_capacity(1 << 18, file), prefix, read: 0 }
    }

    fn batch(&mut self) -> Result<Option<Vec<Write>>> {
        let (mut writes, mut bytes) = (Vec::new(), 0);
        while writes.len() < BATCH_DOCUMENTS && bytes < BATCH_BYTES {
            let (mut key, mut text) = (Vec::new(), Vec::new());
            if self.reader.read_until(b'\t', &mut key)? == 0 {
                break;
            }
            bytes += self.reader.read_until(b'\n', &mut text)?;
            key.pop();
            text.pop();
            self.read += 1;
            let key = match key.is_empty() {
                true => format!("{}-{:010}", self.prefix, self.read),
                false => String::from_utf8_lossy(&key).into_owned(),
            };
            writes.push(Write::put(key, text, Expect::Absent));
        }
        Ok(Some(writes).filter(|writes| !writes.is_empty()))
    }
}

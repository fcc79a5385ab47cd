//! Checked documents in a temporary file. Each has a number: its place in the file, from 1.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::sync::Arc;

use futures_util::StreamExt;
use xxhash_rust::xxh3::Xxh3Default;

use super::check::Checked;
use super::item::{Item, items};
use super::repeats::Keys;
use crate::scan::Results;
use crate::{Result, parallel};

const BATCH_BYTES: usize = 4 << 20;

pub struct Spool {
    file: Arc<File>,
    /// The length of each part of the file.
    parts: Vec<usize>,
    /// Of the file alone: a rerun must find its note whatever the bucket's schemas are by then.
    content: Box<Xxh3Default>,
    pub keys: Keys,
    /// Those that are left out count too.
    pub documents: u64,
    /// Whether any key is to be made up.
    pub lacks_keys: bool,
    /// Whether the file is Extended JSON, so that even its plain values say what their types are.
    pub is_extended: bool,
    /// The numbers of documents that are passed over for their keys. Sorted.
    pub repeated: Arc<[u64]>,
}

/// Documents with consecutive numbers.
#[derive(Default)]
pub struct Run {
    /// The number before the first.
    pub after: u64,
    pub count: usize,
    pub bytes: Vec<u8>,
}

impl Run {
    /// Those that are not left out, with their numbers.
    pub fn items(&self) -> impl Iterator<Item = (u64, Item<'_>)> {
        (self.after + 1..).zip(items(&self.bytes)).filter(|(_, item)| !item.is_left_out())
    }
}

impl Spool {
    /// `reading` is whatever else decides which documents the file gives.
    pub fn new(reading: &str) -> Result<Self> {
        let (file, mut content) = (Arc::new(tempfile::tempfile()?), Box::<Xxh3Default>::default());
        content.update(reading.as_bytes());
        let (parts, keys, documents, lacks_keys, is_extended, repeated) = Default::default();
        Ok(Self { file, parts, content, keys, documents, lacks_keys, is_extended, repeated })
    }

    pub fn append(mut self, checked: &Checked) -> Result<Self> {
        self.file.write_all(&checked.items)?;
        self.parts.push(checked.items.len());
        self.content.update(&checked.digests);
        self.keys.append(&checked.keys, self.documents)?;
        self.documents += checked.count as u64;
        self.lacks_keys |= checked.lacks_keys;
        self.is_extended |= checked.is_extended;
        Ok(self)
    }

    pub fn fingerprint(&self) -> String {
        format!("{:016x}", self.content.digest())
    }

    pub fn bytes(&self) -> usize {
        self.parts.iter().sum()
    }

    /// Gives the documents after `from`, at most `size` at a time. One reading ends any before it.
    pub fn runs(&self, from: u64, size: usize) -> Result<Results<Run>> {
        let (mut file, repeated) = (self.file.clone(), self.repeated.clone());
        file.rewind()?;
        let (mut parts, mut part, mut at) = (self.parts.clone().into_iter(), Vec::new(), 0);
        let mut number = 0;
        let next = move || {
            let mut run = Run { after: number.max(from), ..Run::default() };
            while run.count < size && run.bytes.len() < BATCH_BYTES {
                let mut rest = &part[at..];
                let Some(item) = Item::read(&mut rest) else {
                    let Some(length) = parts.next() else { break };
                    part.resize(length, 0);
                    file.read_exact(&mut part)?;
                    at = 0;
                    continue;
                };
                let end = part.len() - rest.len();
                number += 1;
                if number > from {
                    run.count += 1;
                    match repeated.binary_search(&number) {
                        Ok(_) => Item::at(item.position).write(&mut run.bytes),
                        Err(_) => run.bytes.extend_from_slice(&part[at..end]),
                    }
                }
                at = end;
            }
            Ok(Some(run).filter(|run| run.count > 0))
        };
        Ok(parallel::pull(next).boxed())
    }
}

//! Checked documents in a temporary file, and the place in it from which an import goes on.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write as _};

use docschema_store::{Expect, Write};
use xxhash_rust::xxh3::Xxh3Default;

use crate::{Error, Result};

const BATCH_BYTES: usize = 4 << 20;
const PREFIX_LENGTH: usize = 20;

pub struct Spool {
    file: File,
    content: Box<Xxh3Default>,
    pub documents: u64,
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile()?, content: Box::default(), documents: 0 })
    }

    pub fn append(mut self, lines: &[u8], documents: usize) -> Result<Self> {
        self.file.write_all(lines)?;
        self.content.update(lines);
        self.documents += documents as u64;
        Ok(self)
    }

    /// Gives the documents after `from`, at most `size` at a time.
    pub fn batches(
        mut self,
        from: Resume,
        size: usize,
        expect: Expect,
    ) -> Result<impl FnMut() -> Result<Option<Vec<Write>>>> {
        self.file.rewind()?;
        let (mut reader, mut read) = (BufReader::with_capacity(1 << 18, self.file), 0);
        Ok(move || {
            let (mut writes, mut bytes) = (Vec::new(), 0);
            while writes.len() < size && bytes < BATCH_BYTES {
                let (mut key, mut text) = (Vec::new(), Vec::new());
                if reader.read_until(b'\t', &mut key)? == 0 {
                    break;
                }
                reader.read_until(b'\n', &mut text)?;
                read += 1;
                if read <= from.position {
                    continue;
                }
                bytes += text.len();
                key.pop();
                text.pop();
                let key = match key.is_empty() {
                    true => format!("{}-{read:010}", from.prefix),
                    false => String::from_utf8_lossy(&key).into_owned(),
                };
                writes.push(Write::put(key, text, expect.clone()));
            }
            Ok(Some(writes).filter(|writes| !writes.is_empty()))
        })
    }
}

/// Shown as the token that resumes an import.
#[derive(Clone)]
pub struct Resume {
    /// Of made-up keys. It starts with the time, so they also sort in the order of the imports.
    prefix: String,
    fingerprint: String,
    /// How many documents of the spool have been dealt with.
    pub position: u64,
}

impl Resume {
    pub fn new(spool: &Spool, token: Option<&str>) -> Result<Self> {
        let fingerprint = format!("{:016x}", spool.content.digest());
        let Some(token) = token else {
            let mut prefix = uuid::Uuid::now_v7().simple().to_string();
            prefix.truncate(PREFIX_LENGTH);
            return Ok(Self { prefix, fingerprint, position: 0 });
        };
        let read = || {
            let (prefix, position) = token.split_once(&format!("-{fingerprint}-"))?;
            let is_ours =
                prefix.len() == PREFIX_LENGTH && prefix.bytes().all(|it| it.is_ascii_hexdigit());
            let position = position.parse().ok().filter(|at| is_ours && *at <= spool.documents)?;
            Some(Self { prefix: prefix.to_owned(), fingerprint: fingerprint.clone(), position })
        };
        read().ok_or_else(|| {
            let cause = "is not the token of an import of these documents, with these keys and this schema version";
            Error::Unusable(format!("{token:?} {cause}"))
        })
    }
}

impl fmt::Display for Resume {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}", self.prefix, self.fingerprint, self.position)
    }
}

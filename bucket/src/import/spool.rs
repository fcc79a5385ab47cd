//! Checked documents in a temporary file.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write as _};

use docschema_store::{Expect, Write};
use xxhash_rust::xxh3::Xxh3Default;

use super::check::Checked;
use super::resume::Resume;
use crate::Result;

const BATCH_BYTES: usize = 4 << 20;

pub struct Spool {
    file: File,
    content: Box<Xxh3Default>,
    bytes: u64,
    pub documents: u64,
    /// Whether any key is to be made up.
    pub lacks_keys: bool,
}

impl Spool {
    pub fn new() -> Result<Self> {
        let (content, bytes, documents, lacks_keys) = Default::default();
        Ok(Self { file: tempfile::tempfile()?, content, bytes, documents, lacks_keys })
    }

    pub fn append(mut self, checked: &Checked) -> Result<Self> {
        self.file.write_all(&checked.lines)?;
        self.content.update(&checked.lines);
        self.bytes += checked.lines.len() as u64;
        self.documents += checked.documents as u64;
        self.lacks_keys |= checked.lacks_keys;
        Ok(self)
    }

    pub fn fingerprint(&self) -> String {
        format!("{:016x}", self.content.digest())
    }

    pub fn fits_one_batch(&self, size: usize) -> bool {
        self.documents <= size as u64 && self.bytes <= BATCH_BYTES as u64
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
            let (mut writes, mut bytes, mut line) = (Vec::new(), 0, Vec::new());
            while writes.len() < size && bytes < BATCH_BYTES {
                line.clear();
                if reader.read_until(b'\n', &mut line)? == 0 {
                    break;
                }
                read += 1;
                if read <= from.position {
                    continue;
                }
                bytes += line.len();
                let ends = memchr::memchr2_iter(b'\t', b'\n', &line);
                let mut parts =
                    ends.scan(0, |start, end| line.get(std::mem::replace(start, end + 1)..end));
                let [key, text, extended] = [(); 3].map(|()| parts.next().unwrap_or_default());
                let key = match key.is_empty() {
                    true => from.made_up_key(read),
                    false => String::from_utf8_lossy(key).into_owned(),
                };
                let extended = (!extended.is_empty()).then(|| extended.to_vec());
                writes.push(Write { extended, ..Write::put(key, text, expect.clone()) });
            }
            Ok(Some(writes).filter(|writes| !writes.is_empty()))
        })
    }
}

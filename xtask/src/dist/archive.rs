//! Writes tar and zip files. The same entries always give the same bytes.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// The start of 1980, which is where zip's dates begin.
const MODIFIED: u64 = 315_532_800;

pub struct Entry<'a> {
    pub path: String,
    pub content: &'a [u8],
    mode: u32,
}

impl<'a> Entry<'a> {
    pub fn file(path: &str, content: &'a [u8]) -> Self {
        Self { path: path.to_owned(), content, mode: 0o644 }
    }

    pub fn executable(path: &str, content: &'a [u8]) -> Self {
        Self { mode: 0o755, ..Self::file(path, content) }
    }
}

pub fn write_tar(path: &Path, entries: &[Entry<'_>], level: Compression) -> Result<()> {
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(path)?, level));
    for entry in entries {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(entry.content.len() as u64);
        header.set_mode(entry.mode);
        header.set_mtime(MODIFIED);
        header.set_uid(0);
        header.set_gid(0);
        tar.append_data(&mut header, &entry.path, entry.content)?;
    }
    tar.into_inner()?.finish()?;
    Ok(())
}

pub fn write_zip(path: &Path, entries: &[Entry<'_>], level: Compression) -> Result<()> {
    let mut zip = ZipWriter::new(File::create(path)?);
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(level.level().into()));
    for entry in entries {
        zip.start_file(&entry.path, options.unix_permissions(entry.mode))?;
        zip.write_all(entry.content)?;
    }
    zip.finish()?;
    Ok(())
}

//! A Python wheel whose one script is the program itself.

use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use flate2::Compression;
use sha2::{Digest, Sha256};

use super::archive::{self, Entry};
use super::{VERSION, platform, program_name};

pub struct Wheel<'a> {
    pub program: &'a [u8],
    pub licence: &'a [u8],
    pub readme: &'a [u8],
}

impl Wheel<'_> {
    pub fn write(&self, folder: &Path, level: Compression) -> Result<()> {
        // Python spells 1.0.0-rc.1 without the hyphen, which separates the parts of a file's name.
        let version = VERSION.replace('-', "");
        let stem = format!("docschema-{version}");
        let tag = format!("py3-none-{}", platform::wheel_tag(self.program)?);
        let metadata = format!(
            "Metadata-Version: 2.4\n\
             Name: docschema\n\
             Version: {version}\n\
             Summary: Versioned JSON Schemas inside the bucket they describe\n\
             License-Expression: {}\n\
             License-File: LICENSE\n\
             Description-Content-Type: text/markdown\n\n{}",
            env!("CARGO_PKG_LICENSE"),
            str::from_utf8(self.readme)?
        );
        let wheel =
            format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
        let info = |name: &str| format!("{stem}.dist-info/{name}");
        let mut entries = vec![
            Entry::executable(&format!("{stem}.data/scripts/{}", program_name()), self.program),
            Entry::file(&info("licenses/LICENSE"), self.licence),
            Entry::file(&info("METADATA"), metadata.as_bytes()),
            Entry::file(&info("WHEEL"), wheel.as_bytes()),
        ];
        let record = entries.iter().map(record_line).collect::<String>() + &info("RECORD,,\n");
        entries.push(Entry::file(&info("RECORD"), record.as_bytes()));
        archive::write_zip(&folder.join(format!("{stem}-{tag}.whl")), &entries, level)
    }
}

fn record_line(entry: &Entry<'_>) -> String {
    let digest = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(entry.content));
    format!("{},sha256={digest},{}\n", entry.path, entry.content.len())
}

//! Writes versions into the titles of schema files, and changes nothing else in them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use docschema_core::evolution::project::{BucketPlan, Declared, text};
use docschema_core::json::lines::feed_lone_returns;
use docschema_core::schema::Schema;
use docschema_core::version::Version;

use crate::files;

/// Gives each file the version that `plan` has for it, and says so.
pub fn fill(plan: &mut BucketPlan, declared: &Declared) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for each in plan.schemas.iter_mut().filter(|it| it.lacks_version()) {
        let (name, version) = (&each.review.name, each.review.version);
        let Some(schema) = declared.schemas.get(name) else { continue };
        lines.push(format!("Wrote {version} into the title of {}", write(schema, name, version)?));
        each.retitle();
    }
    Ok(lines)
}

/// Gives the name of the file.
pub fn write<'s>(schema: &'s Schema, name: &str, version: Version) -> Result<&'s str> {
    let file = &schema.origins().first().context("the schema is in no file")?.file;
    let (label, title) = (file.name(), version.title(name));
    let (range, new) = text::retitle(schema, &title).with_context(|| {
        format!("{label}: its title cannot be changed alone; make it {title:?} yourself")
    })?;
    let bytes = std::fs::read(label).with_context(|| label.to_owned())?;
    let (encoding, mut text) = Encoding::decode(&bytes).unwrap_or((Encoding::Utf8, String::new()));
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut as_read = text.as_bytes()[start..].to_vec();
    feed_lone_returns(&mut as_read);
    ensure!(as_read == file.text().as_bytes(), "{label} has changed since it was read");
    text.replace_range(start + range.start..start + range.end, &new);
    files::replace_text(Path::new(label), &encoding.encode(text))?;
    Ok(label)
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16 { read: fn([u8; 2]) -> u16, write: fn(u16) -> [u8; 2] },
}

impl Encoding {
    /// A byte-order mark stays in the text.
    fn decode(bytes: &[u8]) -> Option<(Self, String)> {
        let encoding = match bytes {
            [0xff, 0xfe, ..] => Self::Utf16 { read: u16::from_le_bytes, write: u16::to_le_bytes },
            [0xfe, 0xff, ..] => Self::Utf16 { read: u16::from_be_bytes, write: u16::to_be_bytes },
            _ => Self::Utf8,
        };
        let text = match encoding {
            Self::Utf8 => String::from_utf8(bytes.to_vec()).ok(),
            Self::Utf16 { read, .. } => {
                let units = bytes.as_chunks().0.iter().map(|pair| read(*pair));
                char::decode_utf16(units).collect::<Result<_, _>>().ok()
            }
        };
        Some((encoding, text?))
    }

    fn encode(self, text: String) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into_bytes(),
            Self::Utf16 { write, .. } => text.encode_utf16().flat_map(write).collect(),
        }
    }
}

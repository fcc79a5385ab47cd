//! Reads a document that is spelt as we write it in one pass, where decoding takes two.

use super::positional::{absent_among, has_special, unpack};
use super::{Encoding, EncodingError, Encodings, Layout, cbor};
use crate::json::{Builder, Document, Kind, plain_start};

impl Encodings {
    /// What parsing and [`Encodings::decode`] would give. `None` says nothing about the document.
    #[inline]
    pub fn shortcut<'a>(&'a self, stored: &'a [u8]) -> Option<(Document<'a>, Encoding<'a>)> {
        const SHORT_NAMES: &[u8] = br#"{"~":1,""#;
        if stored.starts_with(SHORT_NAMES) && !self.names.is_empty() {
            let document = Document::renamed(stored, SHORT_NAMES.len() - 1, &self.names)?;
            return Some((document, Encoding::ShortNames));
        }
        let (id, rest) = plain_start(stored.strip_prefix(br#"{"datatype":""#)?);
        let layout = self.layouts.get(id).ok().filter(|layout| layout.is_flat)?;
        let values = rest.strip_prefix(br#"","data":"#)?.strip_suffix(b"}")?;
        let (values, absent) = split_absent(values).unwrap_or((values, Vec::new()));
        let is_absent = absent_among(|| absent.iter().copied());
        match values {
            [b'[', items @ ..] if items.ends_with(b"]") => {
                Some((positional(layout, items, is_absent)?, Encoding::Positional(layout)))
            }
            [b'"', base64 @ .., b'"'] => {
                Some((bytes(layout, base64, is_absent).ok()?, Encoding::Bytes(layout)))
            }
            _ => None,
        }
    }
}

/// The text before a last member `~absent`, and the slots that this lists.
#[inline(always)]
fn split_absent(members: &[u8]) -> Option<(&[u8], Vec<usize>)> {
    let open = members.strip_suffix(b"]")?;
    let start = open.iter().rposition(|byte| !byte.is_ascii_digit() && *byte != b',')?;
    let before = open[..start].strip_suffix(br#","~absent":"#)?;
    Some((before, serde_json::from_slice(&members[start..]).ok()?))
}

fn positional<'a>(
    layout: &'a Layout,
    items: &'a [u8],
    mut is_absent: impl FnMut(usize) -> bool,
) -> Option<Document<'a>> {
    let slots = layout.slots().iter().enumerate();
    let names = slots.map(|(position, slot)| (!is_absent(position)).then(|| (&slot.label).into()));
    Document::of_items(items, names)
        .filter(|document| document.depth() == 1 || !document.root().children().any(has_special))
}

fn bytes<'a>(
    layout: &'a Layout,
    base64: &'a [u8],
    is_absent: impl FnMut(usize) -> bool,
) -> Result<Document<'a>, EncodingError> {
    let mut document = Document::blank();
    document.rebuild(|_, out: &mut Builder<'_, 'a>| {
        out.container("", Kind::Object, |out| {
            cbor::read_scalars(unpack(base64, out)?, layout.slots(), is_absent, out)
        })
    })?;
    Ok(document)
}

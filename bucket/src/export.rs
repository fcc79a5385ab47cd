//! Writes a bucket's data as JSON Lines.

use docschema_core::json::{self, Document};
use docschema_core::set::{Settings, Tags};
use futures_util::Stream;
use memchr::memmem::Finder;

use crate::documents::minify;
use crate::{Bucket, Progress, Result, scan};

impl Bucket {
    /// Pieces of the output, in key order. `raw` gives documents as stored, deletion stubs too.
    pub async fn export(
        &self,
        raw: bool,
        progress: &Progress,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + Send> {
        let (marker, settings) = (Finder::new("_deleted"), Settings::default());
        let is_stub = move |text: &[u8]| {
            marker.find(text).is_some()
                && Document::parse(text).is_ok_and(|it| Tags::of(&it, &settings).deleted)
        };
        self.map_batches(progress, move |batch| {
            let mut lines = Vec::new();
            for entry in scan::data(batch).filter(|entry| raw || !is_stub(entry.text)) {
                let text = json::without_byte_order_mark(entry.text);
                match memchr::memchr2(b'\n', b'\r', text) {
                    Some(_) => lines.extend(minify(text)),
                    None => lines.extend_from_slice(text),
                }
                lines.push(b'\n');
            }
            Ok(lines)
        })
        .await
    }
}

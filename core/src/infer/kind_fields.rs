//! Guesses which field tells a bucket's kinds apart.

use crate::json::Document;

/// What document mappers and people call it, the likeliest first.
const NAMES: [&str; 9] =
    ["docType", "doc_type", "doctype", "type", "kind", "_class", "_type", "__t", "collection"];

#[derive(Debug, Default)]
pub struct KindFields {
    documents: u64,
    /// For each name, how many documents have a string there.
    present: [u64; NAMES.len()],
}

impl KindFields {
    pub fn add(&mut self, document: &Document<'_>) {
        self.documents += 1;
        for (count, name) in self.present.iter_mut().zip(NAMES) {
            *count += u64::from(document.text(name).is_some());
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.documents += other.documents;
        self.present.iter_mut().zip(other.present).for_each(|(own, more)| *own += more);
    }

    /// The convention's own field if any document has it, or else one that most documents have.
    pub fn likeliest(&self) -> Option<&'static str> {
        let usual = self.present.iter().position(|count| count * 2 > self.documents);
        (self.present[0] > 0).then_some(0).or(usual).map(|index| NAMES[index])
    }
}

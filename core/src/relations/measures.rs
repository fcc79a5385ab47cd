//! The fan-out of relations and the sizes of documents, as counted in a bucket.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Embedded, Link, Role};
use crate::json::Document;

/// Of some counts or sizes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Spread {
    pub count: u64,
    pub total: u64,
    pub max: u64,
}

impl Spread {
    pub fn add(&mut self, value: u64) {
        self.merge(Self { count: 1, total: value, max: value });
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.total += other.total;
        self.max = self.max.max(other.max);
    }

    pub fn mean(&self) -> f64 {
        self.total as f64 / self.count.max(1) as f64
    }
}

#[derive(Debug, Clone, Default)]
pub struct Measures {
    /// The sizes of each schema's documents.
    pub bytes: BTreeMap<Arc<str>, Spread>,
    /// By reference: how many keys each document holds.
    pub held: BTreeMap<usize, Spread>,
    /// By reference: how often each document that is referred to is.
    pub referred: BTreeMap<usize, Spread>,
    /// By index among [`Relations::embedded`](super::Relations::embedded): the length of each list.
    pub lengths: BTreeMap<usize, Spread>,
}

impl Measures {
    /// Measures all but how often documents are referred to, and gives the links to count for that.
    pub fn add<'a>(
        &mut self,
        role: &Role,
        embedded: &[Embedded],
        document: &'a Document<'_>,
        bytes: usize,
    ) -> Vec<Link<'a>> {
        self.bytes.entry(role.schema.clone()).or_default().add(bytes as u64);
        for (index, list) in
            embedded.iter().enumerate().filter(|(_, it)| *it.schema == *role.schema)
        {
            self.lengths.entry(index).or_default().add(list.count(document) as u64);
        }
        let links = role.links(document);
        for &reference in &role.places.references {
            let count = links.iter().filter(|link| link.reference == reference).count();
            self.held.entry(reference).or_default().add(count as u64);
        }
        links
    }

    pub fn merge(&mut self, other: Self) {
        fn merge<K: Ord>(into: &mut BTreeMap<K, Spread>, from: BTreeMap<K, Spread>) {
            from.into_iter().for_each(|(key, spread)| into.entry(key).or_default().merge(spread));
        }
        merge(&mut self.bytes, other.bytes);
        merge(&mut self.held, other.held);
        merge(&mut self.referred, other.referred);
        merge(&mut self.lengths, other.lengths);
    }
}

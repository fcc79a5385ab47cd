//! What the stand-in holds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::UNIX_EPOCH;

pub const JSON_FLAGS: u32 = 2 << 24;

pub struct Bucket {
    /// A collection's id is its position.
    pub collections: Vec<Collection>,
    pub scopes: BTreeSet<String>,
    /// In seconds, or 0 for none.
    pub max_ttl: u32,
    /// With any, one node cannot make a write durable.
    pub replicas: u32,
    /// Too large for a double, as real ones are.
    last_cas: u64,
}

#[derive(Default)]
pub struct Collection {
    pub scope: String,
    pub name: String,
    /// In seconds, 0 for the bucket's, or -1 for none.
    pub max_ttl: i32,
    pub has_primary_index: bool,
    pub items: BTreeMap<String, Item>,
    pub tombstones: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Item {
    pub value: Vec<u8>,
    pub flags: u32,
    /// In seconds since 1970, or 0 for never.
    pub expiry: u32,
    pub cas: u64,
}

pub fn now() -> u32 {
    UNIX_EPOCH.elapsed().unwrap().as_secs().try_into().unwrap()
}

impl Bucket {
    pub(super) fn new() -> Self {
        let (scope, name) = ("_default".to_owned(), "_default".to_owned());
        Self {
            scopes: [scope.clone()].into(),
            collections: vec![Collection { scope, name, ..Collection::default() }],
            max_ttl: 0,
            replicas: 0,
            last_cas: 1 << 60,
        }
    }

    /// `path` is `SCOPE.COLLECTION`.
    pub(super) fn id(&self, path: &str) -> Option<usize> {
        self.collections.iter().position(|it| path.split_once('.') == Some((&it.scope, &it.name)))
    }

    /// `name` is `BUCKET.SCOPE.COLLECTION`.
    pub fn collection(&mut self, name: &str) -> &mut Collection {
        let id = self.id(name.split_once('.').unwrap().1).unwrap();
        &mut self.collections[id]
    }

    pub(super) fn next_cas(&mut self) -> u64 {
        self.last_cas += 1;
        self.last_cas
    }

    /// The latest expiry that a collection allows a write to have, if it limits that.
    pub(super) fn latest_expiry(&self, id: usize) -> Option<u32> {
        let own = u32::try_from(self.collections[id].max_ttl).ok()?;
        [own, self.max_ttl].into_iter().find(|limit| *limit > 0).map(|limit| now() + limit)
    }
}

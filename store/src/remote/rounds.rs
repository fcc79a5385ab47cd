//! Turns a server's optimistic writes into what [`Store::write`] promises.

use std::collections::HashMap;

use docschema_core::json::Document;

use super::link::{Attempt, Link};
use super::members;
use crate::{Expect, Metadata, Outcome, Result, Store, Stored, Types, Write, async_trait};

const REQUEST_DOCUMENTS: usize = 2000;
const REQUEST_BYTES: usize = 2 << 20;
/// Each lost race means that someone else's write of that key succeeded.
const MAX_RACES: usize = 100;

#[async_trait]
pub trait Optimistic: Store {
    fn link(&self) -> &Link;

    /// Tries writes of distinct keys once. `None` for one whose document changed between being
    /// read and being written.
    async fn attempt(&self, bucket: &str, writes: &[&Write]) -> Attempt<Vec<Option<Outcome>>>;

    /// Like [`Store::get`], but gives only what a failover cannot take back.
    async fn confirmed(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        self.get(bucket, keys).await
    }
}

/// What a write that took effect did.
pub fn done(existed: bool, revision: Option<String>) -> Outcome {
    revision.map_or(Outcome::Deleted, if existed { Outcome::Replaced } else { Outcome::Created })
}

impl Write {
    /// Whether it may happen to a document at the revision `stored`.
    pub(crate) fn applies_to(&self, stored: Option<&str>) -> bool {
        self.expect.holds(stored) && (self.text.is_some() || stored.is_some())
    }
}

pub async fn write(store: &dyn Optimistic, bucket: &str, writes: &[Write]) -> Result<Vec<Outcome>> {
    let mut outcomes = vec![Outcome::Conflict; writes.len()];
    for mut open in requests(writes) {
        let (mut backoff, mut races) = (store.link().backoff(), 0);
        while let Some(first) = open.first() {
            if races == MAX_RACES {
                let cause = format!("others keep changing {:?}; try again", writes[*first].key);
                return Err(store.link().unavailable(cause));
            }
            let tried: Vec<&Write> = open.iter().map(|index| &writes[*index]).collect();
            let settled = match store.attempt(bucket, &tried).await {
                Ok(settled) => {
                    races += 1;
                    settled
                }
                Err(failure) => {
                    backoff.after(failure).await?;
                    let keys: Vec<&str> = tried.iter().map(|write| write.key.as_str()).collect();
                    let stored = store.confirmed(bucket, &keys).await?;
                    tried.iter().zip(stored).map(|(write, now)| recognise(write, now)).collect()
                }
            };
            let mut settled = settled.into_iter();
            open.retain(|index| settled.next().flatten().map(|it| outcomes[*index] = it).is_none());
        }
    }
    Ok(outcomes)
}

/// The indexes of the writes for each request. A repeated key goes in a later one.
fn requests(writes: &[Write]) -> Vec<Vec<usize>> {
    let mut requests: Vec<(Vec<usize>, usize)> = Vec::new();
    let mut earliest: HashMap<&str, usize> = HashMap::new();
    let mut first_open = 0;
    for (index, write) in writes.iter().enumerate() {
        let earliest = earliest.entry(&write.key).or_default();
        let place = first_open.max(*earliest);
        *earliest = place + 1;
        if place == requests.len() {
            requests.push(Default::default());
        }
        let (indexes, bytes) = &mut requests[place];
        indexes.push(index);
        *bytes += write.text.as_ref().map_or(0, Vec::len);
        if indexes.len() == REQUEST_DOCUMENTS || *bytes >= REQUEST_BYTES {
            first_open = place + 1;
        }
    }
    requests.into_iter().map(|(indexes, _)| indexes).collect()
}

/// A write may change nothing but the type of a value. Its key's type is not the write's to decide.
fn has_types_of(write: &Write, now: &Stored) -> bool {
    let of_data = |types: &Types| {
        Vec::from_iter(types.0.clone().into_iter().filter(|(place, _)| !Types::is_of_key(place)))
    };
    let needed = |text| Some(of_data(&now.types.needed(&Document::parse(text).ok()?)));
    now.types == write.types || needed(&now.text) == Some(of_data(&write.types))
}

/// A write whose answer was lost has happened if its key now holds what it would have left.
fn recognise(write: &Write, now: Option<Stored>) -> Option<Outcome> {
    let content = |text: &[u8]| Some(Metadata::KeyAndRevision.strip(members(text).ok()?));
    let arrived = match (&write.text, &now) {
        (Some(text), Some(now)) => {
            content(text).zip(content(&now.text)).is_some_and(|(sent, mut now)| {
                // CouchDB's stay when a write says nothing of them.
                now.retain(|name, _| name != "_attachments" || sent.contains_key(name));
                sent == now
            }) && has_types_of(write, now)
        }
        (text, now) => text.is_none() && now.is_none(),
    };
    arrived.then(|| done(write.expect != Expect::Absent, now.map(|now| now.revision)))
}

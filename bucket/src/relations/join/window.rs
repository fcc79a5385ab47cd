//! The next parents of a join, with the keys of their children.

use std::fmt;
use std::str::FromStr;

use docschema_core::relations::wrong_kind;
use docschema_store::Lookup;

use super::Joining;
use crate::relations::follow::Source;
use crate::relations::{Loaded, Text};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Size {
    pub parents: usize,
    pub children: usize,
}

/// The last parent that was given and, if more of its children may follow, the last of those.
#[derive(Default)]
pub struct Cursor {
    parent: Option<String>,
    child: Option<String>,
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        serde_json::json!([self.parent, self.child]).fmt(formatter)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid =
            |_| Error::InvalidOption("`after` is not the `next` of a page of a join".to_owned());
        let (parent, child) = serde_json::from_str(text).map_err(invalid)?;
        Ok(Self { parent: Some(parent), child })
    }
}

pub struct Family {
    pub key: String,
    /// The key as children hold it.
    pub target: String,
    pub(in crate::relations) parent: Option<Loaded>,
    /// The keys that the parent holds, or those of the documents that may hold the parent's.
    pub children: Vec<String>,
    pub continued: bool,
}

impl Family {
    fn new(key: String, parent: Option<Loaded>) -> Self {
        Self { target: key.clone(), key, parent, children: Vec::new(), continued: false }
    }

    /// Keeps `count` children, and gives a continuation with the others.
    pub fn split_off(&mut self, count: usize) -> Option<Self> {
        let children = (self.children.len() > count).then(|| self.children.split_off(count))?;
        let (key, target, parent) = (self.key.clone(), self.target.clone(), self.parent.clone());
        Some(Self { key, target, parent, children, continued: true })
    }
}

impl Joining {
    /// Moves the cursor past what it gives.
    pub(super) async fn window(&mut self, size: Size) -> Result<Vec<Family>> {
        let Some(cursor) = self.cursor.take() else { return Ok(Vec::new()) };
        let (mut families, mut more) = self.parents(&cursor, size.parents).await?;
        let cut = match self.looks_up() {
            true => self.add_referrers(&mut families, &cursor, size.children).await?,
            false => self.add_held_keys(&mut families, size.children),
        };
        if let Some(Cut { family, child }) = &cut {
            more |= child.is_some() || family + 1 < families.len();
            families.truncate(family + 1);
        }
        if let [Family { key, parent: None, children, continued: false, .. }] = &families[..]
            && children.is_empty()
        {
            return Err(self.no_parent(key).await?);
        }
        let parent = families.last().filter(|_| more).map(|last| last.key.clone());
        let child = cut.and_then(|cut| cut.child);
        self.cursor = parent.map(|parent| Cursor { parent: Some(parent), child });
        Ok(families)
    }

    /// Without their children, and whether more may follow.
    async fn parents(&self, cursor: &Cursor, limit: usize) -> Result<(Vec<Family>, bool)> {
        let Source { bucket, snapshot, schema } = &self.parents;
        let (after, continued) = (cursor.parent.clone(), cursor.child.is_some());
        if let Some(key) = self.key.as_ref().or(after.as_ref().filter(|_| continued)) {
            let found =
                bucket.load_keys(snapshot, vec![key.as_str()], Text::Wanted).await?.remove(key);
            let family =
                Family::new(key.clone(), found.filter(|loaded| self.parents.accepts(loaded)));
            return Ok((vec![Family { continued, ..family }], self.key.is_none()));
        }
        let (parents, more) =
            bucket.documents_of(snapshot, schema.as_deref(), after, limit, |_| true).await?;
        Ok((parents.into_iter().map(|it| Family::new(it.key.clone(), Some(it))).collect(), more))
    }

    async fn add_referrers(
        &self,
        families: &mut [Family],
        cursor: &Cursor,
        limit: usize,
    ) -> Result<Option<Cut>> {
        let Self { bucket, snapshot, references, index, progress, .. } = self;
        let keys: Vec<_> = families.iter().map(|family| family.key.as_str()).collect();
        let targets = self.parents.bucket.targets(&keys).await?;
        families.iter_mut().zip(&targets).for_each(|(it, target)| it.target.clone_from(target));
        let lookup = Lookup { targets: &targets, after: cursor.child.as_deref(), limit };
        let found =
            bucket.referrers(snapshot, references, index.as_ref(), lookup, progress).await?;
        let last = found.get(limit - 1).cloned();
        found.into_iter().for_each(|(position, key)| families[position].children.push(key));
        Ok(last.map(|(family, child)| Cut { family, child: Some(child) }))
    }

    fn add_held_keys(&self, families: &mut [Family], limit: usize) -> Option<Cut> {
        let mut total = 0;
        let family = families.iter_mut().position(|Family { parent, children, .. }| {
            let held = parent.iter().flat_map(|parent| parent.keys(&self.references));
            children.extend(held.map(str::to_owned));
            total += children.len();
            total >= limit
        })?;
        Some(Cut { family, child: None })
    }

    /// Why `key` is no parent.
    async fn no_parent(&self, key: &str) -> Result<Error> {
        let fetched = self.parents.load_keys(vec![key], Text::Unwanted).await?;
        Ok(match fetched.get(key).map(|loaded| loaded.schema.as_deref()) {
            Some(found) => Error::InvalidOption(wrong_kind(key, found, &self.join.summary.from)),
            None => Error::NoDocument(key.to_owned()),
        })
    }
}

/// Where a window has as many children as it may hold.
struct Cut {
    family: usize,
    /// Its last child in the window, if more may follow.
    child: Option<String>,
}

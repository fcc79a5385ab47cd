//! The next parents of a join, with the keys of their children.

use std::fmt;
use std::str::FromStr;

use docschema_store::Lookup;

use super::Joining;
use crate::relations::{Known, Text};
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
        let unusable =
            |_| Error::Unusable("`after` is not the `next` of a page of a join".to_owned());
        let (parent, child) = serde_json::from_str(text).map_err(unusable)?;
        Ok(Self { parent: Some(parent), child })
    }
}

pub struct Family {
    pub key: String,
    pub(in crate::relations) parent: Option<Known>,
    /// The keys that the parent holds, or those of the documents that may hold the parent's.
    pub children: Vec<String>,
    pub continued: bool,
}

impl Family {
    fn new(key: String, parent: Option<Known>) -> Self {
        Self { key, parent, children: Vec::new(), continued: false }
    }

    /// Keeps `count` children, and gives a continuation with the others.
    pub fn split_off(&mut self, count: usize) -> Option<Self> {
        let children = (self.children.len() > count).then(|| self.children.split_off(count))?;
        Some(Self { key: self.key.clone(), parent: self.parent.clone(), children, continued: true })
    }
}

impl Joining {
    /// Moves the cursor past what it gives.
    pub(super) async fn window(&mut self, size: Size) -> Result<Vec<Family>> {
        let Some(Cursor { parent, child }) = self.cursor.take() else { return Ok(Vec::new()) };
        let (bucket, snapshot, from) = (&self.bucket, &self.snapshot, &self.join.summary.from);
        let (mut families, mut more) = match self
            .key
            .clone()
            .or(parent.clone().filter(|_| child.is_some()))
        {
            Some(key) => {
                let found =
                    bucket.know(snapshot, vec![key.as_str()], Text::Wanted).await?.remove(&key);
                let family = Family::new(key, found.filter(|known| known.is_of(from)));
                (vec![Family { continued: child.is_some(), ..family }], self.key.is_none())
            }
            None => {
                let (parents, more) =
                    bucket.documents_of(snapshot, from, parent, size.parents, |_| true).await?;
                (
                    parents.into_iter().map(|it| Family::new(it.key.clone(), Some(it))).collect(),
                    more,
                )
            }
        };
        let mut last_child = None;
        let kept = if self.looks_up() {
            let targets: Vec<_> =
                families.iter().map(|it| bucket.held_as(&it.key).to_owned()).collect();
            let lookup =
                Lookup { targets: &targets, after: child.as_deref(), limit: size.children };
            let found = bucket
                .referrers(snapshot, &self.references, self.index.as_ref(), lookup, &self.progress)
                .await?;
            let cut = found.get(size.children - 1).cloned();
            found.into_iter().for_each(|(position, key)| families[position].children.push(key));
            last_child = cut.as_ref().map(|(_, key)| key.clone());
            cut.map(|(position, _)| position)
        } else {
            let mut total = 0;
            families.iter_mut().position(|family| {
                family.children.extend(
                    family
                        .parent
                        .iter()
                        .flat_map(|it| it.keys(&self.references))
                        .map(str::to_owned),
                );
                total += family.children.len();
                total >= size.children
            })
        };
        if let Some(last) = kept {
            more |= last_child.is_some() || last + 1 < families.len();
            families.truncate(last + 1);
        }
        if let [Family { key, parent: None, children, continued: false }] = &families[..]
            && children.is_empty()
        {
            return Err(Error::NoDocument(key.clone()));
        }
        let parent = families.last().filter(|_| more).map(|last| last.key.clone());
        self.cursor = parent.map(|parent| Cursor { parent: Some(parent), child: last_child });
        Ok(families)
    }
}

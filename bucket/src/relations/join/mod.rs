//! Joins parents with their children: first the keys for a window of parents, then the documents.

mod groups;
mod holder;
mod window;

use std::sync::Arc;

use docschema_api::{JoinGroup, JoinPage, JoinQuery};
use docschema_core::relations::{Join, JoinSummary, Route};
use docschema_store::JoinIndex;

use super::follow::Source;
use crate::documents::page_size;
use crate::{Bucket, Progress, Result, Snapshot};
use window::{Cursor, Family, Size};

/// How many children's documents are held at a time.
const CHILDREN_PER_PAGE: usize = 5000;
/// Without an index, each window costs a scan of the bucket.
const SCANNED_WINDOW: Size = Size { parents: 100_000, children: 400_000 };
const INDEXED_WINDOW: Size = Size { parents: 2000, children: 100_000 };

/// A join under way.
pub struct Joining {
    /// The bucket whose documents hold the keys. The parents or the children may be in another.
    bucket: Bucket,
    snapshot: Arc<Snapshot>,
    join: Join,
    parents: Source,
    children: Source,
    /// Where the keys of the route's first step are held, over all major versions.
    references: Vec<usize>,
    index: Option<JoinIndex>,
    key: Option<String>,
    far: bool,
    progress: Progress,
    /// `None` after the last window.
    cursor: Option<Cursor>,
    /// What is left of the current window, last first.
    pending: Vec<Family>,
}

impl Bucket {
    /// One page.
    pub async fn join(&self, query: JoinQuery, progress: &Progress) -> Result<JoinPage> {
        let (rows, parents) = (query.rows, page_size(query.limit));
        let mut joining = self.joining(query, progress).await?;
        let families = joining.window(Size { parents, children: CHILDREN_PER_PAGE }).await?;
        let groups = joining.groups(families).await?;
        let (groups, rows) = match rows {
            true => (None, Some(groups.into_iter().flat_map(JoinGroup::into_rows).collect())),
            false => (Some(groups), None),
        };
        let next = joining.cursor.as_ref().map(Cursor::to_string);
        let bucket = Some(joining.children.bucket.name.clone()).filter(|it| *it != self.name);
        Ok(JoinPage { groups, rows, next, scanned: joining.scans(), bucket })
    }

    /// All of a join, to be read a part at a time. `rows` and `limit` are the caller's to apply.
    pub async fn joining(&self, query: JoinQuery, progress: &Progress) -> Result<Joining> {
        let JoinQuery { from, to, via, key, far, after, .. } = query;
        let own = self.full_snapshot().await?;
        let (bucket, snapshot, join) =
            self.holder_of_join(&own, [&from, &to], via.as_deref()).await?;
        let parents = self.source(&own, &from).await?;
        let children = match join.route {
            Route::Embedded(_) => parents.clone(),
            _ => self.source(&own, &to).await?,
        };
        parents.bucket.require_readable()?;
        children.bucket.require_readable()?;
        let (relations, JoinSummary { from, to, .. }) = (snapshot.relations(), &join.summary);
        let target = if matches!(join.route, Route::Outgoing(_)) { to } else { from };
        let firsts = join.routes().filter_map(Route::first);
        let references = Vec::from_iter(firsts.flat_map(|it| relations.leading_to(it, target)));
        // An index serves one place.
        let is_one_place = |near| references.iter().all(|it| relations.alike(near).contains(it));
        let index = match join.route {
            Route::Incoming(near) | Route::Through { near, .. } if is_one_place(near) => {
                bucket.installed(&snapshot, near).await?
            }
            _ => None,
        };
        let cursor = Some(after.as_deref().map(str::parse).transpose()?.unwrap_or_default());
        let progress = progress.clone();
        Ok(Joining {
            bucket,
            snapshot,
            join,
            parents,
            children,
            references,
            index,
            key,
            far,
            progress,
            cursor,
            pending: Vec::new(),
        })
    }
}

impl Joining {
    fn looks_up(&self) -> bool {
        matches!(self.join.route, Route::Incoming(_) | Route::Through { .. })
    }

    /// Whether children are found by reading the whole bucket.
    pub fn scans(&self) -> bool {
        self.looks_up() && self.index.is_none()
    }

    /// The next groups, or `None` at the end.
    pub async fn advance(&mut self) -> Result<Option<Vec<JoinGroup>>> {
        while self.pending.is_empty() {
            if self.cursor.is_none() {
                return Ok(None);
            }
            self.pending =
                self.window(if self.scans() { SCANNED_WINDOW } else { INDEXED_WINDOW }).await?;
            self.pending.reverse();
        }
        self.progress.check_cancelled()?;
        let (mut families, mut remaining) = (Vec::new(), CHILDREN_PER_PAGE);
        while remaining > 0
            && let Some(mut family) = self.pending.pop()
        {
            self.pending.extend(family.split_off(remaining));
            remaining -= family.children.len().max(1);
            families.push(family);
        }
        self.groups(families).await.map(Some)
    }
}

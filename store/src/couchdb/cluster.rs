//! Compare-and-swap on a cluster.
//!
//! Each node checks revisions for itself, so two rival writes can both be taken, and the one whose
//! revision sorts higher then wins even if the other was acknowledged. For data, a writer that
//! did not reach every node looks afterwards whether it won. That still lets readers see the loser
//! for a moment, which a schema set cannot afford: our own documents are swapped under a claim.

use std::time::{Duration, Instant};

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::CouchDb;
use super::document::removal;
use super::http::Request;
use super::rows::Base;
use super::write::Reply;
use crate::remote::link::{Attempt, Failure};
use crate::{Outcome, Result, Revision, Write};

/// After this long a claim counts as abandoned, and the next one is open.
const CLAIM_LIFE: Duration = Duration::from_secs(5);
const MAX_CLAIMS: usize = 8;
const POLL: Duration = Duration::from_millis(25);

#[derive(Deserialize)]
struct Leaf {
    #[serde(rename = "_rev")]
    revision: Revision,
    #[serde(rename = "_deleted", default)]
    deleted: bool,
}

impl Leaf {
    /// CouchDB shows the leaf that ranks highest.
    fn rank(&self) -> (bool, u64, &str) {
        let (length, hash) = self.revision.split_once('-').unwrap_or_default();
        (!self.deleted, length.parse().unwrap_or_default(), hash)
    }
}

impl CouchDb {
    /// Whether an undecided write won, or was built upon. One that lost is withdrawn.
    pub(super) async fn has_won(
        &self,
        bucket: &str,
        key: &str,
        revision: &str,
        copies: usize,
    ) -> Attempt<bool> {
        let leaves = self.leaves(bucket, key, copies).await?;
        let Some(own) = leaves.iter().find(|leaf| leaf.revision == revision) else {
            return Ok(!leaves.is_empty());
        };
        let beaten = leaves.iter().any(|leaf| !leaf.deleted && leaf.rank() > own.rank());
        if beaten && !own.deleted {
            self.bulk(bucket, &[removal(key, revision)], copies).await?;
        }
        Ok(!beaten)
    }

    /// The right to replace a revision goes to whoever creates its claim on a majority of the
    /// nodes, which only one can. Rival claims may conflict freely, as nobody reads them.
    pub(super) async fn write_claimed(
        &self,
        bucket: &str,
        write: &Write,
        copies: usize,
    ) -> Attempt<Option<Outcome>> {
        let key = &write.key;
        let base = self.winner(bucket, key, copies).await?;
        let live = base.as_ref().filter(|leaf| !leaf.deleted).map(|leaf| leaf.revision.clone());
        if !write.applies_to(live.as_deref()) {
            return Ok(Some(Outcome::Conflict));
        }
        let base = base.map(|leaf| leaf.revision).unwrap_or_default();
        let moved = async || {
            let now = self.winner(bucket, key, copies).await?;
            Result::Ok(now.map(|leaf| leaf.revision).unwrap_or_default() != base)
        };
        let claim = |number| format!("docschema:claim:{key}:{base}:{number}");
        for number in 0..MAX_CLAIMS {
            let body = json!({"_id": claim(number), "by": uuid::Uuid::now_v7().to_string()});
            match self.bulk(bucket, &[body.to_string()], copies / 2 + 1).await?.pop() {
                Some(Reply::Refused(cause)) => return Ok(Some(Outcome::Refused(cause))),
                Some(Reply::Written(_)) => {
                    // A claim is removed after use, so a latecomer can get it again.
                    let outcome = match moved().await? {
                        true => None,
                        false => {
                            let seen = self.bases(bucket, &[write]).await?.pop().flatten();
                            let base =
                                live.map(|revision| Base { revision, ..seen.unwrap_or_default() });
                            self.write_over(bucket, &[write], vec![base], copies).await?.remove(0)
                        }
                    };
                    for number in 0..=number {
                        // One that is left behind blocks only a revision that is gone.
                        let _ = self.remove(bucket, &claim(number), copies).await;
                    }
                    return Ok(outcome);
                }
                _ => {}
            }
            let start = Instant::now();
            while start.elapsed() < CLAIM_LIFE {
                tokio::time::sleep(POLL).await;
                if moved().await? {
                    return Ok(None);
                }
            }
        }
        let cause = format!("no majority of the nodes agreed to write {key}");
        Err(Failure::Final(self.http.link.unavailable(cause)))
    }

    async fn remove(&self, bucket: &str, key: &str, copies: usize) -> Attempt<()> {
        let leaves = self.leaves(bucket, key, copies).await?;
        let live = leaves.iter().filter(|leaf| !leaf.deleted);
        let removals: Vec<String> = live.map(|leaf| removal(key, &leaf.revision)).collect();
        self.bulk(bucket, &removals, copies).await.map(drop)
    }

    async fn winner(&self, bucket: &str, key: &str, copies: usize) -> Result<Option<Leaf>> {
        let leaves = self.leaves(bucket, key, copies).await?;
        Ok(leaves.into_iter().max_by(|a, b| a.rank().cmp(&b.rank())))
    }

    /// The ends of a document's branches on all the nodes that are up.
    async fn leaves(&self, bucket: &str, key: &str, copies: usize) -> Result<Vec<Leaf>> {
        #[derive(Deserialize)]
        struct Row {
            ok: Leaf,
        }
        let request = Request::get(bucket, &[key]).with("open_revs", "all").with("r", copies);
        let answer = self.http.read(request.tolerating(&[StatusCode::NOT_FOUND])).await?;
        if answer.status == StatusCode::NOT_FOUND {
            return Ok(Vec::new());
        }
        Ok(self.http.parse::<Vec<Row>>(&answer)?.into_iter().map(|row| row.ok).collect())
    }
}

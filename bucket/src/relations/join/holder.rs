//! Finds the bucket whose references relate two kinds of document.

use std::sync::Arc;

use docschema_core::relations::{Far, Join, JoinError, Relations};

use crate::{Bucket, Error, Result, Snapshot};

impl Bucket {
    /// This bucket, or else one that refers to it. The join has the names that are used there.
    pub(super) async fn holder_of_join(
        &self,
        own: &Arc<Snapshot>,
        [from, to]: [&str; 2],
        via: Option<&str>,
    ) -> Result<(Self, Arc<Snapshot>, Join)> {
        let mut unrelated = match own.relations().join(from, to, via) {
            Ok(join) => return Ok((self.clone(), own.clone(), join)),
            Err(error @ JoinError::Ambiguous { .. }) => return Err(error.into()),
            Err(error) => error,
        };
        let [parents, children] = [from, to].map(|name| {
            own.relations().far(name).unwrap_or(Far { bucket: &self.name, schema: Some(name) })
        });
        for (bucket, snapshot) in self.referring_buckets().await? {
            let relations = snapshot.relations();
            for from in names_for(parents, &bucket.name, relations) {
                for to in names_for(children, &bucket.name, relations) {
                    let join = match relations.join(from, to, via) {
                        Err(JoinError::Unrelated { .. }) => continue,
                        join => join,
                    };
                    bucket.require_readable()?;
                    return Ok((bucket.clone(), snapshot.clone(), join?));
                }
            }
        }
        let mut offered = self.relations().await?.joins;
        offered.retain(|join| join.from == from);
        if offered.is_empty() {
            own.catalog.release(from, None).map_err(Error::NoSchema)?;
        }
        if let JoinError::Unrelated { others, .. } = &mut unrelated {
            *others = offered.iter().map(|it| format!("{} (via {})", it.to, it.via)).collect();
        }
        Err(unrelated.into())
    }
}

/// What `bucket` may call the `wanted` documents, the likeliest first.
fn names_for<'a>(wanted: Far<'_>, bucket: &str, relations: &'a Relations) -> Vec<&'a str> {
    let schemas = relations.catalog().history().names();
    let mut names: Vec<_> = schemas.filter(|it| wanted.accepts(bucket, Some(it))).collect();
    names.sort_by_key(|name| *name != bucket);
    let far = relations.far_targets().into_iter();
    names.extend(far.filter(|(_, it)| it.accepts(wanted.bucket, wanted.schema)).map(|it| it.0));
    names
}

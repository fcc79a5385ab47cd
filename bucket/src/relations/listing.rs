//! Lists a bucket's relations, with those that other buckets have to it.

use std::collections::BTreeSet;

use docschema_api::{BucketRelations, ReferenceSummary};
use docschema_core::relations::{Far, JoinSummary, Relations};

use crate::{Bucket, Result};

impl Bucket {
    /// Only its own.
    pub(crate) async fn references(&self) -> Result<BTreeSet<ReferenceSummary>> {
        Ok(summaries(&self.name, self.snapshot().await?.relations()))
    }

    pub async fn relations(&self) -> Result<BucketRelations> {
        let own = self.full_snapshot().await?;
        let mut joins: Vec<_> = own.relations().joins().into_iter().map(|it| it.summary).collect();
        let mut references = summaries(&self.name, own.relations());
        let mut indexes = self.index_states(&own).await?;
        for (other, snapshot) in self.referring_buckets().await? {
            if !other.is_readable() {
                continue;
            }
            let mut inward = summaries(&other.name, snapshot.relations());
            inward.retain(|it| it.target_bucket == self.name);
            references.extend(inward);
            let more =
                inward_joins((&self.name, own.relations()), (&other.name, snapshot.relations()));
            let mut states = other.index_states(&snapshot).await?;
            states.retain(|state| more.iter().any(|join| join.via == state.reference));
            indexes.extend(states);
            joins.extend(more);
        }
        Ok(BucketRelations { joins, indexes, references: references.into_iter().collect() })
    }
}

fn summaries(bucket: &str, relations: &Relations) -> BTreeSet<ReferenceSummary> {
    let mut all = BTreeSet::new();
    for reference in relations.references() {
        for target in &reference.targets {
            let far = relations.far(target).unwrap_or(Far { bucket, schema: Some(target) });
            all.insert(ReferenceSummary {
                bucket: bucket.to_owned(),
                schema: reference.schema.clone(),
                path: reference.path.to_string(),
                many: !reference.is_single(),
                target_bucket: far.bucket.to_owned(),
                target_schema: far.schema.map(str::to_owned),
            });
        }
    }
    all
}

/// The joins of another bucket whose parents are in the first one, under the names they have there.
fn inward_joins(
    (name, own): (&str, &Relations),
    (other_name, other): (&str, &Relations),
) -> Vec<JoinSummary> {
    let (history, mut joins) = (own.catalog().history(), Vec::new());
    let is_schema = |name: &str| history.latest(name).is_some();
    for JoinSummary { from, to, via, pattern } in other.joins().into_iter().map(|it| it.summary) {
        let Some(parents) = other.far(&from) else { continue };
        let near = Far { bucket: other_name, schema: Some(&*to).filter(|it| *it != other_name) };
        let to = match other.far(&to).unwrap_or(near) {
            Far { bucket, schema: Some(schema) } if bucket == name => schema.to_owned(),
            children => children.name(is_schema),
        };
        let schemas = history.set().names().filter(|it| parents.accepts(name, Some(it)));
        let mut names: Vec<_> = schemas.map(str::to_owned).collect();
        if names.is_empty() && parents.accepts(name, None) {
            names.push(parents.name(is_schema));
        }
        for from in names {
            joins.push(JoinSummary { from, to: to.clone(), via: via.clone(), pattern });
        }
    }
    joins
}

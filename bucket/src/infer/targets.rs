//! Shows a survey which of its sample values are keys, in its own bucket or in another.

use std::collections::BTreeSet;

use docschema_core::infer::Survey;
use docschema_core::json::Document;
use docschema_core::set::{Settings, Tags};
use docschema_store::Entry;

use crate::documents::check_key;
use crate::stored::Reader;
use crate::{Bucket, Progress, Result, scan};

/// With more buckets than this, a field is looked up only in those that it is named after.
const MAX_SEARCHED_BUCKETS: usize = 100;

fn usable(keys: BTreeSet<&str>) -> Vec<String> {
    keys.into_iter().filter(|key| check_key(key).is_ok()).map(str::to_owned).collect()
}

impl Bucket {
    pub(super) async fn find_targets(
        &self,
        survey: &mut Survey,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<()> {
        let snapshot = self.snapshot().await?;
        let is_schema = |name: &str| snapshot.catalog.history().latest(name).is_some();
        let (keys, itself) =
            (usable(survey.possible_keys()), survey.name_for(&self.name, is_schema));
        for keys in keys.chunks(scan::KEYS_PER_GET) {
            let batch = self.fetch(&keys.iter().map(String::as_str).collect::<Vec<_>>()).await?;
            let plain = move |reader: &Reader<'_>| {
                let own = |entry: Entry<'_>| {
                    Some((entry.key.to_owned(), reader.plain(entry.text).ok()?.into_owned()))
                };
                Ok(batch.iter().filter_map(own).collect::<Vec<_>>())
            };
            for (key, text) in self.with_reader(snapshot.clone(), plain).await? {
                let Ok(document) = Document::parse(&text) else { continue };
                let tags = Tags::of(&document, settings);
                let kindless = tags.kind.is_none().then_some(itself.as_str());
                survey.add_target(&key, &document, tags.schema_name(settings).or(kindless));
            }
        }

        // A reference is only a proposal, so a bucket that cannot be listed or read is passed over.
        let names = self.store.buckets().await.unwrap_or_default();
        let is_thorough = self.has_related_neighbours() && names.len() <= MAX_SEARCHED_BUCKETS;
        for name in names.iter().filter(|name| **name != self.name) {
            progress.check_cancelled()?;
            let keys = usable(survey.possible_keys_in((!is_thorough).then_some(name.as_str())));
            if keys.is_empty() || !self.neighbour(name).is_readable() {
                continue;
            }
            let target = survey.name_for(name, is_schema);
            for keys in keys.chunks(scan::KEYS_PER_GET) {
                let keys: Vec<_> = keys.iter().map(String::as_str).collect();
                let found = self.store.revisions(name, &keys).await.unwrap_or_default();
                for (key, _) in keys.iter().zip(found).filter(|(_, found)| found.is_some()) {
                    survey.add_far_target(key, &target);
                }
            }
        }
        Ok(())
    }
}

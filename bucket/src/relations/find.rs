//! Reads documents of one schema together with those they refer to.

use std::sync::Arc;

use docschema_api::{FindRequest, Found, FoundPage};
use docschema_core::json::Document;
use docschema_core::select::Condition;

use super::{Loaded, Text};
use crate::documents::{MAX_PAGE, page_size};
use crate::{Bucket, Error, Result};

impl Bucket {
    pub async fn find(&self, request: FindRequest) -> Result<FoundPage> {
        let FindRequest { schema, keys, conditions, include, after, limit } = request;
        let snapshot = self.snapshot().await?;
        let relations = snapshot.relations();
        let role = relations.role_of(snapshot.catalog.latest(&schema).map_err(Error::NoSchema)?);
        let fields = role.map(|role| relations.by_field(role)).unwrap_or_default();
        let (mut wanted, mut single) = (Vec::new(), Vec::new());
        for field in &include {
            let unknown = || {
                Error::InvalidOption(format!("{schema} has no reference in {field:?} to include"))
            };
            let reference = fields.get(field).ok_or_else(unknown)?[0];
            wanted.extend(relations.alike(reference));
            single.extend(relations.references()[reference].is_single().then(|| field.clone()));
        }
        let parse =
            |text: &String| text.parse().map_err(|error| Error::InvalidOption(format!("{error}")));
        let conditions: Arc<[Condition]> = conditions.iter().map(parse).collect::<Result<_>>()?;
        let chosen = move |document: &Document<'_>| conditions.iter().all(|it| it.holds(document));

        let (found, more) = match keys {
            None => {
                self.documents_of(&snapshot, Some(&schema), after, page_size(limit), chosen).await?
            }
            Some(keys) if keys.len() > MAX_PAGE => {
                return Err(Error::InvalidOption(format!(
                    "at most {MAX_PAGE} keys are found at once"
                )));
            }
            Some(keys) => {
                let keys: Vec<_> = keys.iter().map(String::as_str).collect();
                let mut loaded = self.load_keys(&snapshot, keys.clone(), Text::Wanted).await?;
                let passes = |loaded: &Loaded| {
                    let text = loaded.text.as_ref().filter(|_| loaded.is_of(&schema));
                    text.is_some_and(|it| {
                        Document::parse(it.get().as_bytes()).is_ok_and(|it| chosen(&it))
                    })
                };
                (keys.iter().filter_map(|key| loaded.remove(*key)).filter(passes).collect(), false)
            }
        };
        let links = found.iter().flat_map(Loaded::links);
        let held: Vec<_> = links.filter(|(index, _)| wanted.contains(index)).collect();
        let targets = self.follow(&snapshot, held, Text::Wanted).await?;
        let next = found.last().filter(|_| more).map(|last| last.key.clone());
        let complete = |loaded: Loaded| {
            let mut included =
                loaded.included(relations, &targets, |index| wanted.contains(&index));
            include.iter().for_each(|field| _ = included.entry(field.clone()).or_default());
            Some(Found {
                key: loaded.key,
                revision: loaded.revision,
                document: loaded.text?,
                included,
            })
        };
        Ok(FoundPage { documents: found.into_iter().filter_map(complete).collect(), next, single })
    }
}

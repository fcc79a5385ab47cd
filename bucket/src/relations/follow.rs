//! Reads the documents that links lead to, in whichever bucket they are.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use docschema_core::relations::Reference;

use super::{Fetched, Loaded, Text};
use crate::neighbours::if_there;
use crate::{Bucket, Result, Snapshot};

/// The documents that a target's name stands for.
#[derive(Clone)]
pub(super) struct Source {
    pub bucket: Bucket,
    pub snapshot: Arc<Snapshot>,
    /// Without one, all the bucket's documents.
    pub schema: Option<String>,
}

impl Source {
    pub fn accepts(&self, loaded: &Loaded) -> bool {
        self.schema.as_deref().is_none_or(|schema| loaded.is_of(schema))
    }

    /// Whether it accepts them or not.
    pub async fn load_keys(&self, keys: Vec<&str>, text: Text) -> Result<Fetched> {
        self.bucket.load_keys(&self.snapshot, keys, text).await
    }
}

#[derive(Default)]
pub(super) struct Followed {
    near: Fetched,
    /// By target. Each schema is named as the referring bucket would name it.
    far: HashMap<String, Fetched>,
}

impl Followed {
    /// The document that `reference` accepts under `key`, or else any that is there.
    pub fn get(&self, reference: &Reference, key: &str) -> Option<&Loaded> {
        let places = reference.targets.iter().map(|it| self.far.get(it).unwrap_or(&self.near));
        let found = places.filter_map(|fetched| fetched.get(key));
        found.max_by_key(|loaded| loaded.suits(reference))
    }

    /// The schema of that document, if there is a document.
    pub fn schema_under(&self, reference: &Reference, key: &str) -> Option<Option<&str>> {
        self.get(reference, key).map(|loaded| loaded.schema.as_deref())
    }
}

impl Bucket {
    pub(super) async fn source(&self, snapshot: &Arc<Snapshot>, target: &str) -> Result<Source> {
        let Some(far) = snapshot.relations().far(target) else {
            let (bucket, snapshot) = (self.clone(), snapshot.clone());
            return Ok(Source { bucket, snapshot, schema: Some(target.to_owned()) });
        };
        let (bucket, schema) = (self.neighbour(far.bucket), far.schema.map(str::to_owned));
        Ok(Source { snapshot: bucket.snapshot().await?, bucket, schema })
    }

    /// Each link is a reference's index and a key. Those into a bucket that is gone dangle.
    pub(super) async fn follow(
        &self,
        snapshot: &Arc<Snapshot>,
        links: Vec<(usize, &str)>,
        text: Text,
    ) -> Result<Followed> {
        let relations = snapshot.relations();
        let (mut near, mut far) = (Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
        for (reference, key) in links {
            for target in &relations.references()[reference].targets {
                match relations.far(target) {
                    Some(_) => far.entry(target).or_default().push(key),
                    None => near.push(key),
                }
            }
        }
        let mut followed =
            Followed { near: self.load_keys(snapshot, near, text).await?, ..Default::default() };
        for (target, keys) in far {
            let mut fetched = Fetched::new();
            if let Some(source) = if_there(self.source(snapshot, target).await)? {
                if text == Text::Wanted {
                    source.bucket.require_readable()?;
                }
                fetched = source.load_keys(keys, text).await?;
                for loaded in fetched.values_mut() {
                    let own =
                        loaded.schema.as_ref().map(|it| format!("{}/{it}", source.bucket.name));
                    let name = if source.accepts(loaded) { Some(target.to_owned()) } else { own };
                    loaded.schema = name.map(Arc::from);
                }
            }
            followed.far.insert(target.to_owned(), fetched);
        }
        Ok(followed)
    }
}

//! Reads the documents for some families. An index may be wrong; the documents decide.

use docschema_api::{Included, JoinChild, JoinGroup, Linked};
use docschema_core::json::Document;
use docschema_core::relations::{Embedded, Route};
use serde_json::value::to_raw_value;

use super::{Family, Joining};
use crate::Result;
use crate::relations::{Fetched, Loaded, Text, linked};

/// A child whose key is known, before its document is put in.
struct Child<'a> {
    key: &'a str,
    link: Option<Linked>,
}

impl Joining {
    pub(super) async fn groups(&self, families: Vec<Family>) -> Result<Vec<JoinGroup>> {
        let (bucket, snapshot, to) = (&self.bucket, &self.snapshot, &self.join.summary.to);
        let (relations, source) = (snapshot.relations(), &self.children);
        let keys: Vec<_> =
            families.iter().flat_map(|family| &family.children).map(String::as_str).collect();
        let first = match self.looks_up() {
            true => bucket.load_keys(snapshot, keys, Text::Wanted).await?,
            false => source.load_keys(keys, Text::Wanted).await?,
        };
        let far_side = |route: &Route| match route {
            Route::Through { far, .. } => Some(relations.leading_to(*far, to)),
            _ => None,
        };
        let beyond: Option<Vec<_>> = self.join.routes().map(far_side).collect();
        let beyond = beyond.map(|each| each.concat());
        let children: Vec<_> =
            families.iter().map(|it| self.children(it, &first, beyond.as_deref())).collect();
        let keys: Vec<_> = children.iter().flatten().map(|child| child.key).collect();
        let second;
        let documents = match beyond {
            Some(_) => {
                second = source.load_keys(keys.clone(), Text::Wanted).await?;
                &second
            }
            None => &first,
        };

        let document = |key: &str| documents.get(key).filter(|loaded| source.accepts(loaded));
        // The reference that led here would only lead back.
        let leads_on = |index| {
            self.far
                && !(matches!(self.join.route, Route::Incoming(_))
                    && self.references.contains(&index))
        };
        let links = keys.iter().filter_map(|key| document(key)).flat_map(Loaded::links);
        let far: Vec<_> = links.filter(|(index, _)| leads_on(*index)).collect();
        let far = source.bucket.follow(&source.snapshot, far, Text::Wanted).await?;

        let complete = |Child { key, link }| JoinChild {
            key: Some(key.to_owned()),
            document: document(key).and_then(|loaded| loaded.text.clone()),
            link,
            far: document(key)
                .map(|loaded| loaded.included(source.snapshot.relations(), &far, leads_on))
                .unwrap_or_default(),
        };
        let group = |(family, children): (&Family, Vec<_>)| JoinGroup {
            key: family.key.clone(),
            document: family.parent.as_ref().and_then(|parent| parent.text.clone()),
            children: match (&self.join.route, &family.parent) {
                (Route::Embedded(list), Some(parent)) => embedded(list, parent),
                _ => children.into_iter().map(complete).collect(),
            },
            continued: family.continued,
        };
        Ok(families.iter().zip(children).map(group).collect())
    }

    /// `beyond` is where relationship documents hold the child's key.
    fn children<'a>(
        &self,
        family: &'a Family,
        fetched: &'a Fetched,
        beyond: Option<&'a [usize]>,
    ) -> Vec<Child<'a>> {
        let keys = family.children.iter().map(String::as_str);
        if !self.looks_up() {
            return keys.map(|key| Child { key, link: None }).collect();
        }
        let holders = keys.filter_map(|key| fetched.get(key));
        let child = |holder: &'a Loaded| match beyond {
            None => Some(Child { key: &holder.key, link: None }),
            Some(far) => Some(Child {
                key: holder.keys(far).next()?,
                link: Some(linked(&holder.key, Some(holder))),
            }),
        };
        holders
            .filter(|holder| holder.keys(&self.references).any(|key| key == family.target))
            .filter_map(child)
            .collect()
    }
}

fn embedded(list: &Embedded, parent: &Loaded) -> Vec<JoinChild> {
    let document =
        parent.text.as_ref().and_then(|text| Document::parse(text.get().as_bytes()).ok());
    let child = |item| JoinChild {
        key: None,
        document: to_raw_value(&item).ok(),
        link: None,
        far: Included::new(),
    };
    document.iter().flat_map(|document| list.items(document)).map(child).collect()
}

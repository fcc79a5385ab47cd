//! Publishes layouts, which never change, and ties them to schemas.

use docschema_api::{LayoutPublished, LayoutRequest, Written};
use docschema_core::compact::{self, Definition, Layout, LayoutId, Targets, Tie};
use docschema_core::json;
use docschema_core::json::raw::minify;
use docschema_core::set::{Release, keys};
use docschema_store::{Expect, Write};

use super::provide::graph;
use crate::documents::MAX_KEY_BYTES;
use crate::retry::retry;
use crate::{Bucket, Error, Result, Saved, Snapshot};

const MAX_FIELDS: usize = 10_000;

impl Snapshot {
    /// The schema that `NAME` or `NAME@VERSION` names.
    fn referenced(&self, reference: &str) -> Result<&Release> {
        self.catalog.referenced(reference).map_err(Error::NoSchema)
    }

    /// The layout that a request asks for, and the layouts to add for it.
    fn plan_layout(&self, name: &str, request: &LayoutRequest) -> Result<(LayoutId, Added)> {
        unversioned(name)?;
        let known = &self.storage.encodings.layouts;
        let release = request.schema.as_deref().map(|it| self.referenced(it)).transpose()?;
        let template = Definition { tied_to: release.map(Tie::from), ..Definition::default() };
        let (id, added) = match (&request.fields, release) {
            (Some(fields), _) => {
                let nested = request.nested.clone().into_iter().collect();
                let definition = Definition { fields: fields.clone(), nested, ..template };
                let id = known.place(name, &definition);
                let is_new = known.get(&id.to_string()).is_err();
                (id.clone(), Vec::from_iter(is_new.then_some((id, definition))))
            }
            (None, Some(release)) => {
                let all = |fields: Vec<&str>| fields.into_iter().map(str::to_owned).collect();
                compact::derive(name, graph(release)?, known, &template, all)
            }
            (None, None) => {
                return Err(Error::InvalidLayout(
                    "a layout needs `fields`, or a `schema` to derive them from".into(),
                ));
            }
        };
        added.iter().try_for_each(|(id, definition)| check_size(id, definition))?;
        let layouts = known.with(added.clone());
        for nested in layouts.get(&id.to_string())?.definition.nested.values() {
            layouts.get(&nested.to_string())?;
        }
        Ok((id, added))
    }

    /// The stored text for a layout document that a writer gives under its own key.
    pub(crate) fn admit_layout(&self, id: &LayoutId, text: &[u8]) -> Result<Vec<u8>> {
        let (known, definition) =
            (&self.storage.encodings.layouts, json::parse::<Definition>(text)?);
        check_size(id, &definition)?;
        if let Ok(published) = known.get(&id.to_string())
            && published.slots() != definition.slots()
        {
            let changes = compact::check(&published.definition, &definition).changes;
            let changes: Vec<_> = changes.into_iter().map(|change| change.message).collect();
            let rule = format!("{id} is published and never changes; use a new version.");
            return Err(Error::NotWritten(format!("{rule} {}", changes.join(" "))));
        }
        // A layout that it lists may come later in the same import.
        match known.admit(&Layout::new(id.clone(), definition)?) {
            Err(error) if !error.may_be_stale() => Err(error.into()),
            _ => Ok(minify(json::without_byte_order_mark(text))),
        }
    }
}

type Added = Vec<(LayoutId, Definition)>;

pub(crate) fn unversioned(name: &str) -> Result<()> {
    name.parse::<LayoutId>().map_or(Ok(()), |id| {
        Err(Error::InvalidLayout(format!("give the layout's name without a version: {}", id.name)))
    })
}

fn check_size(id: &LayoutId, definition: &Definition) -> Result<()> {
    if id.name.is_empty() || id.key().len() > MAX_KEY_BYTES || id.name.contains(char::is_control) {
        return Err(Error::InvalidLayout(format!(
            "{:?} cannot name a layout: it would be no key",
            id.name
        )));
    }
    match definition.fields.len().max(definition.nested.len()) {
        ..=MAX_FIELDS => Ok(()),
        _ => Err(Error::InvalidLayout(format!("a layout has at most {MAX_FIELDS} fields"))),
    }
}

impl Bucket {
    /// Publishes the next version of the layout `name`, or in a dry run says what that would be.
    pub async fn publish_layout(
        &self,
        name: &str,
        request: &LayoutRequest,
        dry_run: bool,
    ) -> Result<LayoutPublished> {
        retry(|| async {
            let snapshot = self.full_snapshot().await?;
            let (layout, added) = snapshot.plan_layout(name, request)?;
            if !dry_run && !self.add_layouts(&added).await? {
                return Ok(None);
            }
            let new = added.iter().find(|(id, _)| *id == layout).map(|(_, new)| new);
            let last = snapshot.storage.encodings.layouts.versions(name).pop();
            let report = last.zip(new).map(|(old, new)| compact::check(&old.definition, new));
            let (is_new, added) = (new.is_some(), added.into_iter().collect());
            Ok(Some(LayoutPublished { layout, is_new, added, report }))
        })
        .await
    }

    /// In order, until one's version is found taken.
    pub(super) async fn add_layouts(&self, layouts: &[(LayoutId, Definition)]) -> Result<bool> {
        for (id, definition) in layouts {
            let text = serde_json::json!(definition).to_string();
            if !self.write_own(Write::put(id.key(), text, Expect::Absent)).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Writes a layout document as the convention has it. Writing the same one again does nothing.
    pub(crate) async fn put_layout(&self, id: &LayoutId, text: &[u8]) -> Result<Saved> {
        let (key, stored) = (id.key(), self.full_snapshot().await?.admit_layout(id, text)?);
        let created = self.write_own(Write::put(&key, stored, Expect::Absent)).await?;
        // Whoever came first may have written other fields.
        self.full_snapshot().await?.admit_layout(id, text)?;
        let revision = self.document(&key).await?.revision;
        Ok(Saved { written: Written { key, revision, schema: None, version: None }, created })
    }

    /// From now on the documents of a layout answer to a schema, given as `NAME` or `NAME@VERSION`.
    pub async fn tie_layout(&self, id: &LayoutId, schema: &str) -> Result<Tie> {
        let snapshot = self.full_snapshot().await?;
        snapshot.storage.encodings.layouts.get(&id.to_string())?;
        let tie = Tie::from(snapshot.referenced(schema)?);
        let add = |targets: &mut Targets| drop(targets.ties.insert(id.clone(), tie.clone()));
        self.update_own(keys::ENCODINGS, add).await.map(|()| tie)
    }
}

//! Takes one document to a later version, and checks the result.

use std::collections::BTreeMap;

use docschema_core::compact::Encoding;
use docschema_core::json::Document;
use docschema_core::migrate::{Chain, Migration, Subject};
use docschema_core::set::{SCHEMA_FIELD, VERSION_FIELD};
use docschema_core::version::Version;
use serde_json::Value;

use super::version_of;
use crate::parallel::blocking;
use crate::{Bucket, Error, Result, Snapshot};

pub(crate) struct Upgrader {
    pub(super) chain: Chain,
    pub(super) to: Version,
    /// The version of a schema's documents that name none.
    pub(super) unversioned: Option<Version>,
    pub has_migrations: bool,
}

impl Upgrader {
    pub(super) fn new(
        snapshot: &Snapshot,
        subject: Subject,
        to: Version,
        migrations: &[Migration],
    ) -> Result<Self> {
        let has_migrations = migrations.iter().any(|it| it.subject().as_ref() == Ok(&subject));
        Ok(Self {
            chain: snapshot.chain(subject, migrations)?,
            to,
            unversioned: None,
            has_migrations,
        })
    }

    /// The version of a document of this schema or layout, and `None` for any other.
    pub(super) fn version(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        encoding: Encoding<'_>,
    ) -> Result<Option<Version>> {
        let (catalog, name) = (&snapshot.catalog, self.chain.subject.name());
        if let Subject::Layout(_) = self.chain.subject {
            return Ok(encoding.layout().filter(|own| own.id.name == name).map(version_of));
        }
        let tags = catalog.tags(document);
        if tags.deleted || tags.schema_name(catalog.settings()) != Some(name) {
            return Ok(None);
        }
        let named = catalog.release(name, tags.version.as_deref()).map_err(Error::Unresolved)?;
        Ok(Some(self.unversioned.filter(|_| tags.version.is_none()).unwrap_or(named.version)))
    }

    /// Runs the steps on a document of the version `from`.
    pub(super) fn run(
        &self,
        snapshot: &Snapshot,
        mut document: Value,
        from: Version,
    ) -> Result<Value> {
        self.chain.upgrade(&mut document, from, self.to)?;
        if let (Subject::Layout(name), Some(members)) =
            (&self.chain.subject, document.as_object_mut())
        {
            if snapshot.layout(name, from)?.definition.tied_to.is_some() {
                members.retain(|field, _| ![SCHEMA_FIELD, VERSION_FIELD].contains(&field.as_str()));
            }
            if let Some(tie) = &snapshot.layout(name, self.to)?.definition.tied_to {
                members.insert(SCHEMA_FIELD.to_owned(), tie.schema.as_str().into());
                members.insert(VERSION_FIELD.to_owned(), tie.version.to_string().into());
            }
        }
        Ok(document)
    }

    /// The plain text of the upgraded document, which is valid. `None` if it needs no upgrade.
    pub fn upgrade(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        encoding: Encoding<'_>,
    ) -> Result<Option<Vec<u8>>> {
        let Some(from) = self.version(snapshot, document, encoding)?.filter(|it| *it < self.to)
        else {
            return Ok(None);
        };
        let text = self.run(snapshot, document.to_value(), from)?.to_string().into_bytes();
        snapshot.validate(&crate::stored::parse(&text)?)?;
        Ok(Some(text))
    }
}

impl Bucket {
    /// To the newest version, for each schema and each of a team's own layouts.
    pub(crate) async fn upgraders(&self) -> Result<BTreeMap<Subject, Upgrader>> {
        let (snapshot, stored) = (self.full_snapshot().await?, self.migrations().await?);
        blocking(move || {
            let schemas =
                snapshot.catalog.history().names().map(|it| Subject::Schema(it.to_owned()));
            let own = snapshot.storage.forms.layouts.iter().filter(|layout| !layout.is_derived());
            let subjects = schemas.chain(own.map(|layout| Subject::Layout(layout.id.name.clone())));
            let upgrader = |subject: Subject| {
                let to = snapshot.version(&subject, None)?;
                Ok((subject.clone(), Upgrader::new(&snapshot, subject, to, &stored.migrations)?))
            };
            std::collections::BTreeSet::from_iter(subjects).into_iter().map(upgrader).collect()
        })
        .await
    }
}

//! Commits a new state of the set the way the convention does: history first, then one swap.

use docschema_core::json;
use docschema_core::schema::Schema;
use docschema_core::set::keys::{self, HistoryKey};
use docschema_store::{Expect, Metadata, Outcome, Write};
use serde_json::{Map, Value};

use crate::parallel::blocking;
use crate::snapshot::corrupt;
use crate::{Bucket, Error, Result, Snapshot};

type Members = Map<String, Value>;

impl Snapshot {
    /// Only another program deletes the set.
    pub(crate) fn lacks_set(&self) -> bool {
        self.set.is_none() && !self.archive.documents.is_empty()
    }
}

impl Bucket {
    /// False if the set or the settings are no longer those of `snapshot`. A new schema that is
    /// named as the bucket becomes that of the documents which name no other.
    pub(crate) async fn commit(
        &self,
        snapshot: &Snapshot,
        schemas: Vec<(String, Value)>,
    ) -> Result<bool> {
        self.require_referenced_schemas(snapshot, &schemas).await?;
        let is_namesake = schemas.iter().any(|(name, _)| *name == self.name)
            && snapshot.catalog.history().latest(&self.name).is_none();
        let committed = self.swap_set(snapshot, schemas).await?;
        if committed && is_namesake {
            self.cover_rest_with(&self.name).await?;
        }
        Ok(committed)
    }

    /// Fails if one of `schemas` holds the keys of something that does not exist.
    pub(crate) async fn require_referenced_schemas(
        &self,
        snapshot: &Snapshot,
        schemas: &[(String, Value)],
    ) -> Result<()> {
        let names: Vec<_> = schemas.iter().map(|(name, _)| name.as_str()).collect();
        for (_, schema) in schemas {
            self.check_targets(snapshot, &names, &Schema::new(schema.clone())).await?;
        }
        Ok(())
    }

    /// Like [`Bucket::commit`], for one who knows the targets and writes the settings.
    pub(crate) async fn swap_set(
        &self,
        snapshot: &Snapshot,
        schemas: Vec<(String, Value)>,
    ) -> Result<bool> {
        let current = match &snapshot.set {
            Some(set) => parse(keys::SET, set.text.clone()).await?,
            // Going on would drop every other schema, and give lost versions' numbers anew.
            None if snapshot.lacks_set() => return Err(Error::NoSet),
            None => Members::new(),
        };
        let mut next = current.clone();
        for (name, schema) in schemas {
            if next.insert(name.clone(), schema).is_some_and(|replaced| !replaced.is_object()) {
                let cause = format!("{} holds a member {name:?} that is not a schema", keys::SET);
                return Err(Error::Blocked(cause));
            }
        }
        self.keep_validator_in_step().await?;
        self.announce_references(&next).await?;
        if !self.is_current(snapshot).await?
            || (snapshot.set.is_some() && !self.archive(snapshot, current).await?)
        {
            return Ok(false);
        }
        let expect = Expect::unchanged(snapshot.set_revision());
        let swap = Write::put(keys::SET, Value::Object(next).to_string(), expect);
        Ok(self.write(swap).await? != Outcome::Conflict)
    }

    /// Makes sure the last history document holds `state`. A crashed publish, or one racing with
    /// this, may have written it already. False if the set has moved on.
    async fn archive(&self, snapshot: &Snapshot, state: Members) -> Result<bool> {
        let last = snapshot.archive.documents.last();
        let state = Metadata::All.strip(state);
        if let Some(last) = last
            && self.holds(&last.key, &state).await?
        {
            return Ok(true);
        }
        let text = Value::Object(state.clone()).to_string();
        let mut position = last.map_or(HistoryKey::FIRST, |last| last.position.next());
        loop {
            let key = position.to_string();
            let outcome = self.write(Write::put(&key, text.clone(), Expect::Absent)).await?;
            if outcome != Outcome::Conflict || self.holds(&key, &state).await? {
                return Ok(true);
            }
            if position.next() == position || !self.is_current(snapshot).await? {
                return Ok(false);
            }
            position = position.next();
        }
    }

    async fn holds(&self, key: &str, state: &Members) -> Result<bool> {
        let Some(stored) = self.read(key).await? else { return Ok(false) };
        Ok(Metadata::All.strip(parse(key, stored.text).await?) == *state)
    }
}

async fn parse(key: &str, text: Vec<u8>) -> Result<Members> {
    let key = key.to_owned();
    blocking(move || json::parse(&text).map_err(corrupt(&key))).await
}

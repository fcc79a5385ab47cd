//! Conditional writes. Each reads its document first, to keep its types and compare its revision.

use docschema_core::schema::bson::{Type, Types};
use docschema_core::set::keys;
use mongodb::bson::{RawArrayBuf, RawBson, RawDocument, RawDocumentBuf, cstr, rawdoc};
use serde_json::Number;

use super::record::{self, Found};
use super::refusal::Refusal;
use super::{MongoDb, Visibility, from_json, key, to_json};
use crate::remote::link::{Attempt, Link};
use crate::remote::rounds::{Optimistic, done};
use crate::remote::{Admitted, is_ours, members, numbers};
use crate::{DocumentError, Expect, Outcome, Result, Store, Stored, Write, async_trait};

/// For a document, and for all the statements of a command.
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Insert,
    Update,
    Delete,
}

pub struct Statement {
    verb: Verb,
    body: RawDocumentBuf,
    /// Of the document afterwards.
    revision: Option<String>,
}

/// What to send for a write, or its outcome if there is nothing to send.
pub type Step = std::result::Result<Statement, Outcome>;

#[async_trait]
impl Optimistic for MongoDb {
    fn link(&self) -> &Link {
        &self.commands.link
    }

    async fn attempt(&self, bucket: &str, writes: &[&Write]) -> Attempt<Vec<Option<Outcome>>> {
        let keys: Vec<&str> = writes.iter().map(|write| write.key.as_str()).collect();
        let step = |(write, old): (&&Write, Option<RawDocumentBuf>)| {
            let old = old.filter(|old| !is_namesake(old, write));
            let revision = old.as_deref().map(|old| record::revision(old).to_string());
            match write.applies_to(revision.as_deref()) {
                true => Statement::of(write, old).map_err(Outcome::from),
                false => Err(Outcome::Conflict),
            }
        };
        let found = self.find_with(Visibility::Latest, bucket, &keys).await?;
        let outcomes =
            self.execute(bucket, &keys, writes.iter().zip(found).map(step).collect()).await?;
        // A caller may take what is in the way for its own earlier write, and so for a success.
        let lost = keys.iter().zip(&outcomes).filter(|(_, it)| **it == Some(Outcome::Conflict));
        let lost: Vec<&str> = lost.map(|(key, _)| *key).collect();
        if self.replicated && !lost.is_empty() {
            self.find_with(Visibility::Confirmed, bucket, &lost).await?;
        }
        Ok(outcomes)
    }

    async fn confirmed(&self, bucket: &str, keys: &[&str]) -> Result<Vec<Option<Stored>>> {
        self.stored(self.find_with(Visibility::Confirmed, bucket, keys).await?)
    }
}

impl MongoDb {
    /// Takes a step for each key. `None` for one that another writer got in before.
    pub(super) async fn execute(
        &self,
        bucket: &str,
        keys: &[&str],
        steps: Vec<Step>,
    ) -> Attempt<Vec<Option<Outcome>>> {
        let (mut outcomes, mut statements) = (vec![None; steps.len()], Vec::new());
        for (index, step) in steps.into_iter().enumerate() {
            match step {
                Ok(statement) => statements.push((index, statement)),
                Err(outcome) => outcomes[index] = Some(outcome),
            }
        }
        statements.sort_by_key(|(_, statement)| statement.verb as u8);
        for mut rest in statements.chunk_by(|(_, a), (_, b)| a.verb == b.verb) {
            while !rest.is_empty() {
                let (part, later) = rest.split_at(fitting(rest));
                let (keys, group): (Vec<_>, Vec<_>) =
                    part.iter().map(|(index, statement)| (keys[*index], statement)).unzip();
                for ((index, _), outcome) in
                    part.iter().zip(self.send(bucket, &group, &keys).await?)
                {
                    outcomes[*index] = outcome;
                }
                rest = later;
            }
        }
        Ok(outcomes)
    }

    /// Sends statements that share a verb.
    async fn send(
        &self,
        bucket: &str,
        group: &[&Statement],
        keys: &[&str],
    ) -> Attempt<Vec<Option<Outcome>>> {
        let (verb, list) = match group[0].verb {
            Verb::Insert => (cstr!("insert"), cstr!("documents")),
            Verb::Update => (cstr!("update"), cstr!("updates")),
            Verb::Delete => (cstr!("delete"), cstr!("deletes")),
        };
        let mut command = RawDocumentBuf::new();
        command.append(verb, bucket);
        command.append(list, group.iter().map(|it| &*it.body).collect::<RawArrayBuf>());
        command.append(cstr!("ordered"), false);
        command.append(cstr!("writeConcern"), self.commands.majority());
        let reply = self.commands.run(command, &[]).await?.unwrap_or_default();

        let applied = |it: &&Statement| Some(done(it.verb != Verb::Insert, it.revision.clone()));
        let mut outcomes: Vec<_> = group.iter().map(applied).collect();
        let mut accepted = vec![true; group.len()];
        for error in record::documents(&reply, "writeErrors") {
            let place = (record::integer(error, "index") as usize).min(group.len() - 1);
            let cause = match Refusal::of(error)? {
                Refusal::Other(cause) => Some(cause),
                Refusal::Taken => None,
                Refusal::TakenUnderCollation => {
                    let own = self.find_with(Visibility::Latest, bucket, &[keys[place]]).await?;
                    let cause = "the collection's collation takes its key for another document's";
                    own.iter().all(Option::is_none).then(|| cause.to_owned())
                }
            };
            (outcomes[place], accepted[place]) = (cause.map(Outcome::Refused), false);
        }

        // A filter that matched nothing is no error, and the reply has only the total.
        let unsure: Vec<usize> = (0..group.len()).filter(|place| accepted[*place]).collect();
        let matched = record::integer(&reply, "n") as usize;
        if matched < unsure.len() {
            let keys: Vec<&str> = unsure.iter().map(|place| keys[*place]).collect();
            for (place, now) in unsure.into_iter().zip(self.revisions(bucket, &keys).await?) {
                if matched == 0 || now != group[place].revision {
                    outcomes[place] = None;
                }
            }
        }
        Ok(outcomes)
    }
}

/// How many of the first statements go in one command.
fn fitting(statements: &[(usize, Statement)]) -> usize {
    let mut bytes = 0;
    let fits = |(_, statement): &&(usize, Statement)| {
        bytes += statement.body.as_bytes().len();
        bytes < MAX_BYTES / 2
    };
    statements.iter().take_while(fits).count().max(1)
}

impl Statement {
    fn of(write: &Write, old: Option<RawDocumentBuf>) -> Admitted<Self> {
        // `id("docSchemas")` would get past every check of the key.
        if let RawBson::String(id) | RawBson::Symbol(id) = key::id(&write.key)
            && keys::is_reserved(&id)
            && id != write.key
        {
            return Err(DocumentError::RespeltReservedKey(id));
        }
        let old_id = old.as_deref().and_then(Found::new).map(|record| RawBson::from(record.id));
        let new = write.text.as_ref().map(|text| encode(write, text, &old_id, old.as_deref()));
        Self::new(old, new.transpose()?, matches!(write.expect, Expect::Revision(_)))
    }

    /// With `if_unchanged`, it matches nothing once another writer has changed `old`.
    pub fn new(
        old: Option<RawDocumentBuf>,
        new: Option<RawDocumentBuf>,
        if_unchanged: bool,
    ) -> Admitted<Self> {
        let revision = new.as_deref().map(|new| record::revision(new).to_string());
        let old_id = old.as_deref().and_then(Found::new).map(|record| RawBson::from(record.id));
        let (exists, mut filter) =
            (old.is_some(), rawdoc! {"_id": old_id.unwrap_or(RawBson::Null)});
        if let Some(old) = old.filter(|_| if_unchanged) {
            filter.append(cstr!("$expr"), is_still(old));
        }
        let (verb, body) = match new {
            None => (Verb::Delete, rawdoc! {"q": filter, "limit": 1}),
            // A plain replacement would reject top-level fields that start with `$`.
            Some(new) if exists => {
                (Verb::Update, rawdoc! {"q": filter, "u": [{"$replaceWith": {"$literal": new}}]})
            }
            Some(new) => (Verb::Insert, new),
        };
        match body.as_bytes().len() {
            ..=MAX_BYTES => Ok(Self { verb, body, revision }),
            size => Err(DocumentError::TooLarge { size, limit: MAX_BYTES }),
        }
    }
}

/// `$eq` follows the collection's collation, and asking for another would cost the `_id` index. The
/// hash tells `smith` from `Smith`, and the size an `int` from a `long` or a `decimal`.
fn is_still(old: RawDocumentBuf) -> RawDocumentBuf {
    rawdoc! {"$let": {"vars": {"old": {"$literal": old}}, "in": {"$and": [
        {"$eq": ["$$ROOT", "$$old"]},
        {"$eq": [{"$toHashedIndexKey": "$$ROOT"}, {"$toHashedIndexKey": "$$old"}]},
        {"$eq": [{"$bsonSize": "$$ROOT"}, {"$bsonSize": "$$old"}]},
    ]}}}
}

/// Whether the write has an ObjectId, and `found` is the other document whose `_id` is its digits.
fn is_namesake(found: &RawDocument, write: &Write) -> bool {
    write.types.at("/_id") == Some(Type::ObjectId)
        && found.get_str("_id").is_ok_and(|id| key::object_id(id).is_some())
}

fn encode(
    Write { key, types, .. }: &Write,
    text: &[u8],
    old_id: &Option<RawBson>,
    old: Option<&RawDocument>,
) -> Admitted<RawDocumentBuf> {
    let mut members = members(text)?;
    let given = members.shift_remove("_id");
    let agrees = |id: &RawBson| {
        given.as_ref().is_none_or(|given| to_json::shows_as(id.as_raw_bson_ref(), given))
    };
    let is_typed = types.0.keys().any(|place| Types::is_of_key(place));
    let stated =
        given.as_ref().filter(|_| is_typed).map(|id| from_json::value_at("/_id", id, types));
    let stated = stated.transpose()?.filter(|id| {
        let own = key::of(id.as_raw_bson_ref());
        key::candidates(key).any(|it| key::of(it.as_raw_bson_ref()) == own)
    });
    let id = match old_id {
        Some(id) => Some(id.clone()).filter(agrees),
        None if stated.is_some() => stated,
        None => key::candidates(key).find(agrees),
    };
    let id = id.ok_or_else(|| DocumentError::other_id(given.unwrap_or_default(), key))?;
    if !is_ours(key) {
        return from_json::document(id, &members, types, old);
    }
    numbers::protect(&mut members, Number::is_i64);
    from_json::document(id, &members, Types::NONE, None)
}

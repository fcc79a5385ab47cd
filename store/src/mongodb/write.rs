//! Conditional writes. Each reads its document first, to keep its types and compare its revision.

use mongodb::bson::{RawArrayBuf, RawBson, RawDocument, RawDocumentBuf, cstr, rawdoc};
use serde_json::Number;

use super::commands::is_transient;
use super::record::{self, Record};
use super::{MongoDb, extended, from_json, key, to_json};
use crate::remote::link::{Attempt, Failure, Link};
use crate::remote::rounds::{Optimistic, done};
use crate::remote::{Admitted, is_ours, members, numbers, other_id};
use crate::{Expect, Outcome, Store, Write, async_trait};

/// For a document, and for all the statements of a command.
const MAX_BYTES: usize = 16 << 20;
const MAX_DETAIL_LETTERS: usize = 600;
const DUPLICATE_KEY: i32 = 11000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Insert,
    Update,
    Delete,
}

struct Statement {
    /// Among the writes.
    index: usize,
    verb: Verb,
    body: RawDocumentBuf,
    /// Of the document afterwards.
    revision: Option<String>,
}

#[async_trait]
impl Optimistic for MongoDb {
    fn link(&self) -> &Link {
        &self.commands.link
    }

    async fn attempt(&self, bucket: &str, writes: &[&Write]) -> Attempt<Vec<Option<Outcome>>> {
        let keys: Vec<&str> = writes.iter().map(|write| write.key.as_str()).collect();
        let mut outcomes = vec![Some(Outcome::Conflict); writes.len()];
        let mut statements = Vec::new();
        for (index, old) in self.find(bucket, &keys).await?.into_iter().enumerate() {
            let revision = old.as_deref().map(|old| record::revision(old).to_string());
            if writes[index].applies_to(revision.as_deref()) {
                match Statement::new(index, writes[index], old) {
                    Ok(statement) => statements.push(statement),
                    Err(cause) => outcomes[index] = Some(Outcome::Refused(cause)),
                }
            }
        }
        statements.sort_by_key(|statement| statement.verb as u8);
        for mut rest in statements.chunk_by(|a, b| a.verb == b.verb) {
            while !rest.is_empty() {
                let (group, later) = rest.split_at(fitting(rest));
                for (statement, outcome) in group.iter().zip(self.send(bucket, group, &keys).await?)
                {
                    outcomes[statement.index] = outcome;
                }
                rest = later;
            }
        }
        Ok(outcomes)
    }
}

impl MongoDb {
    /// Sends statements that share a verb.
    async fn send(
        &self,
        bucket: &str,
        group: &[Statement],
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
        command.append(cstr!("writeConcern"), rawdoc! {"w": "majority"});
        let reply = self.commands.run(command, &[]).await?.unwrap_or_default();

        let applied = |it: &Statement| Some(done(it.verb != Verb::Insert, it.revision.clone()));
        let mut outcomes: Vec<_> = group.iter().map(applied).collect();
        let mut accepted = vec![true; group.len()];
        let errors = reply.get_array("writeErrors").into_iter().flatten().flatten();
        for error in errors.filter_map(|error| error.as_document()) {
            let place = (record::integer(error, "index") as usize).min(group.len() - 1);
            (outcomes[place], accepted[place]) = (refusal(error)?.map(Outcome::Refused), false);
        }

        // A filter that matched nothing is no error, and the reply has only the total.
        let unsure: Vec<usize> = (0..group.len()).filter(|place| accepted[*place]).collect();
        let matched = record::integer(&reply, "n") as usize;
        if matched < unsure.len() {
            let keys: Vec<&str> = unsure.iter().map(|place| keys[group[*place].index]).collect();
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
fn fitting(statements: &[Statement]) -> usize {
    let mut bytes = 0;
    let fits = |statement: &&Statement| {
        bytes += statement.body.as_bytes().len();
        bytes < MAX_BYTES / 2
    };
    statements.iter().take_while(fits).count().max(1)
}

/// `None` for an insert that another got in before.
fn refusal(error: &RawDocument) -> Attempt<Option<String>> {
    let code = record::integer(error, "code") as i32;
    let message = error.get_str("errmsg").unwrap_or_default();
    if is_transient(code) {
        return Err(Failure::Transient(message.to_owned()));
    }
    if code == DUPLICATE_KEY && message.contains("dup key: { _id: ") {
        return Ok(None);
    }
    let details = error.get_document("errInfo").and_then(|info| info.get_document("details"));
    let details = details.and_then(|details| to_json::text(details.into())).unwrap_or_default();
    Ok(Some(format!("MongoDB says {message} {details:.MAX_DETAIL_LETTERS$}").trim_end().to_owned()))
}

impl Statement {
    fn new(index: usize, write: &Write, old: Option<RawDocumentBuf>) -> Admitted<Self> {
        let old_id = old.as_deref().and_then(Record::new).map(|record| RawBson::from(record.id));
        let typed = write.extended.as_deref().map(extended::document).transpose()?;
        let like = typed.as_deref().or(old.as_deref());
        let new = write.text.as_ref().map(|text| encode(&write.key, text, &old_id, like));
        let new = new.transpose()?;
        let revision = new.as_deref().map(|new| record::revision(new).to_string());

        let mut filter = rawdoc! {"_id": old_id.unwrap_or(RawBson::Null)};
        let exists = old.is_some();
        if let (Expect::Revision(_), Some(old)) = (&write.expect, old) {
            filter.append(cstr!("$expr"), rawdoc! {"$eq": ["$$ROOT", {"$literal": old}]});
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
            ..=MAX_BYTES => Ok(Self { index, verb, body, revision }),
            size => Err(format!("the write takes {size} bytes of BSON; the limit is {MAX_BYTES}")),
        }
    }
}

fn encode(
    key: &str,
    text: &[u8],
    old_id: &Option<RawBson>,
    old: Option<&RawDocument>,
) -> Admitted<RawDocumentBuf> {
    let mut members = members(text)?;
    let given = members.shift_remove("_id");
    let agrees = |id: &RawBson| {
        given.as_ref().is_none_or(|given| to_json::shows_as(id.as_raw_bson_ref(), given))
    };
    let id = match old_id {
        Some(id) => Some(id.clone()).filter(agrees),
        // A string stays one, even if it looks like an ObjectId.
        None if old.is_some_and(|like| like.get_str("_id").is_ok_and(|id| id == key)) => {
            Some(key.into())
        }
        None => key::candidates(key).find(agrees),
    };
    let id = id.ok_or_else(|| other_id(&given.unwrap_or_default(), key))?;
    if !is_ours(key) {
        return from_json::document(id, &members, old);
    }
    numbers::protect(&mut members, Number::is_i64);
    from_json::document(id, &members, None)
}

//! Writes one run of an import's documents, and accounts for each.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use docschema_api::{ImportMode, LeftOut};
use docschema_core::compact::LayoutId;
use docschema_core::json;
use docschema_core::schema::bson::Type;
use docschema_core::set::VERSION_FIELD;
use docschema_store::{Expect, Metadata, Outcome, Record, Write};
use serde_json::{Map, Value, json};

use super::ImportLog;
use super::admission::Admission;
use super::item::Item;
use super::resume::Resume;
use super::spool::Run;
use crate::input::marks;
use crate::parallel::blocking;
use crate::relations::ReferenceCheck;
use crate::stored::{Reader, parse};
use crate::{Bucket, Result};

const OBJECT_ID_DIGITS: usize = 24;

/// What a file says of the types that MongoDB has and JSON lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// See [`Spool::is_extended`](super::spool::Spool::is_extended).
    Extended,
    /// JSON without a typed value: an export of plain values, or of documents that have no others.
    Unstated,
    /// JSON that is said to be plain, so an ObjectId is its digits.
    Plain,
    /// CSV, in which a number is its digits too.
    Cells,
}

impl Typing {
    /// The cell `7` also stands for a stored `_id` that is a number, so the key decides.
    fn finish(self, item: &Item<'_>, mut record: Record) -> Result<Record> {
        if item.has_text_id && self == Self::Cells && may_be_typed(item.key) {
            record.text = marks::without(&record.text, &["_id"])?;
        }
        Ok(record)
    }
}

pub struct Writer<'b> {
    pub bucket: &'b Bucket,
    pub mode: ImportMode,
    pub typing: Typing,
}

impl Writer<'_> {
    /// Gives the first reason for leaving a document out.
    pub async fn write(
        &self,
        run: Run,
        admission: &Arc<Admission>,
        resume: &Resume,
        log: &mut ImportLog,
        check: Option<&mut ReferenceCheck>,
    ) -> Result<Option<String>> {
        let write = |(number, item)| self.plan(&item, || resume.made_up_key(number));
        let mut writes = run.items().map(write).collect::<Result<Vec<_>>>()?;
        if writes.is_empty() {
            return Ok(None);
        }
        self.add_layouts(&writes).await?;
        self.keep_string_ids(&run, &mut writes).await?;
        let (run, writes, refusals) = self.keep_stored_types(run, writes, admission).await?;
        let sent = writes.iter().zip(&refusals).filter(|(_, refusal)| refusal.is_none());
        let sent = sent.map(|(write, _)| write.clone()).collect();
        let mut done = self.bucket.store.write(&self.bucket.name, sent).await?.into_iter();
        let outcome =
            |refusal: Option<String>| refusal.map(Outcome::Refused).or_else(|| done.next());
        let outcomes = Vec::from_iter(refusals.into_iter().filter_map(outcome));
        if let Some(check) = check.filter(|_| !resume.is_repeat) {
            check.add_written(&writes, &outcomes).await?;
        }
        let conflicts = writes.iter().zip(&outcomes).filter(|(_, it)| **it == Outcome::Conflict);
        let stored = self.already_stored(conflicts.map(|(it, _)| it).collect(), resume).await?;

        let mut left_out = Vec::new();
        for (index, (Write { key, expect, .. }, outcome)) in
            writes.into_iter().zip(outcomes).enumerate()
        {
            let counts = &mut log.counts;
            let (count, cause) = match outcome {
                Outcome::Refused(why) => (&mut counts.rejected, format!("was refused: {why}")),
                Outcome::Conflict if !stored.contains(&key) => {
                    let cause = match expect {
                        Expect::Present => "holds no document to replace",
                        Expect::Revision(_) => "was changed or deleted after the export",
                        _ => "is taken",
                    };
                    (&mut counts.conflicts, cause.to_owned())
                }
                _ => {
                    counts.imported += 1;
                    continue;
                }
            };
            *count += 1;
            left_out.push((index, key, cause));
        }
        let items: Vec<_> = if left_out.is_empty() { Vec::new() } else { run.items().collect() };
        let listed = |(index, key, cause): (usize, String, String)| {
            let error = format!("the key {key:?} {cause}");
            (LeftOut { line: None, key: Some(key), error }, items[index].1.shown())
        };
        let left_out: Vec<_> = left_out.into_iter().map(listed).collect();
        let first = left_out.first().map(|(first, _)| first.error.clone());
        log.leave_out(left_out).map(|()| first)
    }

    pub fn key(&self, item: &Item<'_>, made_up: impl FnOnce() -> String) -> String {
        match item.key {
            "" => made_up(),
            // On MongoDB the bare text would also lead to an ObjectId, a number or a UUID.
            key if self.typing == Typing::Extended && item.has_text_id && may_be_typed(key) => {
                string_id(key)
            }
            key => key.to_owned(),
        }
    }

    fn plan(&self, item: &Item<'_>, made_up: impl FnOnce() -> String) -> Result<Write> {
        let expect = match self.mode {
            _ if LayoutId::of_key(item.key).is_some() => Expect::Absent,
            ImportMode::Insert => Expect::Absent,
            ImportMode::Replace if item.revision.is_empty() => Expect::Present,
            ImportMode::Replace => Expect::Revision(item.revision.to_owned()),
            ImportMode::Upsert => Expect::Anything,
        };
        let record = self.typing.finish(item, item.record()?)?;
        // The schema may have made an ObjectId or a UUID of a string `_id`.
        let is_retyped =
            item.has_text_id && record.types.at("/_id").is_some_and(|it| it != Type::String);
        let key = if is_retyped { item.key.to_owned() } else { self.key(item, made_up) };
        Ok(Write::of(key, record, expect))
    }

    /// The database's validator lets compact documents pass only once the bucket has a layout.
    /// Written again with the rest, these then count as layouts that the bucket has.
    async fn add_layouts(&self, writes: &[Write]) -> Result<()> {
        let layouts = writes.iter().filter(|write| LayoutId::of_key(&write.key).is_some());
        let layouts: Vec<Write> = layouts.cloned().collect();
        if layouts.is_empty() {
            return Ok(());
        }
        self.bucket.store.write(&self.bucket.name, layouts).await?;
        self.bucket.let_encodings_pass().await
    }

    /// A string `_id` stays a string, unless it shows the `_id` of a stored document of another type,
    /// or is that of a new document among ObjectIds.
    async fn keep_string_ids(&self, run: &Run, writes: &mut [Write]) -> Result<()> {
        if self.typing != Typing::Unstated {
            return Ok(());
        }
        let unsure = run.items().zip(writes).filter(|((_, item), write)| {
            // A new document under any other key gets a string.
            let is_object_id = item.key.len() == OBJECT_ID_DIGITS && may_be_typed(item.key);
            let is_retyped = write.types.at("/_id").is_some_and(|it| it != Type::String);
            item.has_text_id && !is_retyped && (is_object_id || item.key.ends_with(')'))
        });
        let unsure = Vec::from_iter(unsure.map(|((_, item), write)| (string_id(item.key), write)));
        if unsure.is_empty() {
            return Ok(());
        }
        let keys = Vec::from_iter(unsure.iter().flat_map(|(own, write)| [&**own, &*write.key]));
        let revisions = self.bucket.store.revisions(&self.bucket.name, &keys).await?;
        let has_object_ids = self.bucket.usual_key_type().await? == Some(Type::ObjectId);
        for ((own, write), [as_string, as_any]) in
            unsure.into_iter().zip(revisions.as_chunks::<2>().0)
        {
            let is_object_id = has_object_ids && !write.key.ends_with(')');
            if as_string.is_some() || (as_any.is_none() && !is_object_id) {
                write.key = own;
            }
        }
        Ok(())
    }

    /// CSV and plain JSON state the types of few values, and a document that is replaced knows
    /// more. Also gives, for each write, why it cannot take that document's place.
    async fn keep_stored_types(
        &self,
        run: Run,
        mut writes: Vec<Write>,
        admission: &Arc<Admission>,
    ) -> Result<(Run, Vec<Write>, Vec<Option<String>>)> {
        let (store, typing, mut refusals) =
            (&self.bucket.store, self.typing, vec![None; writes.len()]);
        if !store.has_types() || typing == Typing::Extended || self.mode == ImportMode::Insert {
            return Ok((run, writes, refusals));
        }
        let keys: Vec<&str> = writes.iter().map(|write| write.key.as_str()).collect();
        let (found, admission) = (store.get(&self.bucket.name, &keys).await?, admission.clone());
        blocking(move || {
            for (index, ((_, item), old)) in run.items().zip(found).enumerate() {
                let Some(old) = old.filter(|_| LayoutId::of_key(item.key).is_none()) else {
                    continue;
                };
                match admission.record(&item, parse(&item.text)?, &old.into()) {
                    Ok((record, _)) => {
                        let Record { text, types } = typing.finish(&item, record)?;
                        (writes[index].text, writes[index].types) = (Some(text), types);
                    }
                    Err(error) => refusals[index] = Some(error.to_string()),
                }
            }
            Ok((run, writes, refusals))
        })
        .await
    }

    /// The keys of the conflicts that are none: an earlier run wrote the document and stopped before
    /// it could say so, or the bucket has the same layout.
    async fn already_stored(
        &self,
        conflicts: Vec<&Write>,
        resume: &Resume,
    ) -> Result<AHashSet<String>> {
        let (mut stored, mut unsure, mut layouts) = (AHashSet::new(), AHashMap::new(), Vec::new());
        for Write { key, text, expect, .. } in conflicts {
            let text = text.clone().unwrap_or_default();
            if let Some(id) = LayoutId::of_key(key) {
                layouts.push((id, text));
            } else if resume.has_made_up(key) {
                stored.insert(key.clone());
            } else if resume.is_repeat || matches!(expect, Expect::Revision(_)) {
                unsure.insert(key.clone(), text);
            }
        }
        if unsure.is_empty() && layouts.is_empty() {
            return Ok(stored);
        }
        let found = self.bucket.fetch(&Vec::from_iter(unsure.keys().map(String::as_str))).await?;
        let compare = move |reader: &Reader<'_>| {
            let same = found.iter().filter(|it| is_same(reader, it.text, &unsure[it.key]));
            let known =
                layouts.iter().filter(|(id, text)| reader.snapshot.admit_layout(id, text).is_ok());
            let keys = same.map(|it| it.key.to_owned()).chain(known.map(|(id, _)| id.key()));
            Ok(keys.collect::<Vec<_>>())
        };
        stored.extend(self.bucket.with_reader(self.bucket.full_snapshot().await?, compare).await?);
        Ok(stored)
    }
}

/// On MongoDB, the key that leads only to the `_id` that is this string.
fn string_id(text: &str) -> String {
    format!("id({})", json!(text))
}

fn may_be_typed(key: &str) -> bool {
    key.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-') || key.ends_with(')')
}

/// But for the stored encoding, the version that was current, what the database adds and how it spells
/// numbers.
fn is_same(reader: &Reader<'_>, stored: &[u8], ours: &[u8]) -> bool {
    let data = |text: &[u8]| {
        let members: Map<String, Value> = json::parse(&reader.plain(text).ok()?).ok()?;
        let is_deleted = members.get("_deleted").is_some_and(|it| *it == true);
        let mut members = Metadata::All.strip(members);
        members.shift_remove(VERSION_FIELD);
        (!is_deleted).then_some(Value::Object(members))
    };
    stored == ours || data(stored).zip(data(ours)).is_some_and(|(a, b)| json::equal(&a, &b))
}

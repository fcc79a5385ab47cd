//! Takes documents back to before a migration.
//!
//! One that is as the migration left it gets its original back. Any other of a schema goes through
//! the reverse steps, and what its original still knows is merged in.

use std::sync::Arc;

use docschema_api::{MigrateRequest, Migrated};
use docschema_core::compact::Encoding;
use docschema_core::json::{self, Document};
use docschema_core::migrate::{self, Chain, Declared, Migration, Subject};
use docschema_core::schema::bson::Type;
use docschema_core::set::{self, SCHEMA_FIELD, VERSION_FIELD};
use docschema_core::version::Version;
use docschema_store::{Batch, Entry, Metadata, Types};
use serde_json::Value;

use super::originals::none_kept;
use super::stages::{Outcome, Stages, Undecided};
use super::{Original, Originals};
use crate::encodings::{StoredDetails, graph};
use crate::parallel::blocking;
use crate::scan::rewrite::{Edits, Rewrite};
use crate::stored::{Reader, parse};
use crate::{Bucket, Error, Progress, Result, Snapshot, scan};

impl Bucket {
    /// The originals are deleted once no document is left. Like [`Bucket::migrate`], it writes
    /// nothing while the version of a document cannot be told.
    pub async fn undo_migration(
        &self,
        request: &MigrateRequest,
        progress: &Progress,
    ) -> Result<Migrated> {
        let snapshot = self.snapshot_for_run(request.apply).await?;
        let subject = snapshot.subject(&request.name, request.layout)?;
        let wanted = snapshot.version_if_given(&subject, request.to.as_deref())?;
        let answer = snapshot.version_if_given(&subject, request.from.as_deref())?;
        let (mut runs, stored) =
            (self.runs(&subject, request.apply).await?, self.migrations().await?);
        let tags_may_be_stale = !runs.list.is_empty();
        if request.last_run {
            let is_wanted = |to| wanted.is_none() || wanted == to;
            let last = runs.list.into_iter().rfind(|run| is_wanted(run.version(&subject)));
            runs.list = vec![last.ok_or_else(|| none_kept(&subject))?];
        }
        let reached = runs.list.iter().filter_map(|run| run.version(&subject)).max();
        let to = wanted.or(reached).map_or_else(|| snapshot.version(&subject, None), Ok)?;

        let (known, own, last_run) = (snapshot.clone(), subject.clone(), request.last_run);
        let reversal = blocking(move || {
            let reversal = Reversal::new(&known, own, &stored.migrations, to, tags_may_be_stale)?;
            Ok(reversal.map(|it| Reversal { answer, needs_original: last_run, ..it }))
        });
        let reversal = reversal.await?;
        let first = reversal.as_ref().map_or(to, |it| it.first);
        runs.list.retain(|run| run.version(&subject).is_some_and(|to| to >= first));
        if runs.list.is_empty() && reversal.is_none() {
            return Err(none_kept(&subject));
        }

        let (list, name) = (runs.list.clone(), request.name.clone());
        // Without its original, a restored document would pass for new when the run is repeated.
        let keeps_originals = answer.is_some_and(|answer| answer >= first);
        let may_ask = reversal.is_some() && answer.is_none();
        let edit = editing(name, reversal);
        let originals = Some(Originals::Read(runs));
        let mut rewrite = Rewrite { snapshot, dry_run: true, originals, edit: Arc::new(edit) };
        let mut report = Migrated::new(&request.name, subject.label(to), true);
        if may_ask || !request.apply {
            report.documents = self.rewrite(&rewrite, progress, drop).await?;
        }
        if request.apply && report.documents.undecided == 0 {
            (rewrite.dry_run, report.dry_run) = (false, false);
            report.documents = self.rewrite(&rewrite, progress, drop).await?;
            if report.documents.failed == 0 && !keeps_originals {
                self.delete_runs(&list, progress).await?;
            }
            self.delete_orphans(progress).await?;
        }
        Ok(report)
    }
}

/// Restores the documents that are still as a run left them.
pub(super) fn restoring(name: String) -> impl Fn(&Reader<'_>, &Batch, &mut Edits) -> Result<()> {
    editing(name, None)
}

fn editing(
    name: String,
    reversal: Option<Reversal>,
) -> impl Fn(&Reader<'_>, &Batch, &mut Edits) -> Result<()> {
    move |reader: &Reader<'_>, batch: &Batch, edits: &mut Edits| {
        for entry in scan::data(batch) {
            let outcome = edit(&name, reversal.as_ref(), reader, entry, edits);
            outcome.unwrap_or_else(|error| edits.fail(entry.key, error));
        }
        Ok(())
    }
}

/// An ordinary document, with what its stored encoding tells besides.
#[derive(Clone)]
struct State<'s> {
    value: Value,
    encoding: Encoding<'s>,
    details: StoredDetails<'s>,
}

/// An original and its result, both with the database's own fields of today.
struct Kept<'s> {
    before: State<'s>,
    after: Value,
    from: Option<Version>,
    to: Version,
}

impl<'s> Kept<'s> {
    fn new(
        reader: &'s Reader<'_>,
        (to, original): &'s (Version, Original),
        now: &Value,
    ) -> Result<Self> {
        let renewed = |old: Value| {
            let own =
                now.as_object().into_iter().flatten().filter(|it| Metadata::All.contains(it.0));
            let own = own.map(|(name, value)| (name.clone(), value.clone()));
            let old = if let Value::Object(members) = old { members } else { Default::default() };
            Value::from_iter(own.chain(Metadata::All.strip(old)))
        };
        let text = original.before.as_bytes();
        let (document, encoding) = reader.decode(text)?;
        let types = original.types.as_ref().map(|it| json::parse::<Types>(it.as_bytes()));
        let details = StoredDetails {
            nested: reader.snapshot.storage.encodings.nested(text),
            types: types.transpose()?.map(|types| types.complete(&document)),
        };
        let before = State { value: renewed(document.to_value()), encoding, details };
        let from = original.from.or_else(|| named(&before.value));
        Ok(Self { before, after: renewed(json::parse(original.after.as_bytes())?), from, to: *to })
    }
}

fn named(document: &Value) -> Option<Version> {
    document.get(VERSION_FIELD)?.as_str()?.parse().ok()
}

fn without(mut document: Value, fields: &[&str]) -> Value {
    document
        .as_object_mut()
        .into_iter()
        .for_each(|it| it.retain(|name, _| !fields.contains(&&**name)));
    document
}

fn edit(
    name: &str,
    reversal: Option<&Reversal>,
    reader: &Reader<'_>,
    entry: Entry<'_>,
    edits: &mut Edits,
) -> Result<()> {
    let (catalog, storage) = (reader.catalog, &reader.snapshot.storage);
    let originals = edits.originals_of(entry.key);
    let Some((mut document, encoding)) = reader.decode_for(&[name], entry.text)? else {
        return Ok(());
    };
    let details = storage.details(entry, &document)?;
    details.label(&mut document);
    let tags = catalog.tags(&document);
    let is_own = !tags.deleted && tags.schema_name(catalog.settings()) == Some(name);
    if originals.is_empty() && !reversal.is_some_and(|it| is_own && !it.needs_original) {
        return Ok(());
    }
    let now = document.to_value();
    let kept = originals.iter().map(|original| Kept::new(reader, original, &now));
    let mut kept = kept.collect::<Result<Vec<_>>>()?;
    kept.retain(|it| !reversal.and(it.from).is_some_and(|from| catalog.is_retired(name, from)));

    let mut state = State { value: now.clone(), encoding, details: details.clone() };
    let (mut reached, mut is_exact) = (None, false);
    for original in &kept {
        if json::equal(&state.value, &original.after) {
            (state, is_exact) = (original.before.clone(), true);
        }
        if json::equal(&state.value, &original.before.value) {
            reached = Some(original);
        }
    }
    let mut is_changed = is_exact;
    match (reversal, reached) {
        (None, None) => return Err(Error::Inconvertible("it has changed since that run".into())),
        (None, Some(_)) => {}
        (Some(_), None) if !is_own => return Ok(()),
        (Some(reversal), _) => {
            let version = match reached {
                Some(original) => original.from.unwrap_or(reversal.target),
                None => {
                    catalog.resolve(&tags).map_err(Error::Unresolved)?;
                    match reversal.tell(reader.snapshot, &document, &state, &kept, reversal.answer)
                    {
                        Ok(version) => version,
                        Err(undecided) => {
                            edits.undecided(entry.key, undecided);
                            return Ok(());
                        }
                    }
                }
            };
            if let Some(back) = reversal.take_back(reader.snapshot, &state, version, &kept)? {
                let differs = back.value != now || back.details.has_retyped(&details, &document);
                (is_changed, is_exact) = (is_changed || differs, false);
                state = back;
            }
        }
    }
    if !is_changed {
        edits.counts.unchanged += 1;
        return Ok(());
    }
    let text = state.value.to_string().into_bytes();
    let restored = parse(&text)?;
    let release = catalog.release_for(&catalog.tags(&restored), &restored).ok().flatten();
    let encoding = match state.encoding.layout() {
        Some(own) if is_exact && !own.is_derived() => state.encoding,
        _ => storage.encoding(&restored, release, state.encoding),
    };
    edits.replace(entry, storage.encode(&restored, || text.clone(), encoding, &state.details)?);
    Ok(())
}

/// The way back through a schema's migration.
struct Reversal {
    chain: Chain,
    stages: Stages,
    /// The first version that the migration leads to.
    first: Version,
    /// Where a document without an original goes.
    target: Version,
    answer: Option<Version>,
    /// Whether a document goes only as far as its originals do.
    needs_original: bool,
}

impl Reversal {
    /// `None` for a layout, and where no migration leads into the major version of `to`.
    fn new(
        snapshot: &Snapshot,
        subject: Subject,
        migrations: &[Migration],
        to: Version,
        tags_may_be_stale: bool,
    ) -> Result<Option<Self>> {
        let Subject::Schema(name) = &subject else { return Ok(None) };
        let mut chain = snapshot.chain(subject.clone(), migrations)?;
        let last = chain.last_before(to).filter(|[_, first]| first.major == to.major);
        let Some([from, first]) = last else { return Ok(None) };
        if snapshot.catalog.is_retired(name, from) {
            let cause = format!("{name}@{} is retired, so nothing goes back to it", from.major);
            return Err(Error::Blocked(cause));
        }
        let stages = Stages::new(&snapshot.catalog, &chain, tags_may_be_stale)?;
        chain.derive_reverse(|version| declared(snapshot, name, stages.end_of(version)))?;
        let target = stages.end_of(from);
        Ok(Some(Self { chain, stages, first, target, answer: None, needs_original: false }))
    }

    fn tell(
        &self,
        snapshot: &Snapshot,
        document: &Document<'_>,
        state: &State<'_>,
        kept: &[Kept<'_>],
        answer: Option<Version>,
    ) -> std::result::Result<Version, Undecided> {
        let bare = without(state.value.clone(), &[VERSION_FIELD]);
        let outcome = |version| match self.run(state, version, kept).transpose() {
            None => Outcome::Stays,
            Some(back) => Outcome::of(&bare, back.map(|(state, ..)| state.value)),
        };
        self.stages.choose(&snapshot.catalog, document, [named(&state.value), answer], outcome)
    }

    /// `None` for a document that is before the migration already.
    fn take_back<'s>(
        &self,
        snapshot: &Snapshot,
        state: &State<'s>,
        version: Version,
        kept: &[Kept<'s>],
    ) -> Result<Option<State<'s>>> {
        let Some((mut back, version, is_named)) = self.run(state, version, kept)? else {
            return Ok(None);
        };
        let name = self.chain.subject.name();
        let text = back.value.to_string();
        let (mut document, release) = (parse(text.as_bytes())?, snapshot.release(name, version)?);
        let is_valid = snapshot.conform(release, &mut document, &mut back.details).is_ok();
        // Without a tag it must be sure to stay, or a second run would take it back again.
        let stays = || {
            let told = self.tell(snapshot, &document, &back, &[], None);
            told.is_ok_and(|told| told < self.first) || back.value == state.value
        };
        if is_named || !is_valid || !stays() {
            set::set_tags(&mut back.value, name, version);
            let text = back.value.to_string();
            snapshot.conform(release, &mut parse(text.as_bytes())?, &mut back.details)?;
        }
        Ok(Some(back))
    }

    /// Gives the document without its version tag, its version, and whether it is to name that.
    fn run<'s>(
        &self,
        start: &State<'s>,
        version: Version,
        kept: &[Kept<'s>],
    ) -> Result<Option<(State<'s>, Version, bool)>> {
        let (mut at, mut is_named) = (version, named(&start.value).is_some());
        let mut state =
            State { value: without(start.value.clone(), &[VERSION_FIELD]), ..start.clone() };
        for original in kept {
            let from = original.from.unwrap_or(self.target);
            if self.stages.end_of(from) < self.stages.end_of(at) {
                (state, at) = (self.step_back(state, [at, from], Some(original))?, from);
                // A tag that the migration added goes again.
                is_named = named(&original.before.value).is_some()
                    || (is_named && named(&original.after).is_none());
            }
        }
        if at >= self.first && !self.needs_original {
            (state, at) = (self.step_back(state, [at, self.target], None)?, self.target);
        }
        Ok((at != version).then_some((state, at, is_named)))
    }

    fn step_back<'s>(
        &self,
        mut state: State<'s>,
        [from, to]: [Version; 2],
        original: Option<&Kept<'s>>,
    ) -> Result<State<'s>> {
        let now = without(state.value.clone(), &[SCHEMA_FIELD]);
        let moves = self.chain.run_back(&mut state.value, from, to)?.moves;
        moves.iter().for_each(|moved| state.details.follow(moved));
        let is_right = |state: &State<'_>| {
            let mut again = state.value.clone();
            self.chain.is_reverse_written(from, to)
                || (self.chain.run(&mut again, "", to, from).is_ok()
                    && migrate::preserves(&again, &now))
        };
        let merged = original.and_then(|original| self.merged(&state, original, to));
        merged.into_iter().chain([state]).find(is_right).ok_or_else(|| {
            Error::Inconvertible(format!(
                "no derived steps take it back to {to} without loss; give the migration `reverse` steps"
            ))
        })
    }

    /// The original, with the edits that were made since.
    fn merged<'s>(&self, edited: &State<'s>, kept: &Kept<'s>, to: Version) -> Option<State<'s>> {
        let [before, mut base] =
            [&kept.before.value, &kept.after].map(|it| without(it.clone(), &[VERSION_FIELD]));
        self.chain.run_back(&mut base, kept.to, to).ok()?;
        let value = migrate::merge(&before, &base, &edited.value);
        let mut details = edited.details.clone();
        if let (Some(types), Some(old)) = (&mut details.types, &kept.before.details.types) {
            let is_back = |place: &String| value.pointer(place) == before.pointer(place);
            types.0.extend(old.0.clone().into_iter().filter(|(place, _)| is_back(place)));
        }
        Some(State { value, encoding: edited.encoding, details })
    }
}

fn declared(snapshot: &Snapshot, name: &str, version: Version) -> Result<Declared> {
    let graph = graph(snapshot.release(name, version)?)?;
    let typed = |(path, nodes): (String, Vec<_>)| {
        let nodes = graph.describing(&nodes);
        let mut types =
            nodes.iter().flat_map(|it| graph[*it].types().names()).filter(|it| *it != "null");
        let first = types.next();
        let only = first.filter(|first| types.all(|other| other == *first));
        let exact =
            nodes.iter().find_map(|it| graph[*it].only_bson_type().and_then(Type::conversion));
        (path, only.map(|only| exact.unwrap_or(only).to_owned()))
    };
    Ok(graph.declared_paths().into_iter().map(typed).collect())
}

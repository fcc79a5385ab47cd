//! Keeps documents as they were before a migration, in the store's annex.
//!
//! Originals are written before the documents they belong to, so some may be of writes that never
//! happened. Each therefore records its result too. Each has a key of its own, so that deleting a
//! document can delete its originals.

use std::collections::{BTreeMap, HashMap};

use docschema_api::{MigrateRequest, Migrated};
use docschema_core::json;
use docschema_core::migrate::Subject;
use docschema_core::schema::bson::Type;
use docschema_core::set::keys;
use docschema_core::version::Version;
use docschema_store::{Batch, Entry, Expect, Scan, Types, Write};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};

use crate::snapshot::corrupt;
use crate::{Bucket, Error, Progress, Result};

/// Takes the place of a version in a run of `fix`.
const FIX: &str = "fix";

/// Its texts are strings, which no database respells.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Original {
    key: String,
    /// In its stored encoding.
    pub(super) before: String,
    /// As an ordinary document.
    pub(super) after: String,
    /// The JSON of the types that `before` had, on a database that has more than JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) types: Option<String>,
    /// The version of its schema that `before` was taken for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) from: Option<Version>,
    /// The id of its run.
    #[serde(default)]
    run: String,
}

impl Original {
    pub(super) fn new(
        entry: Entry<'_>,
        after: &[u8],
        types: Option<Types>,
        from: Option<Version>,
    ) -> Self {
        let [before, after] =
            [entry.text, after].map(|it| String::from_utf8_lossy(it).into_owned());
        let types = types.map(|mut types| {
            // JSON shows these.
            types.0.retain(|_, own| !matches!(own, Type::String | Type::Int));
            serde_json::json!(types).to_string()
        });
        Self { key: entry.key.to_owned(), before, after, types, from, run: String::new() }
    }
}

/// A run of `migrate` or `fix` that has kept originals.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Run {
    name: String,
    /// As its schema or layout spells it.
    to: String,
    /// Ids sort by the time of their making.
    id: String,
}

impl Run {
    pub(super) fn new(subject: &Subject, to: Version) -> Self {
        Self { to: subject.label(to), ..Self::fix(subject.name()) }
    }

    pub(super) fn fix(name: &str) -> Self {
        let id = uuid::Uuid::now_v7().simple().to_string();
        Self { name: name.to_owned(), to: FIX.to_owned(), id }
    }

    pub(super) fn is_fix_of(&self, name: &str) -> bool {
        self.name == name && self.to == FIX
    }

    /// The version that it reached, if it was a run of `subject`.
    pub(super) fn version(&self, subject: &Subject) -> Option<Version> {
        let version = subject.version(&self.to).ok().filter(|_| self.name == subject.name())?;
        (subject.label(version) == self.to).then_some(version)
    }

    /// The runs to one version share it, so a document's latest original replaces the one before.
    fn prefix(&self) -> String {
        format!("{}{}@{}@", keys::ORIGINAL_PREFIX, self.name, self.to)
    }

    fn key_of(&self, document: &str) -> String {
        format!("{}{:032x}", self.prefix(), xxhash_rust::xxh3::xxh3_128(document.as_bytes()))
    }

    /// The run that a key of the earlier, chunked format belongs to.
    fn of_chunk(key: &str) -> Option<Self> {
        let (name, to) =
            key.strip_prefix(keys::ORIGINALS_PREFIX)?.rsplit_once('@')?.0.rsplit_once('@')?;
        Some(Self { name: name.to_owned(), to: to.to_owned(), id: String::new() })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    runs: Vec<Run>,
}

#[derive(Default, Deserialize)]
struct Chunk {
    originals: Vec<Original>,
}

/// Some runs, for reading their originals.
#[derive(Default)]
pub(crate) struct Runs {
    pub(super) list: Vec<Run>,
    /// By their keys in the annex, the originals that a dry run could not move there.
    unmoved: HashMap<String, Original>,
}

impl Runs {
    pub(super) fn of(list: Vec<Run>) -> Self {
        Self { list, unmoved: HashMap::new() }
    }
}

/// What a rewrite does about originals.
pub(crate) enum Originals {
    Keep(Run),
    Read(Runs),
}

/// By document, its originals with the versions that they were migrated to, the highest first.
pub(crate) type OriginalsByKey = HashMap<String, Vec<(Version, Original)>>;

/// One of `runs` for each prefix.
fn distinct(runs: &[Run]) -> Vec<&Run> {
    BTreeMap::from_iter(runs.iter().map(|run| (run.prefix(), run))).into_values().collect()
}

fn owns(runs: &[Run], found_under: &Run, original: &Original) -> bool {
    runs.iter().any(|run| {
        (&run.name, &run.to, &run.id) == (&found_under.name, &found_under.to, &original.run)
    })
}

impl Bucket {
    pub(crate) async fn keep_originals(&self, run: &Run, originals: Vec<Original>) -> Result<()> {
        let register = |Index { runs }: &mut Index| {
            if !runs.contains(run) {
                runs.push(run.clone());
            }
        };
        self.update_own(keys::RUNS, register).await?;
        let document = |original: Original| {
            let original = Original { run: run.id.clone(), ..original };
            (run.key_of(&original.key), Some(serde_json::json!(original).to_string().into_bytes()))
        };
        let documents = originals.into_iter().map(document).collect();
        Ok(self.store.annex(&self.name).write(documents).await?)
    }

    /// The runs whose originals are in the annex.
    pub(super) async fn indexed_runs(&self) -> Result<Vec<Run>> {
        Ok(self.read_own::<Index>(keys::RUNS).await?.runs)
    }

    /// Every run of `subject`. The originals that release 0.1.0 left in the bucket move to the
    /// annex first, if that `may_write`.
    pub(super) async fn runs(&self, subject: &Subject, may_write: bool) -> Result<Runs> {
        let scan = Scan { keys_only: true, ..Scan::prefix(keys::ORIGINALS_PREFIX) };
        let batches: Vec<Batch> = self.pages(scan).try_collect().await?;
        let chunks =
            Vec::from_iter(batches.iter().flat_map(Batch::iter).map(|it| it.key.to_owned()));
        let mut runs = Runs::default();
        for key in chunks {
            let Some(run) = Run::of_chunk(&key) else { continue };
            let Chunk { originals } = self.read_own(&key).await?;
            if may_write {
                self.keep_originals(&run, originals).await?;
                self.write_own(Write::delete(key, Expect::Anything)).await?;
            } else {
                runs.unmoved.extend(originals.into_iter().map(|it| (run.key_of(&it.key), it)));
                runs.list.push(run);
            }
        }
        runs.list.extend(self.indexed_runs().await?);
        runs.list.retain(|run| run.version(subject).is_some());
        runs.list.sort_by(|one, other| one.id.cmp(&other.id));
        Ok(runs)
    }

    pub(crate) async fn originals_of(&self, runs: &Runs, keys: &[&str]) -> Result<OriginalsByKey> {
        let mut found = OriginalsByKey::new();
        for run in distinct(&runs.list) {
            // A fix reaches no version, and is read by itself.
            let to = run.to.parse().unwrap_or(Version::FIRST);
            let own = Vec::from_iter(keys.iter().map(|key| run.key_of(key)));
            let asked = Vec::from_iter(own.iter().map(String::as_str));
            for (key, text) in own.iter().zip(self.store.annex(&self.name).get(&asked).await?) {
                let stored =
                    text.map(|text| json::parse(&text).map_err(corrupt(key))).transpose()?;
                let original = stored.or_else(|| runs.unmoved.get(key).cloned());
                if let Some(original) = original.filter(|it| owns(&runs.list, run, it)) {
                    found.entry(original.key.clone()).or_default().push((to, original));
                }
            }
        }
        found.values_mut().for_each(|each| each.sort_by_key(|(to, _)| std::cmp::Reverse(*to)));
        Ok(found)
    }

    /// For a document that has been deleted.
    pub(crate) async fn delete_originals_of(&self, key: &str) -> Result<()> {
        let runs = self.indexed_runs().await?;
        let deletions = Vec::from_iter(distinct(&runs).iter().map(|run| (run.key_of(key), None)));
        if !deletions.is_empty() {
            self.store.annex(&self.name).write(deletions).await?;
        }
        Ok(())
    }

    /// Goes through the originals of `runs`, deletes those that `deletion` names, and counts them.
    async fn sweep(&self, runs: &[Run], deletion: Deletion, progress: &Progress) -> Result<u64> {
        let (annex, mut count) = (self.store.annex(&self.name), 0);
        for run in distinct(runs) {
            let mut next = Some(Scan::prefix(&run.prefix()));
            while let Some(scan) = next {
                let batch = annex.scan(&scan).await?;
                let mut own = Vec::new();
                for Entry { key, text, .. } in batch.iter() {
                    let original: Original = json::parse(text).map_err(corrupt(key))?;
                    own.extend(owns(runs, run, &original).then(|| (key.to_owned(), original.key)));
                }
                if deletion == Deletion::Orphans && !own.is_empty() {
                    let keys = Vec::from_iter(own.iter().map(|(_, key)| key.as_str()));
                    let mut revisions = self.store.revisions(&self.name, &keys).await?.into_iter();
                    own.retain(|_| revisions.next().flatten().is_none());
                }
                count += own.len() as u64;
                if deletion != Deletion::None && !own.is_empty() {
                    annex.write(own.into_iter().map(|(key, _)| (key, None)).collect()).await?;
                }
                progress.check_cancelled()?;
                next = scan.rest(&batch);
            }
        }
        Ok(count)
    }

    /// Deletes the originals of the documents that another program has deleted.
    pub(super) async fn delete_orphans(&self, progress: &Progress) -> Result<()> {
        self.sweep(&self.indexed_runs().await?, Deletion::Orphans, progress).await.map(drop)
    }

    /// Gives the number of originals that they had.
    pub(super) async fn delete_runs(&self, runs: &[Run], progress: &Progress) -> Result<u64> {
        let count = self.sweep(runs, Deletion::All, progress).await?;
        let remove = |index: &mut Index| index.runs.retain(|run| !runs.contains(run));
        self.update_own(keys::RUNS, remove).await.map(|()| count)
    }

    /// Counts their originals, and deletes them if it is to `apply`.
    pub(super) async fn forget_runs(
        &self,
        runs: &[Run],
        apply: bool,
        progress: &Progress,
    ) -> Result<u64> {
        match apply {
            true => self.delete_runs(runs, progress).await,
            false => self.sweep(runs, Deletion::None, progress).await,
        }
    }

    /// Deletes the originals, which are counted as changed.
    pub async fn forget_originals(
        &self,
        request: &MigrateRequest,
        progress: &Progress,
    ) -> Result<Migrated> {
        let (_permit, snapshot) = (self.scan_limit.acquire().await?, self.full_snapshot().await?);
        let subject = snapshot.subject(&request.name, request.layout)?;
        let wanted = snapshot.version_if_given(&subject, request.to.as_deref())?;
        let Runs { mut list, unmoved } = self.runs(&subject, request.apply).await?;
        let reached = list.iter().filter_map(|run| run.version(&subject));
        let to = reached.filter(|to| wanted.is_none_or(|wanted| wanted == *to)).max();
        let to = to.ok_or_else(|| none_kept(&subject))?;
        list.retain(|run| run.version(&subject) == Some(to));
        let mut report = Migrated::new(&request.name, subject.label(to), !request.apply);
        let is_own = |key: &&String| list.first().is_some_and(|run| key.starts_with(&run.prefix()));
        let unmoved = unmoved.keys().filter(is_own).count() as u64;
        report.documents.changed =
            self.forget_runs(&list, request.apply, progress).await? + unmoved;
        Ok(report)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Deletion {
    /// All are counted, and none deleted.
    None,
    /// Those whose documents are gone.
    Orphans,
    All,
}

pub(super) fn none_kept(subject: &Subject) -> Error {
    Error::Missing(format!("no originals are kept for {subject}"))
}

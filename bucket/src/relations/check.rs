//! Checks the references of many documents without a request for each, in bounded memory.
//!
//! While documents are read, a hash of each possible target and each link is spilled. A link whose
//! hash no target has is only a candidate: its target may lie outside what was read, be in another bucket, or be
//! late. So both ends are read again before anything is reported.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use docschema_core::json::Document;
use docschema_core::relations::{Broken, ReferenceReport, Role, target_hash};
use docschema_core::select::{Filter, Split};
use docschema_store::{Batch, Outcome, Write};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Text;
use super::spill::{BINS, Record, Spill};
use crate::parallel::{self, blocking};
use crate::scan::{self, Results, Selection};
use crate::stored::Reader;
use crate::{Bucket, Progress, Result, Snapshot};

const CANDIDATES_PER_RECHECK: usize = 2000;

/// What one batch of documents adds to a check.
#[derive(Default)]
pub(crate) struct Notes {
    targets: Vec<u8>,
    links: Vec<u8>,
    pairs: Vec<u8>,
    references: u64,
}

/// Takes notes. It is shared by the threads that read.
#[derive(Clone)]
pub(crate) struct Observer {
    bucket: Bucket,
    snapshot: Arc<Snapshot>,
}

impl Observer {
    pub fn note(&self, key: &str, document: &Document<'_>, only: &Filter, notes: &mut Notes) {
        let (catalog, relations) = (&self.snapshot.catalog, self.snapshot.relations());
        let tags = catalog.tags(document);
        let Some(role @ Role { schema, is_target, .. }) = relations.role_for(&tags, document)
        else {
            return;
        };
        let record = |hash| Record { hash, reference: 0, holder: &[], key: &[] };
        if *is_target {
            record(target_hash(schema, self.bucket.held_as(key))).write(&mut notes.targets);
        }
        if !only.passes(&tags, catalog.settings()) {
            return;
        }
        let (links, holder) = (role.links(document), key.as_bytes());
        notes.references += links.len() as u64;
        for link in &links {
            let hash = target_hash(&relations.references()[link.reference].targets[0], &link.key);
            Record { hash, reference: link.reference, holder, key: link.key.as_bytes() }
                .write(&mut notes.links);
        }
        if let Some(hash) = role.fingerprint(key, document, &links) {
            Record { holder, ..record(hash) }.write(&mut notes.pairs);
        }
    }

    fn notes(&self, reader: &Reader<'_>, batch: &Batch, only: &Filter) -> Notes {
        let mut notes = Notes::default();
        for entry in scan::data(batch) {
            reader
                .open(entry.text)
                .iter()
                .for_each(|it| self.note(entry.key, it, only, &mut notes));
        }
        notes
    }
}

pub(crate) struct ReferenceCheck {
    pub observer: Observer,
    targets: Spill,
    links: Spill,
    pairs: Spill,
    pub references: u64,
}

enum Candidate {
    Link {
        key: String,
        holder: String,
        reference: usize,
    },
    /// A relationship document, and the earlier one with the same fingerprint.
    Repeat {
        holder: String,
        original: String,
    },
}

impl Bucket {
    /// `None` for a bucket without references.
    pub(crate) async fn reference_check(&self) -> Result<Option<ReferenceCheck>> {
        let observer = Observer { bucket: self.clone(), snapshot: self.snapshot().await? };
        blocking(move || {
            let (targets, links, pairs) = Default::default();
            let any = !observer.snapshot.relations().references().is_empty();
            Ok(any.then_some(ReferenceCheck { observer, targets, links, pairs, references: 0 }))
        })
        .await
    }
}

impl ReferenceCheck {
    pub fn add(&mut self, notes: &Notes) -> Result<()> {
        self.references += notes.references;
        self.targets.append(&notes.targets)?;
        self.links.append(&notes.links)?;
        self.pairs.append(&notes.pairs)
    }

    /// Adds the documents of the writes that happened.
    pub async fn add_written(&mut self, writes: &[Write], outcomes: &[Outcome]) -> Result<()> {
        let mut batch = Batch::default();
        for (Write { key, text, .. }, outcome) in writes.iter().zip(outcomes) {
            if let (Some(text), Outcome::Created(_) | Outcome::Replaced(_)) = (text, outcome) {
                batch.push(key, "", text);
            }
        }
        let (observer, Observer { bucket, snapshot }) = (self.observer.clone(), &self.observer);
        let work =
            move |reader: &Reader<'_>| Ok(observer.notes(reader, &batch, &Filter::default()));
        let notes = bucket.with_reader(snapshot.clone(), work).await?;
        self.add(&notes)
    }

    /// Reads the bucket for itself. A resumed operation needs this, as its earlier notes are gone.
    pub async fn add_bucket(
        &mut self,
        only: Filter,
        split: Option<Split>,
        progress: &Progress,
    ) -> Result<()> {
        let (observer, bucket) = (self.observer.clone(), self.observer.bucket.clone());
        let work =
            move |reader: &Reader<'_>, batch: &Batch| Ok(observer.notes(reader, batch, &only));
        let mut parts = bucket.scan(Selection::All(split), progress).await?.map(work);
        while let Some(notes) = parts.try_next().await? {
            self.add(&notes)?;
        }
        Ok(())
    }

    /// Every fault, each with one example.
    pub fn faults(self, progress: &Progress) -> Results<Vec<Broken>> {
        let (observer, check, progress) = (self.observer.clone(), Arc::new(self), progress.clone());
        let work = move |bin| progress.check_cancelled().and_then(|()| check.candidates(bin));
        let bins = parallel::ordered(stream::iter(0..BINS).map(Ok), work);
        let candidates = bins.map_ok(|candidates| stream::iter(candidates).map(Ok)).try_flatten();
        let recheck = move |candidates: Vec<Result<Candidate>>| {
            let observer = observer.clone();
            async move { observer.recheck(candidates.into_iter().collect::<Result<_>>()?).await }
        };
        candidates.chunks(CANDIDATES_PER_RECHECK).then(recheck).boxed()
    }

    pub async fn report(self, progress: &Progress) -> Result<ReferenceReport> {
        let mut report = ReferenceReport { references: self.references, ..Default::default() };
        let mut faults = self.faults(progress);
        while let Some(part) = faults.try_next().await? {
            part.into_iter().for_each(|broken| report.add(broken));
        }
        Ok(report)
    }

    fn candidates(&self, bin: usize) -> Result<Vec<Candidate>> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (mut targets, mut links) = (HashSet::<_, ahash::RandomState>::default(), Vec::new());
        self.targets.read(bin, |record| _ = targets.insert(record.hash))?;
        self.links.read(bin, |Record { hash, reference, holder, key }| {
            links.extend((!targets.contains(&hash)).then(|| (text(key), text(holder), reference)));
        })?;
        // Those with the same target are then rechecked by one read.
        links.sort_unstable();
        let link = |(key, holder, reference)| Candidate::Link { key, holder, reference };
        let mut candidates: Vec<_> = links.into_iter().map(link).collect();

        let (mut seen, mut repeated) = (targets, HashMap::<_, Vec<String>>::new());
        seen.clear();
        self.pairs.read(bin, |record| {
            if !seen.insert(record.hash) {
                repeated.entry(record.hash).or_default();
            }
        })?;
        if !repeated.is_empty() {
            self.pairs.read(bin, |it| {
                repeated.get_mut(&it.hash).into_iter().for_each(|keys| keys.push(text(it.holder)))
            })?;
        }
        for mut keys in repeated.into_values() {
            keys.sort_unstable();
            keys.dedup();
            let repeat = |holder: &String| Candidate::Repeat {
                holder: holder.clone(),
                original: keys[0].clone(),
            };
            candidates.extend(keys[1..].iter().map(repeat));
        }
        Ok(candidates)
    }
}

impl Observer {
    async fn recheck(&self, mut candidates: Vec<Candidate>) -> Result<Vec<Broken>> {
        let Self { bucket, snapshot } = self;
        let references = snapshot.relations().references();
        let (mut links, mut originals) = (Vec::new(), Vec::new());
        for candidate in &candidates {
            match candidate {
                Candidate::Link { key, reference, .. } => links.push((*reference, key.as_str())),
                Candidate::Repeat { original, .. } => originals.push(original.as_str()),
            }
        }
        let targets = bucket.follow(snapshot, links, Text::Unwanted).await?;
        let others = bucket.load_keys(snapshot, originals, Text::Unwanted).await?;
        let fault = |candidate: &Candidate| match candidate {
            Candidate::Link { key, holder, reference } => {
                let reference = &references[*reference];
                Broken::link(reference, holder, key, targets.schema_under(reference, key))
            }
            Candidate::Repeat { holder, original } => {
                Some(Broken::duplicate(others.get(original)?.schema.as_deref()?, holder, original))
            }
        };
        candidates.retain(|candidate| fault(candidate).is_some());

        let holders: Vec<_> = candidates.iter().map(Candidate::holder).collect();
        let holders = bucket.load_keys(snapshot, holders, Text::Unwanted).await?;
        let still_holds = |candidate: &&Candidate| {
            holders.get(candidate.holder()).is_some_and(|now| match candidate {
                Candidate::Link { key, reference, .. } => {
                    now.keys(&[*reference]).any(|own| own == key)
                }
                Candidate::Repeat { original, .. } => {
                    now.fingerprint.is_some() && now.fingerprint == others[original].fingerprint
                }
            })
        };
        Ok(candidates.iter().filter(still_holds).filter_map(fault).collect())
    }
}

impl Candidate {
    /// The document at fault.
    fn holder(&self) -> &str {
        match self {
            Self::Link { holder, .. } | Self::Repeat { holder, .. } => holder,
        }
    }
}

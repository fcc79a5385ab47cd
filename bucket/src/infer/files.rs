//! Infers schemas from the documents in files.

use std::collections::HashSet;
use std::pin::pin;

use docschema_core::infer::{Options, Survey};
use docschema_core::json::Document;
use docschema_core::schema::bson::Types;
use docschema_core::select::Sample;
use futures_util::TryStreamExt;
use serde_json::Value;

use super::merged;
use crate::input::{Chunk, Input};
use crate::scan::sampler::HashSampler;
use crate::{Result, parallel};

/// Each survey meets every field anew, which for varied documents costs as much as reading a chunk.
const CHUNKS_PER_SURVEY: usize = 4;

pub async fn survey_file(input: Input, options: &Options) -> Result<Survey> {
    let shared = options.clone();
    let work = move |run: Vec<Chunk>| {
        let mut survey = Survey::new(shared.clone());
        for record in run.iter().flat_map(Chunk::records) {
            survey.add(&record.document()?)?;
        }
        Ok(survey)
    };
    let runs = input.chunks().try_chunks(CHUNKS_PER_SURVEY).map_err(|error| error.1);
    merged(options, parallel::ordered(runs, work)).await
}

/// Shows the survey which of its sample values are keys, in a file whose keys are in `field`.
pub async fn find_targets_in(input: Input, field: &str, survey: &mut Survey) -> Result<()> {
    let wanted: HashSet<String> = survey.possible_keys().into_iter().map(str::to_owned).collect();
    let field = field.to_owned();
    let work = move |chunk: Chunk| {
        let target = |text: &[u8]| {
            let key = match Document::parse(text).ok()?.member(&field)? {
                Value::String(key) => key,
                other => other.to_string(),
            };
            wanted.contains(&key).then(|| (key, text.to_vec()))
        };
        Ok(chunk.records().filter_map(|record| target(record.text)).collect::<Vec<_>>())
    };
    let mut parts = pin!(parallel::ordered(input.chunks(), work));
    while let Some(part) = parts.try_next().await? {
        for (key, text) in part {
            survey.add_target(&key, &Document::parse(&text)?, None);
        }
    }
    Ok(())
}

/// Samples documents at random from files of unknown length.
pub struct FileSampler {
    read: u64,
    /// Each document with its place.
    sampler: HashSampler<(u64, Vec<u8>, Option<Types>)>,
}

impl FileSampler {
    pub fn new(sample: Sample) -> Result<Self> {
        Ok(Self { read: 0, sampler: HashSampler::new(sample)? })
    }

    pub async fn add(&mut self, input: Input) -> Result<()> {
        let mut chunks = pin!(input.chunks());
        while let Some(chunk) = chunks.try_next().await? {
            for record in chunk.records() {
                self.read += 1;
                self.sampler.offer(&self.read.to_le_bytes(), || {
                    record.document()?;
                    Ok((self.read, record.text.to_vec(), record.types().cloned()))
                })?;
            }
        }
        Ok(())
    }

    pub fn survey(self, options: &Options) -> Result<Survey> {
        let mut survey = Survey::new(options.clone());
        for (_, text, types) in self.sampler.into_sorted() {
            let mut document = Document::parse(&text)?;
            types.iter().for_each(|types| types.label_as_exported(&mut document));
            survey.add(&document)?;
        }
        Ok(survey)
    }
}

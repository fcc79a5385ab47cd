//! Infers schemas from a bucket's documents.

mod files;
mod targets;

use std::pin::pin;

use docschema_api::{ExportFormat, ExportRequest, InferRequest};
use docschema_core::infer::{Inferred, Options, Survey};
use docschema_core::json::{self, Document};
use docschema_core::select::Sample;
use docschema_core::set::{Settings, Tags};
use docschema_store::Batch;
use futures_util::{Stream, TryStreamExt};
use serde_json::Value;

pub use files::{FileSampler, find_targets_in, survey_file};

use crate::scan::{self, Selection};
use crate::snapshot::corrupt;
use crate::stored::Reader;
use crate::{Bucket, Progress, Result, parallel};

/// Runs of documents are cut by size and merged in order, so the number of cores changes nothing.
async fn merged(options: &Options, parts: impl Stream<Item = Result<Survey>>) -> Result<Survey> {
    let (mut survey, mut parts) = (Survey::new(options.clone()), pin!(parts));
    while let Some(part) = parts.try_next().await? {
        survey.merge(part)?;
    }
    Ok(survey)
}

impl Bucket {
    pub async fn infer(&self, request: InferRequest, progress: &Progress) -> Result<Inferred> {
        let mut settings = self.snapshot().await?.catalog.settings().clone();
        if let Some(field) =
            request.kind_field.clone().filter(|field| *field != settings.kind_field)
        {
            settings = Settings { kind_field: field, ..Settings::default() };
        }
        self.infer_where(request, settings, |_, _| true, progress).await
    }

    /// Reads tags as `settings` say, which need not be the bucket's yet.
    pub(crate) async fn infer_where(
        &self,
        InferRequest { kind, sample, seed, no_enums, .. }: InferRequest,
        settings: Settings,
        chosen: fn(&Tags<'_>, &Settings) -> bool,
        progress: &Progress,
    ) -> Result<Inferred> {
        let kind_field = Some(settings.kind_field.clone());
        let options = Options { kind_field, kind, enums: !no_enums, stored: true };
        let shared = (options.clone(), settings.clone());
        let work = move |reader: &Reader<'_>, batch: &Batch| {
            let (options, settings) = &shared;
            let mut survey = Survey::new(options.clone());
            for entry in scan::data(batch) {
                let document = reader.open_typed(entry).map_err(corrupt(entry.key))?;
                let tags = Tags::of(&document, settings);
                if !tags.deleted && chosen(&tags, settings) {
                    survey.add(&document)?;
                }
            }
            Ok(survey)
        };
        let sample = sample.map(|size| Selection::Sample(Sample { size, seed }));
        let scan = self.scan(sample.unwrap_or(Selection::IN_ORDER), progress).await?;
        let mut survey = merged(&options, scan.map(work)).await?;
        self.find_targets(&mut survey, &settings, progress).await?;
        parallel::blocking(move || Ok(survey.finish())).await
    }

    /// The Avro schema of an export's documents. It covers all splits, so that they share one.
    pub async fn export_avro(&self, request: ExportRequest, progress: &Progress) -> Result<Value> {
        let options = Options { kind_field: None, ..Options::default() };
        let shared = options.clone();
        let work = move |lines: Vec<u8>| {
            let mut survey = Survey::new(shared.clone());
            for line in json::lines::split(&lines) {
                survey.add(&Document::parse(line)?)?;
            }
            Ok(survey)
        };
        let format = Some(ExportFormat::PlainJson);
        let pieces =
            self.export(ExportRequest { split: None, format, ..request }, progress).await?.pieces;
        Ok(merged(&options, parallel::ordered(pieces, work)).await?.avro(&self.name))
    }
}

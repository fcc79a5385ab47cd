//! Answers the editor's questions with the engine, away from the page's thread.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::error::Error;
use std::sync::Arc;

use docschema_api::BucketHistory;
use docschema_core::compat::{self, CheckError, Comparison, Report, Rule};
use docschema_core::evolution::{DraftError, Plan, Review};
use docschema_core::infer::{self, Survey};
use docschema_core::json::Document;
use docschema_core::migrate::Proposal;
use docschema_core::relations::Relations;
use docschema_core::schema::{Schema, SchemaError};
use docschema_core::set::{self, Catalog, Finding};
use docschema_core::version::Version;
use docschema_web_model::analysis::{
    CompareTexts, CompareVersions, Examine, Fault, InferSchema, ListReferences, ProposeSteps,
    Question, Reference, ReviewDraft, Validity,
};
use docschema_web_model::analysis::{HeldKey, ListKeys};
use docschema_web_model::import;
use docschema_web_model::usage::WriteUsage;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// Keeps a bucket's history, and the validators compiled from it, between questions.
#[wasm_bindgen]
pub struct Analyst(Arc<Catalog>, OnceCell<Relations>);

#[wasm_bindgen]
impl Analyst {
    #[wasm_bindgen(constructor)]
    pub fn new(bucket: Option<String>) -> Result<Self, JsError> {
        let bucket: Option<BucketHistory> =
            bucket.as_deref().map(serde_json::from_str).transpose()?;
        let (history, settings) = bucket.map(|it| (it.history, it.settings)).unwrap_or_default();
        Ok(Self(Arc::new(Catalog::new(history, settings)), OnceCell::new()))
    }

    pub fn answer(&self, name: &str, question: &str) -> Result<String, JsError> {
        match name {
            ReviewDraft::NAME => reply(question, |asked: ReviewDraft| self.review(&asked)),
            CompareTexts::NAME => reply(question, |asked: CompareTexts| compare_texts(&asked)),
            CompareVersions::NAME => reply(question, |asked: CompareVersions| self.compare(&asked)),
            Examine::NAME => reply(question, |Examine(documents)| {
                documents.iter().map(|text| self.examine(text)).collect()
            }),
            InferSchema::NAME => {
                reply(question, |InferSchema(text)| infer(&text).map_err(|error| error.to_string()))
            }
            ProposeSteps::NAME => reply(question, |asked: ProposeSteps| {
                self.propose(&asked).map_err(|error| error.to_string())
            }),
            ListKeys::NAME => {
                reply(question, |ListKeys(text)| self.keys(&text).unwrap_or_default())
            }
            ListReferences::NAME => reply(question, |ListReferences| self.references()),
            WriteUsage::NAME => reply(question, |asked: WriteUsage| asked.answer(&self.0)),
            _ => Err(JsError::new(&format!("no question is named {name}"))),
        }
    }
}

impl Analyst {
    fn review(&self, ReviewDraft { name, text }: &ReviewDraft) -> Result<Review, Fault> {
        let draft = Schema::parse(text.as_bytes()).map_err(in_new)?;
        match Plan::new(self.0.clone(), name, draft, false) {
            Ok(plan) => Ok(plan.review(None)),
            Err(DraftError::Schema(error)) => Err(in_new(error)),
            Err(other) => Err(unplaced(&other)),
        }
    }

    fn compare(
        &self,
        CompareVersions { name, from, to }: &CompareVersions,
    ) -> Result<Report, Fault> {
        let schema = |version: &Version| {
            let release = self.0.release(name, Some(&version.to_string()));
            release.map(set::Release::schema).map_err(|error| unplaced(&error))
        };
        let rule = Rule { policy: self.0.settings().policy(name), ..Rule::default() };
        let mut report =
            compat::check(&schema(from)?, &schema(to)?, set::OPTIONS, rule).map_err(in_either)?;
        // Every version has a title of its own, which is no news.
        report.changes.retain(|change| change.new.pointer != "/title");
        // Advice is on how to publish, and both versions are published.
        report.changes.iter_mut().for_each(|change| change.advice = None);
        Ok(report)
    }

    fn propose(
        &self,
        ProposeSteps { name, from, text, renames }: &ProposeSteps,
    ) -> Result<Proposal, Box<dyn Error>> {
        let old = self.0.release(name, Some(&from.to_string()))?.schema();
        let new =
            Schema::parse(text.as_bytes())?.with_resources(self.0.history().set().resources());
        Ok(renames.propose(&old, &new)?)
    }

    /// Only those of the current versions.
    fn references(&self) -> Vec<Reference> {
        let (relations, history) = (self.relations(), self.0.history());
        let roles =
            history.set().names().filter_map(|name| relations.role_of(history.current(name)?));
        let mut found = BTreeSet::new();
        for index in roles.flat_map(|role| relations.by_field(role).into_values().flatten()) {
            let reference = &relations.references()[index];
            found.extend(reference.targets.iter().map(|target| Reference {
                schema: reference.schema.clone(),
                field: reference.path.to_string(),
                target: target.clone(),
            }));
        }
        found.into_iter().collect()
    }

    fn keys(&self, text: &str) -> Option<Vec<HeldKey>> {
        let (relations, document) = (self.relations(), Document::parse(text.as_bytes()).ok()?);
        let links = relations.role_for(&self.0.tags(&document), &document)?.links(&document);
        let held = links.iter().filter_map(|link| {
            let reference = &relations.references()[link.reference];
            let issue = link.issue(&document, reference.complaint(&link.key, None)?);
            Some(HeldKey { key: link.key.to_string(), targets: reference.targets.clone(), issue })
        });
        Some(held.collect())
    }

    fn relations(&self) -> &Relations {
        self.1.get_or_init(|| Relations::new(self.0.clone()))
    }

    fn examine(&self, text: &str) -> Validity {
        let document = match Document::parse(text.as_bytes()) {
            Ok(document) => document,
            Err(error) => return Validity::Unreadable(error.to_string()),
        };
        match self.0.examine(&document) {
            Finding::Untagged | Finding::Deleted => Validity::Untagged,
            Finding::Unresolved(cause) => Validity::Unreadable(cause.to_string()),
            Finding::Valid(_) => Validity::Checked(Vec::new()),
            Finding::Invalid(_, issues) => Validity::Checked(issues),
        }
    }
}

fn reply<Q: Question + DeserializeOwned>(
    question: &str,
    answer: impl FnOnce(Q) -> Q::Answer,
) -> Result<String, JsError> {
    Ok(serde_json::to_string(&answer(serde_json::from_str(question)?))?)
}

fn infer(text: &str) -> Result<(u64, Value), Box<dyn Error>> {
    let mut survey =
        Survey::new(infer::Options { kind_field: None, stored: true, ..Default::default() });
    for document in import::documents(text)? {
        survey.add(&Document::parse(document.to_string().as_bytes())?)?;
    }
    Ok((survey.documents(), survey.finish().schema()))
}

fn compare_texts(CompareTexts { old, new }: &CompareTexts) -> Result<Comparison, Fault> {
    compat::compare_texts(old, new, set::OPTIONS, Rule::default()).map_err(in_either)
}

fn in_either(error: CheckError) -> Fault {
    match error {
        CheckError::Old(error) => in_old(error),
        CheckError::New(error) => in_new(error),
    }
}

fn in_new(SchemaError { cause, position, .. }: SchemaError) -> Fault {
    Fault { cause, position, in_old: false }
}

fn in_old(error: SchemaError) -> Fault {
    Fault { in_old: true, ..in_new(error) }
}

fn unplaced(error: &dyn Error) -> Fault {
    Fault { cause: error.to_string(), ..Fault::default() }
}

//! A diagram of the references that lead from one bucket to another.

use std::collections::BTreeSet;

use docschema_api::DatabaseRelations;
use docschema_core::audit::Finding;
use docschema_web_model::analysis::Reference;
use docschema_web_model::route::{Page, Route};
use leptos::prelude::*;

use super::health::{Health, Survey};
use crate::client;
use crate::fetched::Fetched;
use crate::ui::diagram::diagram;

#[component]
pub fn References(survey: Survey, adopted: Trigger) -> impl IntoView {
    let found = Fetched::new(move || {
        adopted.track();
        client::all_relations()
    });
    found.show(move |found: &DatabaseRelations| {
        let across = found.references.iter().filter(|it| it.bucket != it.target_bucket).map(|it| {
            Reference {
                schema: it.bucket.clone(),
                field: field(&it.bucket, &it.schema, &it.path),
                target: it.target_bucket.clone(),
            }
        });
        let references = Vec::from_iter(across.collect::<BTreeSet<_>>());
        if references.is_empty() {
            return ().into_any();
        }
        let health = survey.health.read();
        let faults = |bucket: &str, own: &str| {
            let is_own = |Finding { cause, .. }: &&Finding| {
                let place = cause.schema.as_ref().zip(cause.field.as_ref());
                place.is_some_and(|(schema, path)| field(bucket, schema, path) == own)
            };
            let history = health.get(bucket).and_then(Health::history);
            history.into_iter().flat_map(|it| &it.findings).filter(is_own).cloned().collect()
        };
        let href = |bucket: &str| Route::Bucket(bucket.to_owned(), Page::Overview).href();
        view! {
            <section aria-label="References across buckets">
                <h2>"References across buckets"</h2>
                {diagram(&references, &href, &faults)}
            </section>
        }
        .into_any()
    })
}

/// A schema that is named after its bucket goes without saying.
fn field(bucket: &str, schema: &str, path: &str) -> String {
    if schema == bucket { path.to_owned() } else { format!("{schema}: {path}") }
}

//! The fields that the stored documents of each kind really have.

use docschema_api::InferRequest;
use docschema_core::infer::{FieldReport, Inferred, InferredKind, schema_name};
use docschema_web_model::route::{Page, Route};
use leptos::prelude::*;

use super::open_as_draft;
use crate::bucket::Bucket;
use crate::navigation;
use crate::scan::Scan;
use crate::ui::chart::meter;
use crate::ui::{Tone, badge, digits, empty, heading, icon, others, percent};

const MAX_ROWS: usize = 1000;
/// The length of a full bar, in steps too small to see.
const WHOLE: f64 = 1000.0;

#[component]
pub fn Fields(bucket: Bucket) -> impl IntoView {
    let scan = Scan::new(move |sample, watch| {
        let (client, lacks_kinds) = (bucket.client(), untrack(|| bucket.lacks_kinds()));
        async move {
            let guess = if lacks_kinds { client.clone().likely_kind_field().await? } else { None };
            let kind_field = guess.map(str::to_owned);
            client
                .infer(InferRequest { sample, kind_field, ..InferRequest::default() }, watch)
                .await
        }
    });
    let actions = view! { <div class="actions">{scan.buttons("Read")}</div> };
    view! {
        {heading("Fields".into(), actions.into_any())}
        <div class="page" tabindex="0">{scan.show(move |inferred| kinds(bucket, inferred))}</div>
    }
}

fn kinds(bucket: Bucket, inferred: &Inferred) -> AnyView {
    let Route::Bucket(_, Page::Fields { kind }) = navigation::current() else {
        return ().into_any();
    };
    let largest = || inferred.kinds.iter().max_by_key(|each| each.documents);
    let asked = kind.and_then(|kind| inferred.kinds.iter().find(|each| name_of(each) == kind));
    let Some(open) = asked.or_else(largest) else {
        let advice = "Once documents are stored, this shows which fields they have, and how often.";
        return empty("fields", "No documents yet", advice, ().into_any());
    };
    let link = |each: &InferredKind| {
        let href = bucket.href(Page::Fields { kind: Some(name_of(each).into()) });
        let current = (each.kind == open.kind).then_some("page");
        view! {
            <a class="button" href=href aria-current=current>
                {name_of(each).to_owned()}<span class="muted">{digits(each.documents)}</span>
            </a>
        }
    };
    let name = schema_name(open.kind.as_deref().unwrap_or(&bucket.name()));
    let schema = format!("{:#}", open.schema);
    view! {
        <section aria-label="Fields">
            <header>
                <nav class="pills grow" aria-label="Kinds">
                    {inferred.kinds.iter().map(link).collect_view()}
                </nav>
                <button
                    type="button"
                    on:click=move |_| open_as_draft(bucket, name.clone(), &schema)
                >
                    {icon("infer")}
                    "Draft a schema from this"
                </button>
            </header>
            <table class="card presence">
                <thead>
                    <tr>
                        <th>"Field"</th>
                        <th>"Types"</th>
                        <th>"Present in"</th>
                        <th>"Examples"</th>
                    </tr>
                </thead>
                <tbody>{open.fields.iter().take(MAX_ROWS).map(row).collect_view()}</tbody>
            </table>
            {others(open.fields.len(), MAX_ROWS)}
        </section>
    }
    .into_any()
}

fn name_of(kind: &InferredKind) -> &str {
    kind.kind.as_deref().unwrap_or("(no kind)")
}

fn row(FieldReport { path, presence, types, samples, .. }: &FieldReport) -> AnyView {
    let is_mixed = types.iter().filter(|name| *name != "null").count() > 1;
    let tone = if is_mixed { Tone::Caution } else { Tone::Plain };
    let samples = samples.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    view! {
        <tr>
            <th scope="row"><code>{path.clone()}</code></th>
            <td>{types.iter().map(|name| badge(tone, name)).collect_view()}</td>
            <td>
                <div class="share">
                    {meter(&[(None, (presence * WHOLE).ceil() as u64)], WHOLE as u64)}
                    {percent(*presence)}
                </div>
            </td>
            <td class="muted" title=samples.clone()>{samples.clone()}</td>
        </tr>
    }
    .into_any()
}

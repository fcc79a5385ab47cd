//! What became of each field of a schema, from version to version.

use docschema_core::migrate::{Event, Lineage, Stage, Trail};
use docschema_web_model::route::Tab;
use leptos::prelude::*;

use super::schema_heading;
use crate::bucket::Bucket;
use crate::fetched::Fetched;
use crate::ui::controls::field_search;
use crate::ui::report::field_name;
use crate::ui::{Tone, badge};

const MAX_ROWS: usize = 300;

#[component]
pub fn FieldLineage(bucket: Bucket, name: String) -> impl IntoView {
    let (own, search) = (name.clone(), RwSignal::new(String::new()));
    let lineage = Fetched::new(move || bucket.client().lineage(own.clone()));
    let content = lineage.show(move |lineage| table(lineage, &search.read().to_lowercase()));
    view! {
        {schema_heading(bucket, &name, &Tab::Lineage, field_search(search))}
        <div class="page" tabindex="0">{content}</div>
    }
}

fn table(Lineage { fields, .. }: &Lineage, search: &str) -> AnyView {
    let matches = |trail: &&Trail| {
        trail.stages.iter().any(|it| field_name(&it.path).to_lowercase().contains(search))
    };
    let found: Vec<&Trail> = fields.iter().filter(matches).collect();
    view! {
        <table class="card lineage">
            <thead><tr><th>"Field"</th><th>"Its history"</th></tr></thead>
            <tbody>
                {found.iter().take(MAX_ROWS).filter_map(|trail| row(trail)).collect_view()}
            </tbody>
        </table>
        {(found.len() > MAX_ROWS).then(|| view! { <p class="muted">"Search to see the others."</p> })}
    }
    .into_any()
}

fn row(Trail { stages }: &Trail) -> Option<AnyView> {
    let last = stages.last()?;
    let row = view! {
        <tr>
            <th scope="row" class:gone={last.event == Event::Removed}>
                <code>{field_name(&last.path)}</code>
            </th>
            <td><ol>{stages.iter().filter_map(event).collect_view()}</ol></td>
        </tr>
    };
    Some(row.into_any())
}

fn event(Stage { version, event, from, expression, .. }: &Stage) -> Option<AnyView> {
    let sources = || Some(from.iter().map(|path| field_name(path)).collect::<Vec<_>>().join(", "));
    let (tone, words, detail) = match event {
        Event::Kept => return None,
        Event::Added => (Tone::Plain, "added", None),
        Event::Renamed => (Tone::Caution, "renamed from ", sources()),
        Event::Moved => (Tone::Caution, "moved from ", sources()),
        Event::Defaulted => (Tone::Caution, "filled in where missing", None),
        Event::Converted => (Tone::Caution, "converted", None),
        Event::Computed => (Tone::Caution, "computed as ", expression.clone()),
        Event::Removed => (Tone::Bad, "removed", None),
    };
    Some(view! { <li>{badge(tone, version)} " " {words} <code>{detail}</code></li> }.into_any())
}

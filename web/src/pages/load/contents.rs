//! The first documents of a file, and the schema inferred from them all.

use docschema_api::{FilePreview, LeftOut};
use docschema_core::infer::FieldReport;
use docschema_web_model::search::cell;
use leptos::prelude::*;
use serde_json::Value;

use crate::ui::{Tone, count, notice, others, percent, prose};

const MAX_COLUMNS: usize = 30;
const MAX_FIELDS: usize = 100;
const MAX_ERRORS: usize = 10;

pub fn contents(preview: &FilePreview) -> AnyView {
    let FilePreview { documents, first, schema, fields, unreadable, errors, .. } = preview;
    let mut columns: Vec<&String> = Vec::new();
    for name in first.iter().filter_map(Value::as_object).flat_map(|members| members.keys()) {
        if columns.len() < MAX_COLUMNS && !columns.contains(&name) {
            columns.push(name);
        }
    }
    let row = |document: &Value| {
        let own = |name: &&String| {
            let value = document.get(name).map(cell);
            view! { <td data-label=name.to_string() class:unset=value.is_none()>{value.clone()}</td> }
        };
        view! { <tr>{columns.iter().map(own).collect_view()}</tr> }
    };
    let trouble = (*unreadable > 0).then(|| {
        let title = format!("{} cannot be read", count(*unreadable, "row"));
        let advice = "An import leaves them out, and lets you download them.";
        (notice(Tone::Caution, &title, advice), causes(errors, *unreadable))
    });
    let shown = match first.len() as u64 {
        shown if shown < *documents => {
            format!("The first {shown} of {}.", count(*documents, "document"))
        }
        _ => format!("{}.", count(*documents, "document")),
    };
    view! {
        <section aria-label="Preview">
            <h2>"Preview"</h2>
            <p class="muted">{shown}</p>
            {trouble}
            <div class="card sheet" role="region" aria-label="First documents" tabindex="0" hidden=first.is_empty()>
                <table>
                    <thead>
                        <tr>{columns.iter().map(|name| view! { <th>{name.to_string()}</th> }).collect_view()}</tr>
                    </thead>
                    <tbody>{first.iter().map(row).collect_view()}</tbody>
                </table>
            </div>
        </section>
        <section aria-label="Inferred schema" hidden=first.is_empty()>
            <h2>"Inferred schema"</h2>
            <ul class="terms">{fields.iter().take(MAX_FIELDS).map(field).collect_view()}</ul>
            {others(fields.len(), MAX_FIELDS)}
            <details>
                <summary>"As JSON Schema"</summary>
                <pre class="card mono" tabindex="0">{format!("{schema:#}")}</pre>
            </details>
        </section>
    }
    .into_any()
}

fn field(FieldReport { path, types, presence, .. }: &FieldReport) -> AnyView {
    let share = (*presence < 1.0).then(|| format!(", in {}", percent(*presence)));
    view! { <li><code>{path.clone()}</code><span class="muted">{types.join(" or ")}{share}</span></li> }
        .into_any()
}

/// Why the first few of `total` rows are left out.
pub fn causes(errors: &[LeftOut], total: u64) -> AnyView {
    let mut errors = Vec::from_iter(errors);
    errors.sort_by_key(|it| it.line);
    let shown = errors.iter().take(MAX_ERRORS).map(|it| view! { <li>{prose(&it.error)}</li> });
    view! {
        <ul class="left-out">{shown.collect_view()}</ul>
        {others(total as usize, errors.len().min(MAX_ERRORS))}
    }
    .into_any()
}

//! The rows of a search. Those of one schema have its fields as columns.

use docschema_api::ListedDocument;
use docschema_core::json::Document;
use docschema_core::select::{Search, Status};
use docschema_core::validate::Segment;
use docschema_web_model::analysis::{Examine, Validity};
use docschema_web_model::search::{cell, columns, is_data, status_names};
use leptos::prelude::*;
use serde_json::{Map, Value};

use super::results::Results;
use crate::analyst::analyse;
use crate::bucket::Bucket;
use crate::pages::document::validity_badge;
use crate::ui::{Tone, badge};

const PREVIEW_FIELDS: usize = 5;

pub fn table(bucket: Bucket, results: Results, search: Memo<Search>) -> AnyView {
    let analysis = analyse(Some(bucket), move || {
        Some(Examine(results.rows.read().iter().map(|it| it.document.get().to_owned()).collect()))
    });
    let fields = Memo::new(move |_| {
        let schema = search.read().schema.clone();
        let members = |row: &ListedDocument| serde_json::from_str(row.document.get()).ok();
        let documents: Vec<_> = results.rows.read().iter().filter_map(members).collect();
        schema.map(|name| columns(&bucket.loaded().catalog, &name, &documents)).unwrap_or_default()
    });
    let head = move || {
        let fields = fields.get();
        let names = if fields.is_empty() { vec!["Content".to_owned()] } else { fields };
        names.into_iter().map(|name| view! { <th>{name}</th> }).collect_view()
    };
    let body = move || {
        // A document can match its schema and still hold a broken key.
        let fault = search.read().status.filter(|status| status.fault().is_some());
        let row = |(index, listed)| {
            let validity = Signal::derive(move || analysis.answer.get()?.get(index).cloned());
            row(bucket, listed, &fields.read(), validity, fault)
        };
        results.rows.read().iter().enumerate().map(row).collect_view()
    };
    view! {
        <div class="card sheet" role="region" aria-label="Documents found" tabindex="0">
            <table>
                <thead>
                    <tr>
                        <th>"Key"</th>
                        <th>{move || if fields.read().is_empty() { "Schema" } else { "Version" }}</th>
                        <th>"Validity"</th>
                        {head}
                    </tr>
                </thead>
                <tbody>{body}</tbody>
            </table>
        </div>
    }
    .into_any()
}

fn row(
    bucket: Bucket,
    listed: &ListedDocument,
    fields: &[String],
    validity: Signal<Option<Validity>>,
    fault: Option<Status>,
) -> AnyView {
    let (text, loaded) = (listed.document.get(), bucket.loaded());
    let document = Document::parse(text.as_bytes());
    let tags = document.as_ref().map(|it| loaded.catalog.tags(it)).unwrap_or_default();
    let schema = tags.schema_name(loaded.catalog.settings()).filter(|_| fields.is_empty());
    let members: Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
    let cells = if fields.is_empty() {
        let data = members.iter().filter(|(name, _)| is_data(name)).take(PREVIEW_FIELDS);
        let preview = data.map(|(name, value)| {
            view! { <span class="muted">{name.clone()}</span><span>{cell(value)}</span> }
        });
        view! { <td class="preview">{preview.collect_view()}</td> }.into_any()
    } else {
        let own = |name: &String| field_cell(name.clone(), members.get(name), validity);
        fields.iter().map(own).collect_view().into_any()
    };
    let standing = move || match fault {
        Some(fault) => Some(badge(Tone::Bad, status_names(fault).1.to_lowercase())),
        None => validity.get().as_ref().map(validity_badge),
    };
    view! {
        <tr>
            <th scope="row">{bucket.document_link(listed.key.clone())}</th>
            <td>
                {schema.map(|name| format!("{name} "))}
                <span class="muted">{tags.version.as_deref().map(str::to_owned)}</span>
            </td>
            <td>{standing}</td>
            {cells}
        </tr>
    }
    .into_any()
}

/// Marked, and titled with the cause, if the field has an issue.
fn field_cell(name: String, value: Option<&Value>, validity: Signal<Option<Validity>>) -> AnyView {
    let (is_absent, field) = (value.is_none(), Segment::Field(name.clone()));
    let issue = Memo::new(move |_| match validity.get()? {
        Validity::Checked(issues) => {
            issues.into_iter().find(|it| it.path.first() == Some(&field)).map(|it| it.message)
        }
        _ => None,
    });
    view! {
        <td
            data-label=name
            class:unset=move || is_absent && issue.read().is_none()
            class:faulty=move || issue.read().is_some()
            title=move || issue.get()
        >
            {value.map(cell)}
        </td>
    }
    .into_any()
}

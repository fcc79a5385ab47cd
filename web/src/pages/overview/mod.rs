//! A bucket at a glance: its schemas, how its documents stand, and its settings.

mod adopt;
mod audit;
mod create;
mod import;
mod kinds;
mod relations;
mod trend;

use docschema_api::AuditRequest;
use docschema_core::compat::Policy;
use docschema_core::set::{Release, Settings};
use docschema_web_model::route::{Page, Tab};
use leptos::prelude::*;

pub use adopt::{adopted_kinds, plan_table};

use crate::bucket::Bucket;
use crate::roles::{self, Role};
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::controls::Menu;
use crate::ui::{Dialog, Tone, badge, download, empty, heading, icon, published, toast};

const POLICIES: [(Policy, &str); 4] = [
    (Policy::Both, "Both ways"),
    (Policy::Backward, "Existing documents"),
    (Policy::Forward, "Existing readers"),
    (Policy::None, "Nothing"),
];

#[component]
pub fn Overview(bucket: Bucket) -> impl IntoView {
    let (naming, saving) = (RwSignal::new(false), Task::new());
    // It outlasts the dialog, which a stray Escape closes.
    let pasted = RwSignal::new(String::new());
    let names = Memo::new(move |_| bucket.schema_names());
    let changed = Trigger::new();
    let audit = Scan::new(move |sample, watch| {
        changed.track();
        // A new schema or kind changes how the documents stand.
        bucket.loaded();
        bucket.client().audit(AuditRequest { sample, ..AuditRequest::default() }, watch)
    });
    let save_set = move |_| {
        let set = serde_json::to_string_pretty(bucket.loaded().catalog.history().set());
        download(&format!("{}.schemas.json", bucket.name()), &set.unwrap_or_default());
    };
    let actions = view! {
        <div class="actions">
            <import::Import bucket />
            <Show when=move || !names.read().is_empty()>
                <button type="button" on:click=save_set>{icon("download")}"Download"</button>
            </Show>
            <button type="button" class="primary" on:click=move |_| naming.set(true)>
                {icon("plus")}
                "New schema"
            </button>
        </div>
    };
    let content = move || {
        if names.read().is_empty() {
            let advice = "Create one, import a schema set, or infer them from stored documents.";
            return empty("braces", "No schemas yet", advice, ().into_any());
        }
        view! {
            <section aria-label="Schemas">
                <h2>"Schemas"</h2>
                <table class="card">
                    <thead>
                        <tr>
                            <th>"Name"</th>
                            <th>"Version"</th>
                            <th>"Last change"</th>
                            <th title="What a minor version must keep working">"Protects"</th>
                            <th><span class="visually-hidden">"Links"</span></th>
                        </tr>
                    </thead>
                    <tbody>
                        {names.get().into_iter().map(|name| row(bucket, name, saving)).collect_view()}
                    </tbody>
                </table>
            </section>
        }
        .into_any()
    };
    view! {
        {heading(bucket.name(), actions.into_any())}
        <div class="page">
            {roles::explain(Role::Publish, bucket)}
            {saving.status()}
            {content}
            <audit::Audit bucket audit changed />
            <Show when=move || !names.read().is_empty()><trend::Trend bucket audit /></Show>
            <relations::Relations bucket audit />
            <Show when=move || !names.read().is_empty()><kinds::Kinds bucket /></Show>
        </div>
        <Dialog open=naming title="New schema">
            <create::NewSchema bucket pasted />
        </Dialog>
    }
}

fn row(bucket: Bucket, name: String, saving: Task) -> AnyView {
    let own = StoredValue::new(name.clone());
    let release = move || bucket.current(&own.read_value());
    let description = |release: Release| release.value["description"].as_str().map(str::to_owned);
    let change = move || {
        let publication = bucket.loaded().publication(&release()?)?.clone();
        Some(published(publication))
    };
    let policy = Signal::derive(move || {
        // A failed save puts the menu back.
        saving.problem.track();
        let policy = bucket.loaded().catalog.settings().policy(&own.read_value());
        POLICIES.iter().find(|(it, _)| *it == policy).map_or("", |(_, label)| label).to_owned()
    });
    let choose = move |chosen: String| {
        let policy = POLICIES.into_iter().find(|(_, label)| *label == chosen);
        let entry = policy.map(|(policy, _)| (own.get_value(), policy));
        change_settings(bucket, saving, move |settings| settings.policies.extend(entry));
    };
    let rollout = move || {
        let name = own.get_value();
        let link = view! {
            <a class="badge caution" href=bucket.schema_href(&name, Tab::Migration)>"rollout open"</a>
        };
        (bucket.loaded().catalog.open(&name).count() > 1).then_some(link)
    };
    let choices = POLICIES.map(|(_, label)| (label.to_owned(), label.to_owned())).to_vec();
    view! {
        <tr>
            <th scope="row">
                <a href=bucket.schema_href(&name, Tab::Edit)>{name.clone()}</a>
                <p class="muted">{move || release().and_then(description)}</p>
            </th>
            <td>{move || release().map(|release| badge(Tone::Plain, release.version))}" "{rollout}</td>
            <td>{change}</td>
            <td>
                <Menu
                    options=choices
                    value=policy
                    choose
                    attr:aria-label=format!("What {name} protects")
                    attr:disabled=move || roles::lacks(Role::Publish, bucket)
                />
            </td>
            <td class="links">
                <a href=bucket.schema_href(&name, Tab::HISTORY)>"History"</a>
                <a href=bucket.href(Page::documents_of(&name))>
                    "Documents"
                </a>
            </td>
        </tr>
    }
    .into_any()
}

fn change_settings(bucket: Bucket, task: Task, change: impl FnOnce(&mut Settings) + 'static) {
    task.start(bucket.client().change_settings(change), move |()| {
        bucket.reload(task, || toast(Tone::Good, "Settings saved"));
    });
}

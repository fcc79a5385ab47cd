//! Gives schemas to the documents that have none, after showing the plan.

use docschema_api::{AdoptAction, AdoptRequest, AdoptedKind, Adoption};
use leptos::prelude::*;

use super::kinds::OTHER_DOCUMENTS;
use crate::bucket::Bucket;
use crate::roles::{self, Role};
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::{Dialog, Tone, count, digits, icon, notice, toast};

#[component]
pub fn Adopt(bucket: Bucket, offered: Signal<bool>, changed: Trigger) -> impl IntoView {
    let (open, looking) = (RwSignal::new(false), Task::new());
    // It outlasts the dialog, so that closing that does not stop the stamping.
    let task = Task::for_rewriting(move || bucket.reload(looking, move || changed.notify()));
    view! {
        <button
            type="button"
            class="primary"
            hidden=move || !offered.get()
            disabled=move || roles::lacks(Role::Publish, bucket)
            on:click=move |_| open.set(true)
        >
            {move || icon(if task.is_running() { "spinner" } else { "infer" })}
            "Infer schemas"
        </button>
        <Dialog open title="Adopt the stored documents">
            <Adopting bucket open task changed />
        </Dialog>
    }
}

#[component]
fn Adopting(bucket: Bucket, open: RwSignal<bool>, task: Task, changed: Trigger) -> impl IntoView {
    let (stamp, sampled, field) =
        (RwSignal::new(false), StoredValue::new(None), RwSignal::new(None::<String>));
    let request = move |dry_run| {
        let (stamp, sample, kind_field) = (stamp.get(), sampled.get_value(), field.get());
        AdoptRequest { dry_run, stamp, sample, kind_field, ..AdoptRequest::default() }
    };
    let plan = Scan::new(move |sample, watch| {
        sampled.set_value(sample);
        bucket.client().adopt(request(true), watch)
    });
    let has_work = move || {
        let plan = plan.found.get().filter(|plan| {
            plan.stamp == stamp.get() && field.read().iter().all(|field| *field == plan.kind_field)
        });
        plan.is_some_and(|plan| adopted_kinds(&plan) > 0)
    };
    let adopt = move |_| {
        task.start(bucket.client().adopt(request(false), task.watcher()), move |done| {
            announce(&done);
            bucket.reload(task, move || {
                open.set(false);
                changed.notify();
            });
        });
    };
    let set_field = move |event| {
        field.set(Some(event_target_value(&event).trim().to_owned()).filter(|it| !it.is_empty()));
    };
    let shown_field = move || {
        field.get().or_else(|| Some(plan.found.get()?.kind_field.clone())).unwrap_or_default()
    };
    view! {
        <div class="stack">
            <p class="muted">
                "Each kind gets a schema that describes its documents. Refine it afterwards."
            </p>
            <label class="inline">
                "The kind is in the field"
                <input
                    prop:value=shown_field
                    disabled=move || bucket.loaded().catalog.settings().named_kinds().next().is_some()
                    on:change=set_field
                />
            </label>
            {plan.show(plan_table)}
            <label class="consent plain">
                <input type="checkbox" bind:checked=stamp />
                <span>
                    <strong>"Also stamp the documents."</strong>
                    " This writes the schema's name and version into each one listed. Otherwise none is changed."
                </span>
            </label>
            {task.status()}
            <footer>
                {move || plan.found.read().is_none().then(|| plan.buttons("Read"))}
                <button
                    type="button"
                    class="primary"
                    disabled=move || !has_work() || task.is_running()
                    on:click=adopt
                >
                    "Adopt"
                </button>
            </footer>
        </div>
    }
}

pub fn adopted_kinds(plan: &Adoption) -> u64 {
    plan.kinds.iter().filter(|kind| kind.action != AdoptAction::Skip).count() as u64
}

pub fn plan_table(plan: &Adoption) -> AnyView {
    if plan.kinds.is_empty() {
        return notice(Tone::Good, "Nothing to adopt", "Every document has a schema.");
    }
    let row =
        |AdoptedKind { kind, covers_rest, name, documents, action, variants, .. }: &AdoptedKind| {
            let step = match action {
                AdoptAction::Publish => format!("Publish {name} 1.0.0"),
                AdoptAction::Map => format!("Use the existing {name}"),
                AdoptAction::Skip => "Needs stamping".to_owned(),
            };
            let rest = match covers_rest {
                true if plan.kinds.len() == 1 => "All documents",
                true => OTHER_DOCUMENTS,
                false => "(none)",
            };
            let variants = variants.iter().filter(|_| *action == AdoptAction::Publish);
            let variants =
                variants.map(|it| view! { <p class="muted">{it.to_string()}</p> }).collect_view();
            view! {
                <tr>
                    <th scope="row">{kind.as_deref().unwrap_or(rest).to_owned()}</th>
                    <td>{digits(*documents)}</td>
                    <td>{step}{variants}</td>
                </tr>
            }
        };
    let has_kinds = plan.kinds.iter().any(|it| it.kind.is_some());
    let field = has_kinds.then(|| view! { ", by "<code>{plan.kind_field.clone()}</code> });
    view! {
        <table class="card">
            <thead>
                <tr>
                    <th>"Kind"{field}</th>
                    <th>"Documents"</th>
                    <th>"Plan"</th>
                </tr>
            </thead>
            <tbody>{plan.kinds.iter().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

fn announce(done: &Adoption) {
    let adopted = format!("Adopted {}", count(adopted_kinds(done), "kind"));
    match done.rejected {
        0 => toast(Tone::Good, adopted),
        left => toast(
            Tone::Caution,
            format!("{adopted}, but could not stamp {}", count(left, "document")),
        ),
    }
}

//! Gives schemas to the documents of every bucket, after showing the plan.

use std::collections::BTreeMap;

use docschema_api::{AdoptRequest, Adoption, ByBucket};
use leptos::prelude::*;

use super::health::Survey;
use crate::client;
use crate::pages::overview::{adopted_kinds, plan_table};
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::{Dialog, Tone, count, icon, notice, toast};

#[component]
pub fn AdoptAll(survey: Survey, adopted: Trigger) -> impl IntoView {
    // The task outlasts the dialog, so that closing that does not stop it.
    let (open, task) = (RwSignal::new(false), Task::new());
    let is_needless = move || {
        survey.health.read().values().all(|it| it.latest().is_some_and(|it| it.untagged == 0))
    };
    let is_forbidden = survey.listed.with_value(|listed| {
        listed.holder.is_some() && listed.roles.values().all(|role| role != "publish")
    });
    let then = Callback::new(move |()| {
        adopted.notify();
        survey.audit_all();
    });
    view! {
        <button
            type="button"
            hidden=is_needless
            disabled=move || is_forbidden || survey.task.is_running()
            on:click=move |_| open.set(true)
        >
            {move || icon(if task.is_running() { "spinner" } else { "infer" })}
            "Adopt all buckets"
        </button>
        <Dialog open title="Adopt all buckets">{adopting(open, task, then)}</Dialog>
    }
}

fn adopting(open: RwSignal<bool>, task: Task, then: Callback<()>) -> AnyView {
    let (sampled, refused) = (StoredValue::new(None), RwSignal::new(None));
    let request =
        move |dry_run| AdoptRequest { dry_run, sample: sampled.get_value(), ..Default::default() };
    let plan = Scan::new(move |sample, watch| {
        sampled.set_value(sample);
        client::adopt_all(request(true), watch)
    });
    let planned = move || plan.found.get().map_or(0, |plan| with_work(&plan).count() as u64);
    let adopt = move |_| {
        task.start(client::adopt_all(request(false), task.watcher()), move |done| {
            let adopted = format!("Adopted {}", count(with_work(&done).count() as u64, "bucket"));
            match done.errors.len() as u64 {
                0 => toast(Tone::Good, adopted),
                left => {
                    toast(Tone::Caution, format!("{adopted}, and left {}", count(left, "other")))
                }
            }
            open.set(open.get() && !done.errors.is_empty());
            refused.try_set(Some(done.errors));
            then.run(());
        });
    };
    let content = move || match refused.get() {
        Some(errors) => refusals(&errors),
        None => plan.show(tables),
    };
    view! {
        <div class="stack">
            <p class="muted">
                "Documents without a schema get one that they all match. No document is changed."
            </p>
            {content}
            {task.status()}
            <footer hidden=move || refused.read().is_some()>
                {move || plan.found.read().is_none().then(|| plan.buttons("Read"))}
                <button
                    type="button"
                    class="primary"
                    disabled=move || planned() == 0 || task.is_running()
                    on:click=adopt
                >
                    {move || format!("Adopt {}", count(planned(), "bucket"))}
                </button>
            </footer>
        </div>
    }
    .into_any()
}

fn with_work(plan: &ByBucket<Adoption>) -> impl Iterator<Item = &Adoption> {
    plan.buckets.values().filter(|adoption| adopted_kinds(adoption) > 0)
}

fn tables(plan: &ByBucket<Adoption>) -> AnyView {
    let listed = plan.buckets.iter().filter(|(_, adoption)| !adoption.kinds.is_empty());
    let tables: Vec<_> = listed
        .map(|(name, adoption)| {
            view! {
                <section class="stack planned" aria-label=name.clone()>
                    <h3>{name.clone()}</h3>
                    {plan_table(adoption)}
                </section>
            }
        })
        .collect();
    if tables.is_empty() && plan.errors.is_empty() {
        return notice(Tone::Good, "Nothing to adopt", "Every document has a schema.");
    }
    (tables, refusals(&plan.errors)).into_any()
}

fn refusals(errors: &BTreeMap<String, String>) -> AnyView {
    let refusal = |(name, cause): (&String, &String)| {
        notice(Tone::Bad, &format!("{name} cannot be adopted"), cause)
    };
    errors.iter().map(refusal).collect_view().into_any()
}

//! Steps for the documents that a search finds: proposed, tried on them all, run, and taken back.

use docschema_api::{FixAction, FixRequest, Fixed, Previewed, Rewritten};
use docschema_core::migrate::{Op, Step};
use docschema_core::select::{Search, Status};
use docschema_web_model::route::Page;
use docschema_web_model::search::status_names;
use docschema_web_model::steps::is_complete;
use leptos::prelude::*;

use super::documents::terms;
use super::not_found;
use crate::bucket::Bucket;
use crate::navigation;
use crate::roles::{self, Role};
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::chart::tile;
use crate::ui::outcome::not_rewritten;
use crate::ui::steps::{add_button, step_list};
use crate::ui::text::diff;
use crate::ui::{Tone, count, heading, notice, waiting};

/// A dry run, with the steps that it was given.
struct Trial {
    given: Option<Vec<Step>>,
    /// `None` while a step lacks something.
    fixed: Option<Fixed>,
}

#[component]
pub fn Fix(bucket: Bucket, search: Search) -> impl IntoView {
    let Some(name) = search.schema.clone().filter(|name| bucket.current(name).is_some()) else {
        return not_found("A fix is for the documents of one published schema.");
    };
    let title = format!("Fix {name}");
    let is_allowed = Memo::new(move |_| !roles::lacks(Role::Publish, bucket));
    let content = move || match is_allowed.get() {
        true => untrack(|| fixing(bucket, name.clone(), search.clone())),
        false => roles::explain(Role::Publish, bucket),
    };
    view! { {heading(title, ().into_any())}<div class="page">{content}</div> }.into_any()
}

fn fixing(bucket: Bucket, name: String, search: Search) -> AnyView {
    let at_field = |op| search.field.iter().map(|field| Step::new(op, field)).collect::<Vec<_>>();
    // Nothing is proposed for a field that no schema forbids.
    let first = (search.status == Some(Status::Undeclared)).then(|| at_field(Op::Remove));
    let blank = if search.status == Some(Status::Invalid) { at_field(Op::Compute) } else { vec![] };
    // The steps that leaving would not lose, and how many of this page's fixes still stand.
    let (settled, standing) = (RwSignal::new(first.clone()), RwSignal::new(0_u32));
    let (edited, changed, last) = (RwSignal::new(first), Trigger::new(), RwSignal::new(None));
    navigation::guard("Leave without running these steps?", move || {
        edited.read().is_some() && edited.get() != settled.get()
    });
    let subject = subject(bucket, search.clone(), changed);
    let base = StoredValue::new(FixRequest { name, only: Some(search), ..FixRequest::default() });

    let trial = Scan::new(move |_, watch| {
        changed.track();
        let given: Option<Vec<Step>> = edited.get();
        let is_ready = given.iter().flatten().all(is_complete);
        let run =
            bucket.client().fix(FixRequest { steps: given.clone(), ..base.get_value() }, watch);
        async move { Ok(Trial { fixed: if is_ready { Some(run.await?) } else { None }, given }) }
    });
    let proposed = move || {
        let found = trial.found.get()?;
        let Fixed { proposed, documents, .. } = found.fixed.as_ref()?;
        // What is proposed may only cure the documents' other faults.
        let is_uncured = |step: &&Step| {
            documents.changed == 0 && proposed.iter().all(|own| own.path != step.path)
        };
        Some(proposed.iter().chain(blank.iter().filter(is_uncured)).cloned().collect())
    };
    let steps = Memo::new(move |_| edited.get().or_else(&proposed).unwrap_or_default());
    let set = Callback::new(move |steps| edited.set(Some(steps)));
    let fixable = move || {
        let found = trial.found.get().filter(|found| found.given == edited.get());
        found.and_then(|found| Some(found.fixed.as_ref()?.documents.changed)).unwrap_or(0)
    };

    let task = Task::for_rewriting(move || changed.notify());
    let run = move |request: FixRequest| {
        let (action, steps) = (request.action, request.steps.clone());
        task.start(bucket.client().fix(request, task.watcher()), move |done: Fixed| {
            if action == FixAction::Fix {
                settled.set(steps);
                *standing.write() += u32::from(done.documents.changed > 0);
            } else {
                *standing.write() -= 1;
            }
            last.set(Some((action, done.documents)));
            trial.found.set(None);
            changed.notify();
        });
    };
    let apply = move |_| {
        // The steps stay on show, although nothing would be proposed any more.
        edited.set(Some(steps.get()));
        run(FixRequest { steps: edited.get(), apply: true, ..base.get_value() });
    };
    let undo = move |_| {
        run(FixRequest { only: None, action: FixAction::Undo, apply: true, ..base.get_value() });
    };
    let preview = move |found: &Trial| match &found.fixed {
        _ if found.given != edited.get() => ().into_any(),
        Some(fixed) => preview(bucket, fixed),
        None => view! { <p class="card idle">"Fill in each step to try it."</p> }.into_any(),
    };
    let loaded = bucket.loaded();
    let paths = loaded.catalog.history().current(&base.read_value().name);
    let paths = paths.and_then(|release| loaded.catalog.fields(release).ok()).cloned();
    view! {
        {subject}
        <section aria-label="Repair">
            <h2>"Steps"</h2>
            <p class="muted">
                "They run in order on each of these documents. One that would not be valid afterwards is left as it is."
            </p>
            <div class="card stack padded migration">
                {move || (edited.read().is_none() && trial.is_awaited()).then(|| waiting("Proposing steps…"))}
                {step_list(steps.into(), set, paths.unwrap_or_default())}
                <div class="inline">
                    {add_button(steps.into(), set)}
                    <button type="button" class="link" hidden=move || edited.read().is_none() on:click=move |_| edited.set(None)>
                        "Propose again"
                    </button>
                </div>
            </div>
        </section>
        <section aria-label="Preview">
            <header>
                <h2 class="grow">"Preview"</h2>
                {trial.button("Try the steps")}
                <button type="button" hidden=move || standing.get() == 0 disabled=move || task.is_running() on:click=undo>
                    "Undo"
                </button>
                <button type="button" class="primary" disabled=move || task.is_running() || fixable() == 0 on:click=apply>
                    {move || format!("Fix {}", count(fixable(), "document"))}
                </button>
            </header>
            {task.status()}
            {move || last.get().map(|(action, done)| outcome(bucket, action, &done))}
            {trial.show(preview)}
        </section>
    }
    .into_any()
}

/// Which documents it is about, and how many those are now.
fn subject(bucket: Bucket, search: Search, changed: Trigger) -> AnyView {
    let status = search.status.map(|status| status_names(status).1.to_owned());
    let text = search.text.as_ref().map(|text| format!("{text:?}"));
    let parts =
        status.into_iter().chain(terms(&search).into_iter().map(|(term, _)| term)).chain(text);
    let parts = parts.map(|term| view! { <li><code>{term}</code></li> }).collect_view();
    let href = bucket.href(Page::found(search.clone()));
    let total = Scan::new(move |_, watch| {
        changed.track();
        bucket.client().count(search.clone(), watch)
    });
    let label =
        move || total.found.get().map_or("the documents".into(), |it| count(*it, "document"));
    view! {
        <div class="found">
            <ul class="terms grow" aria-label="Filters">{parts}</ul>
            <a href=href>"See " {label}</a>
        </div>
    }
    .into_any()
}

fn preview(bucket: Bucket, Fixed { documents, examples, .. }: &Fixed) -> AnyView {
    let (open, all) = (RwSignal::new(0), examples.clone());
    let pill = |(index, example): (usize, &Previewed)| {
        let pressed = move || (open.get() == index).to_string();
        view! {
            <button type="button" aria-pressed=pressed on:click=move |_| open.set(index)>
                {example.key.clone()}
            </button>
        }
    };
    let opened = move || {
        let Previewed { before, after, .. } = all.get(open.get())?;
        let after = format!("{:#}", after.as_ref()?);
        Some(diff(["Stored".into(), "Fixed".into()], format!("{before:#}"), after))
    };
    view! {
        <div class="card figures">
            <dl>
                {tile("Would be fixed", documents.changed, Some(Tone::Good))}
                {tile("Would be left", documents.failed, Some(Tone::Bad))}
            </dl>
            {not_rewritten(bucket, documents)}
        </div>
        <div class="pills">{examples.iter().enumerate().map(pill).collect_view()}</div>
        {opened}
    }
    .into_any()
}

fn outcome(bucket: Bucket, action: FixAction, done: &Rewritten) -> AnyView {
    let (verb, detail) = match action {
        FixAction::Fix => ("Fixed", "Their originals are kept, so this can be undone."),
        _ => ("Restored", "They are as they were before the fix."),
    };
    let tone = if done.failed == 0 { Tone::Good } else { Tone::Caution };
    let title = format!("{verb} {}", count(done.changed, "document"));
    // After a fix, the preview lists those that are left.
    let left = not_rewritten(bucket, done).filter(|_| action != FixAction::Fix);
    (notice(tone, &title, detail), left).into_any()
}

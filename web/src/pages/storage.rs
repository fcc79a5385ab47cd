//! What each stored form would save, converting to one, and the bucket's own layouts.

use docschema_api::{BucketForms, CompactRequest, Compaction, OtherForm};
use docschema_core::compact::{Definition, Form, LayoutId};
use docschema_web_model::route::Page;
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::fetched::Fetched;
use crate::roles::{self, Role};
use crate::scan::Scan;
use crate::task::Task;
use crate::ui::chart::meter;
use crate::ui::outcome::not_rewritten;
use crate::ui::{Tone, badge, bytes, confirm, count, empty, heading, percent, toast};

const FORMS: [Form; 4] = [Form::Plain, Form::ShortNames, Form::Positional, Form::Bytes];

/// Its name, and what it is.
pub fn describe(form: Form) -> (&'static str, &'static str) {
    match form {
        Form::Plain => ("Plain", "Ordinary JSON"),
        Form::ShortNames => ("Short names", "An id in place of each name"),
        Form::Positional => ("Positional", "A list of values; a layout has the names"),
        Form::Bytes => ("Bytes", "That list as CBOR"),
    }
}

#[component]
pub fn Storage(bucket: Bucket, name: Option<String>) -> impl IntoView {
    let fetched = Fetched::new(move || bucket.client().forms::<BucketForms>());
    let content = fetched.show(move |forms| {
        let own: Vec<_> =
            forms.layouts.iter().filter(|(_, it)| it.derived_from.is_none()).collect();
        let mut names = bucket.schema_names();
        for (LayoutId { name, .. }, _) in &own {
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        let Some(open) = name.clone().or(names.first().cloned()) else {
            let advice = "Documents with a schema can be stored without their field names.";
            return empty("storage", "Nothing to compact yet", advice, ().into_any());
        };
        let current = forms.schemas.get(&open).map(|target| target.form);
        let savings = untrack(|| savings(bucket, &names, open, current, fetched.reload()));
        (savings, (!own.is_empty()).then(|| layouts(bucket, &own))).into_any()
    });
    view! { {heading("Storage".into(), ().into_any())}<div class="page">{content}</div> }
}

fn savings(
    bucket: Bucket,
    names: &[String],
    open: String,
    current: Option<Form>,
    converted: Callback<()>,
) -> AnyView {
    let link = |name: &String| {
        let href = bucket.href(Page::Storage { name: Some(name.clone()) });
        view! {
            <a class="button" href=href aria-current=(*name == open).then_some("page")>
                {name.clone()}
            </a>
        }
    };
    let links = names.iter().map(link).collect_view();
    let (name, stopped) = (StoredValue::new(open), Trigger::new());
    let task = Task::for_rewriting(move || stopped.notify());
    let request = move |form, dry_run| CompactRequest { name: name.get_value(), form, dry_run };
    let trials = Scan::new(move |_, watch| {
        stopped.track();
        bucket.client().compact(FORMS.map(|form| request(form, true)).into(), watch)
    });
    let convert = Callback::new(move |form| {
        let question = format!(
            "Rewrite the {} documents as {form}? Programs that read the database directly will see that form.",
            name.read_value()
        );
        if confirm(&question) {
            task.start(
                bucket.client().compact(vec![request(form, false)], task.watcher()),
                move |done| {
                    done.iter().for_each(announce);
                    converted.run(());
                },
            );
        }
    });
    let shown = move |trials: &Vec<Compaction>| {
        let rows = trials.iter().map(|trial| row(bucket, trial, trials, current, convert));
        view! {
            <table class="card savings">
                <thead>
                    <tr>
                        <th>"Form"</th>
                        <th>"Size"</th>
                        <th>"Size after compression"</th>
                        <th><span class="visually-hidden">"Action"</span></th>
                    </tr>
                </thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
            <p class="muted">
                "Many databases compress what they store, so look at both. Through docschema, documents read the same in every form."
            </p>
        }
        .into_any()
    };
    view! {
        <section aria-label="Savings">
            <header>
                <nav class="pills grow" aria-label="Schemas and layouts">{links}</nav>
                {trials.button("Measure")}
            </header>
            {roles::explain(Role::Publish, bucket)}
            {task.status()}
            {trials.show(shown)}
        </section>
    }
    .into_any()
}

fn announce(Compaction { documents, .. }: &Compaction) {
    let converted = format!("Converted {}", count(documents.changed, "document"));
    match documents.failed {
        0 => toast(Tone::Good, converted),
        failed => toast(Tone::Caution, format!("{converted}, and left {}", count(failed, "other"))),
    }
}

fn row(
    bucket: Bucket,
    trial: &Compaction,
    all: &[Compaction],
    current: Option<Form>,
    convert: Callback<Form>,
) -> AnyView {
    let cell = |size: fn(&Compaction) -> u64| {
        let (own, plain) = (size(trial), all.first().map_or(0, size));
        let share = percent(own.abs_diff(plain) as f64 / plain as f64);
        let change = (own != plain).then(|| match own < plain {
            true => badge(Tone::Good, format!("{share} less")),
            false => badge(Tone::Caution, format!("{share} more")),
        });
        let largest = all.iter().map(|it| it.after.raw).max().unwrap_or(0);
        view! { <td><p>{bytes(own)} " " {change}</p>{meter(&[(None, own)], largest)}</td> }
    };
    let (form, (label, meaning)) = (trial.form, describe(trial.form));
    let is_current = trial.documents.changed == 0
        && (trial.documents.unchanged > 0 || current.unwrap_or(Form::Plain) == form);
    let action = match is_current {
        true => badge(Tone::Plain, "in use"),
        false => view! {
            <button
                type="button"
                aria-label=format!("Convert to {label}")
                disabled=move || roles::lacks(Role::Publish, bucket)
                on:click=move |_| convert.run(form)
            >
                "Convert"
            </button>
        }
        .into_any(),
    };
    let instead = |OtherForm { form, documents, cause }: &OtherForm| {
        let line =
            format!("{} instead for {}: {cause}", describe(*form).0, count(*documents, "document"));
        view! { <p class="muted">{line}</p> }
    };
    view! {
        <tr>
            <th scope="row">
                {label}
                <p class="muted">{meaning}</p>
                {trial.other_forms.iter().map(instead).collect_view()}
                {not_rewritten(bucket, &trial.documents)}
            </th>
            {cell(|it| it.after.raw)}
            {cell(|it| it.after.compressed.unwrap_or(0))}
            <td class="links">{action}</td>
        </tr>
    }
    .into_any()
}

fn layouts(bucket: Bucket, layouts: &[(&LayoutId, &Definition)]) -> AnyView {
    let row = |(id, definition): &(&LayoutId, &Definition)| {
        let slots: Vec<String> = definition.slots().into_iter().map(|slot| slot.name).collect();
        view! {
            <tr>
                <th scope="row">{id.to_string()}</th>
                <td><code>{slots.join(", ")}</code></td>
                <td class="links">
                    <a href=bucket.href(Page::LayoutForm(id.to_string()))>"New document"</a>
                </td>
            </tr>
        }
    };
    view! {
        <section aria-label="Layouts">
            <h2>"Layouts"</h2>
            <table class="card">
                <thead>
                    <tr>
                        <th>"Layout"</th>
                        <th>"Fields, in order"</th>
                        <th><span class="visually-hidden">"Links"</span></th>
                    </tr>
                </thead>
                <tbody>{layouts.iter().map(row).collect_view()}</tbody>
            </table>
        </section>
    }
    .into_any()
}

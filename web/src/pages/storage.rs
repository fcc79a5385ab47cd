//! What each stored encoding would save, converting to one, and the bucket's own layouts.

use docschema_api::{BucketEncodings, CompactRequest, Compaction, OtherEncoding};
use docschema_core::compact::{Definition, EncodingKind, LayoutId};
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

const ENCODINGS: [EncodingKind; 4] =
    [EncodingKind::Plain, EncodingKind::ShortNames, EncodingKind::Positional, EncodingKind::Bytes];

/// Its name, and what it is.
pub fn describe(encoding: EncodingKind) -> (&'static str, &'static str) {
    match encoding {
        EncodingKind::Plain => ("Plain", "Ordinary JSON"),
        EncodingKind::ShortNames => ("Short names", "An id in place of each name"),
        EncodingKind::Positional => ("Positional", "A list of values; a layout has the names"),
        EncodingKind::Bytes => ("Bytes", "That list as CBOR"),
    }
}

#[component]
pub fn Storage(bucket: Bucket, name: Option<String>) -> impl IntoView {
    let fetched = Fetched::new(move || bucket.client().encodings::<BucketEncodings>());
    let content = fetched.show(move |encodings| {
        let own: Vec<_> =
            encodings.layouts.iter().filter(|(_, it)| it.derived_from.is_none()).collect();
        let mut names = bucket.schema_names();
        for (LayoutId { name, .. }, _) in &own {
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        let Some(open) = name.clone().or(names.first().cloned()) else {
            let advice = "Documents with a schema can be stored without their field names.";
            return empty("storage", "Nothing to compact yet", advice, ().into_any());
        };
        let current = encodings.schemas.get(&open).map(|target| target.encoding);
        let savings = untrack(|| savings(bucket, &names, open, current, fetched.reload()));
        (savings, (!own.is_empty()).then(|| layouts(bucket, &own))).into_any()
    });
    view! { {heading("Storage".into(), ().into_any())}<div class="page">{content}</div> }
}

fn savings(
    bucket: Bucket,
    names: &[String],
    open: String,
    current: Option<EncodingKind>,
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
    let request =
        move |encoding, dry_run| CompactRequest { name: name.get_value(), encoding, dry_run };
    let trials = Scan::new(move |_, watch| {
        stopped.track();
        bucket.client().compact(ENCODINGS.map(|encoding| request(encoding, true)).into(), watch)
    });
    let convert = Callback::new(move |encoding| {
        let question = format!(
            "Rewrite the {} documents as {encoding}? Programs that read the database directly will see that form.",
            name.read_value()
        );
        if confirm(&question) {
            task.start(
                bucket.client().compact(vec![request(encoding, false)], task.watcher()),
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
    current: Option<EncodingKind>,
    convert: Callback<EncodingKind>,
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
    let (encoding, (label, meaning)) = (trial.encoding, describe(trial.encoding));
    let is_current = trial.documents.changed == 0
        && (trial.documents.unchanged > 0 || current.unwrap_or(EncodingKind::Plain) == encoding);
    let action = match is_current {
        true => badge(Tone::Plain, "in use"),
        false => view! {
            <button
                type="button"
                aria-label=format!("Convert to {label}")
                disabled=move || roles::lacks(Role::Publish, bucket)
                on:click=move |_| convert.run(encoding)
            >
                "Convert"
            </button>
        }
        .into_any(),
    };
    let instead = |OtherEncoding { encoding, documents, cause }: &OtherEncoding| {
        let line = format!(
            "{} instead for {}: {cause}",
            describe(*encoding).0,
            count(*documents, "document")
        );
        view! { <p class="muted">{line}</p> }
    };
    view! {
        <tr>
            <th scope="row">
                {label}
                <p class="muted">{meaning}</p>
                {trial.other_encodings.iter().map(instead).collect_view()}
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

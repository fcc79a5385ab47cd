//! The health of each bucket, and of all together.

use docschema_core::audit::Summary;
use docschema_web_model::route::{Page, Route};
use leptos::prelude::*;

use super::health::{Health, Survey};
use crate::ui::chart::{meter, tile};
use crate::ui::trend::{audit_time, sparkline};
use crate::ui::{Tone, badge, count, digits, prose};

pub fn totals(survey: Survey) -> AnyView {
    let health = survey.health.read();
    let known: Vec<Summary> = health.values().filter_map(Health::latest).collect();
    let sum = |part: fn(&Summary) -> u64| known.iter().map(part).sum::<u64>();
    let missing = (health.len() - known.len()) as u64;
    let remark = (missing > 0 && !survey.task.is_running())
        .then(|| format!("These figures leave out {} without an audit.", count(missing, "bucket")));
    view! {
        <div class="card figures">
            <dl>
                {tile("Documents", sum(|it| it.scanned), None)}
                {tile("Valid", sum(|it| it.valid), Some(Tone::Good))}
                {tile("Failing", sum(|it| it.invalid + it.unknown), Some(Tone::Bad))}
                {tile("No schema", sum(|it| it.untagged), Some(Tone::Plain))}
                {tile("Broken references", sum(|it| it.broken_references), Some(Tone::Bad))}
            </dl>
            {remark.map(|remark| view! { <p class="muted">{remark}</p> })}
        </div>
    }
    .into_any()
}

pub fn buckets(survey: Survey) -> AnyView {
    let row = move |name: String| {
        let (own, href) = (name.clone(), Route::Bucket(name.clone(), Page::Overview).href());
        let health = Memo::new(move |_| survey.health.read().get(&own).cloned());
        view! {
            <tr>
                <th scope="row"><a href=href>{name}</a></th>
                {move || health.get().map(|health| cells(&health))}
            </tr>
        }
    };
    view! {
        <table class="card health">
            <thead>
                <tr>
                    <th>"Bucket"</th>
                    <th>"Health"</th>
                    <th>"Documents"</th>
                    <th title="Failing documents and broken references, audit by audit">"Trend"</th>
                    <th>"Audited"</th>
                </tr>
            </thead>
            <tbody>{survey.listed.get_value().buckets.into_iter().map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

fn cells(health: &Health) -> AnyView {
    let (Health::Known { history, is_recorded }, Some(latest)) = (health, health.latest()) else {
        let why = match health {
            Health::Awaited => "Reading…".into_any(),
            Health::Failed(cause) => (badge(Tone::Bad, "unreadable"), " ", prose(cause)).into_any(),
            _ => "Not audited yet".into_any(),
        };
        return view! { <td colspan="4" class="muted">{why}</td> }.into_any();
    };
    let Summary { time, scanned, valid, invalid, untagged, unknown, .. } = latest;
    let parts = [(Tone::Good, valid), (Tone::Bad, invalid + unknown), (Tone::Plain, untagged)];
    let when = if *is_recorded { audit_time(time) } else { "On this visit".into_any() };
    view! {
        <td><div class="pills">{verdicts(latest)}</div></td>
        <td>
            <div class="share">
                {meter(&parts.map(|(tone, number)| (Some(tone), number)), scanned)}
                {digits(scanned)}
            </div>
        </td>
        <td>{sparkline(&history.audits)}</td>
        <td class="byline">{when}</td>
    }
    .into_any()
}

fn verdicts(
    Summary { scanned, invalid, untagged, unknown, broken_references, .. }: Summary,
) -> Vec<AnyView> {
    let failing = invalid + unknown;
    let all = [
        (failing > 0, Tone::Bad, format!("{} failing", digits(failing))),
        (broken_references > 0, Tone::Bad, count(broken_references, "broken reference")),
        (untagged > 0, Tone::Caution, format!("{} without a schema", digits(untagged))),
        (scanned == 0, Tone::Plain, "empty".to_owned()),
        (
            scanned > 0 && failing + broken_references + untagged == 0,
            Tone::Good,
            "all valid".to_owned(),
        ),
    ];
    all.into_iter().filter(|(holds, ..)| *holds).map(|(_, tone, text)| badge(tone, text)).collect()
}

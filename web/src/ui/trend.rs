//! Line charts of a bucket's recorded audits.

use docschema_core::audit::{Problem, Summary};
use leptos::prelude::*;

use super::{Tone, digits, local_time};

type Measure = fn(&Summary) -> u64;

const SERIES: [(&str, Tone, Measure); 2] = [
    ("Broken references", Tone::Caution, |it| it.broken_references),
    ("Failing documents", Tone::Bad, |it| it.invalid + it.unknown),
];

pub fn problem_name(problem: Problem) -> String {
    problem.name().replace('_', " ")
}

pub fn audit_time(seconds: i64) -> AnyView {
    // It is null for a time that no calendar has.
    let exact = js_sys::Date::new(&(seconds as f64 * 1000.0).into()).to_json().as_string();
    view! { <time datetime=exact>{local(seconds)}</time> }.into_any()
}

fn local(seconds: i64) -> String {
    local_time(&(seconds as f64 * 1000.0).into())
}

/// Both series on one scale, with time running to the right.
pub fn chart(audits: &[Summary]) -> AnyView {
    let Some((first, last)) = audits.first().zip(audits.last()) else { return ().into_any() };
    let top = SERIES.iter().flat_map(|(.., measure)| audits.iter().map(measure)).fold(1, u64::max);
    let plotted = SERIES.map(|(label, tone, measure)| {
        let points = points(audits, measure, top);
        let dot = |(audit, [x, y]): (&Summary, &[f64; 2])| {
            let title = format!("{}\n{label}: {}", local(audit.time), digits(measure(audit)));
            view! { <i title=title style:left=format!("{x}%") style:top=format!("{y}%")></i> }
        };
        let dots = audits.iter().zip(&points).map(dot).collect_view();
        view! { <div class=tone.class("series")>{line(&points)}{dots}</div> }
    });
    let legend = SERIES.into_iter().rev().map(|(label, tone, measure)| {
        let course =
            format!("{label}: from {} to {}", digits(measure(first)), digits(measure(last)));
        view! { <li class=tone.class("series")>{course}</li> }
    });
    view! {
        <div class="trend">
            <div class="scale"><span>{digits(top)}</span><span>"0"</span></div>
            <div class="plot" aria-hidden="true">{plotted}</div>
            <p class="span">{audit_time(first.time)}{audit_time(last.time)}</p>
            <ul class="legend">{legend.collect_view()}</ul>
        </div>
    }
    .into_any()
}

/// The sum of both series, and how the latest audit changed it. One audit is no trend.
pub fn sparkline(audits: &[Summary]) -> Option<AnyView> {
    let sum: Measure = |audit| SERIES.iter().map(|(.., measure)| measure(audit)).sum();
    let [before, now] = audits.last_chunk::<2>()?.each_ref().map(sum);
    let (tone, change) = match now.cmp(&before) {
        std::cmp::Ordering::Greater => (Tone::Bad, format!("{} more", digits(now - before))),
        std::cmp::Ordering::Less => (Tone::Good, format!("{} fewer", digits(before - now))),
        std::cmp::Ordering::Equal => (Tone::Plain, "no change".to_owned()),
    };
    let points = points(audits, sum, audits.iter().map(sum).fold(1, u64::max));
    Some(view! { <div class=tone.class("sparkline")>{line(&points)}{change}</div> }.into_any())
}

/// In percent, from the top left. Audits of one and the same second are spread evenly.
fn points(audits: &[Summary], measure: Measure, top: u64) -> Vec<[f64; 2]> {
    let [start, end] = [audits.first(), audits.last()].map(|it| it.map_or(0, |it| it.time) as f64);
    let point = |(index, audit): (usize, &Summary)| {
        let x = match end > start {
            true => (audit.time as f64 - start) / (end - start),
            false => index as f64 / (audits.len() - 1).max(1) as f64,
        };
        [100.0 * x, 100.0 - 100.0 * measure(audit) as f64 / top as f64]
    };
    audits.iter().enumerate().map(point).collect()
}

fn line(points: &[[f64; 2]]) -> AnyView {
    let points: Vec<String> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
    view! {
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
            <polyline points=points.join(" ") />
        </svg>
    }
    .into_any()
}

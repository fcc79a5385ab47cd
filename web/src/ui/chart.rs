//! Figures and bar charts. Every bar has its number beside it, so the bars are only decoration.

use leptos::prelude::*;

use super::{Tone, digits, others};

/// A chart is for the eye; the commands list everything.
const MAX_BARS: usize = 50;

pub struct Bar {
    pub label: AnyView,
    /// Stacked from the left. Those without a tone are neither good nor bad.
    pub parts: Vec<(Option<Tone>, u64)>,
    pub figure: String,
    /// Unfolds beneath the bar.
    pub detail: Option<AnyView>,
}

impl Bar {
    pub fn new(label: impl IntoView + 'static, parts: Vec<(Option<Tone>, u64)>) -> Self {
        let figure = digits(total(&parts));
        Self { label: label.into_any(), parts, figure, detail: None }
    }

    pub fn of_validity(label: impl IntoView + 'static, valid: u64, invalid: u64) -> Self {
        let bar = Self::new(label, vec![(None, valid), (Some(Tone::Bad), invalid)]);
        match invalid {
            0 => bar,
            _ => Self { figure: format!("{} ({} invalid)", bar.figure, digits(invalid)), ..bar },
        }
    }
}

fn total(parts: &[(Option<Tone>, u64)]) -> u64 {
    parts.iter().map(|(_, size)| size).sum()
}

pub fn meter(parts: &[(Option<Tone>, u64)], whole: u64) -> AnyView {
    let part = |&(tone, size): &(Option<Tone>, u64)| {
        let width = format!("{}%", 100.0 * size as f64 / whole as f64);
        let class = tone.map(|tone| tone.class("toned"));
        (size > 0).then(|| view! { <span class=class style:width=width></span> })
    };
    view! { <span class="meter">{parts.iter().map(part).collect_view()}</span> }.into_any()
}

/// On one scale, which the longest fills.
pub fn bars(bars: impl IntoIterator<Item = Bar>) -> AnyView {
    let mut bars = bars.into_iter();
    let shown: Vec<Bar> = bars.by_ref().take(MAX_BARS).collect();
    let longest = shown.iter().map(|bar| total(&bar.parts)).max().unwrap_or(1);
    let row = |Bar { label, parts, figure, detail }| {
        let cells = view! {
            <span class="label">{label}</span>
            {meter(&parts, longest)}
            <span class="figure">{figure}</span>
        };
        match detail {
            Some(detail) => {
                view! { <details><summary class="bar">{cells}</summary>{detail}</details> }
                    .into_any()
            }
            None => view! { <div class="bar">{cells}</div> }.into_any(),
        }
    };
    let more = others(shown.len() + bars.count(), MAX_BARS);
    view! {
        <div class="bars" tabindex="0">
            {shown.into_iter().map(row).collect_view()}
            {more}
        </div>
    }
    .into_any()
}

pub fn card(title: &str, note: &'static str, content: AnyView) -> AnyView {
    view! {
        <section class="card chart" aria-label=title.to_owned()>
            <h3>{title.to_owned()}</h3>
            <p class="muted">{note}</p>
            {content}
        </section>
    }
    .into_any()
}

/// One headline number. Its tone shows unless it is zero.
pub fn tile(label: &'static str, number: u64, tone: Option<Tone>) -> AnyView {
    worded_tile(label, digits(number), tone.filter(|_| number > 0))
}

pub fn worded_tile(label: &'static str, figure: String, tone: Option<Tone>) -> AnyView {
    let class = tone.map(|tone| tone.class("toned"));
    view! { <div class=class><dt>{label}</dt><dd>{figure}</dd></div> }.into_any()
}

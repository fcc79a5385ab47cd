//! What publishing a draft would do: its version, and its effect on stored documents.

use docschema_api::{NotRewritten, Rewritten};
use docschema_core::compat::{Bump, Verdict};
use docschema_core::evolution::{Decision, Impact, Rejected, Renamed, Review, Standing};
use docschema_core::version::Version;
use docschema_web_model::route::Page;
use leptos::prelude::*;

use super::report::{bump_name, field_name, tone_of};
use super::{Tone, badge, count, icon, prose};
use crate::bucket::Bucket;

pub const MAX_EXAMPLES: usize = 3;

/// Unless `in_full`, it leaves out reasons that the changes and the impact beside it repeat.
pub fn outcome(review: &Review, in_full: bool) -> AnyView {
    let is_renamed = review.report.changes.iter().any(|change| change.to.is_some());
    let reads_old = review.report.old_in_new.declared == Verdict::Yes && !is_renamed;
    let (tone, title, detail) = match (review.decision, review.current) {
        (Decision::Unchanged, _) => (
            Tone::Plain,
            "No changes yet",
            Some("Edit a field or the text to see what it would do."),
        ),
        (Decision::Refused, _) => (Tone::Bad, "Breaking change", None),
        (_, None) => (Tone::Good, "First version", None),
        (Decision::Passes, _) if review.report.bump == Bump::Patch => {
            (Tone::Good, "Safe to publish", Some("It accepts exactly the same documents."))
        }
        (Decision::Passes, _) => (Tone::Good, "Ready to publish", None),
        (Decision::NeedsScan, _) if reads_old => {
            (Tone::Good, "Compatible", Some("Stored documents are checked before it is published."))
        }
        (Decision::NeedsScan, _) if is_renamed => (
            Tone::Caution,
            "Depends on stored documents",
            Some("It passes only if none of them would fail, or holds a renamed field."),
        ),
        (Decision::NeedsScan, _) => (
            Tone::Caution,
            "Depends on stored documents",
            Some("It passes only if none of them would fail."),
        ),
    };
    let is_explained = review.report.changes.iter().any(|change| tone_of(change) == Tone::Bad);
    let in_full = in_full || !is_explained;
    let reasons = review.reasons.iter().filter(|_| in_full).map(|it| view! { <p>{prose(it)}</p> });
    let dependents = review.dependents.iter().map(|other| {
        view! {
            <p>{format!("{} uses this schema, and becomes {}.", other.name, other.version)}</p>
        }
    });
    view! {
        <div class=tone.class("outcome")>
            <h3>{tone.icon()}{title}</h3>
            {(review.decision != Decision::Unchanged).then(|| step(review, tone))}
            {detail.map(|detail| view! { <p>{detail}</p> })}
            {reasons.collect_view()}
            {dependents.collect_view()}
        </div>
    }
    .into_any()
}

fn step(Review { current, version, .. }: &Review, tone: Tone) -> AnyView {
    let from = current.map(|from| {
        view! {
            <span class="from">{from.to_string()}</span>
            {icon("arrow")}
            <span class="visually-hidden">" to "</span>
        }
    });
    let bump = current.map(|from| badge(tone, bump_name(bump_between(from, *version))));
    view! { <p class="step">{from}<strong>{version.to_string()}</strong>{bump}</p> }.into_any()
}

/// The findings of a scan, for the schema and those that use it.
pub fn impacts(bucket: Bucket, review: &Review) -> AnyView {
    let scanned = review.all().filter_map(|each| {
        let schema = if review.dependents.is_empty() { "stored" } else { &each.name };
        Some(impact(bucket, schema, each.impact.as_ref()?))
    });
    scanned.collect_view().into_any()
}

fn impact(bucket: Bucket, schema: &str, impact: &Impact) -> AnyView {
    if impact.is_blind() {
        let passed = count(impact.untagged, "document");
        return view! {
            <div class="impact caution">
                <p>{format!("No document names this schema. The check passed over {passed} without one.")}</p>
                <a href=bucket.href(Page::Overview)>"Adopt them on the overview"</a>
            </div>
        }
.into_any();
    }
    let tone =
        if impact.affected == 0 && impact.held().next().is_none() { Tone::Good } else { Tone::Bad };
    let held = impact.held().map(|Renamed { path, holders, .. }| {
        let (documents, field) = (count(*holders, "document"), field_name(path));
        view! { <p>{prose(&format!("`{field}` has a value in {documents}."))}</p> }
    });
    let total = count(impact.scanned, &format!("{schema} document"));
    let excluded = |number: u64, standing, what: &str| {
        let summary = format!("{} {what}", count(number, "other"));
        (number > 0).then(|| {
            view! {
                <details>
                    <summary>{summary}</summary>
                    {examples(bucket, impact, standing)}
                </details>
            }
        })
    };
    view! {
        <div class=tone.class("impact")>
            <p><strong>{super::digits(impact.affected)}</strong> " of " {total} " affected"</p>
            <progress aria-label="Share affected" max=impact.scanned.max(1) value=impact.affected />
            {held.collect_view()}
            {examples(bucket, impact, Standing::Affected)}
            {excluded(impact.drifted, Standing::Drifted, "already invalid")}
            {excluded(impact.earlier_major, Standing::EarlierMajor, "on an earlier major version")}
        </div>
    }
    .into_any()
}

fn examples(bucket: Bucket, impact: &Impact, standing: Standing) -> AnyView {
    let example = |Rejected { key, issues, .. }: &Rejected| {
        let cause = issues.first().map(|issue| issue.message.clone());
        let title = cause.clone();
        view! { <li>{bucket.document_link(key.clone())}<span title=title>{cause}</span></li> }
    };
    let listed = impact.examples.iter().filter(|example| example.standing == standing);
    view! { <ul class="examples">{listed.take(MAX_EXAMPLES).map(example).collect_view()}</ul> }
        .into_any()
}

pub fn bump_between(from: Version, to: Version) -> Bump {
    match (from.major == to.major, from.minor == to.minor) {
        (false, _) => Bump::Major,
        (true, false) => Bump::Minor,
        (true, true) => Bump::Patch,
    }
}

/// The documents that a run leaves as they are, and why.
pub fn not_rewritten(
    bucket: Bucket,
    Rewritten { failed, failures, .. }: &Rewritten,
) -> Option<AnyView> {
    let line = |NotRewritten { key, error }: &NotRewritten| {
        view! {
            <li>
                {bucket.document_link(key.clone())}
                <span title=error.clone()>{error.clone()}</span>
            </li>
        }
    };
    let listed = view! {
        <details>
            <summary>{count(*failed, "document")} " cannot be changed"</summary>
            <ul class="examples">{failures.iter().map(line).collect_view()}</ul>
        </details>
    };
    (*failed > 0).then(|| listed.into_any())
}

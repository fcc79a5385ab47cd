//! Draws references between schemas or between buckets, with the number that are broken.

use docschema_core::audit::{Finding, Problem};
use docschema_web_model::analysis::Reference;
use docschema_web_model::diagram::{Diagram, SchemaBox, lay_out};
use leptos::prelude::*;

use super::trend::problem_name;
use super::{Tone, badge, digits};

/// `href` takes the name of a box, and `findings` that and one of its fields.
pub fn diagram(
    references: &[Reference],
    href: &dyn Fn(&str) -> String,
    findings: &dyn Fn(&str, &str) -> Vec<Finding>,
) -> AnyView {
    let Diagram { boxes, curves, width, height } = lay_out(references);
    let faults = |name: &str, field: &str| {
        let mut found = findings(name, field);
        found.retain(|it| matches!(it.cause.problem, Problem::Dangling | Problem::WrongKind));
        found
    };
    let pixels = |number: usize| format!("{number}px");
    let curve = |(path, Reference { schema, field, .. }): (String, &Reference)| {
        let class = (!faults(schema, field).is_empty()).then_some("bad");
        view! { <path d=path class=class marker-end="url(#arrow)" /> }
    };
    let schema = |SchemaBox { name, fields, x, y }| {
        let row = |field: String| {
            let own = references.iter().filter(|it| it.schema == name && it.field == field);
            let targets: Vec<&str> = own.map(|it| &*it.target).collect();
            let counts =
                faults(&name, &field).into_iter().map(|Finding { cause, count, .. }| {
                    badge(Tone::Bad, format!("{} {}", digits(count), problem_name(cause.problem)))
                });
            view! {
                <li>
                    <code title=field.clone()>{field.clone()}</code>
                    <span class="visually-hidden">" refers to " {targets.join(" or ")}</span>
                    {counts.collect_view()}
                </li>
            }
        };
        view! {
            <div class="schema" style:left=pixels(x) style:top=pixels(y)>
                <a href=href(&name) title=name.clone()>{name.clone()}</a>
                <ul>{fields.into_iter().map(row).collect_view()}</ul>
            </div>
        }
        .into_any()
    };
    view! {
        <div class="card diagram" tabindex="0">
            <div style:width=pixels(width) style:height=pixels(height)>
                <svg width=width height=height aria-hidden="true">
                    <marker id="arrow" refX="6" refY="3" markerWidth="7" markerHeight="6" orient="auto">
                        <path d="M1 0 6 3 1 6z" />
                    </marker>
                    {curves.into_iter().zip(references).map(curve).collect_view()}
                </svg>
                {boxes.into_iter().map(schema).collect_view()}
            </div>
        </div>
    }
    .into_any()
}

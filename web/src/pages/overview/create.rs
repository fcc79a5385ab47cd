//! Starts the draft of a new schema, empty or inferred from pasted documents.

use docschema_core::set;
use docschema_web_model::analysis::InferSchema;
use docschema_web_model::route::{Page, Tab};
use leptos::prelude::*;

use crate::analyst::analyse;
use crate::bucket::Bucket;
use crate::pages::load::load_text;
use crate::pages::open_as_draft;
use crate::task::Task;
use crate::ui::controls::NameForm;
use crate::ui::{Tone, count, no_answer, notice};
use crate::{client, navigation};

#[component]
pub fn NewSchema(bucket: Bucket, pasted: RwSignal<String>) -> impl IntoView {
    let task = Task::new();
    let analysis = analyse(None, move || {
        Some(pasted.get()).filter(|text| !text.trim().is_empty()).map(InferSchema)
    });
    let create = move |name: String| {
        let refuse =
            |cause: &str| task.problem.set(Some(client::problem("Choose another name", cause)));
        match (set::check_name(&name), analysis.answer.get().as_deref()) {
            (Err(error), _) => refuse(&error.to_string()),
            _ if bucket.current(&name).is_some() => refuse("The bucket has a schema of that name."),
            (_, Some(Ok((_, schema)))) => open_as_draft(bucket, name, &format!("{schema:#}")),
            _ => navigation::go(&bucket.route(Page::Schema(name, Tab::Edit))),
        }
    };
    let is_unread = move || {
        analysis.pending.get() || analysis.answer.get().is_some_and(|answer| answer.is_err())
    };
    let finding = move || match (analysis.answer.get().as_deref(), analysis.failure.get()) {
        (Some(Ok((documents, _))), _) => {
            let title = format!("Inferred from {}", count(*documents, "document"));
            let store = move |_| load_text(bucket, "pasted.json", &pasted.get());
            let choices = view! {
                {notice(Tone::Good, &title, "You can refine it before you publish. The examples are not stored.")}
                <button type="button" class="link" on:click=store>"Store them as documents too"</button>
            };
            Some(choices.into_any())
        }
        (Some(Err(cause)), _) => Some(notice(Tone::Bad, "The examples cannot be read", cause)),
        (None, cause) => cause.map(|cause| no_answer(&cause)),
    };
    view! {
        <NameForm
            label="Schema name"
            example="shop-order"
            task
            create
            held=Signal::derive(is_unread)
        >
            <label class="stacked">
                "Example documents (optional)"
                <textarea
                    class="mono"
                    rows="7"
                    spellcheck="false"
                    bind:value=pasted
                    placeholder="Paste an object, a list of them, or JSON Lines"
                >
                </textarea>
            </label>
            {finding}
        </NameForm>
    }
}

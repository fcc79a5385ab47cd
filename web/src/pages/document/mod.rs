//! One document, as a form generated from its schema or as JSON, validated as it is typed.

mod deletion;
mod groups;
mod inputs;
mod keys;
mod new;
mod related;
mod saving;
mod sheet;
mod slot;
mod stored;
mod values;

use docschema_core::set;
use docschema_core::validate::Issue;
use docschema_web_model::analysis::Validity;
use docschema_web_model::form::pointer_of;
use leptos::prelude::*;

pub use new::{LayoutForm, SchemaForm};
pub use stored::StoredDocument;

use crate::roles::{self, Role};
use crate::ui::controls::Switch;
use crate::ui::report::field_name;
use crate::ui::text::TextArea;
use crate::ui::{Tone, badge, count, focus, no_answer, notice, waiting};
use saving::Saving;
use sheet::Sheet;

pub fn validity_badge(validity: &Validity) -> AnyView {
    match validity {
        Validity::Untagged => badge(Tone::Plain, "no schema"),
        Validity::Unreadable(_) => badge(Tone::Caution, "unknown schema"),
        Validity::Checked(issues) if issues.is_empty() => badge(Tone::Good, "valid"),
        Validity::Checked(issues) => badge(Tone::Bad, count(issues.len() as u64, "issue")),
    }
}

fn panes(
    saving: Saving,
    [facts, key_input]: [AnyView; 2],
    save: impl Fn() + Send + Sync + 'static,
) -> AnyView {
    let save = Callback::new(move |()| save());
    let Saving { sheet, task, .. } = saving;
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        sheet.buffer.flush();
        sheet.insisting.set(true);
        match sheet.issues().first().filter(|_| !sheet.analysis.pending.get()) {
            Some(issue) => focus(&inputs::id_of(&pointer_of(issue))),
            None => save.run(()),
        }
    };
    Effect::new(move |_| {
        if sheet.as_text.get() {
            sheet.buffer.mark_issues(&sheet.all_issues());
        }
    });
    let content = move || match (sheet.as_text.get(), sheet.is_json.get()) {
        (true, _) => view! { <TextArea buffer=sheet.buffer label="Document text" /> }.into_any(),
        (false, false) => {
            notice(Tone::Bad, "The text is not JSON", "Mend it under JSON to use the form.")
        }
        (false, true) => {
            view! { <div class="scroll form">{move || values::document(sheet)}</div> }.into_any()
        }
    };
    view! {
        <form class="panes document" on:submit=submit>
            <section class="pane" aria-label="Content">
                <header>
                    <h2>"Content"</h2>
                    <Switch labels=["Form", "JSON"] second=sheet.as_text />
                </header>
                {content}
            </section>
            <section
                class="pane consequences"
                aria-label="Validity"
                aria-busy=move || sheet.analysis.pending.get().to_string()
            >
                <header><h2>"Validity"</h2></header>
                <div class="scroll" tabindex="0">
                    {move || validity(sheet)}
                    {move || upgrade(sheet)}
                    {facts}
                </div>
                <div class="stack save">
                    {key_input}
                    {task.status()}
                    {roles::explain(Role::Write, sheet.bucket)}
                    <button
                        class="primary"
                        disabled=move || task.is_running() || roles::lacks(Role::Write, sheet.bucket)
                    >
                        "Save document"
                    </button>
                </div>
            </section>
        </form>
        {saving.dialog()}
    }
    .into_any()
}

fn validity(sheet: Sheet) -> AnyView {
    let against = sheet
        .release()
        .map(|it| format!("Checked against {} {}.", it.name, it.version))
        .unwrap_or_default();
    let issues = sheet.all_issues();
    let listed = |issue: &Issue| {
        let at = pointer_of(issue);
        let (name, id) = (field_name(&at), inputs::id_of(&at));
        view! {
            <li class="finding bad">
                {Tone::Bad.icon()}
                <div>
                    <button type="button" class="link" on:click=move |_| focus(&id)>
                        <code>{name}</code>
                    </button>
                    <p>{issue.message.clone()}</p>
                </div>
            </li>
        }
    };
    match (
        sheet.analysis.answer.get().as_deref().and_then(|it| it.first()),
        sheet.analysis.failure.get(),
    ) {
        (None, None) => waiting("Validating…"),
        (None, Some(cause)) => no_answer(&cause),
        (Some(Validity::Untagged), _) => {
            notice(Tone::Plain, "No schema", "It names none, and its kind is mapped to none.")
        }
        (Some(Validity::Unreadable(cause)), _) => notice(Tone::Bad, "Cannot be checked", cause),
        (Some(Validity::Checked(_)), _) if issues.is_empty() => match sheet.keys.task.problem.get()
        {
            Some(problem) => {
                notice(Tone::Caution, "Its keys could not be checked", &problem.detail)
            }
            None if sheet.keys.pending.get() => waiting("Validating…"),
            None => notice(Tone::Good, "Valid", &against),
        },
        (Some(Validity::Checked(_)), _) => {
            let tone = if sheet.insisting.get() { Tone::Bad } else { Tone::Plain };
            let title = format!("{} to settle", count(issues.len() as u64, "issue"));
            view! {
                {notice(tone, &title, &against)}
                <ul class="findings">{issues.iter().map(listed).collect_view()}</ul>
            }
            .into_any()
        }
    }
}

/// Offers the newest version of the document's own major. A later one takes a migration.
fn upgrade(sheet: Sheet) -> Option<impl IntoView> {
    let own = sheet.release().filter(|_| !sheet.as_text.get())?;
    let loaded = sheet.bucket.loaded();
    let versions = loaded.catalog.history().releases(&own.name).map(|release| release.version);
    let newest = versions.filter(|version| version.major == own.version.major).max()?;
    let adopt =
        move |_| sheet.write(&format!("/{}", set::VERSION_FIELD), Some(newest.to_string().into()));
    (newest != own.version).then(|| {
        view! {
            <button type="button" on:click=adopt>{format!("Move to version {newest}")}</button>
        }
    })
}

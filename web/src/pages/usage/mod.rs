//! The code that puts a schema to use in an application, and what its users download.

mod size;

use docschema_web_model::route::Tab;
use docschema_web_model::usage::{File, Usage, WriteUsage};
use js_sys::Promise;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use super::schema_heading;
use crate::analyst::analyse;
use crate::bucket::Bucket;
use crate::ui::controls::{Menu, Switch};
use crate::ui::{Tone, download, icon, no_answer, notice, others, toast, waiting};

const LANGUAGES: [(&str, &str); 6] = [
    ("en", "English"),
    ("fr", "French"),
    ("de", "German"),
    ("ja", "Japanese"),
    ("pt", "Portuguese"),
    ("es", "Spanish"),
];
const MAX_LEFT_OUT: usize = 10;

#[wasm_bindgen]
extern "C" {
    /// Only a page on HTTPS or loopback has a clipboard.
    #[wasm_bindgen(catch, js_namespace = ["navigator", "clipboard"], js_name = writeText)]
    fn write_clipboard(text: &str) -> Result<Promise, JsValue>;
}

#[component]
pub fn UseInApp(bucket: Bucket, name: String) -> impl IntoView {
    let (own, locale, in_react) =
        (name.clone(), RwSignal::new("en".to_owned()), RwSignal::new(false));
    let analysis = analyse(Some(bucket), move || {
        Some(WriteUsage { bucket: bucket.name(), name: own.clone(), locale: locale.get() })
    });
    let content = move || match (analysis.answer.get().as_deref(), analysis.failure.get()) {
        (Some(Ok(usage)), _) => untrack(|| sections(usage.clone(), in_react)),
        (Some(Err(cause)), _) => notice(Tone::Bad, "The schema cannot be compiled", cause),
        (None, Some(cause)) => no_answer(&cause),
        (None, None) => waiting("Compiling the schema…"),
    };
    let languages = LANGUAGES.map(|(tag, label)| (tag.to_owned(), label.to_owned())).to_vec();
    let language = view! {
        <label class="inline">
            "Messages in"
            <Menu options=languages value=locale choose=move |tag: String| locale.set(tag) />
        </label>
    };
    view! {
        {schema_heading(bucket, &name, &Tab::Usage, language.into_any())}
        <div class="page usage">{content}</div>
    }
}

fn sections(usage: Usage, in_react: RwSignal<bool>) -> AnyView {
    let Usage { command, validator, types, plain, react, left_out } = usage;
    let form = move || match in_react.get() {
        true => listing(react.clone()),
        false => plain.clone().map(listing).into_any(),
    };
    let size = size::figures(validator.text.clone());
    let terminal = File { name: "Command".into(), text: command };
    view! {
        <section aria-label="Download size"><h2>"What your users download"</h2>{size}</section>
        <section aria-label="Validator">
            <h2>"The validator"</h2>
            <p class="muted">
                "Install the " <code>"docschema"</code> " npm package in your project. Then run this command with your "
                <code>"--store"</code> ", or save both files in a folder named " <code>"generated"</code> "."
            </p>
            {listing(terminal)}
            <div class="pills">{[validator, types.clone()].map(save_button)}</div>
        </section>
        <section aria-label="Form">
            <header class="brief">
                <h2 class="grow">"The form"</h2>
                <Switch labels=["HTML", "React"] second=in_react />
            </header>
            {omissions(&left_out)}
            {form}
        </section>
        <section aria-label="Types">
            <h2>"The types"</h2>
            <p class="muted">"In TypeScript, the value of a valid form has the schema's type."</p>
            {listing(types)}
        </section>
    }
    .into_any()
}

fn omissions(names: &[String]) -> Option<AnyView> {
    let listed = names.iter().take(MAX_LEFT_OUT).map(|it| view! { <code>{it.clone()}</code> });
    let omissions = view! {
        <div class="notice caution">
            {Tone::Caution.icon()}
            <div>
                <strong>"These fields need inputs of your own"</strong>
                <p class="keys">{listed.collect_view()}</p>
                {others(names.len(), MAX_LEFT_OUT)}
            </div>
        </div>
    };
    (!names.is_empty()).then(|| omissions.into_any())
}

fn save_button(File { name, text }: File) -> AnyView {
    let label = name.clone();
    view! {
        <button type="button" on:click=move |_| download(&name, &text)>
            {icon("download")}<span>{label}</span>
        </button>
    }
    .into_any()
}

fn listing(File { name, text }: File) -> AnyView {
    let (label, shown) = (name.clone(), text.clone());
    view! {
        <figure class="card listing" aria-label=label>
            <figcaption>
                <code class="grow">{name}</code>
                <button type="button" on:click=move |_| copy(text.clone())>"Copy"</button>
            </figcaption>
            <pre tabindex="0">{shown}</pre>
        </figure>
    }
    .into_any()
}

fn copy(text: String) {
    leptos::task::spawn_local(async move {
        match async { write_clipboard(&text)?.await }.await {
            Ok(_) => toast(Tone::Good, "Copied"),
            Err(_) => toast(Tone::Bad, "The browser refused to copy. Select the text instead."),
        }
    });
}

//! A schema's versions, any two of them compared, and restoring one.

use docschema_core::compat::{Bump, Report};
use docschema_core::set::Release;
use docschema_core::version::Version;
use docschema_web_model::analysis::CompareVersions;
use docschema_web_model::route::{Page, Route, Tab};
use leptos::prelude::*;

use super::{open_as_draft, schema_heading};
use crate::analyst::analyse;
use crate::bucket::Bucket;
use crate::navigation;
use crate::ui::controls::Menu;
use crate::ui::outcome::bump_between;
use crate::ui::text::diff;
use crate::ui::{Tone, badge, icon, published, report};

#[derive(Clone, Copy)]
struct Versions {
    bucket: Bucket,
    name: StoredValue<String>,
    /// Lowest first.
    all: Memo<Vec<Version>>,
    /// The first version has none before it.
    from: Memo<Option<Version>>,
    to: Memo<Version>,
}

impl Versions {
    fn new(bucket: Bucket, name: String) -> Self {
        let name = StoredValue::new(name);
        let all = Memo::new(move |_| {
            bucket
                .loaded()
                .catalog
                .history()
                .releases(&name.read_value())
                .map(|it| it.version)
                .collect::<Vec<_>>()
        });
        let asked = move |newer: bool| {
            let Route::Bucket(_, Page::Schema(_, Tab::History { from, to })) =
                navigation::current()
            else {
                return None;
            };
            if newer { to } else { from }?
                .parse()
                .ok()
                .filter(|version| all.read().contains(version))
        };
        let to = Memo::new(move |_| {
            asked(true).or(all.read().last().copied()).unwrap_or(Version::FIRST)
        });
        let from =
            Memo::new(move |_| asked(false).or(all.get().into_iter().rfind(|it| *it < to.get())));
        Self { bucket, name, all, from, to }
    }

    fn release(self, version: Version) -> Option<Release> {
        self.bucket.loaded().catalog.history().release(&self.name.read_value(), version).cloned()
    }

    fn text(self, version: Version) -> String {
        self.release(version).map(|release| format!("{:#}", release.value)).unwrap_or_default()
    }

    fn route(self, from: Option<String>, to: String) -> Route {
        self.bucket.route(Page::Schema(self.name.get_value(), Tab::History { from, to: Some(to) }))
    }

    fn current(self) -> Option<Version> {
        self.bucket.current(&self.name.read_value()).map(|release| release.version)
    }

    /// History never changes: the old text becomes a draft, and is reviewed like any other.
    fn restore(self) {
        open_as_draft(self.bucket, self.name.get_value(), &self.text(self.to.get()));
    }
}

#[component]
pub fn History(bucket: Bucket, name: String) -> impl IntoView {
    let versions = Versions::new(bucket, name.clone());
    let Versions { from, to, all, .. } = versions;
    let analysis = analyse(Some(bucket), move || {
        Some(CompareVersions { name: versions.name.get_value(), from: from.get()?, to: to.get() })
    });
    let shown = |found: &Report| {
        (report::answers(found), report::changes(&found.changes, None), report::witnesses(found))
            .into_any()
    };
    let comparison = move || match from.get() {
        Some(from) => {
            let captions = [from, to.get()].map(|version| version.to_string());
            let sides = diff(captions, versions.text(from), versions.text(to.get()));
            view! { {move || report::analysed(analysis, shown)} {sides} }.into_any()
        }
        None => view! { <pre tabindex="0">{versions.text(to.get())}</pre> }.into_any(),
    };
    let choices = Signal::derive(move || {
        all.get().iter().rev().map(|it| (it.to_string(), it.to_string())).collect::<Vec<_>>()
    });
    let from_choices = Signal::derive(move || {
        let nothing = from.get().is_none().then(|| (String::new(), "nothing".to_owned()));
        nothing.into_iter().chain(choices.get()).collect::<Vec<_>>()
    });
    let from_text = move || from.get().map(String::from);
    let choose_from =
        move |from: String| navigation::go(&versions.route(Some(from), to.get().into()));
    let choose_to = move |to: String| navigation::go(&versions.route(from_text(), to));
    view! {
        {schema_heading(bucket, &name, &Tab::HISTORY, ().into_any())}
        <div class="panes history">
            <section class="pane" aria-label="Versions">
                <header><h2>"Versions"</h2></header>
                <ol class="scroll timeline">{move || timeline(versions)}</ol>
            </section>
            <section
                class="pane"
                aria-label="Comparison"
                aria-busy=move || analysis.pending.get().to_string()
            >
                <header>
                    <label class="inline">
                        "From"
                        <Menu
                            options=from_choices
                            value=Signal::derive(move || from_text().unwrap_or_default())
                            choose=choose_from
                        />
                    </label>
                    <label class="inline grow">
                        "to"
                        <Menu
                            options=choices
                            value=Signal::derive(move || to.get().to_string())
                            choose=choose_to
                        />
                    </label>
                    <Show when=move || versions.current() != Some(to.get())>
                        <button type="button" on:click=move |_| versions.restore()>
                            {icon("restore")}
                            {move || format!("Restore {}", to.get())}
                        </button>
                    </Show>
                </header>
                <div class="scroll padded" tabindex="0">{comparison}</div>
            </section>
        </div>
    }
}

fn timeline(versions: Versions) -> impl IntoView {
    let (all, loaded) = (versions.all.get(), versions.bucket.loaded());
    let entry = |(index, version): (usize, &Version)| {
        let version = *version;
        let publication =
            versions.release(version).and_then(|release| loaded.publication(&release).cloned());
        let bump = index.checked_sub(1).map(|before| bump_between(all[before], version));
        let tone = if bump == Some(Bump::Major) { Tone::Caution } else { Tone::Plain };
        let is_open = move || (versions.to.get() == version).then_some("true");
        view! {
            <li>
                <a href=versions.route(None, version.into()).href() aria-current=is_open>
                    <p>
                        <strong>{version.to_string()}</strong>
                        {badge(tone, bump.map_or("first", report::bump_name))}
                        {(versions.current() == Some(version)).then(|| badge(Tone::Good, "current"))}
                    </p>
                    {publication.map(published)}
                </a>
            </li>
        }
        .into_any()
    };
    all.iter().enumerate().rev().map(entry).collect_view()
}

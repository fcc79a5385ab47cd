//! The open bucket, shared by all its pages.

use std::sync::Arc;

use docschema_api::{BucketHistory, Publication};
use docschema_core::set::{Catalog, Release, Settings};
use docschema_web_model::route::{Page, Route, Tab, has_address};
use leptos::prelude::*;

use crate::client::{self, Answer, Client};
use crate::task::Task;

pub struct Loaded {
    pub catalog: Catalog,
    pub publications: Vec<Publication>,
    /// As the server sent it, for the worker.
    pub text: Arc<str>,
}

impl Loaded {
    pub fn publication(&self, release: &Release) -> Option<&Publication> {
        self.publications
            .iter()
            .find(|it| *it.name == *release.name && it.version == release.version)
    }
}

#[derive(Clone, Copy)]
pub struct Bucket {
    name: StoredValue<String>,
    loaded: RwSignal<Arc<Loaded>>,
    /// Whether it has been read at all.
    pub ready: RwSignal<bool>,
}

impl Bucket {
    pub fn new(name: String) -> Self {
        let catalog = Catalog::new(Default::default(), Default::default());
        let empty = Loaded { catalog, publications: Vec::new(), text: "".into() };
        let ready = RwSignal::new(false);
        Self { name: StoredValue::new(name), loaded: RwSignal::new(Arc::new(empty)), ready }
    }

    pub fn name(self) -> String {
        self.name.get_value()
    }

    pub fn client(self) -> Client {
        Client(self.name())
    }

    pub fn loaded(self) -> Arc<Loaded> {
        self.loaded.get()
    }

    pub fn current(self, schema: &str) -> Option<Release> {
        self.loaded().catalog.history().current(schema).cloned()
    }

    pub fn schema_names(self) -> Vec<String> {
        self.loaded().catalog.history().set().names().map(str::to_owned).collect()
    }

    /// Whether the settings say nothing of kinds yet.
    pub fn lacks_kinds(self) -> bool {
        let loaded = self.loaded();
        let Settings { kind_field, kinds, .. } = loaded.catalog.settings();
        kinds.is_empty() && *kind_field == Settings::default().kind_field
    }

    pub fn route(self, page: Page) -> Route {
        Route::Bucket(self.name(), page)
    }

    pub fn href(self, page: Page) -> String {
        self.route(page).href()
    }

    pub fn schema_href(self, schema: &str, tab: Tab) -> String {
        self.href(Page::Schema(schema.to_owned(), tab))
    }

    pub fn document_link(self, key: String) -> AnyView {
        if !has_address(&key) {
            let title = "No address can lead to this key, so the editor cannot open it.";
            return view! { <span title=title>{key}</span> }.into_any();
        }
        let href = self.href(Page::Document(key.clone()));
        view! { <a href=href>{key}</a> }.into_any()
    }

    /// Reads the bucket again.
    pub fn reload(self, task: Task, then: impl FnOnce() + 'static) {
        task.start(read(self.client()), move |loaded| {
            if loaded.text != self.loaded.read_untracked().text {
                self.loaded.set(Arc::new(loaded));
            }
            if !self.ready.get_untracked() {
                self.ready.set(true);
            }
            then();
        });
    }
}

async fn read(client: Client) -> Answer<Loaded> {
    let text = client.history().await?;
    let BucketHistory { history, settings, publications } = client::parse(&text)?;
    Ok(Loaded { catalog: Catalog::new(history, settings), publications, text: text.into() })
}

//! Sees a publish through, though its dialog is closed or its reply never comes.

use docschema_api::Published;
use docschema_core::migrate::Migration;
use docschema_core::version::Version;
use docschema_web_model::draft::Sent;
use docschema_web_model::route::{Page, Tab};
use leptos::prelude::*;

use super::draft::Draft;
use crate::client::{Client, Publish};
use crate::kept::Kept;
use crate::navigation;
use crate::task::Task;
use crate::ui::{Tone, sentence, toast};

#[derive(Clone, Copy)]
pub struct Sending {
    pub draft: Draft,
    pub task: Task,
    pub reviewing: RwSignal<bool>,
}

impl Sending {
    pub fn new(draft: Draft) -> Self {
        let (task, looking) = (Task::new(), Task::new());
        let sending = Self { draft, task, reviewing: RwSignal::new(false) };
        navigation::guard("Leave before it is published?", move || task.is_running());
        let current = Memo::new(move |_| draft.current());
        Effect::new(move |_| {
            current.track();
            if !untrack(|| task.is_running()) {
                untrack(|| sending.catch_up());
            }
        });
        // Whatever went wrong, only the bucket can tell whether the version is there.
        Effect::new(move |_| {
            let Some(problem) = task.problem.get() else { return };
            if !sending.reviewing.get_untracked() {
                toast(Tone::Bad, format!("{}. {}", problem.title, sentence(&problem.detail)));
            }
            untrack(|| draft.bucket.reload(looking, move || sending.catch_up()));
        });
        sending
    }

    pub fn publish(self, major: bool, migration: Option<Migration>) {
        let Self { draft, task, .. } = self;
        let sent = Sent { text: draft.buffer.text(), base: draft.base.get(), migration };
        let (name, text, message) = (draft.name(), sent.text.clone(), draft.message.get());
        let publish = Publish { name, text, base: sent.base, major, message };
        let (client, watch, migration) =
            (draft.bucket.client(), task.watcher(), sent.migration.clone());
        draft.sent.set(Some(sent.clone()));
        let work = async move {
            let Published { version, warning, .. } = client.clone().publish(publish, watch).await?;
            Ok((version, store(client, migration).await.or(warning)))
        };
        task.start(work, move |(version, warning)| {
            draft.bucket.reload(task, move || self.finish(&sent, version, warning));
        });
    }

    /// Takes in a new current version, which may be the user's own.
    fn catch_up(self) {
        let Self { draft, task, .. } = self;
        let loaded = draft.bucket.loaded();
        let own = draft.sent.get().and_then(|sent| {
            let name = draft.name();
            let mut later = loaded.catalog.history().releases(&name);
            let own = later.find(|it| Some(it.version) > sent.base && sent.became(&it.value))?;
            Some((own.version, sent))
        });
        match own {
            _ if task.is_running() => {}
            Some((version, sent)) => {
                let (client, migration) = (draft.bucket.client(), sent.migration.clone());
                let work = async move { Ok(store(client, migration).await) };
                task.start(work, move |warning| self.finish(&sent, version, warning));
            }
            None => draft.follow(),
        }
    }

    fn finish(self, sent: &Sent, version: Version, warning: Option<String>) {
        let draft = self.draft;
        let done = format!("Published {} {version}", draft.name());
        match warning {
            Some(warning) => toast(Tone::Caution, format!("{done}, but {warning}")),
            None => toast(Tone::Good, done),
        }
        draft.go_on_from(version, &sent.text);
        self.reviewing.set(false);
        if sent.migration.is_some() && !draft.changed.get() {
            navigation::go(&draft.bucket.route(Page::Schema(draft.name(), Tab::Migration)));
        }
    }
}

/// Stores a migration unless the bucket has one. Failing that, gives a warning and leaves the
/// steps for the Migration tab.
async fn store(client: Client, migration: Option<Migration>) -> Option<String> {
    let migration = migration?;
    let work = async {
        let stored = client.clone().migrations().await?;
        match stored.iter().any(|it| (&it.schema, &it.to) == (&migration.schema, &migration.to)) {
            true => Ok(()),
            false => client.clone().add_migration(migration.clone()).await.map(drop),
        }
    };
    let problem = work.await.err()?;
    let schema = migration.schema.as_deref().unwrap_or_default();
    Kept::steps(&client.0, schema, &migration.to).keep(Some(&migration.steps));
    Some(format!("its migration is not saved yet: {}", problem.detail))
}

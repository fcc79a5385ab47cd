//! Saves a document without losing what is typed meanwhile, or what others have stored.

use docschema_core::migrate::Migration;
use docschema_core::schema::is_database_field;
use docschema_web_model::merge::merge_migrated;
use docschema_web_model::route::Page;
use leptos::prelude::*;
use serde_json::Value;

use super::sheet::Sheet;
use crate::client::{self, Answer, Client};
use crate::navigation;
use crate::task::Task;
use crate::ui::merge::Merge;
use crate::ui::{Dialog, Tone, toast};

/// A document in the bucket.
#[derive(Clone, PartialEq)]
pub struct Stored {
    pub key: String,
    pub document: Value,
    pub revision: String,
}

#[derive(Clone, Copy)]
pub struct Saving {
    pub sheet: Sheet,
    pub task: Task,
    /// What the sheet's text was made from, and so what a save may replace.
    base: RwSignal<Option<Stored>>,
    /// What someone else has stored in its place, and the migrations that may have led to it.
    theirs: RwSignal<Option<(Stored, Vec<Migration>)>>,
    merging: RwSignal<bool>,
}

enum Outcome {
    /// With the revision that was written, and the document as it reads afterwards.
    Saved(String, Stored),
    Changed(Stored, Vec<Migration>),
    Deleted,
}

impl Saving {
    pub fn new(sheet: Sheet, base: RwSignal<Option<Stored>>) -> Self {
        let opened = untrack(|| sheet.document());
        navigation::guard("Leave without saving?", move || {
            let saved = base.get().map_or_else(|| opened.clone(), |base| base.document);
            sheet.document() != saved || !sheet.is_json.get()
        });
        let (theirs, merging) = Default::default();
        Self { sheet, task: Task::new(), base, theirs, merging }
    }

    /// `body` is the sheet's text in the form that the server is given.
    pub fn save(self, key: String, body: Answer<String>) {
        let (client, document) = (self.sheet.bucket.client(), self.sheet.document());
        let revision = self.base.get().filter(|base| base.key == key).map(|base| base.revision);
        let sent = Stored { key, document, revision: String::new() };
        let (own, is_new) = (sent.clone(), self.base.read().is_none());
        let work = async move { write(client, own, body?, revision).await };
        self.task.start(work, move |outcome| {
            self.sheet.buffer.flush();
            match outcome {
                Outcome::Saved(revision, read) => self.saved(Stored { revision, ..sent }, read),
                Outcome::Changed(theirs, migrations) => {
                    self.theirs.set(Some((theirs, migrations)));
                    self.merging.set(!is_new && self.sheet.is_json.get());
                    self.fail("Changed meanwhile", "Save again to merge your edits with theirs.");
                }
                Outcome::Deleted => {
                    self.base.update(|base| base.iter_mut().for_each(|it| it.key.clear()));
                    self.fail("Deleted meanwhile", "Save again to store it anew.");
                }
            }
        });
    }

    fn fail(self, title: &str, detail: &str) {
        self.task.problem.set(Some(client::problem(title, detail)));
    }

    fn saved(self, sent: Stored, read: Stored) {
        let (sheet, key) = (self.sheet, sent.key.clone());
        if sheet.document() != sent.document || !sheet.is_json.get() {
            self.base.set(Some(sent));
            return toast(Tone::Caution, format!("Saved {key}, but not what you typed since"));
        }
        // The database may have changed fields of its own.
        if read.document != sent.document {
            sheet.buffer.restart(&format!("{:#}", read.document), "");
        }
        self.base.set(Some(read));
        toast(Tone::Good, format!("Saved {key}"));
        let page = sheet.bucket.route(Page::Document(key));
        if navigation::current() != page {
            navigation::go(&page);
        }
    }

    pub fn dialog(self) -> AnyView {
        let Self { sheet, task, base, theirs, merging } = self;
        let content = move || {
            let (old, (theirs, migrations)) = base.get_untracked().zip(theirs.get_untracked())?;
            let sides = [old.document, untrack(|| sheet.document()), theirs.document.clone()];
            let done = move |text: String| {
                // Undoing the merge would take their changes out unseen.
                sheet.buffer.restart(&text, "");
                base.set(Some(theirs.clone()));
                task.abandon();
                merging.set(false);
                toast(Tone::Plain, "Merged, and not saved yet");
            };
            let title = "Someone saved this document first".to_owned();
            let captions = ["Stored now", "Yours, merged"].map(String::from);
            Some(view! {
                <Merge title captions sides merge=Box::new(move |sides, choose| merge_migrated(&migrations, sides, choose)) done />
            })
        };
        view! { <Dialog open=merging title="Merge your edits" wide=true>{content()}</Dialog> }
            .into_any()
    }
}

async fn write(
    client: Client,
    sent: Stored,
    body: String,
    revision: Option<String>,
) -> Answer<Outcome> {
    let is_update = revision.is_some();
    let written = client.clone().save(sent.key.clone(), body, revision).await;
    let read = || async {
        let (document, revision) = client.clone().document(sent.key.clone()).await?;
        Answer::Ok(Stored { key: sent.key.clone(), document, revision })
    };
    match written {
        Ok(written) => {
            let unread = Stored { revision: written.revision.clone(), ..sent.clone() };
            Ok(Outcome::Saved(written.revision, read().await.unwrap_or(unread)))
        }
        Err(problem) if problem.status == client::PRECONDITION_FAILED => match read().await {
            // An earlier try got through, although its reply did not.
            Ok(read) if data(&read.document) == data(&sent.document) => {
                Ok(Outcome::Saved(read.revision.clone(), read))
            }
            Ok(read) if is_update => Ok(Outcome::Changed(read, client.migrations().await?)),
            Err(missing) if is_update && missing.status == 404 => Ok(Outcome::Deleted),
            Err(other) if is_update => Err(other),
            _ => Err(problem),
        },
        Err(problem) => Err(problem),
    }
}

fn data(document: &Value) -> Value {
    let members = document.as_object().into_iter().flatten();
    let own = members.filter(|(name, _)| !is_database_field(name));
    own.map(|(name, value)| (name.clone(), value.clone())).collect()
}

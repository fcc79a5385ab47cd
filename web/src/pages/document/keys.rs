//! The keys of other documents in a sheet: finding them, and checking that they lead somewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use docschema_api::{FindRequest, ListedDocument, SearchRequest};
use docschema_core::relations::Far;
use docschema_core::select::Search;
use docschema_core::validate::Issue;
use docschema_web_model::analysis::{HeldKey, ListKeys};
use docschema_web_model::form::{name_of, named_like};
use docschema_web_model::kind::Kind;
use docschema_web_model::route::has_address;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use serde_json::Value;

use super::slot::Slot;
use crate::analyst::analyse;
use crate::bucket::{Bucket, Loaded};
use crate::client::{Answer, Client};
use crate::session;
use crate::task::Task;

const KEYS_OFFERED: usize = 100;
const KEYS_PER_REQUEST: usize = 1000;
/// A search by name may read the whole bucket, so it waits for a pause in the typing.
const PAUSE_MILLISECONDS: u32 = 300;

#[derive(Clone, Copy)]
pub struct KeyCheck {
    /// One for each key that leads nowhere.
    pub issues: RwSignal<Vec<Issue>>,
    pub pending: Signal<bool>,
    pub task: Task,
}

impl KeyCheck {
    pub fn new(bucket: Bucket, text: Memo<String>) -> Self {
        let listed = analyse(Some(bucket), move || Some(ListKeys(text.get())));
        let held = Memo::new(move |_| listed.answer.get());
        let (issues, task, checked) = (RwSignal::default(), Task::new(), RwSignal::new(None));
        Effect::new(move |_| {
            let Some(held) = held.get().filter(|_| !session::is_refused()) else { return };
            task.start(
                dangling(bucket.client(), untrack(|| bucket.loaded()), held.to_vec()),
                move |found| {
                    issues.set(found);
                    checked.set(Some(held));
                },
            );
        });
        let pending = Signal::derive(move || {
            let has_failed = task.problem.read().is_some() || listed.failure.read().is_some();
            !has_failed && (held.read().is_none() || held.get() != checked.get())
        });
        Self { issues, pending, task }
    }
}

/// The documents that a reference accepts, in this bucket or another.
#[derive(Clone)]
struct Target {
    client: Client,
    /// Without one, any document of the bucket will do.
    schema: Option<String>,
}

impl Target {
    fn new(own: Client, loaded: &Loaded, name: &str) -> Self {
        match Far::of(name, loaded.catalog.history()) {
            Some(far) => {
                Self { client: Client(far.bucket.into()), schema: far.schema.map(Into::into) }
            }
            None => Self { client: own, schema: Some(name.into()) },
        }
    }

    /// Those of `keys` that lead to one of them.
    async fn stored(&self, keys: Vec<String>) -> Answer<Vec<String>> {
        let (client, mut stored) = (|| self.client.clone(), Vec::new());
        let Some(schema) = &self.schema else {
            for key in keys.into_iter().filter(|key| has_address(key)) {
                match client().raw(key.clone()).await {
                    Err(problem) if problem.status == 404 => {}
                    answer => stored.push(answer.map(|_| key)?),
                }
            }
            return Ok(stored);
        };
        for keys in keys.chunks(KEYS_PER_REQUEST) {
            let request = FindRequest {
                schema: schema.clone(),
                keys: Some(keys.into()),
                ..Default::default()
            };
            stored.extend(client().find(request).await?.into_iter().map(|it| it.key));
        }
        Ok(stored)
    }

    /// The first few whose names hold `text`.
    async fn named(
        self,
        text: String,
        is_wanted: impl Fn() -> bool,
    ) -> Answer<Vec<ListedDocument>> {
        let conditions = vec![named_like(&text).to_string()];
        let search = Search { schema: self.schema, conditions, ..Search::ALL };
        let mut request = SearchRequest { search, limit: Some(KEYS_OFFERED), ..Default::default() };
        loop {
            let page = self.client.clone().search(request.clone(), Box::new(|_| true)).await?;
            if !page.documents.is_empty() || page.next.is_none() || !is_wanted() {
                return Ok(page.documents);
            }
            request.after = page.next;
        }
    }
}

async fn dangling(client: Client, loaded: Arc<Loaded>, held: Vec<HeldKey>) -> Answer<Vec<Issue>> {
    let mut wanted: BTreeMap<&String, Vec<String>> = BTreeMap::new();
    for HeldKey { key, targets, .. } in &held {
        targets.iter().for_each(|schema| wanted.entry(schema).or_default().push(key.clone()));
    }
    let mut stored = BTreeSet::new();
    for (schema, keys) in wanted {
        let found = Target::new(client.clone(), &loaded, schema).stored(keys).await?;
        stored.extend(found.into_iter().map(|key| (schema, key)));
    }
    let is_dangling =
        |it: &&HeldKey| it.targets.iter().all(|schema| !stored.contains(&(schema, it.key.clone())));
    Ok(held.iter().filter(is_dangling).map(|it| it.issue.clone()).collect())
}

/// Offers the documents of `schema` whose keys follow what has been typed, or whose names hold it.
pub fn key_picker(slot: Slot, schema: String, list: String, line: AnyView) -> AnyView {
    let (by_key, by_name, is_used) =
        (RwSignal::new(Vec::new()), RwSignal::new(Vec::new()), RwSignal::new(false));
    let (listing, waiting, searching) = (Task::new(), Task::new(), Task::new());
    let typed = Memo::new(move |_| slot.read(|value| value.map(|key| Kind::Text.write(key))));
    Effect::new(move |is_edited: Option<bool>| {
        let (bucket, text) = (slot.sheet.bucket, typed.get().unwrap_or_default());
        let target = Target::new(bucket.client(), &bucket.loaded(), &schema);
        if !is_used.get() {
            return false;
        }
        let mut after = text.clone();
        after.pop();
        let after = Some(after).filter(|start| !start.is_empty());
        listing.start(
            target.client.clone().documents(target.schema.clone(), after, KEYS_OFFERED),
            move |page| {
                by_key.set(
                    page.documents.into_iter().map(|it| offer(it.key, it.document.get())).collect(),
                );
            },
        );
        waiting.abandon();
        if is_edited == Some(true) && !text.is_empty() {
            let asked = text.clone();
            let is_wanted = move || typed.try_get_untracked().flatten().as_ref() == Some(&asked);
            let pause = async {
                TimeoutFuture::new(PAUSE_MILLISECONDS).await;
                Ok(())
            };
            waiting.start(pause, move |()| {
                searching.start(target.named(text, is_wanted), move |found| {
                    by_name.set(
                        found.into_iter().map(|it| offer(it.key, it.document.get())).collect(),
                    );
                });
            });
        }
        true
    });
    let options = move || {
        let all: BTreeMap<_, _> = by_key.get().into_iter().chain(by_name.get()).collect();
        all.into_iter()
            .map(|(key, name)| view! { <option value=key>{name}</option> })
            .collect_view()
    };
    view! {
        <div class="picker" on:focusin=move |_| is_used.set(true)>
            {line}
            <datalist id=list>{options}</datalist>
        </div>
    }
    .into_any()
}

fn offer(key: String, document: &str) -> (String, Option<String>) {
    let document: Value = serde_json::from_str(document).unwrap_or_default();
    (key, name_of(&document).map(str::to_owned))
}

//! The keys of other documents in a sheet: finding them, and checking that they lead somewhere.

use std::collections::{BTreeMap, BTreeSet};

use docschema_api::FindRequest;
use docschema_core::validate::Issue;
use docschema_web_model::analysis::{HeldKey, ListKeys};
use docschema_web_model::form::{name_of, named_like};
use docschema_web_model::kind::Kind;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use serde_json::Value;

use super::slot::Slot;
use crate::analyst::analyse;
use crate::bucket::Bucket;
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
            task.start(dangling(bucket.client(), held.to_vec()), move |found| {
                issues.set(found);
                checked.set(Some(held));
            });
        });
        let pending = Signal::derive(move || {
            let has_failed = task.problem.read().is_some() || listed.failure.read().is_some();
            !has_failed && (held.read().is_none() || held.get() != checked.get())
        });
        Self { issues, pending, task }
    }
}

async fn dangling(client: Client, held: Vec<HeldKey>) -> Answer<Vec<Issue>> {
    let mut wanted: BTreeMap<&String, Vec<String>> = BTreeMap::new();
    for HeldKey { key, targets, .. } in &held {
        targets.iter().for_each(|schema| wanted.entry(schema).or_default().push(key.clone()));
    }
    let mut stored = BTreeSet::new();
    for (schema, keys) in wanted {
        for keys in keys.chunks(KEYS_PER_REQUEST) {
            let request = FindRequest {
                schema: schema.clone(),
                keys: Some(keys.into()),
                ..Default::default()
            };
            stored
                .extend(client.clone().find(request).await?.into_iter().map(|it| (schema, it.key)));
        }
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
        let (client, typed) = (slot.sheet.bucket.client(), typed.get().unwrap_or_default());
        if !is_used.get() {
            return false;
        }
        let mut after = typed.clone();
        after.pop();
        let after = Some(after).filter(|start| !start.is_empty());
        listing.start(
            client.clone().documents(Some(schema.clone()), after, KEYS_OFFERED),
            move |page| {
                by_key.set(
                    page.documents.into_iter().map(|it| offer(it.key, it.document.get())).collect(),
                );
            },
        );
        waiting.abandon();
        if is_edited == Some(true) && !typed.is_empty() {
            let conditions = vec![named_like(&typed).to_string()];
            let request = FindRequest { schema: schema.clone(), conditions, ..Default::default() };
            let pause = async {
                TimeoutFuture::new(PAUSE_MILLISECONDS).await;
                Ok(())
            };
            waiting.start(pause, move |()| {
                searching.start(client.find(request), move |found| {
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

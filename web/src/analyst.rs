//! Puts questions to the engine, which runs in a worker.
//!
//! Only the newest question of each view matters. Older ones are never sent, and the worker is
//! stopped if it is bogged down in one.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use docschema_web_model::analysis::Question;
use js_sys::Array;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, Worker, WorkerOptions, WorkerType};

use crate::bucket::Bucket;

/// How long an outdated question may hold up a new one.
const PATIENCE: Duration = Duration::from_millis(1500);
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// The latest answer, which stays on show while the next is worked out.
pub struct Analysis<T: 'static> {
    pub answer: RwSignal<Option<Arc<T>>>,
    /// Why the engine gave no answer at all.
    pub failure: RwSignal<Option<String>>,
    pub pending: RwSignal<bool>,
}

impl<T> Copy for Analysis<T> {}

impl<T> Clone for Analysis<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Asks again whenever the question or the bucket changes.
pub fn analyse<Q: Question>(
    bucket: Option<Bucket>,
    question: impl Fn() -> Option<Q> + 'static,
) -> Analysis<Q::Answer>
where
    Q::Answer: Send + Sync + 'static,
{
    let (answer, failure) = Default::default();
    let analysis = Analysis { answer, failure, pending: RwSignal::new(true) };
    let asked = StoredValue::new(0_u32);
    Effect::new(move |_| {
        let turn = asked.get_value() + 1;
        asked.set_value(turn);
        let Some(Ok(text)) = question().as_ref().map(serde_json::to_string) else {
            analysis.pending.set(false);
            return analysis.answer.set(None);
        };
        analysis.pending.set(true);
        let is_wanted = move || asked.try_get_value() == Some(turn);
        let reply = Box::new(move |answer: Result<String, String>| {
            if is_wanted() {
                let answer = answer
                    .and_then(|text| serde_json::from_str(&text).map_err(|it| it.to_string()));
                analysis.failure.set(answer.as_ref().err().cloned());
                analysis.answer.set(answer.ok().map(Arc::new));
                analysis.pending.set(false);
            }
        });
        let bucket = bucket.map(|bucket| bucket.loaded().text.clone());
        ask(Asked { name: Q::NAME, text, bucket, is_wanted: Box::new(is_wanted), reply });
    });
    analysis
}

/// Loads the engine before it is needed.
pub fn warm_up() {
    ANALYST.with_borrow_mut(|analyst| drop(analyst.worker()));
}

struct Asked {
    name: &'static str,
    text: String,
    bucket: Option<Arc<str>>,
    is_wanted: Box<dyn Fn() -> bool>,
    reply: Box<dyn FnOnce(Result<String, String>)>,
}

#[derive(Default)]
struct Analyst {
    worker: Option<Worker>,
    /// The bucket that the worker holds.
    bucket: Option<Arc<str>>,
    running: Option<Asked>,
    waiting: VecDeque<Asked>,
    timers: Vec<TimeoutHandle>,
    overdue: bool,
}

thread_local! {
    static ANALYST: RefCell<Analyst> = RefCell::default();
    static ON_MESSAGE: Closure<dyn Fn(MessageEvent)> = Closure::new(hear);
    static ON_ERROR: Closure<dyn Fn()> = Closure::new(|| finish(Err("it could not be loaded".into())));
}

fn ask(asked: Asked) {
    ANALYST.with_borrow_mut(|analyst| analyst.waiting.push_back(asked));
    advance();
}

fn advance() {
    let sent = ANALYST.with_borrow_mut(|analyst| {
        analyst.waiting.retain(|asked| (asked.is_wanted)());
        let is_outdated = analyst.running.as_ref().is_some_and(|asked| !(asked.is_wanted)());
        if analyst.overdue && is_outdated {
            analyst.clear(true);
        }
        analyst.send_next()
    });
    if sent.is_err() {
        finish(Err("it could not be started".into()));
    }
}

fn hear(event: MessageEvent) {
    let message = Array::from(&event.data());
    let text = message.get(1).as_string().unwrap_or_default();
    match message.get(0).as_string().as_deref() {
        Some("working") => {
            let lose_patience = || {
                ANALYST.with_borrow_mut(|analyst| analyst.overdue = true);
                advance();
            };
            let give_up = || finish(Err(format!("it took over {} seconds", TIME_LIMIT.as_secs())));
            let timers = [
                set_timeout_with_handle(lose_patience, PATIENCE),
                set_timeout_with_handle(give_up, TIME_LIMIT),
            ];
            ANALYST.with_borrow_mut(|analyst| analyst.timers.extend(timers.into_iter().flatten()));
        }
        Some("answer") => finish(Ok(text)),
        _ => finish(Err(text)),
    }
}

fn finish(answer: Result<String, String>) {
    // After a trap the module's memory cannot be trusted, so any failure gets a new worker.
    if let Some(asked) = ANALYST.with_borrow_mut(|analyst| analyst.clear(answer.is_err())) {
        (asked.reply)(answer);
    }
    advance();
}

impl Analyst {
    fn clear(&mut self, stop_worker: bool) -> Option<Asked> {
        self.timers.drain(..).for_each(|timer| timer.clear());
        self.overdue = false;
        if let Some(worker) = self.worker.take_if(|_| stop_worker) {
            worker.terminate();
            self.bucket = None;
        }
        self.running.take()
    }

    fn send_next(&mut self) -> Result<(), JsValue> {
        let Some(asked) = self.waiting.pop_front_if(|_| self.running.is_none()) else {
            return Ok(());
        };
        let message = Array::of2(&asked.name.into(), &asked.text.as_str().into());
        if let Some(bucket) = asked.bucket.as_ref().filter(|it| self.bucket.as_ref() != Some(it)) {
            message.push(&JsValue::from_str(bucket));
            self.bucket = Some(bucket.clone());
        }
        self.running = Some(asked);
        self.worker()?.post_message(&message)
    }

    fn worker(&mut self) -> Result<Worker, JsValue> {
        if let Some(worker) = &self.worker {
            return Ok(worker.clone());
        }
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options("/assets/worker.js", &options)?;
        ON_MESSAGE.with(|hear| worker.set_onmessage(Some(hear.as_ref().unchecked_ref())));
        ON_ERROR.with(|fail| worker.set_onerror(Some(fail.as_ref().unchecked_ref())));
        Ok(self.worker.insert(worker).clone())
    }
}

//! A report for which the server reads the stored documents.
//!
//! It starts unasked, but gives up if the server makes it a job: a long scan is the user's call.

use std::sync::Arc;

use leptos::prelude::*;

use crate::client::{Answer, Watcher};
use crate::task::Task;
use crate::ui::{digits, waiting};

const SAMPLE: usize = 10_000;

pub struct Scan<T: 'static> {
    pub found: RwSignal<Option<Arc<T>>>,
    /// Whether the scan that started unasked was given up.
    is_long: RwSignal<bool>,
    task: Task,
    /// Takes the size of a sample.
    start: Callback<(Option<usize>, Watcher)>,
}

impl<T> Copy for Scan<T> {}

impl<T> Clone for Scan<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Scan<T> {
    /// Starts again when a signal that `read` uses changes.
    pub fn new<F: Future<Output = Answer<T>> + 'static>(
        read: impl Fn(Option<usize>, Watcher) -> F + Send + Sync + 'static,
    ) -> Self {
        let (found, is_long, task) = (RwSignal::new(None), RwSignal::new(false), Task::new());
        let start = Callback::new(move |(sample, watch)| {
            task.start(read(sample, watch), move |report| found.set(Some(Arc::new(report))));
        });
        let give_up = move |_: &_| {
            is_long.try_set(true);
            found.try_set(None);
            false
        };
        Effect::new(move |_| start.run((None, Box::new(give_up))));
        Self { found, is_long, task, start }
    }

    /// Whether there is no report yet, and one is on its way.
    pub fn is_awaited(self) -> bool {
        self.found.read().is_none() && self.task.is_running()
    }

    /// A button that reads everything.
    pub fn button(self, label: &str) -> AnyView {
        self.button_for(label.to_owned(), None)
    }

    /// That button, after one for a sample if the bucket is large.
    pub fn buttons(self, verb: &'static str) -> AnyView {
        let label = move || format!("{verb} a sample of {}", digits(SAMPLE as u64));
        let sample = move || self.is_long.get().then(|| self.button_for(label(), Some(SAMPLE)));
        (sample, self.button(&format!("{verb} all"))).into_any()
    }

    fn button_for(self, label: String, sample: Option<usize>) -> AnyView {
        let run = move |_| self.start.run((sample, self.task.watcher()));
        let is_running = move || self.task.is_running();
        view! { <button type="button" disabled=is_running on:click=run>{label}</button> }.into_any()
    }

    /// Its progress, then `shown` applied to the report or else why there is none.
    pub fn show(self, shown: impl Fn(&T) -> AnyView + Send + Sync + 'static) -> AnyView {
        let content = move || match self.found.get() {
            Some(report) => shown(&report),
            None if self.task.is_running() => waiting("Reading the documents…"),
            None if self.is_long.get() => {
                let cause = "Reading this bucket takes a while, so it waits for you to ask.";
                view! { <p class="card idle">{cause}</p> }.into_any()
            }
            None => ().into_any(),
        };
        (self.task.status(), content).into_any()
    }
}

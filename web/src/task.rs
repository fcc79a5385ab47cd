//! The state of one request, for a view to show.

use docschema_api::Problem;
use leptos::prelude::*;

use crate::client::{Answer, CANCELLED, Watcher};
use crate::navigation;
use crate::ui::{Tone, count, notice, toast};

#[derive(Clone, Copy)]
pub struct Task {
    /// Counts runs, so that the answer to an abandoned one is dropped.
    run: RwSignal<u32>,
    running: RwSignal<bool>,
    cancelled: RwSignal<bool>,
    /// Documents read and to read, once the server has made the request a job.
    progress: RwSignal<Option<(u64, Option<u64>)>>,
    pub problem: RwSignal<Option<Box<Problem>>>,
}

impl Task {
    pub fn new() -> Self {
        let (run, running, cancelled, progress, problem) = Default::default();
        Self { run, running, cancelled, progress, problem }
    }

    pub fn is_running(self) -> bool {
        self.running.get()
    }

    pub fn abandon(self) {
        self.run.update(|run| *run += 1);
        self.running.set(false);
        self.cancelled.set(false);
        self.progress.set(None);
        self.problem.set(None);
    }

    /// Abandons any earlier run. `then` is not called once the view is gone.
    pub fn start<T>(
        self,
        work: impl Future<Output = Answer<T>> + 'static,
        then: impl FnOnce(T) + 'static,
    ) {
        self.abandon();
        self.running.set(true);
        let run = self.run.get_untracked();
        leptos::task::spawn_local(async move {
            let answer = work.await;
            if self.run.try_get_untracked() == Some(run) {
                self.abandon();
                untrack(|| answer.map_or_else(|problem| self.problem.set(Some(problem)), then));
            }
        });
    }

    /// For the run that is about to start.
    pub fn watcher(self) -> Watcher {
        let run = self.run.get_untracked() + 1;
        Box::new(move |job| {
            if self.run.try_get_untracked() != Some(run) {
                return false;
            }
            self.progress.set(Some((job.done, job.total)));
            !self.cancelled.get_untracked()
        })
    }

    /// For a task that rewrites documents. It asks before the view is left, and as a run that
    /// stops halfway leaves some of them changed, it then says so and calls `refresh`.
    pub fn for_rewriting(refresh: impl Fn() + 'static) -> Self {
        let task = Self::new();
        let question = "Leaving stops the job, with some of the documents changed. Leave anyway?";
        navigation::guard(question, move || task.is_running());
        Effect::new(move |_| {
            let Some(problem) = task.problem.get() else { return };
            if problem.title == CANCELLED {
                toast(
                    Tone::Caution,
                    "Stopped. The documents that were changed so far stay changed.",
                );
            }
            untrack(&refresh);
        });
        task
    }

    /// A job's progress while it runs, and the problem if it failed.
    pub fn status(self) -> impl IntoView {
        let is_job = Memo::new(move |_| self.progress.read().is_some());
        let done = move || self.progress.get().map_or(0, |(done, _)| done);
        let total = move || self.progress.get().and_then(|(_, total)| total);
        let failure = move || {
            let problem = self.problem.get().filter(|problem| problem.title != CANCELLED)?;
            Some(notice(Tone::Bad, &problem.title, &problem.detail))
        };
        view! {
            <Show when=move || is_job.get()>
                <div class="progress">
                    <progress
                        aria-label="Documents read"
                        max=total
                        value=move || total().map(|_| done())
                    />
                    <span>{move || count(done(), "document")} " read"</span>
                    <button type="button" on:click=move |_| self.cancelled.set(true)>
                        "Cancel"
                    </button>
                </div>
            </Show>
            {failure}
        }
        .into_any()
    }
}

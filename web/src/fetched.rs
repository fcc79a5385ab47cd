//! Something that a view must fetch before it can show itself.

use std::sync::Arc;

use leptos::prelude::*;

use crate::client::Answer;
use crate::task::Task;
use crate::ui::loading;

pub struct Fetched<T: 'static> {
    value: RwSignal<Option<Arc<T>>>,
    task: Task,
    start: Callback<()>,
}

impl<T> Copy for Fetched<T> {}

impl<T> Clone for Fetched<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Send + Sync> Fetched<T> {
    /// Starts afresh when a signal that `fetch` uses changes.
    pub fn new<F: Future<Output = Answer<T>> + 'static>(
        fetch: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self {
        let (value, task) = (RwSignal::new(None), Task::new());
        let keep = move |fetched| value.set(Some(Arc::new(fetched)));
        let start = Callback::new(move |()| task.start(fetch(), keep));
        Effect::new(move |_| {
            value.maybe_update(|value| value.take().is_some());
            start.run(());
        });
        Self { value, task, start }
    }

    pub fn get(self) -> Option<Arc<T>> {
        self.value.get()
    }

    /// Fetches it again. The old value stays on show meanwhile.
    pub fn reload(self) -> Callback<()> {
        self.start
    }

    /// `shown` applied to the value, or else the wait for it.
    pub fn show(self, shown: impl Fn(&T) -> AnyView + Send + Sync + 'static) -> AnyView {
        let content = move || match self.get() {
            Some(value) => shown(&value),
            None => loading(self.task, self.start),
        };
        content.into_any()
    }
}

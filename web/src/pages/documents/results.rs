//! Fills a page with rows as the server finds them, and only then has it count the rest.

use docschema_api::{ListedDocument, SearchPage, SearchRequest};
use docschema_core::select::Search;
use leptos::prelude::*;

use crate::bucket::Bucket;
use crate::task::Task;

pub const PAGE_SIZE: u64 = 50;

#[derive(Clone, Copy)]
pub struct Results {
    bucket: Bucket,
    pub rows: RwSignal<Vec<ListedDocument>>,
    pub total: RwSignal<Option<u64>>,
    pub reading: Task,
    pub counting: Task,
    pub reload: Callback<()>,
}

impl Results {
    pub fn new(bucket: Bucket, address: Memo<(Search, u32)>) -> Self {
        let (again, (rows, total)) = (Trigger::new(), Default::default());
        let reload = Callback::new(move |()| again.notify());
        let results =
            Self { bucket, rows, total, reading: Task::new(), counting: Task::new(), reload };
        let start = move |earlier: Option<Search>| {
            again.track();
            let (search, page) = address.get();
            // Turning the page keeps the total, and a count that is under way.
            if earlier.as_ref() != Some(&search) {
                results.counting.abandon();
                total.set(None);
            }
            rows.set(Vec::new());
            let skip = u64::from(page - 1) * PAGE_SIZE;
            let request = SearchRequest { search: search.clone(), skip, ..Default::default() };
            untrack(|| results.read(request, 0));
            search
        };
        Effect::new(start);
        results
    }

    /// `passed` documents were found before where `request` starts.
    fn read(self, request: SearchRequest, passed: u64) {
        let wanted = PAGE_SIZE as usize - self.rows.read().len();
        let asked = SearchRequest { limit: Some(wanted), ..request.clone() };
        let answer = self.bucket.client().search(asked, self.reading.watcher());
        self.reading.start(answer, move |SearchPage { documents, skipped, next }| {
            let (passed, is_full) =
                (passed + skipped + documents.len() as u64, documents.len() >= wanted);
            if !documents.is_empty() {
                self.rows.write().extend(documents);
            }
            match next {
                None => {
                    self.counting.abandon();
                    self.total.set(Some(passed));
                }
                Some(_) if is_full => self.count(request.search),
                after => self
                    .read(SearchRequest { after, skip: request.skip - skipped, ..request }, passed),
            }
        });
    }

    fn count(self, search: Search) {
        if self.total.read().is_none() && !self.counting.is_running() {
            let answer = self.bucket.client().count(search, self.counting.watcher());
            self.counting.start(answer, move |total| self.total.set(Some(total)));
        }
    }
}

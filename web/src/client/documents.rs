//! Listing, searching, reading and writing documents.

use docschema_api::{
    DocumentPage, FindRequest, FixRequest, Fixed, Found, FoundPage, SearchCount, SearchPage,
    SearchRequest, Written,
};
use docschema_core::infer::KindFields;
use docschema_core::json::Document;
use docschema_core::select::Search;
use gloo_net::http::Method;
use serde_json::Value;

use super::http::{request, send, write};
use super::{Answer, Client, Watcher};

const MAX_REQUESTS_PER_PAGE: usize = 10;
const KIND_FIELD_SAMPLE: usize = 200;

impl Client {
    /// Tries to fill a page of `limit`, as the server's own may be short.
    pub async fn documents(
        self,
        schema: Option<String>,
        after: Option<String>,
        limit: usize,
    ) -> Answer<DocumentPage> {
        let mut page = DocumentPage { documents: Vec::new(), next: after };
        for _ in 0..MAX_REQUESTS_PER_PAGE {
            let wanted = (limit - page.documents.len()).to_string();
            let query = [
                ("schema", schema.as_deref()),
                ("after", page.next.as_deref()),
                ("limit", Some(&wanted)),
            ];
            let DocumentPage { documents, next } = self.get(&["docs"], &query).await?;
            page.documents.extend(documents);
            page.next = next;
            if page.next.is_none() || page.documents.len() >= limit {
                break;
            }
        }
        Ok(page)
    }

    pub async fn search(self, request: SearchRequest, watch: Watcher) -> Answer<SearchPage> {
        self.run(&["search"], &request, &watch).await
    }

    pub async fn count(self, search: Search, watch: Watcher) -> Answer<u64> {
        self.run(&["search", "count"], &search, &watch).await.map(|SearchCount { total }| total)
    }

    pub async fn fix(self, request: FixRequest, watch: Watcher) -> Answer<Fixed> {
        self.run(&["fix"], &request, &watch).await
    }

    /// The first page of what `request` asks for.
    pub async fn find(self, request: FindRequest) -> Answer<Vec<Found>> {
        self.run(&["find"], &request, &|_| true).await.map(|FoundPage { documents, .. }| documents)
    }

    /// The field in which the first documents seem to keep their kind.
    pub async fn likely_kind_field(self) -> Answer<Option<&'static str>> {
        let mut fields = KindFields::default();
        for listed in self.documents(None, None, KIND_FIELD_SAMPLE).await?.documents {
            Document::parse(listed.document.get().as_bytes()).iter().for_each(|it| fields.add(it));
        }
        Ok(fields.likeliest())
    }

    /// As the database holds it.
    pub async fn raw(self, key: String) -> Answer<String> {
        let url = self.url(&["docs", &key], &[("raw", Some("true"))]);
        send(request(Method::GET, &url), None).await?.text()
    }

    /// With its revision.
    pub async fn document(self, key: String) -> Answer<(Value, String)> {
        let reply = send(self.request(Method::GET, &["docs", &key]), None).await?;
        let revision = reply.revision();
        Ok((reply.json()?, revision))
    }

    /// Replaces that revision and no other; with none, never replaces anything.
    pub async fn save(
        self,
        key: String,
        text: String,
        revision: Option<String>,
    ) -> Answer<Written> {
        let request = self.request(Method::PUT, &["docs", &key]);
        write(request, Some(text), revision).await?.json()
    }

    pub async fn delete(self, key: String, revision: String, force: bool) -> Answer<()> {
        let url = self.url(&["docs", &key], &[("force", force.then_some("true"))]);
        write(request(Method::DELETE, &url), None, Some(revision)).await?.text().map(drop)
    }
}

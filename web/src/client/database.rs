//! Requests about all buckets at once.

use docschema_api::{AdoptRequest, Adoption, ByBucket, DatabaseRelations};
use gloo_net::http::Method;

use super::http::{body, request, send};
use super::{Answer, Watcher, jobs};

pub async fn all_relations() -> Answer<DatabaseRelations> {
    send(request(Method::GET, "/api/relations"), None).await?.json()
}

pub async fn adopt_all(adopt: AdoptRequest, watch: Watcher) -> Answer<ByBucket<Adoption>> {
    let reply = send(request(Method::POST, "/api/adopt"), body(&adopt)?).await?;
    jobs::follow("/api", reply, &watch).await?.json()
}

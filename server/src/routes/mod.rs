//! The API's routes, and the OpenAPI description made from them.

mod buckets;
mod documents;
mod jobs;
mod publish;
mod schemas;

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use docschema_api::Problem;
use utoipa::OpenApi;
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{App, problem};

#[derive(OpenApi)]
#[openapi(info(title = "docschema"), components(schemas(Problem)))]
struct Description;

pub fn router() -> Router<Arc<App>> {
    let (router, mut description) = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(buckets::list))
        .routes(routes!(buckets::create))
        .routes(routes!(buckets::settings, buckets::put_settings))
        .routes(routes!(schemas::history))
        .routes(routes!(schemas::set))
        .routes(routes!(schemas::current, publish::publish))
        .routes(routes!(schemas::version))
        .routes(routes!(schemas::resources))
        .routes(routes!(publish::check))
        .routes(routes!(publish::restore))
        .routes(routes!(documents::list))
        .routes(routes!(documents::get, documents::put, documents::delete))
        .routes(routes!(jobs::get, jobs::cancel))
        .split_for_parts();
    describe_errors(&mut description);
    let description = Arc::new(description);
    router.route("/api/openapi.json", get(async move || Json(description)))
}

/// Any operation can fail, and always with a problem.
fn describe_errors(description: &mut utoipa::openapi::OpenApi) {
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    let failure = ResponseBuilder::new().description("The place and cause of the failure");
    let failure = failure.content(problem::MEDIA_TYPE, content).build();
    for path in description.paths.paths.values_mut() {
        let operations = [&mut path.get, &mut path.put, &mut path.post, &mut path.delete];
        for operation in operations.into_iter().flatten() {
            operation.responses.responses.insert("default".to_owned(), failure.clone().into());
        }
    }
}

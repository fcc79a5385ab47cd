//! The API's routes, and the OpenAPI description made from them.

mod audit;
mod buckets;
mod documents;
mod enforcement;
mod forms;
mod health;
mod inference;
mod jobs;
mod migrations;
mod publish;
mod relations;
mod schemas;
mod transfer;

use std::sync::Arc;

use axum::http::Method;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::{Json, Router};
use docschema_api::Problem;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{App, access, problem};

#[derive(OpenApi)]
#[openapi(info(title = "docschema"), components(schemas(Problem)))]
struct Description;

pub fn router(app: &Arc<App>) -> Router<Arc<App>> {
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
        .routes(routes!(audit::audit))
        .routes(routes!(audit::list_failures))
        .routes(routes!(audit::affected))
        .routes(routes!(transfer::import))
        .routes(routes!(transfer::export))
        .routes(routes!(forms::forms))
        .routes(routes!(forms::compact))
        .routes(routes!(forms::batch))
        .routes(routes!(forms::publish_layout))
        .routes(routes!(forms::check_layout))
        .routes(routes!(forms::tie_layout))
        .routes(routes!(migrations::list, migrations::add))
        .routes(routes!(migrations::preview))
        .routes(routes!(migrations::propose))
        .routes(routes!(migrations::lineage))
        .routes(routes!(migrations::migrate))
        .routes(routes!(migrations::undo))
        .routes(routes!(migrations::forget))
        .routes(routes!(inference::infer))
        .routes(routes!(inference::adopt))
        .routes(routes!(inference::avro_schema))
        .routes(routes!(relations::list))
        .routes(routes!(relations::install_indexes, relations::remove_indexes))
        .routes(routes!(relations::join))
        .routes(routes!(relations::advice))
        .routes(routes!(relations::types))
        .routes(routes!(relations::find))
        .routes(routes!(relations::save))
        .routes(routes!(enforcement::show, enforcement::install, enforcement::remove))
        // Only the routes above need a token.
        .route_layer(from_fn_with_state(app.clone(), access::authorize))
        .routes(routes!(health::health))
        .split_for_parts();
    describe_roles(&mut description);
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

fn describe_roles(description: &mut utoipa::openapi::OpenApi) {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    for (route, path) in description.paths.paths.iter_mut().filter(|(it, _)| *it != health::PATH) {
        let methods = [Method::GET, Method::PUT, Method::POST, Method::DELETE];
        let operations = [&mut path.get, &mut path.put, &mut path.post, &mut path.delete];
        for (method, operation) in methods.iter().zip(operations) {
            let Some(operation) = operation else { continue };
            let role = SecurityRequirement::new("token", [access::needed(method, route).name()]);
            // The empty requirement is a server without tokens.
            operation.security = Some(vec![role, SecurityRequirement::default()]);
        }
    }
}

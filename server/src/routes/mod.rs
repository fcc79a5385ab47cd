//! The API's routes, and the OpenAPI description made from them.

mod audit;
mod buckets;
mod database;
mod documents;
mod enforcement;
mod error_files;
mod fixes;
mod forms;
mod health;
mod inference;
mod jobs;
mod migrations;
mod plans;
mod publish;
mod relations;
mod schemas;
mod search;
mod transfer;
mod watching;

use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::{Extension, Json, Router};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{App, access, description, intake, query};
pub use watching::audit_and_record;

pub fn router(app: &Arc<App>) -> Router<Arc<App>> {
    let mut guarded = OpenApiRouter::with_openapi(description::base())
        .routes(routes!(buckets::list))
        .routes(routes!(database::audit))
        .routes(routes!(database::infer))
        .routes(routes!(database::adopt))
        .routes(routes!(database::types))
        .routes(routes!(database::relations))
        .routes(routes!(
            database::show_enforcement,
            database::install_enforcement,
            database::remove_enforcement
        ))
        .routes(routes!(database::get_job, database::cancel_job))
        .routes(routes!(buckets::create))
        .routes(routes!(buckets::settings, buckets::put_settings))
        .routes(routes!(schemas::history))
        .routes(routes!(schemas::set))
        .routes(routes!(schemas::current, publish::publish))
        .routes(routes!(schemas::version))
        .routes(routes!(schemas::resources))
        .routes(routes!(plans::one))
        .routes(routes!(plans::all))
        .routes(routes!(publish::check))
        .routes(routes!(publish::restore))
        .routes(routes!(documents::list))
        .routes(routes!(documents::get, documents::put, documents::delete))
        .routes(routes!(search::search))
        .routes(routes!(search::count))
        .routes(routes!(jobs::get, jobs::cancel))
        .routes(routes!(audit::audit))
        .routes(routes!(audit::list_failures))
        .routes(routes!(audit::affected))
        .routes(routes!(watching::history, watching::record))
        .routes(routes!(watching::prometheus))
        .routes(routes!(transfer::import))
        .routes(routes!(transfer::preview))
        .routes(routes!(transfer::errors))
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
        .routes(routes!(migrations::retire))
        .routes(routes!(fixes::fix))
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
        .routes(routes!(enforcement::show, enforcement::install, enforcement::remove));
    description::add_roles(guarded.get_openapi_mut());
    let parameters = Arc::new(guarded.get_openapi().clone());
    let (router, mut whole) = guarded
        .route_layer(Extension(Arc::new(error_files::ErrorFiles::default())))
        .route_layer(from_fn_with_state(app.clone(), intake::admit))
        .route_layer(from_fn_with_state(parameters, query::check))
        .route_layer(from_fn_with_state(app.clone(), access::authorize))
        .routes(routes!(health::health))
        .split_for_parts();
    description::add_errors(&mut whole);
    let whole = Arc::new(whole);
    router.route("/api/openapi.json", get(async move || Json(whole)))
}

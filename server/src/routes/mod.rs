//! The API's routes, and the OpenAPI description made from them.

mod audit;
mod buckets;
mod database;
mod documents;
mod encodings;
mod enforcement;
mod error_files;
mod fixes;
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

use axum::middleware::{from_fn_with_state, map_request_with_state};
use axum::routing::get;
use axum::{Extension, Json, Router};
use utoipa_axum::routes;

use crate::policy::Cost::{Heavy, Light, Upload};
use crate::policy::{self, Routes};
use crate::tokens::Role::{Publish, Read, Write};
use crate::{App, access, admission, description, query};
pub use watching::audit_and_record;

pub fn router(app: &Arc<App>) -> Router<Arc<App>> {
    let (guarded, policies) = Routes::new()
        .route(Read, Heavy, routes!(buckets::list))
        .route(Read, Heavy, routes!(database::audit))
        .route(Read, Heavy, routes!(database::infer))
        .route(Publish, Heavy, routes!(database::adopt))
        .route(Read, Heavy, routes!(database::types))
        .route(Read, Heavy, routes!(database::relations))
        .route(Read, Heavy, routes!(database::show_enforcement))
        .route(Publish, Heavy, routes!(database::install_enforcement))
        .route(Publish, Heavy, routes!(database::remove_enforcement))
        .route(Read, Light, routes!(database::get_job))
        .route(Read, Light, routes!(database::cancel_job))
        .route(Publish, Heavy, routes!(buckets::create))
        .route(Read, Heavy, routes!(buckets::settings))
        .route(Publish, Heavy, routes!(buckets::put_settings))
        .route(Read, Heavy, routes!(schemas::history))
        .route(Read, Heavy, routes!(schemas::set))
        .route(Read, Heavy, routes!(schemas::current))
        .route(Publish, Heavy, routes!(publish::publish))
        .route(Read, Heavy, routes!(schemas::version))
        .route(Read, Heavy, routes!(schemas::resources))
        .route(Read, Heavy, routes!(plans::one))
        .route(Read, Heavy, routes!(plans::all))
        .route(Read, Heavy, routes!(publish::check))
        .route(Publish, Heavy, routes!(publish::restore))
        .route(Read, Heavy, routes!(documents::list))
        .route(Read, Light, routes!(documents::get))
        .route(Write, Light, routes!(documents::put))
        .route(Write, Heavy, routes!(documents::delete))
        .route(Read, Heavy, routes!(search::search))
        .route(Read, Heavy, routes!(search::count))
        .route(Read, Light, routes!(jobs::get))
        .route(Read, Light, routes!(jobs::cancel))
        .route(Read, Heavy, routes!(audit::audit))
        .route(Read, Heavy, routes!(audit::list_failures))
        .route(Read, Heavy, routes!(audit::affected))
        .route(Read, Heavy, routes!(watching::history))
        .route(Write, Heavy, routes!(watching::record))
        .route(Read, Heavy, routes!(watching::prometheus))
        .route(Write, Upload, routes!(transfer::import))
        .route(Write, Upload, routes!(transfer::preview))
        .route(Read, Heavy, routes!(transfer::errors))
        .route(Read, Heavy, routes!(transfer::export))
        .route(Read, Heavy, routes!(encodings::encodings))
        .route(Publish, Heavy, routes!(encodings::compact))
        .route(Read, Heavy, routes!(encodings::batch))
        .route(Publish, Heavy, routes!(encodings::publish_layout))
        .route(Read, Heavy, routes!(encodings::check_layout))
        .route(Publish, Heavy, routes!(encodings::tie_layout))
        .route(Read, Heavy, routes!(migrations::list))
        .route(Publish, Heavy, routes!(migrations::add))
        .route(Read, Heavy, routes!(migrations::preview))
        .route(Read, Heavy, routes!(migrations::propose))
        .route(Read, Heavy, routes!(migrations::lineage))
        .route(Publish, Heavy, routes!(migrations::migrate))
        .route(Publish, Heavy, routes!(migrations::undo))
        .route(Publish, Heavy, routes!(migrations::forget))
        .route(Publish, Heavy, routes!(migrations::retire))
        .route(Publish, Heavy, routes!(fixes::fix))
        .route(Read, Heavy, routes!(inference::infer))
        .route(Publish, Heavy, routes!(inference::adopt))
        .route(Read, Heavy, routes!(inference::avro_schema))
        .route(Read, Heavy, routes!(relations::list))
        .route(Publish, Heavy, routes!(relations::install_indexes))
        .route(Publish, Heavy, routes!(relations::remove_indexes))
        .route(Read, Heavy, routes!(relations::join))
        .route(Read, Heavy, routes!(relations::advice))
        .route(Read, Heavy, routes!(relations::types))
        .route(Read, Heavy, routes!(relations::find))
        .route(Write, Heavy, routes!(relations::save))
        .route(Read, Heavy, routes!(enforcement::show))
        .route(Publish, Heavy, routes!(enforcement::install))
        .route(Publish, Heavy, routes!(enforcement::remove))
        .finish();
    let parameters = Arc::new(guarded.get_openapi().clone());
    let (router, mut whole) = guarded
        .route_layer(Extension(Arc::new(error_files::ErrorFiles::default())))
        .route_layer(from_fn_with_state(app.clone(), admission::admit))
        .route_layer(from_fn_with_state(parameters, query::check))
        .route_layer(from_fn_with_state(app.clone(), access::authorize))
        .route_layer(map_request_with_state(Arc::new(policies), policy::attach))
        .routes(routes!(health::health))
        .split_for_parts();
    description::add_errors(&mut whole);
    let whole = Arc::new(whole);
    router.route("/api/openapi.json", get(async move || Json(whole)))
}

//! Adds to the OpenAPI description what holds for all routes.

use axum::http::Method;
use docschema_api::Problem;
use utoipa::openapi::path::{Operation, Paths};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

use crate::problem;
use crate::tokens::Role;

#[derive(utoipa::OpenApi)]
#[openapi(info(title = "docschema"), components(schemas(Problem)))]
struct Base;

pub fn base() -> OpenApi {
    let mut description = <Base as utoipa::OpenApi>::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    description
}

pub fn operations(paths: &mut Paths) -> impl Iterator<Item = (Method, &str, &mut Operation)> {
    paths.paths.iter_mut().flat_map(|(route, path)| {
        let methods = [Method::GET, Method::PUT, Method::POST, Method::DELETE];
        let operations = [&mut path.get, &mut path.put, &mut path.post, &mut path.delete];
        let pairs = methods.into_iter().zip(operations);
        pairs.filter_map(move |(method, it)| Some((method, route.as_str(), it.as_mut()?)))
    })
}

/// Any operation can fail, and always with a problem.
pub fn add_errors(description: &mut OpenApi) {
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    let failure = ResponseBuilder::new().description("The place and cause of the failure");
    let failure = failure.content(problem::MEDIA_TYPE, content).build();
    for (.., operation) in operations(&mut description.paths) {
        operation.responses.responses.insert("default".to_owned(), failure.clone().into());
    }
}

pub fn add_role(operation: &mut Operation, role: Role) {
    let role = SecurityRequirement::new("token", [role.name()]);
    // The empty requirement is a server without tokens.
    operation.security = Some(vec![role, SecurityRequirement::default()]);
}

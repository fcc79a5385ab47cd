//! What each route asks of its caller and of the server, as the route declares it.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use crate::tokens::Role;
use crate::{App, description};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cost {
    /// Comes by the thousand, and runs on the shared threads unless it has a query or a large body.
    Light,
    /// May compute for long, and so runs in the [pool](crate::pool).
    Heavy,
    /// Reads its body into a file, which then goes to a job.
    Upload,
}

/// Every request to a declared route carries its policy as an extension.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    /// In the bucket that the path names, or else in each bucket that is worked on.
    pub role: Role,
    pub cost: Cost,
}

/// By path, as the router spells it.
pub type Policies = HashMap<String, Vec<(Method, Policy)>>;

/// A router to which no route can be added without its policy.
pub struct Routes {
    router: OpenApiRouter<Arc<App>>,
    policies: Policies,
}

impl Routes {
    pub fn new() -> Self {
        Self { router: OpenApiRouter::with_openapi(description::base()), policies: Policies::new() }
    }

    pub fn route(
        mut self,
        role: Role,
        cost: Cost,
        mut route: UtoipaMethodRouter<Arc<App>>,
    ) -> Self {
        for (method, path, operation) in description::operations(&mut route.1) {
            description::add_role(operation, role);
            self.policies.entry(path.to_owned()).or_default().push((method, Policy { role, cost }));
        }
        Self { router: self.router.routes(route), ..self }
    }

    pub fn finish(self) -> (OpenApiRouter<Arc<App>>, Policies) {
        (self.router, self.policies)
    }
}

pub async fn attach(
    State(policies): State<Arc<Policies>>,
    path: MatchedPath,
    mut request: Request,
) -> Request {
    let declared = policies.get(path.as_str()).map_or(&[][..], Vec::as_slice);
    let method = if request.method() == Method::HEAD { &Method::GET } else { request.method() };
    // A method that the path does not take is checked like its other writes, and then refused.
    let is_read = method == Method::GET;
    let alike = || declared.iter().find(|(own, _)| (own == Method::GET) == is_read);
    let role = if is_read { Role::Read } else { Role::Publish };
    let found = declared.iter().find(|(own, _)| own == method).or_else(alike);
    let policy = found.map_or(Policy { role, cost: Cost::Light }, |(_, policy)| *policy);
    request.extensions_mut().insert(policy);
    request
}

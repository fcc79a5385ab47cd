//! A bucket's schemas as plans: what a client needs to validate documents without a compiler.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Catalog, Release};
use crate::json::pointer;
use crate::schema::SchemaError;
use crate::validate::{Compiled, Input, PortablePlan};
use crate::version::Version;

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Plans {
    pub kind_field: String,
    pub kinds: BTreeMap<String, String>,
    /// Of every schema, oldest first.
    pub versions: Vec<PlannedVersion>,
}

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PlannedVersion {
    pub name: String,
    pub version: Version,
    pub standing: Standing,
    /// During a rollout, the paths of the fields that only the other open versions declare.
    pub foreign: Vec<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PortablePlan>,
    /// Why a schema that another program stored has no plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Current,
    /// The last of an earlier major version, which documents that name none may still match.
    Open,
    /// Only documents that name it are held to it.
    Earlier,
    Retired,
}

impl Release {
    /// With the messages of a language tag such as `de-CH`.
    pub fn plan(&self, locale: &str) -> Result<PortablePlan, SchemaError> {
        Ok(Compiled::of_release(self, Input::Json)?.portable(locale, self.value.to_string()))
    }
}

impl Catalog {
    pub fn plans(&self, locale: &str) -> Plans {
        let releases = self.history().names().flat_map(|name| self.history().releases(name));
        let versions = releases.map(|release| self.planned(release, locale)).collect();
        let settings = self.settings();
        Plans { kind_field: settings.kind_field.clone(), kinds: settings.kinds.clone(), versions }
    }

    fn planned(&self, release: &Release, locale: &str) -> PlannedVersion {
        let (name, version) = (release.name.to_string(), release.version);
        let open = Vec::from_iter(self.open(&name));
        let standing = match open.iter().position(|it| it.version == version) {
            Some(index) if index + 1 == open.len() => Standing::Current,
            Some(_) => Standing::Open,
            None if self.is_retired(&name, version) => Standing::Retired,
            None => Standing::Earlier,
        };
        let mut foreign = Vec::new();
        if open.len() > 1
            && matches!(standing, Standing::Current | Standing::Open)
            && let Some(own) = self.fields(release).ok().filter(|own| !own.is_empty())
        {
            let others = open.iter().filter_map(|other| self.fields(other).ok());
            let paths =
                others.flat_map(|fields| fields.difference(own)).filter(|it| !it.ends_with("/*"));
            foreign.extend(paths.map(|path| pointer::segments(path).map(String::from).collect()));
        }
        let planned = release.plan(locale);
        let error = planned.as_ref().err().map(ToString::to_string);
        PlannedVersion { name, version, standing, foreign, plan: planned.ok(), error }
    }
}

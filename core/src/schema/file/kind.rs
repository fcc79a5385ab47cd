//! Tells a schema from the files that hold schemas, and from those that are neither.
//!
//! Read as one schema, any of those would be all unknown keywords: it would accept every document,
//! and every change to it would look safe.

use indexmap::IndexMap;
use serde_json::Value;

use crate::json::pointer;
use crate::schema::keywords::{self, DEFINITIONS, Within, has_rules, is_keyword};
use crate::schema::standard::MONGODB_WRAPPER;
use crate::schema::{any_member, bson};
use crate::version::{Version, titled_name};

#[derive(Debug)]
pub enum Kind {
    Schema,
    /// Before 3.1, its schemas are a dialect of draft 4.
    OpenApi {
        is_draft4: bool,
    },
    /// Custom resource definitions: the name of each version, and the pointer to its schema.
    Kubernetes(Vec<(String, String)>),
    /// A collection's validator, with the pointer to its `$jsonSchema`.
    MongoDb(String),
    /// Schemas by name, as in `docSchemas`.
    Named(Vec<String>),
}

impl Kind {
    pub fn of(file: &Value) -> Self {
        // Bare, as `createCollection` takes it, and as `getCollectionInfos` gives it.
        let validators = ["", "/validator", "/options/validator"].into_iter();
        let mut wrapped = validators.map(|outer| pointer::join(outer, MONGODB_WRAPPER));
        if let Some(place) = wrapped.find(|place| file.pointer(place).is_some()) {
            return Self::MongoDb(place);
        }
        let version = file.get("openapi").or(file.get("swagger")).filter(|it| !it.is_object());
        let is_fragment = file["components"]["schemas"].is_object() && file["asyncapi"].is_null();
        if (version.is_some() || is_fragment) && !has_rules(file) {
            let version = version.map(Value::to_string).unwrap_or_default();
            let is_early = |early| version.trim_start_matches('"').starts_with(early);
            return Self::OpenApi {
                is_draft4: is_early("2") || is_early("3.0") || version.is_empty(),
            };
        }
        Some(custom_resources(file))
            .filter(|versions| !versions.is_empty())
            .map(Self::Kubernetes)
            .or_else(|| named_schemas(file).map(Self::Named))
            .unwrap_or(Self::Schema)
    }

    /// The pointer to the only schema in `file`.
    pub fn lone(&self, file: &Value) -> Result<&str, NotOneSchema> {
        match self {
            Self::Schema if !file.is_object() && !file.is_boolean() => Err(NotOneSchema::NoObject),
            Self::Schema => without_rules(file).map_or(Ok(""), |it| Err(NotOneSchema::NoRules(it))),
            Self::MongoDb(place) => {
                let validator = file.pointer(place.rsplit_once('/').unwrap_or_default().0);
                let mut others = validator.into_iter().flat_map(Value::as_object).flatten();
                match others.find(|(name, it)| *name != MONGODB_WRAPPER && !is_title(name, it)) {
                    Some((name, _)) => Err(NotOneSchema::Condition(name.clone())),
                    None => Ok(place),
                }
            }
            Self::Kubernetes(versions) => match &versions[..] {
                [(_, place)] => Ok(place),
                _ => {
                    let places: Vec<_> = versions.iter().map(|(_, place)| place.clone()).collect();
                    Err(NotOneSchema::Several(
                        "this defines several versions of custom resources",
                        places,
                    ))
                }
            },
            Self::OpenApi { .. } => {
                let places: Vec<_> = components(file).map(|(_, place)| place).collect();
                Err(NotOneSchema::Several("this is an OpenAPI description, not one schema", places))
            }
            Self::Named(names) => {
                let places: Vec<_> = names.iter().map(|name| pointer::join("", name)).collect();
                Err(NotOneSchema::Several("this is a set of schemas, not one schema", places))
            }
        }
    }
}

/// Why a file cannot stand for one schema.
#[derive(Debug, thiserror::Error)]
pub enum NotOneSchema {
    #[error("a schema must be an object")]
    NoObject,
    #[error("{0}")]
    NoRules(String),
    #[error(
        "of a MongoDB validator only {MONGODB_WRAPPER} can be read, and this one also has a \
         condition on {0:?}"
    )]
    Condition(String),
    /// What the file is, and the places of its schemas.
    #[error("{}", choose(.0, .1))]
    Several(&'static str, Vec<String>),
}

/// Publishing a validator gave it a title.
fn is_title(name: &str, value: &Value) -> bool {
    name == "title" && value.as_str().is_some_and(|title| title.contains(" | "))
}

/// `what` a file is, and how to name one of the schemas at `places` in it.
pub fn choose(what: &str, places: &[String]) -> String {
    const SHOWN: usize = 3;
    let shown: Vec<_> = places.iter().take(SHOWN).map(|place| format!("#{place}")).collect();
    let more = if places.len() > SHOWN { ", ..." } else { "" };
    match places {
        [] => what.to_owned(),
        _ => format!("{what}; name one schema by its pointer: {}{more}", shown.join(", ")),
    }
}

/// Why `schema` is likely no schema: it has no rule, but members that might be meant as rules.
pub fn without_rules(schema: &Value) -> Option<String> {
    if has_rules(schema) || !definitions(schema).is_empty() {
        return None;
    }
    let names: Vec<_> = keywords::unknown(schema).map(|(name, _)| name).collect();
    let misspelt = names.iter().find_map(|name| Some((name, keywords::closest(name)?.0)));
    let detail = match misspelt {
        Some((name, keyword)) => format!("`{name}` is not a keyword; did you mean `{keyword}`?"),
        None => format!("`{}` is not a keyword of JSON Schema", names.first()?),
    };
    Some(format!("this has no rule that docschema knows, and would accept anything: {detail}"))
}

/// The place of a keyword that cannot be read, and why.
pub fn unreadable_rule(schema: &Value) -> Option<(String, String)> {
    let mut found = None;
    if any_member(schema, |name, value| {
        name == bson::KEYWORD || name == MONGODB_WRAPPER || (name == "$ref" && value.is_null())
    }) {
        keywords::each_subschema(schema, Within::Keywords, &mut |at, subschema| {
            let types = subschema.get(bson::KEYWORD).map(bson::TypeSet::of_keyword);
            let misplaced = subschema.get(MONGODB_WRAPPER).map(|_| {
                (MONGODB_WRAPPER, format!("{MONGODB_WRAPPER} can only be at the top of a file"))
            });
            let unquoted = subschema.get("$ref").filter(|uri| uri.is_null()).map(|_| {
                ("$ref", "$ref is empty; in YAML, one that starts with # needs quotes".to_owned())
            });
            let fault = types.and_then(Result::err).map(|cause| (bson::KEYWORD, cause.to_string()));
            if let Some((keyword, cause)) = fault.or(misplaced).or(unquoted) {
                found.get_or_insert((pointer::join(at, keyword), cause));
            }
        });
    }
    found
}

/// By name, the pointers to the definitions of a schema that has no rules of its own.
pub fn definitions(schema: &Value) -> IndexMap<&str, String> {
    let keywords = DEFINITIONS.into_iter().filter(|_| !has_rules(schema));
    keywords.flat_map(|keyword| members(schema, pointer::join("", keyword))).collect()
}

/// The named schemas of an OpenAPI description, with their pointers.
pub fn components(file: &Value) -> impl Iterator<Item = (&str, String)> {
    ["/components/schemas", "/definitions"].into_iter().flat_map(|it| members(file, it.to_owned()))
}

fn members(file: &Value, place: String) -> impl Iterator<Item = (&str, String)> {
    let members = file.pointer(&place).and_then(Value::as_object).into_iter().flatten();
    members.map(move |(name, _)| (name.as_str(), pointer::join(&place, name)))
}

/// A file may hold one manifest, several, or a `List` of them.
fn custom_resources(file: &Value) -> Vec<(String, String)> {
    let listed = |place: &'static str| {
        let count = file.pointer(place).and_then(Value::as_array).map_or(0, Vec::len);
        (0..count).map(move |index| format!("{place}/{index}"))
    };
    let mut found = Vec::new();
    for place in [String::new()].into_iter().chain(listed("")).chain(listed("/items")) {
        let manifest = file.pointer(&place).filter(|it| it["kind"] == "CustomResourceDefinition");
        let Some(spec) = manifest.map(|manifest| &manifest["spec"]) else { continue };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let versions = spec["versions"].as_array().map(|all| all.iter().map(|it| &it["name"]));
        for (index, version) in
            versions.map_or(vec![&spec["version"]], Vec::from_iter).iter().enumerate()
        {
            // Before apiextensions.k8s.io/v1, the versions could share one schema.
            let places = [format!("versions/{index}/schema"), "validation".to_owned()];
            let mut places = places.iter().map(|it| format!("{place}/spec/{it}/openAPIV3Schema"));
            let name = [&spec["names"]["kind"], version, &spec["group"]].map(text).join(".");
            let name = name.trim_matches('.').to_owned();
            found.extend(places.find(|it| file.pointer(it).is_some()).map(|place| (name, place)));
        }
    }
    found
}

fn named_schemas(file: &Value) -> Option<Vec<String>> {
    let members = file.as_object()?;
    let schemas = || members.iter().filter(|(name, it)| it.is_object() && !name.starts_with('_'));
    let titled_as_named = schemas()
        .any(|(name, schema)| titled_name(schema) == Some(name) && Version::of(schema).is_some());
    // A member that is no schema could hold any rules, as the `spec` of a manifest does.
    let holds_schemas_only = || {
        let schemas = || schemas().filter(|(name, _)| !name.starts_with("x-")).map(|it| it.1);
        let has_keyword =
            |it: &Value| it.as_object().is_some_and(|it| it.keys().any(|it| is_keyword(it)));
        !has_keyword(file)
            && schemas().any(has_keyword)
            && schemas().all(|schema| without_rules(schema).is_none())
    };
    (titled_as_named || holds_schemas_only()).then(|| schemas().map(|it| it.0.clone()).collect())
}

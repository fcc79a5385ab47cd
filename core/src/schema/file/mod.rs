//! The files that people keep schemas in, and the self-contained schemas that come out of them.
//!
//! Nothing here opens a file: whoever can, finds the others through [`Files`].

mod bundle;
mod identifiers;
mod kind;
mod openapi;

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::Value;

use super::origin::{Origin, Spans};
use super::resources::DEFAULT_BASE;
use super::{Dialect, Resources, Schema, SchemaError, standard, within_limit};
use crate::json::{self, pointer};
use crate::syntax::comments;
use identifiers::Identifiers;
use kind::Kind;

/// Schemas by name.
pub type Schemas = IndexMap<String, Schema>;

/// What a file or a folder holds.
#[derive(Debug, Clone)]
pub enum Contents {
    One(Schema),
    Set(Schemas),
}

/// Whatever went wrong in a [`Files`], such as reading a disk.
pub type LookupError = Box<dyn std::error::Error + Send + Sync>;

/// Finds the files that references lead to.
pub trait Files {
    /// The file for a `$ref` in `holder`. `address` is the reference without its fragment, and
    /// `uri` is what that resolves to. `None` leaves the reference as it is written.
    fn find(
        &self,
        holder: &SchemaFile,
        address: &str,
        uri: &str,
    ) -> Result<Option<Arc<SchemaFile>>, LookupError>;
}

/// For a text that lies in no folder.
pub struct NoFiles;

impl Files for NoFiles {
    fn find(
        &self,
        _: &SchemaFile,
        _: &str,
        _: &str,
    ) -> Result<Option<Arc<SchemaFile>>, LookupError> {
        Ok(None)
    }
}

/// The files for the references that name no member of a set.
struct Beyond<'a>(&'a Resources, &'a dyn Files);

impl Files for Beyond<'_> {
    fn find(
        &self,
        holder: &SchemaFile,
        address: &str,
        uri: &str,
    ) -> Result<Option<Arc<SchemaFile>>, LookupError> {
        let is_member = matches!(holder.kind(), Kind::Named(_))
            && (self.0.find(address).is_some()
                || address.contains(':') && self.0.find(uri).is_some());
        if is_member { Ok(None) } else { self.1.find(holder, address, uri) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {error}")]
pub struct FileError {
    pub file: String,
    pub error: SchemaError,
}

impl FileError {
    /// Names the file that holds the fault, and the pointer to it there. It may be in none.
    pub fn of(schema: &Schema, error: SchemaError) -> Self {
        let Some((origin, rest)) = schema.origin(&error.pointer) else {
            return Self { file: String::new(), error };
        };
        let (file, pointer) = (origin.file.name().to_owned(), format!("{}{rest}", origin.pointer));
        Self { file, error: SchemaError { pointer, ..error } }
    }
}

#[derive(Debug)]
pub struct SchemaFile {
    name: String,
    uri: String,
    /// The draft of the schemas that name none.
    draft: Option<Dialect>,
    text: String,
    value: Arc<Value>,
    #[cfg(feature = "yaml")]
    pub(super) yaml: Option<crate::syntax::yaml::Places>,
    kind: OnceLock<Kind>,
    identifiers: OnceLock<Identifiers>,
}

impl SchemaFile {
    pub(super) fn new(text: &[u8], value: Value) -> Self {
        Self {
            name: String::new(),
            uri: DEFAULT_BASE.to_owned(),
            draft: None,
            text: String::from_utf8_lossy(json::without_byte_order_mark(text)).into_owned(),
            value: Arc::new(value),
            #[cfg(feature = "yaml")]
            yaml: None,
            kind: OnceLock::new(),
            identifiers: OnceLock::new(),
        }
    }

    /// For JSON that a program made, whose lines nobody has seen.
    pub fn parse_generated(text: &[u8]) -> Result<Self, SchemaError> {
        Ok(Self::new(b"", json::Document::parse(within_limit(text)?)?.to_value()))
    }

    /// Reads JSON, JSON with comments or, with the feature `yaml`, YAML. Where `name` does not say
    /// which, the text does.
    pub fn parse(name: &str, text: &[u8]) -> Result<Self, SchemaError> {
        let text = json::without_byte_order_mark(within_limit(text)?);
        let as_json = || {
            let value = json::parse(text).or_else(|error| {
                let plain = str::from_utf8(text).ok().and_then(|it| comments::blanked(name, it));
                plain.map_or(Err(error), |plain| json::parse(plain.as_bytes()))
            });
            value.map(|value| Self::new(text, value))
        };
        #[cfg(feature = "yaml")]
        let file = Self::yaml(name, text).unwrap_or_else(as_json)?;
        #[cfg(not(feature = "yaml"))]
        let file = as_json()?;
        Ok(Self { name: name.to_owned(), ..file })
    }

    /// `None` for what is not meant as YAML. Several documents make a list.
    #[cfg(feature = "yaml")]
    fn yaml(name: &str, text: &[u8]) -> Option<Result<Self, json::SyntaxError>> {
        use crate::json::{Position, SyntaxError};
        use crate::syntax::{YAML_EXTENSIONS, has_extension, yaml};
        let is_named = has_extension(name, &YAML_EXTENSIONS);
        let text = str::from_utf8(text).ok()?;
        let looks_like_json = has_extension(name, &["json", "jsonc"])
            || text.trim_start().starts_with(['{', '[', '/', '`'])
            || !text.contains(':');
        if looks_like_json && !is_named {
            return None;
        }
        Some(yaml::documents(text).collect::<Result<Vec<_>, _>>().and_then(|mut all| {
            let first = all.first().ok_or(SyntaxError::at(Position::START, "the text is empty"))?;
            let span = first.places.span;
            let whole = if all.len() == 1 { all.remove(0) } else { yaml::Node::list(span, all) };
            Ok(Self { yaml: Some(whole.places), ..Self::new(text.as_bytes(), whole.value) })
        }))
    }

    /// `uri` says where the file lies, and `draft` how its schemas without `$schema` are read.
    #[must_use]
    pub fn placed(self, uri: Option<&str>, draft: Option<Dialect>) -> Self {
        Self { uri: uri.map_or(self.uri, |uri| standard::escape(uri).into_owned()), draft, ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn uri(&self) -> &str {
        &self.uri
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn value(&self) -> &Arc<Value> {
        &self.value
    }

    /// Whether a schema in this file has `uri` as its `$id`.
    pub fn declares(&self, uri: &str) -> bool {
        uri != self.uri && self.identifiers().resource(uri).is_some()
    }

    /// Whether it is a schema or holds some, valid or not.
    pub fn holds_schemas(&self) -> bool {
        let is_schema = || self.value.is_object() && self.lone().is_ok();
        !matches!(self.kind(), Kind::Schema) || is_schema()
    }

    fn kind(&self) -> &Kind {
        self.kind.get_or_init(|| Kind::of(&self.value))
    }

    fn identifiers(&self) -> &Identifiers {
        self.identifiers.get_or_init(|| Identifiers::of(self))
    }

    /// The one schema at `fragment`, which is a pointer, an anchor or empty.
    pub fn schema(
        self: &Arc<Self>,
        fragment: &str,
        files: &dyn Files,
    ) -> Result<Schema, FileError> {
        if fragment.is_empty() {
            let place = self.lone()?;
            return if place.is_empty() { self.bundle("", self, files) } else { self.alone(place) };
        }
        let refuse = |cause| self.error("", format!("cannot resolve #{fragment}: {cause}"));
        let place = self.identifiers().locate(self, "", fragment).map_err(refuse)?;
        match self.kind() {
            Kind::Named(names) if names.iter().any(|name| pointer::join("", name) == place) => {
                self.member(&place, names, files)
            }
            _ => {
                let lacks_rules = self.value.pointer(&place).and_then(kind::without_rules);
                match lacks_rules {
                    Some(cause) => Err(self.error(&place, cause)),
                    None => self.bundle(&place, self, files),
                }
            }
        }
    }

    /// The schema at `fragment`, or without one every schema of the file.
    pub fn contents(
        self: &Arc<Self>,
        fragment: &str,
        files: &dyn Files,
    ) -> Result<Contents, FileError> {
        let schemas: Result<Schemas, _> = match self.kind() {
            Kind::OpenApi { .. } if fragment.is_empty() => openapi::schemas(self, files),
            Kind::Kubernetes(versions) if fragment.is_empty() => versions
                .iter()
                .map(|(name, place)| Ok((name.clone(), self.alone(place)?)))
                .collect(),
            Kind::Named(names) if fragment.is_empty() => {
                let member = |name| self.member(&pointer::join("", name), names, files);
                names.iter().map(|name| Ok((name.clone(), member(name)?))).collect()
            }
            _ => return self.schema(fragment, files).map(Contents::One),
        };
        schemas.map(Contents::Set)
    }

    /// The members of a set reach each other by name.
    fn member(
        self: &Arc<Self>,
        place: &str,
        names: &[String],
        files: &dyn Files,
    ) -> Result<Schema, FileError> {
        let members = || names.iter().map(|name| (name.clone(), self.value[name].clone()));
        let set = self.identifiers().set.get_or_init(|| members().collect::<Resources>());
        Ok(self.bundle(place, self, &Beyond(set, files))?.with_resources(set.clone()))
    }

    /// The pointer to the only schema that the file holds.
    pub(super) fn lone(&self) -> Result<&str, FileError> {
        self.kind().lone(&self.value).map_err(|cause| self.error("", cause.to_string()))
    }

    /// The schema at `place`, whose references are left as they are.
    pub(super) fn alone(self: &Arc<Self>, place: &str) -> Result<Schema, FileError> {
        let value = match place.is_empty() && self.draft.is_none() {
            true => self.value.clone(),
            false => Arc::new(self.copy(place, self)),
        };
        let origin = Origin { at: String::new(), file: self.clone(), pointer: place.to_owned() };
        Schema::from_parts(value, vec![origin])
    }

    /// The schema at `place`, with the `$schema` that holds there, if this file or `entry` says.
    fn copy(&self, place: &str, entry: &Self) -> Value {
        let schema = self.value.pointer(place).unwrap_or(&Value::Null);
        let is_container = !matches!(self.kind(), Kind::Schema | Kind::Named(_));
        // At the top of a container, a `$schema` describes the container.
        let outer = place.rmatch_indices('/').map(|(end, _)| &place[..end]);
        let mut outer = outer.filter(|outer| !is_container || !outer.is_empty());
        let declared = outer.find_map(|outer| self.value.pointer(outer)?.get("$schema")?.as_str());
        let context = if is_container { self } else { entry };
        let draft = match context.kind() {
            _ if declared.is_some() => declared,
            Kind::OpenApi { is_draft4: true } | Kind::Kubernetes(_) | Kind::MongoDb(_) => {
                return standard::from_draft4_dialect(schema);
            }
            Kind::OpenApi { .. } => {
                context.value["jsonSchemaDialect"].as_str().or(Some(Dialect::Draft202012.uri()))
            }
            Kind::Schema | Kind::Named(_) => self.draft.map(Dialect::uri),
        };
        let mut copy = schema.clone();
        draft.into_iter().for_each(|draft| standard::declare(&mut copy, draft));
        copy
    }

    fn error(&self, place: &str, cause: String) -> FileError {
        let span = Spans::default().in_file(self, place);
        let position = span.map(|span| span.start);
        let error = SchemaError { pointer: place.to_owned(), position, cause };
        FileError { file: self.name.clone(), error }
    }
}

impl Schema {
    /// Refuses the rules that cannot be read, which the meta-schema would let pass as unknown.
    fn from_parts(value: Arc<Value>, origins: Vec<Origin>) -> Result<Self, FileError> {
        let schema = Self { origins: origins.into(), ..Self::new(value) };
        let fault = kind::unreadable_rule(schema.value());
        match fault.as_ref().and_then(|(place, cause)| Some((schema.origin(place)?, cause))) {
            Some(((origin, rest), cause)) => {
                Err(origin.file.error(&format!("{}{rest}", origin.pointer), cause.clone()))
            }
            None => Ok(schema),
        }
    }

    /// Refuses a file of only definitions, which is fit to refer to but not to validate with.
    pub fn require_rules(&self) -> Result<(), SchemaError> {
        let places: Vec<_> = kind::definitions(self.value()).into_values().collect();
        if places.is_empty() {
            return Ok(());
        }
        let cause = kind::choose("this holds only definitions, and would accept anything", &places);
        Err(SchemaError { pointer: String::new(), position: None, cause })
    }

    /// By name, the pointers to the definitions of a schema that has no rules of its own.
    pub(crate) fn definitions_only(&self) -> IndexMap<&str, String> {
        kind::definitions(self.value())
    }
}

//! Makes one self-contained schema of a schema in a file and everything that it refers to.
//!
//! Each target of a `$ref` is copied into the schema's definitions, and the `$ref` points there.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use jsonschema::Draft;
use referencing::uri::{is_relative, pointer_reference};
use serde_json::{Map, Value, json};

use super::identifiers::split;
use super::kind::Kind;
use super::{FileError, Files, LookupError, Origin, SchemaFile};
use crate::json::pointer;
use crate::schema::keywords::{self, Within, each_subschema};
use crate::schema::{Schema, standard};

/// The start of the `$id`s that a bundle needs where references are dynamic.
const BUNDLE_URI: &str = "docschema:///";

pub(super) struct Target {
    pub file: Arc<SchemaFile>,
    pub place: String,
}

impl Target {
    /// A whole file may only wrap its schema, or hold several.
    fn schema(self) -> Result<Self, FileError> {
        let holds_others = || keywords::unknown(&self.file.value).any(|(_, it)| it.is_object());
        match self.place.is_empty() && holds_others() {
            true => Ok(Self { place: self.file.lone()?.to_owned(), ..self }),
            false => Ok(self),
        }
    }
}

impl SchemaFile {
    /// `entry` is the file that was asked for, whose dialect holds for the files that name none.
    pub(super) fn bundle(
        self: &Arc<Self>,
        place: &str,
        entry: &Self,
        files: &dyn Files,
    ) -> Result<Schema, FileError> {
        let mut bundle = Bundle::new(self, place, entry);
        let (mut fault, mut reaches_files) = (None, false);
        while let Some((part, at)) = bundle.references.pop_front() {
            let Origin { file, pointer, .. } = bundle.parts[part].origin.clone();
            let holder = format!("{pointer}{at}");
            let target = file.follow(&holder, files, &mut reaches_files);
            match target.and_then(|target| target.map(Target::schema).transpose()) {
                Ok(Some(target)) => bundle.point(part, &at, &target),
                // It names a meta-schema or another schema of the bucket, or else fails to compile.
                Ok(None) => {}
                Err(error) => fault = fault.or(Some(error)),
            }
        }
        // A schema that is its own base, and needs nothing but its set, stays as it is written.
        let is_inside = |part: &Part| pointer::is_within(&part.origin.pointer, place);
        if !reaches_files
            && std::ptr::eq(entry, &**self)
            && self.identifiers().holder(place).0 == place
            && (matches!(self.kind(), Kind::Named(_)) || bundle.parts.iter().all(is_inside))
        {
            return self.alone(place);
        }
        fault.map_or_else(|| bundle.finish(), Err)
    }

    /// What the `$ref` of the object at `holder` leads to.
    pub(super) fn follow(
        self: &Arc<Self>,
        holder: &str,
        files: &dyn Files,
        reaches_files: &mut bool,
    ) -> Result<Option<Target>, FileError> {
        let keyword = pointer::join(holder, "$ref");
        let reference = self.value.pointer(&keyword).and_then(Value::as_str).unwrap_or_default();
        let refuse = |cause: LookupError| {
            self.error(&keyword, format!("cannot resolve {reference:?}: {cause}"))
        };
        let (valid, own) = (standard::reference(reference), self.identifiers());
        let (address, fragment) = (split(reference).0, split(&valid).1);
        let uri = (!address.is_empty()).then(|| own.resolve(holder, address).unwrap_or_default());
        let file = match &uri {
            Some(uri) if !self.declares(uri) => {
                let found = files.find(self, address, uri).transpose();
                let Some(found) = found else { return Ok(None) };
                *reaches_files = true;
                found.map_err(refuse)?
            }
            _ => self.clone(),
        };
        let identifiers = file.identifiers();
        let resource = match &uri {
            Some(uri) => identifiers.resource(uri).unwrap_or_default(),
            None => own.holder(holder).0,
        };
        let place =
            identifiers.locate(&file, resource, fragment).map_err(|it| refuse(it.into()))?;
        Ok(Some(Target { file, place }))
    }
}

struct Part {
    origin: Origin,
    value: Value,
    /// A file with dynamic references stays a resource, since they depend on which were entered.
    is_resource: bool,
}

struct Bundle<'a> {
    entry: &'a SchemaFile,
    parts: Vec<Part>,
    draft: Draft,
    /// The keyword under which the first part gets the others.
    definitions: &'static str,
    names: AHashSet<String>,
    /// For each subschema of a file that is copied, its part and the pointer within that.
    copied: AHashMap<(*const SchemaFile, String), (usize, String)>,
    /// The same for the subschemas whose `$ref` is still to be followed.
    references: std::collections::VecDeque<(usize, String)>,
    needs_id: bool,
}

impl<'a> Bundle<'a> {
    fn new(file: &Arc<SchemaFile>, place: &str, entry: &'a SchemaFile) -> Self {
        let value = file.copy(place, entry);
        let draft = Draft::Draft202012.detect(&value);
        let definitions = if draft <= Draft::Draft7 { "definitions" } else { "$defs" };
        let names =
            value[definitions].as_object().into_iter().flat_map(Map::keys).cloned().collect();
        let (parts, copied, references) = Default::default();
        let mut bundle =
            Self { entry, parts, draft, definitions, names, copied, references, needs_id: false };
        let origin = Origin { at: String::new(), file: file.clone(), pointer: place.to_owned() };
        if file.identifiers().is_dynamic && file.identifiers().holder(place).0 != place {
            let mut value = json!({"$schema": value["$schema"], "$ref": ""});
            value.as_object_mut().into_iter().for_each(|it| it.retain(|_, it| !it.is_null()));
            bundle.parts.push(Part { origin, value, is_resource: false });
            bundle.point(0, "", &Target { file: file.clone(), place: place.to_owned() });
        } else {
            bundle.add(Part { origin, value, is_resource: false });
        }
        bundle
    }

    fn add(&mut self, mut part: Part) {
        let (index, Origin { file, pointer, .. }) = (self.parts.len(), &part.origin);
        let id = if index == 0 { self.draft } else { self.draft.detect(&part.value) }.id_keyword();
        // Every reference becomes a pointer, so other names would only clash or move its base.
        let is_name = |name: &str, value: &Value| match value.as_str() {
            Some(uri) if name == id => index > 0 || !uri.starts_with('#'),
            Some(_) => name == "$anchor" && index > 0 && !part.is_resource,
            None => false,
        };
        let mut named = Vec::new();
        each_subschema(&part.value, Within::Keywords, &mut |at, schema| {
            let original = (Arc::as_ptr(file), format!("{pointer}{at}"));
            self.copied.entry(original).or_insert_with(|| (index, at.to_owned()));
            self.references.extend(schema["$ref"].is_string().then(|| (index, at.to_owned())));
            let has_name = [id, "$anchor"].iter().any(|name| is_name(name, &schema[name]));
            named.extend((has_name && (index > 0 || !at.is_empty())).then(|| at.to_owned()));
        });
        for at in named {
            if let Some(Value::Object(members)) = part.value.pointer_mut(&at) {
                members.retain(|name, value| !is_name(name, value));
            }
        }
        self.parts.push(part);
    }

    /// The part that holds a copy of `target`, and the pointer within it.
    fn copy(&mut self, Target { file, place }: &Target) -> (usize, String) {
        let known = |bundle: &Self, place: &str| {
            bundle.copied.get(&(Arc::as_ptr(file), place.to_owned())).cloned()
        };
        if let Some(known) = known(self, place) {
            return known;
        }
        let is_resource = file.identifiers().is_dynamic && known(self, "").is_none();
        let pointer = if is_resource { "" } else { place };
        let at = pointer::join(&pointer::join("", self.definitions), &self.name(file, pointer));
        let mut value = file.copy(pointer, self.entry);
        if self.draft != Draft::Unknown && self.draft.detect(&value) == self.draft {
            value.as_object_mut().map(|members| members.shift_remove("$schema"));
        }
        let origin = Origin { at, file: file.clone(), pointer: pointer.to_owned() };
        self.add(Part { origin, value, is_resource });
        known(self, place)
            .unwrap_or_else(|| self.copy(&Target { file: file.clone(), place: place.clone() }))
    }

    /// The name of the definition or the file, made unique.
    fn name(&mut self, file: &SchemaFile, place: &str) -> String {
        let base = file.name.rsplit(['/', '\\']).next().unwrap_or_default();
        let stem = base.rsplit_once('.').map_or(base, |(stem, _)| stem);
        let wanted = pointer::segments(place).last().unwrap_or(stem.into());
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let mut names = std::iter::once(wanted.to_string()).chain(numbered);
        names.find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    /// Points the `$ref` at `at` in the part `from` to a copy of `target`.
    fn point(&mut self, from: usize, at: &str, target: &Target) {
        let (to, within) = self.copy(target);
        let from_top = pointer_reference(&format!("{}{within}", self.parts[to].origin.at));
        let reference = match self.parts[from].is_resource {
            false => from_top,
            true if from == to => pointer_reference(&within),
            true => {
                self.needs_id = true;
                self.uri() + &from_top
            }
        };
        if let Some(holder) = self.parts[from].value.pointer_mut(at) {
            holder["$ref"] = reference.into();
        }
    }

    fn uri(&self) -> String {
        let own = self.parts[0].value[self.draft.id_keyword()].as_str().map(|id| split(id).0);
        own.filter(|id| !id.is_empty() && !is_relative(id)).unwrap_or(BUNDLE_URI).to_owned()
    }

    fn finish(self) -> Result<Schema, FileError> {
        let uri = self.uri();
        let (mut whole, mut origins) = (Value::Null, Vec::new());
        for Part { origin, mut value, is_resource } in self.parts {
            origin.file.require_separable()?;
            let Some(name) = pointer::segments(&origin.at).last().map(String::from) else {
                whole = value;
                origins.push(origin);
                continue;
            };
            if let Some(members) = value.as_object_mut().filter(|_| is_resource) {
                members.insert("$id".to_owned(), format!("{BUNDLE_URI}{}", origins.len()).into());
            }
            match whole.as_object_mut().map(|it| it.entry(self.definitions).or_insert(json!({}))) {
                Some(Value::Object(definitions)) => definitions.insert(name, value),
                _ => {
                    let Origin { file, pointer, .. } = &origins[0];
                    return Err(
                        file.error(pointer, format!("{} must be an object", self.definitions))
                    );
                }
            };
            origins.push(origin);
        }
        if self.needs_id {
            whole[self.draft.id_keyword()] = uri.into();
        }
        Schema::from_parts(Arc::new(whole), origins)
    }
}

impl SchemaFile {
    /// Dynamic references keep their meaning only if they stay within a file that is one resource.
    fn require_separable(&self) -> Result<(), FileError> {
        let identifiers = self.identifiers();
        let leaves =
            |it: &Value| it["$dynamicRef"].as_str().is_some_and(|uri| !uri.starts_with('#'));
        let leaves = || !keywords::subschemas(&self.value, Within::Keywords, leaves).is_empty();
        if identifiers.is_dynamic && (identifiers.has_inner_resources() || leaves()) {
            let cause = "a file with dynamic references can be joined with others only if it has \
                         no inner $id, and each $dynamicRef starts with #";
            return Err(self.error("", cause.to_owned()));
        }
        Ok(())
    }
}

//! Proposes references: fields whose values are the keys of one kind of document, or of the
//! documents of one bucket.

use std::collections::{BTreeMap, BTreeSet};

use super::shape::{Shape, Type};
use super::values::Values;
use super::{Survey, schema_name};
use crate::field::{FieldPath, Step};
use crate::json::Document;
use crate::relations::Far;

/// Lets a few references dangle.
const MIN_SHARE_FOUND: f64 = 0.75;

/// The documents found under some of a survey's [`Survey::possible_keys`].
#[derive(Debug, Clone, Default)]
pub struct Targets(BTreeMap<String, Vec<Target>>);

#[derive(Debug, Clone)]
struct Target {
    /// `None` in another bucket.
    kind: Option<String>,
    /// As a reference names it.
    name: String,
    /// The word for such a document, without the ending of a plural.
    stem: String,
    /// The top-level fields that repeat its own key.
    key_fields: Vec<String>,
}

impl Survey {
    /// Sample values to look up as keys. With `bucket`, only those of fields named after it.
    pub fn possible_keys_in(&self, bucket: Option<&str>) -> BTreeSet<&str> {
        let (mut keys, stem) = (BTreeSet::new(), bucket.map(stem));
        let mut pending: Vec<_> = self.kinds.values().map(|it| (it, stem.is_none())).collect();
        while let Some((shape, is_wanted)) = pending.pop() {
            let values = key_values(shape).filter(|_| is_wanted);
            keys.extend(values.into_iter().flat_map(Values::texts));
            for (name, field) in shape.objects.iter().flat_map(|objects| &objects.fields) {
                let is_named = stem.as_ref().is_some_and(|stem| is_named_after(name, stem));
                pending.push((field, is_wanted || is_named));
            }
            let values = shape.objects.iter().flat_map(|objects| &objects.rest);
            pending.extend(values.chain(shape.items.as_deref()).map(|it| (it, is_wanted)));
        }
        keys
    }

    /// All of them.
    pub fn possible_keys(&self) -> BTreeSet<&str> {
        self.possible_keys_in(None)
    }

    /// Notes a document that was found so. `schema` is the one it answers to already, if any.
    pub fn add_target(&mut self, key: &str, document: &Document<'_>, schema: Option<&str>) {
        let kind = self.options.kind_of(document.root());
        let named = || (!kind.is_empty()).then(|| schema_name(kind));
        let Some(name) = schema.map(str::to_owned).or_else(named) else { return };
        let repeating = document.root().children().filter(|member| member.text() == key);
        let key_fields = repeating.map(|member| member.name().to_owned()).collect();
        let target = Target { kind: Some(kind.to_owned()), stem: stem(&name), name, key_fields };
        self.targets.0.entry(key.to_owned()).or_default().push(target);
    }

    /// Notes that another bucket, which references call `name`, has a document under `key`.
    pub fn add_far_target(&mut self, key: &str, name: &str) {
        let (name, stem) = (name.to_owned(), stem(name));
        let target = Target { kind: None, name, stem, key_fields: Vec::new() };
        self.targets.0.entry(key.to_owned()).or_default().push(target);
    }

    /// What references call a whole bucket, given the names of the schemas that exist already.
    pub fn name_for(&self, bucket: &str, is_schema: impl Fn(&str) -> bool) -> String {
        let is_kind = |name: &str| self.kinds.keys().any(|kind| schema_name(kind) == name);
        Far { bucket, schema: None }.name(|name| is_schema(name) || is_kind(name))
    }
}

/// `categor` for `shop-categories`, so that `categoryId` has it.
fn stem(name: &str) -> String {
    let name = name.trim_end_matches("/*");
    let word = name.rsplit(['-', '_', '.', '/']).next().unwrap_or_default().to_lowercase();
    let singular = ["ies", "ses", "xes", "s"].iter().find_map(|it| word.strip_suffix(it));
    singular.filter(|it| it.len() > 2).unwrap_or(word.trim_end_matches('s')).to_owned()
}

fn is_named_after(field: &str, stem: &str) -> bool {
    !stem.is_empty() && field.to_lowercase().contains(stem)
}

fn key_values(shape: &Shape) -> Option<&Values> {
    match shape.only_type()? {
        Type::String => Some(&shape.strings.values),
        Type::Number if !shape.numbers.fractional => Some(&shape.numbers.values),
        _ => None,
    }
}

impl Targets {
    /// The schema or bucket that the values at `path`, in documents of `kind`, are keys of.
    pub fn referenced(&self, kind: &str, path: &FieldPath, shape: &Shape) -> Option<&str> {
        let (values, label) = (key_values(shape)?, path.to_string());
        let is_own_key = |target: &Target| {
            let is_alike = target.kind.as_deref() == Some(kind);
            matches!(&path.0[..], [Step::Field(name)] if is_alike && target.key_fields.contains(name))
        };
        let mut found = BTreeMap::new();
        for (value, targets) in values.texts().filter_map(|it| Some((it, self.0.get(it)?))) {
            // Any small number is some document's key, and any word may be one in some bucket. So
            // then the field must be named after the target too.
            let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
            let is_word = !value.contains(|letter: char| letter.is_ascii_digit() || letter == '@');
            let is_doubtful_afar = is_word || targets.iter().any(is_own_key);
            for target in targets.iter().filter(|it| !is_own_key(it)) {
                let (is_named, is_near) =
                    (is_named_after(&label, &target.stem), target.kind.is_some());
                if is_named || !(is_number || (is_doubtful_afar && !is_near)) {
                    *found.entry((is_named, is_near, &*target.name)).or_insert(0) += 1;
                }
            }
        }
        let tried = values.texts().filter(|value| !value.is_empty()).count();
        found.retain(|_, count| f64::from(*count) >= MIN_SHARE_FOUND * tried as f64);
        let best =
            found.into_iter().max_by_key(|((named, near, _), count)| (*named, *count, *near));
        best.map(|((.., name), _)| name)
    }
}

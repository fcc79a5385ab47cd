//! Finds the places whose values have several types, and keeps the rare ones out of the schema.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::shape::{Shape, Type};
use crate::field::{FieldPath, Step};
use crate::schema::bson;

/// Types are rare if at most one value in this many has another than the usual one.
const RARE: u64 = 10;

/// A null or a spelling is a stray if the usual one comes this many times as often.
const STRAY: u64 = 50;

pub(super) fn is_stray(count: u64, usual_count: u64) -> bool {
    count > 0 && count * STRAY <= usual_count
}

/// What is unusual about a [`Variant`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = VariantAspect))]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    Type,
    /// The spelling of a field's name, in the objects at the path.
    Name,
    /// The spelling of a text.
    Value,
}

/// Values that differ from the usual ones of their field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = TypeVariant))]
pub struct Variant {
    /// Written like the path of a field's report.
    pub path: String,
    pub aspect: Aspect,
    /// A spelling, a JSON type or, for what MongoDB tells apart, a BSON type.
    pub name: String,
    pub count: u64,
    pub usual_name: String,
    pub usual_count: u64,
    /// Whether the schema accepts these values.
    pub allowed: bool,
}

impl Variant {
    /// Takes its own name and count, and then the usual ones.
    pub(super) fn new(
        aspect: Aspect,
        path: &FieldPath,
        both: [(&str, u64); 2],
        allowed: bool,
    ) -> Self {
        let [(name, count), (usual_name, usual_count)] =
            both.map(|(name, count)| (name.to_owned(), count));
        Self { path: path.to_string(), aspect, name, count, usual_name, usual_count, allowed }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, aspect, name, count, usual_name, usual_count, allowed } = self;
        let [own, usual] = [count, usual_count].map(|count| if *count == 1 { "" } else { "s" });
        let fate = match allowed {
            true => "the schema allows both",
            false => "the schema does not allow that, so an audit lists them",
        };
        let path = if path.is_empty() { "the document" } else { path };
        match aspect {
            Aspect::Type => write!(
                out,
                "{path} has {count} {name}{own} among {usual_count} {usual_name}{usual}; {fate}"
            ),
            Aspect::Name | Aspect::Value => {
                let what = if *aspect == Aspect::Name { "the field " } else { "" };
                write!(
                    out,
                    "{path} has {what}{name:?} {count} time{own}, and {usual_name:?} {usual_count} time{usual}; {fate}"
                )
            }
        }
    }
}

/// Values that a program treats alike. Drivers pick among `int`, `long` and `double` by a number's
/// value, so those are one class.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Class {
    json: Type,
    /// One that JSON does not show.
    hidden: Option<bson::Type>,
}

impl Class {
    fn name(self) -> &'static str {
        let of_json =
            ["object", "array", "string", "number", "boolean", "null"][self.json as usize];
        self.hidden.map_or(of_json, bson::Type::name)
    }
}

impl Shape {
    fn labelled(&self, own: bson::Type) -> u64 {
        self.labels.as_ref().map_or(0, |counts| counts[own.index()])
    }

    /// Whether any value here or inside came with its BSON type.
    pub(super) fn has_labels(&self) -> bool {
        self.labels.is_some() || self.children().any(Self::has_labels)
    }

    /// With their counts, the commonest first. Null is none.
    fn classes(&self) -> Vec<(Class, u64)> {
        let mut classes = Vec::new();
        for (json, mut left) in self.counts().into_iter().filter(|(json, _)| *json != Type::Null) {
            let hidden = match json {
                Type::String => &bson::Type::STRINGS[1..],
                Type::Number => &[bson::Type::Decimal],
                _ => &[],
            };
            for own in hidden {
                classes.push((Class { json, hidden: Some(*own) }, self.labelled(*own)));
                left -= self.labelled(*own);
            }
            classes.push((Class { json, hidden: None }, left));
        }
        classes.retain(|(_, count)| *count > 0);
        classes.sort_by_key(|(_, count)| Reverse(*count));
        classes
    }

    fn has_special_values(&self) -> bool {
        let names = self.objects.iter().flat_map(|objects| objects.fields.keys());
        bson::wrapper::are_special_values(names.map(|name| &**name))
    }

    pub(super) fn is_mixed(&self) -> bool {
        self.classes().len() > 1
    }

    /// The names for `bsonType`, the commonest first, unless `type` says as much.
    fn bson_names(&self, kept: &[Class], all: &[Class]) -> Vec<&'static str> {
        let is_long =
            self.numbers.count > 0 && self.labelled(bson::Type::Long) == self.numbers.count;
        let has_decimals =
            |among: &[Class]| among.iter().any(|it| it.hidden == Some(bson::Type::Decimal));
        let is_told =
            |it: &Class| it.hidden.is_some() && kept.iter().any(|own| own.json == it.json);
        if !is_long && !all.iter().any(is_told) {
            return Vec::new();
        }
        let names = kept.iter().flat_map(|class| match (class.json, class.hidden) {
            (Type::Number, None) if is_long => vec!["long"],
            (Type::Number, None) if has_decimals(all) => vec!["int", "long", "double"],
            (Type::Boolean, _) => vec!["bool"],
            _ => vec![class.name()],
        });
        names.chain((self.nulls > 0).then_some("null")).collect()
    }

    /// Forgets the values of a JSON type, which still count as being there.
    fn leave_out(&mut self, json: Type) {
        let before = self.count();
        match json {
            Type::Object => self.objects = None,
            Type::Array => (self.lists, self.items) = (0, None),
            Type::String => self.strings = Default::default(),
            Type::Number => self.numbers = Default::default(),
            Type::Boolean => (self.trues, self.falses) = (0, 0),
            Type::Null => {}
        }
        self.left_out += before - self.count();
    }
}

/// Lists the variants at `path` and inside it, and settles each place's `bsonType`.
///
/// Only where documents have BSON types, `is_typed`, does a field have a type that its application
/// relies on. There every variant is listed and the rare ones are left out of the schema. In plain
/// JSON the rare ones are listed, and the schema accepts every document that was read.
pub(super) fn settle(
    shape: &mut Shape,
    path: &FieldPath,
    is_typed: bool,
    found: &mut Vec<Variant>,
) {
    let classes = shape.classes();
    let total: u64 = classes.iter().map(|(_, count)| count).sum();
    let mut kept = Vec::new();
    for &(class, count) in &classes {
        let (usual, usual_count) = classes[0];
        let is_rare = class != usual && (total - usual_count) * RARE <= total;
        let is_special = class.json == Type::Object && shape.has_special_values();
        let allowed = !(is_typed && is_rare) || is_special;
        if class != usual && (is_typed || is_rare) {
            let name = if is_special { "NaN or other special value" } else { class.name() };
            found.push(Variant::new(
                Aspect::Type,
                path,
                [(name, count), (usual.name(), usual_count)],
                allowed,
            ));
        }
        kept.extend(allowed.then_some(class));
    }
    // An application may well write a null now and then, so none is refused.
    if let Some((usual, count)) =
        classes.first().filter(|_| is_typed && is_stray(shape.nulls, total))
    {
        found.push(Variant::new(
            Aspect::Type,
            path,
            [("null", shape.nulls), (usual.name(), *count)],
            true,
        ));
    }
    super::misspellings::settle(shape, path, is_typed, found);
    let all = Vec::from_iter(classes.iter().map(|(class, _)| *class));
    shape.bson_types = shape.bson_names(&kept, &all);
    for class in all.iter().filter(|it| kept.iter().all(|own| own.json != it.json)) {
        shape.leave_out(class.json);
    }
    shape.numbers.fractional |= shape.bson_types.contains(&"decimal");

    if let Some(objects) = &mut shape.objects {
        for (name, field) in &mut objects.fields {
            settle(field, &path.then(Step::Field(name.to_string())), is_typed, found);
        }
        if let Some(rest) = &mut objects.rest {
            settle(rest, &path.then(Step::Values), is_typed, found);
        }
    }
    if let Some(items) = &mut shape.items {
        settle(items, &path.then(Step::Items), is_typed, found);
    }
}

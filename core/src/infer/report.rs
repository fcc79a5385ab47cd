//! The result of inference: the schemas, and apart from them the evidence.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Variant;
use super::schema::DIALECT;
use super::shape::{Shape, Type};
use crate::field::{FieldPath, Step};

const MAX_SAMPLES: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Inferred {
    pub documents: u64,
    pub kind_field: Option<String>,
    /// By name, after the documents that have no kind.
    pub kinds: Vec<InferredKind>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InferredKind {
    pub kind: Option<String>,
    pub documents: u64,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub schema: Value,
    pub fields: Vec<FieldReport>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FieldReport {
    /// Such as `address.city`, `tags[]` for a list's items, or `stock.*` for a map's values.
    pub path: String,
    /// How many values it had.
    pub count: u64,
    pub nulls: u64,
    /// The share of the enclosing objects that have it, from 0 to 1. Items and map values have 1.
    pub presence: f64,
    /// JSON types, with the kind of number or the format of string in place of those two.
    pub types: Vec<String>,
    /// The first few different values.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<Value>))]
    pub samples: Vec<Value>,
}

impl Inferred {
    /// One schema that accepts every kind.
    pub fn schema(&self) -> Value {
        match &self.kinds[..] {
            [] => json!({"$schema": DIALECT}),
            [only] => only.schema.clone(),
            kinds => {
                let mut definitions = Map::new();
                for InferredKind { kind, schema, .. } in kinds {
                    // What a reference can spell without escapes.
                    let plain = |it: char| it.is_ascii_alphanumeric() || "_-.".contains(it);
                    let mut name = kind.as_deref().unwrap_or("other").replace(|it| !plain(it), "_");
                    while definitions.contains_key(&name) {
                        name.push('_');
                    }
                    let mut schema = schema.clone();
                    schema.as_object_mut().map(|members| members.shift_remove("$schema"));
                    definitions.insert(name, schema);
                }
                let choices = definitions.keys().map(|it| json!({"$ref": format!("#/$defs/{it}")}));
                json!({"$schema": DIALECT, "anyOf": choices.collect::<Value>(), "$defs": definitions})
            }
        }
    }
}

pub fn fields(root: &Shape) -> Vec<FieldReport> {
    let mut reports = Vec::new();
    add_children(root, &FieldPath::default(), &mut reports);
    reports
}

fn add_children(shape: &Shape, path: &FieldPath, reports: &mut Vec<FieldReport>) {
    let members = shape.objects.iter().flat_map(|objects| {
        let fields = objects.fields.iter();
        let fields =
            fields.map(|(name, it)| (Step::Field(name.to_string()), it, objects.presence(it)));
        fields.chain(objects.rest.iter().map(|rest| (Step::Values, rest, 1.0)))
    });
    for (step, child, presence) in
        members.chain(shape.items.iter().map(|it| (Step::Items, &**it, 1.0)))
    {
        let path = path.then(step);
        reports.push(FieldReport {
            path: path.to_string(),
            count: child.count(),
            nulls: child.nulls,
            presence,
            types: child.types().map(|kind| detailed_type(child, kind).to_owned()).collect(),
            samples: samples(child),
        });
        add_children(child, &path, reports);
    }
}

fn detailed_type(shape: &Shape, kind: Type) -> &'static str {
    let detail = match kind {
        Type::String => shape.strings.format.map(|format| format.name()),
        Type::Number => shape.numbers.kind().map(|kind| kind.name()),
        _ => None,
    };
    detail.unwrap_or(shape.type_name(kind))
}

/// Some of each type.
fn samples(shape: &Shape) -> Vec<Value> {
    let numbers = shape.numbers.values.texts().filter_map(|text| text.parse().ok());
    let flags = [(true, shape.trues), (false, shape.falses)];
    (shape.strings.values.texts().map(Value::from).take(MAX_SAMPLES))
        .chain(numbers.map(Value::Number).take(MAX_SAMPLES))
        .chain(flags.into_iter().filter(|(_, count)| *count > 0).map(|(flag, _)| flag.into()))
        .collect()
}

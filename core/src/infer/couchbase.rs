//! Reads the output of Couchbase's `INFER` statement as a survey.
//!
//! It describes flavours of documents. A field with several types has a list for each of `type`,
//! `#docs`, `%docs` and `samples`.

use serde_json::Value;

use super::objects::Objects;
use super::shape::{MAX_DEPTH, Shape};
use super::{InferError, Options, Survey};

/// Each type's percentage is rounded, so theirs may fall just short of the whole.
const ALL_PERCENT: f64 = 99.995;

impl Survey {
    /// Takes the query service's whole answer, its `results`, or a list of flavours.
    pub fn from_couchbase(output: &Value, options: Options) -> Result<Self, InferError> {
        let (mut survey, mut any) = (Self::new(options), false);
        let mut pending = vec![output.get("results").unwrap_or(output)];
        while let Some(flavour) = pending.pop() {
            if let Some(list) = flavour.as_array() {
                pending.extend(list.iter().rev());
                continue;
            }
            let Some(documents) = flavour["#docs"].as_u64() else {
                let error = flavour.pointer("/errors/0/msg").or(flavour.get("error"));
                let cause = error.map_or("a flavour has no \"#docs\"".into(), Value::to_string);
                return Err(InferError::NotCouchbase(cause));
            };
            let field = survey.options.kind_field.as_deref();
            let kind = field.and_then(|field| sole_value(&flavour["properties"][field]));
            let kind = kind.unwrap_or_default();
            if survey.options.takes(kind) {
                survey.shape_of(kind)?.merge(shape(flavour, documents.max(1), 0));
            }
            any = true;
        }
        any.then_some(survey)
            .ok_or_else(|| InferError::NotCouchbase("it holds no flavour".to_owned()))
    }
}

fn sole_value(field: &Value) -> Option<&str> {
    match &field["samples"].as_array()?[..] {
        [only] if field["%docs"].as_f64()? >= ALL_PERCENT => only.as_str(),
        _ => None,
    }
}

fn each(value: &Value) -> &[Value] {
    match value {
        Value::Array(values) => values,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

/// A shape of `count` values. They are shared out among the types as `#docs` says.
fn shape(description: &Value, count: u64, depth: usize) -> Shape {
    let count = count.min(u32::MAX.into());
    let mut types: Vec<_> = each(&description["type"]).iter().filter_map(Value::as_str).collect();
    if types.is_empty() && description.get("properties").is_some() {
        types.push("object");
    }
    let (mut shape, mut left) = (Shape::default(), count);
    for (index, kind) in types.iter().enumerate() {
        let later = (types.len() - index - 1) as u64;
        let stated = each(&description["#docs"]).get(index).and_then(Value::as_u64);
        let wanted = if later == 0 { left } else { stated.unwrap_or(1) };
        let share = wanted.min(left.saturating_sub(later)).max(1);
        left = left.saturating_sub(share);
        let samples = &description["samples"];
        let samples = if types.len() > 1 { &samples[index] } else { samples };
        shape.merge(of_type(kind, description, each(samples), share, depth));
    }
    if types.is_empty() { Shape { unexamined: count, ..shape } } else { shape }
}

/// Samples are too few to tell a format, an enum or the kind of a number.
fn of_type(kind: &str, description: &Value, samples: &[Value], count: u64, depth: usize) -> Shape {
    let mut shape = Shape::default();
    match kind {
        "null" => shape.nulls = count,
        "boolean" => shape.trues = count,
        "string" => {
            shape.strings.count = count;
            for sample in samples.iter().filter_map(Value::as_str) {
                shape.strings.values.add(sample, 1);
            }
            shape.strings.values.partial |= samples.len() != 1;
        }
        "number" | "integer" => {
            let numbers = &mut shape.numbers;
            (numbers.count, numbers.fractional, numbers.unexamined) =
                (count, kind == "number", true);
            for sample in samples {
                numbers.values.add(&sample.to_string(), 1);
            }
        }
        "array" if depth < MAX_DEPTH => {
            shape.lists = count;
            let described =
                |items: &&Value| items.get("type").or(items.get("properties")).is_some();
            for items in each(&description["items"]).iter().filter(described) {
                let count = items["#docs"].as_u64().unwrap_or(count).max(1);
                shape.items.get_or_insert_default().merge(self::shape(items, count, depth + 1));
            }
        }
        "object" if depth < MAX_DEPTH => {
            shape.objects = Some(objects(&description["properties"], count, depth + 1).into());
        }
        _ => shape.unexamined = count,
    }
    shape
}

fn objects(properties: &Value, count: u64, depth: usize) -> Objects {
    let mut objects = Objects::default();
    objects.count = count;
    for (name, field) in properties.as_object().into_iter().flatten() {
        // The metadata that newer servers add is not part of the documents.
        if name == "~meta" {
            continue;
        }
        let percents = each(&field["%docs"]);
        let percent: f64 = percents.iter().filter_map(Value::as_f64).sum();
        let rounding = 0.01 * percents.len().saturating_sub(1) as f64;
        let present = match percent + rounding >= ALL_PERCENT {
            true => count,
            // With no figure, a field is taken to be usual but not required.
            false if percents.is_empty() => count - 1,
            false => ((count as f64 * percent / 100.0).round() as u64).min(count - 1),
        };
        objects.place_of(name, &mut 0).merge(shape(field, present, depth));
    }
    objects
}

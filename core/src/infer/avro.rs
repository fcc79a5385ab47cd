//! Writes a shape as an Avro schema.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::numbers::{NumberKind, Numbers};
use super::objects::Objects;
use super::shape::{Shape, Type};

/// The most digits that Spark and Hive keep in a decimal.
const MAX_PRECISION: u32 = 38;
/// A record may not be called like a built-in type.
const BUILT_IN: [&str; 10] =
    ["null", "boolean", "int", "long", "float", "double", "bytes", "string", "array", "map"];

pub fn schema(shape: &Shape, name: &str) -> Value {
    let mut writer = Writer { taken: BUILT_IN.map(str::to_owned).into() };
    match shape.count() {
        0 => writer.record(&Objects::default(), name),
        _ => union(writer.branches(shape, name, false)),
    }
}

struct Writer {
    /// The names of types, which are unique in the whole schema.
    taken: BTreeSet<String>,
}

impl Writer {
    /// `null` comes first, as the default of a field is of its first branch.
    fn branches(&mut self, shape: &Shape, name: &str, optional: bool) -> Vec<Value> {
        if shape.unexamined > 0 {
            // Avro has no type for any value. Spark reads one into a string as its JSON text.
            return vec![json!("null"), json!("string")];
        }
        let mut branches = Vec::from_iter((optional || shape.nulls > 0).then(|| json!("null")));
        for kind in shape.types() {
            let branch = match (kind, &shape.objects) {
                (Type::Object, Some(objects)) => self.object(objects, name),
                (Type::Array, _) => {
                    let items = shape.items.as_ref().map(|it| self.branches(it, name, false));
                    json!({"type": "array", "items": items.map_or(json!("string"), union)})
                }
                (Type::String, _) => json!("string"),
                (Type::Number, _) => number(&shape.numbers),
                (Type::Boolean, _) => json!("boolean"),
                (Type::Null | Type::Object, _) => continue,
            };
            branches.push(branch);
        }
        // Readers have no use for a column of nothing but nulls.
        if branches == ["null"] {
            branches.push(json!("string"));
        }
        branches
    }

    /// Avro has no record with further keys, so one with both is a map of all its values.
    fn object(&mut self, objects: &Objects, name: &str) -> Value {
        if objects.rest.is_none() {
            return self.record(objects, name);
        }
        let mut map = objects.clone();
        map.fold_all();
        let mut values = map.rest.unwrap_or_default();
        super::maps::settle(&mut values);
        json!({"type": "map", "values": union(self.branches(&values, name, false))})
    }

    fn record(&mut self, objects: &Objects, name: &str) -> Value {
        let record = unique(name, &mut self.taken);
        // Names that Avro allows are never given to another field.
        let mut taken = objects.fields.keys().map(|key| key.to_string()).collect();
        let field = |(key, shape): (&str, &Shape)| {
            let name =
                if identifier(key) == key { key.to_string() } else { unique(key, &mut taken) };
            let branches = self.branches(shape, &name, shape.count() < objects.count);
            let nullable = branches[0] == "null";
            let mut field = json!({"name": name, "type": union(branches)});
            if nullable {
                field["default"] = Value::Null;
            }
            if name != key {
                field["jsonName"] = key.into();
            }
            field
        };
        let fields: Value =
            objects.fields.iter().map(|(key, shape)| (&**key, shape)).map(field).collect();
        json!({"type": "record", "name": record, "fields": fields})
    }
}

fn union(mut branches: Vec<Value>) -> Value {
    if branches.len() == 1 { branches.remove(0) } else { branches.into() }
}

fn number(numbers: &Numbers) -> Value {
    let (precision, scale) = (numbers.whole_digits.saturating_add(numbers.scale), numbers.scale);
    match numbers.kind() {
        Some(NumberKind::Int32) => json!("int"),
        Some(NumberKind::Int64) => json!("long"),
        Some(NumberKind::Decimal) if precision <= MAX_PRECISION => {
            json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
        }
        Some(NumberKind::Double | NumberKind::Decimal) | None => json!("double"),
    }
}

fn identifier(text: &str) -> String {
    let name = text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    match name.starts_with(|letter: char| !letter.is_ascii_digit()) {
        true => name,
        false => format!("_{name}"),
    }
}

fn unique(text: &str, taken: &mut BTreeSet<String>) -> String {
    let stem = identifier(text);
    let (mut name, mut number) = (stem.clone(), 1);
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{stem}_{number}");
    }
    name
}

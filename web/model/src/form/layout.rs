//! A form for the documents of a positional layout, which names fields but gives them no types.

use docschema_core::compact::{Definition, Definitions, LayoutId, Slot};
use docschema_core::json::pointer;
use serde_json::{Map, Value, json};

use crate::kind::local_reference;

pub fn schema_of_layout(layouts: &Definitions, id: &LayoutId) -> Value {
    // One reference that leads nowhere would leave the whole form without fields.
    let reference = |id: &str| match layouts.keys().any(|own| own.to_string() == id) {
        true => json!({"$ref": local_reference(&pointer::join("/$defs", id))}),
        false => json!({}),
    };
    let object = |definition: &Definition| {
        let field = |Slot { name, items, .. }| {
            let schema = match (items, definition.nested.get(&name)) {
                (Some(items), _) => json!({"type": "array", "items": reference(&items)}),
                (None, Some(nested)) => reference(&nested.to_string()),
                (None, None) => json!({}),
            };
            (name, schema)
        };
        let fields: Map<_, _> = definition.slots().into_iter().map(field).collect();
        json!({"type": "object", "properties": fields})
    };
    let mut schema = reference(&id.to_string());
    schema["$defs"] = layouts.iter().map(|(id, it)| (id.to_string(), object(it))).collect();
    schema
}

//! The types that a database knows of a document's values, for who moves those values.

use std::collections::BTreeMap;

use docschema_core::json::pointer;
use serde_json::Value;

/// Values in Extended JSON, by their JSON Pointers. Strings and small integers are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Types(pub BTreeMap<String, Value>);

impl Types {
    /// Those that a document in Extended JSON states.
    pub fn of_extended(document: &Value) -> Self {
        let mut types = Self::default();
        types.gather(document, String::new());
        types.0.remove("/_id");
        types
    }

    fn gather(&mut self, value: &Value, place: String) {
        let first = value.as_object().and_then(|members| members.iter().next());
        match (first.map(|(name, inner)| (name.as_str(), inner.as_str())), value) {
            // Plain JSON tells these apart.
            (Some(("$numberInt" | "$numberDouble", Some(number))), _)
                if number.ends_with(|it: char| it.is_ascii_digit()) => {}
            (Some((name, _)), _) if name.starts_with('$') && name != "$ref" => {
                self.0.insert(place, value.clone());
            }
            (_, Value::Object(members)) => {
                members.iter().for_each(|(name, it)| self.gather(it, pointer::join(&place, name)));
            }
            (_, Value::Array(items)) => (items.iter().enumerate())
                .for_each(|(index, item)| self.gather(item, format!("{place}/{index}"))),
            _ => {}
        }
    }

    /// Whether any value would get another type from its JSON alone.
    pub fn has_hidden(&self) -> bool {
        self.0.values().any(Value::is_object)
    }

    /// What [`Write::extended`](crate::Write::extended) needs for `document` to have these types.
    pub fn extend(&self, mut document: Value) -> Vec<u8> {
        self.insert(&mut document, "");
        document.to_string().into_bytes()
    }

    fn insert(&self, value: &mut Value, place: &str) {
        let typed = self.0.get(place);
        match value {
            Value::Array(items) => (items.iter_mut().enumerate())
                .for_each(|(index, item)| self.insert(item, &format!("{place}/{index}"))),
            Value::Object(members) if typed.is_none() => members.retain(|name, member| {
                let place = pointer::join(place, name);
                self.insert(member, &place);
                // The document's own `$date` is no date.
                !name.starts_with('$') || self.0.keys().any(|it| pointer::is_within(it, &place))
            }),
            _ => typed.into_iter().for_each(|typed| value.clone_from(typed)),
        }
    }
}

//! Conversions between tokens and `serde_json` trees.

use std::convert::Infallible;

use serde_json::Value;

use crate::{Builder, Document, Kind, Node};

impl Node<'_> {
    pub fn value(self) -> Value {
        match self.kind() {
            Kind::Null => Value::Null,
            Kind::False => Value::Bool(false),
            Kind::True => Value::Bool(true),
            Kind::Integer | Kind::Decimal => self.text().parse().map_or(Value::Null, Value::Number),
            Kind::String | Kind::NotFinite => self.text().into(),
            Kind::Array => self.children().map(Self::value).collect(),
            Kind::Object => self.children().map(|child| (child.name(), child.value())).collect(),
        }
    }
}

impl<'a> Document<'a> {
    /// The tokens of a tree, made without writing its text.
    pub fn of_value(value: &'a Value) -> Self {
        let mut document = Self::blank();
        let Ok(()) = document.rebuild(|_, out| write(out, "", value));
        document
    }

    /// The top-level member `name`.
    pub fn member(&self, name: &str) -> Option<Value> {
        self.root().member(name).map(Node::value)
    }

    pub fn to_value(&self) -> Value {
        self.root().value()
    }
}

fn write<'n>(out: &mut Builder<'n, '_>, name: &'n str, value: &'n Value) -> Result<(), Infallible> {
    let (kind, text) = match value {
        Value::Null => (Kind::Null, "null"),
        Value::Bool(false) => (Kind::False, "false"),
        Value::Bool(true) => (Kind::True, "true"),
        Value::Number(it) if it.as_str().contains(['.', 'e', 'E']) => (Kind::Decimal, it.as_str()),
        Value::Number(number) => (Kind::Integer, number.as_str()),
        Value::String(text) => (Kind::String, text.as_str()),
        Value::Array(items) => {
            let fill = |out: &mut _| items.iter().try_for_each(|item| write(out, "", item));
            return out.container(name, Kind::Array, fill);
        }
        Value::Object(members) => {
            let fill = |out: &mut _| members.iter().try_for_each(|(own, it)| write(out, own, it));
            return out.container(name, Kind::Object, fill);
        }
    };
    out.scalar(name, kind, text);
    Ok(())
}

//! What a subschema asks of a value by itself, with the drafts' spellings unified.

use docschema_json::Decimal;
use docschema_plan::layout::{Keyword, Type};
use jsonschema::Draft;
use serde_json::{Number, Value};

use super::Node;

/// Those about an object's fields are [`Node::required`] and [`Node::dependent_required`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Constraint<'a> {
    Types(Types),
    Const(&'a Value),
    Enum(&'a [Value]),
    /// One of the four bounds, or `multipleOf`.
    Number(Keyword, &'a Number),
    /// A least or most length, or count of items, fields or matching items. It saturates.
    Count(Keyword, u64),
    Pattern(&'a str),
    Format(&'a str),
    UniqueItems,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Types(u8);

impl Types {
    pub fn has(self, wanted: Type) -> bool {
        self.0 & 1 << wanted as u8 != 0
    }

    pub(crate) fn named<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        const NAMES: [&str; 7] =
            ["null", "boolean", "integer", "number", "string", "array", "object"];
        let bits = names.filter_map(|name| NAMES.iter().position(|own| *own == name));
        Self(bits.fold(0, |set, bit| set | 1 << bit))
    }
}

impl Node {
    /// A keyword that its draft does not define, or whose value has the wrong shape, is none.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint<'_>> {
        self.keywords.iter().filter_map(|(keyword, value)| self.constraint(keyword, value))
    }

    fn constraint<'a>(&self, keyword: &str, value: &'a Value) -> Option<Constraint<'a>> {
        use Keyword::*;
        let number = |keyword| Some(Constraint::Number(keyword, value.as_number()?));
        // Draft 4 makes a bound exclusive with a flag beside it.
        let bound = |inclusive, exclusive: Keyword| {
            let flag = || self.keywords.get(exclusive.name()) == Some(&Value::Bool(true));
            number(if self.draft == Draft::Draft4 && flag() { exclusive } else { inclusive })
        };
        let count = |keyword| {
            Some(Constraint::Count(keyword, Decimal::new(value.as_number()?.as_str()).to_count()))
        };
        match keyword {
            "type" => {
                let names = value.as_str().into_iter().chain(super::strings(Some(value)));
                Some(Constraint::Types(Types::named(names)))
            }
            "const" if self.draft >= Draft::Draft6 => Some(Constraint::Const(value)),
            "enum" => Some(Constraint::Enum(value.as_array()?)),
            "minimum" => bound(Minimum, ExclusiveMinimum),
            "maximum" => bound(Maximum, ExclusiveMaximum),
            "exclusiveMinimum" => number(ExclusiveMinimum),
            "exclusiveMaximum" => number(ExclusiveMaximum),
            "multipleOf" => number(MultipleOf),
            "minLength" => count(MinLength),
            "maxLength" => count(MaxLength),
            "minItems" => count(MinItems),
            "maxItems" => count(MaxItems),
            "minProperties" => count(MinProperties),
            "maxProperties" => count(MaxProperties),
            "minContains" if self.draft >= Draft::Draft201909 => count(MinContains),
            "maxContains" if self.draft >= Draft::Draft201909 => count(MaxContains),
            "pattern" => Some(Constraint::Pattern(value.as_str()?)),
            "format" => Some(Constraint::Format(value.as_str()?)),
            "uniqueItems" => value.as_bool()?.then_some(Constraint::UniqueItems),
            _ => None,
        }
    }
}

//! What a subschema asks of a value by itself, with the drafts' spellings unified.

use docschema_plan::layout::Keyword;
use serde_json::{Number, Value};

use super::keywords::Meaning;
use super::{Edge, Node, Type, Types};
use crate::schema::bson::TypeSet;

/// Those about an object's fields are [`Node::required`] and [`Node::dependent_required`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Constraint<'a> {
    Types(Types),
    /// The value of `bsonType`. What it asks of a value's JSON is among the other constraints.
    BsonTypes(&'a Value),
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

impl Node {
    /// In the order in which they were written.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint<'_>> {
        self.keywords.meanings().filter_map(|(meaning, value)| {
            Some(match meaning {
                Meaning::Types(types) => Constraint::Types(types),
                Meaning::Count(keyword, count) => Constraint::Count(keyword, count),
                Meaning::Plain(Keyword::BsonType) => Constraint::BsonTypes(value),
                Meaning::Plain(Keyword::Const) => Constraint::Const(value),
                Meaning::Plain(Keyword::Enum) => Constraint::Enum(value.as_array()?),
                Meaning::Plain(Keyword::Pattern) => Constraint::Pattern(value.as_str()?),
                Meaning::Plain(Keyword::Format) => Constraint::Format(value.as_str()?),
                Meaning::Plain(Keyword::UniqueItems) => Constraint::UniqueItems,
                Meaning::Plain(Keyword::Required | Keyword::DependentRequired) => return None,
                Meaning::Plain(keyword) => Constraint::Number(keyword, value.as_number()?),
            })
        })
    }

    /// The value that a constraint was written with, under whichever name its draft gives it.
    pub fn operand(&self, keyword: Keyword) -> Option<&Value> {
        self.operands(keyword).next()
    }

    fn operands(&self, keyword: Keyword) -> impl Iterator<Item = &Value> {
        self.keywords.meanings().filter(move |(own, _)| own.keyword() == keyword).map(|it| it.1)
    }

    /// Those of its `type` keyword.
    pub fn named_types(&self) -> Option<Types> {
        self.keywords.meanings().find_map(|(meaning, _)| match meaning {
            Meaning::Types(types) => Some(types),
            _ => None,
        })
    }

    /// Those of its `bsonType` keyword.
    pub fn bson_types(&self) -> Option<TypeSet> {
        TypeSet::of_keyword(self.operand(Keyword::BsonType)?).ok()
    }

    /// The one type beside null that its `bsonType` allows, if that appears as a string or number.
    pub fn only_bson_type(&self) -> Option<crate::schema::bson::Type> {
        let is_alone = self.bson_types()?.names().filter(|name| *name != "null").count() == 1;
        TypeSet::in_order(self.operand(Keyword::BsonType)?).next().filter(|_| is_alone)
    }

    /// The types it asks for: those of its listed values, or else by name, or else by describing
    /// their contents.
    pub fn types(&self) -> Types {
        let of_contents = self.edges.iter().filter_map(|(edge, _)| match edge {
            Edge::Property(_) => Some(Type::Object),
            Edge::Item(_) | Edge::Items => Some(Type::Array),
            _ => None,
        });
        let stated = self.listed_values().map(Types::of_values).or_else(|| self.named_types());
        stated.unwrap_or_else(|| of_contents.collect())
    }

    pub fn constant(&self) -> Option<&Value> {
        self.operand(Keyword::Const)
    }

    /// The values of `enum`.
    pub fn choices(&self) -> Option<&[Value]> {
        Some(self.operand(Keyword::Enum)?.as_array()?)
    }

    /// The values of `const`, or else of `enum`.
    pub fn listed_values(&self) -> Option<&[Value]> {
        self.constant().map(std::slice::from_ref).or_else(|| self.choices())
    }

    /// As in [`Constraint::Number`].
    pub fn number(&self, keyword: Keyword) -> Option<&Number> {
        self.operand(keyword)?.as_number()
    }

    /// As in [`Constraint::Count`].
    pub fn count(&self, keyword: Keyword) -> Option<u64> {
        self.keywords.meanings().find_map(|(meaning, _)| match meaning {
            Meaning::Count(own, count) if own == keyword => Some(count),
            _ => None,
        })
    }

    pub fn pattern(&self) -> Option<&str> {
        self.operand(Keyword::Pattern)?.as_str()
    }

    pub fn format(&self) -> Option<&str> {
        self.operand(Keyword::Format)?.as_str()
    }

    pub fn has_unique_items(&self) -> bool {
        self.operand(Keyword::UniqueItems).is_some()
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.operands(Keyword::Required).flat_map(strings)
    }

    /// Pairs of a field and a field it requires, from `dependentRequired` and `dependencies`.
    pub fn dependent_required(&self) -> impl Iterator<Item = (&str, &str)> {
        let lists =
            self.operands(Keyword::DependentRequired).filter_map(Value::as_object).flatten();
        lists.flat_map(|(field, names)| strings(names).map(move |name| (field.as_str(), name)))
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

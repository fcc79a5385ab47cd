//! Groups of keywords that state one thing together.

use super::Kinds;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Type,
    /// What `bsonType` asks of a string, and of a number, beyond its JSON.
    StringType,
    NumberType,
    Values,
    Minimum,
    Maximum,
    MultipleOf,
    MinLength,
    MaxLength,
    Pattern,
    Format,
    MinItems,
    MaxItems,
    UniqueItems,
    Contains,
    Items,
    MinProperties,
    MaxProperties,
    PropertyNames,
    Required,
    Properties,
    /// The rules for fields that `properties` does not list.
    OtherProperties,
    Dependencies,
    Not,
    Condition,
    AnyOf,
    OneOf,
    /// `$ref` and `allOf`.
    Parts,
}

impl Family {
    /// The kinds of value the family says anything about.
    pub fn subject(self) -> Kinds {
        use Family::*;
        match self {
            Minimum | Maximum | MultipleOf | NumberType => Kinds::NUMBER,
            MinLength | MaxLength | Pattern | Format | StringType => Kinds::STRING,
            MinItems | MaxItems | UniqueItems | Contains | Items => Kinds::ARRAY,
            MinProperties | MaxProperties | PropertyNames | Required | Properties
            | OtherProperties | Dependencies => Kinds::OBJECT,
            Type | Values | Not | Condition | AnyOf | OneOf | Parts => Kinds::ANY,
        }
    }
}

//! The members of a subschema that hold no subschema, and what each means in its draft.

use docschema_json::Decimal;
use docschema_plan::layout::Keyword;
use referencing::Draft;
use serde_json::Value;

use super::Types;
use crate::schema::bson::TypeSet;

/// A list of up to this many members is searched from its start.
const FEW: usize = 32;

/// As they were written, for annotations and for showing a schema to people. What they ask of a
/// value is in [`Node::constraints`](super::Node::constraints).
#[derive(Debug, Clone, Default)]
pub struct Keywords {
    members: Vec<Member>,
    /// The members' positions, sorted by name. Empty while there are few.
    by_name: Vec<usize>,
    /// For each member that asks something of a value, its position.
    meanings: Vec<(usize, Meaning)>,
}

type Member = (String, Value);

#[derive(Debug, Clone, Copy)]
pub(super) enum Meaning {
    Types(Types),
    Count(Keyword, u64),
    /// The member's value is the operand, and has the right shape.
    Plain(Keyword),
}

impl Meaning {
    pub fn keyword(self) -> Keyword {
        match self {
            Self::Types(_) => Keyword::Type,
            Self::Count(keyword, _) | Self::Plain(keyword) => keyword,
        }
    }
}

impl Keywords {
    pub(super) fn new(members: Vec<Member>, draft: Draft) -> Self {
        let mut by_name = Vec::new();
        if members.len() > FEW {
            by_name.extend(0..members.len());
            by_name.sort_unstable_by_key(|at| members[*at].0.as_str());
        }
        let mut keywords = Self { members, by_name, meanings: Vec::new() };
        let meaning = |(at, (name, value))| Some((at, keywords.interpret(name, value, draft)?));
        let meanings = keywords.iter().enumerate().filter_map(meaning).collect();
        keywords.meanings = meanings;
        keywords
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        if self.by_name.is_empty() {
            return self.iter().find(|(own, _)| *own == name).map(|(_, value)| value);
        }
        let found = self.by_name.binary_search_by_key(&name, |at| self.members[*at].0.as_str());
        Some(&self.members[self.by_name[found.ok()?]].1)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.members.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(super) fn meanings(&self) -> impl Iterator<Item = (Meaning, &Value)> {
        self.meanings.iter().map(|(at, meaning)| (*meaning, &self.members[*at].1))
    }

    /// A keyword that the draft does not define, or whose value has the wrong shape, means nothing.
    fn interpret(&self, name: &str, value: &Value, draft: Draft) -> Option<Meaning> {
        use Keyword::*;
        let plain = |keyword, fits: bool| fits.then_some(Meaning::Plain(keyword));
        // Draft 4 makes a bound exclusive with a flag beside it.
        let bound = |inclusive, exclusive: Keyword| {
            let flag = || self.get(exclusive.name()).and_then(Value::as_bool) == Some(true);
            plain(
                if draft == Draft::Draft4 && flag() { exclusive } else { inclusive },
                value.is_number(),
            )
        };
        let count = |keyword| {
            Some(Meaning::Count(keyword, Decimal::new(value.as_number()?.as_str()).to_count()))
        };
        match name {
            "type" => Some(Meaning::Types(Types::of_keyword(value))),
            // Its translation gave it a `type`, unless a `$ref` beside it hides both.
            "bsonType" => {
                plain(BsonType, self.contains_key("type") && TypeSet::of_keyword(value).is_ok())
            }
            "const" => plain(Const, draft >= Draft::Draft6),
            "enum" => plain(Enum, value.is_array()),
            "minimum" => bound(Minimum, ExclusiveMinimum),
            "maximum" => bound(Maximum, ExclusiveMaximum),
            "exclusiveMinimum" => plain(ExclusiveMinimum, value.is_number()),
            "exclusiveMaximum" => plain(ExclusiveMaximum, value.is_number()),
            "multipleOf" => plain(MultipleOf, value.is_number()),
            "minLength" => count(MinLength),
            "maxLength" => count(MaxLength),
            "minItems" => count(MinItems),
            "maxItems" => count(MaxItems),
            "minProperties" => count(MinProperties),
            "maxProperties" => count(MaxProperties),
            "minContains" if draft >= Draft::Draft201909 => count(MinContains),
            "maxContains" if draft >= Draft::Draft201909 => count(MaxContains),
            "pattern" => plain(Pattern, value.is_string()),
            "format" => plain(Format, value.is_string()),
            "uniqueItems" => plain(UniqueItems, value.as_bool() == Some(true)),
            "required" => plain(Required, value.is_array()),
            "dependencies" => plain(DependentRequired, value.is_object()),
            "dependentRequired" if draft >= Draft::Draft201909 => {
                plain(DependentRequired, value.is_object())
            }
            _ => None,
        }
    }
}

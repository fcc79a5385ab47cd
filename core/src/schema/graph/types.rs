//! Sets of the types that schemas name.

pub use docschema_plan::layout::Type;
use serde_json::Value;

/// In the order of [`Type::ALL`].
const NAMES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// Each type once, in the order in which it was written, which generated code keeps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Types([Option<Type>; 7]);

impl Types {
    /// Names that are no types are left out.
    pub(super) fn of_keyword(keyword: &Value) -> Self {
        let names = keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice);
        let position = |name: &Value| NAMES.iter().position(|own| name == own);
        names.iter().filter_map(position).map(|index| Type::ALL[index]).collect()
    }

    pub(super) fn of_values(values: &[Value]) -> Self {
        let type_of = |value: &Value| match value {
            Value::Null => Type::Null,
            Value::Bool(_) => Type::Boolean,
            Value::Number(_) => Type::Number,
            Value::String(_) => Type::String,
            Value::Array(_) => Type::Array,
            Value::Object(_) => Type::Object,
        };
        values.iter().map(type_of).collect()
    }

    /// `number` does not stand for `integer` here.
    pub fn has(self, wanted: Type) -> bool {
        self.0.contains(&Some(wanted))
    }

    pub fn is_empty(self) -> bool {
        self.0[0].is_none()
    }

    /// The type, if there is just one.
    pub fn only(self) -> Option<Type> {
        self.0[0].filter(|_| self.0[1].is_none())
    }

    pub fn iter(self) -> impl Iterator<Item = Type> {
        self.0.into_iter().flatten()
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|it| NAMES[it as usize])
    }
}

impl FromIterator<Type> for Types {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> Self {
        let mut all = Self::default();
        for new in types {
            if let Some(slot) = all.0.iter_mut().find(|slot| slot.is_none_or(|own| own == new)) {
                *slot = Some(new);
            }
        }
        all
    }
}

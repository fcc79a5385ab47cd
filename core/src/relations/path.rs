//! A place in every document of a schema, such as each item of one list.

use std::fmt;

use crate::json::pointer;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Field(String),
    /// Every item of a list.
    Items,
    /// Every value of a map.
    Values,
}

/// Shown as `address.city`, `authors[]` or `stock.*`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

impl Path {
    #[must_use]
    pub fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// As it is shown, but without the marks for lists.
    pub fn field(&self) -> String {
        Self(self.0.iter().filter(|step| **step != Step::Items).cloned().collect()).to_string()
    }

    /// As a JSON Pointer, with `*` for each item or entry.
    pub(crate) fn pointer(&self) -> String {
        self.0.iter().fold(String::new(), |outer, step| match step {
            Step::Field(name) => pointer::join(&outer, name),
            Step::Items | Step::Values => outer + "/*",
        })
    }

    /// The innermost field's name.
    pub fn last_field(&self) -> Option<&str> {
        self.0.iter().rev().find_map(|step| match step {
            Step::Field(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, step)| {
            let dot = if index == 0 { "" } else { "." };
            match step {
                Step::Field(name) => write!(formatter, "{dot}{name}"),
                Step::Items => write!(formatter, "[]"),
                Step::Values => write!(formatter, "{dot}*"),
            }
        })
    }
}

//! A place in every document of a schema, such as the price in each item of one list.

use std::fmt;

use crate::json::pointer;

/// Shorter names that differ in one letter are often different words.
const MIN_MISSPELT_LETTERS: usize = 5;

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
pub struct FieldPath(pub Vec<Step>);

impl FieldPath {
    /// Reads any spelling: `lines[].price`, `/lines/*/price`, `lines.*.price` or `lines.price`.
    /// A `*` does not tell a list from a map, and is read as [`Step::Values`].
    pub fn read(text: &str) -> Self {
        let step =
            |name: &str| if name == "*" { Step::Values } else { Step::Field(name.to_owned()) };
        if text.starts_with('/') {
            return Self(pointer::segments(text).map(|name| step(&name)).collect());
        }
        let steps = text.split('.').flat_map(|part| {
            let name = part.trim_end_matches("[]");
            [step(name)]
                .into_iter()
                .chain(std::iter::repeat_n(Step::Items, (part.len() - name.len()) / 2))
        });
        Self(steps.collect())
    }

    /// What a person may mean by `text`: a path, or one name with dots or brackets in it.
    pub fn meanings(text: &str) -> Vec<Self> {
        let whole = (!text.starts_with('/')).then(|| Self(vec![Step::Field(text.to_owned())]));
        let mut paths = Vec::from_iter(whole.into_iter().chain([Self::read(text)]));
        paths.dedup();
        paths
    }

    #[must_use]
    pub fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// As it is shown, but without the marks for lists.
    pub fn field(&self) -> String {
        Self(self.0.iter().filter(|step| **step != Step::Items).cloned().collect()).to_string()
    }

    /// As a JSON Pointer, with `*` for each item or entry.
    pub fn pointer(&self) -> String {
        self.0.iter().fold(String::new(), |outer, step| match step {
            Step::Field(name) => pointer::join(&outer, name),
            Step::Items | Step::Values => outer + "/*",
        })
    }

    /// Those of its fields, from the outermost.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| match step {
            Step::Field(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

impl fmt::Display for FieldPath {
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

pub(crate) fn is_misspelling(wrong: &str, right: &str) -> bool {
    let [wrong, right] =
        [wrong, right].map(|name| name.replace(['_', '-', ' '], "").to_lowercase());
    let digits = |name: &str| String::from_iter(name.chars().filter(char::is_ascii_digit));
    // One other letter makes another short word, as with `name` and `game`. A swap seldom does.
    let is_swap = wrong.len() == right.len() && strsim::levenshtein(&wrong, &right) == 2;
    let allowed = usize::from(right.chars().count() + usize::from(is_swap) >= MIN_MISSPELT_LETTERS);
    // `line1` and `line2` are two fields.
    digits(&wrong) == digits(&right) && strsim::osa_distance(&wrong, &right) <= allowed
}

#[test]
fn a_short_name_is_misspelt_only_by_a_swap() {
    let pairs =
        [["nmae", "name"], ["game", "name"], ["gae", "age"], ["emall", "email"], ["nuls", "null"]];
    assert_eq!(
        pairs.map(|[wrong, right]| is_misspelling(wrong, right)),
        [true, false, false, true, false]
    );
}

#[test]
fn every_spelling_is_read() {
    let read = |text| (FieldPath::read(text).pointer(), FieldPath::read(text).to_string());
    assert_eq!(read("lines[].price"), ("/lines/*/price".into(), "lines[].price".into()));
    assert_eq!(read("/lines/*/price"), ("/lines/*/price".into(), "lines.*.price".into()));
    assert_eq!(read("lines.*.price"), read("/lines/*/price"));
    assert_eq!(read("lines.price"), ("/lines/price".into(), "lines.price".into()));
    assert_eq!(read("a/b[][]"), ("/a~1b/*/*".into(), "a/b[][]".into()));
}

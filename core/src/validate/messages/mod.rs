//! The wording of issues, as layers of templates over the English ones.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::{Map, Value};

type Layer = Map<String, Value>;

static ENGLISH: LazyLock<Layer> =
    LazyLock::new(|| serde_json::from_str(include_str!("en.json")).unwrap_or_default());

/// Templates by key, read from a JSON object. The default is English.
///
/// A key is a keyword (`format`), one of its cases (`format.email`), or either for one field
/// (`ship.zip:pattern`, `items.*.qty:*`). A template is text with `{placeholders}`, or an object of
/// such texts by plural form: `zero`, `one` and `other`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "Layer")]
pub struct Messages {
    /// The last has the first say.
    layers: Vec<Arc<Layer>>,
}

impl TryFrom<Layer> for Messages {
    type Error = String;

    fn try_from(layer: Layer) -> Result<Self, String> {
        match layer.iter().find(|(_, template)| form(template, None).is_none()) {
            Some((key, _)) => Err(format!(
                "the message \"{key}\" must be text, or plural forms that include \"other\""
            )),
            None => Ok(Self { layers: vec![Arc::new(layer)] }),
        }
    }
}

impl Messages {
    /// These messages, except where `overrides` has its own.
    #[must_use]
    pub fn with(mut self, overrides: Self) -> Self {
        self.layers.extend(overrides.layers);
        self
    }

    /// The template for the first of `keys` in the first layer that has any of them.
    pub(super) fn find(&self, keys: &[impl AsRef<str>]) -> Option<&Value> {
        let mut layers = self.layers.iter().rev().map(|layer| &**layer).chain([&*ENGLISH]);
        layers.find_map(|layer| keys.iter().find_map(|key| layer.get(key.as_ref())))
    }

    /// Fills in the template `key`. Empty if there is none.
    pub(super) fn phrase(&self, key: &str, values: &[(&str, &str)]) -> String {
        self.find(&[key]).and_then(|template| fill(template, None, values)).unwrap_or_default()
    }
}

fn form<'a>(template: &'a Value, count: Option<&str>) -> Option<&'a str> {
    let special = match count {
        Some("0") => template.get("zero"),
        Some("1") => template.get("one"),
        _ => None,
    };
    special.or_else(|| template.get("other")).unwrap_or(template).as_str()
}

/// Replaces placeholders in one pass, so that braces within `values` stay text.
pub(super) fn fill(
    template: &Value,
    count: Option<&str>,
    values: &[(&str, &str)],
) -> Option<String> {
    let mut parts = form(template, count)?.split('{');
    let mut filled = parts.next()?.to_owned();
    for part in parts {
        let known = part.split_once('}').and_then(|(name, rest)| {
            values.iter().find(|(own, _)| *own == name).map(|(_, value)| [*value, rest])
        });
        filled.extend(known.unwrap_or(["{", part]));
    }
    Some(filled)
}

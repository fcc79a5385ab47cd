//! The wording of issues, as layers of templates over the English ones.

use std::sync::{Arc, LazyLock};

use docschema_json::OwnedDocument;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::json::{Document, Node, Text};

const ENGLISH: &str = include_str!("en.json");
const TRANSLATIONS: [(&str, &str); 5] = [
    ("de", include_str!("de.json")),
    ("es", include_str!("es.json")),
    ("fr", include_str!("fr.json")),
    ("ja", include_str!("ja.json")),
    ("pt", include_str!("pt.json")),
];

/// Templates by key, read from a JSON object. The default is English.
///
/// A key is a keyword (`format`), one of its cases (`format.email`), or either for one field
/// (`ship.zip:pattern`, `items.*.qty:*`). A template is text with `{placeholders}`, or an object of
/// such texts by plural form: `zero`, `one` and `other`.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Messages {
    /// The last has the first say.
    layers: Vec<Arc<OwnedDocument>>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MessagesError {
    #[error("the message \"{0}\" must be text, or plural forms that include \"other\"")]
    NoTemplate(String),
    #[error("the messages are nested too deeply")]
    TooDeep,
}

impl TryFrom<Map<String, Value>> for Messages {
    type Error = MessagesError;

    fn try_from(layer: Map<String, Value>) -> Result<Self, MessagesError> {
        let is_template = |template: &Value| template.get("other").unwrap_or(template).is_string();
        if let Some((key, _)) = layer.iter().find(|(_, template)| !is_template(template)) {
            return Err(MessagesError::NoTemplate(key.clone()));
        }
        let layer = OwnedDocument::new(Value::from(layer).to_string().into_bytes());
        Ok(Self { layers: vec![layer.map_err(|_| MessagesError::TooDeep)?.into()] })
    }
}

impl Messages {
    /// These messages, except where `overrides` has its own.
    #[must_use]
    pub fn with(mut self, overrides: Self) -> Self {
        self.layers.extend(overrides.layers);
        self
    }

    pub(super) fn catalogues(&self) -> Vec<Node<'_>> {
        static BASE: LazyLock<Option<OwnedDocument>> =
            LazyLock::new(|| OwnedDocument::new(ENGLISH.into()).ok());
        BASE.iter()
            .chain(self.layers.iter().map(|layer| &**layer))
            .map(OwnedDocument::root)
            .collect()
    }
}

/// The text of a language's catalogue, with only the keys that `is_used` picks.
pub fn excerpt(locale: &str, is_used: impl Fn(&str) -> bool) -> String {
    let language = locale.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or_default();
    let translation = TRANSLATIONS.iter().find(|(own, _)| own.eq_ignore_ascii_case(language));
    let catalogue = Document::parse(translation.map_or(ENGLISH, |(_, text)| text).as_bytes());
    let members = catalogue.iter().flat_map(|catalogue| catalogue.root().children());
    let mut text = Text::default();
    text.object(|out| members.filter(|it| is_used(it.name())).for_each(|it| out.member(it)));
    String::from_utf8(text.0).unwrap_or_default()
}

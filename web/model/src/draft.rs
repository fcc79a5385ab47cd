//! What belongs to the draft of a schema, beside its text.

use docschema_core::json;
use docschema_core::migrate::Migration;
use docschema_core::version::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edit::{Edit, EditError, Edited, SetAside};
use crate::renames::Renames;
use crate::steps::Planned;

/// A draft as the browser keeps it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedDraft {
    pub text: String,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(default)]
    pub remarks: Remarks,
}

/// How a text came about. It is undone and redone with the text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The version it was started from; `None` for a new schema.
    pub base: Option<Version>,
    pub renames: Renames,
    set_aside: SetAside,
}

/// What was entered in the review of a draft.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remarks {
    pub message: String,
    pub planned: Planned,
    pub sent: Option<Sent>,
}

/// A publish whose outcome is not known yet.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub text: String,
    pub base: Option<Version>,
    pub migration: Option<Migration>,
}

impl Origin {
    pub fn new(base: Option<Version>) -> Self {
        Self { base, ..Self::default() }
    }

    /// Makes an edit in `text`, whose base has the text `original`.
    pub fn edit(
        &mut self,
        original: &str,
        text: &str,
        at: &str,
        edit: &Edit,
    ) -> Result<Edited, EditError> {
        let edited = self.set_aside.apply(text, at, edit)?;
        if matches!(edit, Edit::Rename(_) | Edit::MoveInto(_) | Edit::Remove) {
            let [base, before, after] =
                [original, text, &edited.text].map(|text| json::parse::<Value>(text.as_bytes()));
            self.renames.record([&base?, &before?, &after?], edit, [at, &edited.focus]);
        }
        Ok(edited)
    }
}

impl Sent {
    /// Whether `published` is what was sent. Publishing writes the title.
    pub fn became(&self, published: &Value) -> bool {
        let Ok(Value::Object(mut sent)) = json::parse(self.text.as_bytes()) else { return false };
        sent.insert("title".into(), published["title"].clone());
        published.as_object() == Some(&sent)
    }
}

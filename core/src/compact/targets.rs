//! The form in which each schema's documents are to be written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Encoding, Form, Forms, Layout, LayoutId, Tie};
use crate::json::Document;
use crate::set::Release;
use crate::version::Version;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = FormTarget))]
pub struct Target {
    pub form: Form,
    /// For each version of the schema that has been provided for, its layout if the form has one.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Option<String>>))]
    pub versions: BTreeMap<Version, Option<LayoutId>>,
}

/// Only writers need this. It never changes how a stored document's values are read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Targets {
    /// Tells this bucket from an earlier one of its name, whose layouts and names a reader may hold.
    pub id: Option<String>,
    /// A schema leaves once all its documents are plain again.
    pub schemas: BTreeMap<String, Target>,
    /// Ties made after a layout was published, since a layout document never changes.
    pub ties: BTreeMap<LayoutId, Tie>,
}

impl Targets {
    /// How to store `document`, which answers to `release` and takes the place of one that was
    /// stored as `previous`.
    pub fn encoding<'f>(
        &self,
        forms: &'f Forms,
        document: &Document<'_>,
        release: Option<&Release>,
        previous: Encoding<'f>,
    ) -> Encoding<'f> {
        let target = release.and_then(|release| self.schemas.get(&*release.name));
        // Joins count on it that only a schema with a target has documents with short names.
        let kept = Some(previous.form()).filter(|form| form.has_layout()).unwrap_or(Form::Plain);
        let form = target.map_or(kept, |target| target.form);
        if !form.has_layout() {
            return Encoding::new(form, None);
        }
        // Other programs know a team's own layouts, so a document stays in one while it suits.
        let own =
            previous.layout().filter(|own| !own.is_derived() && suits(own, document, release));
        let provided = || {
            let id = target?.versions.get(&release?.version)?.as_ref()?;
            forms.layouts.by_id(id).ok()
        };
        Encoding::new(form, own.or_else(provided).or_else(|| forms.tied_layout(release?)))
    }
}

fn suits(layout: &Layout, document: &Document<'_>, release: Option<&Release>) -> bool {
    match &layout.definition.tied_to {
        Some(tie) => release.is_some_and(|release| tie.is(release)),
        None => layout.fits(document.root()),
    }
}

impl From<&Release> for Tie {
    fn from(release: &Release) -> Self {
        Self { schema: release.name.to_string(), version: release.version }
    }
}

impl Tie {
    fn is(&self, release: &Release) -> bool {
        *self.schema == *release.name && self.version == release.version
    }
}

impl Forms {
    /// The newest layout that is tied to `release`.
    pub fn tied_layout(&self, release: &Release) -> Option<&Layout> {
        let is_tied = |it: &&Layout| it.definition.tied_to.as_ref().is_some_and(|t| t.is(release));
        self.layouts.iter().filter(is_tied).max_by_key(|layout| &layout.id)
    }
}

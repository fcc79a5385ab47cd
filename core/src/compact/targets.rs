//! The encoding in which each schema's documents are to be written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Encoding, EncodingKind, Encodings, Layout, LayoutId, Tie};
use crate::json::Document;
use crate::set::Release;
use crate::version::Version;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = FormTarget))]
pub struct Target {
    #[serde(rename = "form")]
    pub encoding: EncodingKind,
    /// For each version of the schema that has been provided for, its layout if the encoding has one.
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
        encodings: &'f Encodings,
        document: &Document<'_>,
        release: Option<&Release>,
        previous: Encoding<'f>,
    ) -> Encoding<'f> {
        let target = release.and_then(|release| self.schemas.get(&*release.name));
        // Joins count on it that only a schema with a target has documents with short names.
        let kept =
            Some(previous.kind()).filter(|kind| kind.has_layout()).unwrap_or(EncodingKind::Plain);
        let kind = target.map_or(kept, |target| target.encoding);
        if !kind.has_layout() {
            return Encoding::new(kind, None);
        }
        // Other programs know a team's own layouts, so a document stays in one while it suits.
        let own =
            previous.layout().filter(|own| !own.is_derived() && suits(own, document, release));
        let provided = || {
            let id = target?.versions.get(&release?.version)?.as_ref()?;
            encodings.layouts.by_id(id).ok()
        };
        Encoding::new(kind, own.or_else(provided).or_else(|| encodings.tied_layout(release?)))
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

impl Encodings {
    /// The newest layout that is tied to `release`.
    pub fn tied_layout(&self, release: &Release) -> Option<&Layout> {
        let is_tied = |it: &&Layout| it.definition.tied_to.as_ref().is_some_and(|t| t.is(release));
        self.layouts.iter().filter(is_tied).max_by_key(|layout| &layout.id)
    }
}

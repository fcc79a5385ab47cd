//! A bucket's layouts. One that is broken fails only the documents that use it.

use std::fmt::Display;

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Definition, EncodingError, Layout, LayoutId};
use crate::set::SCHEMA_FIELD;

/// How deeply layouts may declare lists of each other.
const MAX_NESTING: usize = 32;

pub type Definitions = BTreeMap<LayoutId, Definition>;

/// Serialises as the [`Definitions`] of those that can be used.
#[derive(Debug, Clone, Default)]
pub struct Layouts(AHashMap<String, Result<Layout, EncodingError>>);

impl Layouts {
    /// Takes each layout's definition, or the reason why its document is none.
    pub fn new<E: Display>(
        read: impl IntoIterator<Item = (LayoutId, Result<Definition, E>)>,
    ) -> Self {
        let compile = |(id, definition): (LayoutId, Result<Definition, E>)| {
            let layout = id.to_string();
            let compiled = match definition {
                Ok(read) => Layout::new(id, read),
                Err(cause) => Err(EncodingError::BrokenLayout {
                    layout: layout.clone(),
                    cause: format!("{cause}"),
                }),
            };
            (layout, compiled)
        };
        let mut layouts = Self(read.into_iter().map(compile).collect());
        let mut sound = AHashSet::new();
        let faults: Vec<_> = (layouts.0.keys())
            .filter_map(|id| Some((id.clone(), layouts.follow(id, &mut vec![], &mut sound).err()?)))
            .collect();
        layouts.0.extend(faults.into_iter().map(|(id, fault)| (id, Err(fault))));
        layouts
    }

    /// Checks that the lists `id` declares end in layouts that exist.
    fn follow<'l>(
        &'l self,
        id: &'l str,
        path: &mut Vec<&'l str>,
        sound: &mut AHashSet<(&'l str, usize)>,
    ) -> Result<(), EncodingError> {
        if let Some(start) = path.iter().position(|outer| *outer == id) {
            let cycle = path[start..].iter().chain([&id]);
            return Err(EncodingError::Cycle(cycle.map(ToString::to_string).collect()));
        }
        if path.len() > MAX_NESTING {
            let cause = format!("its lists nest more than {MAX_NESTING} layouts deep");
            return Err(EncodingError::BrokenLayout { layout: path[0].to_owned(), cause });
        }
        if !sound.contains(&(id, path.len())) {
            path.push(id);
            for items in self.get(id)?.slots().iter().filter_map(|slot| slot.items.as_deref()) {
                self.follow(items, path, sound)?;
            }
            path.pop();
            sound.insert((id, path.len()));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn get(&self, id: &str) -> Result<&Layout, EncodingError> {
        match self.0.get(id) {
            Some(Ok(layout)) => Ok(layout),
            Some(Err(error)) => Err(error.clone()),
            None => Err(EncodingError::UnknownLayout(id.to_owned())),
        }
    }

    pub fn by_id(&self, id: &LayoutId) -> Result<&Layout, EncodingError> {
        self.get(&id.to_string())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Broken ones too, by name and then by version.
    pub fn all(&self) -> BTreeMap<LayoutId, Result<&Layout, &EncodingError>> {
        self.0.iter().filter_map(|(id, layout)| Some((id.parse().ok()?, layout.as_ref()))).collect()
    }

    /// Those that can be used, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &Layout> {
        self.0.values().flatten()
    }

    /// Whether any is a team's own, and not just the way `compact` stores a schema's documents.
    pub fn has_own(&self) -> bool {
        self.iter().any(|layout| !layout.is_derived())
    }

    /// The usable versions of one layout, lowest first.
    pub fn versions(&self, name: &str) -> Vec<&Layout> {
        let mut versions: Vec<_> = self.iter().filter(|layout| layout.id.name == name).collect();
        versions.sort_by_key(|layout| layout.id.version);
        versions
    }

    /// Whether a document in some version of `layout` may be one of the schema or layout `name`.
    pub fn may_hold(&self, layout: &str, name: &str) -> bool {
        let holds = |version: &&Layout| {
            let Definition { tied_to, derived_from, .. } = &version.definition;
            let schema = derived_from.as_ref().or(tied_to.as_ref().map(|tie| &tie.schema));
            schema.map_or(version.slot(SCHEMA_FIELD).is_some(), |schema| schema == name)
        };
        layout == name || self.versions(layout).iter().any(holds)
    }

    pub fn definitions(&self) -> Definitions {
        self.iter().map(|layout| (layout.id.clone(), layout.definition.clone())).collect()
    }

    /// These and some more. It compiles them all anew.
    #[must_use]
    pub fn with(&self, added: impl IntoIterator<Item = (LayoutId, Definition)>) -> Self {
        let read = self.all().into_iter().map(|(id, layout)| {
            (id, layout.map(|layout| layout.definition.clone()).map_err(ToString::to_string))
        });
        Self::new(read.chain(added.into_iter().map(|(id, definition)| (id, Ok(definition)))))
    }

    /// Whether `layout` could be used if it were added.
    pub fn admit(&self, layout: &Layout) -> Result<(), EncodingError> {
        let (own, mut sound) = (&layout.datatype, AHashSet::new());
        for items in layout.slots().iter().filter_map(|slot| slot.items.as_deref()) {
            self.follow(items, &mut vec![own], &mut sound).map_err(|error| match error {
                EncodingError::UnknownLayout(awaited) if awaited == *own => {
                    EncodingError::Cycle(vec![own.clone(), items.to_owned(), awaited])
                }
                other => other,
            })?;
        }
        Ok(())
    }

    /// The version of `name` that is defined so already, or else its next one.
    pub fn place(&self, name: &str, definition: &Definition) -> LayoutId {
        let same = self.versions(name).into_iter().rfind(|each| each.definition == *definition);
        same.map(|layout| layout.id.clone()).unwrap_or_else(|| {
            let last = self.all().into_keys().rfind(|id| id.name == name);
            let version = last.map_or(1, |last| last.version.saturating_add(1));
            LayoutId { name: name.to_owned(), version }
        })
    }
}

impl Serialize for Layouts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.definitions().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Layouts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::default().with(Definitions::deserialize(deserializer)?))
    }
}

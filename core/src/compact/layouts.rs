//! A bucket's layouts. One that is broken fails only the documents that use it.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Definition, FormError, Layout, LayoutId};

/// How deeply layouts may declare lists of each other.
const MAX_NESTING: usize = 32;

pub type Definitions = BTreeMap<LayoutId, Definition>;

/// Serialises as the [`Definitions`] of those that can be used.
#[derive(Debug, Clone, Default)]
pub struct Layouts(AHashMap<String, Result<Layout, FormError>>);

impl Layouts {
    /// Takes each layout's definition, or the reason why its document is none.
    pub fn new(read: impl IntoIterator<Item = (LayoutId, Result<Definition, String>)>) -> Self {
        let compile = |(id, definition): (LayoutId, Result<Definition, String>)| {
            let layout = id.to_string();
            let broken = |cause| FormError::BrokenLayout { layout: layout.clone(), cause };
            let compiled = definition.map_err(broken).and_then(|read| Layout::new(id, read));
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
    ) -> Result<(), FormError> {
        if let Some(start) = path.iter().position(|outer| *outer == id) {
            let cycle = path[start..].iter().chain([&id]);
            return Err(FormError::Cycle(cycle.map(ToString::to_string).collect()));
        }
        if path.len() > MAX_NESTING {
            let cause = format!("its lists nest more than {MAX_NESTING} layouts deep");
            return Err(FormError::BrokenLayout { layout: path[0].to_owned(), cause });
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

    #[inline]
    pub fn get(&self, id: &str) -> Result<&Layout, FormError> {
        let found = self.0.get(id).ok_or_else(|| FormError::UnknownLayout(id.to_owned()))?;
        found.as_ref().map_err(Clone::clone)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Broken ones too, by name and then by version.
    pub fn all(&self) -> BTreeMap<LayoutId, Result<&Layout, &FormError>> {
        self.0.iter().filter_map(|(id, layout)| Some((id.parse().ok()?, layout.as_ref()))).collect()
    }

    /// Those that can be used, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &Layout> {
        self.0.values().flatten()
    }

    /// The usable versions of one layout, lowest first.
    pub fn versions(&self, name: &str) -> Vec<&Layout> {
        let mut versions: Vec<_> = self.iter().filter(|layout| layout.id.name == name).collect();
        versions.sort_by_key(|layout| layout.id.version);
        versions
    }

    pub fn definitions(&self) -> Definitions {
        self.iter().map(|layout| (layout.id.clone(), layout.definition.clone())).collect()
    }

    /// These and some more.
    #[must_use]
    pub fn with(&self, added: impl IntoIterator<Item = (LayoutId, Definition)>) -> Self {
        let read = self.all().into_iter().map(|(id, layout)| {
            (id, layout.map(|layout| layout.definition.clone()).map_err(ToString::to_string))
        });
        Self::new(read.chain(added.into_iter().map(|(id, definition)| (id, Ok(definition)))))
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

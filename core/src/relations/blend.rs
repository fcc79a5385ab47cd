//! The references of a document that may be of any major version of a rollout.

use ahash::{AHashMap, AHashSet};

use super::{Link, Places, Reference, Role};
use crate::json::Document;
use crate::set::Catalog;

/// What the earlier major versions add to the newest.
pub(super) struct Blend {
    earlier: Vec<Places>,
    /// The reference that each counts as. One that is absent does not count.
    read_as: AHashMap<usize, usize>,
}

impl Blend {
    /// `None` outside a rollout, and where no version has a reference.
    pub fn role(catalog: &Catalog, name: &str, known: &mut Vec<Reference>) -> Option<Role> {
        let open = Vec::from_iter(catalog.open(name));
        let newest = open.last().filter(|_| open.len() > 1)?;
        let mut all =
            Vec::from_iter(open.iter().map(|it| Places::new(catalog.history(), it, known)));
        let mut read_as = AHashMap::new();
        for &index in all.iter().flat_map(|places| &places.references) {
            let mut reference = known[index].clone();
            let at_its_place = |places: &Places| {
                let own = places.references.iter().copied();
                Vec::from_iter(own.filter(|other| known[*other].path == reference.path))
            };
            let rivals = Vec::from_iter(all.iter().map(at_its_place));
            // The newest version has put the field to another use.
            let pointer = reference.path.pointer();
            if rivals.last()?.is_empty()
                && catalog.fields(newest).is_ok_and(|it| it.contains(&pointer))
            {
                continue;
            }
            // Where the versions disagree on the target, that of any will do.
            for rival in rivals.iter().filter(|own| !own.contains(&index)).flatten() {
                reference.targets.extend_from_slice(&known[*rival].targets);
            }
            reference.targets.sort();
            reference.targets.dedup();
            let widened = known.iter().position(|it| *it == reference).unwrap_or_else(|| {
                known.push(reference);
                known.len() - 1
            });
            read_as.insert(index, widened);
        }
        all.iter().find(|places| !places.references.is_empty())?;
        let (places, schema) = (all.pop()?, newest.name.clone());
        Some(Role { schema, is_target: false, places, blend: Some(Self { earlier: all, read_as }) })
    }

    /// `links` are those of the newest version.
    pub fn complete<'a>(&self, links: &mut Vec<Link<'a>>, document: &'a Document<'_>) {
        links.extend(self.earlier.iter().flat_map(|places| places.links(document)));
        let mut seen = AHashSet::new();
        links.retain_mut(|link| {
            let Some(reference) = self.read_as.get(&link.reference) else { return false };
            link.reference = *reference;
            seen.insert(link.address)
        });
    }
}

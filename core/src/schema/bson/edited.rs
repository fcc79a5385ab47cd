//! The types that a document in plain JSON takes over from the one that it replaces.

use std::hash::Hash;

use ahash::AHashMap;

use super::{Type, Types};
use crate::json::{Document, Node, pointer};

/// For each key, the type of all the values that have it, or `None` where they differ.
struct Shared<K>(AHashMap<K, Option<Type>>);

impl<K: Hash + Eq> Shared<K> {
    fn add(&mut self, key: K, own: Type) {
        self.0.entry(key).or_insert(Some(own)).take_if(|known| *known != own);
    }

    fn get(&self, key: &K) -> Option<Type> {
        self.0.get(key).copied().flatten()
    }
}

impl Types {
    /// These are the types of `old`. A value of `new` gets the first of these that holds it:
    ///
    /// 1. its own, if it is where it was, or has only shifted within its list;
    /// 2. that of its place, or else of the same field in the other items of its list;
    /// 3. its own, if it has left another field.
    ///
    /// Where values that look alike had different types, none of them is picked.
    #[must_use]
    pub fn after_edit(&self, old: &Document<'_>, new: &Document<'_>) -> Self {
        let mut now = AHashMap::new();
        pointer::walk(new.root(), &mut String::new(), &mut |place, value| {
            now.extend(look(value).map(|look| (place.to_owned(), look)));
        });
        let mut unchanged = AHashMap::new();
        let (mut shifted, mut fields, mut moved) =
            (Shared(AHashMap::new()), Shared(AHashMap::new()), Shared(AHashMap::new()));
        pointer::walk(old.root(), &mut String::new(), &mut |place, value| {
            let own = self.at(place).or_else(|| Type::of_json(value));
            let Some((own, look)) = own.zip(look(value)) else { return };
            unchanged.insert(place.to_owned(), (own, now.get(place) == Some(&look)));
            if now.get(place) != Some(&look) && !Self::is_of_key(place) {
                moved.add(look.clone(), own);
            }
            shifted.add((field(place), look), own);
            fields.add(field(place), own);
        });
        Self::gather(new, |place, value| {
            let (look, here) = (now.get(place)?, unchanged.get(place).copied());
            let same = here.filter(|(_, is_same)| *is_same).map(|(own, _)| own);
            // An object stands for a typed value only if it did so before.
            let of_place = [here.map(|(own, _)| own), fields.get(&field(place))]
                .map(|own| own.filter(|_| !value.is_container()));
            let own = [same, shifted.get(&(field(place), look.clone()))];
            let mut candidates = own.into_iter().chain(of_place).chain([moved.get(look)]).flatten();
            candidates.find(|it| it.holds(value))
        })
    }
}

/// The JSON text of a value that may have a type of its own.
fn look(value: Node<'_>) -> Option<String> {
    let is_typed = Type::of_json(value).is_some() || Type::Wrapped.holds(value);
    is_typed.then(|| value.value().to_string())
}

/// A place with `*` for each index.
fn field(place: &str) -> String {
    let is_index = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    Vec::from_iter(place.split('/').map(|part| if is_index(part) { "*" } else { part })).join("/")
}

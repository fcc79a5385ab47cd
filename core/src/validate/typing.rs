//! Gives the values of a document the BSON types that its schema asks for.

use ahash::AHashMap;

use super::Validator;
use crate::json::{Document, Node};
use crate::schema::bson::{Type, Types};

impl Validator {
    /// Adds to the known `types` of `document`, and labels it for being validated.
    ///
    /// A value keeps its known type if the schema allows that, or if its place `is_settled`. Any
    /// other gets the first type that its `bsonType` names and that holds it.
    pub fn choose_types(
        &self,
        document: &mut Document<'_>,
        types: &mut Types,
        is_settled: impl Fn(&str) -> bool,
    ) {
        if !self.names_bson_types {
            return;
        }
        // The known types pick among the branches of a union, unless they fit none.
        types.label_listed(document);
        if !types.is_empty() && !self.accepts(document) {
            let settled = types.0.iter().filter(|(place, _)| is_settled(place));
            Types(settled.map(|(place, own)| (place.clone(), *own)).collect())
                .label_listed(document);
        }
        let mut wanted: AHashMap<usize, Vec<u32>> = AHashMap::new();
        self.plan.each_bson_type(document, &mut |value, labels| {
            let narrow = |known: &mut Vec<u32>| known.retain(|label| labels.contains(label));
            wanted.entry(identity(value)).and_modify(narrow).or_insert_with(|| labels.to_vec());
        });
        *types = Types::gather(document, |place, value| {
            let known = types.at(place).filter(|own| own.holds(value));
            let Some(labels) = wanted.get(&identity(value)) else { return known };
            let is_allowed = |own: Type| labels.contains(&own.label().into());
            let is_any_number = value.is_number() && Type::NUMBERS.into_iter().all(is_allowed);
            if is_any_number || known.is_some_and(|own| is_allowed(own) || is_settled(place)) {
                return known;
            }
            let named = labels.iter().filter_map(|label| Type::of_label(*label as u8));
            let mut fitting = named.filter(|own| (*own == Type::Wrapped) == value.is_container());
            fitting.find_map(|own| own.holding(value)).or(known)
        });
        types.label(document);
    }
}

/// Where its text is in memory, which stays the same in a copy that hides the bucket's own fields.
fn identity(value: Node<'_>) -> usize {
    value.children().next().map_or(value.text(), Node::name).as_ptr().addr()
}

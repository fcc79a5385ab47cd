//! Which pattern suits each relation, from measured fan-out and document sizes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Embedded, Measures, Reference, Relations, Role, Spread};
use crate::schema::ENVELOPE_FIELDS;

/// Up to this many children are few enough to move into their parent.
const FEW_TO_EMBED: u64 = 20;
/// Up to this many keys make a short list. Past it, an embedded list is long too.
const FEW: u64 = 100;
/// A list of keys that exists already is worth replacing only past this length.
const MANY: u64 = 1000;
const SMALL_BYTES: u64 = 64 << 10;
const LARGE_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// The parent holds its children.
    Embedded,
    /// Each child holds its parent's key.
    Related,
    /// One side holds a list of the other's keys.
    KeyList,
    /// One small document for each pair.
    Relationship,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Advice {
    /// A field such as `book.publisher`, or a schema of relationship documents.
    pub relation: String,
    pub current: Pattern,
    pub suggested: Pattern,
    pub reason: String,
    /// The figures behind it, by what they count.
    pub figures: BTreeMap<String, Spread>,
}

impl Relations {
    /// Relations that no document has are left out.
    pub fn advice(&self, embedded: &[Embedded], measures: &Measures) -> Vec<Advice> {
        let adviser = Adviser { relations: self, measures };
        let mut advice = Vec::new();
        for (_, role) in self.current() {
            let used = |index: &&usize| measures.referred.contains_key(*index);
            match role.places.pair.filter(|_| self.only_relates(role)) {
                Some(pair) if pair.references.iter().all(|it| used(&it)) => {
                    advice.push(adviser.relationship(role, pair.references));
                }
                _ => advice.extend(role.places.references.iter().filter(used).map(|&index| {
                    match self.references[index].is_single() {
                        true => adviser.related(role, index),
                        false => adviser.key_list(index),
                    }
                })),
            }
        }
        let lists = measures.lengths.iter().filter(|(_, lengths)| lengths.total > 0);
        advice.extend(lists.map(|(index, lengths)| adviser.embedded(&embedded[*index], *lengths)));
        advice
    }

    /// Whether a schema with two references declares nothing else that a list of keys would lose.
    fn only_relates(&self, role: &Role) -> bool {
        let schema = self.catalog.history().current(&role.schema).map(|release| &release.value);
        let fields = schema.and_then(|schema| schema.get("properties")?.as_object());
        let is_data = |name: &&String| {
            let identifies =
                ["id", "key", &self.catalog.settings().kind_field].contains(&name.as_str());
            !identifies && !ENVELOPE_FIELDS.contains(&name.as_str())
        };
        !role.is_target && fields.is_some_and(|fields| fields.keys().filter(is_data).count() == 2)
    }
}

struct Adviser<'a> {
    relations: &'a Relations,
    measures: &'a Measures,
}

impl Adviser<'_> {
    fn bytes(&self, schema: &str) -> (String, Spread) {
        (
            format!("bytes per {schema}"),
            self.measures.bytes.get(schema).copied().unwrap_or_default(),
        )
    }

    /// The reference, its target, and how many documents refer to each of those, counting zeros.
    fn referred(&self, index: usize) -> (&Reference, &str, Spread) {
        let reference = &self.relations.references[index];
        let stored: u64 = reference.targets.iter().map(|target| self.bytes(target).1.count).sum();
        let referred = self.measures.referred.get(&index).copied().unwrap_or_default();
        // With dangling references, more keys can be referred to than are stored.
        let count = stored.max(referred.count);
        (reference, &reference.targets[0], Spread { count, ..referred })
    }

    fn related(&self, role: &Role, index: usize) -> Advice {
        let (reference, parent, fan_out) = self.referred(index);
        let (child, most) = (&reference.schema, fan_out.max);
        let (parents, children) = (self.bytes(parent), self.bytes(child));
        let joined = parents.1.max + (most as f64 * children.1.mean()) as u64;
        let stay = |reason| (Pattern::Related, reason);
        let (suggested, reason) = if self.relations.far(parent).is_some() {
            stay(format!("{parent} is in another bucket, which was not measured"))
        } else if most > FEW_TO_EMBED {
            stay(format!("one {parent} has {most} of {child}, which is too many to embed"))
        } else if joined > SMALL_BYTES {
            stay(format!("with {child} embedded, one {parent} would grow to about {joined} bytes"))
        } else if role.is_target {
            stay(format!("other documents refer to {child}, so it needs a key of its own"))
        } else if role.places.references.len() > 1 || fan_out.total < children.1.count {
            stay(format!("not every {child} belongs to one {parent} and to nothing else"))
        } else {
            let reason = format!(
                "no {parent} has more than {most} of {child}, so with them it would stay near {joined} bytes, and one read would bring all"
            );
            (Pattern::Embedded, reason)
        };
        let mut figures = BTreeMap::from([(format!("{child} per {parent}"), fan_out), children]);
        figures.extend(self.relations.far(parent).is_none().then_some(parents));
        Advice {
            relation: reference.label(),
            current: Pattern::Related,
            suggested,
            reason,
            figures,
        }
    }

    fn key_list(&self, index: usize) -> Advice {
        let (reference, other, reverse) = self.referred(index);
        let (own, held) =
            (&reference.schema, self.measures.held.get(&index).copied().unwrap_or_default());
        let long = format!("one {own} lists {} keys, and each change rewrites them all", held.max);
        let (suggested, reason) = match reverse.max {
            _ if held.max <= MANY => {
                (Pattern::KeyList, format!("no {own} lists more than {} keys", held.max))
            }
            1 => (
                Pattern::Related,
                format!("{long}; each {other} is in one list, so let it hold the key of its {own}"),
            ),
            ..=FEW => (
                Pattern::KeyList,
                format!(
                    "{long}; move the list to {other}, where it would have at most {}",
                    reverse.max
                ),
            ),
            _ => (
                Pattern::Relationship,
                format!("{long}; a list in {other} would reach {} too", reverse.max),
            ),
        };
        let figures = [
            (format!("keys per {own}"), held),
            (format!("{own} per {other}"), reverse),
            self.bytes(own),
        ];
        Advice {
            relation: reference.label(),
            current: Pattern::KeyList,
            suggested,
            reason,
            figures: figures.into(),
        }
    }

    fn relationship(&self, role: &Role, references: [usize; 2]) -> Advice {
        let mut sides = references.map(|index| self.referred(index));
        sides.sort_by_key(|(.., fan_out)| fan_out.max);
        let [(_, short, Spread { max: most, .. }), (_, long, _)] = sides;
        let (suggested, reason) = match most {
            1 => (
                Pattern::Related,
                format!("each {short} has one {long} at most, so it can hold that key itself"),
            ),
            ..=FEW => (
                Pattern::KeyList,
                format!(
                    "no {short} has more than {most} of {long}, so a list of keys in it would stay short"
                ),
            ),
            _ => (
                Pattern::Relationship,
                format!("a list of keys on either side would reach {most} or more"),
            ),
        };
        let figures = sides
            .iter()
            .map(|(it, _, fan_out)| (format!("{} per {}", it.schema, it.path), *fan_out));
        let figures = figures.chain([self.bytes(&role.schema)]).collect();
        Advice {
            relation: role.schema.to_string(),
            current: Pattern::Relationship,
            suggested,
            reason,
            figures,
        }
    }

    fn embedded(&self, Embedded { schema, path, .. }: &Embedded, lengths: Spread) -> Advice {
        let bytes = self.bytes(schema);
        let (most, largest) = (lengths.max, bytes.1.max);
        let (suggested, verdict) = match most > FEW || (largest > LARGE_BYTES && most > 1) {
            true => (Pattern::Related, "which every change to one item rewrites"),
            false => (Pattern::Embedded, "which one read brings at little cost"),
        };
        let reason =
            format!("one {schema} holds up to {most} items in up to {largest} bytes, {verdict}");
        let figures = [(format!("{path} per {schema}"), lengths), bytes].into();
        Advice {
            relation: format!("{schema}.{path}"),
            current: Pattern::Embedded,
            suggested,
            reason,
            figures,
        }
    }
}

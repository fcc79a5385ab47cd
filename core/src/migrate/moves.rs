//! Where a migration put a document's values, for what is known of them beyond their JSON.

use std::collections::BTreeMap;

use crate::json::pointer;
use crate::schema::bson::{Type, Types};

/// A step's effect on one value. Places are JSON Pointers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Move {
    Moved {
        from: String,
        to: String,
    },
    Copied {
        from: String,
        to: String,
    },
    Removed(String),
    /// To a BSON type.
    Converted(String, Type),
    /// To a number, which keeps its type only if that is one of these. Otherwise its JSON decides.
    ConvertedToNumber(String, &'static [Type]),
}

impl Move {
    /// Like [`Move::follow`], and a converted value gets its new type.
    pub fn follow_types(&self, types: &mut Types) {
        match self {
            Self::Converted(place, own) => drop(types.0.insert(place.clone(), *own)),
            Self::ConvertedToNumber(place, kept) => {
                if types.at(place).is_some_and(|own| !kept.contains(&own)) {
                    types.0.remove(place);
                }
            }
            _ => self.follow(&mut types.0),
        }
    }

    /// Takes what is `known` of the values at some places to where those values now are.
    pub fn follow<T: Clone>(&self, known: &mut BTreeMap<String, T>) {
        let (from, to) = match self {
            Self::Moved { from, to } | Self::Copied { from, to } => (from, to),
            Self::Removed(place) => return drop(take(known, place)),
            Self::Converted(..) | Self::ConvertedToNumber(..) => return,
        };
        let taken = take(known, from);
        if let Self::Copied { .. } = self {
            known.extend(taken.iter().cloned());
        }
        take(known, to);
        known.extend(
            taken.into_iter().map(|(place, it)| (format!("{to}{}", &place[from.len()..]), it)),
        );
    }
}

/// Removes what is at `place` and inside it.
fn take<T>(known: &mut BTreeMap<String, T>, place: &str) -> Vec<(String, T)> {
    let own = known.remove_entry(place);
    own.into_iter().chain(known.extract_if(pointer::inside(place), |_, _| true)).collect()
}

//! The ways in which the documents of one schema lead to those of another.

use std::mem::discriminant;

use serde::{Deserialize, Serialize};

use super::{Embedded, Pattern, Relations, Role};
use crate::field::FieldPath;

/// References are given as indexes into [`Relations::references`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Route {
    /// The children hold the parent's key.
    Incoming(usize),
    /// The parent holds the children's keys.
    Outgoing(usize),
    /// Relationship documents hold the parent's key in `near`, and the child's in `far`.
    Through {
        near: usize,
        far: usize,
    },
    Embedded(Embedded),
}

impl Route {
    /// The reference of its first step.
    pub fn first(&self) -> Option<usize> {
        match self {
            Self::Incoming(near) | Self::Outgoing(near) | Self::Through { near, .. } => Some(*near),
            Self::Embedded(_) => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Join {
    pub summary: JoinSummary,
    pub route: Route,
    /// The same relation as earlier major versions hold it.
    earlier: Vec<Route>,
}

impl Join {
    fn new(from: &str, to: &str, via: String, pattern: Pattern, route: Route) -> Self {
        let summary = JoinSummary { from: from.to_owned(), to: to.to_owned(), via, pattern };
        Self { summary, route, earlier: Vec::new() }
    }

    /// Its route in each major version that is in use. All are of one kind.
    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        std::iter::once(&self.route).chain(&self.earlier)
    }
}

/// `from`, `to` and `via` together name one join.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct JoinSummary {
    pub from: String,
    /// A schema, or the field of an embedded list whose items have none.
    pub to: String,
    /// A field of `from`, or `SCHEMA.FIELD` for the field that holds the key of `from`.
    pub via: String,
    pub pattern: Pattern,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum JoinError {
    #[error("nothing relates {from} to {to}; {}", offer(.from, .others))]
    Unrelated { from: String, to: String, others: Vec<String> },
    #[error("{from} is related to {to} by {}; choose one as via", .choices.join(" and by "))]
    Ambiguous { from: String, to: String, choices: Vec<String> },
}

fn offer(from: &str, others: &[String]) -> String {
    match others {
        [] => format!("mark the field that holds the key with {}", super::KEYWORD),
        _ => format!("{from} can be joined with {}", others.join(", ")),
    }
}

impl Relations {
    /// The embedded lists of the current schemas.
    pub fn embedded(&self) -> Vec<Embedded> {
        self.current().flat_map(|(release, _)| Embedded::all_of(release)).collect()
    }

    /// Every join that the schemas in use allow.
    pub fn joins(&self) -> Vec<Join> {
        let mut joins = self.current_joins(self.embedded());
        self.add_earlier_joins(&mut joins);
        joins
    }

    fn current_joins(&self, embedded: Vec<Embedded>) -> Vec<Join> {
        let embedded = embedded.into_iter().map(|list| {
            let (from, via) = (list.schema.clone(), list.path.to_string());
            let to = list.item_schema.clone().unwrap_or_else(|| via.clone());
            Join::new(&from, &to, via, Pattern::Embedded, Route::Embedded(list))
        });
        self.current().flat_map(|(_, role)| self.joins_of(role)).chain(embedded).collect()
    }

    /// Those that only an earlier major version has.
    fn add_earlier_joins(&self, joins: &mut Vec<Join>) {
        for join in self.earlier().flat_map(|role| self.joins_of(role)) {
            if joins.iter().all(|other| other.summary != join.summary) {
                joins.push(join);
            }
        }
    }

    fn joins_of(&self, role: &Role) -> Vec<Join> {
        let mut joins = Vec::new();
        for &index in &role.places.references {
            let reference = &self.references[index];
            let pattern = if reference.is_single() { Pattern::Related } else { Pattern::KeyList };
            for target in &reference.targets {
                let (label, field) = (reference.label(), reference.path.to_string());
                joins.push(Join::new(target, &role.schema, label, pattern, Route::Incoming(index)));
                joins.push(Join::new(&role.schema, target, field, pattern, Route::Outgoing(index)));
            }
        }
        let pairs = role.places.pair.iter().map(|pair| pair.references);
        for (near, far) in pairs.flat_map(|[first, second]| [(first, second), (second, first)]) {
            for from in &self.references[near].targets {
                for to in &self.references[far].targets {
                    let (via, route) =
                        (self.references[near].label(), Route::Through { near, far });
                    joins.push(Join::new(from, to, via, Pattern::Relationship, route));
                }
            }
        }
        joins
    }

    /// The route of `join` in each earlier major version: by the same field or else, if no field
    /// was named, the only one of its kind.
    fn earlier_routes(&self, join: &Join, is_named: bool) -> Vec<Route> {
        let Join { summary: JoinSummary { from, to, via, .. }, route, .. } = join;
        let holder = route.first().map(|index| self.references[index].schema.as_str());
        let route_in = |role| {
            let mut like = self.joins_of(role);
            like.retain(|Join { summary, route: own, .. }| {
                (&summary.from, &summary.to, discriminant(own)) == (from, to, discriminant(route))
            });
            let same = like.iter().position(|it| it.summary.via == *via);
            let index = same.or((!is_named && like.len() == 1).then_some(0))?;
            Some(like.swap_remove(index).route)
        };
        self.earlier().filter(|role| Some(&*role.schema) == holder).filter_map(route_in).collect()
    }

    /// `via` may leave out a list's `[]`, a map's `.*`, and the schema before a field. Without it,
    /// a direct relation is preferred to one through relationship documents.
    pub fn join(&self, from: &str, to: &str, via: Option<&str>) -> Result<Join, JoinError> {
        let release = self.catalog.history().current(from);
        let mut all = self.current_joins(release.map(Embedded::all_of).unwrap_or_default());
        let bare = |text: &str| Vec::from_iter(FieldPath::read(text).names()).join(".");
        let closeness = |join: &Join| {
            let is_field = matches!(join.route, Route::Embedded(_)) && join.summary.via == to;
            let indirect = u8::from(matches!(join.route, Route::Through { .. }));
            let (own, wanted) = (bare(&join.summary.via), via.map(bare));
            let part =
                |it: &str| own.ends_with(&format!(".{it}")) || own.starts_with(&format!("{it}."));
            match wanted {
                _ if join.summary.from != from || (join.summary.to != to && !is_field) => None,
                Some(wanted) if wanted != own => part(&wanted).then_some(2 + indirect),
                _ => Some(indirect),
            }
        };
        if all.iter().all(|join| closeness(join).is_none()) {
            self.add_earlier_joins(&mut all);
        }
        all.retain(|join| join.summary.from == from);
        let best = all.iter().filter_map(closeness).min();
        let (mut found, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|join| best.is_some() && closeness(join) == best);
        let (from, to) = (from.to_owned(), to.to_owned());
        match found.len() {
            1 => {
                let join = found.remove(0);
                Ok(Join { earlier: self.earlier_routes(&join, via.is_some()), ..join })
            }
            0 => {
                let named = |Join { summary, .. }| format!("{} (via {})", summary.to, summary.via);
                let to = via.map_or(to.clone(), |via| format!("{to} via {via}"));
                Err(JoinError::Unrelated {
                    from,
                    to,
                    others: others.into_iter().map(named).collect(),
                })
            }
            _ => {
                let choices = found.into_iter().map(|join| join.summary.via).collect();
                Err(JoinError::Ambiguous { from, to, choices })
            }
        }
    }

    /// The other reference of the relationship documents that have this one.
    pub fn far_side(&self, near: usize) -> Option<usize> {
        self.current().find_map(|(_, role)| match role.places.pair?.references {
            [own, other] | [other, own] if own == near => Some(other),
            _ => None,
        })
    }
}

//! The ways in which the documents of one schema lead to those of another.

use serde::{Deserialize, Serialize};

use super::{Embedded, Pattern, Relations};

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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Join {
    pub summary: JoinSummary,
    pub route: Route,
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

    /// Every join that the current schemas allow.
    pub fn joins(&self) -> Vec<Join> {
        self.joins_with(self.embedded())
    }

    fn joins_with(&self, embedded: Vec<Embedded>) -> Vec<Join> {
        let mut joins = Vec::new();
        let mut add = |from: &str, to: &str, via: String, pattern, route| {
            let summary = JoinSummary { from: from.to_owned(), to: to.to_owned(), via, pattern };
            joins.push(Join { summary, route });
        };
        for (_, role) in self.current() {
            for &index in &role.places.references {
                let reference = &self.references[index];
                let pattern =
                    if reference.is_single() { Pattern::Related } else { Pattern::KeyList };
                for target in &reference.targets {
                    add(target, &role.schema, reference.label(), pattern, Route::Incoming(index));
                    add(
                        &role.schema,
                        target,
                        reference.path.to_string(),
                        pattern,
                        Route::Outgoing(index),
                    );
                }
            }
            let pairs = role.places.pair.iter().map(|pair| pair.references);
            for (near, far) in pairs.flat_map(|[first, second]| [(first, second), (second, first)])
            {
                for from in &self.references[near].targets {
                    for to in &self.references[far].targets {
                        let via = self.references[near].label();
                        add(from, to, via, Pattern::Relationship, Route::Through { near, far });
                    }
                }
            }
        }
        for list in embedded {
            let (from, via) = (list.schema.clone(), list.path.to_string());
            let to = list.item_schema.clone().unwrap_or_else(|| via.clone());
            add(&from, &to, via, Pattern::Embedded, Route::Embedded(list));
        }
        joins
    }

    /// `via` may leave out a list's `[]`, a map's `.*`, and the schema before a field. Without it,
    /// a direct relation is preferred to one through relationship documents.
    pub fn join(&self, from: &str, to: &str, via: Option<&str>) -> Result<Join, JoinError> {
        let release = self.catalog.history().current(from);
        let mut all = self.joins_with(release.map(Embedded::all_of).unwrap_or_default());
        all.retain(|join| join.summary.from == from);
        let bare = |text: &str| text.replace("[]", "");
        let closeness = |join: &Join| {
            let is_field = matches!(join.route, Route::Embedded(_)) && join.summary.via == to;
            let indirect = u8::from(matches!(join.route, Route::Through { .. }));
            let (own, wanted) = (bare(&join.summary.via), via.map(bare));
            let part = |it: &str| {
                [own.as_str(), own.trim_end_matches(".*")]
                    .iter()
                    .any(|name| name.ends_with(&format!(".{it}")))
                    || own.starts_with(&format!("{it}."))
            };
            match wanted {
                _ if join.summary.to != to && !is_field => None,
                Some(wanted) if wanted != own => part(&wanted).then_some(2 + indirect),
                _ => Some(indirect),
            }
        };
        let best = all.iter().filter_map(closeness).min();
        let (mut found, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|join| best.is_some() && closeness(join) == best);
        let (from, to) = (from.to_owned(), to.to_owned());
        match found.len() {
            1 => Ok(found.remove(0)),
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

//! Follows fields, rather than values, through migrations.

use indexmap::{IndexMap, IndexSet};

use super::steps::{Action, Compiled};
use super::{Chain, Event, Lineage, Stage, Trail};
use crate::json::pointer::{is_within, within};
use crate::version::Version;

/// A version and the paths of its fields, outer ones first.
pub type Outline = (Version, Vec<String>);

/// Where the value at some path comes from.
#[derive(Clone)]
struct Origin {
    event: Event,
    from: IndexSet<String>,
    expression: Option<String>,
}

impl Origin {
    fn new(event: Event, from: impl IntoIterator<Item = String>) -> Self {
        Self { event, from: from.into_iter().collect(), expression: None }
    }
}

type Origins = IndexMap<String, Origin>;

fn follow(step: &Compiled, origins: &mut Origins) {
    let path = step.pointer();
    let mut note = |event: Event| {
        let origin = origins.entry(path.clone()).or_insert_with(|| Origin::new(event, []));
        origin.event = origin.event.max(event);
    };
    match &step.action {
        Action::Default(_) => note(Event::Defaulted),
        Action::Convert(_) => note(Event::Converted),
        Action::Remove if step.when.is_some() => {}
        Action::Remove => origins.retain(|each, _| within(each, &path).is_none()),
        Action::Rename(to) | Action::Move(to) => {
            let event =
                if let Action::Move(_) = step.action { Event::Moved } else { Event::Renamed };
            let moved: Origins = (origins.iter())
                .filter_map(|(each, origin)| {
                    let moved = to.pointer(&to.fields) + within(each, &path)?;
                    Some((moved, Origin { event: origin.event.max(event), ..origin.clone() }))
                })
                .collect();
            origins.retain(|each, _| step.when.is_some() || within(each, &path).is_none());
            origins.extend(moved);
        }
        Action::Compute(expression) => {
            let mut origin = Origin::new(Event::Computed, []);
            origin.expression.clone_from(&step.source.expression);
            for read in &expression.reads {
                let mut read_path = step.path.clone();
                read_path.scope.retain(|_| !read.in_document);
                // The innermost declared field that holds what was read.
                let mut outwards = (0..=read.fields.len()).rev();
                let known =
                    outwards.find_map(|n| origins.get(&read_path.pointer(&read.fields[..n])));
                origin.from.extend(known.into_iter().flat_map(|known| known.from.clone()));
            }
            origins.insert(path, origin);
        }
    }
}

impl Chain {
    /// The paths that a document with the fields of `outline` has after the steps up to `to`.
    pub fn paths_after(&self, outline: &Outline, to: Version) -> Vec<String> {
        self.origins(outline, to).into_keys().collect()
    }

    /// The paths at which the steps between two versions expect the earlier one's values.
    pub fn inputs(&self, from: Version, to: Version) -> Vec<String> {
        let (mut inputs, mut filled) = (Vec::new(), Vec::<String>::new());
        for step in self.route(from, to).unwrap_or_default().iter().flat_map(|link| &link.steps) {
            let (read, fills) = match &step.action {
                Action::Rename(to) | Action::Move(to) => {
                    (vec![step.pointer()], Some(to.pointer(&to.fields)))
                }
                Action::Remove | Action::Convert(_) => (vec![step.pointer()], None),
                Action::Default(_) => (Vec::new(), Some(step.pointer())),
                Action::Compute(expression) => (step.reads(expression), Some(step.pointer())),
            };
            inputs.extend(read.into_iter().filter(|it| !filled.iter().any(|at| is_within(it, at))));
            filled.extend(fills);
        }
        inputs
    }

    fn origins(&self, (version, paths): &Outline, to: Version) -> Origins {
        let kept = |path: &String| (path.clone(), Origin::new(Event::Kept, [path.clone()]));
        let mut origins = paths.iter().map(kept).collect();
        // Where no migration leads, all that can be said is which names are in both versions.
        let route = self.route(*version, to).unwrap_or_default();
        route.iter().flat_map(|link| &link.steps).for_each(|step| follow(step, &mut origins));
        origins
    }

    /// `outlines` has every version, lowest first.
    pub fn lineage(&self, outlines: &[Outline]) -> Lineage {
        let mut lineage = Lineage::default();
        // The trail of each path of the version before.
        let mut live: IndexMap<String, usize> = IndexMap::new();
        let mut before = None;
        for outline @ (version, paths) in outlines {
            let mut origins = before.map(|it| self.origins(it, *version)).unwrap_or_default();
            let version = self.subject.label(*version);
            let stage = |path: &String, Origin { event, from, expression }| {
                let (version, path) = (version.clone(), path.clone());
                Stage { version, path, event, from: from.into_iter().collect(), expression }
            };
            let mut stages: Vec<Stage> = (paths.iter())
                .map(|path| (path, origins.swap_remove(path)))
                .map(|(path, origin)| stage(path, origin.unwrap_or(Origin::new(Event::Added, []))))
                .collect();
            // A field that is merely read by an expression goes on as itself, if it goes on.
            let is_derived =
                |it: &Stage| it.event == Event::Computed && !it.from.contains(&it.path);
            stages.sort_by_key(is_derived);
            let mut next = IndexMap::new();
            for stage in stages {
                let own = stage.from.iter().find(|from| **from == stage.path);
                let source = own.or(stage.from.first().filter(|_| stage.from.len() == 1));
                let trail =
                    source.and_then(|source| live.shift_remove(source)).unwrap_or_else(|| {
                        lineage.fields.push(Trail { stages: Vec::new() });
                        lineage.fields.len() - 1
                    });
                next.insert(stage.path.clone(), trail);
                lineage.fields[trail].stages.push(stage);
            }
            for (path, trail) in std::mem::replace(&mut live, next) {
                lineage.fields[trail].stages.push(stage(&path, Origin::new(Event::Removed, [])));
            }
            lineage.versions.push(version);
            before = Some(outline);
        }
        lineage
    }
}

//! Walks both schemas in step, one place in the documents at a time.

use ahash::AHashMap;

use super::catalogue::Kind;
use super::renames::{Destination, Moves};
use super::view::View;
use crate::compat::logic::{Kinds, Lit, Lowered, Op, Terms};
use crate::compat::search::Solver;
use crate::compat::{NEW, OLD, Place};
use crate::json::pointer;
use crate::schema::graph::{Edge, NodeId};

/// Sets of subschemas can combine in very many ways. Past this, differences go unnamed.
const MAX_SITES: usize = 200_000;

pub type Views<'a> = [View<'a>; 2];

/// How a site is reached from its parent.
#[derive(Clone)]
pub enum Step {
    /// The same value, when this holds for it.
    Branch(Lit),
    Field(String),
    /// Any field whose key this holds for.
    Keys(Lit),
    Item(usize),
    ItemsFrom(usize),
}

impl Step {
    /// Holds for a value in which this step reaches something that `inner` holds for.
    pub fn reaching(&self, inner: Lit, terms: &mut Terms) -> Lit {
        match self {
            Self::Branch(guard) => terms.all([*guard, inner]),
            Self::Field(field) => !terms.property(field, !inner),
            Self::Keys(key) => !terms.members(*key, !inner),
            Self::Item(index) => !terms.within(Op::Item(*index), !inner),
            Self::ItemsFrom(first) => !terms.within(Op::ItemsFrom(*first), !inner),
        }
    }
}

/// A place in the documents, with the subschemas that each side has for it.
pub struct Site {
    pub parent: Option<usize>,
    pub step: Step,
    pub starts: [Vec<NodeId>; 2],
    pub enclosing: [Vec<NodeId>; 2],
    /// Whether other routes lead here too.
    pub shared: bool,
    anchors: [NodeId; 2],
}

pub struct Finding {
    pub kind: Kind,
    pub site: usize,
    /// The field of the site's object that the finding is about.
    pub field: Option<String>,
    pub places: [Place; 2],
    /// For each side, what holds for a value of that side which this change makes the other reject.
    pub shows: [Lit; 2],
    pub destination: Option<Destination>,
}

pub struct Walk<'s, 'a> {
    pub solver: &'s mut Solver<'a>,
    pub sites: Vec<Site>,
    pub findings: Vec<Finding>,
    pub moves: Moves<'a>,
    /// The site being compared.
    pub current: usize,
    visited: AHashMap<[Vec<NodeId>; 2], usize>,
}

impl<'s, 'a> Walk<'s, 'a> {
    /// Breadth first, so that a shared definition is reported at its shallowest use.
    pub fn run(solver: &'s mut Solver<'a>, schemas: [&'a Lowered; 2]) -> Self {
        let root = Site {
            parent: None,
            step: Step::Branch(Lit::TRUE),
            starts: [vec![NodeId::ROOT], vec![NodeId::ROOT]],
            enclosing: Default::default(),
            shared: false,
            anchors: [NodeId::ROOT; 2],
        };
        let (findings, moves, visited) = Default::default();
        let mut walk = Self { solver, sites: vec![root], findings, moves, current: 0, visited };
        while let Some(site) = walk.sites.get(walk.current).filter(|_| walk.current < MAX_SITES) {
            let view = |side: usize| View {
                enclosing: site.enclosing[side].clone(),
                ..View::new(schemas[side], &site.starts[side], site.anchors[side])
            };
            walk.compare([OLD, NEW].map(view));
            walk.current += 1;
        }
        walk.match_moves();
        walk
    }

    fn compare(&mut self, mut views: Views<'a>) {
        if self.prohibition(&views) {
            return;
        }
        let unions = self.unwrap_unions(&mut views);
        self.annotations(&views, self.current == 0);
        let Some(common) = self.types(&views) else { return };
        self.values(&views, common);
        self.constraints(&views, common);
        if common.meets(Kinds::OBJECT) {
            self.fields(&views);
            self.other_fields(&views);
            self.dependencies(&views);
        }
        if common.meets(Kinds::ARRAY) {
            self.items(&views);
        }
        self.unions(&views, unions);
        self.conditions(&views);
    }

    pub fn descend(&mut self, views: &Views<'a>, step: Step, starts: [Vec<NodeId>; 2]) {
        if let Some(known) = self.visited.get(&starts) {
            self.sites[*known].shared = true;
        } else if starts.iter().any(|ids| !ids.is_empty()) {
            self.visited.insert(starts.clone(), self.sites.len());
            let anchors = [views[OLD].anchor, views[NEW].anchor];
            let enclosing = views.each_ref().map(|view| match step {
                Step::Branch(_) => {
                    [view.children(|it| *it == Edge::UnevaluatedProperties), view.enclosing.clone()]
                        .concat()
                }
                _ => Vec::new(),
            });
            self.sites.push(Site {
                parent: Some(self.current),
                step,
                starts,
                enclosing,
                shared: false,
                anchors,
            });
        }
    }

    pub fn report(&mut self, kind: Kind, places: [Place; 2], shows: [Lit; 2]) {
        self.findings.push(Finding {
            kind,
            site: self.current,
            field: None,
            places,
            shows,
            destination: None,
        });
    }

    pub fn report_field(&mut self, field: &str, kind: Kind, places: [Place; 2], shows: [Lit; 2]) {
        let field = Some(field.to_owned());
        self.findings.push(Finding {
            kind,
            site: self.current,
            field,
            places,
            shows,
            destination: None,
        });
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut self.solver.terms
    }
}

/// What shows a change from one rule to another: a value that breaks the other side's.
pub fn breaking([old, new]: [Lit; 2]) -> [Lit; 2] {
    [!new, !old]
}

impl Finding {
    pub fn path_and_label(&self, sites: &[Site]) -> (String, String) {
        path_and_label(sites, self.site, self.field.as_deref())
    }
}

/// `site`, then each one that leads to it, up to the root.
pub fn ancestry(sites: &[Site], site: usize) -> impl Iterator<Item = &Site> {
    std::iter::successors(Some(&sites[site]), |site| Some(&sites[site.parent?]))
}

/// The place in the documents that `fields` lead to from `site`, as a pointer and as people write it.
pub fn path_and_label<'f>(
    sites: &[Site],
    site: usize,
    fields: impl IntoIterator<Item = &'f str>,
) -> (String, String) {
    let mut steps: Vec<_> = ancestry(sites, site).map(|site| site.step.clone()).collect();
    steps.reverse();
    steps.extend(fields.into_iter().map(|field| Step::Field(field.to_owned())));
    let (mut path, mut label) = (String::new(), String::new());
    for step in steps {
        let dot = if label.is_empty() { "" } else { "." };
        let (segment, written) = match step {
            Step::Branch(_) => continue,
            Step::Field(field) => (field.clone(), format!("{dot}{field}")),
            Step::Keys(_) => ("*".to_owned(), format!("{dot}*")),
            Step::Item(index) => (index.to_string(), format!("[{index}]")),
            Step::ItemsFrom(_) => ("*".to_owned(), "[]".to_owned()),
        };
        pointer::push(&mut path, &segment);
        label.push_str(&written);
    }
    (path, label)
}

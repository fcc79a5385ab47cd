//! Turns `jsonschema`'s errors into one issue for each cause, on the field it concerns.

#[cfg(feature = "small")]
mod effort;
mod fault;
mod narrow;
mod place;
mod union;
mod wording;

use ahash::AHashSet;
use jsonschema::ValidationError;

use super::form::Reader;
use super::structure::Structure;
use super::{Issue, MAX_ISSUES, Messages, Segment, Validator};
use crate::json::{Document, Kind, Node, Representation};
pub use fault::Fault;
pub use narrow::Narrowing;

/// What errors are read against.
#[derive(Clone, Copy)]
struct Context<'a> {
    structure: Option<&'a Structure>,
    root: Node<'a>,
    /// Whether the errors of unions list those of all their branches.
    has_branches: bool,
}

/// The issues of an invalid document, or of one that held `NaN` or an infinity at `not_finite`.
pub fn issues(
    validator: &Validator,
    document: &Document<'_>,
    not_finite: Vec<Vec<Segment>>,
    messages: &Messages,
    form: Option<&Reader<'_>>,
) -> Vec<Issue> {
    let issue = |mut fault: Fault| {
        if let Some(form) = form {
            fault.path = form.input_path(&fault.path);
            fault.word_for_form();
        }
        fault.issue(validator, messages)
    };
    faults(validator, &validator.compiled, document, not_finite).into_iter().map(issue).collect()
}

/// The same, before they are put into words. The errors come from `compiled`.
pub fn faults(
    validator: &Validator,
    compiled: &jsonschema::Validator<Representation>,
    document: &Document<'_>,
    not_finite: Vec<Vec<Segment>>,
) -> Vec<Fault> {
    let structure = validator.structure();
    let mut faults: Vec<_> = not_finite.into_iter().map(Fault::not_finite).collect();
    if validator.fits_stack(document) {
        faults.extend(document.hiding(&validator.hidden, |root| {
            let is_excessive = structure.is_some_and(Structure::multiplies);
            #[cfg(feature = "small")]
            let is_excessive = is_excessive
                || structure.is_some_and(|structure| effort::is_excessive(structure, root));
            if is_excessive {
                return vec![Fault::new(Vec::new(), "invalid", Vec::new())];
            }
            root.with_errors(compiled, |errors, has_branches| {
                Context { structure, root, has_branches }.faults(errors)
            })
        }));
    } else {
        faults.push(Fault::too_deep(validator.depth_limit()));
    }
    let mut faults = one_per_cause(faults);
    faults.truncate(MAX_ISSUES);
    faults
}

impl Fault {
    pub fn issue(&self, validator: &Validator, messages: &Messages) -> Issue {
        wording::issue(self, validator.structure(), messages)
    }
}

/// The main cause of `error`, which validating `document` against a meta-schema gave.
pub fn first_issue(error: &ValidationError<'_>, document: &Document<'_>) -> Option<Issue> {
    let context = Context { structure: None, root: document.root(), has_branches: true };
    let fault = context.faults(std::slice::from_ref(error)).into_iter().next()?;
    Some(wording::issue(&fault, None, &Messages::default()))
}

/// Where `document` holds `NaN` or an infinity.
pub fn not_finite(document: &Document<'_>) -> Vec<Vec<Segment>> {
    fn search(node: Node<'_>, path: &mut Vec<Segment>, found: &mut Vec<Vec<Segment>>) {
        if node.kind() == Kind::NotFinite && found.len() < MAX_ISSUES {
            found.push(path.clone());
        }
        for (segment, child) in place::children(node) {
            path.push(segment);
            search(child, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    if !document.is_finite() {
        search(document.root(), &mut Vec::new(), &mut found);
    }
    found
}

/// Drops repeats, and whatever else is said of a value that has the wrong type.
fn one_per_cause(mut faults: Vec<Fault>) -> Vec<Fault> {
    if faults.len() > 1 {
        let mistyped = faults.iter().filter(|fault| fault.keyword == "type");
        let mistyped: AHashSet<_> = mistyped.map(|fault| &fault.path).collect();
        let mut seen = AHashSet::with_capacity(faults.len());
        let kept = faults.iter().map(|fault| {
            (fault.keyword == "type" || !mistyped.contains(&fault.path))
                && seen.insert((&fault.path, fault.keyword))
        });
        let mut kept = kept.collect::<Vec<_>>().into_iter();
        faults.retain(|_| kept.next() == Some(true));
    }
    faults
}

//! Reads each kind of error as faults: issues that have not been put into words yet.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Error};
use serde_json::Value;

use super::place::{self, Trail};
use super::{Context, one_per_cause};
use crate::json::{Kind, pointer};
use crate::schema::bounds;
use crate::schema::graph::{self, Edge};
use crate::validate::structure::plain;
use crate::validate::{MAX_ISSUES, Segment};

/// Enough to fill the issues once repeats are dropped, and to tell a near miss from a far one.
const MAX_FAULTS: usize = 4 * MAX_ISSUES;

#[derive(Clone)]
pub struct Fault {
    pub path: Vec<Segment>,
    pub keyword: &'static str,
    /// Picks among the keyword's messages: `email` for `format.email`.
    pub case: String,
    /// What the schema asks for: a bound, a pattern, or the field that makes this one required.
    pub limit: String,
    /// What would have been accepted.
    pub expected: Vec<Expected>,
    pub trail: Trail,
}

#[derive(Clone, PartialEq)]
pub enum Expected {
    Type(&'static str),
    /// With its title, if a branch is there just to give it one.
    Value(Value, Option<String>),
    /// One of several fields beside the one at fault.
    Field(String),
}

impl Fault {
    pub fn new(path: Vec<Segment>, keyword: &'static str, trail: Trail) -> Self {
        let (case, limit, expected) = Default::default();
        Self { path, keyword, case, limit, expected, trail }
    }

    pub fn not_finite(path: Vec<Segment>) -> Self {
        Self { case: "finite".into(), ..Self::new(path, "type", Trail::new()) }
    }

    pub fn too_deep(limit: usize) -> Self {
        Self { limit: limit.to_string(), ..Self::new(Vec::new(), "depth", Trail::new()) }
    }

    /// People who fill in a form neither read patterns nor type `null`.
    pub fn word_for_form(&mut self) {
        if self.keyword == "pattern" && self.case.is_empty() {
            self.case = "form".into();
        }
        let is_typed = |it: &Expected| {
            !matches!(it, Expected::Type("null") | Expected::Value(Value::Null, None))
        };
        if self.expected.iter().any(is_typed) {
            self.expected.retain(is_typed);
        }
    }

    fn on(&self, segment: Segment) -> Self {
        let mut moved = self.clone();
        moved.path.push(segment);
        moved
    }
}

impl<'a> Context<'a> {
    /// The subschema that has the failing keyword.
    pub(super) fn holder(self, fault: &Fault) -> Option<&'a graph::Node> {
        Some(&self.structure?[fault.trail.last()?.1])
    }

    pub(super) fn faults<'e>(
        self,
        errors: impl IntoIterator<Item = &'e ValidationError<'e>>,
    ) -> Vec<Fault> {
        let mut faults = Vec::new();
        for error in errors {
            if faults.len() >= MAX_FAULTS {
                break;
            }
            faults.append(&mut self.read(error));
        }
        one_per_cause(self.without_unevaluated_echoes(faults))
    }

    fn read(self, error: &ValidationError<'_>) -> Vec<Fault> {
        let trail =
            self.structure.map(|structure| place::trail(structure, error.evaluation_path()));
        let fault = Fault::new(place::path(error.instance_path()), "", trail.unwrap_or_default());
        let named = |keyword| Fault { keyword, ..fault.clone() };
        let limited =
            |keyword, limit: &dyn ToString| Fault { limit: limit.to_string(), ..named(keyword) };
        let listed = |keyword, values: &[Value]| Fault {
            expected: values.iter().map(|value| Expected::Value(value.clone(), None)).collect(),
            ..named(keyword)
        };
        let on_fields = |keyword, names: &[String]| {
            let (fault, names) = (named(keyword), names.iter().take(MAX_FAULTS));
            names.map(|name| fault.on(Segment::Field(name.clone()))).collect()
        };
        vec![match error.kind() {
            Error::AnyOf { context } => return self.union(named("anyOf"), &Edge::AnyOf, context),
            Error::OneOfNotValid { context } => {
                return self.union(named("oneOf"), &Edge::OneOf, context);
            }
            Error::OneOfMultipleValid { .. } => Fault { case: "several".into(), ..named("oneOf") },
            Error::AdditionalProperties { unexpected } => {
                return on_fields("additionalProperties", unexpected);
            }
            Error::UnevaluatedProperties { unexpected } => {
                return on_fields("unevaluatedProperties", unexpected);
            }
            Error::PropertyNames { error } => {
                return on_fields("propertyNames", &[plain(error.instance())]);
            }
            Error::FalseSchema => return self.forbidden(named("falseSchema"), error),
            Error::Not { schema } => self.negated(named("not"), schema),
            Error::Required { property } => self.missing(named("required"), plain(property), error),
            Error::Type { kind } => {
                let types = match kind {
                    TypeKind::Single(single) => vec![*single],
                    TypeKind::Multiple(several) => several.iter().collect(),
                };
                let expected = types.into_iter().map(|kind| Expected::Type(kind.as_str()));
                Fault { expected: expected.collect(), ..named("type") }
            }
            Error::Constant { expected_value } => {
                listed("const", std::slice::from_ref(expected_value))
            }
            Error::Enum { options } => {
                listed("enum", options.as_array().map_or(&[], Vec::as_slice))
            }
            Error::Format { format } => Fault { case: format.clone(), ..limited("format", format) },
            Error::Pattern { pattern } => {
                let written = self.holder(&fault).and_then(|holder| holder.keywords.get("pattern"));
                limited("pattern", &written.map_or_else(|| pattern.clone(), plain))
            }
            Error::BacktrackLimitExceeded { .. } => {
                Fault { case: "complex".into(), ..named("pattern") }
            }
            Error::Minimum { limit } => limited("minimum", limit),
            Error::Maximum { limit } => limited("maximum", limit),
            Error::ExclusiveMinimum { limit } => limited("exclusiveMinimum", limit),
            Error::ExclusiveMaximum { limit } => limited("exclusiveMaximum", limit),
            Error::Custom { message, .. } => match bounds::read(message) {
                Some((keyword, limit)) => limited(keyword, &limit),
                None => named("invalid"),
            },
            Error::MultipleOf { multiple_of } => limited("multipleOf", multiple_of),
            Error::MinLength { limit } => limited("minLength", limit),
            Error::MaxLength { limit } => limited("maxLength", limit),
            Error::MinItems { limit } => limited("minItems", limit),
            Error::MaxItems { limit } => limited("maxItems", limit),
            Error::AdditionalItems { limit } => limited("additionalItems", limit),
            Error::MinProperties { limit } => limited("minProperties", limit),
            Error::MaxProperties { limit } => limited("maxProperties", limit),
            Error::MinContains { limit } => limited("minContains", limit),
            Error::MaxContains { limit } => limited("maxContains", limit),
            Error::Contains => named("contains"),
            Error::UniqueItems => named("uniqueItems"),
            Error::UnevaluatedItems { .. } => named("unevaluatedItems"),
            // Content is never asserted, and references are resolved when compiling.
            Error::ContentEncoding { .. }
            | Error::ContentMediaType { .. }
            | Error::FromUtf8 { .. }
            | Error::Referencing(_) => named("invalid"),
        }]
    }

    /// `jsonschema` reports a field that another one requires as plainly required.
    fn missing(self, mut fault: Fault, name: String, error: &ValidationError<'_>) -> Fault {
        let holder = self.holder(&fault);
        let is_plain = |holder: &&graph::Node| {
            holder.required().any(|own| own == name) && last_keyword(error) == "required"
        };
        let trigger = holder.filter(|holder| !is_plain(holder)).and_then(|holder| {
            let object = place::value_at(self.root, &fault.path)?;
            let mut pairs = holder.dependent_required();
            pairs.find(|(trigger, own)| *own == name && object.member(trigger).is_some())
        });
        if let Some((trigger, _)) = trigger {
            fault.keyword = "dependentRequired";
            fault.expected = vec![Expected::Field(trigger.to_owned())];
        }
        fault.on(Segment::Field(name))
    }

    /// Where `false` forbids all of an object's fields, the error is on the object.
    fn forbidden(self, fault: Fault, error: &ValidationError<'_>) -> Vec<Fault> {
        let Some(structure) = self.structure else { return vec![fault] };
        let (keyword, edge) = match last_keyword(error).as_str() {
            "additionalProperties" => ("additionalProperties", Edge::AdditionalProperties),
            "propertyNames" => ("propertyNames", Edge::PropertyNames),
            _ => return vec![fault],
        };
        let mut on_object = fault.trail.iter().filter(|(depth, _)| *depth == fault.path.len());
        let object = place::value_at(self.root, &fault.path);
        match object.filter(|_| on_object.any(|(_, id)| structure[*id].child(&edge).is_some())) {
            Some(object) => {
                let fault = Fault { keyword, ..fault };
                place::children(object).take(MAX_FAULTS).map(|(field, _)| fault.on(field)).collect()
            }
            None => vec![fault],
        }
    }

    /// `{"not": {"required": ["a"]}}` is how a schema forbids a field.
    fn negated(self, fault: Fault, schema: &Value) -> Fault {
        let is_object =
            || place::value_at(self.root, &fault.path).is_some_and(|v| v.kind() == Kind::Object);
        let alone = schema.as_object().filter(|keywords| keywords.len() == 1);
        let names = alone.and_then(|keywords| keywords.get("required")?.as_array());
        match names.and_then(|names| names.split_last()) {
            Some((last, others)) if is_object() => Fault {
                case: if others.is_empty() { "field" } else { "together" }.into(),
                expected: others.iter().map(|name| Expected::Field(plain(name))).collect(),
                ..fault.on(Segment::Field(plain(last)))
            },
            _ => fault,
        }
    }

    /// A subschema that fails evaluates none of its fields, so each would be reported as unknown.
    fn without_unevaluated_echoes(self, mut faults: Vec<Fault>) -> Vec<Fault> {
        let is_unevaluated = |fault: &Fault| fault.keyword == "unevaluatedProperties";
        let Some(structure) = self.structure.filter(|_| faults.iter().any(is_unevaluated)) else {
            return faults;
        };
        let causes = faults.iter().filter(|fault| !is_unevaluated(fault));
        let causes: Vec<_> = causes.map(|fault| fault.path.clone()).collect();
        faults.retain(|fault| match fault.path.split_last() {
            Some((Segment::Field(name), object)) if is_unevaluated(fault) => {
                let scope = structure.possible(&place::scope(structure, object, &fault.trail));
                !(structure.declares(&scope, name)
                    && causes.iter().any(|path| path.starts_with(object)))
            }
            _ => true,
        });
        faults
    }
}

fn last_keyword(error: &ValidationError<'_>) -> String {
    pointer::segments(error.schema_path().as_str()).last().unwrap_or_default().into_owned()
}

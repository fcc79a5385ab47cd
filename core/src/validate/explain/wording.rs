//! Puts a fault into words, with the titles and messages of its schema.

use serde_json::Value;

use super::fault::{Expected, Fault};
use super::place;
use crate::schema::graph::NodeId;
use crate::validate::structure::{Structure, plain};
use crate::validate::{Issue, Messages, Segment, messages};
use crate::version::Version;

/// The schema keyword that holds a field's own messages.
const MESSAGES_KEYWORD: &str = "x-messages";

const MAX_LISTED: usize = 10;
const MAX_NAME_CHARACTERS: usize = 80;

pub fn issue(fault: &Fault, structure: Option<&Structure>, messages: &Messages) -> Issue {
    let message = Wording { fault, structure, messages }.message();
    Issue { path: fault.path.clone(), keyword: fault.keyword.to_owned(), message }
}

struct Wording<'a> {
    fault: &'a Fault,
    structure: Option<&'a Structure>,
    messages: &'a Messages,
}

impl Wording<'_> {
    fn message(&self) -> String {
        let Fault { path, keyword, limit, .. } = self.fault;
        let case = format!("{keyword}.{}", self.case());
        let keys = [case.as_str(), keyword, "*"];
        let (label, expected) = (self.label(path), self.expected());
        let values = [("label", &*label), ("limit", limit), ("expected", &expected)];
        let fill = |template| messages::fill(template, Some(limit), &values);
        (self.for_field(&keys).and_then(fill))
            .or_else(|| self.in_schema(&keys).and_then(fill))
            .or_else(|| self.messages.find(&keys).and_then(fill))
            .unwrap_or_default()
    }

    fn case(&self) -> &str {
        match &self.fault.expected[..] {
            [Expected::Value(Value::Bool(true), None)] => "true",
            _ => &self.fault.case,
        }
    }

    /// The caller's message for this very field. `*` stands for any index.
    fn for_field(&self, keys: &[&str]) -> Option<&Value> {
        let dotted = |any_index| {
            let names = self.fault.path.iter().map(|segment| match segment {
                Segment::Index(_) if any_index => "*".to_owned(),
                _ => segment.to_string(),
            });
            names.collect::<Vec<_>>().join(".")
        };
        let fields = [dotted(false), dotted(true)];
        let keys =
            fields.iter().flat_map(|field| keys.iter().map(move |key| format!("{field}:{key}")));
        self.messages.find(&keys.collect::<Vec<_>>())
    }

    /// The subschema that failed has the first say, then the others that describe the field.
    fn in_schema(&self, keys: &[&str]) -> Option<&Value> {
        let structure = self.structure?;
        let Fault { path, trail, keyword, .. } = self.fault;
        let mut scope = place::scope(structure, path, trail);
        let failed = trail.last().map(|(_, id)| *id);
        scope.splice(..0, failed.filter(|id| scope.contains(id)));
        let locale = self.messages.phrase("locale", &[]);
        let own =
            structure.values(&scope, MESSAGES_KEYWORD).find_map(|own| template(own, &locale, keys));
        // These keywords sit on the object, though their issues are on its fields.
        let on_object = keyword.ends_with("Properties")
            || matches!(*keyword, "propertyNames" | "required" | "dependentRequired");
        own.or_else(|| {
            let own = structure[failed.filter(|_| on_object)?].keywords.get(MESSAGES_KEYWORD)?;
            template(own, &locale, &keys[..2]).filter(|_| own.is_object())
        })
    }

    fn label(&self, path: &[Segment]) -> String {
        let title = self.structure.and_then(|structure| {
            let scope = place::scope(structure, path, &self.fault.trail);
            title(structure, &scope)
        });
        match (title, path.split_last()) {
            (Some(title), _) => title.to_owned(),
            (None, None) => self.messages.phrase("label.root", &[]),
            (None, Some((Segment::Field(name), _))) if name.is_empty() => "\"\"".to_owned(),
            (None, Some((Segment::Field(name), _))) => shortened(name),
            (None, Some((Segment::Index(index), list))) => {
                let key = if list.is_empty() { "label.rootItem" } else { "label.item" };
                let number = (index + 1).to_string();
                self.messages.phrase(key, &[("label", &self.label(list)), ("number", &number)])
            }
        }
    }

    /// "a, b or c".
    fn expected(&self) -> String {
        let Fault { path, expected, .. } = self.fault;
        let parent = &path[..path.len().saturating_sub(1)];
        let covered = |kind: &&Expected| {
            **kind == Expected::Type("integer") && expected.contains(&Expected::Type("number"))
        };
        let words =
            expected.iter().filter(|kind| !covered(kind)).take(MAX_LISTED).map(|expected| {
                match expected {
                    Expected::Type(name) => self.messages.phrase(&format!("word.{name}"), &[]),
                    Expected::Value(_, Some(text)) | Expected::Value(Value::String(text), None) => {
                        self.messages.phrase("word.quoted", &[("text", &shortened(text))])
                    }
                    Expected::Value(value, None) => shortened(&plain(value)),
                    Expected::Field(name) => {
                        self.label(&[parent, &[Segment::Field(name.clone())]].concat())
                    }
                }
            });
        let mut words: Vec<_> = words.collect();
        let comma = self.messages.phrase("word.comma", &[]);
        if expected.len() > MAX_LISTED || self.fault.case == "together" {
            words.extend((expected.len() > MAX_LISTED).then(|| "…".to_owned()));
            return words.join(&comma);
        }
        match words.split_last() {
            Some((last, [])) => last.clone(),
            Some((last, others)) => {
                self.messages.phrase("word.or", &[("others", &others.join(&comma)), ("last", last)])
            }
            None => String::new(),
        }
    }
}

fn title<'a>(structure: &'a Structure, scope: &[NodeId]) -> Option<&'a str> {
    // A reference can bring the `NAME | VERSION` of a whole schema to any field.
    let mut titles = structure.values(scope, "title").filter_map(Value::as_str);
    titles.find(|title| !title.trim().is_empty() && Version::in_title(title).is_none())
}

/// `own` is one text for everything, or templates by key; either may be given by language.
fn template<'a>(own: &'a Value, locale: &str, keys: &[&str]) -> Option<&'a Value> {
    own.get(locale).into_iter().chain([own]).find_map(|messages| match messages {
        Value::String(_) => Some(messages),
        _ => keys.iter().find_map(|key| messages.get(key)),
    })
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_NAME_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

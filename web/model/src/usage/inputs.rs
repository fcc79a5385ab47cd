//! The inputs of a flat form, named as a validator reads `FormData`.

use docschema_core::set::{Release, SCHEMA_FIELD, Settings, VERSION_FIELD};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::form::{Control, Field, Shape};
use crate::kind::Kind;

/// A schema may hold itself, or multiply its variants.
const MAX_DEPTH: usize = 4;
const MAX_VISITS: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Widget {
    Hidden(String),
    /// With its `type`.
    Line(&'static str),
    Menu {
        choices: IndexSet<String>,
        is_multiple: bool,
    },
}

pub struct Input {
    pub label: String,
    pub widget: Widget,
}

#[derive(Default)]
pub struct Inputs {
    /// By name.
    pub list: IndexMap<String, Input>,
    pub left_out: IndexSet<String>,
    visits: usize,
}

#[derive(Clone, Default)]
struct Place {
    names: Vec<String>,
    labels: Vec<String>,
    is_item: bool,
}

impl Inputs {
    pub fn new(release: &Release, settings: &Settings) -> Self {
        let (mut inputs, shape) = (Self::default(), Shape::new(&release.schema()));
        inputs.visit(&shape, &Place::default());
        let required = shape.fields().into_iter().filter(|field| field.required);
        required.for_each(|field| inputs.hide_if_settled(&field.name));

        // The document must lead back to its schema, in the way that the stored ones do.
        let own = settings.named_kinds().filter(|(_, schema)| **schema == *release.name);
        let kinds: IndexSet<String> = own.map(|(kind, _)| kind.to_owned()).collect();
        let is_default = settings.default_schema() == Some(&*release.name);
        let tags =
            [(SCHEMA_FIELD, release.name.to_string()), (VERSION_FIELD, release.version.into())];
        for (name, value) in tags {
            if (kinds.is_empty() && !is_default) || inputs.list.contains_key(name) {
                inputs.set(name, Widget::Hidden(value));
            }
        }
        if !kinds.is_empty() && !is_default {
            inputs.set(&settings.kind_field, Widget::Menu { choices: kinds, is_multiple: false });
            inputs.hide_if_settled(&settings.kind_field);
        }
        inputs
    }

    fn set(&mut self, name: &str, widget: Widget) {
        self.list.insert(name.to_owned(), Input { label: name.to_owned(), widget });
    }

    fn hide_if_settled(&mut self, name: &str) {
        if let Some(Input { widget, .. }) = self.list.get_mut(name)
            && let Widget::Menu { choices, is_multiple: false } = widget
            && let (1, Some(only)) = (choices.len(), choices.first().cloned())
        {
            *widget = Widget::Hidden(only);
        }
    }

    fn visit(&mut self, shape: &Shape, place: &Place) {
        self.visits += 1;
        if self.visits > MAX_VISITS || place.names.len() > MAX_DEPTH {
            return self.leave_out(place);
        }
        match shape.control() {
            Control::Variants => shape.variants().iter().for_each(|it| self.visit(it, place)),
            Control::Object => self.visit_fields(shape, place),
            Control::List if place.is_item => self.leave_out(place),
            Control::List => self.visit(&shape.item(0), &Place { is_item: true, ..place.clone() }),
            _ if matches!(shape.kind(), Kind::Null | Kind::Nothing) => {}
            _ if shape.kind() == Kind::Boolean => self.add(place, Widget::Line("checkbox")),
            Control::Choice(values) => {
                let choices = values.iter().filter_map(choice).collect();
                self.add(place, Widget::Menu { choices, is_multiple: place.is_item });
            }
            Control::Line(_) | Control::Key(_) => self.add(place, Widget::Line(input_type(shape))),
        }
    }

    fn visit_fields(&mut self, shape: &Shape, place: &Place) {
        let fields = [shape.fields(), shape.conditional_fields()].concat();
        if fields.is_empty() {
            self.leave_out(place);
        }
        for Field { name, shape, .. } in fields {
            let mut inner = Place { is_item: false, ..place.clone() };
            inner.labels.push(shape.title().unwrap_or(&name).to_owned());
            inner.names.extend(place.is_item.then(|| "0".to_owned()).into_iter().chain([name]));
            self.visit(&shape, &inner);
        }
    }

    /// Variants share the input of a field that they share.
    fn add(&mut self, place: &Place, widget: Widget) {
        let name = place.names.join(".");
        let nests = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'))
        };
        // Only at the top is a name with a dot or a bracket taken whole.
        let is_misread = place.names.len() > 1
            && place.names.iter().any(|it| it.is_empty() || it.contains(['.', '[']));
        let clashes = self.list.keys().any(|other| nests(other, &name) || nests(&name, other));
        if name.is_empty() || is_misread || clashes {
            return self.leave_out(place);
        }
        let new = || Input { label: place.labels.join(": "), widget: widget.clone() };
        let known = &mut self.list.entry(name).or_insert_with(new).widget;
        match (known, widget) {
            (Widget::Menu { choices, .. }, Widget::Menu { choices: more, .. }) => {
                choices.extend(more);
            }
            (known, other) if *known != other => *known = Widget::Line("text"),
            _ => {}
        }
    }

    fn leave_out(&mut self, place: &Place) {
        self.left_out.extend((!place.names.is_empty()).then(|| place.names.join(".")));
    }
}

/// A menu's blank option stands for null.
fn choice(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// A number stays text, as an input of the type `number` would send a mistyped one as blank.
fn input_type(shape: &Shape) -> &'static str {
    match shape.get("format").as_str() {
        Some("date") => "date",
        Some("date-time") => "datetime-local",
        Some("time") => "time",
        Some("email") => "email",
        Some("uri") => "url",
        Some("password") => "password",
        _ => "text",
    }
}

//! A place in the document, and what describes it.

use docschema_core::json::pointer;
use docschema_core::schema::Schema;
use docschema_web_model::form::Shape;
use leptos::prelude::*;
use serde_json::Value;

use super::sheet::Sheet;

#[derive(Clone, Copy)]
pub struct Slot {
    pub sheet: Sheet,
    at: StoredValue<String>,
    pub shape: StoredValue<Shape>,
    /// A list has no gaps, so emptying an item does not remove it.
    pub is_item: bool,
}

impl Slot {
    pub fn root(sheet: Sheet, schema: &Schema) -> Self {
        let (at, shape) = (StoredValue::new(String::new()), StoredValue::new(Shape::new(schema)));
        Self { sheet, at, shape, is_item: false }
    }

    pub fn at(self) -> String {
        self.at.get_value()
    }

    /// A control can lose the focus by being removed, when its slot is already gone.
    pub fn at_if_shown(self) -> Option<String> {
        self.at.try_get_value()
    }

    pub fn read<T>(self, read: impl FnOnce(Option<&Value>) -> T) -> T {
        self.sheet.read(&self.at(), read)
    }

    pub fn write(self, value: Option<Value>) {
        self.sheet.write(&self.at(), value);
    }

    pub fn child(self, key: &str, shape: Shape, is_item: bool) -> Self {
        let at = StoredValue::new(pointer::join(&self.at(), key));
        Self { at, shape: StoredValue::new(shape), is_item, ..self }
    }

    /// The same place, described by one of its variants.
    pub fn variant(self, shape: Shape) -> Self {
        Self { shape: StoredValue::new(shape), is_item: true, ..self }
    }
}

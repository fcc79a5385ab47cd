//! A major version, from publishing through migrating to rolling back or retiring.

mod live;
mod originals;
mod references;
mod rolling_back;
mod telling;

use serde_json::{Value, json};

use crate::support::{Fixture, Folder, Ran, object};

/// Prices in euros, of documents that name no version.
fn euros() -> Value {
    let mut schema = object(json!({"price": {"type": "number"}, "note": {}, "legacy": {}}));
    schema["required"] = json!(["price"]);
    schema
}

/// Prices in cents, which version 1 accepts too.
fn cents() -> Value {
    let mut schema =
        object(json!({"price": {"type": "integer"}, "unit": {"type": "string"}, "note": {}}));
    schema["required"] = json!(["price", "unit"]);
    schema
}

fn times_100() -> Value {
    json!({"op": "compute", "path": "/price", "expression": "price * 100"})
}

fn to_cents() -> Value {
    let unit = json!({"op": "default", "path": "/unit", "value": "cent"});
    json!([times_100(), unit, {"op": "remove", "path": "/legacy"}])
}

fn old(price: impl Into<Value>) -> Value {
    json!({"type": "p", "price": price.into()})
}

fn new(price: u64) -> Value {
    json!({"type": "p", "price": price, "unit": "cent"})
}

/// A bucket whose documents of the type `p` have the schema `p`.
struct Shop(Fixture);

impl Shop {
    async fn on(folder: Folder, schema: Value) -> Self {
        let shop = Self(Fixture::on(folder).await);
        shop.0.publish("p", schema).await;
        shop.run("settings --kind-field type --kind p=p", 0);
        shop
    }

    async fn new() -> Self {
        Self::on(Folder::new(), euros()).await
    }

    /// Publishes the next major version, with its migration.
    async fn release(&self, schema: Value, steps: Value) {
        let to = self.0.attempt("p", schema, true).await.unwrap().version;
        self.add(json!({"from": format!("{}.0.0", to.major - 1), "to": to, "steps": steps}));
    }

    fn add(&self, mut migration: Value) {
        migration["schema"] = "p".into();
        let ran = self.0.folder.pipe(&migration.to_string(), "migrations add -");
        assert_eq!(ran.status, 0, "{}", ran.error);
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Ran {
        let ran = self.0.folder.run(line);
        assert_eq!(ran.status, status, "{line}: {}{}", ran.out, ran.error);
        ran
    }

    /// Without the database's own fields.
    async fn get(&self, key: &str) -> Value {
        let mut document = self.0.stored(key).await;
        document.as_object_mut().unwrap().retain(|name, _| !name.starts_with('_'));
        document
    }

    async fn revision(&self, key: &str) -> String {
        self.0.bucket.document(key).await.unwrap().revision
    }

    async fn edit(&self, key: &str, field: &str, value: impl Into<Value>) {
        let mut document = self.get(key).await;
        document[field] = value.into();
        self.0.plant(key, document).await;
    }

    /// How many documents an audit that passes finds of each version.
    fn versions(&self) -> Value {
        let report = self.run("audit --json", 0).json();
        let each = report["versions"].as_array().unwrap().iter();
        each.map(|it| (it["version"].as_str().unwrap(), it["valid"].clone())).collect()
    }
}

//! `bsonType` against a real MongoDB, whose documents an application's driver writes and reads.

use mongodb::Collection;
use mongodb::bson::oid::ObjectId;
use mongodb::bson::{Bson, DateTime, Document, Uuid, doc};
use serde_json::{Value, json};

use crate::databases::mongodb::shared;
use crate::stores::succeeds;
use crate::support::{Folder, object};

const HEX: &str = "65a1b2c3d4e5f60718293a4b";
const DAY: &str = "1970-01-02T00:00:00.000Z";

fn id() -> ObjectId {
    HEX.parse().unwrap()
}

fn day() -> DateTime {
    DateTime::from_millis(86_400_000)
}

fn decimal(digits: &str) -> Bson {
    Bson::Decimal128(digits.parse().unwrap())
}

fn typed(fields: &[(&str, &str)]) -> Value {
    object(fields.iter().map(|(name, own)| (*name, json!({"bsonType": own}))).collect())
}

fn order_schema() -> Value {
    typed(&[("user", "objectId"), ("at", "date"), ("price", "decimal")])
}

/// A sound order but for `changes`.
fn order(key: &str, changes: Document) -> Document {
    let mut order =
        doc! {"_id": key, "docType": "order", "user": id(), "at": day(), "price": decimal("19.9")};
    order.extend(changes);
    order
}

fn drifted_orders() -> [Document; 4] {
    [
        order("sound", doc! {}),
        order("date", doc! {"at": DAY}),
        order("id", doc! {"user": HEX}),
        order("price", doc! {"price": 19.9}),
    ]
}

struct Orders {
    folder: Folder,
    collection: Collection<Document>,
}

impl Orders {
    async fn holding(documents: &[Document]) -> Self {
        let folder = shared().await.folder();
        let collection = shared().await.database().await.collection(folder.bucket());
        collection.insert_many(documents).await.unwrap();
        Self { folder, collection }
    }

    async fn under(schema: Value, documents: &[Document]) -> Self {
        let orders = Self::holding(documents).await;
        orders.publish("", schema);
        succeeds(&orders.folder, "settings --kind order=order");
        orders
    }

    fn publish(&self, options: &str, schema: Value) {
        self.folder.file("order.json", schema);
        succeeds(&self.folder, &format!("publish order order.json{options}"));
    }

    fn migration(&self, steps: Value) {
        let migration = json!({"schema": "order", "from": "1.0.0", "to": "2.0.0", "steps": steps});
        assert_eq!(self.folder.pipe(&migration.to_string(), "migrations add -").error, "");
    }

    /// Types count, and tags do not.
    async fn assert_holds(&self, expected: &Document) {
        let found = self.collection.find_one(doc! {"_id": expected.get("_id")}).await.unwrap();
        let found = found.unwrap().into_iter().filter(|(name, _)| !name.starts_with("docSchema"));
        assert_eq!(format!("{:?}", Document::from_iter(found)), format!("{expected:?}"));
    }

    /// The field and the first key of each group of failures.
    fn failures(&self) -> Vec<String> {
        let report = self.folder.run("audit --json").json();
        let shown = |it: &Value| format!("{} {} {}", it["field"], it["keyword"], it["examples"][0]);
        let groups = report["failures"].as_array().unwrap().iter();
        let mut all = Vec::from_iter(groups.map(|it| shown(it).replace('"', "")));
        all.sort();
        all
    }
}

#[tokio::test]
async fn an_audit_finds_values_of_the_wrong_type_in_every_form() {
    let orders = Orders::under(order_schema(), &drifted_orders()).await;
    let expected = ["/at bsonType date", "/price bsonType price", "/user bsonType id"];
    for form in ["positional", "short-names", "plain"] {
        succeeds(&orders.folder, &format!("compact order --as {form}"));
        assert_eq!(orders.failures(), expected, "{form}");
    }
    assert!(orders.folder.run("audit").out.contains("must have the BSON type date"));
    let exported = orders.folder.run("export").out;
    let validated = orders.folder.pipe(&exported, "validate order.json --extended-json --json");
    // A bare number in such a file may have been of any type.
    assert_eq!(validated.json()["invalid"], 2);
}

#[tokio::test]
async fn a_fix_gives_values_their_types_and_can_be_undone() {
    let orders = Orders::under(order_schema(), &drifted_orders()).await;
    let fixed = orders.folder.run("fix order --apply --json").json();
    let proposed = fixed["proposed"].as_array().unwrap().iter().map(|step| &step["to"]);
    assert_eq!(Vec::from_iter(proposed), ["date", "decimal", "objectId"]);
    for key in ["sound", "date", "id", "price"] {
        orders.assert_holds(&order(key, doc! {})).await;
    }
    succeeds(&orders.folder, "fix order --undo --apply");
    for original in drifted_orders() {
        orders.assert_holds(&original).await;
    }
}

#[tokio::test]
async fn writes_take_their_types_from_the_schema() {
    let mut schema = order_schema();
    let line = typed(&[("qty", "long"), ("weight", "double"), ("token", "binData")]);
    schema["properties"]["lines"] = json!({"items": line});
    let orders = Orders::under(schema, &drifted_orders()).await;
    let token = Uuid::from_bytes([7; 16]);
    let sent = |key: &str| {
        json!({
            "_id": key, "docType": "order", "user": HEX, "at": "1970-01-02T01:00:00+01:00", "price": 19.9,
            "lines": [{"qty": 2, "weight": 3, "token": token.to_string()}], "note": HEX,
        })
    };
    let server = orders.folder.serve("");
    assert_eq!(server.send("PUT docs/new", sent("new")).status, 201);
    assert_eq!(server.send("PUT docs/date", sent("date")).status, 200);
    let save = json!({"documents": [{"key": "saved", "document": sent("saved")}]});
    assert_eq!(server.send("POST save", save).status, 200);
    for (key, mode) in [("imported", "insert"), ("id", "upsert")] {
        let ran = orders.folder.pipe(&sent(key).to_string(), &format!("import - --mode {mode}"));
        assert_eq!(ran.error, "");
    }
    let rest = doc! {"lines": [{"qty": 2_i64, "weight": 3.0, "token": token}], "note": HEX};
    for key in ["new", "date", "saved", "imported", "id"] {
        orders.assert_holds(&order(key, rest.clone())).await;
    }
    let table = format!("_id,docType,user,at,price\ncell,order,{HEX},{DAY},19.9");
    assert_eq!(orders.folder.pipe(&table, "import - --csv --schema order").error, "");
    orders.assert_holds(&order("cell", doc! {})).await;

    // No type rounds a value, and a type that the writer states is not overruled.
    let finer = json!({"docType": "order", "at": "1970-01-02T00:00:00.000001Z"});
    assert_eq!(server.send("PUT docs/finer", finer).body["issues"][0]["keyword"], "bsonType");
    let stated = json!({"_id": "stated", "docType": "order", "price": {"$numberDouble": "19.9"}});
    assert!(
        orders.folder.pipe(&stated.to_string(), "import -").error.contains("BSON type decimal")
    );
}

#[tokio::test]
async fn an_imported_key_takes_its_type_from_the_schema() {
    let orders = Orders::under(typed(&[("_id", "objectId")]), &[order("k", doc! {})]).await;
    let lines = format!(
        "{}\n{}",
        json!({"_id": HEX, "docType": "order"}),
        json!({"n": {"$numberLong": "1"}})
    );
    assert_eq!(orders.folder.pipe(&lines, "import -").error, "");
    orders.assert_holds(&doc! {"_id": id(), "docType": "order"}).await;
    assert_eq!(orders.failures(), ["/_id bsonType k", "/_id pattern k"]);
}

#[tokio::test]
async fn the_last_day_of_the_year_9999_is_a_date() {
    let last = order("k", doc! {"at": DateTime::from_millis(253_402_300_799_999)});
    let orders = Orders::under(order_schema(), std::slice::from_ref(&last)).await;
    let server = orders.folder.serve("");
    let read = server.get("docs/k");
    assert_eq!(read.body["at"], "9999-12-31T23:59:59.999Z");
    assert_eq!(server.send("PUT docs/k", read.text).status, 200);
    orders.assert_holds(&last).await;
}

#[tokio::test]
async fn a_publish_proves_and_scans_by_types() {
    let texts = object(json!({"at": {"type": "string", "format": "date-time"}}));
    let orders = Orders::under(texts.clone(), &drifted_orders()).await;
    let review = |schema: &Value| {
        orders.folder.file("draft.json", schema);
        let ran = orders.folder.run("publish order draft.json --dry-run --json");
        (ran.status, ran.json())
    };
    let dates = typed(&[("at", "date")]);
    let (status, refused) = review(&dates);
    assert_eq!((status, &refused["report"]["impact"]["affected"]), (1, &json!(1)), "{refused}");
    orders.collection.delete_one(doc! {"_id": "date"}).await.unwrap();
    orders.publish("", dates.clone());

    let strings = object(json!({"at": {"bsonType": "string", "format": "date-time"}}));
    let (status, refused) = review(&strings);
    assert_eq!(status, 1);
    assert!(refused["report"]["old_in_new"]["witness"]["at"]["$date"].is_string(), "{refused}");

    // Where documents are only JSON, the three schemas are the same.
    let embedded = Folder::new();
    for schema in [texts, dates, strings] {
        assert_eq!(embedded.pipe(&schema.to_string(), "publish order -").status, 0);
    }
    let document = json!({"docSchema": "order", "at": DAY}).to_string();
    assert_eq!(embedded.pipe(&document, "import -").error, "");
    succeeds(&embedded, "audit");
}

#[tokio::test]
async fn the_database_enforces_the_types_that_an_audit_does() {
    let orders = Orders::under(order_schema(), &[order("first", doc! {})]).await;
    let enforcement = orders.folder.run("enforce --install --json").json();
    assert_eq!(enforcement["unenforced"], json!([]));
    for document in drifted_orders() {
        let is_taken = orders.collection.insert_one(&document).await.is_ok();
        assert_eq!(is_taken, document.get_str("_id").unwrap() == "sound", "{document}");
    }
    let sent = json!({"docType": "order", "user": HEX, "at": DAY, "price": 1});
    assert_eq!(orders.folder.serve("").send("PUT docs/k", sent).status, 201);
}

#[tokio::test]
async fn a_migration_converts_cents_to_decimals_exactly_and_back() {
    let old = typed(&[("user", "string"), ("at", "string")]);
    let before = [
        order("a", doc! {"user": HEX, "at": DAY, "price": 1990}),
        order("b", doc! {"user": HEX, "at": "1970-01-02", "price": i64::MAX}),
    ];
    let orders = Orders::under(old, &before).await;
    orders.publish(" --major", order_schema());
    orders.migration(json!([
        {"op": "convert", "path": "/price", "to": "decimal", "scale": 2},
        {"op": "convert", "path": "/at", "to": "date"},
        {"op": "convert", "path": "/user", "to": "objectId"},
    ]));
    for _ in 0..2 {
        succeeds(&orders.folder, "migrate order --apply");
        orders.assert_holds(&order("a", doc! {"price": decimal("19.90")})).await;
        orders.assert_holds(&order("b", doc! {"price": decimal("92233720368547758.07")})).await;
    }
    succeeds(&orders.folder, "migrate order --undo --apply");
    for original in &before {
        orders.assert_holds(original).await;
    }
}

#[tokio::test]
async fn a_change_of_type_alone_is_proposed_migrated_and_rolled_back() {
    let before = order("k", doc! {"at": DAY});
    let orders = Orders::under(typed(&[("at", "string")]), std::slice::from_ref(&before)).await;
    orders.publish(" --major", typed(&[("at", "date")]));
    let steps = orders.folder.run("migrations propose order --json").json()["steps"].take();
    assert_eq!(steps, json!([{"op": "convert", "path": "/at", "to": "date"}]));
    orders.migration(steps);
    assert!(orders.folder.run("export --upgrade").out.contains(r#""at":{"$date""#));
    assert_eq!(orders.folder.run("migrate order --apply --json").json()["documents"]["changed"], 1);
    orders.assert_holds(&order("k", doc! {})).await;

    // One that the application wrote since has no original.
    orders.collection.insert_one(order("later", doc! {})).await.unwrap();
    succeeds(&orders.folder, "migrate order --undo --apply");
    orders.assert_holds(&before).await;
    orders.assert_holds(&order("later", doc! {"at": DAY})).await;
}

#[tokio::test]
async fn adoption_infers_types_and_points_out_the_rare_ones() {
    let mut documents = Vec::from_iter((0..40).map(|number| {
        // As JavaScript's driver writes them.
        let weight = if number == 0 { Bson::Double(1.5) } else { number.into() };
        order(&format!("o{number}"), doc! {"weight": weight})
    }));
    documents.extend(drifted_orders());
    let orders = Orders::holding(&documents).await;
    let inferred = orders.folder.run("infer");
    let fields = inferred.json()["properties"].take();
    let types = ["user", "at", "price", "weight"].map(|name| fields[name]["bsonType"].clone());
    assert_eq!(json!(types), json!(["objectId", "date", "decimal", null]));
    let note = "at has 1 string among 43 dates; the schema does not allow that";
    assert!(inferred.error.contains(note), "{}", inferred.error);
    assert!(succeeds(&orders.folder, "adopt").contains(note));
    assert_eq!(
        orders.failures(),
        ["/at bsonType date", "/price bsonType price", "/user bsonType id"]
    );
}

#[tokio::test]
async fn adoption_takes_the_collections_own_schema() {
    let documents = drifted_orders().map(|mut it| it.remove("docType").map(|_| it).unwrap());
    let orders = Orders::holding(&documents).await;
    let own = doc! {"bsonType": "object", "required": ["at"], "properties": {
        "at": {"bsonType": "date"}, "n": {"bsonType": "int", "minimum": 0, "exclusiveMinimum": true},
    }};
    let command = doc! {"collMod": orders.folder.bucket(), "validator": {"$jsonSchema": own}};
    shared().await.database().await.run_command(command).await.unwrap();
    assert!(succeeds(&orders.folder, "adopt").contains("the collection's own $jsonSchema"));
    let published = orders.folder.run(&format!("show {}", orders.folder.bucket())).json();
    assert_eq!(published["properties"]["n"], json!({"bsonType": "int", "exclusiveMinimum": 0}));
    assert_eq!(orders.failures(), ["/at bsonType date"]);
}

#[tokio::test]
async fn types_for_the_driver_have_its_classes_and_the_key() {
    let mut first = order("", doc! {});
    first.insert("_id", id());
    let orders = Orders::under(order_schema(), &[first]).await;
    let module = succeeds(&orders.folder, "types --driver");
    let lines =
        ["_id?: mongodb.ObjectId;", "user?: mongodb.ObjectId;", "at?: Date;", "Decimal128;"];
    assert!(lines.iter().all(|line| module.contains(line)), "{module}");
    assert!(succeeds(&orders.folder, "types").contains("at?: string;"));
}

#[tokio::test]
async fn a_rollback_makes_integers_of_decimals_that_were_written_since() {
    let cents = object(json!({"price": {"type": "integer"}}));
    let orders = Orders::under(cents, &[order("old", doc! {"price": 100})]).await;
    let mut decimals = typed(&[("price", "decimal")]);
    decimals["required"] = json!(["price"]);
    orders.publish(" --major", decimals);
    orders.migration(json!([{"op": "convert", "path": "/price", "to": "decimal", "scale": 2}]));
    succeeds(&orders.folder, "migrate order --apply");
    orders.collection.insert_one(order("new", doc! {"price": decimal("12.34")})).await.unwrap();
    succeeds(&orders.folder, "migrate order --undo --apply");
    orders.assert_holds(&order("new", doc! {"price": 1234})).await;
}

#[tokio::test]
async fn imported_documents_get_object_ids_among_object_ids() {
    let strays = [doc! {"_id": "stray", "n": f64::NAN}];
    let documents = Vec::from_iter((0..20).map(|n| doc! {"n": n}).chain(strays));
    let orders = Orders::holding(&documents).await;
    let lines = format!("{{\"n\": 20}}\n{{\"n\": 21}}\n{}", json!({"_id": HEX, "n": 22}));
    assert_eq!(orders.folder.pipe(&lines, "import -").error, "");
    let sound = doc! {"_id": {"$type": "objectId"}, "n": {"$gte": 20}};
    assert_eq!(orders.collection.count_documents(sound).await.unwrap(), 3);
    assert!(orders.folder.run("adopt").out.contains("n has 1 NaN or other special value"));
    let types = orders.folder.run("types --driver").out;
    assert!(types.contains(": mongodb.ObjectId;") && types.contains("n: number;"), "{types}");
}

#[tokio::test]
async fn adoption_keeps_slips_out_of_the_schema() {
    let sound =
        |n: usize| doc! {"email": "a", "status": if n < 60 { "paid" } else { "new" }, "at": day()};
    let slips = [
        doc! {"emial": "a", "status": "paid", "at": day()},
        doc! {"email": "a", "status": "Paid", "at": day()},
        doc! {"email": "a", "status": "paid", "at": null},
        doc! {"email": "a", "status": "paid", "at": 1_700_000_000_000_i64},
    ];
    let orders = Orders::holding(&Vec::from_iter((0..100).map(sound).chain(slips))).await;
    let said = orders.folder.run("adopt").out;
    for line in
        [r#"the field "emial" 1 time"#, r#"status has "Paid" 1 time"#, "at has 1 null among"]
    {
        assert!(said.contains(line), "{said}");
    }
    let causes = Vec::from_iter(
        orders.failures().iter().map(|it| it.rsplit_once(' ').unwrap().0.to_owned()),
    );
    assert_eq!(causes, ["/at bsonType", "/email required", "/status enum"]);
    let fixed = orders.folder.run(&format!("fix {} --apply --json", orders.folder.bucket())).json();
    assert_eq!(json!([fixed["documents"]["changed"], fixed["documents"]["failed"]]), json!([2, 1]));
}

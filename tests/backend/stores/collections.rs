//! Buckets whose documents have no tags, and commands on every bucket of a store.

use std::time::Duration;

use docschema_server::Config;
use docschema_store::{Expect, Outcome, Write};
use serde_json::{Value, json};

use crate::databases::couchdb::CouchDb;
use crate::databases::{couchdb, mongodb, on_every_store};
use crate::support::{Fixture, Folder, Server, object};

on_every_store!(a_schema_named_as_its_bucket_covers_all_that_names_nothing_else);

async fn a_schema_named_as_its_bucket_covers_all_that_names_nothing_else(folder: Folder) {
    let fixture = Fixture::on(folder).await;
    let (folder, name) = (&fixture.folder, fixture.folder.bucket());
    fixture.plant("plain", json!({"total": 1})).await;
    fixture.plant("unmapped", json!({"docType": "gift", "total": 200})).await;
    fixture.plant("drifted", json!({"total": "1"})).await;
    fixture.plant("mapped", json!({"docType": "note", "total": "none"})).await;
    fixture.publish("note", json!({"type": "object"})).await;
    assert_eq!(
        folder.run("settings --kind note=note --json").json()["kinds"],
        json!({"note": "note"})
    );
    fixture.publish(name, object(json!({"total": {"type": "integer"}}))).await;
    let counts = || {
        let report = folder.run("audit --json").json();
        json!([report["valid"], report["invalid"], report["untagged"]])
    };
    assert_eq!(counts(), json!([3, 1, 0]));

    let server = folder.serve("");
    assert_eq!(server.send("PUT docs/new", json!({"total": "1"})).status, 422);
    folder.file("more.csv", "id,total\nrow,5\n");
    assert_eq!(folder.run("import more.csv --key id").status, 0);
    assert_eq!(fixture.stored("row").await["total"], 5);
    let narrower = object(json!({"total": {"type": "integer", "maximum": 100}}));
    folder.file("draft.json", &narrower);
    let impact = folder.run(&format!("impact {name} draft.json"));
    assert!(
        impact.status == 1 && impact.out.contains("unmapped"),
        "{}{}",
        impact.out,
        impact.error
    );

    fixture.attempt(name, json!({"type": "object", "required": ["sum"]}), true).await.unwrap();
    let steps = json!([{"op": "rename", "path": "/total", "to": "sum"}]);
    folder.file(
        "steps.json",
        json!({"schema": name, "from": "1.0.0", "to": "2.0.0", "steps": steps}),
    );
    assert_eq!(folder.run("migrations add steps.json").status, 0);
    fixture.bucket.force_delete("drifted", Expect::Anything).await.unwrap();
    let migrated = folder.run(&format!("migrate {name} --apply"));
    assert_eq!(migrated.status, 0, "{}{}", migrated.out, migrated.error);
    let plain = fixture.stored("plain").await;
    assert_eq!(json!([plain["sum"], plain["docSchema"]]), json!([1, null]));

    // Once it is undone, a later version does not set it again.
    folder.run("settings --kind *=");
    fixture.attempt(name, json!({"type": "object"}), true).await.unwrap();
    assert_eq!(counts(), json!([1, 0, 3]));
}

#[tokio::test]
async fn the_database_holds_each_kind_to_the_schema_that_an_audit_does() {
    for folder in [couchdb::shared().await.folder(), mongodb::shared().await.folder()] {
        let fixture = Fixture::on(folder).await;
        let folder = &fixture.folder;
        for name in ["rest", "other"] {
            fixture.publish(name, json!({"required": [name]})).await;
        }
        let kinds = "--kind *=rest --kind a=rest --kind b=other --kind 7=other --kind 1.5=other";
        assert_eq!(folder.run(&format!("settings --kind-field t {kinds}")).status, 0);
        assert_eq!(folder.run("enforce --install --json").json()["unenforced"], json!([]));
        let takes = async |text: &str| {
            let write = Write::put("k", text.to_owned(), Expect::Anything);
            let outcomes = fixture.store.write(folder.bucket(), vec![write]).await.unwrap();
            !matches!(outcomes[0], Outcome::Refused(_))
        };
        for (tags, schema) in [
            (r#""x": 1"#, "rest"),
            (r#""t": "a""#, "rest"),
            (r#""t": "unmapped""#, "rest"),
            (r#""t": 8"#, "rest"),
            (r#""t": ["b"]"#, "rest"),
            (r#""t": "b""#, "other"),
            (r#""t": 7"#, "other"),
            (r#""t": 7.0"#, "other"),
            (r#""t": 1.5"#, "other"),
            (r#""docSchema": "other""#, "other"),
        ] {
            for field in ["rest", "other"] {
                let text = format!("{{{tags}, \"{field}\": 1}}");
                let checked = fixture.bucket.put("k", text.clone().into(), Expect::Anything).await;
                assert_eq!([takes(&text).await, checked.is_ok()], [field == schema; 2], "{text}");
            }
        }

        assert_eq!(folder.run("settings --kind [1]=other").status, 0);
        let listed = folder.run("enforce").error;
        assert!(
            listed.contains("other 1.0.0 at /t: the database cannot recognise the kind [1]"),
            "{listed}"
        );
        assert!(takes(r#"{"t": [1], "other": 1}"#).await && !takes(r#"{"other": 1}"#).await);
    }
}

#[tokio::test]
async fn a_collection_has_one_schema_unless_it_has_a_discriminator() {
    let product = |n: usize| match n % 2 {
        0 => json!({"type": "book", "name": "n", "price": n, "sku": "s", "pages": 9}),
        _ => json!({"type": "film", "name": "n", "price": n, "sku": "s", "minutes": 90}),
    };
    let event = |n: usize| match n % 4 {
        0 => json!({"at": n, "__t": "Click", "url": "u"}),
        _ => json!({"at": n}),
    };
    let spring = |n: usize| json!({"_class": "shop.Order", "total": n});
    let cases: [fn(usize) -> Value; 3] = [product, event, spring];
    for (document, kinds) in
        cases.into_iter().zip([json!(["*"]), json!(["*", "Click"]), json!(["*"])])
    {
        let fixture = Fixture::on(mongodb::shared().await.folder()).await;
        fixture.plant_all((0..20).map(|n| (format!("k{n}"), document(n)))).await;
        assert_eq!(fixture.folder.run("adopt").status, 0);
        let settings = fixture.folder.run("settings --json").json();
        assert_eq!(json!(Vec::from_iter(settings["kinds"].as_object().unwrap().keys())), kinds);
        assert_eq!(settings["kinds"]["*"], fixture.folder.bucket());
        assert_eq!(fixture.folder.run("audit --json").json()["valid"], 20);
        assert!(fixture.folder.run("adopt").out.contains("nothing to adopt"));
    }
}

mod a_whole_database {
    use super::*;

    #[tokio::test]
    async fn embedded() {
        is_adopted_audited_and_typed(Folder::new(), false).await;
    }

    #[tokio::test]
    async fn couchdb() {
        let server = CouchDb::start().await;
        is_adopted_audited_and_typed(server.folder(), true).await;
    }

    #[tokio::test]
    async fn mongodb() {
        let shared = crate::databases::mongodb::shared().await.folder().location();
        let (server, rest) = shared.rsplit_once('/').unwrap();
        let url = format!("{server}/whole{}", &rest[rest.find('?').unwrap()..]);
        is_adopted_audited_and_typed(Folder::on(url, "unused".into()), true).await;
    }
}

async fn is_adopted_audited_and_typed(folder: Folder, can_enforce: bool) {
    let bucket = async |name: &str| Fixture::on(Folder::on(folder.location(), name.into())).await;
    let (users, orders) = (bucket("users").await, bucket("orders").await);
    bucket("empty").await;
    users.plant_all((1..=4).map(|n| (format!("u{n}"), json!({"name": format!("User {n}")})))).await;
    let order = |n| (format!("o{n}"), json!({"buyer": format!("u{}", 1 + n % 4), "total": n}));
    orders.plant_all((1..=8).map(order)).await;
    let unchecked = folder.run("audit --all-buckets");
    assert!(unchecked.status == 2 && unchecked.error.contains("nothing was checked"));

    let inferred = folder.run("infer --all-buckets").json();
    assert_eq!(inferred["orders"]["properties"]["buyer"]["x-references"], "users");
    assert_eq!(folder.run("infer --all-buckets --out schemas").status, 0);
    assert!(folder.read("schemas/users/users.json").contains("\"name\""));
    let plan = folder.run("adopt --all-buckets --dry-run --json").json();
    assert_eq!(plan["buckets"]["orders"]["kinds"][0]["schema"], inferred["orders"]);
    let server = folder.serve("");
    assert_eq!(server.get("/api/relations").body["references"], json!([]));
    assert!(folder.run("adopt --all-buckets").out.contains("*: published orders 1.0.0"));
    assert_eq!(server.get("/api/relations").body["references"][0]["path"], "buyer");

    // A bucket without schemas is reported, and fails nothing.
    bucket("sessions").await.plant("s", json!({})).await;
    assert_eq!(folder.run("audit --all-buckets").status, 0);
    users.plant("u9", json!({"name": 9})).await;
    orders.plant("o9", json!({"buyer": "gone", "total": 9})).await;
    let audit = folder.run("audit --all-buckets --json --failures failures.csv");
    let report = audit.json();
    let totals = ["scanned", "valid", "invalid", "untagged", "dangling"].map(|it| &report[it]);
    assert_eq!(json!([audit.status, totals]), json!([1, [15, 13, 1, 1, 1]]));
    assert_eq!(report["buckets"]["users"], users.folder.run("audit --json").json());
    assert_eq!(server.finish(server.send("POST /api/audit", "")), report);
    let rows = folder.read("failures.csv");
    assert!(rows.starts_with("bucket,key,") && rows.contains("\"users\",\"u9\""), "{rows}");
    assert_eq!(folder.run("audit --all-buckets --format csv").out, rows);
    assert_eq!(folder.run("audit --all-buckets --format junit").out.matches("<failure").count(), 2);

    let types = folder.run("types --all-buckets").out;
    assert!(
        types.contains("buyer: { schema: \"users\"; many: false; document: Users }"),
        "{types}"
    );
    assert_eq!(server.get("/api/types").text, types);

    let enforced = folder.run("enforce --all-buckets --install --json");
    assert_eq!(enforced.status, if can_enforce { 0 } else { 2 }, "{}", enforced.error);
    if can_enforce {
        assert_eq!(
            Vec::from_iter(enforced.json()["buckets"].as_object().unwrap().keys()),
            ["orders", "users"]
        );
        let write = async || {
            let write = Write::put("new", r#"{"name": 1}"#.to_owned(), Expect::Anything);
            users.store.write("users", vec![write]).await.unwrap().remove(0)
        };
        assert!(matches!(write().await, Outcome::Refused(_)));
        assert_eq!(server.send("DELETE /api/enforcement", "").body["errors"], json!({}));
        assert!(matches!(write().await, Outcome::Created(_)));
    }

    // One bucket that cannot be read hides nothing of the others.
    bucket("sessions").await.plant("docschema:settings", json!({"kinds": 1})).await;
    let audit = folder.run("audit --all-buckets --json");
    assert!(audit.status == 2 && audit.error.contains("sessions: "), "{}", audit.error);
    assert_eq!(json!([audit.json()["complete"], audit.json()["dangling"]]), json!([false, 1]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_run_on_every_bucket_becomes_a_job() {
    let fixture = Fixture::new().await;
    fixture.plant_all((0..20_000).map(|n| (format!("k{n}"), json!({"n": n})))).await;
    let config = Config { patience: Duration::from_millis(1), ..Config::default() };
    let (server, _task) =
        Server::within(fixture.store.clone(), config, std::future::pending()).await;
    let answer = server.send("POST /api/adopt", "");
    assert!(answer.header("location").starts_with("/api/jobs/"), "{}", answer.status);
    assert_eq!(server.finish(answer)["buckets"]["default"]["scanned"], 20_000);
}

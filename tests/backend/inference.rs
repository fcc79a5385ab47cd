//! Inferring from files and buckets, and adopting a bucket.

use docschema_api::AdoptRequest;
use docschema_bucket::Progress;
use serde_json::{Value, json};

use crate::databases::on_every_store;
use crate::support::{Fixture, Folder};

on_every_store!(a_bucket_is_adopted_by_kind_and_then_stamped);

#[test]
fn files_give_one_schema_that_accepts_them_all() {
    let folder = Folder::new();
    folder.file(
        "a.json",
        "\u{feff}[\r\n{\"docType\": \"cat\", \"lives\": 9},\r\n{\"docType\": \"dog\"}]",
    );
    folder.file("b.jsonl", "{\"docType\":\"cat\",\"lives\":null}\n\n");
    folder.file("all.json", folder.run("infer a.json b.jsonl --report report.json").out);
    assert_eq!(folder.run("validate all.json a.json b.jsonl --json").json()["valid"], 3);
    let report: Value = serde_json::from_str(&folder.read("report.json")).unwrap();
    assert_eq!(report["kinds"][0]["fields"][1]["samples"], json!([9]));

    assert_eq!(folder.run("infer a.json b.jsonl --out kinds").status, 0);
    assert_eq!(folder.read("kinds/cat.json"), folder.run("infer a.json b.jsonl --kind cat").out);
    assert!(folder.run("infer a.json --out kinds").error.contains("exists already"));

    let malformed = folder.pipe("{}\n{\"a\":}\n", "infer");
    assert!(
        malformed.status == 2 && malformed.error.contains("line 2, column 6"),
        "{}",
        malformed.error
    );
    assert_eq!(folder.pipe("", "infer -").status, 2);
}

#[test]
fn files_with_keys_get_references() {
    let folder = Folder::new();
    folder.file("pets.json", json!([{"docType": "cat", "id": "tom", "owner": "ann"}, {"docType": "person", "id": "ann"}]));
    let cat = &folder.run("infer pets.json --key id").json()["$defs"]["cat"]["properties"];
    assert_eq!(
        json!([cat["id"]["x-references"], cat["owner"]["x-references"]]),
        json!([null, "person"])
    );
}

#[test]
fn a_sample_of_a_file_is_drawn_from_all_of_it() {
    let (folder, lines) =
        (Folder::new(), (0..2000).map(|n| format!("{}\n", json!({"docType": n / 500}))));
    folder.file("many.jsonl", lines.collect::<String>());
    let report = |seed| {
        folder.run(&format!("infer many.jsonl --sample 100 --seed {seed} --report report.json"));
        serde_json::from_str::<Value>(&folder.read("report.json")).unwrap()
    };
    assert_eq!(
        (&report(1)["documents"], report(1)["kinds"].as_array().unwrap().len()),
        (&json!(100), 4)
    );
    assert_eq!(report(1), report(1));
    assert_ne!(report(1), report(2));
}

/// Shops and their orders refer to each other. Small numbers are both keys and quantities.
async fn shops(folder: Folder) -> Fixture {
    let fixture = Fixture::on(folder).await;
    let shop =
        |n| (format!("{n}"), json!({"type": "shop", "id": n, "firstOrder": format!("o{n}")}));
    let order = |n| {
        (
            format!("o{n}"),
            json!({"type": "order", "id": format!("o{n}"), "shopId": 1 + n % 4, "quantity": 1 + n % 3}),
        )
    };
    fixture
        .plant_all(
            (1..=4)
                .map(shop)
                .chain((1..=40).map(order))
                .chain([("loose".into(), json!({"note": "n"}))]),
        )
        .await;
    fixture
}

async fn a_bucket_is_adopted_by_kind_and_then_stamped(folder: Folder) {
    let fixture = shops(folder).await;
    let folder = &fixture.folder;
    let plan = folder.run("adopt --dry-run --json").json();
    let steps: Value = plan["kinds"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["kind"], it["documents"], it["action"]]))
        .collect();
    assert_eq!(steps, json!([[null, 1, "skip"], ["order", 40, "publish"], ["shop", 4, "publish"]]));
    let integer = json!({"type": "integer", "format": "int32"});
    let order = json!({
        "type": {"const": "order"},
        "id": {"type": "string"},
        "shopId": {"type": "integer", "format": "int32", "x-references": "shop"},
        "quantity": integer,
    });
    assert_eq!(plan["kinds"][1]["schema"]["properties"], order);
    assert_eq!(plan["kinds"][2]["schema"]["properties"]["id"], integer);
    assert_eq!(plan["kinds"][2]["schema"]["properties"]["firstOrder"]["x-references"], "order");
    assert_eq!(fixture.keys("doc").await, [""; 0]);

    assert!(folder.run("adopt").out.contains("order: published order 1.0.0"));
    let counts = || {
        let report = folder.run("audit --json").json();
        json!([report["valid"], report["untagged"], report["references"], report["dangling"]])
    };
    assert_eq!(counts(), json!([44, 1, 44, 0]));
    assert_eq!(fixture.stored("o1").await.get("docSchema"), None);
    assert!(folder.run("adopt").out.contains("nothing to adopt"));

    fixture.plant("drifted", json!({"type": "order"})).await;
    let stamped = folder.run("adopt --stamp --name memo --json");
    assert_eq!(
        (stamped.status, &stamped.json()["stamped"], &stamped.json()["rejected_keys"]),
        (1, &json!(45), &json!(["drifted"]))
    );
    // The plan has every document that stamping touches, also those of kinds mapped earlier.
    assert_eq!(stamped.json()["scanned"], 46);
    assert_eq!(fixture.stored("loose").await["docSchema"], "memo");
    assert_eq!(counts(), json!([45, 0, 44, 0]));
}

#[tokio::test]
async fn an_adoption_that_stopped_after_publishing_is_finished_by_the_next() {
    let fixture = shops(Folder::new()).await;
    let plan =
        fixture.bucket.plan_adoption(AdoptRequest::default(), &Progress::default()).await.unwrap();
    fixture.publish("shop", json!({"required": ["id"]})).await;
    assert!(fixture.bucket.carry_out(plan, &Progress::default()).await.is_err());

    let done = fixture.folder.serve("").send("POST adopt", "{}").body;
    assert_eq!(
        json!([done["kinds"][1]["action"], done["kinds"][2]["action"]]),
        json!(["publish", "map"])
    );
    assert_eq!(fixture.folder.run("show shop").json()["required"], json!(["id"]));
    assert_eq!(fixture.folder.run("audit --json").json()["valid"], 44);
}

#[tokio::test]
async fn rest_and_the_command_infer_the_same() {
    let folder = shops(Folder::new()).await.folder;
    let server = folder.serve("");
    let inferred = server
        .send("POST infer", json!({"kind_field": "type", "kind": "order", "sample": 20}))
        .body;
    assert!(inferred["documents"].as_u64() <= Some(20));
    let printed = folder.run("infer --bucket default --kind-field type --kind order --sample 20");
    assert_eq!(printed.json(), inferred["kinds"][0]["schema"]);

    let avro = server
        .send("POST export/avro-schema", json!({"fields": ["quantity"], "where": ["type=order"]}))
        .body;
    assert_eq!(avro["fields"], json!([{"name": "quantity", "type": "int"}]));
    assert_eq!(
        folder.run("export --avro-schema --fields quantity --where type=order").json(),
        avro
    );
}

//! References hold in both shapes while a major version renames them or changes their target.

use serde_json::{Value, json};

use super::Shop;
use crate::databases::on_every_store;
use crate::support::{Folder, object, tagged};

on_every_store!(a_renamed_reference_is_checked_and_joined_in_both_shapes);

fn key_of(schema: &str) -> Value {
    json!({"type": "string", "x-references": schema})
}

/// With the makers `m1` to `m3` and the dealer `d1`.
async fn shop(folder: Folder, fields: Value) -> Shop {
    let shop = Shop::on(folder, object(json!({}))).await;
    for (schema, keys) in [("maker", &["m1", "m2", "m3"][..]), ("dealer", &["d1"])] {
        shop.0.publish(schema, object(json!({}))).await;
        for key in keys {
            shop.0.plant(key, tagged(schema, "1.0.0", json!({}))).await;
        }
    }
    shop.0.attempt("p", object(fields), true).await.unwrap();
    shop.run("retire p@1", 0);
    shop
}

/// Each parent with the keys of its children.
fn joined(shop: &Shop, line: &str) -> String {
    let group = |line: &str| {
        let group: Value = line.parse().unwrap();
        let children = group["children"].as_array().unwrap().iter();
        let keys = String::from_iter(children.map(|it| it["key"].as_str().unwrap()));
        format!("{}:{keys}", group["key"].as_str().unwrap())
    };
    Vec::from_iter(shop.run(&format!("join {line}"), 0).out.lines().map(group)).join(" ")
}

async fn a_renamed_reference_is_checked_and_joined_in_both_shapes(folder: Folder) {
    let shop = shop(folder, json!({"by": key_of("maker")})).await;
    let rename = json!([{"op": "rename", "path": "/by", "to": "maker"}]);
    shop.release(object(json!({"maker": key_of("maker")})), rename).await;
    shop.0.plant("a", json!({"type": "p", "by": "m1"})).await;
    shop.0.plant("b", json!({"type": "p", "maker": "m1"})).await;
    shop.0.plant("c", tagged("p", "2.0.0", json!({"by": "m2"}))).await;
    shop.0.plant("d", json!({"type": "p", "maker": "m2", "by": "m3"})).await;
    let server = shop.0.folder.serve("");
    let send = |route, body: Value| server.finish(server.send(route, body))["status"].take();
    for _ in ["scanned", "indexed"] {
        assert_eq!(joined(&shop, "maker p"), "m1:ab m2:cd m3:d");
        assert_eq!(joined(&shop, "maker p --via by"), "m1:a m2:c m3:d");
        assert_eq!(joined(&shop, "maker p --via maker"), "m1:b m2:d m3:");
        assert_eq!(joined(&shop, "p maker"), "a:m1 b:m1 c:m2 d:m2m3");
        assert_eq!(send("DELETE docs/m3", json!({})), 409);
        shop.run("join --install", 0);
    }
    assert_eq!(send("PUT docs/e", json!({"type": "p", "by": "gone"})), 422);
    shop.0.plant("d", json!({"type": "p", "by": "gone"})).await;
    let report = shop.run("audit --json", 1).json();
    assert_eq!([&report["references"], &report["dangling"]], [4, 1]);

    assert!(shop.run("join", 0).out.contains("--via p.by"));
    shop.run("migrate p --apply", 0);
    shop.run("retire p@2", 0);
    assert!(!shop.run("join", 0).out.contains("p.by"));
    assert_eq!(joined(&shop, "maker p"), "m1:ab m2:c m3:");
}

#[tokio::test]
async fn relationship_documents_are_joined_in_both_shapes() {
    let pair = |far: &str| json!({"maker": key_of("maker"), far: key_of("dealer")});
    let shop = shop(Folder::new(), pair("shop")).await;
    shop.release(object(pair("dealer")), json!([])).await;
    shop.0.plant("a", json!({"type": "p", "maker": "m1", "shop": "d1"})).await;
    shop.0.plant("b", json!({"type": "p", "maker": "m2", "dealer": "d1"})).await;
    assert_eq!(joined(&shop, "maker dealer"), "m1:d1 m2:d1 m3:");
    assert_eq!(joined(&shop, "dealer maker"), "d1:m1m2");
}

#[tokio::test]
async fn a_document_that_fits_both_majors_may_refer_as_either_does() {
    let shop = shop(Folder::new(), json!({"by": key_of("maker"), "seen": key_of("maker")})).await;
    let fields = json!({"by": key_of("dealer"), "seen": {"type": "string"}});
    shop.release(object(fields), json!([])).await;
    let server = shop.0.folder.serve("");
    for (by, status) in [("m1", 201), ("d1", 201), ("gone", 422)] {
        let document = json!({"type": "p", "by": by, "seen": "any text"});
        assert_eq!(server.send(&format!("PUT docs/by-{by}"), document).status, status, "{by}");
    }
    for key in ["m1", "d1"] {
        assert_eq!(server.finish(server.send(&format!("DELETE docs/{key}"), ""))["status"], 409);
    }
    assert_eq!(shop.run("audit --json", 0).json()["references"], 2);
}
